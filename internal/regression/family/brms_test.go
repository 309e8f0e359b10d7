package family_test

import (
	"bytes"
	"cmp"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/table"
)

func simulated(t *testing.T) *table.Table {
	return reftest.Must(table.ReadFile(reftest.Path(t, "data/families.csv"), table.Settings{}))
}

func fitBriefly(t *testing.T, rows *table.Table, formula string, m occam.Regression) (*fit.Fit, error) {
	m.Chains, m.Draws = 2, 600
	return occam.Fit(t.Context(), rows, occam.Spec{Formula: formula, Model: m})
}

// Monte Carlo error is about 0.15 in an elpd and 0.05 sd in a mean. The default priors differ by as much again.
func TestFitsAgreeWithBrms(t *testing.T) {
	rows := simulated(t)
	for _, c := range reftest.Load[struct {
		Cases []struct {
			Formula  string
			Family   occam.Family
			Link     occam.Link
			ELPD     float64
			Mean, SD []float64
		}
	}](t, "brms_families.json").Cases {
		t.Run(string(c.Family)+"/"+c.Formula, func(t *testing.T) {
			t.Parallel()
			f := reftest.Must(fitBriefly(t, rows, c.Formula, occam.Regression{Family: c.Family, Link: c.Link, Sampling: occam.Sampling{NoEvidence: true}}))
			if got := float64(f.Summary.LOO.ELPD); !(math.Abs(got-c.ELPD) < 1) {
				t.Errorf("the elpd is %.2f, want %.2f", got, c.ELPD)
			}
			var file bytes.Buffer
			if err := f.Write(&file); err != nil {
				t.Fatal(err)
			}
			f = reftest.Must(occam.Read(bytes.NewReader(file.Bytes()), int64(file.Len())))
			p := reftest.Must(f.Predict(t.Context(), rows.Subset([]int{0, 1, 2}), fit.PredictSettings{Mean: true}))
			got := p.Value
			if got == nil {
				got = p.Probabilities[1]
			}
			for i, want := range c.Mean {
				if !(math.Abs(got[i]-want) < 0.35*c.SD[i]) {
					t.Errorf("row %d has the mean %.4g, want %.4g ± %.2g", i+1, got[i], want, c.SD[i])
				}
			}
		})
	}
}

// logIntegral applies the midpoint rule over a box.
func logIntegral(logF func(x []float64) float64, n int, box ...[2]float64) float64 {
	var terms []float64
	x, volume := make([]float64, len(box)), 0.0
	for cell := range int(math.Pow(float64(n), float64(len(box)))) {
		for j, side := range box {
			x[j], cell = side[0]+(side[1]-side[0])*(float64(cell%n)+0.5)/float64(n), cell/n
		}
		terms = append(terms, logF(x))
	}
	for _, side := range box {
		volume += math.Log((side[1] - side[0]) / float64(n))
	}
	return floats.LogSumExp(terms) + volume
}

func TestEvidenceAgreesWithQuadrature(t *testing.T) {
	rows := simulated(t).Subset([]int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11})
	columns := map[string][]float64{}
	for _, c := range rows.Columns() {
		columns[c.Name()], _ = c.Numbers()
	}
	cell := func(name string, i int) float64 { return columns[name][i] }
	normal := func(x, mean, sd float64) float64 { return distuv.Normal{Mu: mean, Sigma: sd}.LogProb(x) }
	poisson := func(y, eta float64) float64 { return distuv.Poisson{Lambda: math.Exp(eta)}.Prob(y) }
	logistic := func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
	mixed := func(x []float64, i int) float64 {
		return x[2]*poisson(cell("twok", i), x[0]) + (1-x[2])*poisson(cell("twok", i), x[1])
	}
	line, share := [2]float64{-5, 5}, [2]float64{0, 1}
	for _, c := range []struct {
		formula string
		family  occam.Family
		priors  []string
		box     [][2]float64
		prior   func(x []float64) float64
		row     func(x []float64, i int) float64
	}{
		{"meta | se(s) + trunc(ub = 4) ~ 1", "gaussian", []string{"intercept ~ normal(0, 1)"}, [][2]float64{{-1, 2}},
			func(x []float64) float64 { return normal(x[0], 0, 1) },
			func(x []float64, i int) float64 {
				d := distuv.Normal{Mu: x[0], Sigma: cell("s", i)}
				return d.Prob(cell("meta", i)) / d.CDF(4)
			}},
		{"zcount ~ 1", "hurdle_poisson", []string{"intercept ~ normal(0, 1)"}, [][2]float64{{0, 3}, share},
			func(x []float64) float64 { return normal(x[0], 0, 1) },
			func(x []float64, i int) float64 {
				if y := cell("zcount", i); y > 0 {
					return (1 - x[1]) * poisson(y, x[0]) / (1 - poisson(0, x[0]))
				}
				return x[1]
			}},
		// The thresholds have no order, so their prior has no factor for one.
		{"pmin(grade, 3) ~ 1", "sratio", []string{"threshold ~ normal(0, 1)"}, [][2]float64{line, line},
			func(x []float64) float64 { return normal(x[0], 0, 1) + normal(x[1], 0, 1) },
			func(x []float64, i int) float64 {
				return []float64{logistic(x[0]), logistic(-x[0]) * logistic(x[1]), logistic(-x[0]) * logistic(-x[1])}[min(int(cell("grade", i)), 3)-1]
			}},
		// This integral has no order, and so takes in both labellings.
		{"twok ~ 1", "mixture(poisson, poisson)", []string{"intercept_mu1 ~ normal(1, 2)", "intercept_mu2 ~ normal(1, 2)"}, [][2]float64{line, line, share},
			func(x []float64) float64 { return normal(x[0], 1, 2) + normal(x[1], 1, 2) }, mixed},
		{"twok ~ 1", "mixture(poisson, poisson)", []string{"intercept_mu1 ~ normal(1, 2)", "intercept_mu2 ~ normal(3, 1)"}, [][2]float64{line, line, share},
			func(x []float64) float64 {
				rising := (1 + float64(cmp.Compare(x[1], x[0]))) / 2
				return normal(x[0], 1, 2) + normal(x[1], 3, 1) + math.Log(rising/distuv.UnitNormal.CDF(2/math.Sqrt(5)))
			}, mixed},
	} {
		f := reftest.Must(fitBriefly(t, rows, c.formula, occam.Regression{Family: c.family, Priors: c.priors}))
		want := logIntegral(func(x []float64) float64 {
			sum := c.prior(x)
			for i := range rows.Len() {
				sum += math.Log(c.row(x, i))
			}
			return sum
		}, 45, c.box...)
		if e := f.Summary.Evidence; !(math.Abs(float64(e.Log)-want) < 4*float64(e.Error)+0.005) {
			t.Errorf("%s, %s: the log evidence is %.3f ± %.3f, want %.3f", c.formula, c.family, e.Log, e.Error, want)
		}
	}
}

