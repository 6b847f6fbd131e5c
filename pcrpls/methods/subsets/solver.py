"""Least squares on the best columns of each number (ESL 3.3): exhaustive, forward or backward."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from pcrpls.arrays import Bools, Floats, Ints, column_squares, divide_or_zero
from pcrpls.errors import PcrplsError
from pcrpls.linalg.decompose import ALIASING, ROUNDING, independent_columns, triangle
from pcrpls.linalg.path import CoefPath
from pcrpls.linalg.problem import Problem
from pcrpls.methods.solver import Baseline, Parameter, Solver
from pcrpls.methods.subsets.exhaustive import MOST_BRANCHES, MOST_COLUMNS, best_subsets
from pcrpls.progress import with_progress

# Gains this close are equal, and the earlier column is preferred.
_TIE = 1e-11


@dataclass(frozen=True, eq=False, kw_only=True)
class SubsetPath(CoefPath):
    """`which` (sizes, p) marks the columns of each fit, whose slopes may still happen to be 0."""

    which: Bools
    baseline: Baseline


def unaliased(problem: Problem) -> Bools:
    """The columns that least squares on all of them would keep."""
    return independent_columns(problem.x, problem.raw_norms, problem.max_rank)


def beside(problem: Problem, forced: Sequence[int]) -> tuple[Ints, Problem]:
    """Those of the forced columns that are not aliased, and what they leave of the problem."""
    held = np.array(forced, int)
    if not len(held):
        return held, problem
    held = held[independent_columns(problem.x[:, held], problem.raw_norms[held], problem.max_rank)]
    basis = np.linalg.qr(problem.x[:, held])[0].T
    x, y = _outside(basis, problem.x), _outside(basis, problem.y)
    x *= np.sqrt(column_squares(x)) > _least_new(problem)
    return held, replace(problem, x=x, y=y, nobs=problem.nobs - len(held), well_conditioned=False)


def _outside(basis: Floats, columns: Floats) -> Floats:
    """One pass leaves a rounding error along the basis, and a second removes it."""
    for _ in range(2):
        columns = columns - basis.T @ (basis @ columns)
    return columns


def _least_new(problem: Problem) -> Floats:
    """The length below which what is new in a column counts for nothing."""
    return np.asarray(np.maximum(ALIASING * problem.norms, ROUNDING * problem.raw_norms))


@dataclass(frozen=True)
class SubsetSolver(Solver):
    """A path over the number of columns, from the `forced` ones alone up to `size`."""

    size: int
    forced: tuple[int, ...] = ()

    parameters = (Parameter("size", "Subset size", "count", True, "subset size", order=0),)
    search: ClassVar[str]

    @property
    def points(self) -> dict[str, Floats]:
        return {"size": np.arange(len(self.forced), self.size + 1.0)}

    @staticmethod
    def check(problem: Problem, size: int | None) -> None:
        """Refuse a problem that this search cannot do."""

    @abstractmethod
    def chains(self, problem: Problem, kept: Bools, size: int) -> list[tuple[Ints, int]]:
        """Lists of columns, each with the least size from which its leading ones are the fit.

        A later list overrides the earlier ones.
        """

    def solve(self, problem: Problem) -> CoefPath:
        x, y, (held, free) = problem.x, problem.y, beside(problem, self.forced)
        kept, count = unaliased(free), self.size - len(self.forced)
        coef = np.zeros((count + 1, x.shape[1], 1))
        which = np.zeros(coef.shape[:2], bool)
        size = min(count, int(kept.sum()))
        chains = self.chains(free, kept, size) if size else []
        for found, first in [(held[:0], 0)] * bool(len(held)) + chains:
            columns = np.concatenate([held, found])
            used = len(held) + np.minimum(np.arange(first, count + 1), len(found))
            coef[first:], which[first:] = 0, False
            coef[first:, columns, 0] = _nested_fits(x[:, columns], y).T[used - 1]
            which[first:, columns] = np.arange(len(columns)) < used[:, None]
        which[:, list(self.forced)] = kept[held] = True
        rest = triangle(np.hstack([x[:, kept], y]))[kept.sum() :, -1:]
        baseline = Baseline(column_squares(y), column_squares(rest), int(kept.sum()))
        return SubsetPath(**vars(problem.in_data_units(coef)), which=which, baseline=baseline)


def _nested_fits(x: Floats, y: Floats) -> Floats:
    """Column k holds the slopes of least squares on the first k + 1 columns."""
    k = x.shape[1]
    r = triangle(np.hstack([x, y]))
    return np.linalg.solve(r[:k, :k], np.triu(np.tile(r[:k, k:], k)))


class Exhaustive(SubsetSolver):
    """The columns of least RSS at each size, by branch and bound."""

    search = "exhaustive"

    @staticmethod
    def check(problem: Problem, size: int | None) -> None:
        if (p := int((~problem.constant).sum())) > MOST_COLUMNS:
            raise PcrplsError(
                f"an exhaustive search takes {MOST_COLUMNS} columns at most, and the formula gives "
                f'{p}. Use search="forward".'
            )
        rank = problem.max_rank
        end = rank if size is None else min(size, rank)
        # A set of `rank` columns or more fits exactly, so no branch that holds one is ruled out.
        if p > rank and math.comb(p - rank + end, end) > MOST_BRANCHES:
            raise PcrplsError(
                f"with {p} columns and only {problem.nobs} rows, an exhaustive search up to size "
                f'{end} would take hours at the least. Give a smaller size, or search="forward".'
            )

    def chains(self, problem: Problem, kept: Bools, size: int) -> list[tuple[Ints, int]]:
        varying = np.flatnonzero(~problem.constant)
        x = problem.x[:, varying] / problem.norms[varying]
        y = divide_or_zero(problem.y, np.linalg.norm(problem.y))
        chains: list[tuple[Ints, int]] = []
        for k, found in enumerate(best_subsets(x, y, kept[varying], size), 1):
            columns = varying[found]
            if not kept[varying].all():
                own = independent_columns(problem.x[:, columns], problem.raw_norms[columns], k)
                columns = columns[own]
            chains.append((columns, k))
        return chains


class Forward(SubsetSolver):
    """Add the column that lowers the RSS most, one at a time."""

    search = "forward"

    def chains(self, problem: Problem, kept: Bools, size: int) -> list[tuple[Ints, int]]:
        x, y = problem.x.copy(), problem.y[:, 0]
        least = _least_new(problem)
        noise = ROUNDING * np.linalg.norm(y)
        order = []
        for _ in with_progress(range(size), "Searching subsets", size):
            lengths = np.sqrt(column_squares(x))
            new = lengths > least
            if not new.any():
                break
            gains = np.where(new, divide_or_zero(np.abs(y @ x), lengths), -np.inf)
            j = int((gains >= gains.max() * (1 - _TIE) - noise).argmax())
            q = x[:, j] / lengths[j]
            x -= np.outer(q, q @ x)
            y = y - q * (q @ y)
            order.append(j)
        return [(np.array(order), 1)]


class Backward(SubsetSolver):
    """From all the unaliased columns, drop the one that raises the RSS least, one at a time."""

    search = "backward"

    @staticmethod
    def check(problem: Problem, size: int | None) -> None:
        if (p := int((~problem.constant).sum())) > problem.max_rank:
            raise PcrplsError(
                f"a backward search starts from all {p} columns, and {problem.nobs} rows are too "
                'few to fit them. Use search="forward".'
            )

    def chains(self, problem: Problem, kept: Bools, size: int) -> list[tuple[Ints, int]]:
        columns, k = np.flatnonzero(kept), int(kept.sum())
        r = triangle(np.hstack([problem.x[:, columns], problem.y]))
        # Column j of `duals` points to where only column j of X reaches.
        duals, effects = np.linalg.inv(r[:k, :k]).T, r[:k, k]
        noise = ROUNDING * np.linalg.norm(problem.y)
        order = []
        for _ in with_progress(range(k), "Searching subsets", k):
            duals /= np.sqrt(column_squares(duals))
            losses = np.abs(effects @ duals)
            j = np.flatnonzero(losses <= losses.min() * (1 + _TIE) + noise)[-1]
            order.append(columns[j])
            gone, duals, columns = duals[:, j], np.delete(duals, j, 1), np.delete(columns, j)
            duals -= np.outer(gone, gone @ duals)
            effects = effects - gone * (gone @ effects)
        return [(np.array(order[::-1][:size]), 1)]


def every_rss(problem: Problem) -> Floats:
    """The RSS of all 2^p subsets. Bit j of a subset's position says whether it has column j."""
    least = _least_new(problem)
    # For each subset of the columns so far: what it leaves of the later columns and of y.
    left = triangle(np.hstack([problem.x, problem.y]))[None]
    for threshold in least:
        column, later = left[:, :, :1], left[:, :, 1:]
        length = np.linalg.norm(column, axis=1, keepdims=True)
        q = divide_or_zero(column, length * (length > threshold))
        left = np.concatenate([later, later - q * (q.transpose(0, 2, 1) @ later)])
    return column_squares(left[:, :, 0].T)
