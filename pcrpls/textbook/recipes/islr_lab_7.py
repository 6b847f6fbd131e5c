"""Wage against age: polynomials, steps, splines, loess and additive models."""

from typing import Any

import matplotlib.pyplot as plt
import pandas as pd

from pcrpls import anova, datasets, gam, glm, loess, ols, smooth_spline

wage = datasets.load("Wage")
logistic = glm("I(wage > 250) ~ poly(age, 4)", wage, family="binomial")
fits: dict[str, Any] = {
    "Polynomial": ols("wage ~ poly(age, 4)", wage),
    "Logistic polynomial": logistic,
    "Step function": ols("wage ~ cut(age, 4)", wage),
    "Cubic spline": ols("wage ~ bs(age, knots = c(25, 40, 60))", wage),
    "Natural spline": ols("wage ~ ns(age, df = 4)", wage),
}
results = {name: fit.params for name, fit in fits.items()}
results["Polynomial: standard errors"] = fits["Polynomial"].bse
results["Logistic polynomial"]["Deviance"] = logistic.deviance

degrees = anova(*(ols(f"wage ~ poly(age, {d})", wage) for d in range(1, 6)))
results["Analysis of variance: RSS by degree"] = degrees["RSS"]
results["Analysis of variance: F by degree"] = degrees["F"].dropna()

# "loo-ties" leaves out all the rows of one age together, as R's cv=TRUE does.
chosen = smooth_spline("wage ~ age", wage, criterion="loo-ties")
results["Smoothing spline by cross-validation"] = pd.Series({"df": chosen.df})
curves = {**fits, "Smoothing spline": chosen}

ages = pd.DataFrame({"age": [20, 40, 60, 80]})
ages.index = [f"At age {age}" for age in ages.age]
for span in 0.2, 0.5:
    name = f"loess with span {span}"
    curves[name] = local = loess("wage ~ age", wage, span=span)
    results[name] = local.predict(ages)
    results[name]["df"] = local.df

tests = anova(
    gam("wage ~ s(age, 5) + education", wage),
    gam("wage ~ year + s(age, 5) + education", wage),
    gam("wage ~ s(year, 4) + s(age, 5) + education", wage),
).set_axis(["Without year", "Linear in year", "Spline in year"])
results["Additive models: residual df"] = tests["Resid. Df"]
results["Additive models: deviance"] = tests["Resid. Dev"]
results["Additive models: F"] = tests["F"].dropna()

mixed = gam("wage ~ s(year, df = 4) + lo(age, span = 0.7) + education", wage)
high = gam(
    "I(wage > 250) ~ year + s(age, df = 5) + education",
    wage[wage.education != "1. < HS Grad"],
    family="binomial",
)
others = {"Additive model with lo(age)": mixed, "Logistic additive model": high}
for name, model in others.items():
    values = {"Deviance": model.deviance, "Residual df": model.df_resid}
    results[name] = pd.Series(values)

table = pd.concat(results).to_frame("value")

figure, axes = plt.subplots(4, 2, figsize=(9, 13), layout="constrained")
for ax, (name, fit) in zip(axes.flat, curves.items(), strict=True):
    fit.plot("curve", ax=ax)
    ax.set_title(name)

if __name__ == "__main__":
    print(table.to_string())
    plt.show()
