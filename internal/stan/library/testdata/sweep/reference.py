"""Stan's distributions in mpmath, from their definitions, at enough digits that nothing cancels."""
from mpmath import mp, mpf, exp, expm1, log, log1p, loggamma as lg, pi, sqrt
from mpmath.calculus.quadrature import GaussLegendre

mp.dps = 130
HALF = mpf(1) / 2
RULES = [GaussLegendre(mp).calc_nodes(degree, 450) for degree in (4, 5)]


def outwards(logf, start, side, width, length=mp.inf, fine=False):
    """log ∫ exp(logf) from start to one side, where it falls."""
    top, total, done = logf(start), 0, 0
    while done < length:
        width = min(width, length - done)
        panel = width / 2 * sum(w * exp(max(logf(start + side * (done + width * (1 + x) / 2)) - top, -999)) for x, w in RULES[fine])
        total, done = total + panel, done + width
        width = done
        if panel < 1e-40 * total:
            break
    return top + log(total)


def rest(logp):
    return log(-expm1(logp)) if logp > -1 else log1p(-exp(max(logp, -1e4)))


def lower(logp):
    return logp, rest(logp)


def upper(logp):
    return rest(logp), logp


def lbeta(a, b):
    return lg(a) + lg(b) - lg(a + b)


def choose(n, k):
    return lg(n + 1) - lg(k + 1) - lg(n - k + 1)


def softplus(t):
    return max(t, 0) + log1p(exp(-min(abs(t), 1e4)))


def normal(z):
    return -z * z / 2 - log(2 * pi) / 2


def Phi(z):
    if z < -1e4:
        return normal(z) - log(-z) + log(sum(mp.fac2(2 * k - 1) / (-z * z) ** k for k in range(16)))
    return log(mp.ncdf(z)) if z < 1 else rest(Phi(-z))


def gamma_tails(a, x):
    side = 1 if x > a + 0.7 else -1
    logp = outwards(lambda t: a * t - exp(t), log(x), side, 3 / (1 + abs(x - a) + sqrt(x)), fine=a < 1e-9) - lg(a)
    return upper(logp) if side > 0 else lower(logp)


def beta_tails(a, b, odds):
    side, x = 1 if odds > (a + 0.71) / (b + 0.73) else -1, odds / (1 + odds)
    width = 3 / (1 + abs(a - (a + b) * x) + sqrt((a + b) * x / (1 + odds)))
    logp = outwards(lambda t: a * t - (a + b) * log(1 + exp(t)), log(odds), side, width, fine=min(a, b) < 1e-9) - lbeta(a, b)
    return upper(logp) if side > 0 else lower(logp)


def student_tails(z, nu):
    logp = beta_tails(nu / 2, HALF, nu / z ** 2)[0] - log(2)
    return upper(logp) if z > 0 else lower(logp)


def skew_normal(z, alpha):
    return log(2) + normal(z) + Phi(alpha * z)


def skew_normal_tails(z, alpha):
    # Φ(z) − 2T(z, α), with Owen's integral taken from α to infinity.
    if z > 0:
        return skew_normal_tails(-z, -alpha)[::-1]
    a = abs(alpha)
    far = outwards(lambda x: -z * z * (1 + x * x) / 2 - log1p(x * x), a, 1, 1 / (z * z * a + abs(z) + 1 / (1 + a))) - log(pi)
    return lower(far if alpha > 0 else log(2) + Phi(z) + rest(far - log(2) - Phi(z)))


def von_mises(x, kappa):
    return kappa * mp.cos(x) - log(2 * pi * mp.besseli(0, kappa))


def von_mises_tails(x, kappa):
    logp = outwards(lambda t: kappa * mp.cos(t), abs(x), 1, 2 / (1 + kappa * abs(mp.sin(x)) + sqrt(kappa)), pi - abs(x)) + von_mises(0, kappa) - kappa
    return upper(logp) if x > 0 else lower(logp)


