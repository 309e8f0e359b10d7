package occam_test

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/stan"
)

// The data of the programs below. A row whose c is 1 is censored on the right.
var (
	kindY = []float64{0.7, 2.1, 1.4, 0.3, 2.1, 1.1, 2.6, 0.9}
	kindX = []float64{0.2, 1.1, 0.5, -0.4, 1.6, 0.1, 1.9, 0.6}
	kindC = []float64{0, 1, 0, 0, 0, 0, 1, 0}
	kindK = []float64{0, 3, 1, 0, 0, 4, 2, 0}
)

func withData(t *testing.T, functions, rest string, s occam.Sampling) *fit.Fit {
	t.Helper()
	text := must(json.Marshal(map[string]any{"N": 8, "y": kindY, "x": kindX, "c": kindC, "k": kindK, "top": 2.6, "prior_only": 0}))
	source := "functions {" + functions + "} data { int N; vector[N] y; vector[N] x; array[N] int c; array[N] int k; real top; int prior_only; }" + rest
	return fitted(t, nil, "", occam.Stan{Source: source, Data: must(stan.ParseData("data.json", text)), Sampling: s})
}

func above(x, mean, sd float64) float64 { return distuv.Normal{Mu: mean, Sigma: sd}.Survival(x) }

// A oneParameter is a model whose evidence and elpd are integrals over m.
type oneParameter struct {
	from, to float64
	prior    func(m float64) float64
	row      func(m float64, i int) float64
}

func (o oneParameter) logMass(without int) float64 {
	return math.Log(integral(func(m float64) float64 {
		p := o.prior(m)
		for i := range kindY {
			if i != without {
				p *= o.row(m, i)
			}
		}
		return p
	}, o.from, o.to))
}

func (o oneParameter) elpd() (sum float64) {
	for i := range kindY {
		sum += o.logMass(-1) - o.logMass(i)
	}
	return sum
}

func standard(row func(m float64, i int) float64) oneParameter {
	return oneParameter{-8, 8, func(m float64) float64 { return phi(m, 0, 1) }, row}
}

func plainRow(m float64, i int) float64 { return phi(kindY[i], m, 1) }

func censoredRow(m float64, i int) float64 {
	if kindC[i] == 1 {
		return above(kindY[i], m+kindX[i], 1)
	}
	return phi(kindY[i], m+kindX[i], 1)
}

func inflatedRow(m float64, i int) float64 {
	if p := (1 - m) * (distuv.Poisson{Lambda: 2}).Prob(kindK[i]); kindK[i] > 0 {
		return p
	}
	return m + (1-m)*math.Exp(-2)
}

const (
	realM     = "parameters { real m; } model { m ~ normal(0, 1); "
	splitRows = `transformed data { int Nevent = 0; int Nrcens = 0; array[N] int Jevent; array[N] int Jrcens;
		for (n in 1:N) { if (c[n] == 0) { Nevent += 1; Jevent[Nevent] = n; } else { Nrcens += 1; Jrcens[Nrcens] = n; } } }`
	// brmsCensored is as brms writes y | cens(c) ~ offset(x), with sigma known.
	brmsCensored = splitRows + `parameters { real Intercept; }
		transformed parameters { real lprior = 0; lprior += normal_lpdf(Intercept | 0, 1); }
		model { if (!prior_only) { vector[N] mu = rep_vector(0.0, N); mu += Intercept + x;
			target += normal_lpdf(y[Jevent[1:Nevent]] | mu[Jevent[1:Nevent]], 1);
			target += normal_lccdf(y[Jrcens[1:Nrcens]] | mu[Jrcens[1:Nrcens]], 1); }
		target += lprior; }`
)

