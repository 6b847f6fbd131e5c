"""The elements of a fitted R object, each checked as it is taken."""

from __future__ import annotations

import json
from typing import Any

import numpy as np

from pcrpls.arrays import Floats
from pcrpls.data.r.values import RCall, RList, RNode, RValue, RVector
from pcrpls.errors import PcrplsError
from pcrpls.formula.design import Design
from pcrpls.formula.source import FROM_R, PER_ROW
from pcrpls.io.r.expressions import check_functions

# What an object written here carries beside R's own parts, so that it is read back the same.
DESIGN, OURS = "pcrpls.design", "pcrpls"


class Fields:
    """A list's elements by name. One that is absent acts as an empty list."""

    def __init__(self, value: RValue) -> None:
        self.list = value if isinstance(value, RList) else RList([])

    def __contains__(self, name: str) -> bool:
        return self.list.get(name) is not None

    def __getitem__(self, name: str) -> RValue:
        return self.list.get(name)

    def within(self, name: str) -> Fields:
        return Fields(self[name])

    def numbers(self, name: str, *shape: int) -> Floats:
        """An array of this shape, in which -1 stands for any length."""
        value = self[name]
        if not isinstance(value, RVector) or value.values.dtype.kind not in "bif":
            raise PcrplsError(f"the model lacks the numbers ${name}.")
        array = floats(value) if len(shape) > 1 else floats(value).ravel(order="F")
        if array.ndim != len(shape) or any(
            wanted not in (-1, found) for wanted, found in zip(shape, array.shape, strict=True)
        ):
            raise PcrplsError(f"the size of ${name} does not agree with the rest of the model.")
        return array

    def number(self, name: str) -> float:
        return float(self.numbers(name, 1)[0])

    def scalar(self, name: str, default: Any = None) -> Any:
        return scalar(self[name], default)

    def labels(self, name: str, axis: int) -> list[str]:
        value = self[name]
        return [t or "" for t in value.dimnames[axis]] if isinstance(value, RVector) else []

    @property
    def arguments(self) -> dict[str, RValue]:
        """The arguments of the call that made the object."""
        call = self["call"]
        return dict(call.arguments) if isinstance(call, RCall) else {}

    def options(self, *unknown: str) -> dict[str, object]:
        """Our keywords for what the calls of all models share.

        R's call has `subset` and the `unknown` arguments as code. They are marked, so that `update`
        asks for them rather than leaves them out.
        """
        options: dict[str, object] = {FROM_R: True}
        given = (name for name in ("subset", *unknown) if self.arguments.get(name) is not None)
        options |= {name.lower().replace(".", "_"): PER_ROW for name in given}
        if (dropped := self["na.action"]) and "exclude" in dropped.classes:
            options["na_action"] = "exclude"
        return options


def floats(vector: RVector) -> Floats:
    """Doubles with a quiet NaN for NA, on which NumPy does not warn."""
    values = np.ma.filled(vector.array.astype(float), np.nan)
    return np.where(np.isnan(values), np.nan, values)


def scalar(value: RValue, default: Any = None) -> Any:
    is_one = isinstance(value, RVector) and len(value.values) == 1
    return value.values.tolist()[0] if isinstance(value, RVector) and is_one else default


def design_text(design: Design) -> str:
    return json.dumps(design.to_dict())


def our_design(holder: RNode) -> Design | None:
    """The design of an object that was written here."""
    if not (text := holder.strings(DESIGN)):
        return None
    design = Design.from_dict(json.loads(text[0]))
    assert design.outcome is not None
    for variable in design.outcome, *design.variables.values():
        check_functions(variable.expression, variable.label)
    return design