def delayed(z, rate):
    return rate * (rate / 2 - z) + Phi(z - rate)


def exp_mod_normal_tails(z, rate):
    below, late, above = Phi(z), delayed(z, rate), Phi(-z)
    logp = below + rest(late - below)
    return lower(logp) if logp < -1 else upper(late + softplus(above - late))


def laplace_tails(z, tau):
    return lower(log(tau) + 2 * (1 - tau) * z) if z < 0 else upper(log1p(-tau) - 2 * tau * z)


def summed(logf, ratio, k):
    term = total = mpf(1)
    for j in range(int(k)):
        term *= ratio(j)
        total += term
    return logf(0) + log(total)


def gamma(y, a, b):
    return a * log(b) - lg(a) + (a - 1) * log(y) - b * y


def inv_gamma(y, a, b):
    return gamma(1 / y, a, b) - 2 * log(y)


def beta(y, a, b):
    return (a - 1) * log(y) + (b - 1) * log1p(-y) - lbeta(a, b)


def neg_binomial(n, mu, phi):
    return choose(n + phi - 1, n) - n * log1p(phi / mu) - phi * log1p(mu / phi)


def beta_binomial(n, N, a, b):
    return choose(N, n) + lbeta(n + a, N - n + b) - lbeta(a, b)


def beta_binomial_tails(n, N, a, b):
    if b == 1 and N > 1e5:
        return lower(lg(n + 1 + a) + lg(N + 1) - lg(n + 1) - lg(N + 1 + a))
    below = lambda n, a, b: summed(lambda j: beta_binomial(j, N, a, b), lambda j: (N - j) * (j + a) / ((j + 1) * (N - j - 1 + b)), n)
    logp = below(n, a, b)
    return lower(logp) if logp < -1e-30 else upper(below(N - n - 1, b, a))


def beta_neg_binomial(n, r, a, b):
    return choose(n + r - 1, n) + lbeta(a + r, b + n) - lbeta(a, b)


def beta_neg_binomial_tails(n, r, a, b):
    if r == 1 and n > 1e5:
        return upper(lbeta(a, b + n + 1) - lbeta(a, b))
    logp = summed(lambda j: beta_neg_binomial(j, r, a, b), lambda j: (j + r) * (j + b) / ((j + 1) * (j + r + a + b)), n)
    if logp > -1e-60:
        raise ArithmeticError("the complement needs more digits")
    return lower(logp)


def located(density, tails):
    return lambda y, mu, s, *p: density((y - mu) / s, *p) - log(s), lambda y, mu, s, *p: tails((y - mu) / s, *p)


def hazard(logH):
    if logH > 690:
        raise ArithmeticError("beyond a float")
    return upper(-exp(logH))


