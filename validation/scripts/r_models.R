# Writes tests/io/r/files/models.RData: models as R's users make them, and what R says of each.
source("validation/common.R")
suppressPackageStartupMessages(library(pls))
library(splines)

table_of <- function(n) {
  draw <- function(levels) sample(rep_len(levels, n))
  d <- data.frame(
    a = round(runif(n, 1, 5), 2), b = round(rnorm(n), 2), T = round(runif(n, 270, 300)),
    g = factor(draw(c("low", "mid", "high")), c("low", "mid", "high")), g2 = round(runif(n), 2),
    s = draw(c("b", "A", "C")), flag = draw(c(TRUE, FALSE)), k = draw(c(4, 6, 8)),
    o = ordered(draw(1:3)), day = as.Date("2024-01-01") + sample(30, n), w = draw(1:4),
    `900 nm` = round(runif(n), 2), check.names = FALSE
  )
  d$X <- round(outer(runif(n, 1, 2), c(1, 3, 4, 2)) + rnorm(4 * n, sd = 0.3), 2)
  colnames(d$X) <- paste(1:4, "nm")
  d$bare <- matrix(round(rnorm(2 * n), 2), n)
  d$y <- round(d$a + d$X[, 2] + rnorm(n), 2)
  d$z <- round(d$b - d$X[, 1] + rnorm(n), 2)
  d
}
set.seed(5)
train <- table_of(18)
new <- table_of(6)
new$a <- pmin(pmax(new$a, min(train$a)), max(train$a))
gappy <- train
gappy$X[c(2, 7), 3] <- NA
with_options <- function(chosen, fit) {
  old <- options(chosen)
  on.exit(options(old))
  list(fit = fit, new = predict(fit, new))
}
own <- train
contrasts(own$g) <- contr.helmert(3)
degree <- 2
mixed <- y ~ log(T) + g * b + g2 + s + flag + factor(k) + X + `900 nm`

fits <- list(
  pcr = pcr(y ~ X, 3, data = train, validation = "LOO"),
  scaled = plsr(mixed, 3, data = train, scale = TRUE, validation = "CV", segments = 4),
  simpls = plsr(cbind(y, log(a)) ~ X + bare, 3, data = train, method = "simpls", validation = "LOO"),
  oscores = plsr(cbind(y, z) ~ X, 2, data = train, method = "oscorespls"),
  wide = plsr(y ~ bare, 2, data = train, method = "widekernelpls", center = FALSE),
  cppls = cppls(cbind(y, z) ~ X, 2, a, train, lower = 0.2, upper = 0.8, validation = "CV", segments = 3),
  weighted = cppls(cbind(y, z) ~ X, 2, data = train, weights = train$w, validation = "LOO"),
  nipals = plsr(y ~ X, 2, data = gappy, method = "nipalspls", validation = "LOO"),
  nipalspc = mvr(y ~ X + g, 2, data = gappy, method = "nipalspc", scale = TRUE),
  bases = plsr(y ~ poly(b, degree) + bs(a, 4) + ns(g2, 2) + scale(T) + scale(k, scale = F) + poly(w, 2, raw = TRUE), 3, data = train),
  msc = crossval(plsr(y ~ msc(X) + stdize(bare), 2, data = train), segments = 3),
  excluded = plsr(y ~ X + o + day, 2, data = gappy, na.action = na.exclude, validation = "LOO"),
  own_scale = plsr(y ~ a + b + T, 2, data = train, scale = c(1, 2, 30), validation = "LOO"),
  no_constant = pcr(y ~ 0 + a:g + s + offset(b), 2, data = train),
  frameless = plsr(y ~ X + ns(a, 2) + flag, 2, data = train, model = FALSE, validation = "LOO"),
  frameless_factors = plsr(mixed, 2, data = train, model = FALSE, scale = TRUE)
)
predictions <- suppressWarnings(lapply(fits, predict, new))
summed <- with_options(list(contrasts = c("contr.sum", "contr.poly")), pcr(y ~ g + a + flag, 2, data = train))
fits$summed <- summed$fit
predictions$summed <- summed$new
# R forgets a factor's own contrasts on new rows that lack them.
fits$helmert <- pcr(y ~ g + a, 2, data = own)
predictions$helmert <- predict(fits$helmert, within(new, contrasts(g) <- contr.helmert(3)))

x <- round(c(runif(60, 0, 9), 1:5, 1:5), 3)
curve <- data.frame(dose = x, yield = round(sin(x) + rnorm(70, sd = 0.3), 2), w = rep_len(1:3, 70))
splines <- list(
  spline = smooth.spline(curve$dose, curve$yield),
  spline_weighted = with(curve, smooth.spline(dose, yield, w, df = 6)),
  spline_all = with(curve[1:60, ], smooth.spline(dose, yield, all.knots = TRUE, cv = TRUE)),
  spline_bare = with(curve, smooth.spline(dose, yield, lambda = 0.001, keep.data = FALSE)),
  spline_quick = with(curve, smooth.spline(dose, yield, spar = 0.6, cv = NA))
)
grid <- c(-2, 0.5, 1, 3.3, 8.2, 12)

half <- function(x) x / 2
contrasts(own$g) <- cbind(c(1, 2, 4), c(0, 1, 0))
refused <- list(
  own_function = plsr(y ~ half(a) + b, 1, data = train),
  unstored = plsr(y ~ I(a - mean(a)) + b, 1, data = train),
  unstored_breaks = plsr(y ~ cut(a, 3), 1, data = train),
  own_contrasts = plsr(y ~ g, 1, data = own),
  frameless_ordered = plsr(y ~ o + a, 1, data = train, model = FALSE),
  constant = suppressWarnings(plsr(y ~ a + I(0 * b), 1, data = train, scale = TRUE)),
  lm = lm(y ~ a, train)
)

untimed <- function(fit) replace(fit, intersect("fit.time", names(fit)), 0)
objects <- c(lapply(c(fits, refused), untimed), splines, list(train = train, new = new))
save(list = names(objects), envir = list2env(objects), file = "tests/io/r/files/models.RData", compress = "xz")

of_mvr <- function(fit, predicted) {
  validated <- !is.null(fit$validation)
  list(
    predicted = unname(predicted), names = I(dimnames(fit$coefficients)[[1]]),
    explvar = unname(explvar(fit)), scores = unname(unclass(fit$scores)[1:3, ]),
    ssr = unname(colSums(fit$residuals[, , fit$ncomp, drop = FALSE]^2)),
    cv = if (validated) unname(RMSEP(fit, c("CV", "adjCV"))$val),
    held_out = if (validated) unname(fit$validation$pred[1:3, , , drop = FALSE])
  )
}
of_spline <- function(fit) list(
  predicted = t(sapply(0:2, function(order) predict(fit, grid, order)$y)),
  df = fit$df, lambda = fit$lambda, spar = fit$spar, criterion = fit$cv.crit,
  fitted = if (!is.null(fit$data)) fitted(fit)
)
jackknifed <- update(fits$pcr, jackknife = TRUE)
write_reference("r_models", list(
  mvr = Map(of_mvr, fits, predictions), spline = lapply(splines, of_spline), grid = grid,
  jackknife = unname(jack.test(jackknifed)$sd[, 1, 1]), onesigma = selectNcomp(fits$pcr, "onesigma")
), c("pls", "splines"))
