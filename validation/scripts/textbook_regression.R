# ISLR's fifth lab, ESL's model of heart disease, and the end of ISLR's seventh lab.

source("validation/common.R")
suppressPackageStartupMessages({
  library(boot)
  library(gam)
})
Auto <- ISLR2::Auto
Wage <- ISLR2::Wage
heart <- read.csv("pcrpls/datasets/files/SAheart.csv", stringsAsFactors = TRUE)

loo <- sapply(1:5, function(d) cv.glm(Auto, glm(mpg ~ poly(horsepower, d), data = Auto))$delta[1])
resampled <- function(formula) {
  set.seed(1)
  draws <- boot(Auto, function(d, rows) coef(lm(formula, d[rows, ])), 1000)$t
  list(bootstrap = apply(draws, 2, sd), formula = unname(sqrt(diag(vcov(lm(formula, Auto))))))
}

full <- glm(
  chd ~ ns(sbp, 4) + ns(tobacco, 4) + ns(ldl, 4) + famhist + ns(obesity, 4) + ns(alcohol, 4) + ns(age, 4),
  binomial, heart
)
chosen <- step(full, trace = 0)
terms <- predict(chosen, type = "terms", se.fit = TRUE)
ends <- function(name) c(which.min(heart[[name]]), which.max(heart[[name]]))
at_ends <- lapply(setNames(nm = c("sbp", "tobacco", "ldl", "obesity", "age")), function(name) {
  column <- sprintf("ns(%s, 4)", name)
  unname(c(terms$fit[ends(name), column], terms$se.fit[ends(name), column]))
})

ages <- data.frame(age = c(20, 40, 60, 80))
models <- list(
  gam(wage ~ s(age, 5) + education, data = Wage),
  gam(wage ~ year + s(age, 5) + education, data = Wage),
  gam(wage ~ s(year, 4) + s(age, 5) + education, data = Wage)
)
high <- I(wage > 250) ~ year + s(age, df = 5) + education
tight <- gam.control(epsilon = 1e-12, maxit = 100)
others <- list(
  gam(wage ~ s(year, df = 4) + lo(age, span = 0.7) + education, data = Wage),
  suppressWarnings(gam(high, binomial, Wage, control = tight)),
  gam(high, binomial, Wage, subset = education != "1. < HS Grad", control = tight)
)
third <- predict(models[[3]], type = "terms", se.fit = TRUE)
picked <- list(year = c(2003, 2006, 2009), age = ages$age, education = levels(Wage$education))
figure <- do.call(rbind, lapply(1:3, function(j) {
  rows <- match(picked[[j]], Wage[[names(picked)[j]]])
  unname(cbind(third$fit[rows, j], third$se.fit[rows, j]))
}))

write_reference("textbook_regression", list(
  loo = loo, line = resampled(mpg ~ horsepower), parabola = resampled(mpg ~ horsepower + I(horsepower^2)),
  drop1 = as.list(drop1(chosen, test = "Chisq")), at_ends = at_ends,
  loess = lapply(c(0.2, 0.5), function(span) {
    fit <- loess(wage ~ age, Wage, span = span)
    unname(c(fit$trace.hat, predict(fit, ages)))
  }),
  reached_df = unname(models[[3]]$nl.df + 1), deviance = deviance(models[[3]]),
  others = lapply(others, function(fit) c(deviance(fit), df.residual(fit))), figure = figure
), c("boot", "gam"))
