"""Records values and gradients from mpmath in far tails, and at huge and tiny shapes.

    python record.py [POINTS [SEED [FAMILY...]]] > recorded.json

draws POINTS points for each family. `go test ./internal/stan/library -run Sweep -sweep FILE` checks another recording.
"""
import json, math, random, sys

from mpmath import mp, mpf, exp, log, matrix

import reference as ref

rng = random.Random()
pick = lambda *options: rng.choice(options)
rough = lambda x: float(f"{x * rng.uniform(1, 2):.3g}")
shape = lambda: rough(pick(1e-12, 1e-5, 0.02, 0.6, 4, 30, 2e3, 3e5, 1e7, 1e10, 1e12, 1e15, 1e15, 1e18, 1e24))
scale = lambda: rough(pick(1e-30, 1e-6, 1, 1, 1, 1e5, 1e30))
chance = lambda: pick(rough(1e-15), rough(1e-6), rough(0.2), rough(0.4), 1 - rough(1e-9))
size = lambda: int(rough(pick(3, 400, 1e5, 3e6, 3e9, 1e12, 1e15, 4e15)))
score = lambda: pick(-1, 1) * rough(pick(1e-3, 0.3, 1, 3, 6, 40, 1e3, 1e6))


def near(centre, spread):
    """A positive number at some score from the centre, on the log scale."""
    return centre * math.exp(max(-140, min(140, score() * spread)))


def unit(a, b):
    return 1 / (1 + 1 / near(a / b, spread(a) + spread(b)))


spread = lambda a: 1 / math.sqrt(a) if a > 1 else min(1 / a, 10)
count = lambda mean, phi=1e99: int(near(mean, math.sqrt(1 / (1 + mean) + spread(phi) ** 2)))


def place(*rest):
    s = scale()
    mu = pick(0.0, s * rough(1))
    return [mu + s * pick(score(), score(), score(), score() * pick(1e9, 1e40)), mu, s, *rest]


def trials(N, p):
    return round(N * unit(N * p + 1, N * (1 - p) + 1))


# Each gives a variate and parameters, of which the ints are counts.
POINTS = {
    **dict.fromkeys("normal cauchy logistic gumbel double_exponential".split(), place),
    "std_normal": lambda: [score()],
    "student_t": lambda: [(p := place())[0], shape(), *p[1:]],
    "skew_double_exponential": lambda: place(chance()),
    "exp_mod_normal": lambda: [*(p := place()), shape() / p[2]],
    "skew_normal": lambda: place(score()),
    "exponential": lambda: [near(1 / (b := scale()), 1), b],
    "gamma": lambda: [near((a := shape()) / (b := scale()), spread(a)), a, b],
    "chi_square": lambda: [near(nu := shape(), spread(nu)), nu],
    "inv_gamma": lambda: [near((b := scale()) / (a := shape()), spread(a)), a, b],
    "inv_chi_square": lambda: [near(1 / (nu := shape()), spread(nu)), nu],
    "scaled_inv_chi_square": lambda: [near((s := scale()) ** 2, spread(nu := shape())), nu, s],
    "lognormal": lambda: [near(m := scale(), s := rough(pick(1e-9, 1e-3, 1, 30))), math.log(m), s],
    **dict.fromkeys(["weibull", "frechet"], lambda: [near(s := scale(), 1 / (a := min(shape(), 1e12))), a, s]),
    "rayleigh": lambda: [near(s := scale(), 1), s],
    "loglogistic": lambda: [near(s := scale(), 1 / (a := min(shape(), 1e12))), s, a],
    "pareto": lambda: [(m := scale()) * (1 + 1e-12 + near(1 / (a := shape()), 1)), m, a],
    "pareto_type_2": lambda: [near((s := scale()) / (a := shape()), 1), 0.0, s, a],
    "beta": lambda: [unit(a := shape(), b := pick(shape(), rough(a))), a, b],
    "beta_proportion": lambda: [unit((m := chance()) * (k := shape()), (1 - m) * k), m, k],
    "uniform": lambda: [(s := scale()) * chance(), 0.0, s],
    "von_mises": lambda: [max(-3.1, min(3.1, score() / math.sqrt(1 + (k := shape())))), 0.0, k],
    "poisson": lambda: [count(m := pick(shape(), rough(size()))), m],
    "poisson_log": lambda: [count(m := pick(shape(), rough(size()))), math.log(m)],
    "neg_binomial": lambda: [count(m := rough(size()), a := shape()), a, a / m],
    "neg_binomial_2": lambda: [count(m := pick(shape(), rough(size())), phi := shape()), m, phi],
    "neg_binomial_2_log": lambda: [count(m := pick(shape(), rough(size())), phi := shape()), math.log(m), phi],
    "beta_neg_binomial": lambda: [count(m := pick(3, 300, 2500, size()), min(r := shape(), a := shape())), r, a, m * (1 + a) / r],
    "yule_simon": lambda: [pick(1, 2, size()), shape()],
    "bernoulli": lambda: [pick(0, 1), chance()],
    "bernoulli_logit": lambda: [pick(0, 1), score()],
    "binomial": lambda: [trials(N := size(), p := chance()), N, p],
    "binomial_logit": lambda: [trials(N := size(), p := chance()), N, pick(1, 1, 1, 99) * math.log(p / (1 - p))],
    "beta_binomial": lambda: [trials(N := pick(20, 900, 4500, size()), unit(a := shape(), b := pick(shape(), rough(a)))), N, a, b],
    "discrete_range": lambda: [trials(N := size(), chance()), 0, N],
    "hypergeometric": lambda: [trials(N := int(min(a := size(), b := size()) * chance()), a / (a + b)), N, a, b],
}


