# Records what marginaleffects and emmeans give, in effects.json. Run it from this folder,
# with occam on the PATH. A Bayesian case keeps its few draws, which brms is handed as its own.
suppressMessages({library(brms); library(marginaleffects); library(emmeans); library(jsonlite)})
invisible(Sys.setlocale("LC_COLLATE", "C"))
options(marginaleffects_posterior_center = "mean", marginaleffects_safe = FALSE)
path <- function(name) file.path("../../testdata/data", paste0(name, ".csv"))
cases <- list()

# order names the columns that sort the lines as occam does.
ask <- function(question, changes, r, order = NULL) {
  r <- as.data.frame(r)
  if (!is.null(order)) r <- r[do.call(base::order, unname(r[order])), ]
  list(question = question, changes = changes, estimate = I(r$estimate), se = if (!is.null(r$std.error)) I(r$std.error))
}
none <- setNames(list(), character())
at <- function(column, ...) list(list(Column = column, Values = I(as.character(c(...)))))
of <- function(column) list(list(Column = column))
em <- function(e) { s <- summary(e); data.frame(estimate = s[[attr(s, "estName")]], std.error = s$SE) }

classical <- function(kind, formula, table, family, model, asks, link = "") {
  d <<- read.csv(path(table), stringsAsFactors = TRUE)
  cases[[length(cases) + 1]] <<- list(kind = kind, formula = formula, table = table, family = family, link = link, asks = asks(model(d), d))
}
tight <- glm.control(epsilon = 1e-14, maxit = 200)
# Richardson's derivatives, since the default forward differences leave errors over 1e-6.
fine <- function(f) function(...) f(..., numderiv = list("richardson", eps = 1e-3, d = 1e-3))
P <- fine(avg_predictions); C <- fine(avg_comparisons)
S <- function(...) fine(avg_slopes)(..., eps = 1e-4)

classical("ols", "breaks ~ wool * tension", "warpbreaks", "", function(d) lm(breaks ~ wool * tension, d), function(m, d) list(
  ask(list(Balanced = TRUE, By = I("tension")), NULL, em(emmeans(m, "tension"))),
  ask(list(Balanced = TRUE), list(Of = of("tension"), Pairwise = TRUE), em(contrast(emmeans(m, "tension"), "revpairwise"))),
  ask(list(By = I("wool")), list(Contrasts = I("tight = (high + medium) / 2 - low")), em(contrast(emmeans(m, "tension", by = "wool"), list(c(0.5, -1, 0.5))))),
  ask(list(By = I("wool")), list(Of = of("tension"), CompareBy = TRUE), em(contrast(emmeans(m, c("tension", "wool")), interaction = c("trt.vs.ctrl", "revpairwise"))))))
classical("ols", "mpg ~ poly(wt, 2) * am + log(hp) + factor(cyl)", "mtcars", "", function(d) lm(mpg ~ poly(wt, 2) * am + log(hp) + factor(cyl), d), function(m, d) list(
  ask(none, none, S(m, variables = c("wt", "am", "hp", "cyl")) |> transform(k = match(term, c("wt", "am", "hp", "cyl"))), "k"),
  ask(list(Balanced = TRUE, By = I("cyl")), NULL, em(emmeans(m, "cyl"))),
  ask(list(RowWeights = "disp", At = at("wt", 2, 3)), NULL, P(m, variables = list(wt = 2:3), wts = "disp", newdata = d))))
classical("glm", "am ~ wt + hp", "mtcars", "binomial", function(d) glm(am ~ wt + hp, binomial, d, control = tight), function(m, d) list(
  ask(none, NULL, P(m)),
  ask(none, list(Of = of("wt")), S(m, variables = "wt")),
  ask(none, list(Of = at("wt", 2.5, 3), As = "ratio"), C(m, variables = list(wt = c(2.5, 3)), comparison = "ratioavg")),
  ask(list(Link = TRUE, By = I("cyl")), NULL, P(m, type = "link", by = "cyl", newdata = d), "cyl")))