# Each name has its log density, and its log CDF and complement or None.
FAMILIES = {
    "normal": located(normal, lambda z: (Phi(z), Phi(-z))),
    "std_normal": (normal, lambda z: (Phi(z), Phi(-z))),
    "student_t": (lambda y, nu, mu, s: -lbeta(nu / 2, HALF) - log(nu * s * s) / 2 - (nu + 1) / 2 * log1p(((y - mu) / s) ** 2 / nu),
                  lambda y, nu, mu, s: student_tails((y - mu) / s, nu)),
    "cauchy": located(lambda z: -log(pi * (1 + z * z)), lambda z: (upper if z > 0 else lower)(log(mp.atan2(1, abs(z)) / pi))),
    "logistic": located(lambda z: -softplus(z) - softplus(-z), lambda z: (-softplus(-z), -softplus(z))),
    "gumbel": located(lambda z: hazard(-z)[1] - z, lambda z: hazard(-z)[::-1]),
    "double_exponential": located(lambda z: -abs(z) - log(2), lambda z: laplace_tails(z, HALF)),
    "skew_double_exponential": located(lambda z, t: log(2 * t * (1 - t)) - 2 * z * (t - (z < 0)), laplace_tails),
    "exp_mod_normal": (lambda y, mu, s, l: log(l) + delayed((y - mu) / s, s * l), lambda y, mu, s, l: exp_mod_normal_tails((y - mu) / s, s * l)),
    "skew_normal": located(skew_normal, skew_normal_tails),
    "exponential": (lambda y, b: log(b) - b * y, lambda y, b: upper(-b * y)),
    "gamma": (gamma, lambda y, a, b: gamma_tails(a, b * y)),
    "chi_square": (lambda y, nu: gamma(y, nu / 2, HALF), lambda y, nu: gamma_tails(nu / 2, y / 2)),
    "inv_gamma": (inv_gamma, lambda y, a, b: gamma_tails(a, b / y)[::-1]),
    "inv_chi_square": (lambda y, nu: inv_gamma(y, nu / 2, HALF), lambda y, nu: gamma_tails(nu / 2, HALF / y)[::-1]),
    "scaled_inv_chi_square": (lambda y, nu, s: inv_gamma(y, nu / 2, nu * s * s / 2), lambda y, nu, s: gamma_tails(nu / 2, nu * s * s / 2 / y)[::-1]),
    "lognormal": (lambda y, mu, s: normal((log(y) - mu) / s) - log(s * y), lambda y, mu, s: (Phi((log(y) - mu) / s), Phi((mu - log(y)) / s))),
    "weibull": (lambda y, a, s: log(a / y) + a * log(y / s) + hazard(a * log(y / s))[1], lambda y, a, s: hazard(a * log(y / s))),
    "frechet": (lambda y, a, s: log(a / y) + a * log(s / y) + hazard(a * log(s / y))[1], lambda y, a, s: hazard(a * log(s / y))[::-1]),
    "rayleigh": (lambda y, s: log(y / s / s) - (y / s) ** 2 / 2, lambda y, s: upper(-(y / s) ** 2 / 2)),
    "loglogistic": (lambda y, a, b: log(b / y) - softplus(b * log(y / a)) - softplus(b * log(a / y)),
                    lambda y, a, b: (-softplus(b * log(a / y)), -softplus(b * log(y / a)))),
    "pareto": (lambda y, m, a: log(a / y) + a * log(m / y), lambda y, m, a: upper(a * log(m / y))),
    "pareto_type_2": (lambda y, mu, l, a: log(a / l) - (a + 1) * log1p((y - mu) / l), lambda y, mu, l, a: upper(-a * log1p((y - mu) / l))),
    "beta": (beta, lambda y, a, b: beta_tails(a, b, y / (1 - y))),
    "beta_proportion": (lambda y, m, k: beta(y, m * k, (1 - m) * k), lambda y, m, k: beta_tails(m * k, (1 - m) * k, y / (1 - y))),
    "uniform": (lambda y, a, b: -log(b - a), lambda y, a, b: (log((y - a) / (b - a)), log((b - y) / (b - a)))),
    "von_mises": (lambda y, mu, k: von_mises(y - mu, k), lambda y, mu, k: von_mises_tails(y - mu, k)),
    "poisson": (lambda n, l: n * log(l) - l - lg(n + 1), lambda n, l: gamma_tails(n + 1, l)[::-1]),
    "poisson_log": (lambda n, a: n * a - exp(a) - lg(n + 1), None),
    "neg_binomial": (lambda n, a, b: neg_binomial(n, a / b, a), lambda n, a, b: beta_tails(a, n + 1, b)),
    "neg_binomial_2": (neg_binomial, lambda n, mu, phi: beta_tails(phi, n + 1, phi / mu)),
    "neg_binomial_2_log": (lambda n, eta, phi: neg_binomial(n, exp(eta), phi), None),
    "beta_neg_binomial": (beta_neg_binomial, beta_neg_binomial_tails),
    "yule_simon": (lambda n, a: log(a) + lbeta(n, a + 1), lambda n, a: upper(log(n) + lbeta(n, a + 1))),
    "bernoulli": (lambda n, p: log(p) if n else log1p(-p), lambda n, p: upper(log(p))),
    "bernoulli_logit": (lambda n, t: -softplus(-t if n else t), None),
    "binomial": (lambda n, N, p: choose(N, n) + n * log(p) + (N - n) * log1p(-p), lambda n, N, p: beta_tails(N - n, n + 1, (1 - p) / p)),
    "binomial_logit": (lambda n, N, t: choose(N, n) - n * softplus(-t) - (N - n) * softplus(t), None),
    "beta_binomial": (beta_binomial, beta_binomial_tails),
    "discrete_range": (lambda n, a, b: -log(b - a + 1), lambda n, a, b: lower(log((n - a + 1) / (b - a + 1)))),
    "hypergeometric": (lambda n, N, a, b: choose(a, n) + choose(b, N - n) - choose(a + b, N), None),
}


