"""What a design does to its spectra: their axis after every step, and those steps in words.

Nothing of this is stored. It is found by evaluating the design's expressions on made-up rows.
"""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pcrpls.data.columns import in_pandas
from pcrpls.data.table import DataTable
from pcrpls.data.values import Factor, Numbers
from pcrpls.errors import PcrplsError, PcrplsWarning
from pcrpls.formula.axis import SpectralAxis
from pcrpls.formula.blocks import DOT
from pcrpls.formula.coding import Variable
from pcrpls.formula.functions import calls_in
from pcrpls.formula.functions.arguments import RValue
from pcrpls.formula.interpreter import Interpreter
from pcrpls.formula.scope import Kind, Scope
from pcrpls.formula.syntax import Call, Name, Node, children, with_children, written_numbers

_ROWS = 3


@dataclass(frozen=True, eq=False)
class ExampleRows:
    """Evaluates expressions on made-up rows, which gives their columns, axes and gaps."""

    kinds: Mapping[str, Kind]
    functions: Mapping[str, Callable[..., Any]]
    levels: Mapping[str, Sequence[str]]

    def of(self, node: Node) -> RValue:
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("ignore", PcrplsWarning)
            return self._interpreter.evaluate(node).value

    def block(self, node: Node) -> Numbers:
        value = self.of(node)
        assert isinstance(value, Numbers)
        return value

    def axis(self, variable: Variable) -> SpectralAxis:
        try:
            return SpectralAxis.of(self.block(variable.expression), declared=True)
        except PcrplsError:  # The user's own function may refuse made-up rows.
            no_rows = np.zeros((0, len(variable.labels)))
            return SpectralAxis.of(Numbers(no_rows, labels=variable.labels), declared=True)

    def steps(self, node: Node, raw: str) -> Iterator[str]:
        """In words, what an expression does to the block `raw`, from the first step to the last."""
        inner = [part for part, entry in calls_in(node, self.functions) if entry.spectral]
        if not inner or inner[0] is not node:
            start = (
                inner[0] if len(inner) and _count(node, raw) == _count(inner[0], raw) else Name(raw)
            )
            yield from self.steps(start, raw) if isinstance(start, Call) else ()
            if (rest := str(_abridged(node, start))) not in {"X", "I(X)", "as.matrix(X)"}:
                yield f"the transformation {rest}"
            return
        call, entry = calls_in(node, self.functions)[0]
        assert entry.spectral is not None
        given = entry.bound(call.arguments)
        yield from self.steps(given.pop("x"), raw)
        try:
            settings = {key: self.of(part) for key, part in given.items()}
            yield entry.spectral.in_words(settings, self.block(node))
        except PcrplsError:  # The user's own function may refuse made-up rows.
            yield f"{call.function}()"

    @cached_property
    def _interpreter(self) -> Interpreter:
        random, columns, matrices = np.random.default_rng(0), dict[str, Any](), {}
        spectrum = pd.DataFrame(index=range(_ROWS))
        for name, kind in self.kinds.items():
            values = random.uniform(1, 2, (_ROWS, kind.width or 1))
            if name == DOT:
                spectrum = pd.DataFrame(values, columns=list(kind.labels or ()))
            elif kind.width:
                matrices[name] = Numbers(values, labels=kind.labels)
            elif kind.name in {"text", "factor", "ordered"}:
                first = tuple(self.levels.get(name, ()))[:1] or ("1",)
                columns[name] = in_pandas(Factor(np.zeros(_ROWS, int), first, kind.name))
            else:
                known = "number" if kind.name == "any" else kind.name
                columns[name] = in_pandas(Numbers(np.ones(_ROWS), known))
        others = {name: column for name, column in columns.items() if name not in spectrum}
        frame = pd.concat([spectrum, pd.DataFrame(others, spectrum.index)], axis=1)
        table = DataTable(frame, frame.columns.tolist(), [], matrices)
        return Interpreter(Scope(table, self.functions, dict(self.kinds)))


def _count(node: Node, name: str) -> int:
    return (node == Name(name)) + sum(_count(part, name) for part in children(node))


def _abridged(node: Node, start: Node) -> Node:
    """The expression with X for its `start`, and without long vectors of learned numbers."""
    if node == start:
        return Name("X")
    if isinstance(node, Call) and len(written_numbers(node)) > 4:
        return Name("...")
    return with_children(node, (_abridged(part, start) for part in children(node)))
