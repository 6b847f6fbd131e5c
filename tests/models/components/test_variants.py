"""SIMPLS, NIPALS with missing cells and CPPLS, part by part against R's pls."""

from functools import partial

import numpy as np
import pytest

from pcrpls import PcrplsWarning, cppls, datasets, pcr, plsr
from tests.models.components.tables import GASOLINE, HOLED_GASOLINE, HOLED_OIL, MAYONNAISE, OIL
from tests.support import assert_close, assert_close_up_to_sign, reference

LOO, FOUR = {"validation": "LOO"}, {"segments": 4, "segment_type": "interleaved"}
simpls = partial(plsr, method="simpls", **LOO)
gapped_pls, gapped_pcr = (partial(fit, method="nipals", **FOUR) for fit in (plsr, pcr))
three, yellow = ("three ~ chemical", OIL), ("yellow ~ chemical", OIL)
types = "dummy ~ NIR", MAYONNAISE
one_holed, six_holed = ("yellow ~ chemical", HOLED_OIL), ("sensory ~ chemical", HOLED_OIL)

CASES = {
    "simpls oil": partial(simpls, "sensory ~ chemical", OIL),
    "simpls scaled": partial(simpls, "sensory ~ chemical", OIL, scale=True),
    "simpls gasoline": partial(simpls, "octane ~ NIR", GASOLINE),
    "simpls kernel": partial(plsr, "sensory ~ chemical", OIL, **LOO),
    "nipals pls": partial(gapped_pls, *one_holed),
    "nipals pls_several": partial(gapped_pls, *six_holed),
    "nipals pls_scaled": partial(gapped_pls, *one_holed, scale=True),
    "nipals pls_uncentred": partial(gapped_pls, *one_holed, center=False),
    "nipals pls_wide": partial(gapped_pls, "octane ~ NIR", HOLED_GASOLINE),
    "nipals pcr": partial(gapped_pcr, *six_holed),
    "nipals pcr_scaled": partial(gapped_pcr, *one_holed, scale=True),
    "nipals pcr_wide": partial(gapped_pcr, "octane ~ NIR", HOLED_GASOLINE),
    "cppls plain": partial(cppls, *three, **LOO),
    "cppls added": partial(cppls, *yellow, y_add="more", scale=True, **LOO),
    "cppls weighted": partial(cppls, *three, weights="w", **LOO),
    "cppls scaled": partial(cppls, *three, weights="w", scale=True),
    "cppls power": partial(cppls, *three, lower=0.7, upper=0.7),
    "cppls power_0": partial(cppls, *three, lower=0, upper=0),
    "cppls power_1": partial(cppls, *three, lower=1, upper=1),
    "cppls uncentred": partial(cppls, *types, lower=0.7, upper=0.7, center=False),
    "cppls mayonnaise": partial(cppls, *types, y_add="design"),
    "cppls weighted_power": partial(cppls, *types, lower=0.7, upper=0.7, weights="w"),
    "cppls search": partial(cppls, *types, lower=0, upper=1),
    "cppls search_high": partial(cppls, *types, lower=0.9, upper=1),
    "cppls search_all": partial(cppls, *types, lower=0.4, upper=0.9, weights="w", y_add="design"),
    "cppls search_two": partial(cppls, *types, lower=[0.3, 0.6], upper=[0.5, 0.9]),
    "cppls search_gasoline": partial(cppls, "octane ~ NIR", GASOLINE, lower=0.1, upper=0.9, **FOUR),
}


@pytest.fixture(scope="module", params=CASES)
def case(request):
    """Our fit, R's parts, the columns that R's file keeps, and the tolerance."""
    group, name = request.param.split()
    theirs = reference("calibration")[group][name]
    fit = CASES[request.param](ncomp=len(theirs["explained"]))
    step = {401: 20, 351: 50}.get(len(fit.loadings), 1)
    return fit, theirs, slice(None, None, step), 1e-5 if "search" in name else 1e-8


def test_coefficients(case):
    fit, theirs, columns, tolerance = case
    units = "scaled" if fit._state.scaling.scale else "data"
    for m, expected in enumerate(np.moveaxis(theirs["coef"], 2, 0), 1):
        assert_close(fit.at(m).coef(units)[columns], expected, tolerance)
    ours, expected = (np.reshape(v, (fit.nobs, -1)) for v in (fit.fittedvalues, theirs["fitted"]))
    # R's NIPALS repeats the first response's fitted values for the others, about their own means.
    responses = slice(1 if "NIPALS" in repr(fit) else None)
    assert_close(ours[:, responses], expected[:, responses], tolerance)


def test_components(case):
    fit, theirs, columns, tolerance = case
    assert_close(fit.explained_variance, theirs["explained"], tolerance)
    assert_close_up_to_sign(fit.loadings[columns], theirs["loadings"], tolerance)
    for part in theirs.keys() & {"scores", "y_scores", "y_loadings"}:
        assert_close_up_to_sign(getattr(fit, part), theirs[part], tolerance)
    if "powers" in theirs:
        assert_close(fit.powers, theirs["powers"], tolerance)
        assert_close(fit.canonical_correlations, theirs["correlations"], tolerance)


def test_validation(case):
    fit, theirs, _, tolerance = case
    assert ("held_out" in theirs) == (fit._state.validation is not None)
    if "held_out" in theirs:
        ours = fit.cv.predictions.to_numpy()[:, fit.ncomp :: fit.ncomp + 1]
        expected = np.array(theirs["held_out"], float).reshape(ours.shape)
        # R predicts no row that has a missing cell.
        assert np.isfinite(ours).all()
        assert_close(ours[np.isfinite(expected)], expected[np.isfinite(expected)], tolerance)
    if "rmsep" in theirs:
        assert_close(fit.cv.rmsep.T, theirs["rmsep"][0], tolerance)
        assert_close(fit.cv.adjusted_rmsep.T, theirs["rmsep"][1], tolerance)


@pytest.mark.parametrize(
    ("rows", "options", "fitted"),
    [(7, {}, 7), (8, {"lower": 0.3, "upper": 0.8}, 8), (11, {"validation": "LOO"}, 10)],
)
def test_cppls_says_when_several_canonical_correlations_are_1(rows, options, fitted):
    # Spaces of 5 and 6 dimensions, among the n - 1 of centred rows, share 12 - n.
    oil = datasets.load("oliveoil")
    with pytest.warns(PcrplsWarning, match=f"are 1 in a fit to {fitted} distinct rows"):
        cppls("sensory ~ chemical", oil[:rows], ncomp=2, **options)
    cppls("sensory ~ chemical", oil[:11], ncomp=2)