def names(point):
    return [f"n[{sum(type(u) is int for u in point[:i + 1])}]" if type(v) is int else f"x[{sum(type(u) is float for u in point[:i + 1])}]" for i, v in enumerate(point)]


def record(statements, f, point, part=0):
    """Prints a case for each of f's results. Its slack is how far they move when the point is off by a few roundings,
    or when a part of them is rounded."""
    reals = [i for i, v in enumerate(point) if type(v) is float]

    def at(x):
        values, slopes = f(*x), []
        for i in reals:
            h = (abs(x[i]) or min(abs(x[j]) for j in reals if x[j])) * mpf(10) ** -45
            slopes.append([(v - u) / h for u, v in zip(values, f(*x[:i], x[i] + h, *x[i + 1:]))])
        return [[v, *(s[k] for s in slopes)] for k, v in enumerate(values)]

    x = [mpf(v) for v in point]
    moved = [v * (1 + mpf(2) ** -53 * (1, -2.3, 3.7, -5.9, 7.1, -0.4, 4.3)[reals.index(i) % 7]) if i in reals else v for i, v in enumerate(x)]
    for statement, exact, off in zip(statements, at(x), at(moved)):
        if statement and all(type(v) is mpf and abs(v) < 1e290 for v in exact + off):
            slack = [(abs(part) + sum(abs(x[i] * g) for i, g in zip(reals, exact[1:]))) * 2 ** -52] + [abs(u - v) for u, v in zip(exact[1:], off[1:])]
            lines.append(json.dumps({"statement": statement, "n": [v for v in point if type(v) is int], "at": [point[i] for i in reals], "value": float(exact[0]),
                                     "gradient": [float(f"{float(g):.11g}") for g in exact[1:]], "slack": [float(f"{float(s):.1g}") for s in slack]}, separators=(",", ":")))


