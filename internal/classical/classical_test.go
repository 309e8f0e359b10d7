package classical_test

import (
	"fmt"
	"math"
	"runtime/debug"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/kernel"
	"github.com/occam-bayes/occam/model/linear"
	"github.com/occam-bayes/occam/table"
)

func TestFaultsHaveTheirRightValues(t *testing.T) {
	// A name is a metric's, a parameter's or its "se", or that of a column predicted for row 1.
	type values map[string]float64
	for _, c := range []struct {
		file, formula string
		model         occam.Model
		want          values
		distance      float64
	}{
		{"no_intercept_standardised", "y ~ 0 + x", occam.Ridge{Lambda: occam.Fixed(0.01)}, values{"prediction": 32.33}, 0.005},
		{"knn_ties_in_sorted_table", "y ~ deck + sex", occam.KNN{K: occam.Fixed(15)}, values{"accuracy": 0.85}, 1e-9},
		{"tree_first_level", "y ~ g", occam.Tree{}, values{"depth": 1, "accuracy": 1}, 0},
		{"negbinomial_without_overdispersion", "y ~ x", occam.GLM{Family: occam.NegBinomial}, values{"se b[x]": 0.0494}, 5e-5},
		{"ar1_across_missing_rows", "y ~ month", occam.OLS{AR1: new(0.9)}, values{"b[month]": 0.0434, "se b[month]": 0.0133}, 5e-5},
		{"prediction_interval_with_weights", "y | weights(n) ~ x", occam.OLS{}, values{"q5": 3.03, "q50": 3.51, "q95": 3.98}, 0.005},
		{"prediction_interval_with_weights", "y | weights(n) ~ x", occam.GLM{}, values{"q5": 3.03, "q50": 3.51, "q95": 3.98}, 0.005},
		{"r2_of_cell_means", "y ~ 0 + g", occam.OLS{}, values{"r2": 0.034}, 5e-4},
		{"pca_with_total_column", "~ .", occam.PCA{}, values{"components": 4}, 0},
		{"pca_with_total_column", "~ .", occam.PCA{Criterion: "bic"}, values{"components": 4}, 0},
		{"pca_with_total_column", "~ .", occam.PCA{Criterion: "cv"}, values{"components": 4}, 0},
		{"poisson_rate_with_exposure", "y ~ offset(log(pop))", occam.GLM{Family: occam.Poisson}, values{"intercept": -15.395}, 5e-4},
		{"ols_with_offset", "y ~ x + offset(base)", occam.OLS{}, values{"intercept": 2.67347, "b[x]": 1.79294, "prediction": 14719.131 + 2.67347 + 0.35*1.79294}, 1e-5},
		{"zero_weights", "y | weights(w) ~ x", occam.OLS{}, values{"intercept": 1.3046, "b[x]": 2.1832}, 5e-5},
		{"interaction_of_factors_alone", "y ~ a:b", occam.OLS{}, values{"rss": 39.599}, 5e-4},
	} {
		rows := fault(t, c.file)
		f, got := fitted(t, rows, c.formula, c.model), values{}
		for _, column := range must(forecast(t, f, rows, fit.PredictSettings{}).Table()).Columns() {
			if x, err := column.Numbers(); err == nil {
				got[column.Name()] = x[0]
			}
		}
		for name, x := range f.Summary.Metrics {
			got[name] = float64(x)
		}
		for _, p := range f.Summary.Parameters {
			got[p.Name], got["se "+p.Name] = p.Estimate, p.SE
		}
		for name, want := range c.want {
			within(t, c.file+": "+name, got[name], want, c.distance)
		}
	}
	rows := fault(t, "zero_weights")
	within(t, "the intercept alone", parameter(t, fitted(t, rows, "y ~ 1", occam.OLS{}), "intercept").Estimate, stat.Mean(numbersOf(rows, "y"), nil), 1e-12)
	counts := fitted(t, csv("k,n\n1,4\n0,0\n5,6\n"), "k | trials(n) ~ 1", occam.GLM{})
	within(t, "the log odds beside a row of no trials", parameter(t, counts, "intercept").Estimate, math.Log(6.0/4), 1e-9)
	for _, m := range []occam.Model{occam.PCA{}, occam.KMeans{}} {
		says(t, fitted(t, data(t, "wine.csv"), "~ . - cultivar", m).Summary.Warnings, "proline has 99.")
	}
	_, err := occam.Fit(t.Context(), csv("y,a,d\n1,2,0.3\n2,1,0.30000000000000004\n4,5,0.3\n3,3,0.3\n"), occam.Spec{Formula: "y ~ a + d", Model: occam.OLS{}})
	reftest.Refused(t, err, "d is constant")
}

