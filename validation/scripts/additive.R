# Additive models from mgcv, run to convergence.

source("validation/common.R")
suppressPackageStartupMessages(library(mgcv))

set.seed(18)
n <- 240
d <- data.frame(x = runif(n), z = runif(n), u = rnorm(n), t = runif(n, 0, 24), w = runif(n, 0.5, 2))
d[] <- lapply(d, round, 3)
d$f <- sample(c("a", "b", "c"), n, TRUE)
d$g <- sample(sprintf("g%02d", 1:12), n, TRUE)
d$m <- sample(3:12, n, TRUE)
signal <- with(d, sin(6 * x) + 3 * (z - 0.4)^2 + 0.4 * (f == "b") + 0.4 * cos(t * pi / 12) +
  0.3 * u * x + rnorm(12, sd = 0.4)[factor(g)])
d$y <- round(signal + rnorm(n, sd = 0.5), 3)
d$b <- rbinom(n, 1, plogis(1.5 * signal - 0.5))
d$k <- rbinom(n, d$m, plogis(signal - 0.5))
d$c <- rpois(n, d$w * exp(0.6 * signal + 0.5))
d$p <- round(rgamma(n, 8, 8 / exp(0.4 * signal + 1)), 3)
simulated <- d
d$f <- factor(d$f)
d$g <- factor(d$g)
tables <- list(simulated = d, Wage = read.csv("pcrpls/datasets/files/Wage.csv", stringsAsFactors = TRUE))
# These rows reach past both ends of every variable.
new <- data.frame(
  x = c(-0.2, 0.3, 0.77, 1.3), z = c(0.5, -0.1, 1.2, 0.4), u = c(0, 1, -1, 4), t = c(-3, 5, 20, 30),
  w = c(1, 2, 1, 0.5), f = c("a", "b", "c", "b"), g = c("g01", "g05", "g12", "g05"), m = 5
)

control <- gam.control(epsilon = 1e-12, mgcv.tol = 1e-13, newton = list(conv.tol = 1e-10))

model <- function(formula, method = "GCV.Cp", family = "gaussian", link = NULL, weights = NULL,
                  data = "simulated") {
  table <- tables[[data]]
  table$.w <- if (is.null(weights)) rep(1, nrow(table)) else table[[weights]]
  distribution <- do.call(family, as.list(link))
  fit <- gam(as.formula(formula), distribution, table, weights = .w, method = method, control = control)
  s <- summary(fit)
  sp <- if (is.null(fit$full.sp)) fit$sp else fit$full.sp
  at <- if (data == "simulated") rbind(table[1:12, names(new)], new) else table[1:12, ]
  link_scale <- predict(fit, at, se.fit = TRUE)
  terms <- predict(fit, at[1:3, ], type = "terms", se.fit = TRUE)
  short <- function(x) I(signif(unname(x), 10))
  list(
    formula = formula, method = method, family = family, link = link, weights = weights, data = data,
    score = unname(fit$gcv.ubre), scale = fit$sig2, deviance = deviance(fit),
    null_deviance = fit$null.deviance, df_resid = df.residual(fit), aic = AIC(fit),
    llf = as.numeric(logLik(fit)), rsquared_adj = s$r.sq,
    fit = short(as.vector(link_scale$fit)), se = short(as.vector(link_scale$se.fit)),
    sp_names = I(as.character(names(sp))),
    sp = short(sp),
    parametric_names = I(rownames(s$p.table)), parametric = short(s$p.table),
    smooth_names = I(rownames(s$s.table)), smooth = short(s$s.table),
    term_names = I(colnames(terms$fit)), terms = short(terms$fit), terms_se = short(terms$se.fit),
    coef = if (length(coef(fit)) < 20) short(coef(fit))
  )
}

both <- function(...) list(model(..., method = "GCV.Cp"), model(..., method = "REML"))

