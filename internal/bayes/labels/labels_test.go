package labels

import (
	"testing"

	"gonum.org/v1/gonum/diff/fd"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/stan"
)

func TestUnsortedIsTheProgramWithoutItsOrder(t *testing.T) {
	const rest = ` vector[3] s; simplex[3] theta; }
model { target += normal_lpdf([a, b, c] | 0, 2) + normal_lpdf(s | 0, 1) + log(theta' * exp(s .* [a, b, c]')); }`
	compile := func(levels string) *stan.Model {
		return reftest.Must(stan.Compile(t.Context(), "parameters { "+levels+rest, stan.Values{}))
	}
	target := &Unsorted{Model: compile("real a; real<lower=a> b; real<lower=b> c;"), Parts: [][]int{{0, 3}, {1, 4}, {2, 5}}, Shares: []int{6, 7}}
	eval, free := target.NewEvaluator(), compile("real a; real b; real c;").NewEvaluator()
	at := func(u []float64) float64 { return reftest.Must(free.LogDensity(u)) }
	for _, levels := range [][]float64{{-1, 0.5, 2}, {2, -1, 0.5}, {0.5, -1, 2}, {2, 0.5, -1}} {
		u, grad := append(levels, 0.3, -0.7, 1.1, 0.4, -0.9), make([]float64, 8)
		reftest.Near(t, "the density", reftest.Must(eval.(density.Gradienter).Gradient(grad, u)), at(u), 1e-12)
		for k, want := range fd.Gradient(nil, at, u, &fd.Settings{Formula: fd.Central}) {
			reftest.Near(t, "the gradient", grad[k], want, 1e-6)
		}
		if !target.Smooth(u) {
			t.Error("like parts have a step between them")
		}
	}
	if target.Parts[1][1], target.Parts[2][1] = 5, 4; target.Smooth([]float64{1, 0, 0, 0.3, -0.7, 1.1, 0.4, -0.9}) {
		t.Error("unlike parts have none")
	}
}
