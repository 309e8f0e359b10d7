data {
  int<lower=1> J;
  array[J] int<lower=0> tumours, rats;
}
parameters {
  real u; // log(a / b)
  real v; // log(a + b)
  vector<lower=0, upper=1>[J] theta;
}
model {
  real a = exp(v) * inv_logit(u), b = exp(v) * inv_logit(-u);
  target += -2.5 * v + log(a) + log(b); // the prior (a + b)^(-5/2), and its Jacobian
  theta ~ beta(a, b);
  tumours ~ binomial(rats, theta);
}
