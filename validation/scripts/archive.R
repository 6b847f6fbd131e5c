# What the saved fits in tests/io/archive/fixtures must predict. The calls mirror cases.py there.

source("validation/common.R")
suppressPackageStartupMessages({
  library(glmnet); library(lars); library(leaps); library(pls); library(splines)
})

cement <- MASS::cement
cement$kiln <- factor(strsplit("abaabbababbab", "")[[1]])
cement$w <- (0:12) %% 3 + 1
gapped <- cement
gapped$x2[5] <- NA
wage <- ISLR2::Wage[1:60, ]
new <- data.frame(
  x1 = c(3, 12, 25), x2 = c(30, 55, 64), x3 = c(20, 9, 5), x4 = c(44, 21, 4),
  kiln = factor(c("b", "a", "b")), age = c(15, 40.5, 61),
  jobclass = c("1. Industrial", "2. Information", "1. Industrial")
)
all <- y ~ x1 + x2 + x3 + x4
both <- cbind(y, x4) ~ x1 + x2 + x3
coded <- y ~ poly(x1, 2) + log(x2) * kiln + ns(x4, 2)
x <- as.matrix(cement[1:4])
new_x <- as.matrix(new[1:4])
halved <- function(x) x / 2

at <- function(fit, ncomp) unname(drop(predict(fit, new, ncomp = ncomp)))
with_gaps <- function(method) {
  at(mvr(all, 2, data = gapped, method = method, na.action = na.pass, tol = 1e-13, maxiter = 2000), 2)
}

# The direction of ridge regression, on columns that are centred and divided by `sds`.
ridge_slopes <- function(lam, sds) {
  z <- scale(x, scale = sds)
  solve(crossprod(z) + lam * diag(4), crossprod(z, cement$y)) / sds
}
through_means <- function(slopes) drop(mean(cement$y) + sweep(new_x, 2, colMeans(x)) %*% slopes)
one_factor <- function(delta) {
  direction <- ridge_slopes(delta, rep(1, 4))
  through_means(direction * coef(lm(cement$y ~ drop(x %*% direction)))[[2]])
}
tight <- list(thresh = 1e-30, maxit = 1e8)
by_glmnet <- function(alpha, lam) {
  fit <- glmnet(x, cement$y, alpha = alpha, lambda = lam, control = tight)
  drop(predict(fit, new_x))
}
by_leaps <- function(method, size, ...) {
  slopes <- coef(regsubsets(all, cement, method = method, ...), size)
  drop(cbind(1, new_x[, names(slopes)[-1]]) %*% slopes)
}

high <- plsr(as.numeric(y > 90) ~ x1 + x2 + x3, 2, data = cement)
by_lda <- MASS::lda(unclass(scores(high)), cement$y > 90)
predictions <- list(
  plsda = as.integer(predict(by_lda, predict(high, new, type = "scores"))$class) - 1,
  opls = as.vector(predict(plsr(all, 2, data = cement), new, ncomp = 2)),
  `opls-classes` = as.numeric(predict(high, new, ncomp = 2) > 0.5),
  ols = predict(lm(coded, cement, weights = w), new),
  `ols-env` = predict(lm(y ~ halved(x1) + x2 + offset(x3), cement), new),
  pcr = at(pcr(all, data = cement, scale = TRUE), 2),
  `pcr-nipals` = at(pcr(all, 2, data = cement), 2),
  `pcr-missing` = with_gaps("nipalspc"),
  pls = at(plsr(coded, 3, data = gapped), 3),
  `pls-nipals` = at(plsr(all, 2, data = cement), 2),
  `pls-missing` = with_gaps("nipalspls"),
  `pls-msc` = at(plsr(y ~ msc(cbind(x1, x2, x3, x4)), 2, data = cement), 2),
  `pls-pareto` = at(plsr(all, 2, data = cement, scale = sqrt(apply(x, 2, sd))), 2),
  simpls = at(plsr(both, 2, data = cement, method = "simpls"), 2),
  cppls = at(cppls(both, 2, data = cement, Y.add = w), 2),
  continuum = at(plsr(all, 2, data = cement), 2),
  `continuum-one-factor` = one_factor(50),
  ridge = through_means(ridge_slopes(2, apply(x, 2, sd))),
  `ridge-glmnet` = by_glmnet(0, 0.5),
  lasso = predict(lars(x, cement$y), new_x, s = 0.5, mode = "fraction")$fit,
  `lasso-glmnet` = by_glmnet(1, 1),
  subsets = by_leaps("exhaustive", 2),
  `subsets-forward` = by_leaps("forward", 2),
  `subsets-forced` = by_leaps("exhaustive", 1, force.in = 3:4),
  `subsets-backward` = by_leaps("backward", 3),
  spline = predict(smooth.spline(wage$age, wage$wage, lambda = 0.01, nknots = 8), new$age)$y,
  `spline-all-knots` = predict(
    smooth.spline(wage$age, wage$wage, lambda = 0.002, all.knots = TRUE), new$age
  )$y,
  `spline-searched` = predict(
    smooth.spline(wage$age, wage$wage, nknots = 6, control.spar = list(tol = 1e-10)), new$age
  )$y,
  `ols-clusters` = predict(lm(wage ~ age, wage), new),
  `glm-negative-binomial` = predict(MASS::glm.nb(round(wage) ~ age, wage), new, type = "response"),
  `elastic-net` = drop(predict(
    glmnet(
      model.matrix(~ age + factor(jobclass), wage)[, -1], wage$wage > 100, "binomial",
      alpha = 0.5, lambda = 0.01, penalty.factor = c(2, 1), control = tight
    ),
    model.matrix(~ age + jobclass, new)[, -1], type = "response"
  )),
  gam = as.vector(predict(mgcv::gam(
    wage ~ s(age, k = 5, by = jobclass, sp = 0.1) + s(jobclass, bs = "re", sp = 5), Gamma("log"),
    transform(wage, jobclass = factor(jobclass)), method = "REML", control = list(epsilon = 1e-14)
  ), new, type = "response")),
  `gam-surface` = as.vector(predict(mgcv::gam(
    y ~ s(x1, x2, k = 5, sp = 1) + te(x3, x4, k = 3, sp = c(1, 2)), data = cement
  ), new)),
  loess = predict(loess(y ~ x2, cement, span = 0.8), new),
  `loess-symmetric` = predict(loess(y ~ x2, cement, span = 1, family = "symmetric"), new),
  `gam-backfitted` = local({
    lo <- gam::lo
    # With no tolerance, backfitting runs down to rounding, and warns that it went on to the end.
    fit <- suppressWarnings(gam::gam(y ~ lo(x2, span = 0.8) + kiln, data = cement, bf.epsilon = 1e-26))
    as.vector(predict(fit, new))
  }),
  glm = predict(
    glm(I(wage > 100) ~ ns(age, 3) + jobclass, binomial, wage), new, type = "response"
  )
)
intervals <- predict(lm(coded, cement, weights = w), new, interval = "prediction", weights = 1)

write_reference(
  "archive",
  list(predictions = lapply(predictions, unname), ols_intervals = unname(intervals[, -1])),
  c("pls", "glmnet", "lars", "leaps", "mgcv", "gam")
)
