"""Measures how much of the true curve the 95% bands of REML fits cover, on average.

``python -m validation.additive_coverage`` prints the table of docs/additive.md. It fails if a
share is outside 92% to 98%.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from pcrpls import gam

LIMITS = 0.92, 0.98


class Setting(NamedTuple):
    """A model, and the size of the samples that it is fitted to."""

    family: str
    rows: int
    formula: str
    link: str | None = None


SETTINGS = [
    Setting("gaussian", 200, "y ~ s(x) + s(z)"),
    Setting("gaussian", 200, 'y ~ s(x, bs = "cr") + s(z, bs = "ps")'),
    Setting("gaussian", 400, "y ~ te(x, z, k = c(8, 5))"),
    Setting("binomial", 600, "y ~ s(x) + s(z)"),
    Setting("poisson", 300, "y ~ s(x) + s(z)"),
    Setting("Gamma", 300, "y ~ s(x) + s(z)", "log"),
]


def sample(setting: Setting, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """A table, and the true mean of each of its rows."""
    rng = np.random.default_rng(seed)
    x, z = rng.random((2, setting.rows))
    eta = np.sin(7 * x) + 4 * (z - 0.4) ** 2
    if setting.family == "gaussian":
        mean, y = eta, rng.normal(eta, 0.6)
    elif setting.family == "binomial":
        y = rng.binomial(1, mean := 1 / (1 + np.exp(-eta)))
    else:
        mean = np.exp(eta)
        y = rng.poisson(mean) if setting.family == "poisson" else rng.gamma(4, mean / 4)
    return pd.DataFrame({"x": x, "z": z, "y": y}), mean


def coverage(setting: Setting, samples: int) -> float:
    """The share of the rows whose true mean is inside the band, over that many samples."""
    shares = []
    for seed in range(samples):
        table, mean = sample(setting, seed)
        fit = gam(setting.formula, table, family=setting.family, link=setting.link, method="REML")
        lower, upper = fit.get_prediction().conf_int().to_numpy().T
        shares.append(np.mean((lower <= mean) & (mean <= upper)))
    return float(np.mean(shares))


def main(samples: int = 100) -> None:
    print("| Model | Family | Rows | Covered |\n|---|---|---|---|")
    shares = []
    for setting in SETTINGS:
        shares.append(share := coverage(setting, samples))
        print(f"| `{setting.formula}` | {setting.family} | {setting.rows} | {share:.1%} |")
    if not LIMITS[0] <= min(shares) <= max(shares) <= LIMITS[1]:
        raise SystemExit("A share is outside 92% to 98%.")


if __name__ == "__main__":
    main()
