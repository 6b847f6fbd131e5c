"""The iteration of `secular`, compiled, one root at a time."""

from typing import Any

from pcrpls.arrays import Bools, Floats, Ints
from pcrpls.linalg.compiled import compiled, jit
from pcrpls.linalg.secular_root import MOST_SENSITIVE, MOST_STEPS, TOLERANCE, two_pole_root

_two_pole_root: Any = jit()(two_pole_root)


# Reordering the two subtractions would lose the digits that they are there to keep.
@jit()
def _fill(vector: Floats, u: Floats, poles: Floats, pole: float, offset: float) -> None:
    for k in range(len(poles)):
        vector[k] = u[k] / ((poles[k] - pole) - offset)


@compiled
def _sums(vector: Floats, u: Floats) -> tuple[float, float, float]:
    total = size = square = 0.0
    for k in range(len(u)):
        total += u[k] * vector[k]
        size += abs(u[k] * vector[k])
        square += vector[k] * vector[k]
    return total, size, square


@compiled
def refine(
    poles: Floats,
    u: Floats,
    near: Ints,
    span: Floats,
    t: Floats,
    vectors: Floats,
    squares: Floats,
    sound: Bools,
) -> None:
    """Improve every `t` until f is zero, and fill in the last three arrays."""
    for i in range(len(u)):
        for j in range(t.shape[1]):
            vector, pole, width = vectors[i, j], near[i, j], span[i, j]
            own, at, low, high = u[i, pole] ** 2, t[i, j], 0.0, 0.51
            for _ in range(MOST_STEPS):
                _fill(vector, u[i], poles, poles[pole], at * width)
                own_entry, vector[pole] = vector[pole], 0.0
                total, size, square = _sums(vector, u[i])
                vector[pole] = own_entry
                rest, slope = total * width, square * width**2
                f, size = rest - own / at, size * abs(width) + own / at
                t[i, j], squares[i, j] = at, square + own_entry**2
                if abs(f) <= TOLERANCE * size:
                    sound[i, j] = size <= MOST_SENSITIVE * (at * slope + own / at)
                    break
                low, high = (at, high) if f < 0 else (low, at)
                at = _two_pole_root(rest - slope * (1 - at), own, slope * (1 - at) ** 2)
                if not low < at < high:
                    at = (low + high) / 2
