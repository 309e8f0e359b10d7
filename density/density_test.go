package density_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/dev/reftest"
)

var (
	args  = density.Args{density.Real("a"), density.Positive("b"), density.Between("c", 1, 5), density.Between("d", math.Inf(-1), 2)}
	point = []float64{0.3, math.Log(2), math.Log(3), 0} // the coordinates of 0.3, 2, 4 and 1
)

// jacobian is that at point: 1 × 2 × (4 · ¾ · ¼) × 1.
var jacobian = math.Log(1.5)

// bowl is −k‖x‖²/2.
func bowl(k float64) density.Term {
	return density.Term{Gradient: func(dst, x []float64) float64 {
		floats.ScaleTo(dst, -k, x)
		return -k * floats.Dot(x, x) / 2
	}}
}

const squares = 0.09 + 4 + 16 + 1

func valueAt(target density.Target, u []float64) float64 {
	return reftest.Must(target.NewEvaluator().LogDensity(u))
}

func TestEachKindOfBoundHasItsCoordinate(t *testing.T) {
	x := make([]float64, 4)
	if args.Constrain(x, point); !floats.EqualApprox(x, []float64{0.3, 2, 4, 1}, 1e-14) {
		t.Errorf("the arguments are %v", x)
	}
	if args.Unconstrain(x, x); !floats.EqualApprox(x, point, 1e-14) {
		t.Errorf("their coordinates are %v", x)
	}
	reftest.Near(t, "the log Jacobian", args.LogJacobian(point), jacobian, 1e-14)
}

func TestGradientsPassThroughTheBounds(t *testing.T) {
	target, got := density.Func{Args: args, Gradient: bowl(1).Gradient}, make([]float64, 4)
	value := reftest.Must(target.NewEvaluator().(density.Gradienter).Gradient(got, point))
	reftest.Near(t, "the log density", value, jacobian-squares/2, 1e-13)
	want := fd.Gradient(nil, func(u []float64) float64 { return valueAt(target, u) }, point, &fd.Settings{Formula: fd.Central})
	if !floats.EqualApprox(got, want, 1e-7) {
		t.Errorf("the gradient is %v, and by differences %v", got, want)
	}
}

func TestAFunctionNeverSeesABound(t *testing.T) {
	target := density.Func{Args: density.Args{density.Between("p", 0, 1)}, Value: func(x []float64) float64 {
		if !(x[0] > 0 && x[0] < 1) {
			t.Errorf("it was given %g", x[0])
		}
		return 0
	}}
	for _, u := range []float64{-800, 800} {
		if v := valueAt(target, []float64{u}); !math.IsInf(v, -1) {
			t.Errorf("at %g the log density is %g", u, v)
		}
	}
	if _, ok := target.NewEvaluator().(density.Gradienter); ok {
		t.Error("it claims a gradient that it was not given")
	}
}

func TestPartsAndBatchesAddUp(t *testing.T) {
	m := density.Model{Args: args, Prior: bowl(1), Likelihood: []density.Term{bowl(2), bowl(3), bowl(4)}}
	prior, likelihood, err := m.Split()
	reftest.Must(0, err)
	reftest.Near(t, "the prior", valueAt(prior, point), jacobian-squares/2, 1e-12)
	reftest.Near(t, "the likelihood", valueAt(likelihood, point), -9*squares/2, 1e-12)

	both, sum := reftest.Must(m.Select(density.Prior|density.Likelihood)), 0.0
	for _, batch := range reftest.Must(both.(density.Batcher).Batches(2)) {
		sum += valueAt(batch, point)
	}
	reftest.Near(t, "the sum of the batches", sum, -10*squares/2, 1e-12)

	m.Prior = density.Term{}
	if _, _, err := m.Split(); err == nil {
		t.Error("a flat prior was split off, as if it were proper")
	}
}
