"""What a linear fit keeps of its transfer to another instrument.

It keeps the standards' rows, and not the correction, which then follows the fit along its path.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pcrpls.arrays import Floats, Ints
from pcrpls.errors import PcrplsError
from pcrpls.formula.design import Design, NewRows, Run
from pcrpls.linalg.path import CoefPath
from pcrpls.methods.calibration.transfer import Correction, SpectralMap

METHODS = {
    "bias": "bias correction",
    "slope": "slope and bias correction",
    "direct": "direct mapping of the spectra",
}


@dataclass(frozen=True, eq=False)
class DirectTransfer:
    """The `map`, and the standards' `distances` from it when each is left out.

    `unmapped` and `original` are their rows of the design without the map, and from the original
    instrument. `reader` reads the new instrument's spectra, if they lie on a grid of their own.
    """

    map: SpectralMap
    distances: Floats
    unmapped: Floats
    original: Floats
    reader: Design | None = None


@dataclass(frozen=True, eq=False)
class Transfer:
    """The standards' rows of the design, their responses less any offset, and their folds.

    After a `direct` transfer, each row of `x` was mapped without its own fold.
    """

    method: str
    x: Floats
    y: Floats | None
    folds: Ints
    direct: DirectTransfer | None = None

    def __str__(self) -> str:
        count = f" with {self.direct.map.projection.shape[1]} components" if self.direct else ""
        return f"{METHODS[self.method]}{count}, from {len(self.x)} standards"

    def errors(self, path: CoefPath, earlier: Correction) -> tuple[Floats, Floats]:
        """The standards' errors (rows, responses) before, and after when each fold is left out.

        Without their responses, the original instrument's predictions stand for those.
        """

        def predicted(x: Floats) -> Floats:
            return earlier(CoefPath.predict(path, x))[:, 0]

        found = predicted(self.x)
        if self.direct is not None:
            y = predicted(self.direct.original) if self.y is None else self.y
            return y - predicted(self.direct.unmapped), y - found
        assert self.y is not None
        after, with_slope = np.full_like(found, np.nan), self.method == "slope"
        for out in (self.folds == k for k in np.unique(self.folds)):
            if (~out).sum() > with_slope:
                after[out] = Correction.of(found[~out], self.y[~out], with_slope)(found[out])
        return self.y - found, self.y - after


def correction_of(transfers: Sequence[Transfer], path: CoefPath) -> Correction:
    """What the transfers do to each point's predictions (points, responses), one after another."""
    shape = len(path), len(path.y_mean)
    whole = Correction(np.zeros(shape), np.ones(shape))
    for transfer in transfers:
        if transfer.direct is None and transfer.y is not None:
            predicted = whole(CoefPath.predict(path, transfer.x))
            with_slope = transfer.method == "slope"
            whole = whole.then(Correction.of(predicted, transfer.y[:, None], with_slope))
    return whole


def raw_spectra(design: Design, transfers: Sequence[Transfer], data: Any) -> Floats:
    """The last instrument's spectra, untreated. Without a block, they are plain columns."""
    design = _reader(design, transfers)
    if design.raw_block is not None:
        return design.raw_spectra(data)
    return design.rows(data).x[:, _plain_spectrum(design)]


def raw_width(design: Design, transfers: Sequence[Transfer]) -> int | None:
    design = _reader(design, transfers)
    block = design.raw_block
    return len(_plain_spectrum(design)) if block is None else design.kinds[block].width


def _reader(design: Design, transfers: Sequence[Transfer]) -> Design:
    """The design that knows the grid of the last instrument."""
    own = (each.direct.reader for each in reversed(transfers) if each.direct)
    return next(filter(None, own), design)


def mapped_rows(
    design: Design, transfers: Sequence[Transfer], data: Any, spectra: Floats | None = None
) -> NewRows:
    """The design for rows of the last instrument, or for these raw `spectra` in their place."""
    for direct in filter(None, (each.direct for each in reversed(transfers))):
        spectra = direct.map(raw_spectra(design, transfers, data) if spectra is None else spectra)
    if spectra is None:
        return design.rows(data)
    if design.raw_block is not None:
        return design.with_raw_spectra(data, spectra)
    rows = design.rows(data)
    x = rows.x.copy()
    x[:, _plain_spectrum(design)] = spectra
    return replace(rows, x=x)


def _plain_spectrum(design: Design) -> list[int]:
    runs = (own for p, own in zip(design.parts, design.slices, strict=True) if isinstance(p, Run))
    plain = {j for own in runs for j in range(own.start, own.stop)}
    columns = sorted(plain if design.axis is None else plain.intersection(design.axis.columns))
    if not columns:
        raise PcrplsError(
            'method="direct" maps a block of spectra, or plain numeric columns, and the formula '
            'has neither. Use method="bias" or "slope".'
        )
    return columns
