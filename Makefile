# Each target sets up what it needs: Python's packages in .venv, and R in .renv.
PYTHON ?= python3
BIN := .venv/bin
LOWEST ?= .venv-lowest
LOWEST_TESTS ?= tests/cli tests/data tests/datasets tests/formula tests/io/archive tests/linalg \
	tests/partitioned tests/plots tests/released tests/test_estimators.py \
	tests/models/test_choosing.py
RSCRIPT_HERE := .renv/bin/Rscript
R_PACKAGES := r-base r-gam r-pls r-islr2 r-mass r-glmnet r-leaps r-lars r-jsonlite r-boot r-faraway r-haven r-broom r-car r-sandwich r-lmtest r-mgcv

# R is the one in RSCRIPT, else the one in .renv. The tests also look on the PATH.
RSCRIPT ?= $(abspath $(wildcard $(RSCRIPT_HERE)))
NEEDS_R := $(if $(RSCRIPT),,$(RSCRIPT_HERE))
WITH_R := RSCRIPT="$(or $(RSCRIPT),$(CURDIR)/$(RSCRIPT_HERE))"

.PHONY: demo test test-lowest docs lint bench references r

demo: .venv/installed
	@$(BIN)/pcrpls pcr "Salary ~ ." Hitters --scale --validation CV --seed 2

test: .venv/installed-test
	$(if $(RSCRIPT),$(WITH_R)) $(BIN)/pytest -q -n auto --maxprocesses 8 --dist loadfile

# The oldest versions that pyproject.toml allows, on the tests that lean most on other packages.
test-lowest: $(LOWEST)/installed
	PYTHONPATH="$(CURDIR)" $(LOWEST)/bin/python -m pytest -q $(LOWEST_TESTS)

docs: .venv/installed-docs
	rm -rf build/site docs/examples
	$(BIN)/sphinx-build --quiet --fail-on-warning docs build/site
	@echo "Open build/site/index.html"

lint: .venv/installed-test .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-bench $(NEEDS_R)
	@$(WITH_R) $(BIN)/python -m benchmarks $(ONLY)

references: .venv/installed-references $(NEEDS_R)
	$(WITH_R) PYTHON=$(BIN)/python sh validation/regenerate.sh $(ONLY)

r: $(NEEDS_R)

$(RSCRIPT_HERE):
	micromamba create --quiet --yes --prefix "$(CURDIR)/.renv" --channel conda-forge $(R_PACKAGES)

.venv/installed: pyproject.toml setup.cfg | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/installed-%: pyproject.toml setup.cfg | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	@touch $@

$(LOWEST)/installed: pyproject.toml .ci/floors.py
	$(PYTHON) -m venv --clear $(LOWEST)
	$(PYTHON) .ci/floors.py > $(LOWEST)/floors.txt
	$(LOWEST)/bin/python -m pip install --quiet --requirement $(LOWEST)/floors.txt
	@touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv
