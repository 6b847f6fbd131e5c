"""Compiled code is kept where it can be, and runs where it cannot."""

import os
import subprocess
import sys

import pytest

from tests.support import ROOT

MODULE = """
from pcrpls.linalg.compiled import jit
print(jit()(lambda x: 1 / x)(0.0))
"""


@pytest.mark.parametrize("writable", [True, False])
def test_with_and_without_a_folder_for_the_cache(writable, tmp_path):
    (tmp_path / "loop.py").write_text(MODULE)
    # Permissions do not stop root. A file in the place of each folder stops anyone.
    (tmp_path / "home").touch()
    if not writable:
        (tmp_path / "__pycache__").touch()
    kept = {k: v for k, v in os.environ.items() if k not in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME")}
    env = kept | {"HOME": str(tmp_path / "home"), "PYTHONPATH": str(ROOT)}
    run = subprocess.run(
        [sys.executable, "loop.py"], cwd=tmp_path, env=env, capture_output=True, text=True
    )
    assert (run.stdout, run.stderr) == ("inf\n", "")
    assert any(tmp_path.rglob("*.nbi")) == writable
