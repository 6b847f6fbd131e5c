"""The contrasts that code a factor, and `C`, which chooses them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pcrpls.arrays import Floats
from pcrpls.data.contrasts import NAMED
from pcrpls.data.values import Contrasts, Factor, Numbers
from pcrpls.formula.functions.arguments import (
    RValue,
    UnusableError,
    finite,
    labels_of,
    some_value,
    texts,
    whole,
)
from pcrpls.formula.functions.entry import Function, Learned
from pcrpls.formula.functions.factors import (
    BY_LEVELS,
    factor,
    one_level,
    starting_at,
    with_contrast,
)

MOST_LEVELS_IN_MATRIX = 1_000

# R's names for the contrasts, and patsy's. patsy's Sum and Helmert are the same matrices as R's.
CONTRASTS = {
    **{name: name for name in NAMED},
    **{f"contr.{name}": name for name in NAMED},
    **{name.title(): name for name in ["treatment", "sum", "helmert", "poly"]},
}


def contrast_matrix(name: str, count: int) -> Floats:
    """A row for each level, and a column fewer."""
    import patsy

    if name == "poly":
        return _polynomial_contrasts(count)
    coders = {"sum": patsy.Sum(), "helmert": patsy.Helmert(), "SAS": patsy.Treatment(count - 1)}
    coder = coders.get(name, patsy.Treatment())
    return np.asarray(coder.code_without_intercept(list(range(count))).matrix)


def _polynomial_contrasts(count: int) -> Floats:
    """Orthonormal polynomials on equally spaced scores. Plain powers lose them by 25 levels."""
    scores, basis = np.arange(count) - (count - 1) / 2, np.full((count, count), count**-0.5)
    for k in range(1, count):
        column = scores * basis[k - 1]
        for _ in range(2):
            column -= basis[:k] @ column @ basis[:k]
        basis[k] = column / np.linalg.norm(column)
    return basis[1:].T


def contrast_suffixes(name: str, levels: Sequence[str]) -> Sequence[str]:
    """What R adds to the factor's name for each column."""
    count = len(levels) - 1
    if name in {"treatment", "SAS"}:
        return levels[1:] if name == "treatment" else levels[:-1]
    if name == "poly":
        return [".L", ".Q", ".C", *(f"^{k}" for k in range(4, count + 1))][:count]
    return [str(k + 1) for k in range(count)]


def described(contrast: str | Contrasts) -> str:
    """R's name for the contrasts, if it has one."""
    if isinstance(contrast, str):
        return f"contr.{contrast}"
    rows, count = np.array(contrast.rows), len(contrast.levels)
    for name in NAMED if rows.shape == (count, count - 1) else ():
        if np.allclose(rows, contrast_matrix(name, count), rtol=0, atol=1e-12):
            return f"contr.{name}"
    return f"a stored {count} x {len(contrast.columns)} matrix"


def _named_matrix(name: str, levels: Sequence[str], base: str | None = None) -> Numbers:
    if not 2 <= len(levels) <= MOST_LEVELS_IN_MATRIX:
        raise UnusableError(f"a contrast matrix takes 2 to {MOST_LEVELS_IN_MATRIX:,} levels.")
    if base is None:
        return Numbers(
            contrast_matrix(name, len(levels)), labels=(*contrast_suffixes(name, levels),)
        )
    if name != "treatment" or base not in levels:
        raise UnusableError("base must be a level that occurs, and needs treatment contrasts.")
    kept = [k for k, level in enumerate(levels) if level != base]
    return Numbers(np.eye(len(levels))[:, kept], labels=tuple(levels[k] for k in kept))


def _level_at(base: RValue, levels: Sequence[str]) -> str | None:
    return None if base is None else levels[whole(base, "base", 1, 1, len(levels)) - 1]


def _contr(name: str) -> Function:
    def matrix(n: RValue, base: RValue = None) -> Numbers:
        if len(some_value(n, "n")) > 1:
            levels = texts(n, "n")
        else:
            levels = [str(k + 1) for k in range(whole(n, "n", 2, 2, MOST_LEVELS_IN_MATRIX))]
        return _named_matrix(name, levels, _level_at(base, levels))

    return Function(matrix, chunked="Give it the number of levels.")


def treatment(reference: RValue = None) -> dict[str, RValue]:
    """The `Treatment` of patsy, which names a reference level."""
    return {"reference": reference}


def contrasted(
    x: RValue,
    contr: RValue = None,
    how_many: RValue = None,
    *,
    base: RValue = None,
    levels: RValue = None,
) -> Learned:
    """`C`, which makes a factor of anything, as in patsy, and can set its contrasts, as in R."""
    result, name = factor(x, levels), None
    assert isinstance(result.value, Factor)
    declared = labels_of(x).levels if levels is None else result.value.levels
    if isinstance(contr, Numbers):
        return with_contrast(result, _completed(contr, declared, how_many))
    if isinstance(contr, dict):
        name, reference = "treatment", contr.get("reference")
        if reference is not None:
            first = one_level(result.value, reference)
            result = starting_at(replace(result.value, kind="factor"), first)
    elif contr is not None:
        name = CONTRASTS.get("".join(texts(contr, "contr")))
        if name is None:
            raise UnusableError("the contrasts must be treatment, sum, helmert, poly or SAS.")
    if base is None and how_many is None:
        return with_contrast(result, name)
    assert isinstance(result.value, Factor)
    name = name or ("poly" if result.value.kind == "ordered" else "treatment")
    matrix = _named_matrix(name, result.value.levels, _level_at(base, declared))
    return with_contrast(result, _completed(matrix, result.value.levels, how_many))


def _completed(given: Numbers, levels: Sequence[str], how_many: RValue) -> Contrasts:
    """The first `how_many` columns. As in R, any that are lacking are orthogonal to those given."""
    matrix, count = Numbers(finite(given, "contr")).matrix, len(levels)
    if len(matrix) != count or count > MOST_LEVELS_IN_MATRIX or np.isnan(matrix).any():
        raise UnusableError(f"the contrasts need a row of numbers for each of the {count} levels.")
    wanted, width = whole(how_many, "how.many", count - 1, 1, count - 1), matrix.shape[1]
    names = list(given.labels or [])
    if width < wanted:
        spanned = np.column_stack([np.ones(count), matrix])
        if np.linalg.matrix_rank(spanned) <= width:
            raise UnusableError("the contrasts are not independent of each other and the mean.")
        matrix = np.hstack([matrix, np.linalg.qr(spanned, mode="complete").Q[:, width + 1 :]])
        names += [""] * (wanted - width) * bool(names)
    return Contrasts.of(levels, names[:wanted], matrix[:, :wanted])


FUNCTIONS = {
    "C": Function(
        contrasted, words=("contr", CONTRASTS), chunked=BY_LEVELS, r_needs_constants=True
    ),
    "Treatment": Function(treatment, is_in_r=False, r_needs_constants=True),
    **{key: _contr(name) for key, name in CONTRASTS.items() if key.startswith("contr.")},
}
