"""The search for continuum factors, compiled. Only work that is not small imports this."""

import numba
from numba.extending import register_jitable

from pcrpls.methods.continuum import factors, search

for step in *search.STEPS, *factors.STEPS:
    register_jitable(error_model="numpy", fastmath=False)(step)
# These sums may be taken in any order, and so several terms at once.
for total in search.dot, factors.one_side:
    register_jitable(error_model="numpy", fastmath={"reassoc"})(total)

factor_scores = numba.njit(cache=True, nogil=True, error_model="numpy")(factors.factor_scores)
