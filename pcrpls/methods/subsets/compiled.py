"""The dropping tree, compiled. Only a search that turns out to be long imports this."""

from numba.extending import register_jitable

from pcrpls.linalg.compiled import jit
from pcrpls.methods.subsets import tree

for step in tree.rotate, tree.find_bounds, tree.put_best_first, tree.record, tree.drop:
    register_jitable(error_model="numpy")(step)

advance = jit(nogil=True)(tree.advance)