classical("glm", "incidence | trials(size) ~ factor(period)", "cbpp", "binomial", link = "cloglog",
  function(d) glm(cbind(incidence, size - incidence) ~ factor(period), binomial("cloglog"), d, control = tight), function(m, d) list(
  ask(list(By = I("period")), NULL, P(m, by = "period"), "period"),
  ask(none, list(As = "odds-ratio"), C(m, comparison = function(hi, lo) mean(hi) / (1 - mean(hi)) / (mean(lo) / (1 - mean(lo)))))))
classical("glm", "count ~ trt * age + offset(log(base))", "epilepsy", "poisson", function(d) glm(count ~ trt * age + offset(log(base)), poisson, d, control = tight), function(m, d) list(
  ask(none, list(Of = of("trt")), C(m, variables = "trt")),
  ask(list(By = I("trt")), list(Of = of("age")), S(m, variables = "age", by = "trt"), "trt"),
  ask(list(Balanced = TRUE, By = I("trt")), NULL, em(emmeans(regrid(ref_grid(m)), "trt")))))
classical("glm", "volume ~ girth + height", "trees", "gamma", link = "inverse", function(d) glm(volume ~ girth + height, Gamma, d, control = tight), function(m, d) list(
  ask(none, none, S(m)), ask(list(At = at("height", 70, 80)), NULL, P(m, variables = list(height = c(70, 80))))))

# brms names a variable as its Stan code does.
renamed <- function(names, classes) {
  names <- gsub("intercept", "Intercept", names)
  for (class in classes) names <- sub(paste0("^Intercept\\[", class, "\\]"), paste0("b_mu", class, "_Intercept"), sub(paste0("^b\\[", class, ":"), paste0("b_mu", class, "["), names))
  cuts <- grep("^threshold", names)
  names[cuts] <- paste0("b_Intercept<", seq_along(cuts), ">")
  names <- sub("^r\\[(\\w+)=(\\w+):(\\w+)\\]", "r_\\1<\\2,\\3>", names)
  names <- sub("^sd\\[(\\w+):(\\w+)\\]", "sd_\\1__\\2", names)
  names <- sub("^cor\\[(\\w+):(\\w+),(\\w+)\\]", "cor_\\1__\\2__\\3", names)
  names <- sub("^Intercept(_\\w+)?$", "b\\1_Intercept", names)
  chartr("<>", "[]", gsub("=", "", sub("\\[(.*)\\]", "_\\1", names)))
}
bayesian <- function(formula, table, family, asks, brms_formula = as.formula(formula), brms_family = family, classes = NULL) {
  d <<- read.csv(path(table), stringsAsFactors = TRUE)
  saved <- tempfile(fileext = ".occam")
  system2("occam", c("fit", shQuote(formula), path(table), "--family", family, "--chains 1 --draws 4 --warmup 150 --no-loo --no-evidence -o", saved), stdout = FALSE, stderr = FALSE)
  draws <- signif(read.csv(text = system2("occam", c("draws", saved), stdout = TRUE), check.names = FALSE)[-(1:2)], 3)
  m <- brm(brms_formula, d, family = brms_family, empty = TRUE)
  own <- setNames(as.list(draws), renamed(names(draws), classes))
  m$fit <- new("stanfit", mode = 0L, sim = list(samples = list(own), chains = 1, iter = 4, warmup = 0, thin = 1, n_save = 4, warmup2 = 0,
    fnames_oi = names(own), pars_oi = names(own), dims_oi = lapply(own, function(x) numeric()), permutation = list(1:4)))
  cases[[length(cases) + 1]] <<- list(kind = "formula", formula = formula, table = table, family = family, draws = as.list(draws), asks = asks(m, d))
}
P <- avg_predictions; C <- avg_comparisons; S <- function(...) avg_slopes(..., eps = 1e-4)
loadNamespace("rstan") |> invisible()
plain <- function(x) data.frame(estimate = x)
over <- function(f, sd) integrate(function(z) f(sd * z) * dnorm(z), -12, 12, rel.tol = 1e-11)$value

bayesian("reaction ~ days + (days | subject)", "sleepstudy", "gaussian", function(m, d) list(
  ask(list(By = I("subject")), none, S(m, variables = "days", by = "subject"), "subject"),
  ask(list(Groups = "zero", At = at("days", 0, 9)), NULL, P(m, variables = list(days = c(0, 9)), re_formula = NA))))
