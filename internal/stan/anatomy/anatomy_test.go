package anatomy_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/internal/stan/anatomy"
	"github.com/occam-bayes/occam/internal/stan/compiled"
	"github.com/occam-bayes/occam/stan"
)

// of sorts a program whose data y are 1 and 3.
func of(t *testing.T, blocks string) *anatomy.Anatomy {
	t.Helper()
	m := reftest.Must(stan.Compile(t.Context(), "data { vector[2] y; } "+blocks, stan.Values{"y": stan.Reals([]float64{1, 3})}))
	return reftest.Must((*compiled.Model)(m).Anatomy(t.Context()))
}

func at(target density.Target, x ...float64) float64 {
	return reftest.Must(target.NewEvaluator().LogDensity(x))
}

func hold(t *testing.T, what string, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) < 1e-9) {
		t.Errorf("%s is %.12g, want %.12g", what, got, want)
	}
}

func TestTermsAreSortedByTheirVariates(t *testing.T) {
	const x = 0.4
	rate := math.Exp(x)
	for _, model := range []string{
		"rate ~ exponential(2); y ~ exponential(rate);",
		"for (n in 1:2) target += exponential_lpdf(y[n] | rate) + 0.5 * exponential_lpdf(rate | 2);",
	} {
		a := of(t, "parameters { real<lower=0> rate; } model { "+model+" }")
		hold(t, "the prior of "+model, at(a.Select(density.Prior), x), math.Ln2-2*rate)
		hold(t, "the Jacobian of "+model, at(a.Select(density.Jacobian), x), x)
		hold(t, "the likelihood of "+model, at(a.Select(density.Likelihood), x), 2*x-4*rate)
		var sum float64
		for _, batch := range a.Batches(density.Prior|density.Likelihood, 2) {
			sum += at(batch, x)
		}
		hold(t, "the sum of the batches of "+model, sum, math.Ln2+2*x-6*rate)
	}
}

func TestRowsAreTheObservations(t *testing.T) {
	rows := reftest.Must(of(t, "parameters { real<lower=0> rate; } model { rate ~ exponential(2); y ~ exponential(rate); }").Rows())
	if rows.Len() != 2 {
		t.Fatalf("%d rows, want 2", rows.Len())
	}
	terms := make([]float64, 2)
	rows.Evaluator([]int{0, 1})(terms, []float64{0})
	hold(t, "the first row", terms[0], -1)
	hold(t, "the second row", terms[1], -3)
	hold(t, "the density without the second", at(rows.Without(1), 0), math.Ln2-2-1)
}

func TestThePriorsMassHeedsItsBounds(t *testing.T) {
	for _, c := range []struct {
		bounds, prior string
		mass          float64
	}{
		{"", "mu ~ normal(0, 2);", 1},
		{"<lower=0>", "mu ~ cauchy(0, 2);", 0.5},
		{"<lower=0>", "mu ~ normal(0, 2) T[0, ];", 1},
		{"<lower=1, upper=2>", "mu ~ exponential(1);", math.Exp(-1) - math.Exp(-2)},
		{"<lower=-1, upper=4>", "", 5},
	} {
		prior := reftest.Must(of(t, "parameters { real"+c.bounds+" mu; } model { "+c.prior+" y ~ normal(mu, 1); }").Normalised())
		hold(t, "the log mass of "+c.bounds+c.prior, prior.LogMass, math.Log(c.mass))
	}
	if _, err := of(t, "parameters { real mu; } model { y ~ normal(mu, 1); }").Normalised(); err == nil || !strings.Contains(err.Error(), "mu") {
		t.Errorf("a flat prior gives %v, want an error that names mu", err)
	}
}

func TestACentredHierarchyLosesItsFunnel(t *testing.T) {
	a := of(t, "parameters { real<lower=0> tau; vector[2] u; } model { tau ~ exponential(1); u ~ normal(0, tau); y ~ normal(u, 1); }")
	if funnels := a.Funnels(); len(funnels) != 1 || funnels[0].Name != "tau" {
		t.Errorf("the funnels are %v, want tau's", funnels)
	}
	x := []float64{math.Ln2, 1, -3}
	before := at(a.Select(density.Prior|density.Likelihood|density.Jacobian), x...)
	target, standardise := a.NonCentred()
	hold(t, "the rise", standardise(x), 2*math.Ln2)
	hold(t, "u[2] / tau", x[2], -1.5)
	hold(t, "the density there", at(target, x...), before+2*math.Ln2)
}

// Most of so long a loop is recorded as vector statements.
func TestALongLoopHasEveryRow(t *testing.T) {
	const n, cut, mu = 5000, 3100, 0.3
	y, rows := make([]float64, n), subset.Sequence(n)
	for i := range y {
		y[i] = 2 + math.Sin(float64(i))
	}
	m := reftest.Must(stan.Compile(t.Context(), `data { vector[5000] y; } parameters { real mu; } model {
		mu ~ normal(0, 2);
		for (n in 1:5000) {
			y[n] ~ normal(mu + n / 5000.0, 1);
			if (n == 3100) target += -normal_lccdf(0 | mu + n / 5000.0, 1);
		} }`, stan.Values{"y": stan.Reals(y)}))
	a := reftest.Must((*compiled.Model)(m).Anatomy(t.Context()))
	if values, name, _ := a.Observed(); name != "y" || !slices.Equal(values, y) {
		t.Errorf("%d values of %s are observed, want those of y", len(values), name)
	}
	terms, sum := make([]float64, n), 0.0
	reftest.Must(a.Rows()).Evaluator(rows)(terms, []float64{mu})
	for i := range y {
		d := distuv.Normal{Mu: mu + float64(i+1)/n, Sigma: 1}
		want := d.LogProb(y[i])
		if i+1 == cut {
			want -= math.Log(d.Survival(0))
		}
		hold(t, "a row", terms[i], want)
		sum += want
	}
	hold(t, "the mean likelihood", at(a.Select(density.Likelihood), mu)/n, sum/n)
	hold(t, "the prior's log mass", reftest.Must(a.Normalised()).LogMass, 0)
}

func TestALongLoopOfMeasurementsIsSetAside(t *testing.T) {
	const n = 2500
	x := make([]float64, n)
	for i := range x {
		x[i] = math.Sin(float64(i))
	}
	m := reftest.Must(stan.Compile(t.Context(), `data { vector[2500] x, y; } parameters { real b; vector[2500] z; } model {
		b ~ std_normal(); z ~ std_normal();
		for (n in 1:2500) x[n] ~ normal(z[n], 1);
		for (n in 1:2500) y[n] ~ normal(b * z[n], 1); }`, stan.Values{"x": stan.Reals(x), "y": stan.Reals(make([]float64, n))}))
	if values, name, measure := reftest.Must((*compiled.Model)(m).Anatomy(t.Context())).Observed(); name != "y" || len(values) != n || !slices.Equal(measure.Auxiliary, x) {
		t.Errorf("%d values of %s are observed and %d set aside, want y and x", len(values), name, len(measure.Auxiliary))
	}
}
