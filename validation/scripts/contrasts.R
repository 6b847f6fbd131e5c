# Tables whose factors carry their own contrasts, and lm's coefficients for them.

source("validation/common.R")

given <- list(
  matrix = contr.sum(3), name = "contr.helmert", base = contr.treatment(3, base = 2),
  own = cbind(low = c(2, -1, -1), high = c(0, -1, 1))
)
tables <- lapply(given, function(contrast) {
  contrasts(warpbreaks$tension) <- contrast
  warpbreaks
})
save(list = names(tables), envir = list2env(tables), file = "tests/formula/contrasts.RData")
fits <- lapply(tables, function(d) as.list(coef(lm(breaks ~ tension * wool, d))))
write_reference("contrasts", list(fits = fits))
