"""glm on a Dask frame gives the fit in memory."""

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

from pcrpls import PcrplsError, PcrplsWarning, glm, load, save
from pcrpls.models.regression import partitioned
from tests.support import assert_close, reference

DATA = pd.DataFrame(reference("regression")["data"]).sort_values("g", ignore_index=True)
DATA["answer"] = np.where(DATA.yes, "yes", "no")
# Each partition lacks a level of g, and the last has no rows.
PARTS = dd.concat([dd.from_pandas(DATA, npartitions=3), dd.from_pandas(DATA[:0], npartitions=1)])


@pytest.fixture(autouse=True)
def one_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("answer ~ poly(x, 2) + g", {"family": "binomial"}),
        ("cbind(wins, trials - wins) ~ holed", {"family": "binomial", "link": "probit"}),
        ("count ~ x + offset(log(time))", {"family": "poisson", "weights": "some"}),
        ("size ~ x + z", {"family": "Gamma", "weights": "w", "subset": "g != 'a'"}),
        ("y ~ x + z - 1", {"weights": "w", "start": [1, 1]}),
        ("count ~ x", {"family": "negative.binomial"}),
    ],
)
def test_the_fit_is_that_in_memory(formula, options, tmp_path):
    fit, plain = glm(formula, PARTS, **options), glm(formula, DATA, **options)
    for name in "params", "bse", "deviance", "null_deviance", "aic", "scale", "theta":
        assert_close(getattr(fit, name), getattr(plain, name), 1e-10)
    assert fit.summary().as_text() == plain.summary().as_text()
    assert_close(fit.vif(), plain.vif())
    assert_close(fit.predict(PARTS).compute(), plain.predict(DATA))
    save(fit, tmp_path / "fit.pcrpls")
    assert load(tmp_path / "fit.pcrpls").params.equals(fit.params)


def test_an_iteration_is_one_pass(monkeypatch):
    passes, over_partitions = [], partitioned.over_partitions
    monkeypatch.setattr(
        partitioned, "over_partitions", lambda *given: passes.append(1) or over_partitions(*given)
    )
    page = glm("yes ~ x + z", PARTS, family="binomial").summary().as_csv()
    assert f"Iterations,{len(passes) - 5}" in page


def test_warnings_are_those_in_memory():
    with pytest.warns(PcrplsWarning, match="Aliased.*'twice'"):
        fit = glm("count ~ x + twice + z", PARTS, family="poisson")
    assert_close(fit.params.dropna(), glm("count ~ x + z", DATA, family="poisson").params)
    with pytest.warns(PcrplsWarning, match="Separation is likely"):
        glm("I(yes & g != 'b') ~ g", PARTS, family="binomial")
    with pytest.warns(PcrplsWarning, match="not whole"):
        glm("size ~ x", PARTS, family="poisson")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"family": "poisson"}, r"partition \d: the poisson family needs counts.* in row"),
        ({"subset": "x > 99"}, "no rows are left"),
        ({"cov_type": "HC1"}, "cov_type needs all the rows"),
        ({"validation": "CV"}, "validation of a glm needs all the rows"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(PcrplsError, match=message):
        glm("y ~ x", PARTS, **options)
