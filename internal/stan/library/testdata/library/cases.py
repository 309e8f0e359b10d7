"""The calls whose values and gradients record.py takes from CmdStan or from mpmath.

In an expression, $1.5 is a parameter with that value, and a name in MACROS is a container of parameters.
"""
from mpmath import *

mp.dps = 400  # so that one minus a CDF keeps its digits

MACROS = {
    "V": "[$0.3, $-1.2, $0.8]'", "W": "[$1.1, $0.4, $-0.6]'", "P": "[$0.7, $1.9, $1.2]'", "R": "[$-0.4, $0.9, $1.6]",
    "Y": "{$0.5, $-0.7, $1.4}", "ORDER": "[$-1.1, $0.2, $1.5]'", "V2": "[$0.6, $-0.9]'", "V6": "[$0.3, $-0.5, $0.8, $0.1, $-0.7, $0.4]'",
    "A": "[[$1.2, $0.3, $-0.5], [$-0.4, $0.9, $0.6], [$0.2, $-0.8, $1.7]]",
    "B": "[[$0.5, $-1.1, $0.2], [$0.7, $0.4, $-0.3], [$1.3, $0.6, $0.9]]",
    "TALL": "[[$0.8, $-0.2], [$0.1, $1.4], [$-0.9, $0.5]]", "Z": "to_complex($0.4, $-0.7)", "Z2": "to_complex($1.3, $0.2)",
}

cases = []  # of (expression, closed form or None)


def stan(text):
    cases.extend((line.strip(), None) for line in text.replace(";", "\n").splitlines() if line.strip())


def each(names, *arguments):
    for name in names.split():
        stan("\n".join(f"{name}({a})" for a in arguments))


def exact(expression, f):
    cases.append((expression, f))


def parameters(values):
    return ", ".join(f"${v}" for v in values)


def lower_gamma(a, x): return gammainc(a, 0, x, regularized=True)
def lower_beta(a, b, x): return betainc(a, b, 0, x, regularized=True)
def student(z, nu): return lower_beta(nu / 2, 0.5, nu / (nu + z * z)) / 2 if z < 0 else 1 - student(-z, nu)
def upto(n, mass): return fsum(mass(k) for k in range(n + 1))


