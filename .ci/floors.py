"""Prints the lowest versions that pyproject.toml allows, as a requirements file for pip."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]
extras = project["optional-dependencies"]
for requirement in project["dependencies"] + extras["dask"] + extras["sklearn"] + extras["test"]:
    if not requirement.startswith(project["name"]):
        print(re.sub(r">=([^,]+).*", r"==\1", requirement))
