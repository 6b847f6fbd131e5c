"""A fit's summary. A method changes it by overriding a part of its page."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from pcrpls.arrays import Floats
from pcrpls.formula.functions.contrasts import described
from pcrpls.formula.parser import parse_formula
from pcrpls.formula.source import PER_ROW
from pcrpls.formula.terms import bare_names
from pcrpls.resampling import rules
from pcrpls.resampling.validation import Loss
from pcrpls.results.linear_state import LinearState
from pcrpls.results.state import State
from pcrpls.results.stats.standards import transfer_notes, transfer_table
from pcrpls.tables.summary import Summary
from pcrpls.tables.table import Cell, Facts, Table

# Past these numbers the page shows a selection, unless the full one is asked for.
MOST_POINTS = 26
MOST_COEFFICIENTS = 40
MOST_RESPONSES = 8
_LARGEST_SHOWN = 15
# Unscaled columns whose sds differ by this factor get a note.
_UNEVEN_SPREAD = 100

PageState = TypeVar("PageState", bound=State, covariant=True)
Linear = TypeVar("Linear", bound=LinearState, covariant=True)


class PathColumn(NamedTuple):
    """A heading, a value for each point of the path, and their format."""

    heading: str
    values: Floats
    format: str = ""


class Page(Generic[PageState]):
    """The parts of any fit's summary, in the order in which they are printed."""

    def __init__(self, state: PageState, full: bool) -> None:
        self.state, self.full, self.design = state, full, state.design

    def summary(self) -> Summary:
        tables = [*self.transfer_tables(), *self.path_tables(), *self.coefficient_tables()]
        return Summary(
            self.state.title,
            [Facts("", self.facts()), *tables],
            [*self.data_notes(), *self.notes()],
        )

    def facts(self) -> list[tuple[str, Cell]]:
        return self.data_facts()

    def path_tables(self) -> list[Table]:
        return []

    def transfer_tables(self) -> list[Table]:
        return []

    def coefficient_tables(self) -> list[Table]:
        return []

    def notes(self) -> list[str]:
        return list(self.state.notes)

    def method_in_words(self) -> list[str]:
        """For a report: the steps from a row of the table to its prediction."""
        state, raw = self.state, self.design.raw_axis
        steps = [f"Pretreatment: {step}." for step in self.design.pretreatment]
        if steps and raw is not None:
            ends = f"{raw.values[0]:g} to {raw.values[-1]:g} {raw.unit}".strip()
            steps.insert(0, f"The spectra have {len(raw.values)} points, from {ends}.")
        steps += [*self.scaling_in_words(), f"{state.title}: {state.source.call.formula}"]
        if state.validation is not None:
            steps.append(f"Cross-validation: {state.scheme}.")
        return steps + [f"The model uses {state.where} ({state.point.reason})."] * state.has_path

    def scaling_in_words(self) -> list[str]:
        return []

    def outliers(self, test: Any) -> Summary | None:
        """For a report: the rows that the model does not describe, if it can tell."""
        return None

    def data_notes(self) -> list[str]:
        call, notes = self.state.source.call, []
        if call.exclude:
            notes.append(f"Left out on request: {', '.join(map(str, call.exclude))}.")
        weights = call.options.get("weights")
        has_dot = weights and "." in bare_names(parse_formula(call.formula).right)
        if has_dot and weights not in {PER_ROW, *self.design.predictor_names} and _is_name(weights):
            notes.append(
                f"The dot leaves out the weights, {weights}, which R would keep as a predictor. "
                "To keep them, add the column to the formula."
            )
        return notes

    def data_facts(self) -> list[tuple[str, Cell]]:
        """The first facts of every summary: the formula, and the rows used and dropped."""
        call, counts = self.state.source.call, self.state.source.counts
        facts: list[tuple[str, Cell]] = [("Formula", call.formula), ("Rows used", counts.used)]
        if counts.selected > counts.complete:
            facts.append(("Rows dropped (missing)", counts.selected - counts.complete))
        if call.excluded_rows:
            facts.append(("Rows excluded", len(call.excluded_rows)))
        if counts.given > counts.selected:
            facts.append(("Rows outside the subset", counts.given - counts.selected))
        if counts.complete > counts.used:
            facts.append(("Rows of weight zero", counts.complete - counts.used))
        for name, contrast in self.design.stored_contrasts.items():
            facts.append((f"Contrasts of {name}", described(contrast)))
        if "weights" in call.options:
            facts.append(("Weights", str(call.options["weights"]).strip("<>")))
        return facts

    def validation_facts(self) -> list[tuple[str, Cell]]:
        """The scheme, and each held-out loss at the current point of a fit with one response."""
        state = self.state
        if state.validation is None:
            return []
        facts: list[tuple[str, Cell]] = [("Validation", str(state.scheme))]
        for loss in state.losses if (position := state.point.position) is not None else ():
            facts.append(
                (f"CV {loss.label}", float(state.held_out_losses[loss.name].mean[position, 0]))
            )
        return facts

    def path_table(self, title: str, columns: Sequence[PathColumn]) -> Table:
        index, marks = self.state.index, self.marks()
        points = index.tolist() if index.nlevels > 1 else list(zip(index))
        rows: list[list[Cell]] = [
            [*points[k], *(float(column.values[k]) for column in columns), marks.get(k, "")]
            for k in self.shown_points()
        ]
        header = [*map(str, index.names), *(column.heading for column in columns), ""]
        return Table(title, header, rows, [".4g"] * index.nlevels + [c.format for c in columns])

    def marks(self) -> dict[int, str]:
        marks = {}
        if self.state.validation is not None:
            marks[rules.minimum(self.state.validation, self.state.method.complexity)] = "least CV"
        if self.state.point.position is not None:
            marks[self.state.point.position] = "<- chosen"
        return marks

    def shown_points(self) -> list[int]:
        """Every point of a short path. Of a long one, the landmarks and the marked points."""
        count = len(self.state.index)
        if self.full or count <= MOST_POINTS:
            return list(range(count))
        near = {k + step for k in self.marks() for step in (-1, 0, 1)}
        return sorted(k for k in near | set(self.landmarks(count)) if 0 <= k < count)

    def landmarks(self, count: int) -> list[int]:
        return [round(k) for k in np.linspace(0, count - 1, 12)]


