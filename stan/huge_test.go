package stan_test

import (
	"math"
	"testing"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/stan"
)

var must = reftest.Must[*stan.Model]

// The values are closed forms, by mpmath.
func TestProgramsThatOnceCancelled(t *testing.T) {
	fault := func(name string) string { return reftest.Path(t, "faults/regression/"+name) }
	wide := must(stan.Compile(t.Context(), "data { array[2] int n; } parameters { real a; } model { n[2] - n[1] ~ poisson_log(a + log(n[1])); }",
		stan.Values{"n": stan.Reals([]float64{1e12, 2e12})}))
	for _, c := range []struct {
		model               *stan.Model
		at, value, gradient float64
	}{
		{must(stan.CompileFile(t.Context(), fault("gamma_huge_shape.stan"), "")), 0, 17.5017422107, 0.5},
		{must(stan.CompileFile(t.Context(), fault("truncated_far_in_upper_tail.stan"), fault("truncated_far_in_upper_tail.json"))), -4, -156.510936694, -26.510936694},
		{wide, 0, -14.7344490912, 0},
	} {
		gradient := []float64{0}
		value, err := c.model.NewEvaluator().(density.Gradienter).Gradient(gradient, []float64{c.at})
		if !(math.Abs(value-c.value) < 1e-8 && math.Abs(gradient[0]-c.gradient) < 1e-8) {
			t.Errorf("%.12g with the gradient %.12g (%v), want %.12g and %.12g", value, gradient[0], err, c.value, c.gradient)
		}
	}
}
