"""Fuel use against horsepower: leave-one-out, and the bootstrap."""

import matplotlib.pyplot as plt
import pandas as pd

from pcrpls import datasets, glm, ols

auto = datasets.load("Auto")
errors = {
    degree: glm(
        f"mpg ~ poly(horsepower, {degree})", auto, validation="LOO"
    ).cv.msep
    for degree in range(1, 6)
}
results = {"Leave-one-out error by degree": pd.Series(errors)}

# With seed 1, the samples are those of R's set.seed(1); boot(Auto, ..., 1000).
line = ols("mpg ~ horsepower", auto)
parabola = ols("mpg ~ horsepower + I(horsepower^2)", auto)
draws = {}
for name, fit in [("Line", line), ("Parabola", parabola)]:
    draws[name] = fit.bootstrap(1000, seed=1)
    results[f"{name}: coefficients"] = fit.params
    results[f"{name}: standard errors by the bootstrap"] = draws[name].bse
    results[f"{name}: standard errors by formula"] = fit.bse

table = pd.concat(results).to_frame("value")

figure, (left, right) = plt.subplots(1, 2, figsize=(9, 4), layout="constrained")
left.plot(list(errors), list(errors.values()), marker="o")
left.set(title="Leave-one-out", xlabel="Degree", ylabel="Mean squared error")
left.set_xticks(list(errors))
right.hist(draws["Line"].samples["horsepower"], bins=30)
right.set(title="The bootstrap of the line", xlabel="Slope", ylabel="Samples")

if __name__ == "__main__":
    print(table.to_string())
    plt.show()
