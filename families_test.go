package occam_test

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/table"
)

func logistic(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

// simulated returns rows of x, a grouping g, trials n and weights w, with y and a
// censoring c from draw, which is given the row's linear predictor 0.5 + 0.8x.
func simulated(draw func(eta, x float64, src *rand.Rand) (y, c float64)) *table.Table {
	const rows = 1500
	rng := seeded.Rand(3, 0)
	var x, y, c, w []float64
	for i := range rows {
		x, w = append(x, 2*rng.Float64()-1), append(w, float64(i%2))
		response, side := draw(0.5+0.8*x[i], x[i], rng)
		y, c = append(y, response), append(c, side)
	}
	return must(table.New(table.Numbers("x", x), table.Numbers("y", y), table.Numbers("c", c), table.Numbers("w", w), table.Numbers("n", slices.Repeat([]float64{7}, rows))))
}

func negativeBinomial(mean, shape float64, r *rand.Rand) float64 {
	return distuv.Poisson{Lambda: distuv.Gamma{Alpha: shape, Beta: shape / mean, Src: r}.Rand(), Src: r}.Rand()
}

func coin(p float64, r *rand.Rand) float64 { return distuv.Bernoulli{P: p, Src: r}.Rand() }

type truths = map[string]float64

var recoveries = []struct {
	formula string
	model   occam.Regression
	truth   truths // beside, or in place of, an intercept of 0.5 and a slope of 0.8
	draw    func(eta, x float64, r *rand.Rand) float64
}{
	{"y ~ x", occam.Regression{}, truths{"sigma": 0.7}, func(eta, _ float64, r *rand.Rand) float64 { return eta + 0.7*r.NormFloat64() }},
	{"y ~ x", occam.Regression{Link: occam.Log}, truths{"sigma": 0.3}, func(eta, _ float64, r *rand.Rand) float64 { return math.Exp(eta) + 0.3*r.NormFloat64() }},
	{"y ~ x", occam.Regression{Family: occam.Student}, truths{"sigma": 0.7, "nu": 3}, func(eta, _ float64, r *rand.Rand) float64 {
		return distuv.StudentsT{Mu: eta, Sigma: 0.7, Nu: 3, Src: r}.Rand()
	}},
	{"y ~ x", occam.Regression{Family: occam.Lognormal}, truths{"sigma": 0.7}, func(eta, _ float64, r *rand.Rand) float64 { return math.Exp(eta + 0.7*r.NormFloat64()) }},
	{"y ~ x", occam.Regression{Family: occam.Gamma}, truths{"shape": 3}, func(eta, _ float64, r *rand.Rand) float64 {
		return distuv.Gamma{Alpha: 3, Beta: 3 / math.Exp(eta), Src: r}.Rand()
	}},
	{"y ~ x", occam.Regression{Family: occam.Beta}, truths{"phi": 9}, func(eta, _ float64, r *rand.Rand) float64 {
		return distuv.Beta{Alpha: 9 * logistic(eta), Beta: 9 * logistic(-eta), Src: r}.Rand()
	}},
	{"y ~ x", occam.Regression{Family: occam.Bernoulli}, truths{}, func(eta, _ float64, r *rand.Rand) float64 { return coin(logistic(eta), r) }},
	{"y ~ x", occam.Regression{Family: occam.Bernoulli, Link: occam.Probit}, truths{}, func(eta, _ float64, r *rand.Rand) float64 { return coin(distuv.UnitNormal.CDF(eta), r) }},
	{"y | trials(n) ~ x", occam.Regression{Family: occam.Binomial}, truths{}, func(eta, _ float64, r *rand.Rand) float64 {
		return distuv.Binomial{N: 7, P: logistic(eta), Src: r}.Rand()
	}},
	{"y ~ x + offset(log(n))", occam.Regression{Family: occam.Poisson}, truths{}, func(eta, _ float64, r *rand.Rand) float64 {
		return distuv.Poisson{Lambda: 7 * math.Exp(eta), Src: r}.Rand()
	}},
	{"y ~ x", occam.Regression{Family: occam.NegBinomial}, truths{"shape": 2}, func(eta, _ float64, r *rand.Rand) float64 { return negativeBinomial(math.Exp(eta), 2, r) }},
	{"y ~ x", occam.Regression{Family: occam.ZeroInflatedPoisson}, truths{"zi": 0.3}, func(eta, _ float64, r *rand.Rand) float64 {
		return coin(0.7, r) * distuv.Poisson{Lambda: math.Exp(eta), Src: r}.Rand()
	}},
	{"y ~ x", occam.Regression{Family: occam.ZeroInflatedNegBinomial}, truths{"intercept": 2, "zi": 0.3, "shape": 3}, func(eta, _ float64, r *rand.Rand) float64 {
		return coin(0.7, r) * negativeBinomial(math.Exp(eta+1.5), 3, r)
	}},
	{"y ~ x", occam.Regression{Family: occam.Ordinal}, truths{"intercept": math.NaN(), "threshold[1|2]": -1, "threshold[2|3]": 0.5}, func(_, x float64, r *rand.Rand) float64 {
		u := r.Float64()
		at, _ := slices.BinarySearch([]float64{-1, 0.5}, 0.8*x+math.Log(u/(1-u)))
		return float64(at + 1)
	}},
	{"y ~ x", occam.Regression{Family: occam.Categorical}, truths{"intercept": math.NaN(), "b[x]": math.NaN(), "intercept[2]": 0.5, "b[2:x]": 0.8, "intercept[3]": 0, "b[3:x]": -1},
		func(eta, x float64, r *rand.Rand) float64 {
			return 1 + distuv.NewCategorical([]float64{1, math.Exp(eta), math.Exp(-x)}, r).Rand()
		}},
	{"y ~ x; sigma ~ x", occam.Regression{}, truths{"intercept_sigma": -0.4, "b_sigma[x]": 0.9}, func(eta, x float64, r *rand.Rand) float64 {
		return eta + math.Exp(-0.4+0.9*x)*r.NormFloat64()
	}},
}

// recovers holds each true value to the posterior, which must also be narrow.
func recovers(t *testing.T, f *fit.Fit, truth truths) {
	t.Helper()
	if !f.Summary.Verdict.OK() {
		t.Error(f.Summary.Verdict.Problems)
	}
	all := truths{"intercept": 0.5, "b[x]": 0.8}
	maps.Copy(all, truth)
	for name, want := range all {
		if !math.IsNaN(want) {
			p := parameter(t, f, name)
			within(t, name, p.Mean, want, 4*min(p.SD, max(0.15, want/5)))
		}
	}
}

func TestFamiliesRecoverTheTruth(t *testing.T) {
	for _, c := range recoveries {
		t.Run(fmt.Sprint(c.model.Family, " ", c.model.Link, " ", c.formula), func(t *testing.T) {
			t.Parallel()
			rows := simulated(func(eta, x float64, r *rand.Rand) (float64, float64) { return c.draw(eta, x, r), 0 })
			f := fitted(t, rows, c.formula, c.model)
			recovers(t, f, c.truth)
			// LOO scores the rows in Go, and the evidence in Stan: they must be one likelihood.
			l := f.Summary.LOO
			within(t, "the mean log likelihood", *f.Summary.Evidence.Fit, float64(l.ELPD+l.P/2), 0.5)
			p := must(reloaded(f).Predict(t.Context(), rows, fit.PredictSettings{Replicates: 20}))
			mean, sd := stat.MeanStdDev(must(must(rows.Column("y")).Numbers()), nil)
			if len(p.Classes) > 2 {
				mean-- // a replicate is the class's index
			}
			within(t, "the mean of simulated responses", stat.Mean(slices.Concat(p.Replicates...), nil), mean, 4*sd/math.Sqrt(1500*10))
		})
	}
}

func TestCensoringAndWeights(t *testing.T) {
	censored := simulated(func(eta, _ float64, r *rand.Rand) (float64, float64) {
		y := eta + 0.7*r.NormFloat64()
		kept := min(max(y, -0.3), 0.9)
		return kept, float64(cmp.Compare(y, kept))
	})
	recovers(t, fitted(t, censored, "y | cens(c) ~ x", occam.Regression{}), truths{"sigma": 0.7})
	row := 0
	spoilt := simulated(func(eta, _ float64, r *rand.Rand) (float64, float64) {
		row++
		return eta + 0.7*r.NormFloat64() + 3*float64(row%2), 0 // in the rows of weight 0
	})
	f := fitted(t, spoilt, "y | weights(I(2 * w)) ~ x", occam.Regression{})
	recovers(t, f, truths{"sigma": 0.7})
	within(t, "the sd of an intercept from 750 rows that count twice", parameter(t, f, "intercept").SD, 0.7/math.Sqrt(1500), 0.002)
}

func TestSmoothsRecoverCurves(t *testing.T) {
	mean, scale := func(x float64) float64 { return math.Sin(5 * x) }, func(x float64) float64 { return 0.3 * math.Exp(math.Cos(3*x)) }
	rows := simulated(func(_, x float64, r *rand.Rand) (float64, float64) { return mean(x) + scale(x)*r.NormFloat64(), 0 })
	f := fitted(t, rows, "y ~ s(x); sigma ~ s(x)", occam.Regression{})
	x := floats.Span(make([]float64, 15), -0.95, 0.95)
	at := must(table.New(table.Numbers("x", x)))
	curve, whole := must(f.Predict(t.Context(), at, fit.PredictSettings{Mean: true})), must(f.Predict(t.Context(), at, fit.PredictSettings{}))
	for i, x := range x {
		within(t, "the curve", curve.Value[i], mean(x), 4*min(curve.SD[i], 0.08))
		within(t, "the noise's share of its truth", whole.SD[i]/scale(x), 1, 0.25) // four errors of an sd from 130 rows
	}
	if !f.Summary.Verdict.OK() {
		t.Error(f.Summary.Verdict.Problems)
	}
}

func TestAwkwardLabelsStayText(t *testing.T) {
	labels := []string{"?", "a b", "a_b", "é", "x,y", "<b>", "=1+1", "*/", "\"; target += 9; //", "two\nlines"}
	rng := seeded.Rand(1, 0)
	var g []string
	var y, x []float64
	for i := range 200 {
		g, x = append(g, labels[i%10]), append(x, rng.NormFloat64())
		y = append(y, float64(i%10)+x[i]+0.1*rng.NormFloat64())
	}
	rows := must(table.New(table.Numbers("target", y), table.Numbers("dose (mg)", x), table.Strings("sigma", g)))
	for _, term := range []string{"sigma", "(1 | sigma)"} {
		f := reloaded(fitted(t, rows, "target ~ `dose (mg)` + "+term, occam.Regression{}))
		for i, got := range must(f.Predict(t.Context(), rows, fit.PredictSettings{})).Value[:10] {
			within(t, labels[i], got, float64(i)+x[i], 0.1)
		}
	}
}

// The table has no events, so only the offset can say that a column may cancel it.
func TestAColumnMayCancelAnOffsetWithoutEvents(t *testing.T) {
	a := anyAwkward(629)
	f := fitted(t, a.rows(), a.formula(), occam.Regression{Family: a.family})
	for name, want := range a.truth() {
		p := parameter(t, f, name)
		within(t, name, p.Mean, want, 5*p.SD)
	}
}
