package family_test

import (
	"math"
	"slices"
	"testing"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/internal/regression/family"
	"github.com/occam-bayes/occam/table"
)

// A point is one row, and what is known of it.
type point struct {
	family, link           string
	y, eta, trials         float64
	parameters, cuts       []float64
	logLik, logAbove, mean float64
}

// rows returns n copies of the point, with a column for all that a draw would vary.
func (p point) rows(t testing.TB, n int) (*family.Family, *family.Rows) {
	t.Helper()
	f, link, err := family.Find(p.family, p.link)
	if err != nil {
		t.Fatal(err)
	}
	columns := func(x ...float64) (all [][]float64) {
		for _, x := range x {
			all = append(all, slices.Repeat([]float64{x}, n))
		}
		return all
	}
	r := &family.Rows{Link: link, Y: []float64{p.y}, Known: family.Known{Trials: []float64{p.trials}},
		Eta: columns(p.eta), Parameters: columns(p.parameters...), Cuts: columns(p.cuts...)}
	r.Hold(func(int) bool { return n > 1 })
	return f, r
}

// agrees checks a point alone, and in a vector of more than one batch.
func agrees(t *testing.T, p point) {
	t.Helper()
	for _, n := range []int{1, 520} {
		f, r := p.rows(t, n)
		got := make([]float64, n)
		check := func(what string, want float64) {
			t.Helper()
			if slices.ContainsFunc(got, func(x float64) bool { return !(math.Abs(x-want) < 1e-7*max(1, math.Abs(want)/1e3)) }) {
				t.Errorf("%+v in %d rows has the %s %.12g, want %.12g", p, n, what, got[n-1], want)
			}
		}
		f.Log(got, family.LogLik, r)
		check("log likelihood", p.logLik)
		if f.Tails {
			f.Log(got, family.LogAbove, r)
			check("upper tail", p.logAbove)
			f.Log(got, family.LogBelow, r)
			check("lower tail", math.Log(-math.Expm1(p.logAbove)))
		}
		if f.Outcome.HasMean() {
			f.Means(got, r)
			check("mean", p.mean)
		}
	}
}

// maximumIs checks the maximum likelihood fit of a model to a table of testdata.
func maximumIs(t *testing.T, file, formula string, f occam.Family, link occam.Link, logLik float64, want map[string]float64) {
	t.Helper()
	rows := reftest.Must(table.ReadFile(reftest.Path(t, "data/"+file), table.Settings{}))
	model := occam.Regression{Family: f, Link: link, Sampling: occam.Sampling{Sampler: occam.MLE}}
	fit, err := occam.Fit(t.Context(), rows, occam.Spec{Formula: formula, Model: model})
	if err != nil {
		t.Fatal(err)
	}
	if got := float64(fit.Summary.Metrics["log_likelihood"]); !(math.Abs(got-logLik) < 1e-6) {
		t.Errorf("%s has the log likelihood %.10g, want %.10g", formula, got, logLik)
	}
	for name, x := range want {
		p, ok := fit.Summary.Parameter(name)
		if !ok || !(math.Abs(float64(p.Estimate)-x) < 1e-5) {
			t.Errorf("%s has %s = %.10g, want %.10g", formula, name, p.Estimate, x)
		}
	}
}

