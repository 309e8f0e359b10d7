// fold weighs each number of a container differently, and sums them.
real fold(real x) { return x; }
real fold(complex z) { return get_real(z) + 0.7 * get_imag(z); }
real fold(vector v) { real s = 0; for (i in 1:rows(v)) s += cos(i) * v[i]; return s; }
real fold(row_vector v) { return 0.9 * fold(v'); }
real fold(array[] real v) { return 0.8 * fold(to_vector(v)); }
real fold(array[] int v) { return 0.6 * fold(to_vector(v)); }
real fold(matrix m) { return fold(to_vector(m)) + rows(m); }
real fold(array[,] real m) { return 0.8 * fold(to_matrix(m)); }
real fold(array[] vector a) { real s = 0; for (i in 1:size(a)) s += sin(i) * fold(a[i]); return s; }
real fold(array[] row_vector a) { real s = 0; for (i in 1:size(a)) s += sin(i) * fold(a[i]); return s; }
real fold(array[] matrix a) { real s = 0; for (i in 1:size(a)) s += sin(i) * fold(a[i]); return s; }
real fold(complex_vector v) { return fold(get_real(v)) + 0.7 * fold(get_imag(v)); }
real fold(complex_row_vector v) { return fold(get_real(v)) + 0.7 * fold(get_imag(v)); }
real fold(complex_matrix m) { return fold(get_real(m)) + 0.7 * fold(get_imag(m)); }

matrix spd(matrix a) { return add_diag(tcrossprod(a), 1.0); }
matrix chol(matrix a) { return cholesky_decompose(spd(a)); }
matrix unit_diagonal(matrix s) { return quad_form_diag(s, inv_sqrt(diagonal(s))); }
matrix corr(matrix a) { return symmetrize_from_lower_tri(unit_diagonal(spd(a))); }
matrix stochastic(matrix a) { return diag_pre_multiply(inv(exp(a) * ones_vector(cols(a))), exp(a)); }

vector decay(real t, vector y, real k) { return -k * y; }
array[] real old_decay(real t, array[] real y, array[] real k, data array[] real r, data array[] int n) { return {-k[1] * y[1]}; }
vector spring(real t, vector y, real w) { return [y[2], -w * w * y[1]]'; }
vector stiff(real t, vector y, real k) { return [-1e5 * y[1], 1e5 * y[1] - k * y[2]]'; }
vector residual(real t, vector y, vector slope, real k) { return [slope[1] + k * y[1], y[1] + y[2] - 1]'; }
vector cube(vector y, real c) { return y .* y .* y - c; }
vector old_cube(vector y, vector c, data array[] real r, data array[] int n) { return y .* y .* y - c; }
real gamma_kernel(real x, real xc, array[] real p, data array[] real r, data array[] int n) { return x ^ (p[1] - 1) * exp(-p[2] * x); }
real slice_sum(array[] real y, int start, int end, real s) { return normal_lpdf(y | start + 0 * end - start, s); }
vector shard(vector both, vector own, data array[] real r, data array[] int n) { return both * own[1] + r[1] * n[1]; }
