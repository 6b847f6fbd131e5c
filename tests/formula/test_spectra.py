"""Pretreatments, against independent computations, and the axis through every step."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from scipy.signal import savgol_filter

from pcrpls import (
    FormulaError,
    PcrplsError,
    PcrplsWarning,
    datasets,
    load,
    model_matrix,
    plsr,
    save,
)
from pcrpls.data.r.frames import frame_to_r
from pcrpls.formula.axis import spectrum_among
from pcrpls.formula.build import build_frame
from pcrpls.io.r import _to_r
from tests.r_support import each_in_r, needs_r
from tests.support import assert_close

GASOLINE = datasets.load("gasoline")
AXIS = np.arange(900, 1701, 10)
X = GASOLINE[[f"NIR.{nm} nm" for nm in AXIS]].to_numpy()[:30]
DATA = pd.DataFrame(X, columns=AXIS).assign(
    y=GASOLINE.octane, x1=np.arange(30.0), x2=np.arange(30) % 3, water=X[:, 3]
)
DATA = DATA.set_axis([f"s{k}" for k in range(30)])
NAMED = DATA.rename(columns=lambda name: name if isinstance(name, str) else f"NIR.{name} nm")
LOW, HIGH = AXIS <= 1100, (AXIS >= 1300) & (AXIS <= 1500)
BANDS = "band(., 900, 1100, 1300, 1500)"


def snv(x):
    return np.array([(row - row.mean()) / row.std(ddof=1) for row in x])


def detrend(x, axis, degree):
    return np.array([row - np.polynomial.Polynomial.fit(axis, row, degree)(axis) for row in x])


def emsc(x, axis, degree, reference):
    trend = np.vander((axis - axis.mean()) / 400, degree + 1)
    coef = np.linalg.lstsq(np.column_stack([reference, trend]), x.T)[0]
    return ((x.T - trend @ coef[1:]) / coef[0]).T


def msc(x, reference):
    lines = [np.polyfit(reference, row, 1) for row in x]
    return np.array([(row - a) / b for row, (b, a) in zip(x, lines, strict=True)])


def asls(x, lam, p):
    """Eilers and Boelens's iteration, on dense matrices, until the weights stay as they are."""
    second = np.diff(np.eye(x.shape[1]), 2, axis=0)

    def corrected(row):
        weights = np.ones(len(row))
        for _ in range(50):
            rest = row - np.linalg.solve(np.diag(weights) + lam * second.T @ second, weights * row)
            weights = np.where(rest > 0, p, 1 - p)
        return rest

    return np.array([corrected(row) for row in x])


def in_bands(treat):
    return np.hstack([treat(X[:, LOW]), treat(X[:, HIGH])])


SLOPES, BOTH = in_bands(lambda x: savgol_filter(x, 7, 2, 1)), X[:, LOW | HIGH]
TERMS = {
    "band(.)": X,
    "band(., 1500, 1295)": X[:, HIGH],
    "band(., from = 900, to = 1100)": X[:, LOW],
    "band(., 900, 1000, 950, 1100)": X[:, LOW],
    "band(., -Inf, 1100)": X[:, LOW],
    "snv(log(2 + .))": snv(np.log(2 + X)),
    "detrend(.)": detrend(X, AXIS, 2),
    f"detrend({BANDS}, 3)": detrend(BOTH, AXIS[LOW | HIGH], 3),
    "emsc(.)": emsc(X, AXIS, 2, X.mean(axis=0)),
    f"emsc({BANDS}, degree = 1)": emsc(BOTH, AXIS[LOW | HIGH], 1, BOTH.mean(axis=0)),
    "baseline(., 100, 0.05)": asls(X, 100, 0.05),
    f"baseline({BANDS})": in_bands(lambda x: asls(x, 1e5, 0.01)),
    "resample(., seq(905, 1700, 15))": np.array(
        [np.interp(np.arange(905, 1701, 15), AXIS, row) for row in X]
    ),
    f"savgol({BANDS}, 7, 2, 1)": SLOPES,
    f"savgol(2 * {BANDS}[, 1:42], 7, 2, 1)": 2 * SLOPES,
    "savgol(cbind(band(., 900, 1100), band(., 1300, 1500)), 7, 2, 1)": SLOPES,
    f"savgol(msc({BANDS}), 7, 2, 1)": np.hstack(
        [savgol_filter(part, 7, 2, 1) for part in np.hsplit(msc(BOTH, BOTH.mean(axis=0)), 2)]
    ),
}
each_term = pytest.mark.parametrize("term", TERMS)


def named(term):
    return term.replace("(.", "(NIR").replace(".)", "NIR)")