func TestEvidenceOfLikelihoodsAsUsersWriteThem(t *testing.T) {
	flat := func(float64) float64 { return 1 }
	uniform := oneParameter{2.6, 60, func(m float64) float64 { return math.Exp(-m/2) / 2 }, func(m float64, _ int) float64 { return 1 / m }}
	truncated := standard(func(m float64, i int) float64 { return plainRow(m, i) / above(0, m, 1) })
	for name, c := range map[string]struct {
		functions, rest string
		model           oneParameter
		unscored        bool
	}{
		"censored, as brms": {"", brmsCensored, standard(censoredRow), false},
		"censored, by rows": {"", realM + "for (n in 1:N) { if (c[n] == 0) target += normal_lpdf(y[n] | m + x[n], 1); else target += normal_lccdf(y[n] | m + x[n], 1); } }", standard(censoredRow), false},
		"censored, standardised": {"", realM + "for (n in 1:N) { if (c[n] == 0) y[n] ~ normal(m + x[n], 1); else target += std_normal_lcdf(m + x[n] - y[n]); } }",
			standard(censoredRow), false},
		"censored, in a function": {"real f_lpdf(real y, real mu, int c) { return c ? normal_lccdf(y | mu, 1) : normal_lpdf(y | mu, 1); }",
			realM + "for (n in 1:N) y[n] ~ f(m + x[n], c[n]); }", standard(censoredRow), false},
		"censored, as parameters": {"", splitRows + `parameters { real m; vector<lower=y[Jrcens[1:Nrcens]]>[Nrcens] z; }
			model { m ~ normal(0, 1); vector[N] all = y; all[Jrcens[1:Nrcens]] = z; all ~ normal(m + x, 1); }`, standard(censoredRow), false},
		"rounded": {"", "parameters { real m; vector<lower=y - 0.5, upper=y + 0.5>[N] z; } model { m ~ normal(0, 1); z ~ normal(m, 1); }",
			standard(func(m float64, i int) float64 { return above(kindY[i]-0.5, m, 1) - above(kindY[i]+0.5, m, 1) }), false},
		"in intervals": {"", realM + "for (n in 1:N) target += log_diff_exp(normal_lcdf(y[n] + 0.5 | m, 1), normal_lcdf(y[n] - 0.5 | m, 1)); }",
			standard(func(m float64, i int) float64 { return above(kindY[i]-0.5, m, 1) - above(kindY[i]+0.5, m, 1) }), false},
		"bound passed in": {"", "parameters { real<lower=top> m; } model { m ~ exponential(0.5); y ~ uniform(0, m); }", uniform, true},
		"bound of a shift": {"", "transformed data { real least = min(y); } parameters { real<upper=least> m; } model { m ~ normal(0, 1); y ~ pareto_type_2(m, 1, 2); }",
			oneParameter{-8, 0.3, standard(nil).prior, func(m float64, i int) float64 { return 2 * math.Pow(1+kindY[i]-m, -3) }}, true},
		"truncated at once":     {"", realM + "target += normal_lpdf(y | m, 1); target += -N * normal_lccdf(0 | m, 1); }", truncated, false},
		"truncated, with a gap": {"", "parameters { real m; real<lower=0> gap; } model { m ~ normal(0, 1); append_row(y, gap) ~ normal(m, 1) T[0, ]; }", truncated, false},
		"a multivariate gap": {"", "parameters { real m; real gap; } model { m ~ normal(0, 1); append_row(y, gap) ~ multi_normal(rep_vector(m, N + 1), identity_matrix(N + 1)); }",
			standard(plainRow), true},
		"logs with their Jacobian": {"", realM + "log(y) ~ normal(m, 1); target += -sum(log(y)); }",
			standard(func(m float64, i int) float64 { return phi(math.Log(kindY[i]), m, 1) / kindY[i] }), false},
		"a kernel of a vector": {"real f_lpdf(vector y, real mu) { return -0.5 * dot_self(y - mu); }", realM + "y ~ f(m); }", standard(plainRow), true},
		"a kernel in log_lik too": {"real f_lpdf(real y, real mu) { return -0.5 * square(y - mu); }",
			realM + "for (n in 1:N) y[n] ~ f(m); } generated quantities { vector[N] log_lik; for (n in 1:N) log_lik[n] = f_lpdf(y[n] | m); }", standard(plainRow), false},
		"a wrapper of a vector": {"real f_lpdf(vector y, real mu) { return normal_lpdf(y | mu, 1); }", realM + "y ~ f(m); }", standard(plainRow), false},
		"a density on a half line": {"real f_lpdf(real y, real mu) { return mu - exp(mu) * y; }", realM + "for (n in 1:N) y[n] ~ f(m); }",
			standard(func(m float64, i int) float64 { return math.Exp(m - math.Exp(m)*kindY[i]) }), false},
		"by reduce_sum": {"real part(array[] real y, int from, int to, real mu) { return normal_lpdf(y | mu, 1); }", realM + "target += reduce_sum(part, to_array_1d(y), 1, m); }",
			standard(plainRow), false},
		"a mixture of known parts": {"", "parameters { real<lower=0, upper=1> m; } model { for (n in 1:N) target += log_mix(m, normal_lpdf(y[n] | 0, 1), normal_lpdf(y[n] | 2, 1)); }",
			oneParameter{0, 1, flat, func(m float64, i int) float64 { return m*phi(kindY[i], 0, 1) + (1-m)*phi(kindY[i], 2, 1) }}, false},
		"a mixture with its weights outside": {"", realM + "for (n in 1:N) target += log_sum_exp(normal_lpdf(y[n] | m, 1), normal_lpdf(y[n] | m, 3)) - log(2); }",
			standard(func(m float64, i int) float64 { return (phi(kindY[i], m, 1) + phi(kindY[i], m, 3)) / 2 }), false},
		"a latent count summed out": {"", realM + `for (n in 1:N) { vector[60] lp;
				for (j in 1:60) lp[j] = poisson_lpmf(k[n] + j - 1 | exp(m)) + binomial_lpmf(k[n] | k[n] + j - 1, inv_logit(m)); target += log_sum_exp(lp); } }`,
			standard(func(m float64, i int) float64 {
				return distuv.Poisson{Lambda: math.Exp(m) / (1 + math.Exp(-m))}.Prob(kindK[i])
			}), true},
		"zero-inflated, as brms": {`real zip_lpmf(int y, real lambda, real zi) {
				if (y == 0) return log_sum_exp(bernoulli_lpmf(1 | zi), bernoulli_lpmf(0 | zi) + poisson_lpmf(0 | lambda));
				else return bernoulli_lpmf(0 | zi) + poisson_lpmf(y | lambda); }`,
			"parameters { real<lower=0, upper=1> m; } model { for (n in 1:N) target += zip_lpmf(k[n] | 2, m); }", oneParameter{0, 1, flat, inflatedRow}, false},
		"a hurdle, as brms": {`real hurdle_lpdf(real y, real mu, real hu) {
				if (y == 0) return bernoulli_lpmf(1 | hu); else return bernoulli_lpmf(0 | hu) + lognormal_lpdf(y | mu, 1); }`,
			realM + "for (n in 1:N) target += hurdle_lpdf(k[n] | m, inv_logit(m)); }", standard(func(m float64, i int) float64 {
				if kindK[i] == 0 {
					return 1 / (1 + math.Exp(-m))
				}
				return distuv.LogNormal{Mu: m, Sigma: 1}.Prob(kindK[i]) / (1 + math.Exp(m))
			}), false},
		"ordinal, as brms": {`real cumulative_lpmf(int y, real mu, vector thres) { int K = num_elements(thres);
				if (y == 1) return log_inv_logit(thres[1] - mu); else if (y == K + 1) return log1m_inv_logit(thres[K] - mu);
				else return log_inv_logit_diff(thres[y] - mu, thres[y - 1] - mu); }`,
			realM + "for (n in 1:N) target += cumulative_lpmf(k[n] + 1 | m, [0, 1, 2, 3]'); }", standard(func(m float64, i int) float64 {
				cuts := []float64{-50, 0, 1, 2, 3, 50}[int(kindK[i]):]
				return 1/(1+math.Exp(m-cuts[1])) - 1/(1+math.Exp(m-cuts[0]))
			}), false},
		"zero-inflated, by logs": {"", realM + `for (n in 1:N) { if (k[n] == 0) target += log_sum_exp(log_inv_logit(m), log1m_inv_logit(m) + poisson_lpmf(k[n] | exp(m)));
				else target += log1m_inv_logit(m) + poisson_lpmf(k[n] | exp(m)); } }`,
			standard(func(m float64, i int) float64 {
				p := 1 / (1 + math.Exp(-m))
				return p*max(0, 1-kindK[i]) + (1-p)*distuv.Poisson{Lambda: math.Exp(m)}.Prob(kindK[i])
			}), false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := withData(t, c.functions, c.rest, occam.Sampling{})
			if rightEvidence(t, f, c.model.logMass(-1)); f.Data == nil || f.Data.Rows != len(kindY) {
				t.Errorf("the data are %+v", f.Data)
			}
			switch l := f.Summary.LOO; {
			case c.unscored:
				says(t, f.Summary.Warnings, "no leave-one-out")
			case l == nil:
				t.Error(f.Summary.Warnings)
			default:
				within(t, "the elpd", l.ELPD, c.model.elpd(), elpdError)
			}
		})
	}
}

