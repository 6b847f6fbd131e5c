"""A fit's path laid along one axis, with the place where the fit stands."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pcrpls.arrays import Floats, Ints
from pcrpls.errors import one_of
from pcrpls.methods.solver import Parameter
from pcrpls.plots.chart import Axis
from pcrpls.plots.marks import Guide
from pcrpls.results.state import Layout, State
from pcrpls.results.views.options import setting


@dataclass(frozen=True, eq=False)
class PathAxis:
    """The `positions` of the path's points from left to right, and their places `x`.

    The fit stands at `value` of the `parameter`, which the axis has at `here`.
    """

    parameter: Parameter
    axis: Axis
    positions: Ints
    x: Floats
    value: float
    here: float

    @classmethod
    def of(cls, layout: Layout) -> PathAxis:
        """A point at infinity has no place, and is left out."""
        parameter, values, value, positions = layout
        x, here = parameter.place(values[positions]), float(parameter.place(np.array(value)))
        order = np.argsort(x, kind="stable")[: np.isfinite(x).sum()]
        axis = axis_of(parameter, np.append(x, here))
        return cls(parameter, axis, positions[order], x[order], value, here)

    def choice(self, series: int | None = None) -> list[Guide]:
        label = f"Chosen: {setting(**{self.parameter.name: self.value})}"
        return [Guide(self.here, None, label, series)] if np.isfinite(self.here) else []


def axis_of(parameter: Parameter, x: Floats) -> Axis:
    if parameter.scale == "log":
        return Axis.logarithmic(parameter.label, x)
    ticks = {float(parameter.place(np.array(value))): text for value, text in parameter.ticks}
    return Axis(parameter.label, parameter.scale, ticks)


def path_axis(state: State, x: str | None) -> PathAxis:
    """Along the parameter that the user names, or the usual one."""
    known = {layout.parameter.name: layout for layout in state.layouts()}
    return PathAxis.of(known[next(iter(known)) if x is None else one_of("x", x, known)])


def across(state: State, along: PathAxis) -> str:
    """For a title: where an axis cuts through a surface."""
    fixed = {name: value for name, value in state.values.items() if name != along.parameter.name}
    return f" at {setting(**fixed)}" if len(state.values) > 1 else ""