class PathPage(Page[PageState]):
    """Any fit with a path and one response: its held-out losses beside its own columns."""

    def facts(self) -> list[tuple[str, Cell]]:
        return [*self.data_facts(), *self.method_facts(), *self.choice_facts()]

    def method_facts(self) -> list[tuple[str, Cell]]:
        return []

    def column_facts(self) -> list[tuple[str, Cell]]:
        scaling = self.state.scaling
        steps = ["centred"] * scaling.center + [
            "Pareto scaled" if scaling.pareto else "scaled"
        ] * scaling.scale
        return [
            ("Predictors", len(self.design.columns)),
            ("Columns", " and ".join(steps) or "as given"),
        ]

    def choice_facts(self) -> list[tuple[str, Cell]]:
        state = self.state
        return [
            ("Validation", str(state.scheme)),
            ("Chosen", f"{state.where} ({state.point.reason})"),
        ]

    def training_columns(self) -> list[PathColumn]:
        """What the fit to all rows gives at each point."""
        return []

    def path_tables(self) -> list[Table]:
        state, own = self.state, self.training_columns()
        if state.validation is None:
            return [self.path_table("Training fit", own)]
        first, *others = (
            PathColumn(f"CV {loss.label}", state.held_out_losses[loss.name].mean[:, 0])
            for loss in self.shown_losses()
        )
        columns = [first, PathColumn("SE", state.validation.se[:, 0]), *others, *own]
        return [self.path_table("Validation" + " and training fit" * bool(own), columns)]

    def shown_losses(self) -> Sequence[Loss]:
        return self.state.losses

    def notes(self) -> list[str]:
        return [*self.state.notes, *self.omission_notes()]

    def omitted(self) -> list[tuple[int, int, str]]:
        """How many are shown, of how many, and of what."""
        return [(len(self.shown_points()), len(self.state.index), "points of the path")]

    def omission_notes(self) -> list[str]:
        parts = [f"{few} of {total} {what}" for few, total, what in self.omitted() if few < total]
        return [f"Shown: {'; '.join(parts)}. summary(full=True) lists all."] if parts else []


def _is_name(text: object) -> bool:
    """Whether the weights are a column, rather than an expression of columns."""
    return not re.search(r"[*/^(]", str(text))


