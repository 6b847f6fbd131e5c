# Principal components: stats::prcomp on a tall table and on a wide one.

source("validation/common.R")

by_prcomp <- function(x, count, ...) {
  fit <- prcomp(x[-(1:3), ], rank. = count, ...)
  list(
    sdev = fit$sdev[1:count],
    explained = 100 * fit$sdev[1:count]^2 / sum(fit$sdev^2),
    loadings = unname(fit$rotation),
    scores = unname(fit$x),
    new = unname(predict(fit, x[1:3, ]))
  )
}

cement <- as.matrix(MASS::cement)
nir <- unclass(pls::gasoline$NIR)[1:20, seq(1, 401, 10)]
write_reference("pca", list(
  plain = by_prcomp(cement, 5),
  scaled = by_prcomp(cement, 5, scale. = TRUE),
  uncentred = by_prcomp(cement, 5, center = FALSE),
  wide = by_prcomp(nir, 8)
), c("MASS", "pls"))
