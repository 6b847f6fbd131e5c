# What follows a fit by lm or glm: influence, collinearity, robust errors, hypotheses, terms,
# profile intervals and broom's tables. Also glm.nb, the cauchit link and starting values.

source("validation/common.R")
library(splines)

set.seed(15)
n <- 36
d <- data.frame(x = round(rnorm(n), 3), g = sample(letters[1:3], n, TRUE))
d$z <- round(d$x / 2 + runif(n), 3)
d$w <- sample(1:4, n, TRUE)
d$some <- replace(d$w, c(3, 9), 0)
d$time <- round(runif(n, 1, 9), 2)
d$school <- sample(paste0("s", 1:9), n, TRUE)
d$y <- round(1 + d$x - d$z + (d$g == "b") + rnorm(n) * (1 + abs(d$x)), 3)
d$trials <- sample(3:12, n, TRUE)
d$wins <- rbinom(n, d$trials, plogis(0.8 * d$x - d$z))
d$yes <- runif(n) < plogis(d$x)
d$count <- rnbinom(n, size = 2, mu = d$time * exp(0.4 * d$x))
d$size <- round(rgamma(n, 5, 5 / exp(1 + 0.2 * d$x)), 3)
d$twice <- 2 * d$x
d$holed <- replace(d$z, c(2, 17), NA)
d$alone <- seq_len(n) == 5

quiet <- function(value) suppressMessages(suppressWarnings(value))
plain <- function(table) lapply(as.data.frame(table, optional = TRUE), function(v) I(as.vector(v)))

fitted_to <- function(data, formula, family, link, start = NULL) {
  if (is.null(family)) {
    return(lm(formula, data, weights = prior, na.action = na.exclude))
  }
  if (family == "negative.binomial") {
    return(eval(bquote(MASS::glm.nb(
      .(formula), data, prior, na.action = na.exclude, link = .(as.name(c(link, "log")[1])),
      control = glm.control(1e-14, 200)
    ))))
  }
  made <- if (is.null(link)) get(family)() else do.call(family, list(link = link))
  glm(formula, made, data, weights = prior, na.action = na.exclude, start = start)
}

# confint interpolates a few points of the profile. These are the roots themselves.
exact_profile <- function(fit) {
  known <- !is.na(coef(fit))
  x <- model.matrix(fit)[, known, drop = FALSE]
  offset <- if (is.null(fit$offset)) 0 else fit$offset
  rise <- qchisq(0.9, 1) * quiet(summary(fit))$dispersion
  t(sapply(seq_len(ncol(x)), function(j) {
    excess <- function(b) {
      held <- quiet(glm.fit(
        x[, -j, drop = FALSE], fit$y, fit$prior.weights, offset = offset + b * x[, j],
        family = family(fit), mustart = fit$fitted.values, control = glm.control(1e-13, 200)
      ))
      held$deviance - deviance(fit) - rise
    }
    b <- coef(fit)[known][j]
    se <- sqrt(diag(quiet(vcov(fit, complete = FALSE))))[j]
    sapply(c(-3, 3), function(far) uniroot(excess, c(b, b + far * se), tol = 1e-13)$root)
  }))
}