func TestEvidenceOfPriorsAsUsersWriteThem(t *testing.T) {
	positive := func(prior func(float64) float64) oneParameter { return oneParameter{0, 9, prior, plainRow} }
	lognormal := positive(distuv.LogNormal{Mu: 0, Sigma: 1}.Prob)
	wide := func(prior func(float64) float64) oneParameter { return oneParameter{-6, 8, prior, plainRow} }
	// With a second parameter that no datum depends on, the prior of m is their joint prior's margin.
	joint := func(m float64) float64 { return phi(m, 0, 1) * math.Pow(1+math.Exp(-m), -2) }
	mass := integral(joint, -8, 8)
	cut := func(m float64) float64 { return joint(m) / mass }
	for name, c := range map[string]struct {
		functions, parameters, prior string
		model                        oneParameter
	}{
		"a spike off zero": {"", "real m;", "target += log_sum_exp(normal_lpdf(m | -3, 1e-4), log(3) + normal_lpdf(m | 0, 2));", wide(func(m float64) float64 { return 0.75 * phi(m, 0, 2) })},
		"a spike by hand": {"real f_lpdf(real m) { return log_sum_exp(-0.5 * square((m + 3) / 1e-4) - log(1e-4), -0.5 * square(m / 2) - log(2)); }", "real m;", "m ~ f();",
			wide(func(m float64) float64 { return 0.5 * phi(m, 0, 2) })},
		"a cut mixture": {"", "real<lower=0> m;", "target += log_mix(0.5, normal_lpdf(m | -1, 1), normal_lpdf(m | 1, 2));",
			positive(func(m float64) float64 { return (phi(m, -1, 1) + phi(m, 1, 2)) / (above(0, -1, 1) + above(0, 1, 2)) })},
		"two densities":      {"", "real m;", "m ~ normal(0, 1); m ~ normal(2, 1);", wide(func(m float64) float64 { return phi(m, 1, math.Sqrt(0.5)) })},
		"a kernel":           {"", "real m;", "target += -0.5 * square(m);", standard(plainRow)},
		"a Jacobian":         {"", "real<lower=0> m;", "target += normal_lpdf(log(m) | 0, 1) - log(m);", lognormal},
		"no Jacobian":        {"", "real<lower=0> m;", "log(m) ~ normal(0, 1);", positive(distuv.LogNormal{Mu: 1, Sigma: 1}.Prob)},
		"a declared one":     {"", "real u; } transformed parameters { real m = exp(u); jacobian += u;", "m ~ lognormal(0, 1);", lognormal},
		"a stray tail":       {"", "real m;", "m ~ normal(0, 1); target += -normal_lccdf(-1 | 0, 1);", standard(plainRow)},
		"a cut by rejection": {"", "real m;", `if (m < -1) reject("low"); m ~ normal(0, 1);`, oneParameter{-1, 8, func(m float64) float64 { return phi(m, 0, 1) / above(-1, 0, 1) }, plainRow}},
		"a cut hierarchy":    {"", "real m; vector<lower=0>[2] theta; real last;", "m ~ normal(0, 1); theta ~ logistic(m, 1); last ~ normal(sum(theta), 1);", wide(cut)},
		"an order of unlike priors": {"", "ordered[2] o; } transformed parameters { real m = o[2];", "o ~ normal([0, 1]', 1);",
			wide(func(m float64) float64 { return phi(m, 1, 1) * above(0, m, 1) / above(0, 1, math.Sqrt2) })},
		"a soft sum to zero": {"", "vector[2] a; } transformed parameters { real m = a[1];", "a ~ normal(0, 2); sum(a) ~ normal(0, 0.5);",
			wide(func(m float64) float64 { return phi(m, 0, math.Sqrt(4-16/8.25)) })},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rest := fmt.Sprintf("parameters { %s } model { %s y ~ normal(m, 1); }", c.parameters, c.prior)
			rightEvidence(t, withData(t, c.functions, rest, occam.Sampling{NoLOO: true}), c.model.logMass(-1))
		})
	}
}

