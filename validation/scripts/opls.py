"""Orthogonal PLS by the package pyopls, with scikit-learn's PLS for the predictive component.

Both come with the extra "references". `python -m validation.scripts.opls` writes outputs/opls.json.
"""

from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
from pyopls import OPLS
from sklearn.cross_decomposition import PLSRegression

from validation.store import write_reference

FILES = Path("pcrpls/datasets/files")
# Of the loadings, those of every so-manyth column are kept.
STEP = 20


def fit(x, y, northo, scale):
    """The filter, the one-component PLS of what it leaves, and a function that predicts."""
    mean, sd = x.mean(axis=0), x.std(axis=0, ddof=1) if scale else 1
    orthogonal = OPLS(northo, scale=False).fit((x - mean) / sd, y - y.mean())

    def filtered(rows):
        return orthogonal.transform((rows - mean) / sd)

    predictive = PLSRegression(1, scale=False).fit(filtered(x), y)
    return orthogonal, predictive, lambda rows: predictive.predict(filtered(rows)).ravel()


def case(x, y, northo, scale):
    orthogonal, predictive, predict = fit(x, y, northo, scale)
    held_out, fold = np.empty(len(y)), np.arange(len(y)) % 5
    for k in range(5):
        held_out[fold == k] = fit(x[fold != k], y[fold != k], northo, scale)[2](x[fold == k])
    modelled = orthogonal.T_ortho_ @ orthogonal.P_ortho_.T
    modelled += predictive.x_scores_ @ predictive.x_loadings_.T
    x_ss = (len(x) - 1) * (x.shape[1] if scale else x.var(axis=0, ddof=1).sum())
    step = STEP if x.shape[1] > STEP else 1
    return {
        "orthogonal_scores": orthogonal.T_ortho_[:20].tolist(),
        "orthogonal_loadings": orthogonal.P_ortho_[::step].tolist(),
        "orthogonal_weights": orthogonal.W_ortho_[::step].tolist(),
        "scores": predictive.x_scores_[:20, 0].tolist(),
        "loadings": predictive.x_loadings_[::step, 0].tolist(),
        "fitted": predict(x)[:20].tolist(),
        "r2x": (modelled**2).sum() / x_ss,
        "r2y": 1 - ((y - predict(x)) ** 2).mean() / y.var(),
        "q2": 1 - ((y - held_out) ** 2).mean() / y.var(),
    }


def main():
    gasoline, heart = pd.read_csv(FILES / "gasoline.csv"), pd.read_csv(FILES / "SAheart.csv")
    spectra, octane = gasoline.drop(columns="octane").to_numpy(), gasoline["octane"].to_numpy()
    risks = heart[["sbp", "tobacco", "ldl", "adiposity", "typea", "age"]].to_numpy(float)
    values = {
        "versions": {name: version(name) for name in ("pyopls", "scikit-learn")},
        "gasoline": case(spectra, octane, 5, scale=False),
        "gasoline-scaled": case(spectra, octane, 2, scale=True),
        "heart": case(risks, heart["chd"].to_numpy(float), 2, scale=True),
    }
    write_reference("opls", values)


if __name__ == "__main__":
    main()
