# Formulas of times in a zone, across the night in which New York's clocks go forward.

source("validation/common.R")
# R reads text in the zone of its session, and pcrpls in that of the column.
Sys.setenv(TZ = "America/New_York")

hours <- c(0, 1, 5, 6, 7, 23, 24, 25, 26, 30, 47, 55)
data <- data.frame(t = as.POSIXct("2020-03-07", tz = "America/New_York") + 3600 * hours)
data$end <- data$t + 3600 * (2 + seq_along(hours) / 4)
terms <- c(
  'I(t >= "2020-03-07 06:00")', 'I("2020-03-08 03:00" > t)', 'I(t == "2020-03-08")',
  'I(t < as.POSIXct("2020-03-08 07:00"))', 'I(t < as.POSIXct("2020-03-08 07:00", tz = "UTC"))',
  'I(t %in% as.POSIXct(c("2020-03-07 05:00", "2020-03-08 03:00")))',
  'cut(t, as.POSIXct(c("2020-03-07 00:00", "2020-03-07 06:00", "2020-03-10 00:00")))',
  'cut(t, "DSTday")', "cut(t, 3)", "factor(t)", "as.Date(t)", 'as.Date(t, tz = "Asia/Tokyo")',
  'difftime(end, t, units = "hours")', "difftime(end, t)", 'difftime(t, min(t), units = "days")',
  'difftime(t, "2020-03-07 01:00", units = "min")',
  'I(t + 3600 > "2020-03-08")', 'I(t > as.POSIXct("2020-03-07") + 5.5 * 3600)',
  "I(t - 7200 >= min(t) + 1)", 'pmin(t, as.POSIXct("2020-03-07 06:00"))',
  'I(pmax(t, "2020-03-07 06:00") > "2020-03-07 06:30")',
  'cut(t, c(min(t), as.POSIXct("2020-03-07 06:00"), max(t) + 1))', 'cut(t + 3600, "DSTday")',
  'cut(t, seq(as.POSIXct("2020-03-07"), as.POSIXct("2020-03-10"), by = "DSTday"))',
  'I(t > seq(as.POSIXct("2019-12-31"), as.POSIXct("2020-04-01"), by = "month")[3] + 5 * 86400)',
  'cut(t, seq(min(t), max(t) + 86400, by = 86400))',
  'as.numeric(end - t, units = "mins")', 'as.numeric(t - min(t), units = "days")',
  'as.numeric(difftime(end, t), units = "days")'
)
cases <- lapply(terms, function(term) {
  x <- model.matrix(as.formula(paste("~", term)), data)[, -1, drop = FALSE]
  list(term = term, names = I(colnames(x)), x = unname(x))
})
write_reference("times", c(lapply(data, as.numeric), list(cases = cases)))