func TestEvidenceThatCannotBeProved(t *testing.T) {
	for name, c := range map[string]struct{ functions, rest, reason string }{
		"a kernel without its scale": {"real f_lpdf(real y, real s) { return -0.5 * square(y / s); }",
			"parameters { real<lower=0> s; } model { s ~ exponential(1); for (n in 1:N) y[n] ~ f(s); }", "does not integrate to 1"},
		"a kernel whose constant varies": {"real f_lpdf(real y, real mu, real s) { return -0.5 * square((y - mu) / s); }",
			realM + "for (n in 1:N) y[n] ~ f(m, n == 4 ? 2 : 1); }", "does not integrate to 1"},
		"a mass without its factorial": {"real f_lpmf(int k, real m) { return k * m - exp(m); }", realM + "for (n in 1:N) k[n] ~ f(m); }", "does not integrate to 1"},
		"a mixture without weights":    {"", realM + "for (n in 1:N) target += log_sum_exp(normal_lpdf(y[n] | m, 1), normal_lpdf(y[n] | m, 3)); }", "sum to 2"},
		"a learnt power":               {"", realM + "target += inv_logit(m) * normal_lpdf(y | m, 1); }", "cannot prove"},
		"a stray constant":             {"", realM + "target += normal_lpdf(y | m, 1) + 100; }", "not a density"},
		"counts by a loop":             {"", "parameters { real<lower=0, upper=1> p; } model { for (n in 1:N) target += log(p); y ~ normal(p, 1); }", "not a density"},
		"residuals":                    {"", realM + "y - m ~ normal(0, 1); }", "not a density"},
		"a skewed prior":               {"", realM + "target += normal_lcdf(3 * m | 0, 1); y ~ normal(m, 1); }", "not a density"},
		"a likelihood in reverse":      {"", realM + "m ~ normal(x, 1); y ~ normal(m, 1); }", "in reverse"},
		"a flat prior within the data": {"", "parameters { real<lower=min(y), upper=max(y)> m; } model { y ~ normal(m, 1); }", "comes from the response"},
		"a rejection by the data":      {"", realM + `if (m < max(y) - 4) reject("low"); y ~ normal(m, 1); }`, "depends on the response"},
		"Jeffreys's prior":             {"", "parameters { real<lower=0> s; } model { target += -log(s); y ~ normal(0, s); }", "improper"},
		"a hierarchy that sums to zero": {"", "parameters { real<lower=0> s; vector[N] a; } model { s ~ exponential(1); a ~ normal(0, s); sum(a) ~ normal(0, 1); y ~ normal(a, 0.2); }",
			"cannot be sampled with trust"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			noEvidence(t, withData(t, c.functions, c.rest, occam.Sampling{NoLOO: true, Draws: 300}), c.reason)
		})
	}
	t.Run("Laplace", func(t *testing.T) {
		t.Parallel()
		noEvidence(t, program(t, "parameters { real m; } model { m ~ cauchy(0, 100); 0 ~ cauchy(m, 1); }", occam.Sampling{Sampler: occam.Laplace}), "far from normal")
	})
}

