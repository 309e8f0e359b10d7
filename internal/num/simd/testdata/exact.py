"""Writes exact.json: correctly rounded values of the elementary kernels, by mpmath."""
import json, math, random
from mpmath import mp, mpf, exp, log, log1p, tanh, loggamma, digamma, ncdf, npdf

mp.prec = 300
random.seed(1)
uniform = lambda a, b, n=60: [random.uniform(a, b) for _ in range(n)]
decades = lambda a, b, n=60: [10 ** x for x in uniform(a, b, n)]
both = lambda xs: [x * random.choice([-1, 1]) for x in xs]
tiny, least, most = 5e-324, 2.2250738585072014e-308, 1.7976931348623157e308
signed = uniform(-40, 40) + uniform(-2, 2) + both(decades(-20, 0)) + [-745.1, -720.0, -708.5, 709.5, tiny, -least]
positive = decades(-307, 308) + uniform(0.5, 2) + [tiny, 3e-310, least, most, 0.75, 1.5]
gamma = uniform(0, 8, 150) + decades(-300, 300, 30) + decades(0, 4, 30) + [tiny, 0.5, 1.5, 2.5, 5.5, 6.5, 6.499999999999999]
cases = {
    "exp": (exp, signed + uniform(-745, 709) + [709.782712893384]),
    "log": (log, positive + [1 + x for x in both(decades(-15, -1))]),
    "log1p": (log1p, positive + uniform(-1, 1) + both(decades(-20, -1)) + [-1 + 2.0 ** -53]),
    "tanh": (tanh, signed),
    "invLogit": (lambda x: 1 / (1 + exp(-x)), signed),
    "log1pExp": (lambda x: log1p(exp(x)), signed),
    "lgamma": (lambda x: loggamma(x).real, gamma + uniform(-9, 0, 20)),
    "digamma": (digamma, [x for x in gamma if x > tiny] + uniform(-9, 0, 20)),
}
normal = uniform(-38, 38) + uniform(-5, 5) + both(decades(-20, 0, 10)) + [-x for x in decades(1, 20, 20)] + [0.0, 38.4]
cases["logPhi"] = (lambda x: log1p(-ncdf(-x)) if x > 0 else log(ncdf(x)), normal)
cases["logPhiSlope"] = (lambda x: npdf(x) / ncdf(x), normal)
with open("exact.json", "w") as f:
    json.dump({name: [[x, float(g(mpf(x)))] for x in xs] for name, (g, xs) in cases.items()}, f, separators=(",", ":"))
