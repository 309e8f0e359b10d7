package trace_test

import (
	"math"
	"testing"

	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/stan/check"
	"github.com/occam-bayes/occam/internal/stan/data"
	"github.com/occam-bayes/occam/internal/stan/syntax"
	"github.com/occam-bayes/occam/internal/stan/trace"
)

func bind(t *testing.T, source string) *trace.Bound {
	t.Helper()
	program := reftest.Must(check.Check(reftest.Must(syntax.Parse(&syntax.File{Text: source}, nil))))
	return reftest.Must(trace.Bind(t.Context(), program, (*data.Set)(nil), trace.Settings{}))
}

func TestDensitiesEqualClosedForms(t *testing.T) {
	const x = 0.7
	for source, want := range map[string][2]float64{ // the value and the slope
		"parameters { real<lower=0> s; } model { s ~ exponential(2); }":                                                       {math.Ln2 - 2*math.Exp(x) + x, 1 - 2*math.Exp(x)},
		"parameters { real y; } model { y ~ exponential(2) T[0.5, ]; }":                                                       {math.Ln2 - 2*x + 1, -2},
		"parameters { real y; } model { vector[2] a = [y, 1]'; vector[2] b = a; b[1] = 5; target += a[1] * b[1]; }":           {5 * x, 5},
		"parameters { real y; } model { vector[3] a = [y, 2, 3]'; a[2:3] = a[1:2]; target += a[2] * a[3]; }":                  {2 * x, 2},
		"functions { real slope_lpdf(real y, real k) { return k * y; } } parameters { real y; } model { y ~ slope_lpdf(3); }": {3 * x, 3},
	} {
		tape, slope := graph.NewTape([]float64{x}), []float64{0}
		rec := reftest.Must(bind(t, source).Run(t.Context(), tape, trace.Request{Point: tape.Inputs(1), Last: syntax.ModelBlock}))
		tape.Gradient(slope, rec.Density)
		if got := tape.Force(rec.Density); !(math.Abs(got-want[0]) < 1e-13 && math.Abs(slope[0]-want[1]) < 1e-13) {
			t.Errorf("%s gives %g with the slope %g, want %v", source, got, slope[0], want)
		}
	}
}

func TestARejectionIsNoFault(t *testing.T) {
	for statement, rejects := range map[string]bool{`reject("no");`: true, "1 ~ normal(0, -1);": true, `fatal_error("no");`: false} {
		_, err := bind(t, "model { "+statement+" }").Run(t.Context(), graph.NewBuilder(), trace.Request{Last: syntax.ModelBlock})
		if err == nil || trace.Rejects(err) != rejects {
			t.Errorf("%s gives %v; a rejection is wanted: %t", statement, err, rejects)
		}
	}
}
