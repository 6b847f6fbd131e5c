"""Runs the manual's examples, and checks its links."""

import re
import shlex

import matplotlib.pyplot as plt
import pytest

from pcrpls.cli import main
from tests.support import ROOT

PAGES = [ROOT / "README.md", ROOT / "validation" / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def pages_with(language):
    found = [page for page in PAGES if blocks(page, language)]
    return pytest.mark.parametrize("page", found, ids=lambda page: page.name)


@pages_with("python")
def test_the_examples_run(page, tmp_path, monkeypatch, capsys):
    """What a page shows in a block marked `text` is what its examples print."""
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), namespace)
    plt.close("all")
    if page.name == "calibration.md":
        # Its commands read the files that its examples wrote.
        for line in blocks(page, "sh")[0].replace("\\\n", "").splitlines():
            assert main(shlex.split(line)[1:]) == 0, line
    printed = {line.rstrip() for line in capsys.readouterr().out.splitlines()}
    shown = [line for block in blocks(page, "text") for line in block.splitlines()]
    assert [line for line in shown if line not in printed and line.strip() != "..."] == []


def test_the_commands_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first_block = blocks(ROOT / "docs" / "command-line.md", "sh")[0]
    for line in first_block.splitlines():
        assert main(shlex.split(line, comments=True)[1:]) == 0, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_the_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.S)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    guides = [page.name for page in PAGES[2:] if page.name != "index.md"]
    assert [name for name in guides if f"(docs/{name})" not in readme] == []
