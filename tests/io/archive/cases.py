"""A fit of each kind, on tables small enough to keep as fixtures.

`python -m tests.io.archive.cases` writes the fixtures that the current version still lacks.
"""

from functools import cache
from pathlib import Path

import numpy as np

import pcrpls
from pcrpls import (
    continuum,
    cppls,
    datasets,
    elastic_net,
    gam,
    glm,
    lasso,
    loess,
    ols,
    pcr,
    plsr,
    ridge,
    smooth_spline as spline,
    subsets,
)
from pcrpls.io.archive.document import VERSION

FIXTURES = Path(__file__).parent / "fixtures"
ENV = {"halved": lambda x: x / 2}
CODED = "y ~ poly(x1, 2) + log(x2) * kiln + ns(x4, 2)"
SMOOTH = 'wage ~ s(age, k = 5, by = jobclass, sp = 0.1) + s(jobclass, bs = "re", sp = 5)'


def cement():
    table = datasets.load("cement")
    return table.assign(kiln=list("abaabbababbab"), w=np.arange(13) % 3 + 1.0)


def gapped():
    table = cement()
    return table.assign(x2=table["x2"].mask(table.index == 4))


def wage():
    return datasets.load("Wage")[["age", "wage", "jobclass"]][:60]


def new_rows():
    return {
        "x1": [3.0, 12.0, 25.0],
        "x2": [30.0, 55.0, 64.0],
        "x3": [20.0, 9.0, 5.0],
        "x4": [44.0, 21.0, 4.0],
        "kiln": ["b", "a", "b"],
        "age": [15.0, 40.5, 61.0],
        "jobclass": ["1. Industrial", "2. Information", "1. Industrial"],
    }


ALL, BOTH = "y ~ x1 + x2 + x3 + x4", "cbind(y, x4) ~ x1 + x2 + x3"
CASES = {
    "ols": lambda: ols(CODED, cement(), weights="w"),
    "ols-env": lambda: ols("y ~ halved(x1) + x2 + offset(x3)", cement(), env=ENV),
    "pcr": lambda: pcr(ALL, cement(), scale=True, validation="CV", segments=4, seed=2).at(2),
    "pcr-nipals": lambda: pcr(ALL, cement(), ncomp=2, method="nipals"),
    "pcr-missing": lambda: pcr(ALL, gapped(), ncomp=2, method="nipals"),
    "pls": lambda: plsr(CODED, gapped(), ncomp=3, validation="LOO", na_action="exclude"),
    "pls-nipals": lambda: plsr(ALL, cement(), ncomp=2, method="nipals"),
    "pls-missing": lambda: plsr(ALL, gapped(), ncomp=2, method="nipals", validation="LOO"),
    "pls-msc": lambda: plsr("y ~ msc(cbind(x1, x2, x3, x4))", cement(), ncomp=2, validation="LOO"),
    "pls-pareto": lambda: plsr(ALL, cement(), ncomp=2, scale="pareto"),
    "pls-transferred": lambda: (
        plsr(ALL, cement(), ncomp=2)
        .transfer(
            cement()[:6].assign(x1=lambda t: t.x1 + 1), method="direct", original=cement()[:6]
        )
        .transfer(cement()[6:], method="slope")
    ),
    "pca": lambda: pcrpls.pca(ALL, cement(), ncomp=2, scale=True),
    "ipls": lambda: pcrpls.ipls(ALL, cement(), intervals=2, max_ncomp=2, segments=3),
    "simpls": lambda: plsr(BOTH, cement(), ncomp=2, method="simpls"),
    "cppls": lambda: cppls(BOTH, cement(), ncomp=2, y_add="w", validation="LOO"),
    "continuum": lambda: continuum(ALL, cement(), gamma=[0.5, 1, np.inf], ncomp=2).at(gamma=1),
    "continuum-one-factor": lambda: continuum(ALL, cement(), delta=[0, 50, np.inf]).at(delta=50),
    "ridge": lambda: ridge(ALL, cement(), lam=[0.1, 1, 10]).at(lam=2),
    "ridge-glmnet": lambda: ridge(ALL, cement(), lam=0.5, convention="glmnet"),
    "lasso": lambda: lasso(ALL, cement(), fraction=[0.2, 0.6, 1]).at(fraction=0.5),
    "lasso-glmnet": lambda: lasso(ALL, cement(), lam=[2, 1], convention="glmnet").at(lam=1),
    "elastic-net": lambda: elastic_net(
        "I(wage > 100) ~ age + jobclass", wage(), family="binomial", penalty_factor={"age": 2}
    ).at(lam=0.01),
    "subsets": lambda: subsets(ALL, cement(), size=2),
    "subsets-forward": lambda: subsets(ALL, cement(), size=2, search="forward", validation="LOO"),
    "subsets-forced": lambda: subsets(ALL, cement(), size=3, force_in=["x3", "x4"]),
    "subsets-backward": lambda: subsets(ALL, cement(), size=3, search="backward"),
    "spline": lambda: spline("wage ~ age", wage(), lam=0.01, nknots=8),
    "spline-all-knots": lambda: spline("wage ~ age", wage(), lam=0.002, all_knots=True),
    "spline-searched": lambda: spline("wage ~ age", wage(), nknots=6),
    "loess": lambda: loess("y ~ x2", cement(), span=[1, 0.8], segments=3).at(span=0.8),
    "loess-symmetric": lambda: loess("y ~ x2", cement(), span=1, family="symmetric"),
    "ols-clusters": lambda: ols("wage ~ age", wage(), cov_type="cluster", groups="age"),
    "glm-negative-binomial": lambda: glm(
        "round(wage) ~ age", wage(), family="negative.binomial", cov_type="HC1"
    ),
    "gam": lambda: gam(SMOOTH, wage(), family="Gamma", link="log", method="REML"),
    "gam-backfitted": lambda: gam("y ~ lo(x2, span = 0.8) + kiln", cement()),
    "gam-surface": lambda: gam(
        "y ~ s(x1, x2, k = 5, sp = 1) + te(x3, x4, k = 3, sp = c(1, 2))", cement()
    ),
    "plsda": lambda: pcrpls.plsda("I(y > 90) ~ x1 + x2 + x3", cement(), ncomp=2, segments=3),
    "opls": lambda: pcrpls.opls(ALL, cement(), northo=1, segments=3),
    "opls-classes": lambda: pcrpls.opls("I(y > 90) ~ x1 + x2 + x3", cement(), northo=1),
    "spls": lambda: pcrpls.spls(ALL, cement(), ncomp=2, eta=[0.5, 0.9], segments=3),
    "glm": lambda: glm("I(wage > 100) ~ ns(age, 3) + jobclass", wage(), family="binomial"),
}


@cache
def fitted(name):
    return CASES[name]()


def write_fixtures():
    folder = FIXTURES / f"version-{VERSION}"
    folder.mkdir(parents=True, exist_ok=True)
    for name in CASES:
        for path, data in (
            (folder / f"{name}.pcrpls", True),
            (folder / f"{name}.lean.pcrpls", False),
        ):
            if not path.exists():
                pcrpls.save(fitted(name), path, data=data)


if __name__ == "__main__":
    write_fixtures()
