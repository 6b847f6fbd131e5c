"""Several charts on one figure."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pcrpls.errors import PcrplsError
from pcrpls.plots.chart import Chart
from pcrpls.plots.style import as_text

# In inches: the size of one panel.
_WIDTH, _HEIGHT = 4.2, 3.3


@dataclass(frozen=True)
class Panels:
    """Charts in a grid, in reading order."""

    title: str
    charts: Sequence[Chart]

    def figure(self) -> Figure:
        """The charts on a figure that pyplot knows nothing of."""
        figure = Figure(layout="constrained")
        self.draw(self._grid(figure))
        return figure

    def draw(self, ax: Any = None) -> Any:
        """Draw on these axes, or on a new figure of pyplot's. Returns one Axes for each chart."""
        if ax is None:
            from matplotlib import pyplot

            ax = self._grid(pyplot.figure(layout="constrained"))
        axes, count = np.array(ax, object).ravel(), len(self.charts)
        if len(axes) < count or not all(isinstance(each, Axes) for each in axes):
            raise PcrplsError(
                f"this plot has {count} panels, so ax must hold {count} matplotlib Axes. "
                f"Make them with `figure, ax = plt.subplots(1, {count})`, or leave ax out."
            )
        for chart, each in zip(self.charts, axes, strict=False):
            chart.draw(each)
        return axes[:count]

    def _grid(self, figure: Figure) -> list[Axes]:
        count = len(self.charts)
        columns = 2 if count == 4 else min(count, 3)
        rows = math.ceil(count / columns)
        figure.set_size_inches(_WIDTH * columns, _HEIGHT * rows)
        figure.suptitle(self.title, **as_text(self.title))
        return [figure.add_subplot(rows, columns, k + 1) for k in range(count)]