def dirichlet(y, alpha):
    return lg(sum(alpha)) + sum((a - 1) * log(p) - lg(a) for p, a in zip(y, alpha))


def multinomial(n, weights):
    return lg(sum(n) + 1) + sum(k * log(w / sum(weights)) - lg(k + 1) for k, w in zip(n, weights))


def dirichlet_multinomial(n, alpha):
    return lg(sum(n) + 1) + lg(sum(alpha)) - lg(sum(n) + sum(alpha)) + sum(lg(k + a) - lg(a) - lg(k + 1) for k, a in zip(n, alpha))


def multi_student_t(y, nu, S):
    k = len(y)
    return lg((nu + k) / 2) - lg(nu / 2) - k * log(nu * pi) / 2 - log(mp.det(S)) / 2 - (nu + k) / 2 * log1p((y.T * S ** -1 * y)[0] / nu)


def wishart(W, nu, S):
    k = W.rows
    trace = sum((S ** -1 * W)[i, i] for i in range(k))
    return ((nu - k - 1) * log(mp.det(W)) - nu * log(2 ** k * mp.det(S)) - trace) / 2 - k * (k - 1) * log(pi) / 4 - sum(lg((nu - j) / 2) for j in range(k))


def inv_wishart(W, nu, S):
    return wishart(W ** -1, nu, S ** -1) - (W.rows + 1) * log(mp.det(W))


def lkj(R, eta):
    d = R.rows
    return (eta - 1) * log(mp.det(R)) - sum((2 * eta - 2 + d - k) * (d - k) * log(2) + (d - k) * lbeta(eta + mpf(d - k - 1) / 2, eta + mpf(d - k - 1) / 2) for k in range(1, d))


def wiener(t, a, w, v):
    """The density of a first passage through the upper boundary, by whichever series is short."""
    w, v, u = 1 - w, -v, t / a ** 2
    if u < 1:
        series = -w * w / (2 * u) + log(sum((w + 2 * k) * exp(-2 * k * (w + k) / u) for k in range(-14, 15))) - log(2 * pi * u ** 3) / 2
    else:
        series = -pi * pi * u / 2 + log(pi * sum(k * exp((1 - k * k) * pi * pi * u / 2) * mp.sinpi(k * w) for k in range(1, 11)))
    return series - v * a * w - v * v * t / 2 - 2 * log(a)


def wiener_tails(t, a, w, v):
    """Its masses before and after t, for t / a² from 0.01."""
    w, v = 1 - w, -v
    rates = [(v * v + (k * pi / a) ** 2) / 2 for k in range(1, 80)]
    after = pi / a ** 2 * exp(-v * a * w) * sum(k * mp.sinpi(k * w) * exp(-rate * t) / rate for k, rate in enumerate(rates, 1))
    return log(expm1(2 * v * a * (1 - w)) / expm1(2 * v * a) - after), log(after)
