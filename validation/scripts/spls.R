# Sparse PLS by the package spls: its slopes, its columns, and plain refits of five folds.

# conda-forge has spls for R 4.0 only. An R that lacks it installs that one, and hands over to it.
if (!requireNamespace("spls", quietly = TRUE)) {
  prefix <- file.path(getwd(), "build", "renv-spls")
  rscript <- file.path(prefix, "bin", "Rscript")
  create <- c("create --quiet --yes --channel conda-forge --prefix", shQuote(prefix), "r-spls r-jsonlite")
  if (nzchar(Sys.getenv("SPLS_HANDED_OVER"))) stop("spls is missing from ", prefix)
  if (!file.exists(rscript) && system2("micromamba", create) != 0) stop("could not install spls")
  Sys.unsetenv(c("R_HOME", "R_LIBS", "R_LIBS_SITE", "R_LIBS_USER", "LD_LIBRARY_PATH"))
  quit(status = system2(rscript, "validation/scripts/spls.R", env = "SPLS_HANDED_OVER=1"))
}

source("validation/common.R")

point <- function(x, y, ncomp, eta, scale) {
  fit_to <- function(rows) spls::spls(x[rows, ], y[rows], K = ncomp, eta = eta, scale.x = scale)
  fit <- fit_to(seq_along(y))
  fold <- (seq_along(y) - 1) %% 5
  errors <- unlist(lapply(0:4, function(k) y[fold == k] - predict(fit_to(fold != k), x[fold == k, ])))
  list(
    ncomp = ncomp, eta = eta, columns = I(fit$A - 1), slopes = I(unname(coef(fit)[fit$A, 1])),
    fitted = as.vector(predict(fit, x[1:5, ])), msep = mean(errors^2)
  )
}

case <- function(file, response, scale, etas, counts) {
  data <- na.omit(read.csv(file.path("pcrpls/datasets/files", file)))
  x <- as.matrix(Filter(is.numeric, data[names(data) != response]))
  grid <- expand.grid(ncomp = counts, eta = etas)
  Map(function(ncomp, eta) point(x, data[[response]], ncomp, eta, scale), grid$ncomp, grid$eta)
}

write_reference("spls", list(
  gasoline = case("gasoline.csv", "octane", FALSE, c(0.6, 0.9), c(1, 3, 7)),
  Hitters = case("Hitters.csv", "Salary", TRUE, c(0, 0.5, 0.95), c(1, 2, 5))
), "spls")
