// Truncation of every form: 5 coordinates. CmdStan drops the constants of ~, so these have none.
functions {
  real wait_lpdf(real y, real rate) { return log(rate) - rate * y; }
  real wait_lcdf(real y, real rate) { return log1m_exp(-rate * y); }
  real wait_lccdf(real y, real rate) { return -rate * y; }
}
parameters {
  real mu;
  real<lower=0> rate;
  vector<lower=0.5, upper=3>[3] y;
}
model {
  y[1] ~ logistic(mu, rate) T[0.5, 3];
  y ~ logistic(mu, rate) T[0.2, ];
  y ~ gumbel(mu * [1, 2, 3]', rate) T[, 4];
  y[2] ~ exponential(rate * y) T[y[2] / 2, y[2] + 1];
  y[3] ~ wait(rate) T[0.1, 5];
  1 ~ poisson(rate) T[1, ];
  {0, 1, 1} ~ poisson(rate) T[0, 3];
}