func TestEvidenceOfModesThatChainsMiss(t *testing.T) {
	t.Parallel()
	// The sign of m is not identified, and every chain starts on one side.
	f := withData(t, "", "parameters { real m; } model { m ~ normal(0, 1); y ~ normal(square(m + 4) - 30, 1); }", occam.Sampling{NoLOO: true})
	rightEvidence(t, f, oneParameter{1, 2, standard(nil).prior, func(m float64, i int) float64 { return phi(kindY[i], (m+4)*(m+4)-30, 1) }}.logMass(-1))
	if !f.Summary.Verdict.OK() {
		t.Errorf("a mode of no weight fails the fit: %q", f.Summary.Warnings)
	}
	mirrored := oneParameter{1, 2, func(m float64) float64 { return 2 * phi(m, 0, 3) }, func(m float64, i int) float64 { return phi(kindY[i], 9*m*m-20, 1) }}
	f = withData(t, "", "parameters { real u; } transformed parameters { real m = u + 3; } model { u ~ normal(-3, 3); y ~ normal(9 * square(m) - 20, 1); }", occam.Sampling{NoLOO: true})
	if rightEvidence(t, f, mirrored.logMass(-1)); f.Summary.Verdict.OK() {
		t.Error("draws of half the posterior are trustworthy")
	}

	// In many dimensions a short chain weighs the other mode, and cannot show that it is the last.
	f = withData(t, "", "parameters { real u; vector[160] z; } model { u ~ normal(-3, 3); z ~ std_normal(); y ~ normal(9 * square(u + 3) - 20, 1); }", occam.Sampling{NoLOO: true, Draws: 400})
	noEvidence(t, f, "another mode")
	_, rest, _ := strings.Cut(strings.Join(f.Summary.Warnings, " "), "lack about ")
	within(t, "the percentage missed", must(strconv.ParseFloat(rest[:2], 64)), 50, 5) // an error of 0.05 in the log mass is 1.25 points

	// A spike holds much of this posterior, but no chain falls into it.
	f = program(t, "parameters { real m; } model { target += log_mix(0.5, normal_lpdf(m | 0, 1e-6), normal_lpdf(m | 0, 2)); 1 ~ normal(m, 1); }", occam.Sampling{})
	rightEvidence(t, f, math.Log((phi(1, 0, 1)+phi(1, 0, math.Sqrt(5)))/2))

	// The prior of a formula conflicts with its data, so sigma may take up the difference, or not.
	var rows strings.Builder
	rows.WriteString("y\n")
	for i := range 60 {
		fmt.Fprintln(&rows, 14+0.1*float64(i%3-1))
	}
	f = fitted(t, csv(rows.String()), "y ~ 1", occam.Regression{Priors: []string{"intercept ~ normal(0, 0.5)", "sigma ~ exponential(0.1)"}, Sampling: occam.Sampling{NoLOO: true}})
	const shift = 200 // keeps the integrand in range
	density := func(s float64) float64 {
		return 0.1 * math.Exp(shift-0.1*s-59*math.Log(s*math.Sqrt(2*math.Pi))-0.4/(2*s*s)) / math.Sqrt(60) * phi(14, 0, math.Sqrt(0.25+s*s/60))
	}
	rightEvidence(t, f, math.Log(integral(density, 0.02, 0.5)+integral(density, 0.5, 40))-shift)
}

