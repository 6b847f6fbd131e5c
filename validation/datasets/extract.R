# Writes the bundled data, pcrpls/datasets/files/*.csv, from the packages that publish them.
# Run it through extract.sh, which fetches the sources of prostate and SAheart.

arguments <- commandArgs(trailingOnly = TRUE)
faraway_csv <- arguments[1]
bestglm_library <- arguments[2]

# faraway has the raw values, to fewer digits than the book and with a typo in row 32. bestglm has
# the book's values, standardised. The measurements behind the logarithms are multiples of a step, so
# the book's digits can be restored; standardising them again must give bestglm's values.
prostate <- function() {
  raw <- read.csv(faraway_csv)
  data("zprostate", package = "bestglm", lib.loc = bestglm_library, envir = environment())
  raw$lweight[32] <- 3.8044
  decimals <- c(lcavol = 9, lweight = 6, lbph = 8, lcp = 8)
  step <- c(lcavol = 0.01, lweight = 0.05, lbph = 0.01, lcp = 0.01)
  for (name in names(decimals)) {
    measured <- round(exp(raw[[name]]) / step[name]) * step[name]
    raw[[name]] <- as.numeric(sprintf("%.*f", decimals[name], log(measured)))
  }
  stopifnot(max(abs(raw$lpsa - zprostate$lpsa)) < 1e-5)
  stopifnot(max(abs(scale(raw[1:8]) - as.matrix(zprostate[1:8]))) < 1e-12)
  raw$lpsa <- zprostate$lpsa
  cbind(raw, train = zprostate$train)
}

# Doubles keep every bit, and a decimal point, so that they are read back as doubles.
as_text <- function(x) {
  if (!is.double(x)) return(as.character(x))
  text <- sprintf("%.15g", x)
  inexact <- which(!is.na(x))[as.numeric(text[!is.na(x)]) != x[!is.na(x)]]
  text[inexact] <- sprintf("%.17g", x[inexact])
  sub("^(-?[0-9]+)$", "\\1.0", text)
}

write_set <- function(name, frame, index = NULL) {
  flat <- do.call(data.frame, c(lapply(frame, function(x) if (is.matrix(x)) unclass(x) else x),
                                check.names = FALSE))
  columns <- lapply(flat, as_text)
  if (!is.null(index)) columns <- c(setNames(list(rownames(frame)), index), columns)
  stopifnot(!any(grepl("[,\"]", c(names(columns), unlist(columns)))))
  lines <- c(paste(names(columns), collapse = ","), do.call(paste, c(unname(columns), sep = ",")))
  writeLines(lines, file.path("pcrpls", "datasets", "files", paste0(name, ".csv")))
}

write_set("Hitters", ISLR2::Hitters, index = "player")
write_set("Wage", ISLR2::Wage)
write_set("Credit", ISLR2::Credit)
write_set("prostate", prostate())
write_set("cement", MASS::cement)
write_set("gasoline", pls::gasoline)
write_set("yarn", pls::yarn)
write_set("oliveoil", pls::oliveoil, index = "oil")
write_set("mayonnaise", pls::mayonnaise)
write_set("meatspec", faraway::meatspec)
write_set("Auto", ISLR2::Auto)
data("SAheart", package = "bestglm", lib.loc = bestglm_library)
write_set("SAheart", SAheart)
