#!/bin/sh
# Rewrites the bundled data. Run from the project's root, with pip, micromamba, and in RSCRIPT
# an Rscript that has ISLR2, MASS, pls and faraway.
set -eu
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

python -m pip install --quiet --no-deps --target "$scratch/python" faraway==0.0.6
# bestglm is built for an older R, and only its data are needed: install its one file apart.
bestglm=$(micromamba search -c conda-forge r-bestglm=0.37.3 | awk '$1 == "URL" { print $2; exit }')
micromamba create --quiet --yes --prefix "$scratch/r" "$bestglm"

"${RSCRIPT:-Rscript}" validation/datasets/extract.R \
    "$scratch/python/faraway/datasets/prostate/prostate.csv.bz2" "$scratch/r/lib/R/library"