// The values are SciPy's.
var points = []point{
	{family: "gaussian", y: 2, eta: 0.4, parameters: []float64{1.5}, logLik: -1.8932925302, logAbove: -1.9444828228, mean: 0.4},
	{family: "gaussian", link: "log", y: 2, eta: 0.4, parameters: []float64{1.5}, logLik: -1.38179078307, logAbove: -1.00134111586, mean: 1.49182469764},
	{family: "student", y: 2, eta: 0.4, parameters: []float64{1.5, 6}, logLik: -1.97363044462, logAbove: -1.81048315095, mean: 0.4},
	{family: "lognormal", y: 2, eta: 0.4, parameters: []float64{0.5}, logLik: -1.09080907215, logAbove: -1.27712122722, mean: 1.69045884838},
	{family: "gamma", y: 2, eta: 0.4, parameters: []float64{3}, logLik: -1.23293622965, logAbove: -1.44855705858, mean: 1.49182469764},
	{family: "beta", y: 0.3, eta: 0.4, parameters: []float64{5}, logLik: -0.270895713694, logAbove: -0.0885013027034, mean: 0.598687660112},
	{family: "bernoulli", link: "probit", y: 0, eta: 0.4, logLik: -1.06543404919, mean: 0.65542174161},
	{family: "binomial", y: 2, eta: 0.4, trials: 9, logLik: -3.83361833314, logAbove: -0.0258575940375, mean: 5.38818894101},
	{family: "poisson", link: "identity", y: 2, eta: 0.4, logLik: -2.92572864431, logAbove: -4.83756491438, mean: 0.4},
	{family: "negbinomial", y: 4, eta: 0.4, parameters: []float64{3}, logLik: -2.91192600749, logAbove: -3.11064393676, mean: 1.49182469764},
	{family: "zi_poisson", y: 0, eta: 0.4, parameters: []float64{0.3}, logLik: -0.782036853932, logAbove: -0.611517896137, mean: 1.04427728835},
	{family: "zi_negbinomial", y: 4, eta: 0.4, parameters: []float64{3, 0.3}, logLik: -3.26860095143, logAbove: -3.4673188807, mean: 1.04427728835},
	{family: "exponential", y: 2, eta: 0.4, logLik: -1.74064009207, logAbove: -1.34064009207, mean: 1.49182469764},
	{family: "geometric", y: 2, eta: 0.4, logLik: -1.9390457572, logAbove: -1.5390457572, mean: 1.49182469764},
	{family: "beta_binomial", trials: 9, y: 2, eta: 0.4, parameters: []float64{5}, logLik: -2.69365220598, logAbove: -0.127755643731, mean: 5.38818894101},
	{family: "hurdle_poisson", y: 2, eta: 0.4, parameters: []float64{0.3}, logLik: -1.48680386994, logAbove: -1.76729116115, mean: 1.3473881412},
	{family: "hurdle_negbinomial", y: 2, eta: 0.4, parameters: []float64{3, 0.3}, logLik: -1.62666993355, logAbove: -1.57279306, mean: 1.48739874347},
	{family: "hurdle_gamma", y: 2, eta: 0.4, parameters: []float64{3, 0.3}, logLik: -1.58961117359, logAbove: -1.80523200252, mean: 1.04427728835},
	{family: "hurdle_lognormal", y: 2, eta: 0.4, parameters: []float64{0.5, 0.3}, logLik: -1.44748401608, logAbove: -1.63379617116, mean: 1.18332119387},
	{family: "zero_inflated_binomial", trials: 9, y: 2, eta: 0.4, parameters: []float64{0.3}, logLik: -4.19029327708, logAbove: -0.382532537976, mean: 3.77173225871},
	{family: "zero_inflated_beta", y: 0.3, eta: 0.4, parameters: []float64{5, 0.3}, logLik: -0.627570657633, logAbove: -0.445176246642, mean: 0.419081362079},
	{family: "skew_normal", y: 2, eta: 0.4, parameters: []float64{1.5, -3}, logLik: -1.6183381905, logAbove: -2.05571747809, mean: 0.4},
	{family: "exgaussian", y: 2, eta: 0.4, parameters: []float64{1.5, 2}, logLik: -2.26263428021, logAbove: -1.5308603448, mean: 0.4},
	{family: "shifted_lognormal", y: 2, eta: 0.4, parameters: []float64{0.5, 0.7}, logLik: -0.526042808503, logAbove: -0.496846851072, mean: 2.39045884838},
	{family: "inverse.gaussian", y: 2, eta: 0.4, parameters: []float64{3}, logLik: -1.46198656361, logAbove: -1.38762724154, mean: 1.58113883008},
	{family: "asym_laplace", y: 2, eta: 0.4, parameters: []float64{1.5, 0.25}, logLik: -2.34610820835, logAbove: -0.554348739118, mean: 4.4},
	{family: "von_mises", y: 2, eta: 0.4, parameters: []float64{3}, logLik: -2.44592279488, mean: 0.761012754225},
	{family: "ordinal", y: 1, eta: 0.4, cuts: []float64{-1, 0.5, 2}, logLik: -1.11729652892},
	{family: "categorical", y: 1, eta: 0.4, logLik: -0.5130152524},
}

func TestFamiliesAgreeWithSciPy(t *testing.T) {
	for _, p := range points {
		agrees(t, p)
	}
}

// The values are mpmath's. A rounding of the mean moves them by up to 1e-8.
func TestHugeShapesAndCounts(t *testing.T) {
	for _, p := range []point{
		{family: "student", y: 3, parameters: []float64{1, 1e15}, logLik: -5.4189385332, logAbove: -6.60772622151},
		{family: "gamma", y: 1.0000001, parameters: []float64{1e14}, logLik: 14.6991570505, logAbove: -1.8410216459, mean: 1},
		{family: "beta", y: 0.5000001, parameters: []float64{1e14}, logLik: 13.8923043004, logAbove: -3.78318433118, mean: 0.5},
		{family: "poisson", y: 10686479581524, eta: 30, logLik: -17.0886412396, logAbove: -2.7635284585, mean: math.Exp(30)},
		{family: "negbinomial", y: 10686479581524, eta: 30, parameters: []float64{1e13}, logLik: -16.8478294581, logAbove: -1.93937946299, mean: math.Exp(30)},
		{family: "negbinomial", y: 10686479581524, eta: 29, parameters: []float64{2}, logLik: -32.0502713716, logAbove: -3.57457100133, mean: math.Exp(29)},
		{family: "binomial", y: 73105860863000, eta: 1, trials: 1e14, logLik: -16.4526496495, logAbove: -1.38894731279, mean: 1e14 / (1 + 1/math.E)},
	} {
		agrees(t, p)
	}
}

func TestARejectedRowSpoilsNoOther(t *testing.T) {
	f, r := point{family: "poisson", link: "identity", eta: 2}.rows(t, 10)
	r.Eta[0][6], r.Pick = -1, []int{9, 6, 0, 1, 2}
	got := make([]float64, len(r.Pick))
	if f.Log(got, family.LogLik, r); !slices.Equal(got, []float64{-2, math.Inf(-1), -2, -2, -2}) {
		t.Errorf("the log likelihoods are %g", got)
	}
}

func BenchmarkLogLik(b *testing.B) {
	const n = 4000
	for _, p := range append(points, point{family: "poisson", y: 2}, point{family: "bernoulli"}) {
		b.Run(p.family+"/"+p.link, func(b *testing.B) {
			f, r := p.rows(b, n)
			dst := make([]float64, n)
			for b.Loop() {
				f.Log(dst, family.LogLik, r)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/row")
		})
	}
}
