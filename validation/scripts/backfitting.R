# The terms s(x, df) and lo(x, span) of Hastie's gam package, with its iterations run to the end.

source("validation/common.R")
suppressPackageStartupMessages(library(gam))
tight <- gam.control(epsilon = 1e-12, bf.epsilon = 1e-14, maxit = 100, bf.maxit = 300)

set.seed(7)
n <- 250
made <- data.frame(x = round(runif(n), 3), g = sample(c("a", "b", "c"), n, TRUE), w = sample(3, n, TRUE))
made$z <- round(rnorm(n) + made$x, 2)
made$t <- round(runif(n, 1, 3), 1)
signal <- with(made, sin(5 * x) + z^2 / 5 + (g == "b") / 2)
made$y <- round(signal + rnorm(n, sd = 0.5), 4)
made$b <- rbinom(n, 1, plogis(signal - 0.5))
made$k <- rpois(n, made$t * exp(signal))
made$p <- round(rgamma(n, 5, 5) * exp(signal), 4)
sets <- list(made = made, Wage = ISLR2::Wage)
news <- list(
  made = data.frame(x = c(0.1234, 0.5, 0.93), z = c(-1, 0.555, 2), g = c("a", "b", "c"), t = 1:3),
  Wage = data.frame(year = c(2003, 2006, 2009), age = c(20, 44.5, 75), education = levels(sets$Wage$education)[2:4])
)

case <- function(set, formula, family = "gaussian", link = NULL, weighted = FALSE) {
  d <- sets[[set]]
  d$w <- if (weighted) d$w else 1
  chosen <- if (is.null(link)) get(family)() else get(family)(link)
  fit <- suppressWarnings(gam(as.formula(formula), chosen, d, weights = w, control = tight))
  rows <- round(seq(1, nrow(d), length = 12))
  tables <- summary(fit)
  tests <- na.omit(as.data.frame(tables$anova))
  terms <- predict(fit, type = "terms", se.fit = TRUE)
  list(
    set = set, formula = formula, family = family, link = link, weighted = weighted, rows = rows - 1,
    coef = as.list(coef(fit)), bse = unname(sqrt(diag(vcov(fit)))), deviance = deviance(fit),
    df_resid = df.residual(fit), aic = AIC(fit), scale = unname(tables$dispersion),
    linear = unname(fit$additive.predictors[rows]), se = predict(fit, se.fit = TRUE)$se.fit[rows],
    terms = as.list(as.data.frame(terms$fit[rows, , drop = FALSE])),
    terms_se = as.list(as.data.frame(terms$se.fit[rows, , drop = FALSE])),
    df = as.list(fit$nl.df), statistic = I(tests[[2]]), p = I(tests[[3]]),
    sequential = I(head(tables$parametric.anova[["F value"]], -1)),
    predicted = as.vector(predict(fit, news[[set]], type = "response"))
  )
}

cases <- list(
  case("made", "y ~ s(x, 4)"),
  case("made", "y ~ s(x, df = 6) + s(z, 2.5) + g", weighted = TRUE),
  case("made", "y ~ lo(x) + lo(z, span = 0.7) + g"),
  case("made", "y ~ g + lo(x, span = 0.3) + s(z, 3)", weighted = TRUE),
  case("made", "y ~ s(sqrt(x), 4) + poly(z, 2) + g:t"),
  case("made", "b ~ s(x, 4) + s(z, 3) + g", "binomial"),
  case("made", "b ~ lo(x) + z", "binomial", "probit"),
  case("made", "k ~ s(x, 5) + lo(z) + offset(log(t))", "poisson"),
  case("made", "p ~ lo(x, span = 0.4) + lo(z) + g", "Gamma", "log", weighted = TRUE),
  case("Wage", "wage ~ s(year, 4) + s(age, 5) + education"),
  case("Wage", "wage ~ s(year, df = 4) + lo(age, span = 0.7) + education")
)

# A local quadratic alone is loess on the distinct x. Inside gam(), R 4.5 fails on this term.
distinct <- aggregate(cbind(y, count = 1) ~ x, made, sum)
quadratic <- loess(y / count ~ x, distinct, weights = count, span = 0.6)
curve <- predict(quadratic, made)
quadratic <- list(
  fitted = unname(residuals(lm(curve ~ poly(x, 2), made)) + fitted(lm(y ~ poly(x, 2), made)))[1:20],
  df = quadratic$trace.hat
)

nested <- lapply(c(b ~ x + g, b ~ s(x, 4) + g, b ~ s(x, 4) + lo(z) + g), gam, binomial, made, control = tight)
write_reference("backfitting", list(
  made = as.list(made), new = lapply(news, as.list), cases = cases, quadratic = quadratic,
  anova = as.list(do.call(anova, nested))
), "gam")