# Each has its parameters, a central variate, two in the tails, and its CDF.
CONTINUOUS = {
    "normal": ((0.4, 1.3), 1.1, (-50, 13), lambda y, m, s: ncdf(y, m, s)),
    "std_normal": ((), 0.7, (-40, 9), ncdf),
    "student_t": ((4.5, 0.4, 1.3), -0.8, (-1e6, 1e8), lambda y, n, m, s: student((y - m) / s, n)),
    "cauchy": ((0.4, 1.3), 2.1, (-1e18, 1e18), lambda y, m, s: 0.5 + atan((y - m) / s) / pi),
    "double_exponential": ((0.4, 1.3), 1.1, (-1200, 90), lambda y, m, s: exp((y - m) / s) / 2 if y < m else 1 - exp((m - y) / s) / 2),
    "skew_double_exponential": ((0.4, 1.3, 0.3), 1.1, (-900, 200),
                                lambda y, m, s, t: t * exp(2 * (1 - t) * (y - m) / s) if y < m else 1 - (1 - t) * exp(2 * t * (m - y) / s)),
    "logistic": ((0.4, 1.3), 1.1, (-1200, 90), lambda y, m, s: 1 / (1 + exp((m - y) / s))),
    "gumbel": ((0.4, 1.3), 1.1, (-9, 90), lambda y, m, s: exp(-exp((m - y) / s))),
    "exp_mod_normal": ((0.4, 1.3, 0.8), 1.1, (-30, 90),
                       lambda y, m, s, l: ncdf(y, m, s) - exp(l * (m - y) + (l * s) ** 2 / 2) * ncdf(y - l * s * s, m, s)),
    "lognormal": ((0.4, 0.6), 1.1, (1e-12, 1e4), lambda y, m, s: ncdf(log(y), m, s)),
    "chi_square": ((3.5,), 2.2, (1e-20, 300), lambda y, n: lower_gamma(n / 2, y / 2)),
    "inv_chi_square": ((3.5,), 0.6, (2e-3, 1e15), lambda y, n: 1 - lower_gamma(n / 2, 0.5 / y)),
    "scaled_inv_chi_square": ((3.5, 1.3), 1.6, (1e-2, 1e15), lambda y, n, s: 1 - lower_gamma(n / 2, n * s * s / 2 / y)),
    "exponential": ((0.8,), 1.1, (1e-20, 600), lambda y, b: 1 - exp(-b * y)),
    "gamma": ((2.5, 1.3), 1.1, (1e-20, 400), lambda y, a, b: lower_gamma(a, b * y)),
    "inv_gamma": ((2.5, 1.3), 0.7, (4e-3, 1e15), lambda y, a, b: 1 - lower_gamma(a, b / y)),
    "weibull": ((1.7, 1.3), 1.1, (1e-20, 40), lambda y, a, s: 1 - exp(-(y / s) ** a)),
    "frechet": ((1.7, 1.3), 1.1, (2e-2, 1e15), lambda y, a, s: exp(-(y / s) ** -a)),
    "rayleigh": ((1.3,), 1.1, (1e-20, 40), lambda y, s: 1 - exp(-y * y / 2 / s / s)),
    "loglogistic": ((1.3, 2.4), 1.1, (1e-20, 1e15), lambda y, a, b: 1 / (1 + (y / a) ** -b)),
    "pareto": ((0.5, 2.4), 1.1, (0.500001, 1e15), lambda y, m, a: 1 - (m / y) ** a),
    "pareto_type_2": ((0.5, 1.3, 2.4), 1.1, (0.500001, 1e15), lambda y, m, l, a: 1 - (1 + (y - m) / l) ** -a),
    "beta": ((2.5, 4.3), 0.3, (1e-20, 0.999999), lambda y, a, b: lower_beta(a, b, y)),
    "beta_proportion": ((0.4, 6.5), 0.3, (1e-20, 0.999999), lambda y, m, k: lower_beta(m * k, (1 - m) * k, y)),
    "uniform": ((-0.5, 2.4), 1.1, (-0.499999, 2.399999), lambda y, a, b: (y - a) / (b - a)),
}
# CmdStan lacks the CDFs of these, or has only six digits of them or of their gradients.
ROUGH = "beta_proportion chi_square inv_chi_square scaled_inv_chi_square gamma inv_gamma beta_binomial".split()


def call(name, variate, rest):
    return f"{name}({variate} | {rest})" if rest else f"{name}({variate})"


for name, (theta, middle, tails, cdf) in CONTINUOUS.items():
    rest = parameters(theta)
    stan("\n".join(call(name + "_lpdf", f"${y}", rest) for y in (middle, *tails)))
    cases.append((call(name + "_cdf", f"${middle}", rest), cdf if name in ROUGH else None))
    for y in (middle, *tails):
        exact(call(name + "_lcdf", f"${y}", rest), lambda *x, cdf=cdf: log(cdf(*x)))
        if name != "gumbel" or y > 0:
            exact(call(name + "_lccdf", f"${y}", rest), lambda *x, cdf=cdf: log(1 - cdf(*x)))


def integral(density, *breaks):
    with workdps(40):
        peak = max(density(x) for x in breaks if isfinite(x))
        return log(quad(lambda x: density(x) / peak, breaks)) + log(peak)


def skew(m, s, a): return lambda x: 2 * npdf(x, m, s) * ncdf(a * (x - m) / s)
def mises(m, k): return lambda x: exp(k * cos(x - m)) / (2 * pi * besseli(0, k))


each("skew_normal_lpdf skew_normal_cdf", "$1.1 | $0.4, $1.3, $2.2")
for y in (1.1, -6, 14):
    exact(f"skew_normal_lcdf(${y} | $0.4, $1.3, $2.2)", lambda y, *p: integral(skew(*p), *(y - d for d in (30, 14, 5, 1, 0))))
    exact(f"skew_normal_lccdf(${y} | $0.4, $1.3, $2.2)", lambda y, *p: integral(skew(*p), *(y + d for d in (0, 1, 4, 7, 30))))
