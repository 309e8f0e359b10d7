package stan_test

import (
	"math"
	"slices"
	"testing"

	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/mcmc"
	"github.com/occam-bayes/occam/stan"
)

func TestSpareCoresChangeNoDraw(t *testing.T) {
	x, y := make([]float64, 60_000), make([]int, 60_000)
	for i := range x {
		x[i], y[i] = math.Sin(float64(i)), i%3%2
	}
	m := must(stan.Compile(t.Context(), `data { vector[60000] x; array[60000] int y; } parameters { real a, b; } model { y ~ bernoulli_logit(a + b * x); }`,
		stan.Values{"x": stan.Reals(x), "y": stan.Ints(y)}))
	sample := func(threads int) []float64 {
		return reftest.Must(mcmc.Sample(t.Context(), m, mcmc.Settings{Chains: 1, Draws: 30, Warmup: 60, Threads: threads})).Values
	}
	if !slices.Equal(sample(1), sample(3)) {
		t.Error("three threads give other draws than one")
	}
}