func TestRegressionsReachAResponseFarFromZero(t *testing.T) {
	rows, far := fault(t, "kernel_ridge_uncentred_response"), fault(t, "kernel_ridge_uncentred_response.new")
	raw := occam.Scaling{Standardize: new(false)}
	for _, m := range []occam.Model{occam.KernelRidge{}, occam.KernelRidge{KernelChoice: occam.KernelChoice{Gamma: 0.3}, Lambda: occam.Fixed(0.01), Scaling: raw}} {
		p := forecast(t, fitted(t, rows, "y ~ x", m), far, fit.PredictSettings{}).Value
		within(t, "among the rows", p[0], 999.1, 0.05)
		within(t, "far from them", p[3], stat.Mean(numbersOf(rows, "y"), nil), 1e-6)
	}
	// Least squares gives -5.34 ± 0.56.
	cars, line := data(t, "mtcars.csv"), kernel.MustParse("linear")
	for _, m := range []occam.Model{occam.Basis{Scaling: raw}, occam.GP{Kernel: line, Scaling: raw}, occam.KernelRidge{KernelChoice: occam.KernelChoice{Kernel: line}, Scaling: raw}} {
		p := forecast(t, fitted(t, cars, "mpg ~ wt", m), csv("wt\n2\n3\n"), fit.PredictSettings{}).Value
		within(t, m.Kind().Name+"'s slope on raw columns", p[1]-p[0], -5.34, 0.1)
	}
}

func TestEvidenceAtAFittedLevelIsNotCalledExact(t *testing.T) {
	rows, given := data(t, "mtcars.csv"), occam.Basis{PriorVariance: 400, NoiseVariance: 9}
	curve := given
	curve.Basis, curve.Order = linear.Polynomial, occam.Fixed(1)
	for formula, want := range map[string]string{"mpg ~ wt": "maximised", "mpg ~ 0 + wt": "exact"} {
		for _, m := range []occam.Model{given, occam.GP{Kernel: kernel.MustParse("30 * rbf(length=2)"), Noise: 9}} {
			if got := string(fitted(t, rows, formula, m).Summary.Evidence.Method); got != want {
				t.Errorf("%s of %s has the evidence %q, want %q", m.Kind().Name, formula, got, want)
			}
		}
	}
	if got := fitted(t, rows, "mpg ~ wt", curve).Summary.Evidence.Method; got != fit.EvidenceExact {
		t.Errorf("a polynomial, whose intercept has a prior, has the evidence %q", got)
	}
}

func TestGaussianProcessSpeaksInTheColumnsUnits(t *testing.T) {
	rows := fault(t, "gp_scales")
	rbf := kernel.MustParse("rbf")
	within(t, "the rmse", crossValidated(t, rows, "y ~ a + b", occam.GP{Kernel: rbf}, occam.Folds{})["rmse"], 0.06, 0.015)
	learnt := fitted(t, rows, "y ~ a + b", occam.GP{Kernel: rbf})
	at := func(name string) float64 { return parameter(t, learnt, name).Estimate }
	written := occam.GP{Noise: at("noise_variance"), Kernel: kernel.MustParse(fmt.Sprintf("%v * rbf(length=[%v, %v])", at("signal_variance"), at("length_scale[a]"), at("length_scale[b]")))}
	within(t, "the evidence of the printed kernel", fitted(t, rows, "y ~ a + b", written).Summary.Evidence.Log, float64(learnt.Summary.Evidence.Log), 1e-6)
}

func TestLabelIsTheMostProbableClass(t *testing.T) {
	rows := fault(t, "svm_label_against_probability")
	p := forecast(t, fitted(t, rows, "y ~ x", occam.SVM{Probabilities: true}), rows, fit.PredictSettings{})
	for i, label := range p.Label {
		if own := p.Probabilities[slices.Index(p.Classes, label)][i]; own < 0.5 {
			t.Errorf("row %d is called %s, which has the probability %g", i+1, label, own)
		}
	}
}

