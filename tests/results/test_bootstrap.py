"""The bootstrap against R's boot, and on samples that lose something."""

import pandas as pd
import pytest

from pcrpls import (
    PcrplsError,
    PcrplsWarning,
    RRandom,
    datasets,
    glm,
    lasso,
    ols,
    plsr,
    smooth_spline,
)
from tests.support import assert_close, reference

CREDIT, THEIRS = datasets.load("Credit")[:60], reference("stepwise")["bootstrap"]
FITS = {
    "ols": lambda: ols("Balance ~ poly(Income, 2) + Own + offset(Age)", CREDIT, weights="Cards"),
    "glm": lambda: glm("Cards ~ Income + Own + offset(log(Age))", CREDIT, family="poisson"),
    "plsr": lambda: plsr("Balance ~ Income + Limit + Age", CREDIT, scale=True).at(2),
}


def rows_of(n, nboot):
    return RRandom(1).sample(n, n * nboot, replace=True).reshape(nboot, n, order="F")


@pytest.mark.parametrize("name", FITS)
def test_samples_are_boot_s(name):
    assert_close(FITS[name]().bootstrap(12, seed=5).samples, THEIRS[name])


def test_errors_and_intervals_are_boot_s():
    found = ols("Balance ~ Income", CREDIT).bootstrap(150, seed=2)
    assert_close(found.bse, THEIRS["errors"])
    assert_close(found.conf_int(0.1), THEIRS["limits"])


def test_tuning_values_stay_and_several_responses_are_labelled():
    fit = lasso("Balance ~ Income + Limit", CREDIT).at(lam=777.0)
    again = [fit.update(data=CREDIT.iloc[rows], lam=777.0).params for rows in rows_of(60, 3)]
    assert_close(fit.bootstrap(3).samples, again)
    both = ols("cbind(Balance, Limit) ~ Income", CREDIT).bootstrap(50)
    assert_close(both.bse["Limit"], ols("Limit ~ Income", CREDIT).bootstrap(50).bse)
    assert "Limit" in str(both)


@pytest.mark.parametrize("model", [ols, glm, plsr])
@pytest.mark.parametrize("rare", ["a", "z"])
def test_a_lost_level_is_reported(model, rare):
    table = CREDIT.assign(g=[rare, *"mn" * 29, "m"])
    lost = (rows_of(60, 40) != 0).all(axis=1)
    with pytest.warns(PcrplsWarning, match=f"{lost.sum()} of the 40 samples lost a level of g"):
        samples = model("Balance ~ Income + g", table).bootstrap(40).samples
    assert samples[~lost].notna().all(axis=None)
    if model is not plsr:
        unknown = samples.columns[samples[lost].isna().all()].tolist()
        assert unknown == (["gz"] if rare == "z" else ["(Intercept)", "gm", "gn"])
        again = model("Balance ~ Income + g", table.iloc[rows_of(60, 40)[lost][0]])
        assert_close(samples["Income"][lost].iloc[0], again.params["Income"])


def test_replicates_are_drawn_together():
    once = ols("Balance ~ Income", CREDIT)
    twice = once.update(data=CREDIT.loc[CREDIT.index.repeat(2)], replicates=2)
    pd.testing.assert_frame_equal(twice.bootstrap(20).samples, once.bootstrap(20).samples)


def test_a_smoother_is_refused():
    with pytest.raises(PcrplsError, match="linear models and glm"):
        smooth_spline("Balance ~ Income", CREDIT).bootstrap()