class LinearPage(PathPage[Linear]):
    """The path with its validation, and the coefficients where the fit stands."""

    training_title = "training fit"

    @property
    def responses(self) -> list[str]:
        return self.design.responses[: None if self.full else MOST_RESPONSES]

    def method_facts(self) -> list[tuple[str, Cell]]:
        return self.column_facts()

    def path_tables(self) -> list[Table]:
        """One table for one response. For several, the validation has a table of its own."""
        shared = self.shared_columns()
        if len(self.design.responses) == 1:
            columns = [*self.validation_columns(0), *shared, *self.response_columns(0)]
            return [self.path_table(self.path_title(), columns)]
        errors = self._each_response(self.validation_columns(j)[:1] for j in self._shown_responses)
        fits = self._each_response(self.response_columns(j) for j in self._shown_responses)
        tables = [self.path_table("Validation (RMSEP)", errors)] if errors else []
        return [*tables, self.path_table(self.training_title.capitalize(), [*shared, *fits])]

    def transfer_tables(self) -> list[Table]:
        return [transfer_table(self.state)] if self.state.transfers else []

    def method_in_words(self) -> list[str]:
        moves = [f"Transfer to another instrument: {each}." for each in self.state.transfers]
        return [*super().method_in_words(), *moves]

    def scaling_in_words(self) -> list[str]:
        scaling = self.state.scaling
        divided = f"divided by {'the root of ' * scaling.pareto}its standard deviation"
        steps = ["centred on its mean"] * scaling.center + [divided] * scaling.scale
        return [f"Each column is {' and '.join(steps)}."] if steps else []

    def path_title(self) -> str:
        if self.state.validation is None:
            return self.training_title.capitalize()
        return f"Validation (RMSEP) and {self.training_title}"

    def shared_columns(self) -> list[PathColumn]:
        """What is shown along the path once, however many responses there are."""
        return []

    def validation_columns(self, response: int) -> list[PathColumn]:
        validation = self.state.validation
        if validation is None:
            return []
        return [
            PathColumn("CV", np.sqrt(validation.msep[:, response])),
            PathColumn("adjCV", np.sqrt(validation.adjusted_msep[:, response])),
        ]

    def response_columns(self, response: int) -> list[PathColumn]:
        """What the summary shows along the path for one response, beside its validation."""
        return [PathColumn("R-squared", self.state.explained(self.state.rss)[:, response], ".4f")]

    def coefficient_tables(self) -> list[Table]:
        state, names = self.state, self.state.param_names
        estimates = state.estimates
        several = len(self.design.responses) > 1
        per_sd = self.state.knows_spreads and not several
        header = list(self.responses) if several else ["coef", *["per sd"] * per_sd]
        rows: list[list[Cell]] = []
        for j in self.shown_params():
            rows.append([names[j], *estimates[j, : len(self.responses)].tolist()])
            if per_sd:
                slope = j - state.has_intercept
                rows[-1].append(
                    float(estimates[j, 0] * self.state.x_sd[slope]) if slope >= 0 else None
                )
        return [Table(f"Coefficients at {self.state.where}", ["", *header], rows)]

    def shown_params(self) -> list[int]:
        """All coefficients, or of many those that move the response most per sd."""
        first, slopes = int(self.state.has_intercept), self.state.here.coef[0]
        if self.full or len(slopes) <= MOST_COEFFICIENTS:
            return list(range(first + len(slopes)))
        y_sd = np.where(self.state.y_sd > 0, self.state.y_sd, 1)
        effect = np.abs(slopes / y_sd).max(axis=1) * (
            self.state.x_sd if self.state.knows_spreads else 1
        )
        near = np.flatnonzero(~(-effect > np.partition(-effect, _LARGEST_SHOWN)[_LARGEST_SHOWN]))
        largest = np.sort(near[np.argsort(-effect[near], kind="stable")[:_LARGEST_SHOWN]])
        return [*range(first), *(largest + first).tolist()]

    def notes(self) -> list[str]:
        return [
            *self.state.notes,
            *transfer_notes(self.state),
            *self.null_notes(),
            *self.spread_notes(),
            *self.omission_notes(),
        ]

    def null_notes(self) -> list[str]:
        """Say when R's error for no component would have led to another choice."""
        shown, order = self.state.validation, self.state.solver.complexity
        if shown is None or shown.mean_only is None or shown.own_ss is None:
            return []
        in_r = replace(shown, own_ss=None)
        if all(rule(shown, order) == rule(in_r, order) for rule in (rules.minimum, rules.one_se)):
            return []
        own = ", ".join(
            f"{v:.4g}" for v in shown.on_folds.msep[shown.mean_only][0, :MOST_RESPONSES] ** 0.5
        )
        return [
            "As in R, the CV with no component is the leave-one-out error of the mean. On these "
            f'folds the mean has an RMSEP of {own}, and "min" and "one-se" choose by that.'
        ]

    def spread_notes(self) -> list[str]:
        sd, names = self.state.x_sd, self.design.columns
        if self.state.scaling.scale or not (self.state.knows_spreads and sd.any()):
            return []
        wide, narrow = sd.argmax(), np.where(sd > 0, sd, np.inf).argmin()
        if sd[wide] < _UNEVEN_SPREAD * sd[narrow]:
            return []
        return [
            f"The columns are not scaled, and their standard deviations run from {sd[narrow]:.3g} "
            f"({names[narrow]}) to {sd[wide]:.3g} ({names[wide]}), so the widest dominate the fit. "
            "Unless they share a unit, consider scale=True."
        ]

    def omitted(self) -> list[tuple[int, int, str]]:
        slopes = len(self.shown_params()) - self.state.has_intercept
        largest = "the largest per sd" if self.state.knows_spreads else "the largest"
        return [
            *super().omitted(),
            (slopes, len(self.design.columns), f"slopes ({largest})"),
            (len(self.responses), len(self.design.responses), "responses"),
        ]

    @property
    def _shown_responses(self) -> range:
        return range(len(self.responses))

    def _each_response(self, columns: Iterable[list[PathColumn]]) -> list[PathColumn]:
        """Head each response's columns with its name."""
        return [
            column._replace(heading=name if len(own) == 1 else f"{name} {column.heading}")
            for name, own in zip(self.responses, columns, strict=True)
            for column in own
        ]
