"""What every model must offer (the checks), and the call on which each is tried."""

import inspect
import pickle
from functools import cache

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import pcrpls
from pcrpls import PcrplsError
from pcrpls.cli import main
from pcrpls.models.base import keywords_of
from pcrpls.plots.panels import Panels
from pcrpls.results.base import state_of
from pcrpls.results.views.kinds import by_kind
from tests.io.archive.sameness import assert_same_data

# A model that is not listed here is tried on the usual formula, so none can be left out.
USUAL = "y ~ x1 + x2 + x3 + x4", {}
CALLS = {
    "gam": ('y ~ s(x1) + te(x2, x3, k = 3) + x4 + s(kind, bs = "re")', {}),
    "pca": ("~ x1 + x2 + x3 + x4", {"ncomp": 2}),
    "ipls": ("y ~ X", {"intervals": 4}),
    "loess": ("y ~ x1", {"span": 0.6}),
    "plsda": ("kind ~ x1 + x2 + x3 + x4", {}),
    "smooth_spline": ("y ~ x1", {}),
}
# R has no call for these. Every other model must write one.
NOT_IN_R = {"ipls", "continuum"}


@cache
def table():
    """`y` is a number, `kind` a class, and `X.1` to `X.12` a small spectrum."""
    rng = np.random.default_rng(0)
    x, spectra = rng.normal(size=(48, 4)), rng.normal(size=(48, 12)).cumsum(axis=1)
    y = x @ [1, -1, 0.5, 0] + np.sin(2 * x[:, 0]) + spectra[:, 3] / 2 + rng.normal(size=48) / 2
    names = ["x1", "x2", "x3", "x4", *(f"X.{j + 1}" for j in range(12))]
    frame = pd.DataFrame(np.hstack([x, spectra]), columns=names)
    return frame.assign(y=y, kind=np.where(y > np.median(y), "high", "low"))


def call_of(model):
    """A model that can be validated is, in 4 segments."""
    formula, keywords = CALLS.get(model.__name__, USUAL)
    return formula, ({"segments": 4} if "segments" in keywords_of(model) else {}) | keywords


@cache
def fitted(model):
    formula, keywords = call_of(model)
    return model(formula, table(), **keywords)


def answers(fit):
    """Predictions for new rows; or their scores, if the model has no response."""
    rows = table()[5:11]
    return fit.predict(rows) if state_of(fit).design.outcome else fit.transform(rows)


def check_signature(model, folder):
    formula, data, *rest = inspect.signature(model).parameters.values()
    assert (formula.name, data.name) == ("formula", "data")
    assert {p.kind for p in rest} <= {formula.KEYWORD_ONLY, formula.VAR_KEYWORD}
    assert {"subset", "na_action", "env"} <= keywords_of(model).keys()
    assert "Examples\n--------\n>>>" in model.__doc__
    for name in keywords_of(model):
        assert f"{name} :" in model.__doc__ or f"{name}, " in model.__doc__, name


def check_unknown_keyword(model, folder):
    try:
        model(call_of(model)[0], table(), subst=[0, 1])
        message = ""
    except TypeError as error:
        message = str(error)
    assert message == f"{model.__name__}() has no keyword 'subst'. Did you mean 'subset'?"


def check_class_form(model, folder):
    classes = [c for name in pcrpls.__all__ if inspect.isclass(c := getattr(pcrpls, name))]
    (form,) = [c for c in classes if f"`{model.__name__}`" in (getattr(c, "fit", 0).__doc__ or "")]
    formula, keywords = call_of(model)
    assert answers(form(formula, table()).fit(**keywords)).equals(answers(fitted(model)))


def check_rows(model, folder):
    """A subset and a missing cell leave the same fit as the table without those rows."""
    (formula, keywords), holed = call_of(model), table().copy()
    holed.loc[2, ["x1", "X.1"]] = np.nan
    fit = model(formula, holed, subset=holed.index > 0, **keywords)
    plain = model(formula, table().drop([0, 2]), **keywords)
    assert fit.nobs == 46
    pd.testing.assert_frame_equal(pd.DataFrame(answers(fit)), pd.DataFrame(answers(plain)))