func TestResponsesThatAreRefused(t *testing.T) {
	rows := simulated(t)
	for _, c := range [][3]string{
		{"count | se(s) ~ x", "poisson", "takes no se(); that is for gaussian"},
		{"meta | se(s - 0.5) ~ x", "", "cannot be negative"},
		{"meta | se(0 * s) ~ x", "", "leaves no other noise"},
		{"meta | se(s) ~ x; sigma ~ x", "", "sigma = TRUE"},
		{"pos | rate(t) ~ x", "gamma", "takes no rate()"},
		{"pos | trunc(lb = 1) ~ x", "gamma", "outside the bounds of trunc()"},
		{"pos | trunc(lb = -1) ~ x", "gamma", "the bound -1"},
		{"count | trunc(ub = 99.5) ~ x", "poisson", "the bound 99.5"},
		{"pos | trunc(9, 1) ~ x", "gamma", "lb must be below ub"},
		{"pos | trunc(ub = Inf) ~ x", "gamma", "has no bound"},
		{"from | cens(side) ~ x", "gamma", "beside an upper end"},
		{"from | cens(side, from) ~ x", "gamma", "must be a number above that"},
		{"yes ~ x", "beta_binomial", "needs the number of trials"},
		{"cbind(a, b) ~ x", "dirichlet", "and not to 1"},
		{"cbind(u, v) | trials(n) ~ x", "multinomial", "give every class a column"},
		{"grade ~ x", "multinomial", "use --family categorical"},
		{"I(ifelse(x > 0, 3, -3)) ~ 1", "von_mises", "turn the circle by half"},
		{"two ~ x", "mixture(gaussian)", "from 2 to 9 parts"},
		{"two ~ x", "mixture(gaussian, poisson)", "the same responses"},
		{"two ~ 0 + x", "mixture(gaussian, gaussian)", "each needs one"},
		{"two ~ x; theta1 ~ x", "mixture(gaussian, nmix = 3)", "all but one"},
	} {
		if _, err := fitBriefly(t, rows, c[0], occam.Regression{Family: occam.Family(c[1])}); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s, %s: the error is %v, want %q", c[0], c[1], err, c[2])
		}
	}
}

// Each pair is one model, written two ways.
func TestResponsesThatAreTheSame(t *testing.T) {
	rows := simulated(t)
	for _, c := range [][3]string{
		{"poisson", "I(some == 1) ~ x", "I(ifelse(some == 1, 1, 0)) ~ x"},
		{"gaussian", "I(some > 0 & x > 0) ~ s", "I(ifelse(x > 0, 1, 0)) ~ s"},
		{"cumulative", "grade ~ x; disc = 2", "grade ~ x"},
		{"poisson", "count | rate(t) ~ x", "count ~ x + offset(log(t))"},
	} {
		var logLik []float64
		for _, formula := range c[1:] {
			model := occam.Regression{Family: occam.Family(c[0]), Sampling: occam.Sampling{Sampler: occam.MLE}}
			logLik = append(logLik, float64(reftest.Must(occam.Fit(t.Context(), rows, occam.Spec{Formula: formula, Model: model})).Summary.Metrics["log_likelihood"]))
		}
		if !(math.Abs(logLik[0]-logLik[1]) < 1e-6) {
			t.Errorf("%s and %s have the log likelihoods %g", c[1], c[2], logLik)
		}
	}
}
