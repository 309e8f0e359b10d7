package occam_test

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distmv"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/table"
)

func termRows() *table.Table { return csv(string(must(os.ReadFile("testdata/terms/terms.csv")))) }

func termColumn(rows *table.Table, name string) []float64 {
	return must(must(rows.Column(name)).Numbers())
}

func withNeighbours(formula string, m occam.Regression) occam.Regression {
	if strings.Contains(formula, "car(") {
		m.Matrices = []string{"W=testdata/terms/neighbours.csv"}
	}
	return m
}

func TestSpecialTermsAgreeWithBrms(t *testing.T) {
	var cases []struct {
		Formula, Family string
		ELPD            float64
		Means, SDs      []float64
	}
	if err := json.Unmarshal(must(os.ReadFile("testdata/terms/brms.json")), &cases); err != nil {
		t.Fatal(err)
	}
	rows := termRows()
	for _, c := range cases {
		t.Run(c.Formula, func(t *testing.T) {
			m := occam.Regression{Family: occam.Family(c.Family), Sampling: occam.Sampling{Chains: 2, Draws: 600, NoEvidence: true}}
			f := reloaded(fitted(t, rows, c.Formula, withNeighbours(c.Formula, m)))
			// The default priors differ, beside the Monte Carlo errors.
			within(t, "elpd", f.Summary.LOO.ELPD, c.ELPD, 1)
			p := must(f.Predict(t.Context(), rows, fit.PredictSettings{Mean: true}))
			if p.Value == nil {
				p.Value = p.Probabilities[0]
			}
			for i, want := range c.Means {
				within(t, fmt.Sprint("the mean of row ", i), p.Value[i], want, 0.3*c.SDs[i])
			}
		})
	}
}

// normalLog is the log density at y of a normal with a mean, which may be nil, and a covariance.
func normalLog(y, mean []float64, covariance func(i, j int) float64) float64 {
	c := mat.NewSymDense(len(y), nil)
	for i := range y {
		for j := range i + 1 {
			c.SetSym(i, j, covariance(i, j))
		}
	}
	if mean == nil {
		mean = make([]float64, len(y))
	}
	d, _ := distmv.NewNormal(mean, c, nil)
	return d.LogProb(y)
}

func same(i, j int) float64 {
	if i == j {
		return 1
	}
	return 0
}

// gridInverse inverts D − αW + c for the areas of neighbours.csv, which lie 4 by 3.
func gridInverse(alpha, c float64) *mat.Dense {
	q := mat.NewDense(12, 12, slices.Repeat([]float64{c}, 144))
	for i := range 12 {
		for j := range 12 {
			if math.Abs(float64(i/4-j/4))+math.Abs(float64(i%4-j%4)) == 1 {
				q.Set(i, j, q.At(i, j)-alpha)
				q.Set(i, i, q.At(i, i)+1)
			}
		}
	}
	_ = q.Inverse(q)
	return q
}

