// Slices, multiple indexes, aliasing and compound assignment: 21 coordinates.
transformed data {
  array[3] int order = {3, 1, 1};
  array[2, 2] int grid = {{1, 2}, {3, 1}};
}
parameters {
  matrix[3, 3] m;
  array[2, 2] vector[3] a;
}
model {
  matrix[3, 3] w = m;
  w[2:3, 1:2] = w[1:2, 2:3];
  w[order[1:2]] += w[2:, :];
  w[:, 1] .*= a[2, 1];
  w[1] /= 2;
  w *= m';
  vector[3] v = a[1, 2];
  v[order] = v + w[order, 2];
  v[2:] = v[:2];
  v -= add_diag(m, 3) \ a[2, 2, order];
  array[2] vector[2] b = a[:, 2, grid[2]];
  b[1][2] = -b[2, 1] ^ 2 + sum(v[3:2]);
  for (row in a) for (column in row) target += sin(column[grid[1, 2]]);
  real k = 0;
  for (entry in w) {
    k += 1;
    target += cos(k) * entry;
  }
  target += [1, 2, 3] * v + b[1]' * b[2] + 2 ^ -v[1] + 7 %/% 2 * 1e-1;
  target += sin(a[1, :, 3]);
}
