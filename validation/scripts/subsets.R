# Subset selection: leaps::regsubsets.

source("validation/common.R")
library(leaps)

hitters <- na.omit(ISLR2::Hitters)
x <- model.matrix(Salary ~ ., hitters)[, -1]
y <- hitters$Salary

by_leaps <- function(x, y, ...) {
  fit <- regsubsets(x, y, nvmax = ncol(x), ...)
  s <- summary(fit)
  list(
    which = unname(s$which[, colnames(x)]), rss = s$rss, rsquared = s$rsq, adjr2 = s$adjr2,
    cp = s$cp, bic = s$bic, coef = as.list(coef(fit, 6))
  )
}

# ISLR's loop: the search is made again without each fold.
validated <- function(forced = NULL) {
  fold <- (seq_along(y) - 1) %% 5
  errors <- matrix(0, length(y), ncol(x) - length(forced))
  for (k in unique(fold)) {
    fit <- regsubsets(x[fold != k, ], y[fold != k], nvmax = ncol(x), force.in = forced)
    for (number in seq_len(ncol(errors))) {
      columns <- setdiff(names(which(summary(fit)$which[number, ])), "(Intercept)")
      b <- lm.fit(cbind(1, x[fold != k, columns]), y[fold != k])$coefficients
      errors[fold == k, number] <- y[fold == k] - cbind(1, x[fold == k, columns]) %*% b
    }
  }
  colMeans(errors^2)
}
forced <- match(c("HmRun", "Years", "LeagueN"), colnames(x))

spectra <- unclass(pls::gasoline$NIR)[, seq(1, 401, by = 15)]
colnames(spectra) <- paste0("x", seq_len(ncol(spectra)))

write_reference("subsets", list(
  exhaustive = by_leaps(x, y),
  forward = by_leaps(x, y, method = "forward"),
  backward = by_leaps(x, y, method = "backward"),
  weighted = by_leaps(x, y, weights = hitters$Years),
  no_intercept = by_leaps(x, y, intercept = FALSE),
  spectra = by_leaps(spectra, pls::gasoline$octane),
  msep = validated(),
  forced = lapply(setNames(nm = c("exhaustive", "forward", "backward")), function(method) {
    by_leaps(x, y, method = method, force.in = forced, weights = hitters$Years)
  }),
  forced_msep = validated(forced)
), c("leaps", "ISLR2", "pls"))