// Given one parameter that is uniform from 0 to 1, each of these responses is normal.
func TestTheEvidenceOfSpecialTermsMatchesQuadrature(t *testing.T) {
	rows := termRows().Subset(subset.Sequence(24))
	rows = must(table.New(append(rows.Columns(), table.Numbers("step", fill(24, func(i int) float64 { return float64(i % 3) })))...))
	y, x, u, step := termColumn(rows, "ycar"), termColumn(rows, "x"), termColumn(rows, "u"), termColumn(rows, "step")
	area := func(i int) (k int) {
		_, _ = fmt.Sscanf(must(rows.Column("area")).Label(i), "p%d", &k)
		return k
	}
	noisy := func(signal func(i, j int) float64) float64 { // with the intercept's prior, and sigma
		return normalLog(y, nil, func(i, j int) float64 { return 1 + same(i, j) + signal(i, j) })
	}
	distance := func(i, j int) float64 { return math.Abs(x[i]-x[j]) / (slices.Max(x) - slices.Min(x)) }
	matern := func(length float64) float64 {
		return noisy(func(i, j int) float64 {
			r := math.Sqrt(5) * distance(i, j) / (0.2 + 0.1*length)
			return 4 * (1 + r + r*r/3) * math.Exp(-r)
		})
	}
	intrinsic, typical := gridInverse(1, 1.0/12), 0.0
	for i := range 12 {
		typical += math.Log(intrinsic.At(i, i)-1.0/12) / 12
	}
	for _, c := range []struct {
		term   string
		priors []string
		given  func(theta float64) float64
	}{
		{"mo(step)", []string{"b ~ normal(0, 1)"}, func(share float64) float64 {
			heights := []float64{0, 2 * share, 2}
			return noisy(func(i, j int) float64 { return heights[int(step[i])] * heights[int(step[j])] })
		}},
		{"gp(x)", []string{"sdgp ~ uniform(0, 1)", "lscale ~ constant(0.2)"}, func(sd float64) float64 {
			return noisy(func(i, j int) float64 { return sd * sd * math.Exp(-math.Pow(distance(i, j)/0.2, 2)/2) })
		}},
		{`gp(x, cov = "matern52")`, []string{"sdgp ~ constant(2)", "lscale ~ uniform(0.2, 0.3)"}, matern},
		{`gp(x, cov = "matern52", k = 35)`, []string{"sdgp ~ constant(2)", "lscale ~ uniform(0.2, 0.3)"}, matern},
		{"ma()", []string{"ma ~ uniform(0, 1)"}, func(theta float64) float64 {
			return noisy(func(i, j int) float64 { return theta*same(i, j+1) + theta*theta*same(i, j)*(1-same(i, 0)) })
		}},
		{"car(W, area)", []string{"sdcar ~ constant(2)"}, func(alpha float64) float64 {
			c := gridInverse(alpha, 0)
			return noisy(func(i, j int) float64 { return 4 * c.At(area(i), area(j)) })
		}},
		{`car(W, area, type = "bym2")`, []string{"sdcar ~ constant(2)"}, func(rho float64) float64 {
			return noisy(func(i, j int) float64 {
				return 4 * ((1-rho)*same(area(i), area(j)) + rho*(intrinsic.At(area(i), area(j))-1.0/12)/math.Exp(typical))
			})
		}},
		{"me(u, 1)", []string{"b ~ uniform(0, 1)", "meanme ~ normal(0, 1)", "sdme ~ constant(1)"}, func(b float64) float64 {
			seen := func(i, j int) float64 { return 1 + 2*same(i, j) }
			return normalLog(slices.Concat(u, y), nil, func(i, j int) float64 {
				switch truth := 1 + same(i%24, j%24); {
				case i < 24:
					return seen(i, j)
				case j < 24:
					return b * truth
				default:
					return 1 + same(i, j) + b*b*truth
				}
			}) - normalLog(u, nil, seen)
		}},
	} {
		t.Run(c.term, func(t *testing.T) {
			const points = 200
			sum := 0.0
			for k := range points {
				sum += math.Exp(c.given((float64(k)+0.5)/points)) / points
			}
			m := occam.Regression{Priors: append(c.priors, "intercept ~ normal(0, 1)", "sigma ~ constant(1)"), Sampling: occam.Sampling{Chains: 2, NoLOO: true}}
			e := fitted(t, rows, "ycar ~ "+c.term, withNeighbours(c.term, m)).Summary.Evidence
			within(t, "the evidence", e.Log, math.Log(sum), 0.01+4*float64(e.Error))
		})
	}
}

func TestASeriesIsForecastFromWhereItEnded(t *testing.T) {
	rows := csv("t,g,y\n1,a,0.5\n3,a,3\n2,a,1\n1,b,0\n2,b,-1\n")
	priors := []string{"intercept ~ normal(1, 0.0001)", "sigma ~ constant(1)", "ar ~ constant(0.5)"}
	f := reloaded(fitted(t, rows, "y ~ ar(t, g)", occam.Regression{Priors: priors, Sampling: occam.Sampling{NoEvidence: true, NoLOO: true}}))
	later := csv("t,g,y\n6,a,\n4,a,\n3,b,5\n4,b,\n9,new,\n")
	p := must(f.Predict(t.Context(), later, fit.PredictSettings{Replicates: 2000}))
	for i, want := range [][2]float64{{1 + 2.0/8, 1 + 1.0/4 + 1.0/16}, {2, 1}, {0, 1}, {3, 1}, {1, 1}} {
		within(t, fmt.Sprint("the mean of row ", i), p.Value[i], want[0], 0.03)
		within(t, fmt.Sprint("the sd of row ", i), p.SD[i], math.Sqrt(want[1]), 0.05)
	}
	path := func(row int) []float64 { return fill(2000, func(r int) float64 { return p.Replicates[r][row] }) }
	within(t, "the covariance over two steps", stat.Covariance(path(0), path(1), nil), 0.25, 0.1)
}

func TestAnExactProcessIsKriged(t *testing.T) {
	priors := []string{"sigma ~ constant(1)", "sdgp ~ constant(2)", "lscale ~ constant(1)"}
	f := reloaded(fitted(t, csv("x,y\n0,3\n10,3\n"), "y ~ 0 + gp(x)", occam.Regression{Priors: priors, Sampling: occam.Sampling{NoEvidence: true, NoLOO: true}}))
	p := must(f.Predict(t.Context(), csv("x\n5\n1000\n"), fit.PredictSettings{Mean: true}))
	near, total := 4*math.Exp(-0.125), 5+4*math.Exp(-0.5)
	within(t, "the mean between", p.Value[0], 6*near/total, 0.06)
	within(t, "the sd between", p.SD[0], math.Sqrt(4-2*near*near/total), 0.05)
	within(t, "the mean far off", p.Value[1], 0, 1e-9)
	within(t, "the sd far off", p.SD[1], 2, 0.15)
}

