"""Puts the guides into the site. They are plain Markdown, which a git host can also show.

The table under "Manual" in the README is the one list of the guides.
"""

import re
from pathlib import Path

README = Path(__file__).parents[2] / "README.md"
# Where a link to a file of the repository leads inside the site.
PAGES = {
    r"\]\(\.\./validation/README\.md": "](/site/reference-outputs.md",
    r"\]\(gallery/\)": "](/examples/index.rst)",
    r"\]\(gallery/(\w+)\.py\)": r"](/examples/\1.rst)",
}


def guides():
    """The README's table of guides, and the menu of the site."""
    rows = re.findall(r"^\|.*\n", README.read_text("utf-8").partition("\n## Manual\n")[2], re.M)
    table = "".join(rows).replace("](docs/", "](")
    listed = [f"{title} <{page}>" for title, page in re.findall(r"\[(.+?)\]\((\S+)\.md\)", table)]
    menus = {
        "Guides": listed,
        "Look up": ["examples/index", "reference/index", "site/reference-outputs"],
    }
    return table + "".join(
        f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n" + "\n".join(pages) + "\n```\n"
        for caption, pages in menus.items()
    )


def adapt(app, page, source):
    if page == "index":
        app.env.note_dependency(README)
        source[0] = source[0].replace("<!-- The README's table of guides -->", guides())
    for link, target in PAGES.items():
        source[0] = re.sub(link, target, source[0])


def setup(app):
    app.connect("source-read", adapt)
    return {"parallel_read_safe": True}