each("von_mises_lpdf", "$1.1 | $0.4, $2.2", "$3 | $0.1, $900")
exact("von_mises_cdf($1.1 | $0.4, $2.2)", lambda y, m, k: exp(integral(mises(m, k), m - pi, m, y)))
for y, kappa in ((1.1, 2.2), (-2, 40), (2.5, 40)):
    exact(f"von_mises_lcdf(${y} | $0.4, ${kappa})", lambda y, m, k: integral(mises(m, k), *linspace(m - pi, y, 7)))
    exact(f"von_mises_lccdf(${y} | $0.4, ${kappa})", lambda y, m, k: integral(mises(m, k), *linspace(y, m + pi, 7)))

# Each has its whole arguments, its parameters, a central count, others, and its mass.
DISCRETE = {
    "bernoulli": ("", (0.3,), 0, (), lambda k, p: p if k else 1 - p),
    "binomial": ("200, ", (0.3,), 55, (1, 190), lambda k, p: binomial(200, k) * p ** k * (1 - p) ** (200 - k)),
    "beta_binomial": ("200, ", (25.5, 40.3), 70, (1, 195), lambda k, a, b: binomial(200, k) * beta(k + a, 200 - k + b) / beta(a, b)),
    "poisson": ("", (60.5,), 55, (0, 250), lambda k, l: exp(-l) * l ** k / factorial(k)),
    "neg_binomial": ("", (30.5, 0.6), 45, (0, 300), lambda k, a, b: binomial(k + a - 1, k) * (b / (b + 1)) ** a / (b + 1) ** k),
    "neg_binomial_2": ("", (50.5, 30.5), 45, (0, 300), lambda k, m, f: binomial(k + f - 1, k) * (m / (m + f)) ** k * (f / (m + f)) ** f),
    "beta_neg_binomial": ("", (6.5, 12.3, 8.4), 4, (0, 300), lambda k, r, a, b: rf(r, k) / factorial(k) * beta(a + r, b + k) / beta(a, b)),
    "yule_simon": ("", (9.5,), 2, (300,), lambda k, a: a * beta(k, a + 1) if k else 0),
}
for name, (whole, theta, middle, tails, mass) in DISCRETE.items():
    rest = whole + parameters(theta)
    cases.append((call(name + "_cdf", middle, rest), (lambda *p, n=middle, mass=mass: upto(n, lambda k: mass(k, *p))) if name in ROUGH else None))
    for n in (middle, *tails):
        stan(call(name + "_lpmf", n, rest))
        exact(call(name + "_lcdf", n, rest), lambda *p, n=n, mass=mass: log(upto(n, lambda k: mass(k, *p))))
        exact(call(name + "_lccdf", n, rest), lambda *p, n=n, mass=mass: log(1 - upto(n, lambda k: mass(k, *p))))
exact("normal_lcdf($0 | $40, $1)", lambda *x: log(ncdf(*x)))
exact("neg_binomial_2_lpmf(100 | $8, $1e17)", lambda *p: log(DISCRETE["neg_binomial_2"][4](100, *p)))
exact("neg_binomial_lccdf(0 | $1, $1e18)", lambda a, b: log(1 - (b / (b + 1)) ** a))
exact("ordered_probit_lpmf({1, 3, 4} | V, ORDER)", lambda a, b, c, x, y, z: log(ncdf(x - a) * (ncdf(z - b) - ncdf(y - b)) * ncdf(c - z)))
exact("gamma_q($2.3, $0.9)", lambda a, x: 1 - lower_gamma(a, x))
exact("bernoulli_logit_lpmf(0 | $800)", lambda a: -log1p(exp(a)))