def check_update(model, folder):
    (formula, keywords), path = call_of(model), folder / "fit.pcrpls"
    pcrpls.save(fitted(model), path)
    plain = answers(model(formula, table().drop([3]), **keywords))
    for fit in fitted(model), pcrpls.load(path):
        again = fit.update(exclude=[3])
        pd.testing.assert_frame_equal(pd.DataFrame(answers(again)), pd.DataFrame(plain))
        assert "Left out on request: 3." in again.summary().notes


def check_tidy_tables(model, folder):
    fit = fitted(model)
    assert fit.glance()["nobs"].tolist() == [len(table())]
    assert fit.augment().index.equals(table().index)
    assert len(fit.augment(table()[:3])) == 3


def check_summary(model, folder):
    fit = fitted(model)
    for form in "text", "html", "latex", "markdown", "csv":
        assert "Rows used" in getattr(fit.summary(), f"as_{form}")()
    assert call_of(model)[0] in fit.summary(full=True).as_text()
    assert call_of(model)[0] in repr(fit)


def check_plots(model, folder):
    fit = fitted(model)
    views = [v for v in by_kind(fit._views()).values() if v.can_draw(state_of(fit), False)]
    assert views
    # The report draws the others.
    for view in (view for view in views if not view.reported):
        assert view.chart(state_of(fit)).figure().axes
    first = views[0].chart(state_of(fit))
    ax = Figure().subplots(1, len(first.charts) if isinstance(first, Panels) else 1)
    assert all(each.get_title() for each in np.ravel(fit.plot(ax=ax)))


def check_report(model, folder):
    fitted(model).report(folder / "fit.html")
    page = (folder / "fit.html").read_text("utf-8")
    assert "<img" in page
    assert f"{model.__name__}(" in page
    assert "There is no" not in page


def check_archive(model, folder):
    fit = fitted(model)
    for data in True, False:
        pcrpls.save(fit, folder / "fit.pcrpls", data=data)
        loaded = pcrpls.load(folder / "fit.pcrpls")
        assert type(loaded) is type(fit)
        assert answers(loaded).equals(answers(fit))
        assert loaded.summary().as_text() == fit.summary().as_text()
        if data:
            assert_same_data(state_of(loaded), state_of(fit))
    assert answers(pickle.loads(pickle.dumps(fit))).equals(answers(fit))


def check_command(model, folder):
    (formula, keywords), data, saved = call_of(model), folder / "data.csv", folder / "fit.pcrpls"
    table().to_csv(data, index=False)
    options = [f"--{name.replace('_', '-')}={value}" for name, value in keywords.items()]
    command = model.__name__.replace("_", "-")
    assert main([command, formula, str(data), "--save", str(saved), *options]) == 0
    assert pcrpls.load(saved).summary().as_text() == fitted(model).summary().as_text()
    assert main(["predict", str(saved), str(data), "--out", str(folder / "new.csv")]) == 0
    assert len(pd.read_csv(folder / "new.csv")) == len(table())


def check_comparison(model, folder):
    fit = fitted(model)
    test = table()[5:11] if state_of(fit).design.outcome else None
    found = pcrpls.compare({"a": fit, "b": fit}, test)
    assert found.table["a"].equals(found.table["b"])
    assert test is None or np.isfinite(found.table.loc["Test error", "a"])
    assert "Comparison" in str(found)


def check_r_code(model, folder):
    try:
        code = fitted(model).r_code()
    except PcrplsError as error:
        code = str(error)
    assert ("R has no call" if model.__name__ in NOT_IN_R else "fit <- ") in code


def check_permutation_test(model, folder):
    """The response as it is, put through the steps of a shuffle, gives the fit's own statistic."""
    fit = fitted(model)
    if (state := state_of(fit)).validation is not None:
        test, again = fit.permutation_test(2), state.with_response_of(np.arange(fit.nobs))
        assert np.isclose(again.moved(state.point).held_out_score, test.observed, 1e-9, 0)
        assert test.permuted.max() < test.observed
        assert "p-value" in test.summary().as_text()


def check_depth(model, folder):
    ours = [c for c in type(fitted(model)).__mro__ if c.__module__.startswith("pcrpls")]
    assert len(ours) <= 5


CHECKS = {name[6:]: check for name, check in globals().items() if name.startswith("check_")}
