"""The active-set loops, compiled. Only a fit that is large enough imports this."""

from collections.abc import Callable

from numba.extending import overload, register_jitable

from pcrpls.arrays import Floats
from pcrpls.linalg.compiled import jit
from pcrpls.methods.penalised import cholesky, lasso_steps, net_newton

_OPTIONS = {"error_model": "numpy", "fastmath": {"reassoc", "contract"}}


# On short vectors, a loop is quicker than a call to BLAS or a temporary array.
def _dot(a: Floats, b: Floats) -> Callable[[Floats, Floats], float]:
    def loop(a: Floats, b: Floats) -> float:
        total = 0.0
        for i in range(len(a)):
            total += a[i] * b[i]
        return total

    return loop


def _add_multiple(
    target: Floats, multiple: float, vector: Floats
) -> Callable[[Floats, float, Floats], None]:
    def loop(target: Floats, multiple: float, vector: Floats) -> None:
        for i in range(len(target)):
            target[i] += multiple * vector[i]

    return loop


def _assign(target: Floats, vector: Floats) -> Callable[[Floats, Floats], None]:
    def loop(target: Floats, vector: Floats) -> None:
        for i in range(len(target)):
            target[i] = vector[i]

    return loop


overload(cholesky.assign)(_assign)
overload(cholesky.dot, jit_options=_OPTIONS)(_dot)
overload(cholesky.add_multiple, jit_options=_OPTIONS)(_add_multiple)
for step in (
    cholesky.solve_transposed,
    cholesky.solve,
    cholesky.append,
    cholesky.delete,
    lasso_steps.next_join,
    net_newton.evaluate,
    net_newton.objective,
    net_newton.renew,
    net_newton.admit,
    net_newton.step,
    net_newton.reactivate,
    net_newton.minimise,
):
    register_jitable(error_model="numpy")(step)

follow_lasso = jit(nogil=True)(lasso_steps.follow)
follow_net = jit(nogil=True)(net_newton.follow)
