# The elastic net: glmnet and cv.glmnet, run to convergence, in each family.

source("validation/common.R")
suppressPackageStartupMessages(library(glmnet))

hitters <- na.omit(ISLR2::Hitters)
columns <- c("AtBat", "Hits", "Walks", "Years", "CRuns", "CRBI", "PutOuts", "Assists")
x <- as.matrix(hitters[columns])
responses <- list(
  gaussian = hitters$Salary, binomial = as.numeric(hitters$Salary > 500), poisson = hitters$HmRun
)
offsets <- list(gaussian = 2 * hitters$Runs, binomial = hitters$Runs / 50, poisson = log(hitters$Runs + 1))
spectra <- unclass(pls::gasoline$NIR)[1:30, ]
octane <- pls::gasoline$octane[1:30]
wide_responses <- list(
  gaussian = octane, binomial = as.numeric(octane > 87), poisson = round(octane - 83)
)

cases <- function(family) {
  tall <- function(...) list(x = x, y = responses[[family]], ...)
  wide <- function(every, ...) list(x = spectra[, seq(1, 401, every)], y = wide_responses[[family]], ...)
  list(
    plain = tall(alpha = 0.5),
    lasso = tall(alpha = 1),
    ridge = tall(alpha = 0),
    weighted = tall(alpha = 0.3, weights = hitters$Years, offset = offsets[[family]]),
    factors = tall(alpha = 0.7, penalty.factor = c(1, 0, 2, 0.5, Inf, 1, 3, 1)),
    unscaled = tall(alpha = 0.5, standardize = FALSE),
    no_intercept = tall(alpha = 0.5, intercept = FALSE),
    given = tall(alpha = 0.5, lambda = c(2, 0.1, 0.01, 0) * if (family == "gaussian") 100 else 1),
    wide = wide(10, alpha = 0.5),
    crowded = wide(1, alpha = 0.002)
  )
}

by_glmnet <- function(case, family) {
  set.seed(7)
  control <- list(thresh = 1e-24, maxit = 1e9)
  cv <- do.call(cv.glmnet, c(case, list(family = family, nfolds = 5, control = control)))
  fit <- cv$glmnet.fit
  count <- length(fit$lambda)
  kept <- unique(round(seq(2, count, length.out = 4)))
  curve <- unique(round(seq(2, count, length.out = 12)))
  shown <- unique(round(seq(1, ncol(case$x) + 1, length.out = 21)))
  list(
    count = count, kept = kept - 1, lambda = fit$lambda[kept], shown = shown - 1,
    coef = unname(t(as.matrix(coef(fit))[shown, kept])), df = fit$df[kept],
    explained = fit$dev.ratio[kept], null_deviance = fit$nulldev,
    curve = curve - 1, cvm = unname(cv$cvm[curve]), cvsd = unname(cv$cvsd[curve]),
    lambda_min = cv$lambda.min, lambda_1se = cv$lambda.1se
  )
}

found <- lapply(setNames(nm = names(responses)), function(f) lapply(cases(f), by_glmnet, f))
others <- list(
  # Successes and failures. glmnet takes the second column as the successes.
  counts = list(x = x[, -(1:2)], y = cbind(hitters$AtBat - hitters$Hits, hitters$Hits), alpha = 0.5),
  separated = list(x = x[, 1:4], y = as.numeric(hitters$Years > 6), alpha = 1)
)
found$binomial <- c(found$binomial, lapply(others, by_glmnet, "binomial"))
# With under 3 rows to a fold, cv.glmnet takes its standard errors from the rows.
few <- list(x = x[1:14, 1:3], y = hitters$HmRun[1:14], alpha = 0.5)
found$poisson$few <- suppressWarnings(by_glmnet(few, "poisson"))

write_reference("elastic_net", found, c("glmnet", "ISLR2", "pls"))
