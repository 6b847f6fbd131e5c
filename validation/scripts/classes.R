# PLS-DA as pls::plsr of the class indicators, then MASS::lda or a plain rule on its scores.

source("validation/common.R")
suppressPackageStartupMessages(library(pls))

# Each rule's classes for the rows `new`, and LDA's probabilities, with 1 to `ncomp` components.
classify <- function(x, y, new, ncomp, scale, prior) {
  indicators <- diag(nlevels(y))[y, ]
  fit <- plsr(indicators ~ x, ncomp = ncomp, scale = scale)
  lapply(seq_len(ncomp), function(a) {
    own <- unclass(scores(fit))[, 1:a, drop = FALSE]
    theirs <- predict(fit, new, comps = 1:a, type = "scores")
    rule <- if (is.null(prior)) MASS::lda(own, y, tol = 1e-8) else MASS::lda(own, y, prior = prior)
    posterior <- predict(rule, theirs)$posterior
    centres <- rowsum(own, y) / tabulate(y)
    list(
      posterior = unname(posterior),
      lda = max.col(posterior, "first"),
      max = max.col(matrix(predict(fit, new, ncomp = a), nrow(new)), "first"),
      centroid = unname(apply(theirs, 1, function(t) which.min(colSums((t(centres) - t)^2))))
    )
  })
}

# Row i is held out in fold i modulo 5.
case <- function(x, y, new, ncomp, scale = FALSE, prior = NULL) {
  fold <- (seq_along(y) - 1) %% 5
  folds <- lapply(0:4, function(k) {
    classify(x[fold != k, ], y[fold != k], x[fold == k, ], ncomp, scale, prior)
  })
  true <- as.integer(y)[order(fold)]
  tested <- classify(x, y, new, ncomp, scale, prior)
  by_rule <- lapply(setNames(nm = c("lda", "max", "centroid")), function(rule) {
    wrong <- sapply(seq_len(ncomp), function(a) unlist(lapply(folds, function(f) f[[a]][[rule]])) != true)
    list(
      error = colMeans(wrong),
      balanced_error = colMeans(rowsum(wrong + 0, true) / tabulate(true)),
      classes = lapply(tested, function(point) point[[rule]] - 1)
    )
  })
  whole <- plsr(diag(nlevels(y))[y, ] ~ x, ncomp = ncomp, scale = scale)
  c(by_rule, list(
    posterior = lapply(tested[c(2, ncomp)], `[[`, "posterior"),
    indicators = unname(predict(whole, new[1:3, ], ncomp = ncomp)[, , 1]),
    scores = unname(unclass(scores(whole))[1:6, ])
  ))
}

oils <- unclass(mayonnaise$NIR)
train <- mayonnaise$train
heart <- read.csv("pcrpls/datasets/files/SAheart.csv")
risks <- as.matrix(heart[c("sbp", "tobacco", "ldl", "adiposity", "typea", "age")])
cars <- as.matrix(ISLR2::Auto[c("mpg", "displacement", "horsepower", "weight", "year")])
odd <- seq_len(nrow(cars)) %% 16 == 0

write_reference("classes", list(
  mayonnaise = case(oils[train, ], factor(mayonnaise$oil.type[train]), oils[!train, ], 10),
  heart = case(risks[1:440, ], factor(heart$chd[1:440]), risks[441:462, ], 4, scale = TRUE),
  cars = case(cars[!odd, ], factor(ISLR2::Auto$origin[!odd]), cars[odd, ], 4, TRUE, c(0.2, 0.5, 0.3))
), c("pls", "MASS"))
