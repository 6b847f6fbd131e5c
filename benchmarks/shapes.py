"""PLS and PCR on tables of every shape, from the formula to the printed summary.

`python -m benchmarks.shapes 700x4000 ...` times other shapes, with 10 components unless a third
number says otherwise, and scaled if an `s` follows: `700x4000x20s`.
"""

import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.components import arrays, best_of_ikpls, ikpls_algorithms, to_summary
from benchmarks.harness import Ratio, agree, benchmark, timed
from benchmarks.workloads import latent_table
from pcrpls import pcr, plsr

PICTURE = Path(__file__).parent.parent / "docs" / "images" / "shapes.png"
WORKS = "PLS, 10-fold", "PLS, one fit", "PCR, one fit", "PCR, 10-fold"
# Seconds for which one thing is repeated.
BUDGET = 0.5


class Shape(NamedTuple):
    """A table, and what is asked of it."""

    rows: int
    columns: int
    ncomp: int = 10
    scale: bool = False

    def __str__(self) -> str:
        return f"{self.rows:,} x {self.columns:,}, {self.ncomp} components{', scaled' * self.scale}"


# From wide to tall.
GRID = [
    Shape(50, 500_000, 5),
    Shape(200, 20_000, 20, True),
    Shape(1000, 25_000, 10),
    Shape(60, 400, 10, True),
    Shape(300, 1000, 20),
    Shape(200, 200, 20, True),
    Shape(1000, 1000, 20),
    Shape(3000, 3000, 3, True),
    Shape(5000, 5000, 10),
    Shape(50, 10, 5),
    Shape(5000, 500, 20),
    Shape(25_000, 1000, 10, True),
    Shape(1000, 30, 20, True),
    Shape(100_000, 100, 20),
    Shape(2_500_000, 10, 5, True),
]


def ratios(shape: Shape) -> Iterator[Ratio]:
    """One for each of `WORKS`."""
    from ikpls.numpy import PLS
    from sklearn.decomposition import PCA

    table, (_, _, ncomp, scale) = latent_table(shape.rows, shape.columns), shape
    (x, y), names = arrays(table), (f"{work}, {shape}" for work in WORKS)

    def ours(method: Any, **options: Any) -> tuple[float, Any]:
        work = partial(to_summary, method, "y ~ .", table, ncomp=ncomp, scale=scale, **options)
        return timed(work, BUDGET, fewest=1)

    seconds, fit = ours(plsr, validation="CV")
    theirs = best_of_ikpls(table, fit, fit.cv.msep.to_numpy()[1:], scale, BUDGET)
    yield Ratio(next(names), seconds, "ikpls", theirs, at_most=0.5, plus=0.015)

    (seconds, fit), times = ours(plsr), []
    for algorithm in ikpls_algorithms(*x.shape):
        model = PLS(algorithm=algorithm, scale_X=scale, scale_Y=False)
        times.append(timed(partial(model.fit, x, y, ncomp), BUDGET, fewest=1)[0])
        agree(fit.fittedvalues[:50], model.predict(x[:50], n_components=ncomp))
    yield Ratio(next(names), seconds, "ikpls", min(times), at_most=2, plus=0.03)

    # PCA does not scale, so that is done for it, outside its time.
    columns, pca = x / x.std(axis=0) if scale else x, PCA(ncomp, svd_solver="arpack")
    theirs, _ = timed(partial(pca.fit, columns), BUDGET, fewest=1)
    seconds, fit = ours(pcr)
    agree(fit.explained_variance, 100 * pca.explained_variance_ratio_)
    yield Ratio(next(names), seconds, "ARPACK", theirs, at_most=2, plus=0.03)
    seconds, _ = ours(pcr, validation="CV")
    yield Ratio(next(names), seconds, "one ARPACK fit", theirs, at_most=11, plus=0.03)


@benchmark
def every_shape() -> Iterator[Ratio]:
    found = {}
    for shape in GRID:
        found[shape] = list(ratios(shape))
        yield from found[shape]
    draw(found, PICTURE)


def draw(found: Mapping[Shape, Sequence[Ratio]], path: Path) -> None:
    """A panel for each work, with a bar from 1 to each shape's ratio, and a tick at its target."""
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D
    from matplotlib.patches import Patch

    colours = {"faster": "#0072b2", "slower, within the target": "#777", "target missed": "#d55e00"}
    figure = Figure((13, 1.4 + 0.3 * len(found)), layout="constrained")
    panels = figure.subplots(1, len(WORKS), sharey=True)
    for ax, work, results in zip(panels, WORKS, zip(*found.values(), strict=True), strict=True):
        for row, result in enumerate(results):
            ratio = result.ours / result.theirs
            target = (result.at_most or 0) + result.plus / result.theirs
            colour = list(colours.values())[int(ratio > 1) if result.met else 2]
            ax.barh(row, ratio - 1, 0.6, left=1, color=colour)
            ax.plot(ratio, row, "o", color=colour, markersize=5)
            ax.plot(target, row, "k|", markersize=12)
            ax.text(
                1.02,
                row,
                f"{ratio:.3g}" if ratio >= 10 else f"{ratio:.2g}",
                va="center",
                color=colour,
                transform=ax.get_yaxis_transform(),
            )
        ax.axvline(1, color="k", linewidth=0.8)
        ax.set(title=work, xscale="log", xlabel=f"Our time over that of {results[0].peer}")
        ax.xaxis.set_major_formatter("{x:g}")
        ax.tick_params(which="minor", labelbottom=False)
        ax.use_sticky_edges = False
    panels[0].set_yticks(range(len(found)), map(str, found))
    panels[0].invert_yaxis()
    keys = [Patch(color=colour, label=label) for label, colour in colours.items()]
    tick = Line2D([], [], color="k", marker="|", markersize=12, linestyle="", label="target")
    figure.legend(handles=[*keys, tick], loc="outside lower center", ncols=4, frameon=False)
    figure.savefig(path, dpi=100)


if __name__ == "__main__":
    for word in sys.argv[1:]:
        asked = Shape(*map(int, word.rstrip("s").split("x")))._replace(scale=word.endswith("s"))
        for ratio in ratios(asked):
            print(f"| {' | '.join(ratio.cells())} |", flush=True)
