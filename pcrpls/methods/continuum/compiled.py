"""The search for continuum factors, compiled. Only work that is not small imports this."""

from numba.extending import register_jitable

from pcrpls.linalg.compiled import jit
from pcrpls.methods.continuum import factors, search

for step in *search.STEPS, *factors.STEPS:
    register_jitable(error_model="numpy", fastmath=False)(step)
# These sums may be taken in any order, and so several terms at once.
for total in search.dot, factors.one_side:
    register_jitable(error_model="numpy", fastmath={"reassoc"})(total)

factor_scores = jit(nogil=True)(factors.factor_scores)