@each_term
def test_each_equals_an_independent_computation(term):
    for formula, data in (term, DATA), (term, NAMED.iloc[:, ::-1]), (named(term), NAMED):
        assert_close(build_frame(f"y ~ {formula}", data).x, TERMS[term], 1e-8)


@each_term
def test_new_rows_are_matched_by_the_axis_after_saving(term, tmp_path):
    fit = plsr(f"y ~ {term}", DATA, ncomp=3, segments=3)
    save(fit, tmp_path / "fit.pcrpls")
    back = load(tmp_path / "fit.pcrpls")
    for spelling in float, "{}.0".format, "X{}".format, "{} nm".format:
        new = DATA.iloc[4:6, ::-1].rename(columns=dict(zip(AXIS, map(spelling, AXIS), strict=True)))
        assert_close(back.predict(new), fit.fittedvalues[4:6])
    assert_close(back.update(scale=False).cv.rmsep, fit.cv.rmsep)
    ours, theirs = fit._state.design, back._state.design
    np.testing.assert_array_equal(theirs.axis.pieces, ours.axis.pieces)
    assert theirs.pretreatment == ours.pretreatment


@each_term
def test_partitions_give_the_same(term):
    fit = plsr(f"y ~ {term}", dd.from_pandas(DATA, 2, sort=False), ncomp=3)
    assert_close(fit.params, plsr(f"y ~ {term}", DATA, ncomp=3).params, 1e-8)


@needs_r
def test_r_gives_the_same_from_the_code_and_from_the_file(tmp_path):
    fits, cases = {}, {}
    for term in [term for term in TERMS if "baseline" not in term]:
        for formula, data in (f"y ~ {term} + .", DATA), (f"y ~ {named(term)}", NAMED):
            fit = fits[formula] = plsr(formula, data, ncomp=3)
            cases[formula] = [frame_to_r(data), fit.r_code(), _to_r(fit, with_rows=True)]
    run = """function(data, code, written) {
      eval(parse(text = code))
      list(refitted = unname(fitted(fit)[, , 3]), written = predict(written, data[5, ])[, , 3])
    }"""
    in_r = each_in_r(run, cases, tmp_path, "library(pls)")
    for formula, fit in fits.items():
        assert_close(in_r(formula)["refitted"], fit.fittedvalues)
        assert_close(in_r(formula)["written"], fit.fittedvalues[4:5])
    with pytest.raises(PcrplsError, match="R has no function"):
        plsr("y ~ baseline(.)", DATA, ncomp=1).r_code()


@pytest.mark.parametrize("term", ["msc(snv(.))", "emsc(snv(.)) + water"])
def test_a_fold_learns_its_own_reference(term):
    frame, spectra = build_frame(f"y ~ {term}", DATA), snv(X)
    for train in np.arange(10), np.array([3, 3, 7, 20]):
        mean = spectra[train].mean(axis=0)
        expected = emsc(spectra, AXIS, 2, mean) if "emsc" in term else msc(spectra, mean)
        assert_close(frame.relearned(train)[:, : len(AXIS)], expected)
    with pytest.raises(PcrplsError, match="learns again in every fold"):
        plsr(f"y ~ {term}", dd.from_pandas(DATA, 2), segments=3)


@pytest.mark.parametrize(
    ("term", "bad"),
    [
        *((term, 0.1) for term in ["snv(.)", "msc(.)", "emsc(.)", "snv(savgol(., 5, 2, 1))"]),
        *((term, 0.1) for term in ["snv(detrend(.))", "msc(baseline(.))"]),
        *((f"{name}(.)", np.inf) for name in ["snv", "msc", "emsc", "detrend", "baseline", "band"]),
        ("savgol(., 5)", np.inf),
        ("resample(., seq(905, 1000, 5))", np.inf),
    ],
)
def test_one_bad_spectrum_costs_its_own_row(term, bad):
    fit, new = plsr(f"y ~ {term}", DATA, ncomp=2), DATA.copy()
    new.loc["s2", AXIS], new.loc["s5", 950] = bad, np.nan
    with pytest.warns(PcrplsWarning, match="in row 's2'"):
        predicted = fit.predict(new)
    assert predicted.index[predicted.isna()].tolist() == ["s2", "s5"]
    assert_close(predicted.dropna(), fit.fittedvalues.drop(["s2", "s5"]))
    with pytest.raises(FormulaError, match="in row s2"):
        plsr(f"y ~ {term}", new)
    with pytest.raises(PcrplsError, match="in row s2"):
        plsr(f"y ~ {term}", dd.from_pandas(new, 2))
    assert plsr(f"y ~ {term}", new, ncomp=2, subset=new.index != "s2").nobs == 28


