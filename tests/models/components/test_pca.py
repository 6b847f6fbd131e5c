"""`pca`, against R's prcomp and on every route."""

import dask.dataframe as dd
import numpy as np
import pytest
from numpy.testing import assert_allclose

import pcrpls
from benchmarks.workloads import latent_table
from pcrpls import PcrplsError, PcrplsWarning, datasets, pca, pcr
from pcrpls.resampling.costs import Route
from tests.resampling.routes import taking
from tests.support import assert_close, assert_close_up_to_sign, reference

CEMENT = datasets.load("cement")[["x1", "x2", "x3", "x4", "y"]]
NIR = datasets.load("gasoline").drop(columns="octane").iloc[:20, ::10]
CASES = {
    "plain": (CEMENT, {}),
    "scaled": (CEMENT, {"scale": True}),
    "uncentred": (CEMENT, {"center": False}),
    "wide": (NIR, {"ncomp": 8}),
}


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("partitioned", [False, True])
def test_against_prcomp(name, partitioned):
    (data, options), r = CASES[name], reference("pca")[name]
    fit = pca("~ .", dd.from_pandas(data[3:], 3) if partitioned else data[3:], **options)
    assert_close(fit.sdev, r["sdev"])
    assert_close(fit.explained_variance, r["explained"])
    assert_close_up_to_sign(fit.loadings, r["loadings"])
    assert_close_up_to_sign(fit.transform(data[3:]) if partitioned else fit.scores, r["scores"])
    assert_close_up_to_sign(fit.transform(dd.from_pandas(data[:3], 2)).compute(), r["new"])


def test_a_few_components_of_a_large_table_need_no_reduction():
    data = latent_table(150, 120)
    with taking(Route.ROWS):
        quick = pca("y ~ .", data, ncomp=3)
    assert quick._state.problem is None
    assert_close(quick.loadings, pca("y ~ .", data).loadings.iloc[:, :3])


def test_its_diagnostics_are_those_of_pcr(tmp_path):
    data = latent_table(40, 8)
    fit, regression = pca("y ~ .", data[:30]).at(2), pcr("y ~ .", data[:30], ncomp=2)
    pcrpls.save(fit, tmp_path / "pca.pcrpls", data=False)
    lean, shared = pcrpls.load(tmp_path / "pca.pcrpls"), ["t2", "q", "t2_limit", "q_limit"]
    for one, rows in (fit, None), (fit, data[30:]), (lean, data[30:]):
        assert_allclose(one.diagnostics(rows)[shared], regression.diagnostics(rows)[shared])
    assert "student_resid" not in fit.diagnostics()


def test_the_summary_has_the_importance_and_the_loadings():
    fit = pca("~ .", CEMENT, scale=True)
    _, importance, loadings = (table.to_frame() for table in fit.summary().tables)
    assert_allclose(importance["Cumulative %"], fit.explained_variance.cumsum())
    assert_allclose(loadings, fit.loadings)


def test_what_is_refused_or_warned_of():
    with pytest.raises(PcrplsError, match="use transform"):
        pca("~ .", CEMENT).predict(CEMENT)
    with pytest.raises(PcrplsError, match="no figures of merit"):
        pca("~ .", CEMENT).performance()
    with pytest.raises(PcrplsError, match="a column that varies"):
        pca("~ .", CEMENT[:1])
    with pytest.warns(PcrplsWarning, match="there are 5 components"):
        pca("~ .", CEMENT, ncomp=9)
    with pytest.warns(PcrplsWarning, match="without loadings: 'k'"):
        assert not np.any(pca("~ .", CEMENT.assign(k=2), scale=True).loadings.loc["k"])


def test_what_needs_a_response_says_so():
    fit = pca("~ .", CEMENT)
    for ask in (
        fit.bootstrap,
        lambda: fit.predict(dd.from_pandas(CEMENT, 2)),
        lambda: pcrpls.compare({"pca": fit}, CEMENT),
    ):
        with pytest.raises(PcrplsError, match=r"no response|coefficients"):
            ask()


def test_wide_partitions_judge_new_rows_by_the_training_limit():
    fit = pca("~ .", dd.from_pandas(NIR[3:], 2), ncomp=3)
    with pytest.warns(PcrplsWarning, match="may flag too many"):
        table = fit.diagnostics(NIR[:3])
    assert table.equals(fit.diagnostics(NIR[:3], q_limit="training"))
    assert_allclose(table["q"], pca("~ .", NIR[3:], ncomp=3).diagnostics(NIR[:3])["q"])
    with pytest.raises(PcrplsError, match="cross-validated limit only"):
        fit.diagnostics(NIR[:3], q_limit="cv")
