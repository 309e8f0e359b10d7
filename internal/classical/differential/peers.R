# Fits the problems on standard input, a line of JSON each, by lm, gls or glm, for problems.py.
library(jsonlite)

table_of <- function(text) {
  d <- read.csv(text = text, na.strings = "")
  for (name in intersect(c("g", "h"), names(d))) d[[name]] <- ifelse(is.na(d[[name]]), NA, paste0("=", d[[name]]))
  d$time <- seq_len(nrow(d))
  d
}

parameters <- function(coefficients) {
  names <- ifelse(rownames(coefficients) == "(Intercept)", "intercept", paste0("b[", rownames(coefficients), "]"))
  setNames(lapply(seq_along(names), function(i) unname(coefficients[i, 1:2])), names)
}

fit <- function(p) {
  d <- table_of(p$table); new <- table_of(p$new); f <- as.formula(p$r)
  if (!p$weighted) d$w <- new$w <- 1
  d <- d[complete.cases(d[c(all.vars(f), "w")]) & d$w > 0, ]
  if ("n" %in% all.vars(f)) d <- d[d$n > 0, ]
  if (p$peer == "lm") {
    m <- lm(f, d, weights = w)
    at <- predict(m, new, interval = "prediction", level = 0.9, weights = new$w, rankdeficient = "NA")
    return(list(parameters = parameters(coef(summary(m))), metrics = list(rss = deviance(m), log_likelihood = c(logLik(m))),
                columns = list(prediction = at[, 1], q5 = at[, 2], q95 = at[, 3])))
  }
  if (p$peer == "gls") {
    d$v <- 1 / d$w
    d[c("g", "h")] <- lapply(d[c("g", "h")], factor)
    m <- nlme::gls(f, d, nlme::corAR1(p$rho, ~time, fixed = TRUE), nlme::varFixed(~v))
    plain <- lm(f, d)  # predict.gls needs every level among the new rows
    plain$coefficients <- coef(m)
    return(list(parameters = parameters(coef(summary(m))), columns = list(prediction = unname(predict(plain, new)))))
  }
  control <- glm.control(1e-14, 500)
  family <- if (p$family == "negbinomial") "poisson" else sub("gamma", "Gamma", p$family)
  m <- glm(f, get(family)(link = p$link), d, weights = w, control = control)
  if (p$family == "negbinomial" && sum(d$w * ((d$y - fitted(m))^2 - d$y)) > 0) {  # else the shape is infinite
    m <- MASS::glm.nb(f, d, weights = w, control = glm.control(1e-11, 500))
  }
  mu <- fitted(m)
  if (family %in% c("binomial", "poisson") && (min(mu) < 1e-9 || family == "binomial" && max(mu) > 1 - 1e-9) && max(sqrt(diag(vcov(m))), na.rm = TRUE) > 100) {
    return(list(refused = "the likelihood has no maximum"))
  }
  if (!m$converged || m$boundary) return(list(skipped = "R does not converge"))
  at <- predict(m, new, type = "response", se.fit = TRUE)
  # predict.glm cannot leave out what is not estimable, which predict.lm can.
  known <- ifelse(is.na(predict.lm(m, new, rankdeficient = "NA")) | family == "Gamma" & at$fit < 0, NA, if (p$counts) new$n else 1)
  list(parameters = parameters(coef(summary(m))), metrics = list(deviance = deviance(m)),
       columns = list(prediction = at$fit * known, sd = at$se.fit * known))
}

for (line in readLines("stdin")) {
  result <- tryCatch(suppressWarnings(fit(fromJSON(line))), error = function(e) list(skipped = paste("R fails:", conditionMessage(e))))
  cat(toJSON(result, auto_unbox = TRUE, digits = I(10), na = "null"), "\n")
}