bayesian("count ~ z_base * trt + (1 + z_age | visit) + (1 | patient)", "epilepsy", "poisson", function(m, d) {
  x <- as.data.frame(m)
  typical <- posterior_epred(m, re_formula = NA)
  variance <- x$sd_patient__Intercept^2 + x$sd_visit__Intercept^2 + outer(x$sd_visit__z_age^2, d$z_age^2) +
    2 * outer(x$cor_visit__Intercept__z_age * x$sd_visit__Intercept * x$sd_visit__z_age, d$z_age)
  list(ask(none, NULL, P(m)), ask(list(Groups = "zero"), NULL, P(m, re_formula = NA)),
    ask(list(Groups = "average"), NULL, plain(mean(typical * exp(variance / 2)))),
    ask(none, list(Of = of("trt"), As = "ratio"), C(m, variables = "trt", comparison = "ratioavg")),
    ask(list(By = I("trt")), list(Of = of("z_base"), CompareBy = TRUE), S(m, variables = "z_base", by = "trt", hypothesis = ~pairwise)),
    ask(list(Balanced = TRUE, Link = TRUE, By = I("trt")), NULL, plain(colMeans(as.matrix(as.mcmc.emmGrid(emmeans(m, "trt")))))))
})
bayesian("incidence | trials(size) ~ period + (1 | herd)", "cbpp", "binomial", function(m, d) {
  d$size <- 1
  d <<- d
  eta <- posterior_linpred(m, newdata = d, re_formula = NA)
  sd <- as.data.frame(m)$sd_herd__Intercept
  list(ask(none, none, S(m, variables = "period", newdata = d)),
    ask(list(Groups = "average"), NULL, plain(mean(mapply(function(e, s) over(function(u) plogis(e + u), s), eta, sd)))))
})
bayesian("rating ~ period + carry + treat", "inhaler", "cumulative", function(m, d) list(
  ask(none, NULL, P(m)), ask(none, list(Of = at("treat", -0.5, 0.5)), C(m, variables = list(treat = c(-0.5, 0.5))))))
bayesian("tension ~ breaks + wool", "warpbreaks", "categorical", classes = c("low", "medium"), function(m, d) list(
  ask(list(By = I("wool")), NULL, P(m, by = "wool"), c("wool", "group")), ask(none, list(Of = of("breaks")), S(m, variables = "breaks"))))
bayesian("count ~ trt + z_age; zi ~ z_age", "epilepsy", "zero_inflated_negbinomial", brms_formula = bf(count ~ trt + z_age, zi ~ z_age), function(m, d) list(
  ask(none, none, S(m))))
bayesian("log(volume) ~ girth; sigma ~ height", "trees", "gaussian", brms_formula = bf(volume ~ girth, sigma ~ height), brms_family = "lognormal", function(m, d) list(
  ask(none, NULL, P(m)), ask(none, none, S(m, variables = c("girth", "height")))))
bayesian("time | cens(censored) ~ age + sex", "kidney", "weibull", function(m, d) {
  shape <- as.data.frame(m)$shape
  lasts <- function(sex, t) {
    d$sex <- sex
    scale <- posterior_epred(m, newdata = d) / gamma(1 + 1 / shape)
    sapply(t, function(t) mean(pweibull(t, shape, scale, lower.tail = FALSE)))
  }
  area <- function(sex) integrate(function(t) lasts(sex, t), 0, 365, rel.tol = 1e-10)$value
  list(ask(none, list(Of = of("sex")), C(m, variables = "sex")),
    ask(list(At = at("sex", "female", "male"), SurvivalAt = c(0, 30, 200)), NULL, plain(c(lasts("female", c(0, 30, 200)), lasts("male", c(0, 30, 200))))),
    ask(list(RestrictedMean = 365), list(Of = of("sex")), plain(area("male") - area("female"))))
})
writeLines(c("[", paste(sapply(cases, toJSON, auto_unbox = TRUE, digits = 12, null = "null"), collapse = ",\n"), "]"), "effects.json")
