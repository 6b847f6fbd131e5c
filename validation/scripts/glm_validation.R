# Cross-validation of glm: boot's leave-one-out, and plain refits on given folds.
source("validation/common.R")

data <- ISLR2::Credit[1:60, ]
data$high <- as.numeric(data$Balance > 400)
data$others <- 9 - data$Cards
calls <- list(
  gaussian = list(Balance ~ Income + Student, gaussian()),
  binomial = list(high ~ Income + Age, binomial()),
  trials = list(cbind(Cards, others) ~ Income + Age, binomial()),
  poisson = list(Cards ~ Income + offset(log(Age)), poisson()),
  Gamma = list(Limit ~ Income + Married, Gamma("log"))
)
folds <- seq_len(nrow(data)) %% 4
values <- lapply(calls, function(call) {
  fit <- do.call(glm, list(call[[1]], call[[2]], quote(data)))
  means <- numeric(nrow(data))
  for (k in 0:3) {
    part <- glm(call[[1]], call[[2]], data[folds != k, ])
    means[folds == k] <- predict(part, data[folds == k, ], type = "response")
  }
  w <- fit$prior.weights
  deviance <- sum(call[[2]]$dev.resids(fit$y, means, w)) / sum(w)
  list(loo = boot::cv.glm(data, fit)$delta[1], means = means, deviance = deviance)
})
write_reference("glm_validation", values, c("boot", "ISLR2"))
