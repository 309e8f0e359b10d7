// Branches, loops and calls that depend on the parameters: 4 coordinates.
functions {
  real halve(real x, int n) { return n == 0 ? x : halve(x / 2 + sin(x), n - 1); }
  real pick(real x) { if (x > 0.3) return x ^ 2; else if (x < -0.3) return exp(x); return -x; }
  vector pick(vector x) { return x[1] > x[2] ? x : reverse(x); }
  real newton(real c) {
    real x = c;
    while (abs(x * x - c) > 1e-3) x = (x + c / x) / 2;
    return x;
  }
  real tilted_lpdf(real y, real s) { return -abs(y - s) ^ 1.5; }
  void penalty_lp(real x) { target += -x ^ 4; }
  real shifted_jacobian(real x) { jacobian += x; return exp(x) + 1; }
  tuple(real, int) largest(vector v) { int k = sort_indices_desc(v)[1]; return (v[k], k); }
}
parameters { vector[4] x; }
transformed parameters {
  real y = shifted_jacobian(x[1]);
  jacobian += -x[2] ^ 2;
}
model {
  profile("all") {
    target += halve(x[1], 5) + pick(x[2]) + pick(x[3:4])[1] + newton(y * 7);
  }
  x[3] ~ tilted(x[4]);
  penalty_lp(x[2]);
  real top;
  int where;
  (top, where) = largest(x);
  target += top * where;
  for (v in x) {
    if (v < -0.4) continue;
    if (v > 0.8) break;
    target += v ^ 3 * (v > 0 && x[1] != 0 || !(x[2] <= 0));
  }
  if (y < 0) reject("impossible: ", y);
  target += 0.1 * target();
}
