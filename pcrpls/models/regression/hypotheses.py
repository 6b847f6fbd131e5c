"""Wald tests of linear hypotheses, written with the coefficients' names.

patsy reads the equations and statsmodels holds the result. statsmodels' own test inverts the
covariance with a cut-off, which depends on the columns' units, so the statistic is formed here.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pcrpls.arrays import Floats, divide_or_zero
from pcrpls.errors import PcrplsError, did_you_mean, quoted
from pcrpls.results.stats.inference import ratio

_NUMBER_OR_SIGN = r"\s+|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|[-+*/=,()]"
_FORM = 'Write linear equations in the names of params, such as "a = 2 * b, c = 0".'


@dataclass(frozen=True, eq=False)
class Hypothesis:
    """Linear combinations of the coefficients: their `effects`, and their `values` if it is true.

    `root @ root.T` is the covariance of the effects.
    """

    effects: Floats
    values: Floats
    root: Floats

    @classmethod
    def of(cls, given: Any, names: Sequence[str], coef: Floats, root: Floats) -> Hypothesis:
        """`coef` is NaN where aliased, and `root @ root.T` is its covariance elsewhere."""
        matrix, values = _equations(given, names)
        known = ~np.isnan(coef)
        if aliased := np.flatnonzero(matrix.any(axis=0) & ~known).tolist():
            raise PcrplsError(
                f"the hypothesis needs {quoted(names[j] for j in aliased)}, which is aliased and "
                "so not estimated. Drop a term that it depends on."
            )
        return cls(matrix[:, known] @ coef[known], values, matrix[:, known] @ root[known])

    def t_test(self, df: float) -> Any:
        """Each equation alone; by z if `df` is infinite."""
        from statsmodels.stats.contrast import ContrastResults

        se = np.linalg.norm(self.root, axis=1)
        t = ratio(self.effects - self.values, se)
        if np.isinf(df):
            return ContrastResults(effect=self.effects, sd=se, statistic=t, distribution="norm")
        return ContrastResults(effect=self.effects, sd=se, t=t, df_denom=df)

    def f_test(self, df: float) -> Any:
        """All equations together."""
        from statsmodels.stats.contrast import ContrastResults

        f = wald(self.effects - self.values, self.root)
        if np.isnan(f) and np.isfinite(self.root).all() and self.root.any():
            raise PcrplsError(
                "the equations cannot be tested together: one follows from the others, or there "
                "are too few clusters for so many. Leave some out."
            )
        return ContrastResults(F=f, df_num=len(self.effects), df_denom=df)


def wald(differences: Floats, root: Floats) -> float:
    """The F statistic for differences whose covariance is `root @ root.T`; NaN if singular."""
    if not len(root) or len(root) > root.shape[1] or not np.isfinite(root).all():
        return np.nan
    inverse = divide_or_zero(1, np.linalg.norm(root, axis=1))
    u, d, _ = np.linalg.svd(root * inverse[:, None], full_matrices=False)
    if d[-1] < 1e-13:
        return np.nan
    return float(np.mean((differences * inverse @ u / d) ** 2))


def _equations(given: Any, names: Sequence[str]) -> tuple[Floats, Floats]:
    """The matrix and the right side, from text, a list of texts, a matrix, or a pair of both."""
    import patsy

    if isinstance(given, list | tuple) and given and all(isinstance(each, str) for each in given):
        given = ", ".join(given)
    plain = _with_plain_names(given, names) if isinstance(given, str) else given
    try:
        with np.errstate(all="ignore"):
            found = patsy.DesignInfo([f"b{j}_" for j in range(len(names))]).linear_constraint(plain)
    except (patsy.PatsyError, IndexError, ValueError, TypeError, RecursionError) as error:
        if isinstance(given, str):
            reason = getattr(error, "message", "it is empty, or too long")
            reason = re.sub(r"b(\d+)_", lambda found: names[int(found[1])], reason)
            raise PcrplsError(f"cannot read the hypothesis {given!r}: {reason}. {_FORM}") from None
        raise PcrplsError(
            f"a hypothesis is text, or a matrix with {len(names)} columns, one for each "
            f"coefficient. {_FORM}"
        ) from None
    if not (np.isfinite(found.coefs).all() and np.isfinite(found.constants).all()):
        raise PcrplsError("the hypothesis has a number that is missing or infinite.")
    if not found.coefs.any(axis=1).all():
        raise PcrplsError(f"an equation of the hypothesis has no coefficient in it. {_FORM}")
    return found.coefs, found.constants[:, 0]


def _with_plain_names(text: str, names: Sequence[str]) -> str:
    """R's names hold brackets, commas and signs, which patsy would take for arithmetic."""
    order = sorted(range(len(names)), key=lambda j: -len(names[j]))
    spelt = (r"\s*".join(map(re.escape, names[j].split(" "))) for j in order)
    token = re.compile("|".join([*(rf"({name})(?![\w.:])" for name in spelt), _NUMBER_OR_SIGN]))
    parts, position = [], 0
    while position < len(text):
        if not (found := token.match(text, position)):
            unknown = re.split(r"\s[-+*/]\s|=", text[position:])[0].strip()
            hint = did_you_mean(unknown, names) or f" They are {quoted(names)}."
            raise PcrplsError(f"the hypothesis names {unknown!r}, which is no coefficient.{hint}")
        if found.lastindex is None:
            parts.append(found[0])
        elif names.count(name := names[j := order[found.lastindex - 1]]) > 1:
            raise PcrplsError(f"two coefficients are named {name!r}. Rename a column of the data.")
        else:
            parts.append(f"b{j}_")
        position = found.end()
    return " ".join(parts)
