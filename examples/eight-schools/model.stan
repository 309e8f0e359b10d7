// Eight schools each tried coaching for a test. How much did it help in each?
data {
  int<lower=1> schools;
  vector[schools] gain;                    // the estimated gain in score
  vector<lower=0>[schools] standard_error;
}
parameters {
  real mu;                                 // the typical effect
  real<lower=0> tau;                       // how much the schools differ
  vector<offset=mu, multiplier=tau>[schools] effect;
}
model {
  mu ~ normal(0, 10);
  tau ~ normal(0, 10);
  effect ~ normal(mu, tau);
  gain ~ normal(effect, standard_error);
}
