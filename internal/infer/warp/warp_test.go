package warp

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/num/linalg"
)

const funnelsDim = 9

// funnels has a standard normal mean x₀, and scales whose logs are x₁ and x₂: the first
// is exponential and the second lognormal. Each has three effects about that mean.
func funnels(grad, x []float64) (logp float64) {
	grad[0], grad[1], grad[2] = -x[0], 1-math.Exp(x[1]), -x[2]
	logp = -x[0]*x[0]/2 + x[1] - math.Exp(x[1]) - x[2]*x[2]/2
	for i := 3; i < funnelsDim; i++ {
		s := 1 + i%2
		z := (x[i] - x[0]) * math.Exp(-x[s])
		logp -= z*z/2 + x[s]
		grad[i] = -z * math.Exp(-x[s])
		grad[0] -= grad[i]
		grad[s] += z*z - 1
	}
	return logp
}

func drawFunnels(x []float64, rng *rand.Rand) {
	x[0], x[1], x[2] = rng.NormFloat64(), math.Log(rng.ExpFloat64()), rng.NormFloat64()
	for i := 3; i < funnelsDim; i++ {
		x[i] = x[0] + math.Exp(x[1+i%2])*rng.NormFloat64()
	}
}

func sampleOf(f Func, dim int, draw func([]float64, *rand.Rand), rng *rand.Rand) Sample {
	s := Sample{linalg.New(200, dim), linalg.New(200, dim)}
	for i := range s.X.Rows {
		draw(s.X.Row(i), rng)
		f(s.G.Row(i), s.X.Row(i))
	}
	return s
}

func drawNormal(x []float64, rng *rand.Rand) {
	for i := range x {
		x[i] = rng.NormFloat64()
	}
}

var ample = Budget{Total: 1e9, Gradient: 100}

func TestWarpIsAChangeOfVariables(t *testing.T) {
	const dim = funnelsDim
	rng := seeded.Rand(1, 0)
	w := Fit(funnels, sampleOf(funnels, dim, drawFunnels, rng), ample, rng)
	if len(w.funnel.hubs) != 2 || len(w.funnel.child) != 6 || len(w.bends) == 0 {
		t.Fatalf("hubs %v, %d links and %d bends", w.funnel.hubs, len(w.funnel.child), len(w.bends))
	}
	m, central := w.NewMap(), &fd.Settings{Formula: fd.Central}
	density := w.NewMap().Density(funnels)
	x, y, grad, scratch := make([]float64, dim), make([]float64, dim), make([]float64, dim), make([]float64, dim)
	jacobian := mat.NewDense(dim, dim, nil)
	for i := range 50 {
		if drawNormal(y, rng); i == 0 {
			y[1] = 5.5 // beyond the last knot
		}
		logJacobian := m.Apply(x, y)
		back := slices.Clone(x)
		m.Invert(back)
		fd.Jacobian(jacobian, func(dst, y []float64) { m.Apply(dst, y) }, y, &fd.JacobianSettings{Formula: fd.Central})
		logDet, _ := mat.LogDet(jacobian)
		if !floats.EqualApprox(back, y, 1e-10) || !(math.Abs(logJacobian-logDet) < 1e-6) {
			t.Fatalf("%v came back as %v, with log Jacobian %g for %g", y, back, logJacobian, logDet)
		}
		if got, want := density(grad, y), funnels(scratch, x)+logDet; !(math.Abs(got-want) < 1e-6) {
			t.Fatalf("the log density is %g, want %g", got, want)
		}
		if want := fd.Gradient(nil, func(y []float64) float64 { return density(scratch, y) }, y, central); !floats.EqualApprox(grad, want, 1e-5) {
			t.Fatalf("the gradient is %v, want %v", grad, want)
		}
	}
}

func TestFunnelsBecomeNormal(t *testing.T) {
	for seed := range uint64(5) {
		rng := seeded.Rand(seed, 0)
		w := Fit(funnels, sampleOf(funnels, funnelsDim, drawFunnels, rng), ample, rng)
		fresh := sampleOf(funnels, funnelsDim, drawFunnels, rng)
		if before, after := fresh.misfit(), w.NewMap().into(fresh).misfit(); !(before > 10 && after < 0.1) {
			t.Errorf("seed %d: the misfit went from %g to %g", seed, before, after)
		}
	}
}

func TestANormalNeedsNoWarp(t *testing.T) {
	normal := func(grad, x []float64) float64 {
		floats.ScaleTo(grad, -1, x)
		return -floats.Dot(x, x) / 2
	}
	for _, dim := range []int{1, 5, 20} {
		rng := seeded.Rand(1, 0)
		if w := Fit(normal, sampleOf(normal, dim, drawNormal, rng), ample, rng); w != nil {
			t.Errorf("in %d dimensions it has %+v", dim, w)
		}
	}
}

func TestNewtonStepsOfSparseNormalsAreExact(t *testing.T) {
	const dim = 30
	rng := seeded.Rand(1, 0)
	for range 20 {
		precision := mat.NewSymDense(dim, nil)
		for i := range dim {
			precision.SetSym(i, i, 10)
			precision.SetSym(rng.IntN(i+1), dim-1, 0.5)
			if j := rng.IntN(dim); j != i {
				precision.SetSym(i, j, rng.Float64()+0.1)
			}
		}
		precision.SetSym(dim-1, dim-1, 10)
		f := func(grad, x []float64) float64 {
			mat.NewVecDense(dim, grad).MulVec(precision, mat.NewVecDense(dim, x))
			floats.Scale(-1, grad)
			return floats.Dot(grad, x) / 2
		}
		at := sampleOf(f, dim, drawNormal, rng).thinned(3)
		fit := fitter{pattern: newPattern(f, at.X.Row(0), at.G.Row(0), slices.Repeat([]float64{1}, dim), 1000), updates: 1e6}
		_, steps := fit.approximate(fit.measure(at.X, at.G), at)
		if floats.Scale(-1, steps.Data); len(fit.batches()) > dim/2 || !floats.EqualApprox(steps.Data, at.X.Data, 1e-8) {
			t.Fatalf("with %d batches the steps are %v from %v", len(fit.batches()), steps.Data, at.X.Data)
		}
	}
}