case <- function(formula, family = NULL, link = NULL, weights = NULL, start = NULL, test = "x = 1") {
  data <- d
  data$prior <- if (is.null(weights)) 1 else data[[weights]]
  fit <- fitted_to(data, as.formula(formula), family, link, start)
  # sandwich miscounts rows of weight zero, so it is given the fit without them.
  used <- data[data$prior > 0 & rownames(data) %in% rownames(model.frame(fit)), ]
  bare <- if (any(data$prior == 0)) fitted_to(used, as.formula(formula), family, link) else fit
  covariances <- quiet(c(
    lapply(setNames(nm = paste0("HC", 0:3)), function(type) sandwich::vcovHC(bare, type)),
    list(cluster = sandwich::vcovCL(bare, cluster = used$school))
  ))
  hypothesis <- function(...) {
    found <- quiet(car::linearHypothesis(fit, test, test = "F", singular.ok = TRUE, ...))
    c(found$F[2], found$`Pr(>F)`[2])
  }
  terms <- function(...) {
    found <- quiet(predict(fit, ..., type = "terms", se.fit = TRUE))
    list(fit = plain(head(found$fit, 5)), se = plain(head(found$se.fit, 5)))
  }
  measures <- quiet(list(
    leverage = hatvalues(fit), std_resid = rstandard(fit), student_resid = rstudent(fit),
    cooks_d = cooks.distance(fit), dffits = dffits(fit), covratio = covratio(fit)
  ))
  x <- model.matrix(fit)[, names(coef(fit)) != "(Intercept)", drop = FALSE]
  prior <- if (is.null(family)) fit$weights else fit$prior.weights
  vif <- if (!anyNA(coef(fit)) && length(labels(fit$terms)) > 1) as.matrix(quiet(car::vif(fit)))
  found <- list(
    formula = formula, family = family, link = link, weights = weights, start = start, test = test,
    coef = I(coef(fit)), se = I(sqrt(diag(quiet(vcov(fit))))), llf = c(logLik(fit)), aic = AIC(fit),
    rows = as.integer(names(measures$leverage)) - 1, measures = measures,
    dfbetas = plain(head(quiet(dfbetas(fit)), 8)),
    vif = if (!is.null(vif)) list(terms = rownames(vif), vif = vif[, 1]),
    condition = if (!anyNA(coef(fit))) sqrt(kappa(cov.wt(x, prior, TRUE)$cor, exact = TRUE)),
    robust_se = lapply(covariances, function(v) I(sqrt(diag(v)))),
    f_test = hypothesis(), f_test_hc1 = hypothesis(vcov. = covariances$HC1),
    terms = terms(), new_terms = terms(newdata = tail(d, 5)),
    partial = plain(head(quiet(residuals(fit, "partial")), 5)),
    tidy = plain(quiet(broom::tidy(fit))), glance = plain(quiet(broom::glance(fit)))
  )
  if (is.null(family)) {
    band <- quiet(predict(fit, tail(d, 5), interval = "prediction", weights = tail(d$time, 5)))
    return(c(found, list(band = unname(band))))
  }
  c(found, list(
    steps = fit$iter, theta = fit$theta, theta_se = fit$SE.theta, deviance = deviance(fit),
    null_deviance = fit$null.deviance, profile = exact_profile(fit),
    confint = unname(quiet(confint(fit, level = 0.9)))
  ))
}

cases <- list(
  case("y ~ x + z + g", test = c("x = 2 * z", "gb + gc = 1")),
  case("y ~ poly(x, 2) + z * g", weights = "w", test = c("z:gb = 0", "(Intercept) = z")),
  case("y ~ x + g + offset(z)", weights = "some"),
  case("y ~ x + twice + z"),
  case("y ~ x + holed + g", weights = "w"),
  case("y ~ x + z - 1"),
  case("y ~ x + alone"),
  case("yes ~ x + z + g", "binomial", test = c("gb = 0", "gc = 0")),
  case("yes ~ x + twice + holed", "binomial", "probit"),
  case("cbind(wins, trials - wins) ~ x * g", "binomial", "cauchit"),
  case("cbind(wins, trials - wins) ~ x + z", "quasibinomial", start = c(0.5, 0, -1)),
  case("count ~ x + g + offset(log(time))", "poisson", weights = "some"),
  case("size ~ x + ns(time, 2)", "Gamma", "log", "w"),
  case("size ~ x + z - 1", "gaussian"),
  case("count ~ x + g + offset(log(time))", "negative.binomial"),
  case("count ~ x + time", "negative.binomial", "sqrt", "w")
)

augmented <- function(fit) {
  table <- quiet(broom::augment(fit))
  plain(head(table[startsWith(names(table), ".")], 8))
}
counts <- lapply(c("count ~ x", "count ~ x + time + g"), function(formula) {
  MASS::glm.nb(as.formula(formula), d, control = glm.control(1e-14, 200))
})

plain_fit <- lm(y ~ x + z + g, d)
quantiles <- qqnorm(rstandard(plain_fit), plot.it = FALSE)

write_reference("regression", list(
  data = as.list(d), cases = cases,
  panels = list(qq = quantiles$x, trend = lowess(fitted(plain_fit), resid(plain_fit))),
  augment = list(
    ols = augmented(lm(y ~ x + g + offset(z), d, weights = w)),
    glm = augmented(glm(yes ~ x + g, binomial, d))
  ),
  nested = plain(anova(counts[[1]], counts[[2]])[-c(1, 5)]),
  dropped = plain(drop1(counts[[2]], test = "Chisq")),
  sequential = plain(quiet(anova(counts[[2]])))
), c("broom", "car", "MASS", "sandwich"))