stan("""
bernoulli_logit_lpmf({0, 1, 1} | V); binomial_logit_lpmf({2, 0, 7} | {5, 3, 7}, V); binomial_logit_lpmf(1 | 9, $700)
poisson_log_lpmf({2, 0, 7} | V); poisson_log_lpmf(3 | $-700); neg_binomial_2_log_lpmf({2, 0, 7} | V, P); neg_binomial_2_log_lpmf(3 | $200, $2)
hypergeometric_lpmf(3 | 8, 10, 15); discrete_range_lpmf(3 | -2, 6); discrete_range_cdf(3 | -2, 6); discrete_range_lcdf(3 | -2, 6); discrete_range_lccdf(3 | -2, 6)
normal_lpdf(Y | V, P); normal_cdf(R | $0.2, P); student_t_lpdf(V | P, $0.2, P); gamma_lpdf(P | $2, P); poisson_lccdf({1, 0, 4} | P)
categorical_lpmf({2, 3, 2} | softmax(V)); categorical_logit_lpmf({2, 3, 2} | V); categorical_logit_lpmf(1 | [$-800, $3]')
multinomial_lpmf({2, 0, 5} | softmax(V)); multinomial_logit_lpmf({2, 0, 5} | V); dirichlet_multinomial_lpmf({2, 0, 5} | P)
dirichlet_lpdf(softmax(V) | P); dirichlet_lpdf({softmax(V), softmax(W)} | P)
ordered_logistic_lpmf({1, 3, 4} | V, ORDER); ordered_logistic_lpmf(2 | $60, ORDER); ordered_logistic_lpmf({1, 3} | V2, {ORDER, 2 * ORDER})
normal_id_glm_lpdf(V | TALL, $0.2, V2, $1.3); normal_id_glm_lpdf(V | TALL, W, V2, P); normal_id_glm_lpdf(V | R, $0.2, W, $1.3)
bernoulli_logit_glm_lpmf({0, 1, 1} | TALL, W, V2); binomial_logit_glm_lpmf({2, 0, 7} | {5, 3, 7}, TALL, $0.2, V2)
poisson_log_glm_lpmf({2, 0, 7} | TALL, $0.2, V2); neg_binomial_2_log_glm_lpmf({2, 0, 7} | TALL, W, V2, $1.3)
categorical_logit_glm_lpmf({2, 3, 1} | TALL, V, TALL'); ordered_logistic_glm_lpmf({1, 3, 4} | TALL, V2, ORDER)
multi_normal_lpdf(V | W, spd(A)); multi_normal_lpdf({V, P} | R, spd(A)); multi_normal_prec_lpdf(V | W, spd(A))
multi_normal_cholesky_lpdf({V, P} | {W, ORDER}, chol(A)); multi_student_t_lpdf({V, P} | $4.5, W, spd(A)); multi_student_t_cholesky_lpdf(V | $4.5, W, chol(A))
multi_gp_lpdf(B | spd(A), P); multi_gp_cholesky_lpdf(B | chol(A), P)
wishart_lpdf(spd(B) | $4.5, spd(A)); inv_wishart_lpdf(spd(B) | $4.5, spd(A)); wishart_cholesky_lpdf(chol(B) | $4.5, chol(A)); inv_wishart_cholesky_lpdf(chol(B) | $4.5, chol(A))
lkj_corr_lpdf(corr(A) | $2.5); lkj_corr_cholesky_lpdf(cholesky_decompose(corr(A)) | $0.7); lkj_cov_lpdf(spd(A) | V, P, $2.5)
gaussian_dlm_obs_lpdf(TALL' | TALL, 0.5 * B, spd(TALL'), spd(A), V, spd(B)); gaussian_dlm_obs_lpdf(TALL' | TALL, 0.5 * B, exp(V2), spd(A), V, spd(B))
hmm_marginal(A, stochastic(B), softmax(V)); hmm_hidden_state_prob([[0.1, -1], [-2, 0.3]], [[0.7, 0.3], [0.4, 0.6]], [0.2, 0.8]')
wiener_lpdf($1.1 | $1.5, $0.3, $0.4, $0.8); wiener_lpdf($0.32 | $1.5, $0.3, $0.4, $0.8); wiener_lpdf($30 | $1.5, $0.3, $0.4, $0.8)
wiener_lpdf($1.1 | $1.5, $0.3, $0.4, $0.8, $0.5); wiener_lpdf($1.1 | $1.5, $0.3, $0.4, $0.8, $0.5, $0.2, $0.1)
wiener_lcdf_unnorm($1.1, $1.5, $0.3, $0.4, $0.8); wiener_lccdf_unnorm($1.1, $1.5, $0.3, $0.4, $0.8)
""")

each("""Phi Phi_approx abs acos asin asinh atan atanh cbrt ceil cos cosh digamma erf erfc exp exp2 expm1 floor inv inv_Phi inv_cloglog
 inv_erfc inv_logit inv_sqrt inv_square lambert_w0 lgamma log log10 log1m log1m_inv_logit log1p log1p_exp log2 log_inv_logit logit
 minus plus round sin sinh sqrt square std_normal_qf tan tanh tgamma trigamma trunc step is_inf is_nan int_step""", "$0.35")