func TestWiderPriorsAreAllWidenedOrNamed(t *testing.T) {
	t.Parallel()
	at := func(width float64) float64 {
		return math.Log(integral(func(s float64) float64 {
			return 2 * distuv.StudentsT{Sigma: width, Nu: 3}.Prob(s) * phi(3, 0, math.Sqrt(2*width*width+2*s*s+0.25))
		}, 0, 60))
	}
	e := rightEvidence(t, program(t, `parameters { real<lower=0> s; vector[2] z; vector[2] b; real<lower=0, upper=1> p; } model {
		target += student_t_lpdf(s | 3, 0, 1) - student_t_lccdf(0 | 3, 0, 1); z ~ std_normal(); b ~ multi_normal([0, 0]', identity_matrix(2));
		3 ~ normal(sum(b) + sum(s * z), 0.5); }`, occam.Sampling{Draws: 4000}), at(1))
	within(t, "narrower priors", *e.Narrower, at(0.5)-at(1), 0.15)
	if !slices.Equal(e.Unwidened, []string{"p"}) {
		t.Errorf("the priors of %q are said to stay", e.Unwidened)
	}

	// A formula's default priors all widen, but for those of correlations.
	rows := data(t, "sleepstudy.csv")
	e = fitted(t, rows, "reaction ~ days + (days | subject)", occam.Regression{Sampling: occam.Sampling{NoLOO: true}}).Summary.Evidence
	if !slices.Equal(e.Unwidened, []string{"cor"}) {
		t.Errorf("the priors of %q are said to stay", e.Unwidened)
	}
}

