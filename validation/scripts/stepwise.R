# R's update of formulas, drop1, add1, step, and boot's bootstrap.
source("validation/common.R")

data <- ISLR2::Credit[1:60, ]
data$high <- as.numeric(data$Balance > 400)
data$Twice <- 2 * data$Age
data$Holed <- replace(data$Income, c(3, 17), NA)

changes <- list(
  c("Balance ~ Age + Income", ". ~ . - Age"),
  c("Balance ~ Age * Student", ". ~ . - Age:Student + Income"),
  c("Balance ~ Age + Income", "log(. + 1) ~ ."),
  c("Balance ~ Age + Income", "~ .^2"),
  c("Balance ~ Age + Income - 1", ". ~ . * Student"),
  c("Balance ~ Age - 1", ". ~ . + 1"),
  c("Balance ~ Age", ". ~ log(.)"),
  c("Balance ~ Age", ". ~ . - Age"),
  c("Balance ~ Age + offset(Income)", "Limit ~ Cards + ."),
  c("Balance ~ Age + Cards + offset(Income)", "~ .^2"),
  c("Balance ~ Age + offset(Income)", ". ~ . * Student"),
  c("Balance ~ Age + offset(Income)", ". ~ Cards"),
  c("Balance ~ poly(Age, 2) + Region", ". ~ . - poly(Age, 2) + I(Age^2)")
)
formulas <- lapply(changes, function(case) {
  c(case, deparse1(update(as.formula(case[1]), as.formula(case[2]))))
})

table_of <- function(table) {
  list(rows = I(rownames(table)), columns = names(table), values = unname(as.matrix(table)))
}
models <- list(
  weighted = quote(lm(Balance ~ Holed + Region * Student + poly(Age, 2), data, weights = Cards)),
  aliased = quote(lm(Balance ~ Age + Twice + Own + Limit + offset(Income), data)),
  interaction_first = quote(lm(Balance ~ Limit:Student + Student + Limit + Age, data)),
  no_intercept = quote(lm(Balance ~ 0 + Region + Own + Limit, data)),
  binomial = quote(glm(high ~ Holed + Region + Age * Own, binomial, data)),
  poisson = quote(glm(Cards ~ Income + Own + Region + offset(log(Age)), poisson, data)),
  gaussian = quote(glm(Balance ~ Income + Age + Limit, gaussian, data, weights = Cards)),
  Gamma = quote(glm(Limit ~ Income + Age + Region, Gamma("log"), data))
)
more <- ~ . + Education * Married
tests <- lapply(models, function(call) {
  fit <- eval(call)
  kinds <- if (inherits(fit, "glm")) c("F", "LRT") else c("F", "Chisq")
  # add1 loses an interaction whose label changes when the formula is simplified.
  tidied <- update(fit, . ~ .)
  searches <- list(
    backward = step(fit, trace = 0),
    both = step(fit, more, trace = 0),
    bic = step(fit, list(lower = ~1, upper = ~ . + Education + Student), trace = 0, k = 4)
  )
  suppressWarnings(list(
    drop1 = lapply(setNames(kinds, c("F", "LRT")), function(k) table_of(drop1(fit, test = k))),
    add1 = lapply(setNames(kinds, c("F", "LRT")), function(k) table_of(add1(tidied, more, test = k))),
    step = lapply(searches, function(found) {
      list(
        formula = deparse1(formula(found)), coef = I(unname(coef(found))),
        steps = I(as.character(found$anova$Step)), values = unname(as.matrix(found$anova[-1]))
      )
    })
  ))
})
start <- lm(Balance ~ 1, data)
forward <- step(start, ~ (Income + Limit + Student + Age)^2, direction = "forward", trace = 0)

resampled <- function(fit, refit) {
  x <- model.matrix(fit)
  set.seed(5)
  boot::boot(data, function(d, rows) refit(x[rows, ], d[rows, ]), R = 12)$t
}
data <- ISLR2::Credit[1:60, ]
set.seed(2)
whole <- boot::boot(data, function(d, rows) coef(lm(Balance ~ Income, d[rows, ])), R = 150)
bootstrap <- list(
  limits = t(sapply(1:2, function(j) boot::boot.ci(whole, 0.9, "perc", index = j)$percent[4:5])),
  errors = apply(whole$t, 2, sd),
  ols = resampled(
    lm(Balance ~ poly(Income, 2) + Own, data),
    function(x, d) lm.wfit(x, d$Balance, d$Cards, offset = d$Age)$coefficients
  ),
  glm = resampled(
    lm(Cards ~ Income + Own, data),
    function(x, d) glm.fit(x, d$Cards, offset = log(d$Age), family = poisson())$coefficients
  ),
  plsr = resampled(lm(Balance ~ Income + Limit + Age, data), function(x, d) {
    fit <- pls::plsr(d$Balance ~ x[, -1], ncomp = 2, scale = TRUE)
    coef(fit, intercept = TRUE) / c(1, fit$scale)
  })
)

write_reference(
  "stepwise",
  list(formulas = formulas, tests = tests, forward = deparse1(formula(forward)), bootstrap = bootstrap),
  c("boot", "ISLR2", "pls")
)