each("abs cbrt ceil floor round trunc digamma trigamma lgamma tgamma inv_logit log1p_exp log1m_exp std_normal_log_qf erf step int_step", "$-2.5")
each("exp log1p_exp inv_logit square tanh sin", "A", "{V, W}")
each("acosh lgamma log sqrt digamma", "$1e9", "P + 1")
each("atan2 beta fdim fmax fmin fmod hypot lbeta lmultiply log_sum_exp owens_t pow gamma_p log_rising_factorial log_modified_bessel_first_kind", "$2.3, $0.9", "P, $1.5")
each("lchoose log_diff_exp log_falling_factorial log_inv_logit_diff", "$5.3, $1.9")
each("bessel_first_kind bessel_second_kind modified_bessel_first_kind modified_bessel_second_kind binary_log_loss", "1, $0.6", "0, $0.2")
each("bessel_first_kind bessel_second_kind modified_bessel_first_kind modified_bessel_second_kind", "3, $40")
each("falling_factorial rising_factorial ldexp pow", "$5.3, 3")
each("logical_eq logical_neq logical_gt logical_gte logical_lt logical_lte logical_and logical_or", "2, 2", "0, 3")
each("add subtract multiply divide elt_multiply elt_divide modulus choose min max", "-7 + 16, 4")
each("e pi sqrt2 log2 log10 machine_precision", "")
stan("""
lambert_wm1($-0.2); lmgamma(3, $2.4); inc_beta($2.5, $1.3, $0.4); fma(V, $2, W); log_mix($0.3, $-1, $-2.5); log_mix(softmax(V), W); log_mix(softmax(V), {W, P})
hypergeometric_1F0($1.5, $0.3); hypergeometric_2F1($0.5, $1.2, $2.7, $0.4); hypergeometric_3F2(P, exp(V2), $0.3); hypergeometric_pFq(exp(V2), P, $0.8)
is_inf(positive_infinity()) + 2 * (negative_infinity() < 0) + 4 * is_nan(not_a_number()); logical_negation(0); to_int(-3.7); -7 %/% 2; -7 % 3
""")
exact("inv_inc_beta($2.5, $1.3, $0.4)", lambda a, b, p: findroot(lambda x: lower_beta(a, b, x) - p, 0.6))
for expression, f in {
    "log1p_exp($-700)": lambda x: log1p(exp(x)), "log1m_exp($-1e-20)": lambda x: log(-expm1(x)), "log_inv_logit($-800)": lambda x: -log1p(exp(-x)),
    "log(Phi($-30))": lambda x: log(ncdf(x)), "log(erfc($20))": lambda x: log(erfc(x)), "lbeta($1e12, $0.5)": lambda a, b: log(beta(a, b)),
    "inv_Phi($1e-200)": lambda p: sqrt(2) * erfinv(2 * p - 1), "log_diff_exp($1000, $999.999)": lambda a, b: log(exp(a) - exp(b)),
    "log(gamma_q($2.5, $300))": lambda a, x: log(1 - lower_gamma(a, x)), "lchoose($1e12, $3)": lambda n, k: log(binomial(n, k)),
}.items():
    exact(expression, f)

each("abs acos acosh arg asin asinh atan atanh conj cos cosh exp get_imag get_real log log10 norm proj sin sinh sqrt tan tanh minus", "Z")
each("add subtract multiply divide pow", "Z, Z2", "Z, $1.5")
stan("""
polar($1.3, $0.4); fft(to_complex(V, W)); inv_fft(to_complex(V, W)); fft2(to_complex(A, B)); inv_fft2(to_complex(A, B))
to_complex(A, B) * to_complex(V, W); sum(to_complex(V, W)); prod(to_complex(V, W)); trace(to_complex(A, B))
""")

each("dot_product rows_dot_product", "to_complex(V, W), to_complex(P, ORDER)")
each("columns_dot_product rows_dot_product", "to_complex(A, B), to_complex(B, 2 * A)")
stan("dot_self(to_complex(V, W)); columns_dot_self(to_complex(A, B)); rows_dot_self(to_complex(A, B))")
# CmdStan conjugates the row of this one product, which its manual does not say.
exact("get_real(to_complex([$2], $3) * to_complex([$5]', $7))", lambda a, b, c, d: a * c - b * d)

