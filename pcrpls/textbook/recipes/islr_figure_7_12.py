"""An additive model of wage: splines in year and age, and education."""

import matplotlib.pyplot as plt
import pandas as pd

from pcrpls import datasets, gam

wage = datasets.load("Wage")
fit = gam("wage ~ s(year, 4) + s(age, 5) + education", wage)

terms, errors = fit.predict_terms(se=True)
picked = {
    "year": [2003, 2006, 2009],
    "age": [20, 40, 60, 80],
    "education": list(wage.education.cat.categories),
}
rows = {}
for term, (name, values) in zip(terms.columns, picked.items(), strict=True):
    for value in values:
        row = (wage[name] == value).idxmax()
        rows[f"{name} = {value}"] = terms[term][row], errors[term][row]

table = pd.DataFrame(rows, index=["Term", "Std error"]).T

axes = fit.plot("terms")
axes.flat[2].set_ylabel("Level")
figure = axes.flat[0].figure

if __name__ == "__main__":
    print(table.to_string())
    plt.show()
