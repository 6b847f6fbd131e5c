"""Sphinx's settings. `make docs` builds the site in build/site."""

import sys
from pathlib import Path

import pcrpls

sys.path.insert(0, str(Path(__file__).parent / "site"))

project = "pcrpls"
release = pcrpls.__version__
extensions = [
    "myst_parser",
    "sphinx.ext.autodoc",
    "numpydoc",
    "sphinx_gallery.gen_gallery",
    "guides",
    "reference",
]
exclude_patterns = ["gallery", "sg_execution_times.rst"]
default_role = "py:obj"
myst_heading_anchors = 4

add_module_names = False
autodoc_typehints = "none"
numpydoc_show_class_members = False
toc_object_entries_show_parents = "hide"

sphinx_gallery_conf = {
    "examples_dirs": "gallery",
    "gallery_dirs": "examples",
    "filename_pattern": r"\.py$",
    "within_subsection_order": "FileNameSortKey",
    "abort_on_example_error": True,
    "capture_repr": (),
    "download_all_examples": False,
    "notebook_extensions": set(),
    "min_reported_time": 3600,
    "write_computation_times": False,
    "show_signature": False,
}

html_theme = "furo"
html_title = f"pcrpls {release}"
html_show_copyright = False
html_copy_source = False
html_static_path = ["site/style.css"]
html_css_files = ["style.css"]