def test_another_grid_needs_resample():
    shifted = DATA.rename(columns={nm: nm + 0.5 for nm in AXIS})
    flat = NAMED.rename(columns={f"NIR.{nm} nm": f"NIR.{nm + 0.5} nm" for nm in AXIS})
    for term, old, new in [
        *((term, DATA, shifted) for term in ["snv(.)", "band(., 950, 1000)", "."]),
        *((term, NAMED, flat) for term in ["NIR", "band(NIR, 950, 1000)"]),
        ("snv(NIR)", NAMED, NAMED.iloc[:, ::2]),
    ]:
        with pytest.raises(PcrplsError, match="resample"):
            plsr(f"y ~ {term}", old, ncomp=1).predict(new)
    at = np.linspace(910, 1690, len(DATA))
    expected = snv(np.array([np.interp(at, AXIS + 0.5, row) for row in X]))
    for block, old, new in (".", DATA, shifted), ("NIR", NAMED, flat):
        design = build_frame(f"y ~ snv(resample({block}, at))", old, env={"at": at}).design
        assert_close(design.rows(new).x, expected)


@pytest.mark.parametrize("term", [".", "NIR", "snv(NIR)"])
def test_blocks_and_plain_columns_are_matched_by_value_too(term):
    fit = plsr(f"y ~ {term}", NAMED, ncomp=2)
    new = NAMED.iloc[:, ::-1].rename(columns=lambda name: name.replace(" nm", ".0 nm"))
    assert_close(fit.predict(new), fit.fittedvalues)


@pytest.mark.parametrize("term", ["S", "band(S, 3, 9)"])
def test_a_bare_array_is_matched_by_position(term):
    block = pd.DataFrame(X, columns=[f"V{j}" for j in range(len(AXIS), 0, -1)])
    fit = plsr(f"y ~ {term}", {"y": DATA.y.to_numpy(), "S": block}, ncomp=2)
    assert_close(fit.predict({"S": X}), fit.fittedvalues)


def test_the_outer_dot_is_the_other_columns():
    design = build_frame("y ~ snv(.) + .", DATA).design
    assert list(design.term_slices) == ["snv(.)", "x1", "x2", "water"]


def test_new_data_needs_only_the_band():
    fit = plsr("y ~ snv(band(., 900, 1100))", DATA, ncomp=2)
    assert_close(fit.predict(DATA[AXIS[LOW]]), fit.fittedvalues)


def test_the_dot_finds_a_matrix_and_gaps_in_the_data(tmp_path):
    fit = plsr("y ~ snv(.)", {"y": DATA.y.to_numpy(), "S": X}, ncomp=2)
    save(fit, tmp_path / "fit.pcrpls")
    assert_close(load(tmp_path / "fit.pcrpls").predict({"S": X}), fit.fittedvalues)
    assert_close(model_matrix("~ 0 + savgol(., 7, 2, 1)", DATA[AXIS[LOW | HIGH]]), SLOPES)
    own = model_matrix(f"~ 0 + savgol(f({BANDS}), 7, 2, 1)", DATA, env={"f": np.negative})
    assert_close(own, -SLOPES)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.sampled_from(["{}", "X{}", "{} nm", "NIR.{}", "m5.{}", "{} cm-1", "abs-{}", "X{}.nm"]),
    st.sets(st.integers(1, 4000), min_size=12, max_size=20),
    st.sampled_from([1, 0.5]),
    st.randoms(),
)
def test_the_dot_is_the_largest_set_in_the_order_of_its_numbers(pattern, places, step, random):
    spectrum = [pattern.format(place * step) for place in sorted(places)]
    names = [*spectrum, "fat", "protein", "lab1", "lab2", "m6.1100", "pH 7"]
    random.shuffle(names)
    assert spectrum_among(names) == spectrum


@pytest.mark.parametrize(
    ("columns", "jump"), [(sorted(GASOLINE), "'1700 nm' to '900 nm'"), (None, "'1100 nm' to '1300")]
)
def test_a_filter_on_a_named_block_warns_of_a_jump(columns, jump):
    data = GASOLINE[columns] if columns else NAMED.iloc[:, np.flatnonzero(LOW | HIGH)]
    with pytest.warns(PcrplsWarning, match=jump):
        model_matrix("~ savgol(NIR, 5)", data)
    model_matrix("~ savgol(band(NIR), 5)", data)


