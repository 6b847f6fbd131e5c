import numpy as np
import pytest

from pcrpls import OLS, PcrplsError, PcrplsWarning, anova, datasets, lm, ols, pcr
from tests.support import assert_close, reference

STORED = reference("lm")
CEMENT = datasets.load("cement")


def assert_each_close(ours, theirs):
    np.testing.assert_allclose(np.squeeze(ours), np.squeeze(np.array(theirs, float)), rtol=1e-8)


@pytest.mark.filterwarnings("ignore:Aliased")
@pytest.mark.parametrize("case", STORED["cases"], ids=lambda case: case["formula"])
def test_ols_equals_lm(case):
    data = datasets.load(case["data"])
    fit = ols(case["formula"], data, weights=case["weights"], subset=case["subset"])
    assert fit.params.index.tolist() == case["names"]
    assert_each_close(fit.params, case["params"])
    table = np.column_stack([fit.params, fit.bse, fit.tvalues, fit.pvalues])
    assert_each_close(table[fit.params.notna()], case["table"])
    assert_each_close(fit.conf_int(), case["conf_int"])
    assert_close(fit.cov_params(), case["cov"])
    assert_each_close(fit.resid[:6], case["resid"])
    for name in "nobs df_resid ssr rsquared rsquared_adj scale fvalue llf aic bic".split():
        if case[name] is not None:
            assert getattr(fit, name) == pytest.approx(case[name], rel=1e-9), name
    bands = fit.get_prediction(data.iloc[[1, 2, 4]]).summary_frame(alpha=0.1)
    assert_each_close(bands[["mean", "mean_ci_lower", "mean_ci_upper"]], case["confidence"])
    assert_each_close(bands[["mean", "obs_ci_lower", "obs_ci_upper"]], case["prediction"])
    assert anova(fit).index.tolist() == case["terms"]
    assert_each_close(anova(fit), case["anova"])


def test_nested_anova():
    rights = "Income", "Income + Region", "(Income) * Region + Student"
    fits = [ols(f"Balance ~ {right}", datasets.load("Credit")) for right in rights]
    assert_each_close(anova(*fits), STORED["nested"])


def test_several_responses():
    fit = ols("cbind(y, x4) ~ x1 + x2", CEMENT)
    assert fit.params.columns.tolist() == ["y", "x4"]
    assert_each_close(fit.params, STORED["several"]["params"])
    assert_each_close(fit.cov_params(), STORED["several"]["cov"])


def test_the_forms_of_the_call_agree():
    expected = ols("y ~ .", CEMENT).params
    for fit in lm("y ~ .", CEMENT), OLS("y ~ .", CEMENT).fit(), ols("y ~ .", CEMENT).fit():
        assert fit.params.equals(expected)


def test_anova_refuses_what_it_cannot_test():
    fit = ols("y ~ x1", CEMENT)
    with pytest.raises(PcrplsError, match="same rows"):
        anova(fit, ols("y ~ .", CEMENT[1:]))
    with pytest.raises(PcrplsError, match="same response"):
        anova(fit, ols("log(y) ~ .", CEMENT))
    with pytest.raises(PcrplsError, match="not valid"):
        anova(pcr("y ~ .", CEMENT))
    with pytest.warns(PcrplsWarning, match="not nested"):
        anova(fit, ols("y ~ x2 + x3", CEMENT))
