"""A formula's design, learned from partitioned data."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pcrpls.arrays import Ints
from pcrpls.data.table import is_partitioned
from pcrpls.data.values import Contrasts, Factor, Numbers, Value
from pcrpls.errors import PcrplsError
from pcrpls.formula import column_checks
from pcrpls.formula.design import Design
from pcrpls.formula.functions import relearning
from pcrpls.formula.functions.sketches import Distinct
from pcrpls.formula.learn import EvaluatedVariable, Learner, Response
from pcrpls.formula.parser import parse_expression
from pcrpls.formula.syntax import Name, Node, backticked, fail_at, names_in
from pcrpls.partitioned.fit_transforms import TransformFitter
from pcrpls.partitioned.passes import over_partitions
from pcrpls.partitioned.rows import Selection

# Each fold keeps a square matrix of the design's width, which at this limit takes 200 MB.
MOST_COLUMNS = 5_000


class PartitionedLearner(Learner):
    """Settles the variables in passes, and then builds the design on stand-ins for their values.

    A stand-in has the kind and the columns of a variable, or each of the levels that it uses.
    """

    def __init__(
        self,
        text: str,
        data: Any,
        env: Mapping[str, Any],
        reserved: Collection[str],
        *,
        subset: Any,
        weights: Any,
        na_action: str,
        ignore_response: bool = False,
    ) -> None:
        self._texts: dict[str, str] = {}
        for keyword, given in {"subset": subset, "weights": weights}.items():
            if is_partitioned(given):
                data, given = data.assign(**{f"({keyword})": given}), f"({keyword})"
                reserved = [*reserved, given]
            if isinstance(given, str):
                self._texts[keyword] = backticked(given) if given in data.columns else given
            elif given is not None:
                raise PcrplsError(
                    f"with partitioned data, {keyword} must be a column's name, an expression or "
                    "a Dask Series, since rows have no positions."
                )
        self._fitter, self._must_be_complete = TransformFitter(data, env), na_action == "fail"
        self._complete_rows = 0
        reserved = [*reserved, *[weights] * isinstance(weights, str)]
        super().__init__(text, self._fitter.layout, env, reserved, ignore_response=ignore_response)

    def learned(self, response: Response = "numbers") -> Design:
        if self.outcome is None and response not in {"none", "ignored"}:
            fail_at(self.text, (0, 1), "the formula needs a response before the '~'.")
        rows = np.arange(self._stand_in_rows)
        self.scope.table = replace(
            self.scope.table, frame=self.scope.table.frame.iloc[:0].reindex(rows)
        )
        self.scope.kinds.update(self.selection.reader.kinds)
        self.scope.functions.update(self.selection.reader.functions)
        design, _ = self.design(rows, response)
        if design.width > MOST_COLUMNS:
            raise PcrplsError(
                f"the design has {design.width:,} columns, and on partitioned data the limit is "
                f"{MOST_COLUMNS:,}. Wide data is quicker in memory: use data.compute()."
            )
        return design

    def columns(self, others: Sequence[str] = ()) -> Any:
        """The data with only the columns that are read, and these `others`."""
        selection = self.selection
        nodes = [*selection.variables.values(), selection.subset, selection.weights]
        read = [name for node in nodes if node for name in names_in(node)]
        table = self.scope.table
        others = [name for name in others if name in table.positions or name != table.index.name]
        for name in set(others) - table.positions.keys():
            raise PcrplsError(f"no column is named {name!r}.{self.scope.suggestion(name)}")
        return self._fitter.columns([*selection.plain, *read, *others])

    def check_folds(self) -> None:
        """Refuse to validate a formula that would have to learn again in every fold."""
        for name in relearning(self.formula, self.scope.functions):
            raise PcrplsError(
                f"{name}() learns again in every fold, which partitioned data rules out. Give its "
                f"reference spectrum, as in {name}(NIR, reference = r), or use snv()."
            )

    def _evaluate(self, nodes: Sequence[Node]) -> list[EvaluatedVariable]:
        fitter = self._fitter
        fitter.reader.kinds.update(self.scope.kinds)
        others = [(parse_expression(text), text) for text in self._texts.values()]
        settled = fitter.settle([*((node, self.text) for node in nodes), *others])
        row_settings = dict(zip(self._texts, settled[len(nodes) :], strict=True))
        self.selection = Selection(
            fitter.reader,
            {str(node): done for node, done in zip(nodes, settled, strict=False)},
            self.plain_names(self.plain),
            row_settings.get("subset"),
            row_settings.get("weights"),
            self._must_be_complete,
        )
        subtracted = {
            str(self._node(j))
            for j in range(len(self.terms.variables))
            if j not in self.used and j not in self.plain
        }
        outcome = [str(self.formula.response)] * (self.formula.response is not None)
        found = self._survey([str(node) for node in nodes if str(node) not in subtracted] + outcome)
        self._stand_in_rows = rows = max([1, *map(len, found.values())])
        return [
            EvaluatedVariable(
                node, _stand_in(found.get(str(node)), rows, fitter.contrasts.get(node)), done
            )
            for node, done in zip(nodes, settled, strict=False)
        ]

    def _survey(self, labels: Sequence[str]) -> dict[str, Value]:
        """Each factor's levels in the rows kept. A numeric variable gives only its shape."""
        kinds = self.selection.reader.kinds
        nodes = [self.selection.variables[label] for label in labels]
        # Only rows show the width of a column of lists.
        plain = self.scope.table.plain
        names = [node.name for node in nodes if isinstance(node, Name)]
        if len(names) == len(nodes) and all(
            kinds[name].name == "number"
            and (
                not kinds[name].width or plain.issuperset(self.scope.table.members(name) or [name])
            )
            for name in names
        ):
            empty = self.selection.reader.interpreter(self.scope.table.frame)
            return {
                label: empty.column(n, label)[0] for label, n in zip(labels, nodes, strict=True)
            }
        look = partial(_surveyed, self.selection, labels)
        self._complete_rows, found = over_partitions(
            self.columns(), look, _merged, "Finding the levels"
        ) or (0, {})
        if not self._complete_rows:
            raise PcrplsError("no rows are left: the subset chooses none, or none is complete.")
        return {
            label: each.value if isinstance(each, Distinct) else each
            for label, each in found.items()
        }

    def _check_labels(self, name: str, value: Factor, rows: Ints, from_dot: bool) -> None:
        column_checks.check_labels(name, value, self._complete_rows, None, from_dot)

    def _in_folds(self, node: Node) -> None:
        return None


_Survey = tuple[int, dict[str, Distinct | Numbers]]


def _surveyed(selection: Selection, labels: Sequence[str], part: pd.DataFrame, _: int) -> _Survey:
    kept, found = selection.of(part), dict[str, Distinct | Numbers]()
    for label in labels:
        value = kept.values[label]
        if isinstance(value, Factor):
            found[label] = Distinct.of(value, label)
        else:
            found[label] = replace(value, values=value.values[:0].copy())
    return len(kept.rows), found


def _merged(first: _Survey, second: _Survey) -> _Survey:
    found = dict(first[1] if first[0] else second[1])
    for label, theirs in second[1].items():
        ours = first[1][label]
        if isinstance(ours, Distinct) and isinstance(theirs, Distinct):
            found[label] = ours + theirs
    return first[0] + second[0], found


def _stand_in(found: Value | None, rows: int, contrast: str | Contrasts | None) -> Value:
    if isinstance(found, Factor):
        contrast = contrast or found.contrast
        return replace(found, codes=np.resize(found.codes, rows), contrast=contrast)
    found = Numbers(np.zeros(0)) if found is None else found
    return replace(found, values=np.zeros((rows, *found.values.shape[1:])))
