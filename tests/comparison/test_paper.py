"""`compare(se=True)`, and a comparison's report."""

import numpy as np

from pcrpls import compare, datasets, glm, ols, plsr, ridge
from tests.support import assert_close

CEMENT = datasets.load("cement")
FITS = {
    "small": ols("y ~ x1", CEMENT),
    "robust": ols("y ~ x1 + x2", CEMENT, cov_type="HC3"),
    "log": glm("y ~ x1 + x2", CEMENT, family="Gamma", link="log"),
    "<PLS>": plsr("y ~ .", CEMENT, validation="LOO"),
}


def test_standard_errors_stand_under_their_estimates():
    found = compare(FITS, se=True)
    assert found.table.index[:4].tolist() == ["(Intercept)", "SE (Intercept)", "x1", "SE x1"]
    assert_close(found.table.loc["SE x1"], [*(f.bse["x1"] for f in [*FITS.values()][:3]), np.nan])
    assert_close(found.table.loc["AIC"][:3], [f.aic for f in [*FITS.values()][:3]])
    assert_close(found.table.loc[["n", "R-squared"], "small"], [13, FITS["small"].rsquared])
    estimate, error = found.summary().tables[0].as_text().splitlines()[6:8]
    assert (estimate.split()[1], error.split()[0]) == ("1.8687", "(0.5264)")
    assert estimate.index(".") == error.index(".")


def test_the_report_keeps_text_as_text(tmp_path):
    compare(FITS, se=True).report(tmp_path / "page.html", title="A & B", notes="<i>")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert all(text in page for text in ["A &amp; B", "&lt;i&gt;", "&lt;PLS&gt;: plsr(", "<img"])


def test_csv_keeps_the_digits_that_text_rounds():
    summary, small = compare(FITS, se=True).summary(), FITS["small"]
    for value, decimals in (small.rsquared, 4), (small.aic, 1):
        assert f",{float(value)!r}," in summary.as_csv()
        assert f" {value:.{decimals}f} " in summary.as_text()
    assert (
        "lam,0.123456789"
        in compare({"a": ridge("y ~ .", CEMENT, lam=0.123456789)}).summary().as_csv()
    )
