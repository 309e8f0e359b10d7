// Many kinds of variable, with enough data to be nearly normal when unconstrained.
data {
  int N;
  vector[N] x;
  array[N] int y;
  array[3] int counts;
}
transformed data {
  vector[N] centred;
  profile("centring") {
    centred = x - mean(x);
  }
}
parameters {
  tuple(real, real<lower=0>) line;
  simplex[3] share;
  array[2] matrix[1, 2] m;
  cov_matrix[2] spread;
}
transformed parameters {
  real top = exp(line.1 + line.2);
}
model {
  profile("counts") {
    target += poisson_log_lpmf(y | line.1 + line.2 * centred);
    target += multinomial_lpmf(counts | share);
  }
  for (i in 1 : 2) {
    target += normal_lpdf(m[i, 1] | [i, -3 * i], i);
  }
  target += wishart_lpdf(spread | 200, [[1, 0.2], [0.2, 2]] / 200);
}
generated quantities {
  int next;
  complex z = to_complex(m[1, 1, 2], share[3]);
  profile("drawing") {
    next = poisson_rng(top);
  }
}