models <- c(
  both("y ~ s(x) + s(z) + f"),
  both('y ~ s(x, bs = "cr") + s(z, bs = "cr", k = 6)'),
  both('y ~ s(x, bs = "ps", k = 12) + s(t, bs = "cc", k = 8) + poly(z, 2)'),
  both("y ~ s(x, z) + u"),
  both("y ~ te(x, z) + f * u"),
  both('y ~ s(x) + s(g, bs = "re")'),
  both("y ~ f + s(x, by = f, k = 7)"),
  both('y ~ s(x, bs = "cr") + s(x, by = u, k = 5) + offset(z)', weights = "w"),
  both("b ~ s(x) + s(z, k = 5) + f", family = "binomial"),
  both('cbind(k, m - k) ~ s(x, bs = "cr") + s(t, bs = "cc")', family = "binomial", link = "probit"),
  both('c ~ s(x) + s(z, bs = "ps") + offset(log(w))', family = "poisson"),
  both("p ~ s(x) + s(z) + f", family = "Gamma", link = "log", weights = "w"),
  both('p ~ s(x, bs = "cr") + u', family = "Gamma"),
  both("wage ~ s(age) + s(year, k = 5) + education", data = "Wage"),
  list(
    model("y ~ s(x, sp = 0.01) + s(z)"),
    model('y ~ s(x, bs = "cr", sp = 20) + s(z, bs = "ps", sp = 3) + s(t, bs = "cc", sp = 50)', "REML"),
    model('y ~ s(x, z, k = 20, sp = 0.1) + s(u, g, bs = "re", sp = 9)'),
    model("y ~ te(x, z, k = c(6, 4), sp = c(2, -1))", "REML"),
    model("y ~ s(x, k = 6, sp = 0) + s(exp(z))"),
    model('y ~ te(x, t, bs = c("tp", "cc")) + te(z, u, bs = "ps", k = 4)', "REML"),
    model("y ~ s(x) + s(z) + te(x, z)", "REML"),
    model("y ~ s(x) + s(x, z, k = 15)", "REML"),
    model("y ~ f + te(x, z, by = f, k = 4) - 1", "REML"),
    model("y ~ f + s(x) + s(x, by = ordered(f), k = 5)", "REML"),
    model('y ~ s(x) + s(g, bs = "re") + s(f, bs = "re") + s(t, bs = "cc")', "REML"),
    model('c ~ te(x, z) + s(g, bs = "re")', "REML", "poisson"),
    model("c ~ s(x)", "REML", "poisson", "sqrt"),
    model("c ~ s(x) + f", "REML", "quasipoisson"),
    model("k/m ~ s(x) + s(z)", "REML", "binomial", "cloglog", "m"),
    model("p ~ s(x) + s(z)", "REML", "gaussian", "log"),
    model("p ~ s(x)", "REML", "inverse.gaussian", "log"),
    model('I(wage > 150) ~ year + s(age, bs = "cr") + education', "REML", "binomial", data = "Wage"),
    model("logwage ~ s(I(age + sin(year * wage)))", "REML", data = "Wage"),
    model("logwage ~ s(I(age + sin(wage)), I(9 * cos(year * wage * age)), k = 12)", data = "Wage"),
    model("cbind(k, m - k) ~ s(x) + z", "REML", "binomial", weights = "w")
  )
)

nested <- function(formulas, family, method) {
  fits <- lapply(formulas, function(f) gam(as.formula(f), family, d, method = method, control = control))
  table <- do.call(anova, c(fits, test = if (family == "gaussian") "F" else "Chisq"))
  list(
    formulas = formulas, family = family, method = method, table = as.list(table),
    parametric = unname(anova(fits[[length(fits)]])$pTerms.table)
  )
}
anovas <- list(
  nested(c("y ~ x + f", "y ~ s(x) + f", "y ~ s(x) + s(z) + f + poly(u, 2)"), "gaussian", "GCV.Cp"),
  nested(c("y ~ s(x) + z", "y ~ s(x) + s(z) + f"), "gaussian", "REML"),
  nested(c("b ~ s(x)", "b ~ s(x) + s(t, k = 6) + f + u"), "binomial", "REML")
)

# Small samples, where GCV often has several minima. The tests draw the same numbers. A term that
# mgcv makes a line is written as one, since a huge sp leaves rounding error in mgcv's score.
small <- sapply(1:60, function(seed) {
  set.seed(seed)
  x <- runif(50)
  table <- data.frame(x, z = x + runif(50) / 2, u = runif(50), y = sin(12 * x) + rnorm(50))
  fit <- gam(y ~ s(x) + s(z) + s(u), data = table)
  terms <- ifelse(summary(fit)$edf < 1.001, c("x", "z", "u"), sprintf("s(%s, sp = %.17g)", c("x", "z", "u"), fit$sp))
  unname(gam(reformulate(terms, "y"), data = table)$gcv.ubre)
})

values <- list(simulated = simulated, new = new, models = models, anovas = anovas, small = small)
write_reference("additive", values, "mgcv")
