"""The compact form in which R's `lm` and `glm` keep a QR decomposition."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
import scipy

from pcrpls.arrays import Floats


def compact_qr(x: Floats) -> tuple[Floats, Floats]:
    """R's `qr` and `qraux`: the triangle, with each reflection's vector u below its diagonal.

    LAPACK scales that vector to begin with 1, and R so that the reflection is I - uu' / u[0].
    """
    if not x.size:
        return x, np.zeros(x.shape[1])
    (packed, first), _ = scipy.linalg.qr(x, mode="raw")
    packed[:, : len(first)] *= np.where(np.tri(len(x), len(first), -1, bool), first, 1)
    return packed, np.pad(first, (0, x.shape[1] - len(first)))


def reflected(packed: Floats, first: Floats, order: Iterable[int], values: Floats) -> Floats:
    """Apply the reflections to columns of values: in rising order for Q', and falling for Q."""
    values = values.copy()
    # The last row has no reflection, whatever `first` holds there.
    for j in (j for j in order if first[j] and j < len(values) - 1):
        u = np.append(first[j], packed[j + 1 :, j])
        values[j:] -= np.outer(u, u @ values[j:] / first[j])
    return values
