"""What a kind of plot is, what it needs of a fit, and how a user's name finds it."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pcrpls.errors import PcrplsError, did_you_mean, quoted
from pcrpls.results.state import State

if TYPE_CHECKING:
    from pcrpls.plots.chart import Chart
    from pcrpls.plots.panels import Panels


@dataclass(frozen=True)
class Need:
    """Something that a plot needs of a fit. New rows can stand in for what is `about_rows`."""

    is_met: Callable[[Any], object]
    what: str
    about_rows: bool = False


_NOT_HELD = (
    "and the fit does not hold them: it was saved without them, read from R, or made from "
    "partitioned data"
)
ROWS = Need(lambda state: state.source.frame, f"the training rows, {_NOT_HELD}", True)
DATA = Need(lambda state: state.has_problem, f"the training data, {_NOT_HELD}")
VALIDATION = Need(
    lambda state: state.validation, 'a validated fit. Fit again with validation="CV"', True
)
PATH = Need(lambda state: state.has_path, "a method with a tuning parameter")
POINTS = Need(lambda state: len(state.index) > 1, "a path of several points. Fit again with more")
SLOPES = Need(lambda state: state.design.columns, "a predictor")
ONE_RESPONSE = Need(lambda state: len(state.responses) == 1, "one response. Fit each of them alone")


@dataclass(frozen=True)
class View:
    """A kind of plot whose `chart` takes a fit's state, and then the user's options.

    It also answers to its `aliases`. A report shows it if it is `reported`, and then once for each
    response if it is `by_response`. One that is not `sure` may still refuse a fit for its values.
    A report draws one that is `for_test` again for its test set.
    """

    kind: str
    chart: Callable[..., Chart | Panels]
    needs: tuple[Need, ...] = ()
    aliases: str = ""
    by_response: bool = False
    reported: bool = True
    sure: bool = True
    for_test: bool = False

    @property
    def options(self) -> list[str]:
        return list(inspect.signature(self.chart).parameters)[1:]

    def lack(self, state: State, new_rows: bool = False) -> Need | None:
        new_rows = new_rows and "newdata" in self.options
        wanted = (need for need in self.needs if not (new_rows and need.about_rows))
        return next((need for need in wanted if not need.is_met(state)), None)

    def can_draw(self, state: State, new_rows: bool) -> bool:
        if self.lack(state, new_rows):
            return False
        try:
            return self.sure or bool(self.chart(state))
        except PcrplsError:
            return False


def view(
    kind: str, *needs: Need, **settings: Any
) -> Callable[[Callable[..., Chart | Panels]], View]:
    """Make the function below a kind of plot."""
    return lambda chart: View(kind, chart, needs, **settings)


def by_kind(views: Sequence[View]) -> dict[str, View]:
    """Of two views of one kind, a fit has the first."""
    found: dict[str, View] = {}
    for one in views:
        found.setdefault(one.kind, one)
    return found


def _folded(name: str) -> str:
    """A name without its case, its separators, R's "plot" or a plural."""
    return (re.sub(r"[\W_]", "", name.casefold()).removesuffix("plot")).removesuffix("s")


def chart_of(
    state: State, listed: Sequence[View], kind: object, options: Mapping[str, Any]
) -> Chart | Panels:
    options = {"color" if name == "colour" else name: value for name, value in options.items()}
    view = _view(state, listed, kind, options.get("newdata") is not None)
    for name in options.keys() - view.options:
        known = f"Its options are {quoted(view.options)}." if view.options else "It has none."
        raise PcrplsError(f"the {view.kind!r} plot has no option {name!r}. {known}")
    if options.get("label") is not None:
        options["label"] = str(options["label"])
    return view.chart(state, **options)


def _view(state: State, listed: Sequence[View], kind: object, new_rows: bool) -> View:
    views = by_kind(listed)
    if kind is None:
        ranked = sorted(views.values(), key=lambda view: new_rows and "newdata" not in view.options)
        kind = next((view for view in ranked if view.can_draw(state, new_rows)), ranked[0]).kind
    names = {_folded(n): k for k, v in views.items() for n in [k, *v.aliases.split()]}
    name = names.get(_folded(kind), "") if isinstance(kind, str) else ""
    view = views.get(name)
    lack = view.lack(state, new_rows) if view else None
    if view and not lack:
        return view
    valid = [other for other in views if views[other].can_draw(state, new_rows)]
    offer = f"This fit has {quoted(sorted(valid), len(valid)) or 'no plot'}."
    if not (view and lack):
        hint = did_you_mean(str(kind), valid)
        raise PcrplsError(f"there is no plot of kind {kind!r} here.{hint} {offer}")
    way_out = " It can also be drawn for newdata." * (not view.lack(state, new_rows=True))
    raise PcrplsError(f"the {name!r} plot needs {lack.what}.{way_out} {offer}")