@pytest.mark.parametrize(
    ("term", "data", "message"),
    [
        ("band(., 1, 5)", DATA, "no column lies from 1 to 5. The axis runs from 900 to 1700"),
        ("band(., 900)", DATA, "in pairs"),
        ("band(cbind(x1, water), 1, 2)", DATA, "no axis"),
        ("resample(., c(890, 900))", DATA, "890 lies beyond the data"),
        ("resample(., c(1700, 1701))", DATA, "1701 lies beyond the data"),
        (f"resample({BANDS}, c(1000, 1200))", DATA, "900 to 1100 and 1300 to 1500"),
        ("resample(., c(950, 950))", DATA, "rising or falling"),
        (f"savgol({BANDS}, 23)", DATA, "21 columns of the shortest band"),
        ("baseline(., p = 1)", DATA, "between 0 and 1"),
        ("detrend(band(., 900, 920))", DATA, "with 3 columns"),
        ("log(.)", DATA, "spectral one"),
        ("snv(.)", DATA[["y", "water"]], "The data has none"),
        ("snv(.)", DATA[["y", 900, 910, "x1", "x2"]], "'900' to '910', or the 2 columns from 'x1'"),
        ("snv(.)", DATA.assign(**{"900.0": 1}), "the same place"),
    ],
)
def test_mistakes_say_what_is_wrong(term, data, message):
    with pytest.raises(FormulaError, match=message):
        build_frame(f"y ~ {term}", data)


def test_a_function_in_env_wins():
    fit = plsr("y ~ emsc(NIR)", NAMED, ncomp=2, segments=3, env={"emsc": np.square})
    assert_close(fit.cv.rmsep, plsr("y ~ I(NIR^2)", NAMED, ncomp=2, segments=3).cv.rmsep)


def test_the_design_gives_its_axis_and_its_steps():
    formula = "y ~ water + savgol(msc(log(2 + band(., 900, 1100, 1300, 1500))), 7, 2, 1)"
    design = build_frame(formula, DATA).design
    assert design.pretreatment == [
        "the range 900 to 1100 and 1300 to 1500",
        "the transformation log(2 + X)",
        "multiplicative scatter correction",
        "Savitzky-Golay first derivative (7 points, polynomial of degree 2)",
    ]
    assert design.axis.columns == list(range(1, 43))
    assert design.axis.values.tolist() == AXIS[LOW | HIGH].tolist()
    assert design.raw_axis.values.tolist() == AXIS.tolist()
    assert_close(design.raw_spectra(DATA.iloc[:, ::-1]), X)
    swapped = design.with_raw_spectra(DATA[["water"]], X[::-1]).x
    assert_close(swapped[:, 1:], design.rows(DATA[::-1]).x[:, 1:])


@pytest.mark.parametrize("kind", ["coefficients", "loadings", "vip", "selectivity"])
@pytest.mark.parametrize(
    "term", ["band(., 900, 950, 970, 990)", "band(., 970, 990) + band(., 900, 950)"]
)
def test_plots_leave_the_gaps_open(kind, term):
    import matplotlib.pyplot as plt

    ax = plsr(f"y ~ {term}", DATA, ncomp=2).plot(kind)
    expected = [*range(900, 960, 10), np.nan, 970, 980, 990]
    np.testing.assert_array_equal(ax.lines[0].get_xdata(), expected)
    plt.close("all")


@pytest.mark.parametrize("term", ["snv(.)", "band(., 3, 9)", "resample(., 2:8)"])
@pytest.mark.parametrize("dtype", [object, "string"])
def test_a_word_in_a_new_spectrum_costs_only_its_row(term, dtype):
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(12, 11)), columns=[*range(1, 11), "y"])
    fit, new = plsr(f"y ~ {term}", data, ncomp=2), data.astype({5: dtype})
    new.loc[1, 5] = "ERR"
    with pytest.warns(PcrplsWarning, match="'5' holds 'ERR' .* row '1'"):
        np.testing.assert_allclose(fit.predict(new), fit.predict(data).mask(data.index == 1))
    assert new.loc[1, 5] == "ERR"
    with pytest.raises(PcrplsError, match="ERR"):
        plsr(f"y ~ {term}", new, ncomp=2)


@pytest.mark.parametrize(
    ("axis", "spelt"),
    [
        (np.arange(990, 1010), "{:4}".format),
        (np.arange(990, 1010), "{:<4}".format),
        (np.arange(990, 1010), "{:,} nm".format),
        (np.arange(990, 1010), lambda place: f"{place:,}".replace(",", ".")),
        (np.arange(900, 2900, 100) + 0.5, "{:,}".format),
        (np.arange(900, 2900, 100) + 0.5, lambda v: f"{v:,}".translate({44: ".", 46: ","})),
        (np.arange(1105, 1205, 5) / 1000, "X{:g}".format),
        (np.array([850, 850.125, 850.375, 850.625, 851]), "{:g}".format),
        (np.array([1, 1.125, 1.375, 1.625, 2]), "{:g}".format),
    ],
)
def test_padding_and_marks_do_not_split_or_disorder_the_axis(axis, spelt):
    data = pd.DataFrame([axis], columns=[spelt(place) for place in axis])
    found = model_matrix(f"~ 0 + band(., {axis[1]}, {axis[-2]})", data)
    assert np.array_equal(np.ravel(found), axis[1:-1])
