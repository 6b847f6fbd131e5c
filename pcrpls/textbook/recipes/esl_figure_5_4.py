"""Heart disease: each term of the final model, with two standard errors."""

import matplotlib.pyplot as plt
import pandas as pd

from pcrpls import datasets, glm

heart = datasets.load("SAheart")
fit = glm(
    "chd ~ ns(sbp, 4) + ns(tobacco, 4) + ns(ldl, 4) + famhist"
    " + ns(obesity, 4) + ns(age, 4)",
    heart,
    family="binomial",
)
terms, errors = fit.predict_terms(se=True)

figure, axes = plt.subplots(3, 2, figsize=(9, 10), layout="constrained")
names, rows = ["sbp", "tobacco", "ldl", "famhist", "obesity", "age"], {}
for ax, name, term in zip(axes.flat, names, terms.columns, strict=True):
    order = heart[name].sort_values().drop_duplicates().index
    x, value, se = heart[name][order], terms[term][order], errors[term][order]
    if name == "famhist":
        ax.errorbar(x.astype(str), value, 2 * se, fmt="o", capsize=6)
        ax.margins(x=0.5)
    else:
        ax.plot(x, value)
        ax.fill_between(x, value - 2 * se, value + 2 * se, alpha=0.2)
        ax.plot(x, 0 * x + 0.02, "|k", transform=ax.get_xaxis_transform())
    ax.set(title=term, xlabel=name, ylabel="Term, in log odds")
    for end in 0, -1:
        rows[f"{name} = {x.iloc[end]}"] = value.iloc[end], se.iloc[end]

table = pd.DataFrame(rows, index=["Term", "Std error"]).T

if __name__ == "__main__":
    print(table.to_string())
    plt.show()
