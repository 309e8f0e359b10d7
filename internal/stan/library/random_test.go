package library_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/internal/stan/library"
	"github.com/occam-bayes/occam/stan"
)

// univariate gives arguments for each generator that has a log CDF, which is tested on its own.
var univariate = map[string][]string{
	"normal": {"0.4, 1.3"}, "std_normal": {""}, "student_t": {"2.5, 0.4, 1.3"}, "cauchy": {"0.4, 1.3"}, "double_exponential": {"0.4, 1.3"},
	"skew_double_exponential": {"0.4, 1.3, 0.3"}, "logistic": {"0.4, 1.3"}, "gumbel": {"0.4, 1.3"}, "exp_mod_normal": {"0.4, 1.3, 0.8"},
	"skew_normal": {"0.4, 1.3, -2.2"}, "von_mises": {"0, 2.2", "0, 300"}, "lognormal": {"0.4, 0.6"}, "chi_square": {"3.5"}, "inv_chi_square": {"3.5"},
	"scaled_inv_chi_square": {"3.5, 1.3"}, "exponential": {"0.8"}, "gamma": {"2.5, 1.3", "0.05, 2", "1e16, 2"}, "inv_gamma": {"2.5, 1.3"}, "weibull": {"1.7, 1.3"},
	"frechet": {"1.7, 1.3"}, "rayleigh": {"1.3"}, "loglogistic": {"1.3, 2.4"}, "pareto": {"0.5, 2.4"}, "pareto_type_2": {"0.5, 1.3, 2.4"},
	"beta": {"2.5, 4.3", "0.2, 0.3"}, "beta_proportion": {"0.4, 6.5"}, "uniform": {"-0.5, 2.4"},
	"bernoulli": {"0.3"}, "binomial": {"9, 0.3", "2000, 0.7", "2000000 * 1000000000, 0.7"}, "beta_binomial": {"20, 2.5, 4.3"}, "poisson": {"2.5", "900", "4e15"}, "neg_binomial": {"3.5, 0.6"},
	"neg_binomial_2": {"5.5, 1.5"}, "beta_neg_binomial": {"6.5, 12.3, 8.4"}, "yule_simon": {"2.5"}, "discrete_range": {"-2, 6"},
}

// moments gives the mean of a statistic of each other generator.
var moments = []struct {
	statistic string
	mean      float64
}{
	{"bernoulli_logit_rng(log(3))", 0.75},
	{"bernoulli_logit_glm_rng([[1, 2], [0, 1]], [0, log(2)]', [5, log(2)]')[2]", 0.8},
	{"sin(von_mises_rng(3, 2.2) - 3)", 0},
	{"poisson_log_rng(log(3))", 3},
	{"square(neg_binomial_2_log_rng(log(3), 2) - 3)", 7.5},
	{"square(hypergeometric_rng(8, 10, 15) - 3.2)", 8 * 0.4 * 0.6 * 17 / 24},
	{"categorical_rng(p)", 2.3},
	{"categorical_logit_rng(log(p) + 5)", 2.3},
	{"prod(multinomial_rng(p, 6)[2:])", 30 * 0.3 * 0.5},
	{"prod(multinomial_logit_rng(log(p), 6)[2:])", 30 * 0.3 * 0.5},
	{"prod(dirichlet_rng(4 * p)[2:])", 1.2 * 2 / 20},
	{"prod(dirichlet_multinomial_rng(4 * p, 6)[2:])", 30 * 1.2 * 2 / 20},
	{"ordered_logistic_rng(1, 1 + logit([0.2, 0.5]'))", 2.3},
	{"ordered_probit_rng(1, 1 + inv_Phi([0.2, 0.5]'))", 2.3},
	{"prod(multi_normal_rng(m, S))", 2 - 0.8},
	{"prod(multi_normal_cholesky_rng({m, -m}, L)[2])", 2 - 0.8},
	{"prod(multi_student_t_rng(9, m, S))", 2 - 0.8*9/7},
	{"prod(multi_student_t_cholesky_rng(9, m, L))", 2 - 0.8*9/7},
	{"square(wishart_rng(5, S)[1, 2] + 4)", 5 * (0.64 + 2)},
	{"tcrossprod(wishart_cholesky_rng(5, L))[1, 2]", -4},
	{"inv_wishart_rng(12, S)[1, 2]", -0.8 / 9},
	{"tcrossprod(inv_wishart_cholesky_rng(12, L))[2, 2]", 1. / 9},
	{"square(lkj_corr_rng(4, 2)[2, 4])", 1. / 7},
	{"square(tcrossprod(lkj_corr_cholesky_rng(4, 2))[3, 4])", 1. / 7},
	{"prod(hmm_latent_rng(log([[1, 3], [2, 1]]), [[0.7, 0.3], [0.4, 0.6]], [0.5, 0.5]'))", (2.1 + 2*0.3 + 2*2.4 + 4*1.2) / 6},
}

const generated = 20_000

// generate returns draws of the last quantity of a block.
func generate(t *testing.T, block string) []float64 {
	m := must(stan.Compile(t.Context(), `transformed data {
  vector[3] p = [0.2, 0.3, 0.5]';
  vector[2] m = [1, 2]';
  matrix[2, 2] S = [[2, -0.8], [-0.8, 1]], L = cholesky_decompose(S);
} generated quantities {`+block+"}", nil))
	recorder, rng, row, draws := m.NewRecorder(), rand.New(rand.NewPCG(1, 0)), make([]float64, len(m.Variables())), make([]float64, generated)
	for i := range draws {
		reftest.Must(0, recorder.Record(row, nil, rng))
		draws[i] = row[len(row)-1]
	}
	return draws
}

func TestGeneratorsFollowTheirCDFs(t *testing.T) {
	for name, settings := range univariate {
		for _, args := range settings {
			cdf := func(y string) string {
				return "exp(" + name + "_lcdf(" + strings.TrimSuffix(y+" | "+args, " | ") + "))"
			}
			block := fmt.Sprintf("real y = %s_rng(%s), u = %s;", name, args, cdf("y"))
			if library.Has(name + "_lpmf") {
				block = fmt.Sprintf("int y = %[1]s_rng(%[2]s); real u = %[3]s - uniform_rng(0, 1) * exp(%[1]s_lpmf(y | %[2]s));", name, args, cdf("y"))
			}
			gap := 0.0
			for i, u := range slices.Sorted(slices.Values(generate(t, block))) {
				gap = max(gap, math.Abs(u-(float64(i)+0.5)/generated))
			}
			// Kolmogorov's statistic passes 2.3 once in 20,000 times.
			if k := gap * math.Sqrt(generated); !(k < 2.3) {
				t.Errorf("%s_rng(%s) has Kolmogorov's statistic %.2f", name, args, k)
			}
		}
	}
}

func TestGeneratorsHaveTheirMoments(t *testing.T) {
	for _, c := range moments {
		if mean, sd := stat.MeanStdDev(generate(t, "real y = "+c.statistic+";"), nil); !(math.Abs(mean-c.mean) < 4*sd/math.Sqrt(generated)) {
			t.Errorf("%s has the mean %g ± %.2g, want %g", c.statistic, mean, sd/math.Sqrt(generated), c.mean)
		}
	}
}