each("sum prod mean sd variance min max log_sum_exp", "V", "Y", "TALL")
each("cumulative_sum reverse sort_asc sort_desc sort_indices_asc sort_indices_desc norm1 norm2 size num_elements dims to_vector to_row_vector to_array_1d", "V", "Y")
each("softmax log_softmax dot_self diag_matrix transpose to_matrix rows cols", "V")
each("dot_product distance squared_distance add subtract elt_multiply elt_divide append_row append_col", "V, W")
each("""columns_dot_self rows_dot_self crossprod tcrossprod transpose singular_values generalized_inverse qr_thin_Q qr_thin_R qr_R diagonal
 multiply_lower_tri_self_transpose to_array_2d to_array_1d to_row_vector dims size csr_extract_w csr_extract_v csr_extract_u""", "TALL")
each("determinant log_determinant inverse trace matrix_exp symmetrize_from_lower_tri qr_Q", "A")
each("cholesky_decompose inverse_spd log_determinant_spd eigenvalues_sym", "spd(A)")
each("columns_dot_product rows_dot_product multiply mdivide_left mdivide_right matrix_exp_multiply append_row append_col trace_dot elt_divide", "A, B")
stan("""
chol2inv(chol(A)); square(eigenvectors_sym(spd(A))); square(eigendecompose_sym(spd(A)).1); eigendecompose_sym(spd(A)).2
square(svd_U(TALL)); square(svd_V(TALL)); svd(TALL).2; square(svd(TALL).3); qr(A).1; qr(A).2; qr_thin(TALL).1; qr_thin(TALL).2
sort_asc(get_imag(eigenvalues(A))); sort_asc(get_real(eigendecompose(A).2))
mdivide_left_spd(spd(A), V); mdivide_right_spd(R, spd(A)); mdivide_left_tri_low(chol(A), TALL); mdivide_right_tri_low(R, chol(A))
matrix_power(A, 3); scale_matrix_exp_multiply($0.6, A, TALL); add_diag(A, V); diag_pre_multiply(V, TALL); diag_post_multiply(A, R)
quad_form(A, V); quad_form(A, TALL); quad_form_sym(spd(A), TALL); quad_form_diag(A, V); trace_quad_form(A, TALL); trace_gen_quad_form(spd(TALL'), A, TALL)
V * R; R * V; R * TALL; A * V; V / $2.5; $2.5 ./ V; P .^ V; $2 - A
block(A, 2, 1, 2, 2); col(A, 2); row(A, 2); sub_col(A, 2, 3, 2); sub_row(A, 3, 1, 2); head(V, 2); tail(Y, 2); segment(R, 2, 2)
append_array(Y, {$2}); append_row($2, V); append_col(R, $2); append_row(A, R); rank(V, 3); quantile([1, 5, 2, 9]', 0.4); quantile({1.0, 5, 2, 9}, {0.1, 0.9})
rep_array($2, 3); rep_array(V, 2); rep_array($2, 2, 3); rep_vector($2, 3); rep_row_vector($2, 3); rep_matrix($2, 2, 3); rep_matrix(V, 2); rep_matrix(R, 2)
to_matrix(V6, 2, 3); to_matrix(V6, 2, 3, 0); to_matrix({R, 2 * R}); to_matrix(to_array_2d(TALL))
csr_extract(A).1; csr_matrix_times_vector(2, 3, V, {1, 3, 2}, {1, 3, 4}, W); csr_to_dense_matrix(2, 3, V, {1, 3, 2}, {1, 3, 4})
linspaced_int_array(4, 1, 7); linspaced_int_array(5, 1, 3)
gp_dot_prod_cov(Y, $0.7); gp_dot_prod_cov({V, W}, {P, V}, $0.7); gp_periodic_cov(Y, $1.3, $0.7, $2.2); gp_periodic_cov({V, W}, {P, ORDER}, $1.3, $0.7, $2.2)
""")
each("linspaced_array linspaced_vector linspaced_row_vector", "4, -1, 2.5")
each("one_hot_array one_hot_int_array one_hot_vector one_hot_row_vector", "3, 2")
each("identity_matrix uniform_simplex ones_array ones_int_array ones_vector ones_row_vector zeros_array zeros_int_array zeros_vector zeros_row_vector", "3")
each("gp_exp_quad_cov gp_exponential_cov gp_matern32_cov gp_matern52_cov", "{0.1, 0.9, 2.5}, $1.3, $0.7", "Y, {$2, $3}, $1.3, $0.7", "{[1, 2]', [0.5, 3]'}, $1.3, {$0.7, $1.9}")

