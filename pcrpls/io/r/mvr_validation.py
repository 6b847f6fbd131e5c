"""The `validation` of an `mvr`, from R's form and to it."""

from __future__ import annotations

import numpy as np

from pcrpls.arrays import Floats
from pcrpls.data.r.values import RList, RValue, RVector, r_value
from pcrpls.io.r.fields import Fields
from pcrpls.resampling.segments import Scheme, Segments, given
from pcrpls.resampling.validation import Validation
from pcrpls.results.linear_state import LinearState

_TYPES = "leave-one-out", "random", "consecutive", "interleaved"


def segments_of(cv: Fields, count: int) -> tuple[Segments, Scheme]:
    """The segments, and how they were made."""
    stored = cv.within("segments").list
    segments = given([s.values - 1 for s in stored.values if isinstance(s, RVector)], count)
    kind = next(iter(stored.strings("type")), "given")
    return segments, Scheme(kind, len(segments))


def validation_of(
    cv: Fields,
    segments: Segments,
    y: Floats,
    held_out: Floats,
    w: Floats,
    residuals: Floats,
    center: bool,
) -> Validation:
    """`held_out` are R's predictions (rows, ncomp, responses), and `w` has mean 1."""
    about_mean = y - np.average(y, axis=0, weights=w)
    without_row = about_mean * (w.sum() / (w.sum() - w))[:, None]
    sums, sizes = segments.totals(w[:, None] * about_mean), segments.totals(w)
    without_fold = about_mean + (sums / (w.sum() - sizes)[:, None])[segments.labels]
    # R reports the error of the mean for no component, even if the fit then predicts 0.
    errors = np.concatenate(
        [(without_row if center else y)[:, None], y[:, None] - held_out], axis=1
    )
    # R gives no prediction for a row with missing cells, and adds nothing for it.
    errors[np.isnan(errors)] = 0
    fold_ss = segments.totals(w[:, None, None] * errors**2)
    # R's adjCV adds the training error to the CV error, and takes off `adj`.
    adj = cv.numbers("adj", y.shape[1], -1).T[: held_out.shape[1]]
    optimism = np.pad(adj - (residuals[:, 1:] ** 2).mean(axis=0), [(1, 0), (0, 0)])
    return Validation(
        fold_ss,
        segments.totals(w),
        np.average(errors, axis=0, weights=w),
        optimism,
        w @ without_row**2 / w.sum(),
        w @ about_mean**2 / w.sum(),
        int(np.count_nonzero(w)),
        mean_only=(np.arange(errors.shape[1]) == 0) & center,
        own_ss=segments.totals(w[:, None] * without_fold**2) if center else None,
    )


def validation_to_r(
    state: LinearState, y: Floats, residuals: Floats, names: list[object]
) -> RValue:
    """`residuals` are (rows, responses, ncomp), and `names` label those three axes."""
    validation, segments = state.validation, state.segments
    if validation is None or segments is None:
        return None
    press, by_point = validation.msep * len(y), {"dimnames": names[1:]}
    adj = validation.optimism[1:].T + (residuals**2).mean(axis=0)
    held_out = y[:, :, None] - state.held_out_residuals[:, 1:].transpose(0, 2, 1)
    kind = state.scheme.kind if state.scheme.kind in _TYPES else "given"
    return r_value(
        {
            "method": "CV",
            "pred": r_value(held_out, {"dimnames": names}),
            "coefficients": None,
            "gammas": None,
            "PRESS0": r_value(press[0], {"names": names[1]}),
            "PRESS": r_value(press[1:].T, by_point),
            "adj": r_value(adj, by_point),
            "segments": r_value(RList([r_value(rows + 1) for rows in segments]), {"type": kind}),
            "ncomp": float(residuals.shape[2]),
        }
    )
