package optimize

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/occam-bayes/occam/internal/dev/reftest"
)

func rosenbrock(grad, x []float64) (value float64) {
	clear(grad)
	for i := range len(x) - 1 {
		a, b := x[i+1]-x[i]*x[i], 1-x[i]
		value += 100*a*a + b*b
		grad[i] -= 400*a*x[i] + 2*b
		grad[i+1] += 200 * a
	}
	return value
}

func TestLBFGSFindsRosenbrocksMinimum(t *testing.T) {
	x := slices.Repeat([]float64{-1.2, 1}, 10)
	r, err := LBFGS{}.Minimize(t.Context(), rosenbrock, x)
	if err != nil || !r.Converged || r.Iterations > 200 {
		t.Fatalf("%+v, %v", r, err)
	}
	for _, v := range x {
		reftest.Near(t, "x", v, 1, 1e-8)
	}
}

func TestLBFGSStepsBackIntoTheDomain(t *testing.T) {
	f := func(grad, x []float64) float64 {
		grad[0] = 1000 - 1/x[0]
		return 1000*x[0] - math.Log(x[0])
	}
	x := []float64{50}
	if _, err := (LBFGS{}).Minimize(t.Context(), f, x); err != nil {
		t.Fatal(err)
	}
	reftest.Near(t, "x", 1000*x[0], 1, 1e-8)
	if _, err := (LBFGS{}).Minimize(t.Context(), f, []float64{-1}); !errors.Is(err, ErrStart) {
		t.Errorf("a start outside the domain: %v", err)
	}
}

func TestPolishFinishesABadlyScaledFunction(t *testing.T) {
	scale := []float64{1e-5, 1e6}
	f := func(grad, x []float64) float64 {
		value := rosenbrock(grad, []float64{x[0] / scale[0], x[1] / scale[1]})
		grad[0], grad[1] = grad[0]/scale[0], grad[1]/scale[1]
		return value
	}
	for _, f := range []Func{f, Differenced(func(x []float64) float64 { return f(make([]float64, 2), x) })} {
		x := []float64{0, 1e6}
		b, err := Polish(t.Context(), f, x)
		if err != nil || !b.Strict {
			t.Fatalf("%+v, %v", b, err)
		}
		reftest.Near(t, "x", x[1]/scale[1], 1, 1e-4)
		h, _ := Hessian(t.Context(), f, x)
		for i, want := range []float64{802, -400, -400, 200} {
			reftest.Near(t, "Hessian", h.Row(i / 2)[i%2]*scale[i/2]*scale[i%2], want, 1e-3)
		}
	}
}

func TestSGDFitsAMean(t *testing.T) {
	f := func(grad, x []float64, items []int) (loss float64) {
		grad[0] = 0
		for _, i := range items {
			gap := x[0] - float64(i)/100
			loss += gap * gap / 2 / float64(len(items))
			grad[0] += gap / float64(len(items))
		}
		return loss
	}
	for _, rule := range []Rule{Adam, Momentum, Plain} {
		for _, schedule := range []Schedule{Constant, Cosine, InverseTime, Exponential} {
			x := []float64{-2}
			if _, err := (SGD{Rule: rule, Schedule: schedule, Rate: 0.03, BatchSize: 20}).Minimize(t.Context(), f, x, 200, rand.New(rand.NewPCG(1, 2))); err != nil {
				t.Fatal(err)
			}
			reftest.Near(t, fmt.Sprint(rule, schedule), x[0], 0.995, 0.05)
		}
	}
	if _, err := (SGD{Rule: Plain, Rate: 10}).Minimize(t.Context(), f, []float64{0}, 200, rand.New(rand.NewPCG(1, 2))); !errors.Is(err, ErrDiverged) {
		t.Errorf("too high a rate: %v", err)
	}
}

func TestAnnealLeavesLocalMinima(t *testing.T) {
	rastrigin := func(x []float64) (value float64) {
		for _, v := range x {
			value += v*v + 10 - 10*math.Cos(2*math.Pi*v)
		}
		return value
	}
	for seed := range uint64(10) {
		r, err := Anneal{}.Minimize(t.Context(), rastrigin, []float64{4, -3}, rand.New(rand.NewPCG(seed, 0)))
		if err != nil || r.Value > 1e-3 {
			t.Errorf("seed %d: %+v, %v", seed, r, err)
		}
	}
}

func TestCancellingStopsASearch(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	o := LBFGS{Observe: func([]float64, float64) bool { cancel(); return true }}
	if r, err := o.Minimize(ctx, rosenbrock, []float64{-1.2, 1}); !errors.Is(err, context.Canceled) || r.Iterations != 1 {
		t.Errorf("%+v, %v", r, err)
	}
}
