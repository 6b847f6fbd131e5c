"""Each public name is documented, and light to import. tests/released holds that none may go."""

import inspect
import subprocess
import sys

import pytest

import pcrpls


def public_callables():
    for name in [*pcrpls.__all__, "estimators"]:
        found = getattr(pcrpls, name)
        if inspect.ismodule(found):
            yield from (getattr(found, inner) for inner in found.__all__)
        else:
            yield found


@pytest.mark.parametrize("public", [*public_callables()], ids=lambda public: public.__name__)
def test_each_has_a_docstring_with_an_example(public):
    assert "Examples\n--------\n>>>" in inspect.getdoc(public)


def test_a_first_fit_imports_nothing_heavy():
    script = """if True:
        import sys
        from pcrpls import datasets, pcr
        str(pcr("Salary ~ .", datasets.load("Hitters"), scale=True, validation="CV").summary())
        print(*sys.modules)"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    heavy = {"dask", "matplotlib", "numba", "rdata", "scipy.stats", "sklearn", "statsmodels.api"}
    assert heavy.intersection(done.stdout.split()) == set()
