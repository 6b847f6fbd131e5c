# loess in one to four variables, with exact statistics and with R's default approximate ones.

source("validation/common.R")

set.seed(18)
wave <- data.frame(x = round(runif(300), 6), w = round(runif(300, 0.2, 5), 2))
wave$y <- round(sin(8 * wave$x) + 0.3 * rt(300, 2), 4)
tied <- data.frame(x = round(rexp(200), 1))
tied$y <- round(log1p(tied$x) + rnorm(200, sd = 0.2), 4)
skewed <- data.frame(x = signif(rlnorm(80, 0, 3), 6), y = round(rnorm(80), 4))
air <- setNames(na.omit(airquality)[c(1:4, 6)], c("y", "x", "x2", "x3", "x4"))
air$w <- rep(1:3, 37)
sets <- list(
  cars = data.frame(x = cars$speed, y = cars$dist),
  mcycle = data.frame(x = MASS::mcycle$times, y = MASS::mcycle$accel),
  wave = wave, tied = tied, skewed = skewed, air = air,
  mtcars = data.frame(x = mtcars$wt, x2 = mtcars$am, y = mtcars$mpg),
  Wage = data.frame(x = ISLR2::Wage$age, y = ISLR2::Wage$wage)
)

case <- function(set, formula = "y ~ x", weighted = FALSE, ...) {
  d <- sets[[set]]
  d$w <- if (weighted) d$w else 1
  # The exact statistics take the cube of the rows.
  exact <- nrow(d) < 1000
  statistics <- if (exact) "exact" else "approximate"
  # At a tiny span, R warns that its tree is full.
  fit <- suppressWarnings(loess(as.formula(formula), d, weights = w, statistics = statistics, ...))
  predictors <- all.vars(as.formula(formula))[-1]
  new <- as.data.frame(lapply(d[predictors], quantile, c(0, 0.13, 0.38, 0.71, 0.96, 1), names = FALSE))
  bands <- predict(fit, new, se = TRUE)
  rows <- unique(round(seq(1, nrow(d), length = 25)))
  list(
    set = set, formula = formula, weighted = weighted, keywords = list(...), exact = exact,
    rows = rows - 1, fitted = unname(fitted(fit)[rows]), robust = fit$robust[rows],
    rss = sum(residuals(fit)^2), new = as.list(new), predicted = unname(predict(fit, new)),
    se = unname(bands$se.fit), df_resid = bands$df, df = fit$trace.hat, enp = fit$enp, s = fit$s
  )
}

cases <- list(
  case("cars", span = 0.75), case("cars", span = 0.5, degree = 1), case("cars", span = 2),
  case("cars", span = 0.6, degree = 0), case("cars", surface = "direct"),
  case("cars", family = "symmetric"), case("mcycle", span = 0.2), case("mcycle", span = 0.1, degree = 1),
  case("mcycle", span = 0.3, family = "symmetric", surface = "direct"),
  case("wave", span = 0.29), case("wave", span = 0.03), case("wave", weighted = TRUE, span = 0.4),
  case("wave", weighted = TRUE, span = 0.3, family = "symmetric"),
  case("wave", span = 0.3, degree = 1, family = "symmetric", iterations = 7),
  case("wave", weighted = TRUE, span = 0.1, surface = "direct"),
  case("tied", span = 0.5), case("tied", span = 0.35, degree = 1), case("tied", span = 1),
  case("skewed", span = 0.6), case("skewed", span = 1.5, surface = "direct"),
  case("Wage", span = 0.2), case("Wage", span = 0.5), case("Wage", span = 0.5, family = "symmetric"),
  case("air", "y ~ x + x2", surface = "direct"),
  case("air", "y ~ x * x2", surface = "direct", span = 0.5, degree = 1, normalize = FALSE),
  case("air", "y ~ x + x2 + x3", surface = "direct", span = 1.5, weighted = TRUE),
  case("air", "y ~ x + x2 + x3 + x4", surface = "direct", family = "symmetric")
)

# A predictor of two values has no square of its own, which R warns of.
two_valued <- suppressWarnings(loess(y ~ x + x2, sets$mtcars, span = 0.9, surface = "direct"))

# The cuts of the k-d tree, on small samples with many ties.
trees <- lapply(1:40, function(i) {
  x <- sort(sample(3 + i, 12 + 2 * i, replace = TRUE))
  span <- c(0.3, 0.5, 0.75, 1, 2)[i %% 5 + 1]
  kd <- suppressWarnings(loess(seq_along(x) ~ x, span = span, degree = 1))$kd
  list(x = x, span = span, cuts = I(sort(kd$xi[kd$a > 0])))
})

# Five consecutive segments. A row beyond the others' range gets the direct fit.
spans <- c(0.2, 0.4, 0.8)
segment <- rep(1:5, each = 60)
msep <- sapply(spans, function(span) {
  errors <- lapply(1:5, function(k) {
    held <- wave[segment == k, ]
    at <- function(...) predict(loess(y ~ x, wave[segment != k, ], span = span, ...), held)
    held$y - ifelse(is.na(at()), at(surface = "direct"), at())
  })
  mean(unlist(errors)^2)
})

nested <- lapply(c(0.9, 0.5), function(span) loess(y ~ x, sets$cars, span = span, statistics = "exact"))
write_reference("loess", list(
  sets = lapply(sets[names(sets) != "Wage"], as.list), cases = cases, trees = trees,
  two_valued = unname(fitted(two_valued)), validation = list(spans = spans, msep = msep),
  beyond = unname(predict(loess(y ~ x, sets$cars, surface = "direct"), data.frame(x = c(1, 30)))),
  anova = unname(anova(nested[[1]], nested[[2]])[2, ])
))