for name, (free, rest) in {
    "lower_bound": ("V", ", $0.5"), "upper_bound": ("V", ", W"), "lower_upper_bound": ("V", ", $-0.5, P"), "offset_multiplier": ("V", ", W, $1.5"),
    "ordered": ("V", ""), "positive_ordered": ("V", ""), "simplex": ("V", ""), "sum_to_zero": ("TALL", ""), "unit_vector": ("V", ""),
    "stochastic_column": ("TALL", ""), "stochastic_row": ("TALL", ""), "cholesky_factor_corr": ("V", ", 3"), "corr_matrix": ("V", ", 3"),
    "cov_matrix": ("V6", ", 3"), "cholesky_factor_cov": ("head(V6, 5)", ", 3, 2"),
}.items():
    stan(f"{name}_constrain({free}{rest}); {name}_jacobian({free}{rest})")
    back = rest if "bound" in name or "offset" in name else ""
    fixed = {"V": "[0.3, -1.2, 0.8]'", "TALL": "[[0.8, -0.2], [0.1, 1.4], [-0.9, 0.5]]"}.get(free, free.replace("V6", "linspaced_vector(6, -0.6, 0.9)"))
    stan(f"{name}_unconstrain({name}_constrain({fixed}{rest}){back})")

NONE = "rep_array(0.0, 0), rep_array(0, 0)"
for solver in ("rk45", "ckrk", "adams", "bdf"):
    exact(f"ode_{solver}(decay, [$2]', $0.5, {{$1.5}}, $0.8)[1, 1]", lambda y, t0, t, k: y * exp(-k * (t - t0)))
    exact(f"ode_{solver}_tol(spring, [$2, $0.5]', 0, {{1.0, 6}}, 1e-10, 1e-10, 100000, $1.3)[2, 1]", lambda y, v, w: y * cos(6 * w) + v / w * sin(6 * w))
for solver in ("", "_rk45", "_adams", "_bdf"):
    exact(f"integrate_ode{solver}(old_decay, {{$2}}, 0, {{1.5}}, {{$0.8}}, {NONE})[1, 1]", lambda y, k: y * exp(-1.5 * k))
exact("ode_bdf(stiff, [$2, 0]', 0, {3.0}, $0.8)[1, 2]", lambda y, k: y * 1e5 / (1e5 - k) * exp(-3 * k))
exact("ode_adjoint_tol_ctl(decay, [$2]', 0, {1.5}, 1e-9, [1e-9]', 1e-9, [1e-9]', 1e-9, 1e-9, 10000, 150, 1, 2, 2, $0.8)[1, 1]", lambda y, k: y * exp(-1.5 * k))
for start in ("dae(residual, [0.9, 0.1]', [-0.72, 0.72]', 0, {1.5}", "dae_tol(residual, [0.9, 0.1]', [-0.72, 0.72]', 0, {1.5}, 1e-9, 1e-9, 10000"):
    exact(start + ", $0.8)[1, 2]", lambda k: 1 - mpf("0.9") * exp(-1.5 * k))
for solver in ("solve_newton", "solve_powell"):
    exact(f"{solver}(cube, [1]', $5)[1]", cbrt)
    exact(f"{solver}_tol(cube, [1]', 1e-10, 1e-10, 1000, $5)[1]", cbrt)
for solver in ("algebra_solver", "algebra_solver_newton"):
    exact(f"{solver}(old_cube, [1]', [$5]', {NONE})[1]", cbrt)
exact(f"integrate_1d(gamma_kernel, 0, positive_infinity(), {{$0.6, $1.3}}, {NONE})", lambda a, b: gamma(a) / b ** a)
exact(f"integrate_1d(gamma_kernel, $0.5, $2, {{$2.5, $1.3}}, {NONE}, 1e-10)", lambda lo, hi, a, b: gammainc(a, b * lo, b * hi) / b ** a)
each("reduce_sum reduce_sum_static", "slice_sum, Y, 2, $1.3")
stan("map_rect(shard, V, {[$2]', [$0.5]'}, {{1.5}, {2.5}}, {{1}, {3}})")
