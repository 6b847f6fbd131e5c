"""What a formula function declares: what it learns, its R code, and its form on partitions."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, NoReturn

from pcrpls.arrays import Ints
from pcrpls.data.values import Numbers, Value
from pcrpls.formula.functions.arguments import RValue, UnusableError, bind
from pcrpls.formula.syntax import Argument, Call, Name, Node, Text, call, constant


@dataclass(frozen=True)
class Function:
    """An entry in the table of functions. One that works row by row needs only `compute`."""

    compute: Callable[..., Any]
    # The parameters whose values vary by row. The others are settings.
    inputs: tuple[str, ...] = ("x",)
    # Whether the result is a statistic of all rows, and so a constant for new rows.
    is_summary: bool = False
    # Whether to warn when a value that was present comes out as NaN, as in log(-1).
    warns_of_nan: bool = False
    # A parameter, and the bare names that it takes as words: `sum` in C(x, sum) is no column.
    words: tuple[str, Collection[str]] | None = None
    # What a function of spectra declares besides.
    spectral: Pretreatment | None = None

    # Whether a call with these arguments has nothing left to learn from its rows.
    is_settled: Callable[[Mapping[str, Node]], bool] = lambda _: True
    # The arguments that validation learns again, from x and the training rows of a fold.
    learn_in_fold: Callable[[RValue, Ints], Mapping[str, RValue]] | None = None
    # How it learns from partitioned data; or, if it cannot, what the user should do instead.
    chunked: ChunkedFit | str | None = None

    # Where R finds it, if not in base R: a package, a definition, or another expression.
    r_package: str | None = None
    r_definition: str | None = None
    r_rewrite: Callable[..., Node] | None = None
    # False if a call of this name in R's own formula must be of some user's function.
    is_in_r: bool = True
    # Whether R can run only the call that it becomes once it has learned.
    r_needs_constants: bool = False
    # Whether R's function fails on a missing value, or passes it on to every row.
    r_needs_complete: bool = False
    # Whether R would take a factor's codes, where a column of text gives its labels here.
    r_takes_codes: bool = False
    # Whether it makes labels of dates, so that R must get them as dates and not as numbers.
    r_takes_dates: bool = False

    def bound(self, arguments: Sequence[Argument]) -> dict[str, Node]:
        return bind(self.compute, arguments)[1]

    def relearns(self, node: Call) -> bool:
        return self.learn_in_fold is not None and not self.is_settled(self.bound(node.arguments))

    def with_words(self, arguments: Sequence[Argument]) -> Sequence[Argument]:
        """The arguments as they are to be evaluated: one of the `words` becomes text."""
        match given := self.words and self.bound(arguments).get(self.words[0]):
            case Name(word) | Call(word, ()) if self.words and word in self.words[1]:
                return [Argument(a.name, Text(word)) if a.value is given else a for a in arguments]
        return arguments


@dataclass(frozen=True)
class Pretreatment:
    """A function of spectra. In its argument, the dot is the data's largest numbered block."""

    # The step for a report, from its settings and its result.
    in_words: Callable[[Mapping[str, RValue], Numbers], str]
    # Why a spectrum of finite numbers can come out as NaN.
    fault: str = "the spectrum is too large to compute with"
    # What it needs of a block in new data.
    needs: Literal["the same grid", "its columns", "any grid"] = "the same grid"
    # The call for R, which knows no axis, from the call and the blocks before and after it.
    in_r: Callable[[Call, Numbers, Numbers], Node] | None = None


@dataclass(frozen=True)
class Learned:
    """A value, and the `constants` with which the function gives the like for any new rows.

    The call for new rows keeps the first `inputs` arguments. It calls `function` in place of
    the original, if one is named, and stands inside a call of `around`, if one is named.
    """

    value: Value
    constants: Mapping[str, object]
    inputs: int = 1
    function: str | None = None
    around: str | None = None

    def settled(self, name: str, inputs: Sequence[Node]) -> Node:
        settings = {key: constant(value) for key, value in self.constants.items()}
        settled = call(self.function or name, *inputs[: self.inputs], **settings)
        return call(self.around, settled) if self.around else settled


@dataclass(frozen=True, eq=False)
class TransformSpec:
    """A call on partitioned data. Its `inputs` vary by row, and its `settings` are known."""

    name: str
    compute: Callable[..., Any]
    inputs: tuple[Node, ...]
    settings: dict[str, RValue]

    def on(self, stand_in: Value, **settings: object) -> Any:
        """Call the function on a few values from which it learns the same as from all rows."""
        return self.compute(stand_in, **({**self.settings, **settings}))


class ChunkedFit(NamedTuple):
    """`gather` sketches one partition. `conclude` gives the function's result from their sums."""

    gather: Callable[[TransformSpec, list[Value]], list[Any]]
    conclude: Callable[[TransformSpec, list[Any]], Any]


def refuse_on_partitions(what: str, instead: str) -> NoReturn:
    raise UnusableError(
        f"{what} needs all the rows at once, which partitioned data rules out. {instead}"
    )
