# What each bundled set holds in the package that publishes it: names, types, levels, and a
# checksum of every bit of its values. prostate and SAheart are held to printed results instead.
source("validation/common.R")

describe <- function(frame) {
  values <- unlist(lapply(frame, as.double), use.names = FALSE)
  bytes <- tempfile()
  writeBin(values[!is.na(values)], bytes, endian = "little")
  list(
    rows = nrow(frame), row_names = head(rownames(frame), 3),
    columns = colnames(as.matrix(frame)),
    types = unlist(lapply(unname(frame), function(x) rep(if (is.factor(x)) "factor" else typeof(x), NCOL(x)))),
    levels = lapply(Filter(is.factor, frame), levels),
    missing = I(which(is.na(values)) - 1), md5 = unname(tools::md5sum(bytes))
  )
}

sets <- list(
  Hitters = ISLR2::Hitters, Wage = ISLR2::Wage, Credit = ISLR2::Credit, cement = MASS::cement,
  gasoline = pls::gasoline, yarn = pls::yarn, oliveoil = pls::oliveoil, mayonnaise = pls::mayonnaise,
  meatspec = faraway::meatspec, Auto = ISLR2::Auto
)
write_reference("datasets", lapply(sets, describe), c("ISLR2", "MASS", "pls", "faraway"))
