import io
import sys
from types import ModuleType

import numpy as np
import pytest

from pcrpls import progress
from pcrpls.linalg.sample import Scaling
from pcrpls.methods.components.pls import PLSSolver
from pcrpls.progress import with_progress
from pcrpls.resampling.folds import Folds
from pcrpls.resampling.segments import interleaved
from tests.linalg.cases import plain


class Terminal(io.StringIO):
    def isatty(self):
        return True


def written(monkeypatch, work, stream=Terminal, patience=-1):
    screen = stream()
    monkeypatch.setattr(sys, "stdout", screen)
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(progress, "PATIENCE_SECONDS", patience)
    work()
    return screen.getvalue()


def count():
    assert list(with_progress("abc", "Counting", 3)) == ["a", "b", "c"]


def test_long_work_shows_a_bar_in_a_terminal(monkeypatch):
    assert "Counting" in written(monkeypatch, count)


def test_long_work_shows_a_bar_in_a_notebook(monkeypatch):
    monkeypatch.setitem(sys.modules, "ipykernel", ModuleType("ipykernel"))
    assert "Counting" in written(monkeypatch, count, stream=io.StringIO)


def test_short_work_shows_nothing(monkeypatch):
    assert not written(monkeypatch, count, patience=60)


def test_nothing_is_written_when_output_is_redirected(monkeypatch):
    assert not written(monkeypatch, count, stream=io.StringIO)


def test_only_one_bar_shows_at_a_time(monkeypatch):
    def nested():
        with progress.Progress("Outer", 1) as outer:
            outer.advance()
            count()

    text = written(monkeypatch, nested)
    assert "Outer" in text
    assert "Counting" not in text


def test_a_bar_returns_after_an_interruption(monkeypatch):
    def interrupted():
        with progress.Progress("First", 2) as first:
            first.advance()
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        written(monkeypatch, interrupted)
    assert "Counting" in written(monkeypatch, count)


@pytest.mark.parametrize("count", [4, 20])
def test_cross_validation_reports_its_progress(monkeypatch, count):
    folds = Folds(plain(np.random.default_rng(0), 20, 3), Scaling(), interleaved(20, count))
    assert "Cross-validating" in written(monkeypatch, lambda: folds.residuals(PLSSolver(2)))
