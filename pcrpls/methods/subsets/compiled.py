"""The dropping tree, compiled. Only a search that turns out to be long imports this."""

import numba

from pcrpls.methods.subsets import tree

for step in tree.rotate, tree.find_bounds, tree.put_best_first, tree.record, tree.drop:
    numba.extending.register_jitable(error_model="numpy")(step)

advance = numba.njit(cache=True, nogil=True, error_model="numpy")(tree.advance)