func TestRowsWithoutAnAnswerAreNamed(t *testing.T) {
	f := fitted(t, fault(t, "link_leaves_the_range"), "y ~ x", occam.GLM{Family: occam.Bernoulli, Link: occam.Identity})
	p := forecast(t, f, csv("x\n12\n15\n-1\n"), fit.PredictSettings{Mean: true})
	says(t, p.Warnings, "row 2 (line 3), like 1 more, has no prediction")
	says(t, p.Warnings, "row 1 (line 2) has an interval that is cut short")
	if within(t, "as in R", p.Value[0], 0.88924, 1e-5); p.Q95[0] != 1 || !math.IsNaN(p.Value[1]) || !math.IsNaN(p.Probabilities[0][2]) {
		t.Errorf("the predictions are %+v", p)
	}
	f = fitted(t, csv("a,b,y\np,u,1\np,u,2\np,v,4\np,v,6\nq,u,9\nq,u,8\n"), "y ~ a * b", occam.OLS{})
	p = forecast(t, f, csv("a,b\nq,u\nq,v\n"), fit.PredictSettings{})
	says(t, p.Warnings, "row 2 (line 3) has no prediction")
	if within(t, "a cell's mean", p.Value[0], 8.5, 1e-12); !math.IsNaN(p.Value[1]) {
		t.Errorf("an empty cell is predicted as %g", p.Value[1])
	}
}

func TestOffsetsAndInterceptsAreHonouredOrRefused(t *testing.T) {
	rows := fault(t, "ols_with_offset")
	for _, m := range occam.Models() {
		kind := m.Kind()
		if kind.Input != occam.Supervised || kind.Traits.Groups {
			continue
		}
		with, err := occam.Fit(t.Context(), rows, occam.Spec{Formula: "y ~ x + offset(base)", Model: m, Seed: 1})
		if kind.Traits.Series {
			reftest.Refused(t, err, "offset()")
		} else {
			want := forecast(t, fitted(t, rows, "I(y - base) ~ x", m), rows, fit.PredictSettings{}).Value
			floats.Add(want, numbersOf(rows, "base"))
			within(t, kind.Name+" with an offset", floats.Distance(forecast(t, must(with, err), rows, fit.PredictSettings{}).Value, want, 2), 0, 1e-6)
		}
		f, err := occam.Fit(t.Context(), fault(t, "no_intercept_standardised"), occam.Spec{Formula: "y ~ 0 + x", Model: m})
		if slices.Contains([]string{"svm", "mlp", "rnn"}, kind.Name) {
			reftest.Refused(t, err, "always has an intercept")
		} else {
			within(t, kind.Name+" without an intercept", forecast(t, must(f, err), csv("x\n10.76\n"), fit.PredictSettings{}).Value[0], 32.33, 0.7)
		}
	}
}

func TestBalancedClassesRaiseTheRareOnesRecall(t *testing.T) {
	rng, x, y := seeded.Rand(1, 0), make([]float64, 600), make([]float64, 600)
	for i := range x {
		if x[i] = rng.NormFloat64(); i%10 == 0 {
			x[i], y[i] = x[i]+1.5, 1
		}
	}
	rows, b := must(table.New(table.Numbers("x", x), table.Numbers("y", y))), occam.Balancing{ClassWeights: occam.Balanced}
	// Equal classes meet at 0.75, which finds 77% of the rare one; unequal ones at 2.2, which finds 24%.
	for _, m := range []occam.Model{occam.GLM{Balancing: b}, occam.GLM{SGD: true, Epochs: 50, Balancing: b}, occam.SVM{C: occam.Fixed(1.0), Probabilities: true, Balancing: b},
		occam.KNN{K: occam.Fixed(40), Balancing: b}, occam.Tree{MaxDepth: occam.Fixed(1), Balancing: b}, occam.MLP{Training: occam.Training{Epochs: 30}, Balancing: b}} {
		scores := must(occam.Score(t.Context(), fitted(t, rows, "y ~ x", m), rows, fit.PredictSettings{})).Summary.Metrics
		within(t, m.Kind().Name+"'s recall", scores["recall"], 0.77, 3*math.Sqrt(0.77*0.23/60))
	}
}

func TestOversizedJobsAreRefused(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(200 << 20))
	rng, columns := seeded.Rand(1, 0), []*table.Column{}
	for j := range 4000 {
		columns = append(columns, table.Numbers(fmt.Sprint("x", j), []float64{rng.Float64(), rng.Float64(), rng.Float64(), rng.Float64()}))
	}
	rows := must(table.New(columns...))
	for _, spec := range []occam.Spec{
		{Formula: "x0 ~ .", Model: occam.OLS{}}, {Formula: "x0 ~ .", Model: occam.Basis{}}, {Formula: "x0 ~ .", Model: occam.GP{PerColumn: true}},
		{Formula: "~ .", Model: occam.Mixture{}}, {Formula: "~ .", Model: occam.KMeans{Restarts: 10_000}},
		{Formula: "~ x0", Model: occam.Mixture{Components: occam.Fixed(1), Sampler: "gibbs", Draws: 1_000_000}},
	} {
		_, err := occam.Fit(t.Context(), rows, spec)
		reftest.Refused(t, err, "needs", "limit")
	}
}
