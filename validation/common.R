# Shared by the reference scripts, which run from the project's root.

suppressPackageStartupMessages(library(jsonlite))

# Write validation/outputs/<name>.json at full precision, with the versions that made it.
write_reference <- function(name, values, packages = character()) {
  versions <- lapply(setNames(nm = packages), function(p) as.character(packageVersion(p)))
  json <- toJSON(
    c(list(versions = c(list(R = as.character(getRversion())), versions)), values),
    digits = I(17), auto_unbox = TRUE, na = "null", null = "null"
  )
  store <- pipe(paste(shQuote(Sys.getenv("PYTHON", "python3")), "-m validation.store", name), "w")
  writeLines(json, store, useBytes = TRUE)
  if (close(store) != 0) stop("validation/store.py could not write ", name)
}