func TestProgramsOfBrmsAreCompared(t *testing.T) {
	t.Parallel()
	var text strings.Builder
	text.WriteString("y,x,c\n")
	for i := range kindY {
		fmt.Fprintf(&text, "%v,%v,%v\n", kindY[i], kindX[i], kindC[i])
	}
	censored, plain := withData(t, "", brmsCensored, occam.Sampling{}), withData(t, "", realM+"y ~ normal(m + x, 1); }", occam.Sampling{})
	if c := must(compared(censored, fitted(t, csv(text.String()), "y | cens(c) ~ x", occam.Regression{}))); math.IsNaN(float64(c.Models[1].LogBayesFactor)) {
		t.Errorf("there is no Bayes factor: %q", c.Warnings)
	}
	_, err := compared(censored, plain)
	reftest.Refused(t, err, "censoring")

	// As brms writes y ~ me(x, 0.5), with all but the intercept known.
	noisy := withData(t, "", `parameters { real Intercept; vector[N] zme_1; }
		transformed parameters { vector[N] Xme_1 = 0.5 + 2 * zme_1; real lprior = normal_lpdf(Intercept | 0, 1); }
		model { if (!prior_only) { vector[N] mu = rep_vector(0.0, N); mu += Intercept; for (n in 1:N) mu[n] += 0.8 * Xme_1[n];
			target += normal_lpdf(y | mu, 1); }
		target += lprior; target += normal_lpdf(x | Xme_1, 0.5); target += std_normal_lpdf(zme_1); }`, occam.Sampling{})
	given := standard(func(m float64, i int) float64 {
		return phi(kindY[i], m+0.8*(0.5+(kindX[i]-0.5)*4/4.25), math.Sqrt(1+0.64/4.25))
	})
	want := given.logMass(-1)
	for _, x := range kindX {
		want += math.Log(phi(x, 0.5, math.Sqrt(4.25)))
	}
	rightEvidence(t, noisy, want)
	within(t, "the elpd", noisy.Summary.LOO.ELPD, given.elpd(), elpdError)
	c := must(compared(noisy, plain))
	if says(t, c.Warnings, "measured with error"); !math.IsNaN(float64(c.Models[1].LogBayesFactor)) || math.IsNaN(float64(c.Models[1].ELPDDiff)) {
		t.Errorf("the comparison is %+v", c.Models)
	}
}
