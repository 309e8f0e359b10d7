package warp_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/infer/warp"
	"github.com/occam-bayes/occam/internal/num/linalg"
)

// funnels has a standard normal mean x₀ and log scales x₁ and x₂. Each scale
// has two effects about that mean.
func funnels(grad, x []float64) (logp float64) {
	for i, v := range x[:3] {
		grad[i], logp = -v, logp-v*v/2
	}
	for i := 3; i < 7; i++ {
		s := 1 + i%2
		z := (x[i] - x[0]) * math.Exp(-x[s])
		logp -= z*z/2 + x[s]
		grad[i] = -z * math.Exp(-x[s])
		grad[0] -= grad[i]
		grad[s] += z*z - 1
	}
	return logp
}

func normals(cols int) linalg.Matrix {
	rng, x := rand.New(rand.NewPCG(1, 2)), linalg.New(1000, cols)
	for i := range x.Data {
		x.Data[i] = rng.NormFloat64()
	}
	return x
}

func TestWarpIsAChangeOfVariables(t *testing.T) {
	draws := normals(7)
	for x := range slices.Chunk(draws.Data, 7) {
		for i := 3; i < 7; i++ {
			x[i] = x[0] + math.Exp(x[1+i%2])*x[i]
		}
	}
	w := warp.Fit(funnels, draws)
	if len(w) != 2 {
		t.Fatalf("%d layers for two funnels", len(w))
	}
	density, central := w.Density(funnels), &fd.Settings{Formula: fd.Central}
	grad, scratch, jacobian := make([]float64, 7), make([]float64, 7), mat.NewDense(7, 7, nil)
	for x := range slices.Chunk(draws.Data[:7*50], 7) {
		y := slices.Clone(x)
		w.Invert(y)
		back := slices.Clone(y)
		logJacobian := w.Apply(back)
		fd.Jacobian(jacobian, func(dst, y []float64) { copy(dst, y); w.Apply(dst) }, y, &fd.JacobianSettings{Formula: fd.Central})
		logDet, _ := mat.LogDet(jacobian)
		if !floats.EqualApprox(back, x, 1e-10) || !(math.Abs(logJacobian-logDet) < 1e-6) {
			t.Fatalf("%v came back as %v, with log Jacobian %g for %g", x, back, logJacobian, logDet)
		}
		if got, want := density(grad, y), funnels(scratch, x)+logDet; !(math.Abs(got-want) < 1e-6) {
			t.Fatalf("the log density is %g, want %g", got, want)
		}
		if want := fd.Gradient(nil, func(y []float64) float64 { return density(scratch, y) }, y, central); !floats.EqualApprox(grad, want, 1e-5) {
			t.Fatalf("the gradient is %v, want %v", grad, want)
		}
	}
}

func TestANormalNeedsNoWarp(t *testing.T) {
	normal := func(grad, x []float64) float64 {
		floats.ScaleTo(grad, -1, x)
		return -floats.Dot(x, x) / 2
	}
	if w := warp.Fit(normal, normals(20)); w != nil {
		t.Errorf("it has %d layers", len(w))
	}
}
