"""Runs R, for the few tests that need it. With PCRPLS_NEEDS_R set, they fail rather than skip."""

import os
import shutil
import subprocess

import pytest

from pcrpls.data.r.objects import read_objects, write_objects
from pcrpls.data.r.values import RList, r_value

RSCRIPT = shutil.which(os.environ.get("RSCRIPT") or "Rscript")
needs_r = pytest.mark.skipif(
    RSCRIPT is None and not os.environ.get("PCRPLS_NEEDS_R"),
    reason="needs R: put Rscript on the PATH or in RSCRIPT",
)


def run_r(script, folder, *arguments):
    assert RSCRIPT, "PCRPLS_NEEDS_R is set, but there is no Rscript on the PATH or in RSCRIPT"
    (folder / "script.R").write_text(script, "utf-8")
    run = subprocess.run(
        [RSCRIPT, "--vanilla", "script.R", *arguments],
        cwd=folder,
        env=os.environ | {"LC_ALL": "C.UTF-8"},
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    assert run.returncode == 0, run.stderr


def each_in_r(function, cases, folder, setup=""):
    """Call an R function on each case's arguments, all in one run of R.

    Returns a function that gives a case's named results as arrays, or raises R's error.
    """
    write_objects({"cases": r_value(cases)}, folder / "cases.rds")
    script = f"""
        {setup}
        f <- {function}
        attempt <- function(case) tryCatch(do.call(f, case, quote = TRUE), error = conditionMessage)
        saveRDS(lapply(readRDS("cases.rds"), attempt), "results.rds")
    """
    run_r(script, folder)
    results = read_objects(folder / "results.rds")["results"]

    def result(case):
        found = results.get(case)
        assert isinstance(found, RList), found.values[0]
        return {name: v and v.array for name, v in zip(found.names, found.values, strict=True)}

    return result
