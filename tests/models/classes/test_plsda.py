"""`plsda` against R's pls with MASS::lda, against plain refits, and on bad input."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

import pcrpls
from pcrpls import PcrplsError, datasets, plsda
from pcrpls.cli import main
from pcrpls.resampling.refits import held_out_predictions
from pcrpls.results.base import state_of
from tests.r_support import needs_r, run_r
from tests.support import assert_close, assert_close_up_to_sign, reference

RULES = "lda", "max", "centroid"


@cache
def case(name):
    """The formula, the training and test rows, and the keywords of the reference script."""
    if name == "mayonnaise":
        oils = datasets.load("mayonnaise")
        return "oil.type ~ NIR", oils[oils["train"]], oils[~oils["train"]], {"ncomp": 10}
    if name == "heart":
        heart, formula = datasets.load("SAheart"), "sbp + tobacco + ldl + adiposity + typea + age"
        return f"chd ~ {formula}", heart[:440], heart[440:], {"ncomp": 4, "scale": True}
    cars, formula = datasets.load("Auto"), "mpg + displacement + horsepower + weight + year"
    odd = np.arange(1, len(cars) + 1) % 16 == 0
    return f"origin ~ {formula}", cars[~odd], cars[odd], {"ncomp": 4, "scale": True}


@cache
def fitted(name, rule="lda"):
    formula, train, _, keywords = case(name)
    prior = {3: 0.3, 1: 0.2, 2: 0.5} if (name, rule) == ("cars", "lda") else None
    folds = [list(range(k, len(train), 5)) for k in range(5)]
    return plsda(formula, train, rule=rule, prior=prior, segments=folds, **keywords)


def table(n=30, p=5, classes="abc", seed=0):
    rng, labels = np.random.default_rng(seed), np.resize(list(classes), n)
    x = rng.normal(size=(n, p)) + 2 * (labels[:, None] == np.resize(list(classes), p))
    return pd.DataFrame(x).add_prefix("x").assign(kind=labels)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("name", ["mayonnaise", "heart", "cars"])
def test_classes_and_validation_equal_r(name, rule):
    fit, expected = fitted(name, rule), reference("classes")[name][rule]
    assert_close(fit.cv.error.iloc[1:], expected["error"])
    assert_close(fit.cv.balanced_error.iloc[1:], expected["balanced_error"])
    for ncomp, codes in enumerate(expected["classes"], 1):
        assert fit.at(ncomp).predict(case(name)[2]).cat.codes.tolist() == codes


@pytest.mark.parametrize("name", ["mayonnaise", "heart", "cars"])
def test_probabilities_scores_and_coefficients_equal_r(name):
    fit, expected, test = fitted(name), reference("classes")[name], case(name)[2]
    for ncomp, posterior in zip([2, fit.ncomp], expected["posterior"], strict=True):
        assert_close(fit.at(ncomp).predict_proba(test), posterior)
    assert_close_up_to_sign(fit.scores[:6], expected["scores"])
    x = pcrpls.model_matrix(case(name)[0].partition("~")[1] + case(name)[0].partition("~")[2], test)
    assert_close(x.to_numpy()[:3] @ fit.params.to_numpy(), expected["indicators"])


@pytest.mark.parametrize(
    ("formula", "shape", "keywords"),
    [
        ("kind ~ .", (30, 90), {"validation": "LOO"}),
        ("kind ~ .", (30, 90), {"scale": True, "ncomp": 16}),
        ("kind ~ msc(.)", (30, 90), {"scale": "pareto"}),
        ("kind ~ .", (40, 4), {"weights": np.arange(40) % 4, "scale": True}),
        ("kind ~ . + I(x0 - x1)", (40, 3), {}),
    ],
)
@pytest.mark.parametrize("rule", RULES)
def test_the_folds_together_equal_plain_refits(formula, shape, keywords, rule):
    size = {"ncomp": 3} if "ncomp" not in keywords else {}
    state = state_of(plsda(formula, table(*shape), rule=rule, **size, **keywords))
    # Further on, the classes shrink to points, and LDA divides by what is left of their spread.
    plain = held_out_predictions(state.folds(), state.method)
    assert_close(state.held_out[:, :4], plain[:, :4])


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.integers(2, 4), st.integers(1, 4))
def test_with_every_component_it_is_lda_of_the_columns(seed, count, p):
    data = table(25, p, "abcd"[:count], seed)
    x, groups = data.iloc[:, :p], data.groupby("kind")
    within = (x - groups.transform("mean")).to_numpy()
    precision = np.linalg.inv(within.T @ within / (25 - count))
    gaps = x.to_numpy()[:, None] - groups.mean().to_numpy()
    odds = groups.size().to_numpy() * np.exp(-np.vecdot(gaps @ precision, gaps) / 2)
    fit = plsda("kind ~ .", data, ncomp=p, validation="none")
    assert_close(fit.predict_proba(), odds / odds.sum(axis=1, keepdims=True))


@pytest.mark.parametrize(
    "labels", [["b", "a"], [True, False], [7, -2], pd.Categorical(["z", "y"], ["z", "unused", "y"])]
)
def test_the_classes_come_back_as_they_were_given(labels):
    data = table(classes="ab").assign(kind=pd.Series(labels).iloc[np.arange(30) % 2].array)
    fit = plsda("kind ~ .", data.set_axis(range(100, 130)), ncomp=2)
    holed = data[:3].assign(x0=[2.0, -2.0, np.nan], x1=[-2.0, 4.0, 0.0])
    assert fit.predict(holed)[:2].tolist() == list(labels)
    assert fit.predict(holed).isna().tolist() == [False, False, True]
    assert fit.predict_proba(holed).isna().all(axis=1).tolist() == [False, False, True]
    assert sorted(fit.confusion().index) == sorted(labels)
    assert fit.fittedvalues.index[0] == fit.cv.predictions.index[0] == 100


@pytest.mark.parametrize("labels", [[2, 100_000], [False, True], ["2", "10"]])
def test_factor_around_the_response_changes_no_label(labels):
    data = table(classes="ab").assign(kind=labels * 15)
    plain, wrapped = (plsda(f"{y} ~ .", data, ncomp=2) for y in ("kind", "factor(kind)"))
    assert wrapped.predict(data).tolist() == plain.predict(data).tolist()
    assert wrapped.confusion(data).equals(plain.confusion(data))


def test_the_default_is_stratified_and_stands_at_the_least_balanced_error():
    data = table(50, 8, "aaaab")
    fit = plsda("kind ~ .", data)
    assert {(data["kind"][rows] == "b").sum() for rows in fit.cv.segments} == {1}
    assert fit.ncomp == fit.cv.balanced_error.idxmin()
    held = fit.cv.predictions[fit.ncomp]
    assert (
        fit.confusion().to_numpy().tolist() == pd.crosstab(data["kind"], held).to_numpy().tolist()
    )
    figures = fit.performance(data)
    assert figures.columns.tolist() == ["n", "error", "balanced_error"]
    assert_close(figures.loc["validation", "balanced_error"], fit.cv.balanced_error[fit.ncomp])
    assert_close(figures.loc["test"], figures.loc["calibration"])


def test_without_components_every_row_gets_the_largest_class():
    fit = plsda("kind ~ .", table(30, 5, "abb"), ncomp=0)
    assert fit.confusion().to_numpy().tolist() == [[0, 10], [0, 20]]
    assert fit.permutation_test(9).pvalue == 1
    assert "no better than guessing" in str(fit.summary())


def test_replicates_stay_together_even_if_their_classes_differ():
    fit = plsda("kind ~ .", table(classes="ab"), replicates=2, segments=5)
    assert all({k ^ 1 for k in rows} == set(rows) for rows in fit.cv.segments)


def test_the_summary_leads_with_the_held_out_confusion_table():
    fit = fitted("heart")
    (tn, fp), (fn, tp) = fit.confusion().to_numpy().tolist()
    lines = fit.summary().as_csv().splitlines()
    first = next(k for k, line in enumerate(lines) if "Confusion, cross-validated" in line)
    assert not any("Error rates" in line for line in lines[:first])
    assert_close(lines[first + 3].split(","), [1, fn, tp, fn + tp, tp / (tp + fn), tn / (tn + fp)])


def test_plots_show_the_classes():
    fit, test = fitted("heart"), case("heart")[2]
    legend = fit.plot("scores", Figure().add_subplot()).get_legend()
    assert [text.get_text() for text in legend.get_texts()] == ["0", "1"]
    counts = fit.plot("confusion", Figure().add_subplot(), newdata=test).texts
    assert [int(text.get_text()) for text in counts] == fit.confusion(test).stack().tolist()
    p, ill = fit.predict_proba(test)[1].to_numpy(), test["chd"].to_numpy() == 1
    curve = fit.plot("roc", Figure().add_subplot(), newdata=test).lines[-1]
    assert curve.get_label() == f"1 (AUC {(p[ill, None] > p[~ill]).mean():.3f})"


def test_a_comparison_speaks_of_error_rates():
    test, fits = case("heart")[2], {rule: fitted("heart", rule) for rule in RULES}
    found = pcrpls.compare(fits, test)
    assert found.table.loc["Test error", "max"] == (fits["max"].predict(test) != test["chd"]).mean()
    assert "Error rate" in str(found)
    assert "squared" not in str(found)
    ax = found.plot(Figure().add_subplot())
    assert ax.get_ylabel() == "Cross-validated error rate"
    assert_close(ax.lines[0].get_ydata(), fits["lda"].cv.error)


def test_the_command_predicts_classes_and_probabilities(tmp_path, capsys):
    fit = plsda("kind ~ .", data := table(), ncomp=2)
    pcrpls.save(fit, tmp_path / "fit", data=False)
    data.drop(columns="kind").to_csv(tmp_path / "new.csv", index=False)
    out = tmp_path / "out.csv"
    assert main(["predict", str(tmp_path / "fit"), str(tmp_path / "new.csv"), f"--out={out}"]) == 0
    assert pd.read_csv(out)["class"].tolist() == fit.predict().tolist()
    assert_close(pd.read_csv(out)["probability b"], fit.predict_proba()["b"])
    assert not capsys.readouterr().err


@pytest.mark.parametrize(
    ("formula", "keywords", "message"),
    [
        ("kind ~ .", {"subset": 'kind == "a"'}, "only the class 'a'"),
        ("kind ~ .", {"subset": [0, 1, 2, 3, 4, 6, 7]}, "class 'c' of 'kind' has only one row"),
        ("kind ~ .", {"segments": "kind"}, "class 'a' of 'kind' has all its rows in one segment"),
        ("kind ~ .", {"weights": np.arange(30) % 3}, "class 'a' .* only rows of weight zero"),
        ("x0 ~ x1", {}, "labels or of whole numbers"),
        ("kind ~ 1", {}, "needs a predictor"),
        ("kind ~ x0 + offset(x1)", {}, "offset has no meaning"),
        ("kind ~ .", {"rule": "nearest"}, "rule must be"),
        ("kind ~ .", {"prior": [0.5, 0.5]}, "each of the classes 'a', 'b', 'c'"),
        ("kind ~ .", {"prior": [0.5, 0.5, 0.5]}, "sum to 1"),
        ("kind ~ .", {"prior": {"a": 0.5, "d": 0.5}}, "must name the classes"),
        ("kind ~ .", {"prior": [0.2, 0.3, 0.5], "rule": "max"}, "takes no prior"),
    ],
)
def test_bad_calls_name_their_cause(formula, keywords, message):
    with pytest.raises(PcrplsError, match=message):
        plsda(formula, table(), **keywords)


def test_bad_questions_name_their_cause():
    fit, strange = plsda("kind ~ .", table(), rule="max"), table(classes="abd")
    for ask in fit.confusion, fit.performance:
        with pytest.raises(PcrplsError, match="a new one, 'd'"):
            ask(strange)
    assert len(fit.predict(strange)) == 30
    with pytest.raises(PcrplsError, match="no probabilities"):
        fit.predict_proba()
    for model in pcrpls.plsr, pcrpls.pcr:
        with pytest.raises(PcrplsError, match="use plsda"):
            model("kind ~ .", table())


@needs_r
def test_the_r_code_gives_the_same_classes(tmp_path):
    data = table(60, 4, "ba c", seed=3).replace(" ", "d")
    data.to_csv(tmp_path / "data.csv", index=False)
    calls = [{"prior": [0.7, 0.1, 0.1, 0.1], "scale": True}, {"rule": "max"}, {"rule": "centroid"}]
    fits = [plsda("kind ~ .", data, ncomp=2, **keywords) for keywords in calls]
    script = "".join(
        f'{f.r_code()}cat(fit$classify(fit$x), "", file = "out", append = TRUE)\n' for f in fits
    )
    run_r(f'data <- read.csv("data.csv")\n{script}', tmp_path)
    assert (tmp_path / "out").read_text().split() == [v for fit in fits for v in fit.predict()]


@needs_r
def test_the_r_code_takes_classes_that_r_prints_with_an_exponent(tmp_path):
    data = table().assign(kind=np.resize([100000, -3, 2000000], 30))
    data.to_csv(tmp_path / "data.csv", index=False)
    fit = plsda("kind ~ .", data, ncomp=2)
    each = f'{fit.r_code()}cat(fit$classify(fit$x), "", file = "out", append = TRUE)\n'
    run_r(f'data <- read.csv("data.csv")\n{each}data$kind <- data$kind + 0\n{each}', tmp_path)
    assert (tmp_path / "out").read_text().split() == [str(v) for v in fit.predict()] * 2


def test_r_code_does_not_point_to_a_way_that_is_closed():
    with pytest.raises(PcrplsError, match=r"with weights\.$"):
        plsda("kind ~ .", table(), weights=np.arange(30) + 1).r_code()


@pytest.mark.parametrize("kind", ["scores", "influence", "roc"])
def test_a_class_keeps_its_colour_when_another_has_no_rows(kind):
    def colours(rows):
        handles, names = fit.plot(
            kind, Figure().add_subplot(), newdata=rows
        ).get_legend_handles_labels()
        found = (h.get_color() if isinstance(h, Line2D) else h.get_facecolor() for h in handles)
        return {name[0]: to_hex(colour) for colour, name in zip(found, names, strict=True)}

    fit = plsda("kind ~ .", data := table(), ncomp=2)
    some, every = colours(data[data["kind"] != "a"]), colours(data)
    assert some["b"] == every["b"] != every["c"] == some["c"]
