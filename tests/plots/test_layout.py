"""Names stay text, keep clear of each other, and stay on the figure."""

import warnings
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from matplotlib.figure import Figure
from matplotlib.text import Text

import pcrpls
from pcrpls.plots.labels import spread
from pcrpls.plots.style import as_text
from tests.plots import reading as read
from tests.plots.reading import drawn, hitters_pcr, olive_pls


@pytest.mark.parametrize(
    ("kind", "layout"),
    [
        *product(["path", "coefficients"], ["constrained", None]),
        ("biplot", "constrained"),
        ("correlation", None),
        ("influence", None),
    ],
)
def test_no_name_overlaps_another_or_leaves_the_figure(kind, layout):
    ax = hitters_pcr().at(5).plot(kind, Figure(layout=layout).add_subplot())
    ax.figure.draw_without_rendering()
    names = ax.get_yticklabels() if kind == "coefficients" else ax.texts
    assert all(name.get_visible() for name in names)
    boxes = [Text.get_window_extent(name).padded(-1) for name in names]
    boxes += [ax.get_legend().get_window_extent()] if ax.get_legend() else []
    assert len(boxes) > 10
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    assert all(ax.figure.bbox.contains(*corner) for box in boxes for corner in box.corners())


@pytest.mark.parametrize("size", [(6.4, 4.4), (3.5, 3.2)])
def test_the_legend_hides_no_data(size):
    ax = olive_pls().plot("predicted", Figure(size, layout="constrained").add_subplot())
    ax.figure.draw_without_rendering()
    top = ax.transData.transform(np.hstack(read.dots(ax)).T)[:, 1].max()
    assert ax.get_legend().get_window_extent().y0 > top


def test_limits_that_the_user_set_are_kept():
    ax = read.axes()
    ax.set_ylim(300, 500)
    assert hitters_pcr().plot(ax=ax).get_ylim() == (300, 500)


@pytest.mark.parametrize("kind", ["coefficients", "path", "biplot", "residuals"])
def test_dollars_are_not_mathematics(kind):
    """Mathtext would refuse each of these names when the figure is drawn."""
    x = np.random.default_rng(1).normal(size=(12, 3))
    table = pd.DataFrame(x, [f"$^^{i}$" for i in range(12)], ["$^^a$", "b", "$^^y$"])
    fit = pcrpls.pcr("`$^^y$` ~ .", table)
    groups = pd.Series(["$^^g$", "h"] * 6, name="$^^n$")
    ax = drawn(fit, kind, **({"color": groups} if kind in {"biplot", "residuals"} else {}))
    ax.figure.draw_without_rendering()
    assert any("$^^" in text.get_text() for text in ax.findobj(Text))


def test_a_letter_that_the_usual_font_lacks_is_found_in_another():
    """Matplotlib brings STIX, which has this script letter, to every machine."""
    figure = Figure()
    figure.text(0, 0, "\u210a", **as_text("\u210a"))
    assert len(as_text("\u210a")["fontfamily"]) == 2
    assert "fontfamily" not in as_text("plain é")
    with warnings.catch_warnings(action="error"):
        figure.draw_without_rendering()


@given(st.lists(st.floats(-50, 150), min_size=1, max_size=20))
def test_spread_heights_are_apart_and_inside(wanted):
    heights = spread(np.sort(wanted), 5, 0, 100)
    assert (np.diff(heights) > 5 - 1e-9).all()
    assert -1e-9 < heights[0] <= heights[-1] < 100 + 1e-9
    np.testing.assert_allclose(spread(heights, 5, 0, 100), heights, atol=1e-9)


def test_long_numbers_on_an_axis_do_not_collide():
    fit = pcrpls.ols("y ~ x", {"x": [1, 2, 3], "y": [-0.02101, -0.02104, -0.02123]})
    ax = fit.plot("residuals", Figure((5.4, 4), layout="constrained").add_subplot())
    ax.figure.draw_without_rendering()
    boxes = [label.get_window_extent() for label in ax.get_xticklabels()]
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


@pytest.mark.parametrize(("ncomp", "meets"), [(10, True), (0, False)])
def test_the_line_at_the_choice_ends_below_the_legend(ncomp, meets):
    ax = drawn(hitters_pcr().at(ncomp), "validation", label="PCR")
    own = ax.axvline(9)
    ax.figure.draw_without_rendering()
    (chosen,) = [line for line in ax.lines if line.get_label().startswith("Chosen")]
    top, legend = chosen.get_window_extent().y1, ax.get_legend().get_window_extent()
    assert legend.y0 - 5 < top < legend.y0 if meets else top == pytest.approx(ax.bbox.y1)
    assert list(own.get_ydata()) == [0, 1]
