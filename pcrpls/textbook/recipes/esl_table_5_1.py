"""Heart disease: natural splines in a logistic model, by backward deletion."""

from pcrpls import datasets, drop1, glm, step

heart = datasets.load("SAheart")
full = glm(
    "chd ~ ns(sbp, 4) + ns(tobacco, 4) + ns(ldl, 4) + famhist"
    " + ns(obesity, 4) + ns(alcohol, 4) + ns(age, 4)",
    heart,
    family="binomial",
)
# AIC drops alcohol, and then nothing more.
fit = step(full)
table = drop1(fit)

if __name__ == "__main__":
    print(table.to_string())