def univariate(name):
    density, tails = ref.FAMILIES[name]
    point = POINTS[name]()
    y, *p = names(point)
    discrete, k = y[0] == "n", len(point)
    if discrete and point[0] >= 2 ** 53 - 9 or name.startswith("beta") and not discrete and not 0 < point[0] < 1 - 1e-14:
        raise ArithmeticError("outside the support")
    call = lambda suffix: f"target += {name}_{suffix}({y}{' | ' if p else ''}{', '.join(p)});"
    record([call("lpmf" if discrete else "lpdf")], lambda *x: [density(*x)], point)
    last = {"binomial": 1, "beta_binomial": 1, "discrete_range": 2}.get(name)
    if not tails or last and point[0] >= point[last] or name == "bernoulli" and point[0]:
        return
    if name in ("beta_binomial", "beta_neg_binomial") and max(v for v in point if type(v) is int) > 5000:  # too long to sum, so take a shape with a closed form
        i = 3 if name == "beta_binomial" else 1
        point[i] = 1
        y, *p = names(point)
        if max(v for v in point if type(v) is int) <= 1e5:
            return
    record([call("lcdf"), call("lccdf"), rng.random() < 0.2 and call("cdf")], lambda *x: [*(t := tails(*x)), exp(max(t[0], -999))], point)

    # The variate is then one end of a truncation, and the other is close or far.
    if name in ("uniform", "von_mises", "bernoulli", "discrete_range", "beta_binomial", "beta_neg_binomial") or rng.random() < 0.4:
        return
    v = point[0]
    top = min(v + pick(1, 5, v // 100 + 1), point[last] - 1 if last else 2 ** 53 - 1) if discrete else v + min(abs(v), 1 - v if name.startswith("beta") else math.inf) * pick(1e-9, 1e-3, 0.5)
    if top <= v or discrete and v < 2:
        return
    point += [v, top]
    y, *p, a, b = names(point)

    def truncated(*x):
        (below, above), (under, over), own = tails(x[k] - discrete, *x[1:k]), tails(x[k + 1], *x[1:k]), density(*x[:k])
        return [own - (under + ref.rest(below - under) if below < -1 else above + ref.rest(over - above)), own - above, own - under]

    one = pick(0, 1)
    record([bounds and f"{y} ~ {name}({', '.join(p)}) T[{bounds}];" for bounds in (f"{a}, {b}", one and f"{a}, ", not one and f", {b}")], truncated, point,
           part=density(*map(mpf, point[:k])))


def multivariate():
    def case(call, f, point):
        record([f"target += {call};"], lambda *x: [f(*x)], point)

    simplex = lambda u, v: [u, v, 1 - u - v]
    symmetric = lambda a, b, c: matrix([[a, b], [b, c]])
    A, N, nu, eta = shape(), size(), 1.5 + shape(), shape()
    case("dirichlet_lpdf([x[1], x[2], 1 - x[1] - x[2]]' | x[3:5])", lambda u, v, *a: ref.dirichlet(simplex(u, v), a),
         [0.4 * unit(A, A), 0.6 * unit(A, A), 0.2 * A, 0.3 * A, 0.5 * A])
    n = [trials(N, 0.2), trials(N, 0.3), trials(N, pick(0.5, 0.5, 1e-9))]
    case("multinomial_lpmf(n | [x[1], x[2], 1 - x[1] - x[2]]')", lambda *x: ref.multinomial(x[:3], simplex(*x[3:])), n + [0.2, 0.3])
    case("multinomial_logit_lpmf(n | x)", lambda *x: ref.multinomial(x[:3], [exp(t) for t in x[3:]]), n + [math.log(w) for w in (2, 3, 5)])
    case("dirichlet_multinomial_lpmf(n | x)", lambda *x: ref.dirichlet_multinomial(x[:3], x[3:]), n + [0.2 * A, 0.3 * A, 0.5 * A])
    case("multi_student_t_lpdf(x[1:2] | x[3], [0, 0]', [[x[4], x[5]], [x[5], x[6]]])",
         lambda u, v, nu, *S: ref.multi_student_t(matrix([u, v]), nu, symmetric(*S)), [score(), score(), A, 2.0, 0.5, 1.0])
    for name, f, mean in ("wishart", ref.wishart, nu), ("inv_wishart", ref.inv_wishart, 1 / nu):
        W = [2 * mean * (1 + abs(score()) / math.sqrt(nu)), 0.5 * mean, mean]
        case(f"{name}_lpdf([[x[1], x[2]], [x[2], x[3]]] | x[4], [[x[5], x[6]], [x[6], x[7]]])",
             lambda a, b, c, nu, *S: f(symmetric(a, b, c), nu, symmetric(*S)), [*W, nu, 2.0, 0.5, 1.0])
        product = lambda a, b, c: symmetric(a * a, a * b, b * b + c * c)
        case(f"{name}_cholesky_lpdf([[x[1], 0], [x[2], x[3]]] | x[4], [[x[5], 0], [x[6], x[7]]])",
             lambda a, b, c, nu, *S: f(product(a, b, c), nu, product(*S)) + log(4 * a * a * c), [w / math.sqrt(mean) for w in W] + [nu, 2.0, 0.5, 1.0])
    r = [0.4 * math.tanh(score() / math.sqrt(1 + eta)) for _ in range(3)]
    case("lkj_corr_lpdf([[1, x[1], x[2]], [x[1], 1, x[3]], [x[2], x[3], 1]] | x[4])",
         lambda a, b, c, eta: ref.lkj(matrix([[1, a, b], [a, 1, c], [b, c, 1]]), eta), r + [eta])
    case("lkj_corr_cholesky_lpdf([[1, 0], [x[1], sqrt(1 - x[1]^2)]] | x[2])", lambda r, eta: ref.lkj(symmetric(1, r, 1), eta), [r[0], eta])
    cut = score()
    point = [score(), cut, cut + max(1, abs(cut)) * pick(1e-12, 1e-6, 1, 50)]
    for name, tails in ("logistic", lambda z: (-ref.softplus(-z), -ref.softplus(z))), ("probit", lambda z: (ref.Phi(z), ref.Phi(-z))):
        def between(eta, a, b):
            near, far = (tails(b - eta)[0], tails(a - eta)[0]) if a < eta else (tails(a - eta)[1], tails(b - eta)[1])
            return near + ref.rest(far - near)
        case(f"ordered_{name}_lpmf(2 | x[1], x[2:3])", between, point)
    case("binomial_lpmf(n[1] | 3, Phi(x[1]))", lambda n, z: ref.choose(3, n) + n * ref.Phi(z) + (3 - n) * ref.Phi(-z), [pick(0, 1, 3), score()])
    case("bernoulli_lpmf(n[1] | Phi(x[1]))", lambda n, z: ref.Phi(z if n else -z), [pick(0, 1), score()])
    case("categorical_logit_lpmf(2 | x)", lambda *t: -log(sum(exp(u - t[1]) for u in t)), [score(), score(), score()])


def diffusion():
    a, w = rough(pick(1e-3, 1, 100)), pick(rough(1e-6), rough(0.3), 1 - rough(1e-6))
    record(["target += wiener_lpdf(x[1] | x[2], 0, x[3], x[4]);"], lambda *x: [ref.wiener(*x)], [near(a * a, 0.5), a, w, score() / a])
    record([f"target += wiener_{tail}_unnorm(x[1], x[2], 0, x[3], x[4]);" for tail in ("lcdf", "lccdf")], ref.wiener_tails,
           [a * a * rough(pick(0.01, 1, 1e4)), a, w, 30 * math.tanh(score() / 30) / a])


OTHERS = {"multivariate": multivariate, "wiener": diffusion}
lines = []
points, seed = (int(v) for v in (sys.argv[1:3] + ["7", "1"][len(sys.argv[1:3]):]))
for name in sys.argv[3:] or [*POINTS, *OTHERS]:
    rng.seed(f"{name} {seed}")
    for _ in range(points):
        try:
            OTHERS[name]() if name in OTHERS else univariate(name)
        except ArithmeticError:
            pass
print("[\n" + ",\n".join(lines) + "\n]")
