#!/bin/sh
# Rewrites the reference outputs: all of them, or those named. Run it by `make references`.
set -eu
export LC_ALL=C.UTF-8
# The number of threads sets the order of a sum, and so its last digits.
export OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1

[ $# -gt 0 ] || set -- $(cd validation/scripts && ls *.R *.py | sed 's/\.[^.]*$//')
for name in "$@"; do
    echo "$name"
    if [ -f "validation/scripts/$name.py" ]; then
        "$PYTHON" -m "validation.scripts.$name"
    else
        "$RSCRIPT" "validation/scripts/$name.R"
    fi
done
