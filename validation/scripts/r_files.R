# Writes the small R files in tests/data/r/files/, which the readers of R's formats are tested on.
source("validation/common.R")
suppressPackageStartupMessages(library(pls))

file <- function(name) file.path("tests", "data", "r", "files", name)

every_type <- data.frame(
  double = c(0.1, NA, -Inf), integer = c(1L, NA, -3L), whole = 3:1, logical = c(TRUE, NA, FALSE),
  text = c("\uac00\ub098", NA, "NA"), latin = iconv(c("caf\u00e9", "", "b"), "UTF-8", "latin1"),
  factor = factor(c("b", NA, "a"), c("b", "unused", "a")),
  ordered = ordered(c("low", "high", NA), c("low", "high")),
  date = as.Date(c("2024-02-29", NA, "1900-01-01")),
  utc = as.POSIXct(c("2024-01-02 03:04:05.25", NA, "1969-12-31 23:59:59"), tz = "UTC"),
  seoul = as.POSIXct(c("2024-01-02 03:04:05", NA, "2000-06-01 00:00:00"), tz = "Asia/Seoul"),
  row.names = c("one", "\ub458", "three")
)
saveRDS(every_type, file("every_type.rds"))
saveRDS(every_type, file("uncompressed.rds"), compress = FALSE)
saveRDS(every_type, file("ascii.rds"), ascii = TRUE)
save(every_type, file = file("xz.RData"), compress = "xz")
save(every_type, file = file("bzip2_version2.rda"), compress = "bzip2", version = 2)

shapes <- data.frame(days = as.difftime(c(1.5, 2), units = "days"))
shapes$named <- I(matrix(1:4 / 2, 2, dimnames = list(NULL, c("900 nm", "902 nm"))))
shapes$bare <- matrix(c(1L, NA, 3L, 4L), 2)
shapes$scaled <- scale(c(1, 3), scale = FALSE)
shapes$inner <- data.frame(a = 1:2, b = c("x", "y"))
tibble <- structure(list(x = c(1.5, 2.5)), class = c("tbl_df", "tbl", "data.frame"), row.names = c(NA, -2L))
with_list <- data.frame(x = 1:2, l = I(list(1, 2:3)))
rows_kept <- MASS::cement[c(9, 2, 5), ]
no_rows <- MASS::cement[0, ]
plain_matrix <- matrix(1:4 / 2, 2, dimnames = list(c("r", "s"), NULL))
compiled <- compiler::cmpfun(function(x, ...) for (i in x) stop("this must never run"))
bytes <- as.raw(1:3)
save(shapes, tibble, with_list, rows_kept, no_rows, plain_matrix, oliveoil, compiled, bytes,
     file = file("workspace.RData"))

cal <- list(y = 1:6 / 2, X = matrix(sin(1:12), 6))
named <- list(class = factor(c("u", "v")), none = NULL,
              NIR = matrix(1:4 / 2, 2, dimnames = list(c("r", "s"), c("900", "902"))))
uneven <- list(X = cal$X, axis = c(900, 902), more = list(`the frame` = tibble, 1:3))
crossed <- list(y = c(s = 1, r = 2), NIR = named$NIR)
save(cal, file = file("one_list.RData"))
saveRDS(uneven, file("uneven.rds"))
save(cal, named, uneven, crossed, tibble, file = file("lists.RData"))

euro <- c("5 \x80", "\x93caf\xe9\x94\x81")
Encoding(euro) <- "latin1"
survey <- data.frame(euro = c(euro, "a"))
survey$code <- haven::labelled_spss(c(1, 99, 2), c(refused = 99), na_values = 99)
survey$range <- haven::labelled_spss(c(97L, 3L, 90L), na_range = c(90, Inf))
survey$text <- haven::labelled_spss(c("a", "b", "x"), na_values = "x")
survey$kept <- haven::labelled(c(1, 99, 2), c(refused = 99))
saveRDS(survey, file("survey.rds"))

# Byte code may hold a whole function as a constant, as the methods of a Reference Class do.
inner <- compiler::cmpfun(function(x) x + 1)
outer <- compiler::cmpfun(eval(bquote(function(x) .(inner)(x))))
save(outer, tibble, file = file("nested_code.RData"))
save(outer, tibble, file = file("nested_code_ascii.RData"), ascii = TRUE, compress = TRUE)

# R keeps these in compact forms. Reading them would expand them, so each use makes them anew.
compact <- function() list(
  falling = 5:1, real = as.numeric(2:4), sorted = sort(c(2.5, 1)),
  from_integers = as.character(c(1L, NA, 100000L, 123456L)),
  from_doubles = as.character(c(0.1 + 0.2, 1e5, 1 / 3, NA, 1e-5, 1e15, -Inf))
)
saveRDS(compact(), file("compact.rds"))

# A fit made in a function carries that function's variables, promises and enclosures.
fit_inside <- function(data, unused = stop("this must never run"), ...) {
  in_base <- function(x) x
  environment(in_base) <- .BaseNamespaceEnv
  helpers <- list(as.environment("package:stats"), sum)
  fit <- plsr(y ~ poly(x1, 2) + log(x2), ncomp = 2, data = data)
  fit$fit.time <- 0
  fit
}
fit <- fit_inside(MASS::cement)
suppressWarnings(saveRDS(fit, file("mvr.rds")))
spline <- smooth.spline(MASS::cement$x2, MASS::cement$y, df = 4)
saveRDS(spline, file("spline.rds"))
saveRDS(reformulate(paste0("x", 1:3000), "y"), file("long_formula.rds"), compress = "xz")

write_reference("r_files", list(
  compact = compact()[c("from_integers", "from_doubles")],
  declared_missing = lapply(survey[c("code", "range", "text", "kept")], is.na),
  mvr_coefficients = fit$coefficients[, 1, ], spline_df = spline$df
), c("pls", "MASS", "haven"))