// With little noise a row all but fixes its own true value, which importance sampling cannot undo.
func TestLeaveOneOutIntegratesATrueValue(t *testing.T) {
	rows := termRows()
	y, u, sx := termColumn(rows, "yme"), termColumn(rows, "u"), termColumn(rows, "sx")
	priors := []string{"intercept ~ constant(1)", "b ~ constant(2)", "sigma ~ constant(0.2)", "meanme ~ constant(0)", "sdme ~ constant(1)"}
	f := reloaded(fitted(t, rows, "yme ~ me(u, sx)", occam.Regression{Priors: priors, Sampling: occam.Sampling{NoEvidence: true}}))
	again := rows.Subset(append(subset.Sequence(len(y)), 0)) // one row more makes it another table than the fitted one
	p, want := must(f.Predict(t.Context(), again, fit.PredictSettings{})), 0.0
	for i := range y {
		kept := 1 / (1 + sx[i]*sx[i])
		mean, sd := 1+2*kept*u[i], math.Sqrt(0.04+4*(1-kept))
		want += math.Log(phi(y[i], mean, sd))
		within(t, "the mean", p.Value[i], mean, 1e-9)
		within(t, "the sd", p.SD[i], sd, 0.07*sd)
	}
	within(t, "elpd", f.Summary.LOO.ELPD, want, 0.5)
}

func TestSpecialTermsDoNotDependOnUnits(t *testing.T) {
	rows := termRows()
	other := rows
	for name, by := range map[string][2]float64{"x": {1e4, 2e7}, "t": {60, 1e6}, "m": {1, 2000}, "u": {1e-3, 5}, "sx": {1e-3, 0}, "z": {1e3, 0}} {
		other = replaced(other, table.Numbers(name, affine(termColumn(rows, name), by[0], by[1])))
	}
	for formula, family := range map[string]occam.Family{
		"ymo ~ mo(m) * z + me(u, sx)": "", "ygp ~ gp(x, k = 8, by = z)": "", "yar ~ z + ar(t, g)": "", "o ~ cs(x)": "cratio",
	} {
		m := occam.Regression{Family: family, Sampling: occam.Sampling{Chains: 2, NoLOO: true}}
		a, b := fitted(t, rows, formula, m).Summary.Evidence, fitted(t, other, formula, m).Summary.Evidence
		within(t, formula, a.Log, float64(b.Log), 0.02+4*math.Hypot(float64(a.Error), float64(b.Error)))
	}
}

func TestFoldsKeepASeriesWholeAndEveryStep(t *testing.T) {
	rows, quick := termRows(), occam.Regression{Sampling: occam.Sampling{Chains: 1, Draws: 200}}
	_, err := must(occam.CrossValidation(rows, occam.Spec{Formula: "yar ~ ar(t, g)", Model: quick}, occam.Folds{})).Run(t.Context())
	reftest.Refused(t, err, "holes")
	rare := table.Numbers("m", append(termColumn(rows, "m")[:71:71], 6))
	if rmse := crossValidated(t, replaced(rows, rare), "yar ~ z + mo(m) + ar(t, g)", quick, occam.Folds{Group: "g", Count: 3})["rmse"]; !(rmse < 0.8) {
		t.Errorf("the rmse is %g, and the innovations' sd 0.7", rmse)
	}
}

func TestSpecialTermsAreRefusedWhereTheyMakeNoSense(t *testing.T) {
	mle := occam.Regression{Sampling: occam.Sampling{Sampler: "mle"}}
	for _, c := range []struct {
		formula, phrase string
		model           occam.Regression
	}{
		{formula: "ymo ~ mo(g)", phrase: "no order"},
		{formula: "ymo ~ mo(z)", phrase: "whole numbers"},
		{formula: "ymo ~ log(mo(m))", phrase: "a term of its own"},
		{formula: "ymo ~ (mo(m) | g)", phrase: "also a term outside"},
		{formula: "ygp ~ gp(x):z", phrase: "interaction"},
		{formula: "ygp ~ gp(g)", phrase: "labels"},
		{formula: "yar ~ ar(t)", phrase: "same time"},
		{formula: "yar ~ ar(t, g) + ma(t, g)", phrase: "arma()"},
		{formula: "yar | weights(sx + 0.5) ~ ar(t, g)", phrase: "every row's residual"},
		{formula: "yar ~ ar(t, g, p = 2, cov = TRUE)", phrase: "cov = TRUE"},
		{formula: "yme ~ me(u, z)", phrase: "above 0"},
		{formula: "yme ~ me(u, sx, gr = g)", phrase: "must have the same"},
		{formula: "yme ~ me(u, sx); sigma ~ me(u, sx)", phrase: "one linear predictor"},
		{formula: "ycar ~ car(W, g)", phrase: "lacks"},
		{"kgp ~ ar(t, g)", "gaussian or student", occam.Regression{Family: occam.Poisson}},
		{formula: "ymo ~ cs(z)", phrase: "sratio"},
		{"yme ~ me(u, sx)", "point estimate", mle},
		{"ygp ~ gp(x)", "point estimate", mle},
	} {
		_, err := occam.Fit(t.Context(), termRows(), occam.Spec{Formula: c.formula, Model: withNeighbours(c.formula, c.model)})
		reftest.Refused(t, err, c.phrase)
	}
}
