// Every constrained type: 84 coordinates.
parameters {
  real<lower=-1> a;
  real<upper=a> b;
  vector<lower=[b, 0]', upper=[a, 2]'>[2] c;
  row_vector<offset=a, multiplier=exp(b)>[2] d;
  array[2] matrix<lower=0, upper=positive_infinity()>[1, 2] e1;
  array[2] simplex[3] f;
  unit_vector[3] g;
  ordered[3] h;
  positive_ordered[2] i;
  sum_to_zero_vector[4] j;
  sum_to_zero_matrix[3, 3] k;
  column_stochastic_matrix[3, 2] l;
  row_stochastic_matrix[2, 3] m;
  cholesky_factor_corr[4] n;
  cholesky_factor_cov[3, 2] o;
  corr_matrix[4] p;
  cov_matrix[3] q;
  complex r;
  complex_vector[2] s;
  complex_matrix[2, 2] t;
  array[2] tuple(real<lower=0>, simplex[3]) u;
  tuple(real, tuple(array[2] real<upper=0>, real)) v;
}
model {
  array[13] vector[2] pairs = {c, d', e1[2][1]', f[2, 2:], g[:2], h[2:], i, j[3:], get_imag(s), get_real(t)[2]', u[2].2[:2],
                               to_vector(v.2.1), [abs(r) * u[1].1, v.1 * v.2.2]'};
  for (z in 1:13) target += sin(z + pairs[z, 1]) * pairs[z, 2];
  vector[9 + 6 + 6 + 16 + 6 + 16 + 9] flat = append_row(append_row(append_row(to_vector(k), to_vector(l)), append_row(to_vector(m), to_vector(n))),
                                                        append_row(append_row(to_vector(o), to_vector(p)), to_vector(q)));
  target += dot_product(flat, cos(linspaced_vector(68, 1, 68)));
}
