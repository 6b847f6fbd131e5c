"""The one place that chooses a route for a few components: by the time that each should take.

An estimate counts the passes over memory, the multiplications and the calls to numpy that a route
makes. The prices are rough nanoseconds on one core. They need only be right to a factor of two,
since near the point where two routes cross, either will do.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from enum import Enum

from pcrpls.methods.components.batched_pls import DENSE_ORDER

# To read a number in a product with one vector, and in a product with several.
_READ, _PACK = 0.35, 0.6
# A matrix of at most so many numbers stays in the cache, where both cost the same.
_CACHED = 2**22
# To multiply and add within a product of matrices, to write a number, and to call numpy.
_MULTIPLY, _WRITE, _CALL = 0.04, 1.0, 1500.0
# Reducing by QR takes so many times as long as by cross-products.
_QR = 4
# Reducing keeps a few more digits and serves later questions, which is worth this much time.
_WORTH_SAVING = 2e6
# The numbers that a batch, or the cross-products of all segments, may hold beside the data.
_ROOM = 2**24
# The pass that sorts the rows by segment numbers the segments in one byte.
_MOST_SEGMENTS = 127


class Route(Enum):
    """How the fits are made. Only `REDUCED` is sure to serve, and the others fall back on it."""

    REDUCED = "reduce the rows to a small problem, and solve that"
    ROWS = "advance all fits together, by products with the rows"
    ONE_GRAM = "the same, by products with X'X, less those with each segment's rows"
    SEGMENT_GRAMS = "the same, by products with X'X, less those with each segment's own X'X"


@dataclass(frozen=True)
class Job:
    """A fit to all rows, and one for each of `folds`. `fewest_rows` is the smallest of them.

    It is `ill_conditioned` once cross-products have been tried, and have lost too many digits.
    """

    rows: int
    columns: int
    responses: int
    ncomp: int
    finds_axes: bool
    center: bool
    scale: bool
    fewest_rows: int
    folds: int = 0
    relearns: bool = False
    ill_conditioned: bool = False

    @property
    def width(self) -> int:
        return 1 + self.columns + self.responses

    @property
    def steps(self) -> int:
        """How many times an iterative route multiplies by X and X'.

        For principal axes that depends on the data. The first few tend to stand out and are found
        at once, while later ones lie close together.
        """
        if not self.finds_axes:
            return self.ncomp
        steps = 16 + self.ncomp + self.ncomp * min(self.ncomp, 30) // 4
        return min(steps, self.rows, self.columns)

    @property
    def batch_size(self) -> int:
        """How many fits the memory allows to advance together on the rows."""
        n, p = self.rows, self.columns
        each = (n + p) * (4 + 4 * self.ncomp * self.finds_axes + 2 * self.responses)
        each += self.steps * (2 * (p + self.steps) if self.finds_axes else 2 * n + min(n, p))
        return 1 if self.relearns else max(1, max(_ROOM, n * p) // each)


def possible(job: Job) -> list[Route]:
    # Whether so many components exist is then a question of rank.
    if not 0 < job.ncomp <= min(job.columns, job.fewest_rows - job.center):
        return [Route.REDUCED]
    routes, room = [Route.REDUCED, Route.ROWS], max(_ROOM, 2 * job.rows * job.width)
    unsuited = job.relearns or job.ill_conditioned or job.columns > 2 * job.rows
    if 0 < job.folds <= _MOST_SEGMENTS and job.center and not unsuited:
        routes += [Route.ONE_GRAM] * (job.width**2 <= room)
        routes += [Route.SEGMENT_GRAMS] * (job.width**2 * job.folds <= room)
    return routes


def cost(job: Job, route: Route) -> float:
    if route is Route.REDUCED:
        return _reduced(job) * (_QR if job.ill_conditioned else 1) - _WORTH_SAVING
    return _on_rows(job) if route is Route.ROWS else _on_grams(job, route is Route.SEGMENT_GRAMS)


def cheapest(job: Job) -> Route:
    return min(possible(job), key=lambda route: cost(job, route))


def _on_rows(job: Job) -> float:
    fits, cells = job.folds + 1, job.rows * job.columns
    size = min(fits, job.batch_size)
    step = 2 * _product(cells, size) + 60 * _CALL
    scaling = 2 * _product(cells, size) if job.scale or job.relearns else 0
    batch = job.steps * step + scaling + _product(cells, size * job.responses) + 200 * _CALL
    return 2 * _WRITE * cells + fits / size * batch + fits * _own_work(job, job.rows)


def _on_grams(job: Job, each_segment: bool) -> float:
    fits, cells, vectors = job.folds + 1, job.width**2, (job.ncomp + 3) * job.responses
    if each_segment:
        held = job.folds * cells
        parts = job.steps * _READ * held + 5 * _WRITE * held
    else:
        held = job.rows * job.width
        parts = job.steps * 2 * _READ * held + 2 * _WRITE * held
    steps = job.steps * (_product(cells, fits) + (60 + 4 * fits) * _CALL)
    errors = _product(held, vectors) + _product(cells, 2 * fits * job.responses) + 300 * _CALL
    own = fits * _own_work(job, job.width)
    mirroring = 5 * _WRITE * cells
    return _cross_products(job.rows, job.width) + mirroring + parts + steps + errors + own


def _own_work(job: Job, size: int) -> float:
    """What each fit of a batch does alone, with variables of this size."""
    sides = job.columns if job.finds_axes else 2 * size
    step = _READ * job.steps * sides + _WRITE * (8 * size + 2 * job.columns)
    if job.finds_axes:
        return job.steps * step + 6 * _eigenproblem(job.steps) + 20 * _CALL
    responses = job.responses * _WRITE * (size + job.columns) + _mixing(job.responses, job.columns)
    return job.steps * (step + responses) + 20 * _CALL


def _reduced(job: Job) -> float:
    n, p, whole = job.rows, job.columns, _refit(job)
    if not job.folds:
        return whole
    if job.folds == n and not job.relearns and not (job.finds_axes and job.scale and p > 2 * n):
        return whole + 2 * _eigenproblem(min(n, p)) + n * _left_out(job)
    fold = replace(job, rows=job.fewest_rows)
    if job.fewest_rows > job.width and not job.relearns:
        merging = _cholesky(job.width) + 12 * _WRITE * job.width**2 + 60 * _CALL
        return whole + job.folds * (merging + _solve(fold))
    if p > n and not (job.scale or job.relearns):
        on_axes = replace(job, columns=n)
        return whole + min(_on_rows(on_axes), _reduced(on_axes))
    predicting = 2 * _WRITE * n * p + _product(n * p, job.ncomp * job.responses)
    return whole + job.folds * (_refit(fold) + predicting)


def _refit(job: Job) -> float:
    n, p, width = job.rows, job.columns, job.width
    if n > width:
        return _cross_products(n, width) + 2 * _cholesky(width) + _solve(job)
    axes = _cross_products(max(n, p), min(n, p)) + _eigenproblem(min(n, p))
    directions = _product(n * p, job.ncomp * (1 if job.finds_axes else 3))
    return 2 * _WRITE * n * width + axes + directions + _solve(job)


def _solve(job: Job) -> float:
    """A path from a reduced problem, and its residuals."""
    rows, q = min(job.rows, job.width), job.responses
    order = min(rows, job.columns)
    path = _product(rows * job.columns, job.ncomp * q) + 80 * _CALL
    if job.finds_axes:
        return path + 1.5 * _eigenproblem(order)
    step = _product(rows * order, q) + _product(rows * order, 1) + 2 * _WRITE * rows * q
    return path + job.ncomp * (step + _mixing(q, order) + 30 * _CALL)


def _left_out(job: Job) -> float:
    """One fold of a leave-one-out shortcut."""
    order, p, q = min(job.rows, job.columns), job.columns, job.responses
    if job.finds_axes:
        return _eigenproblem(p) if job.scale else 20 * _WRITE * job.ncomp * order
    if not job.scale:
        return job.ncomp * (order * q * (_WRITE + _READ * job.ncomp) + _mixing(q, order))
    step = 2 * _MULTIPLY * order * p + p * (8 * _WRITE + 2 * _READ * job.ncomp)
    return job.ncomp * (q * step + _mixing(q, p))


def _mixing(responses: int, columns: int) -> float:
    """The direction that several responses share."""
    if responses == 1:
        return 0
    order = min(responses, columns, DENSE_ORDER)
    return _MULTIPLY * responses * columns * order + _eigenproblem(order)


def _product(cells: int, vectors: int) -> float:
    reading = _READ if cells <= _CACHED else _PACK
    return cells * (_READ if vectors == 1 else reading + _MULTIPLY * vectors)


def _cross_products(rows: int, width: int) -> float:
    return rows * width * (2 * _WRITE + _MULTIPLY * width / 2)


def _cholesky(order: int) -> float:
    return order**2 * (_MULTIPLY * order / 3 + 5 * _WRITE)


def _eigenproblem(order: int) -> float:
    return order**2 * (4 * _MULTIPLY * order + 50 * _WRITE)
