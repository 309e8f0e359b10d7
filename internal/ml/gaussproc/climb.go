package gaussproc

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// A summit is a point in the logs of the learnt parameters, with its evidence.
type summit struct {
	at        []float64
	value     float64
	converged bool
	// metric estimates the inverse of the negated Hessian, if it has rows.
	metric linalg.Matrix
}

const (
	maxSteps    = 500
	longestStep = 2    // in any log parameter
	enoughGain  = 2e-5 // nats
)

// climb maximises e by BFGS inside the search's bounds. The general optimisers
// have no bounds, and would pay for a gradient, which triples the cost, at each
// trial point.
func (s *search) climb(ctx context.Context, e evidence, from summit) summit {
	n := len(from.at)
	here := summit{at: from.at, value: s.height(ctx, e, from.at), metric: from.metric.Clone()}
	if here.converged = n == 0; n == 0 || math.IsInf(here.value, -1) {
		return here
	}
	slope, gain := s.slope(e), 0.0
	for range maxSteps {
		fresh := here.metric.Rows == 0
		step := s.direction(here, slope)
		promise := simd.Dot(step, slope)
		if promise == 0 || !fresh && promise > 0 && promise < enoughGain && gain < 10*enoughGain {
			here.converged = true
			break
		}
		next, ok := s.backtrack(ctx, e, here, step, slope)
		if !ok && fresh {
			// Rounding hides any gain: that is the top, unless the slope is undefined.
			here.converged = !math.IsNaN(promise) && ctx.Err() == nil
			break
		} else if !ok {
			here.metric = linalg.Matrix{}
			continue
		}
		nextSlope := s.slope(e)
		floats.SubTo(step, next.at, here.at)
		floats.Sub(slope, nextSlope)
		for i, moved := range step {
			if moved == 0 {
				slope[i] = 0
			}
		}
		next.metric = updated(here.metric, step, slope)
		here, slope, gain = next, nextSlope, next.value-here.value
	}
	return here
}

// direction returns the quasi-Newton step in the parameters that no bound holds.
func (s *search) direction(here summit, slope []float64) []float64 {
	held := func(i int) bool {
		return here.at[i] <= s.low[i] && slope[i] < 0 || here.at[i] >= s.high[i] && slope[i] > 0
	}
	free := slices.Clone(slope)
	for i := range free {
		if held(i) {
			free[i] = 0
		}
	}
	if here.metric.Rows == 0 {
		floats.Scale(1/max(1, floats.Norm(free, 2)), free)
		return free
	}
	step := make([]float64, len(free))
	linalg.AddAx(step, here.metric, free)
	for i := range step {
		if held(i) {
			step[i] = 0
		}
	}
	return step
}

// backtrack shortens the step until it gains a fair share of what it promises.
func (s *search) backtrack(ctx context.Context, e evidence, here summit, step, slope []float64) (summit, bool) {
	promise := simd.Dot(step, slope)
	at := make([]float64, len(step))
	for t := min(1, longestStep/floats.Norm(step, math.Inf(1))); t*promise > enoughGain/100; {
		for i := range at {
			at[i] = min(max(here.at[i]+t*step[i], s.low[i]), s.high[i])
		}
		value := s.height(ctx, e, at)
		if value > here.value+1e-4*t*promise {
			return summit{at: at, value: value}, true
		}
		vertex := t * promise / (2 * (t*promise - (value - here.value)))
		t *= min(max(vertex, 0.1), 0.5)
	}
	return summit{}, false
}

// updated returns the metric after a step along which the slope fell by fall.
func updated(metric linalg.Matrix, step, fall []float64) linalg.Matrix {
	n, curvature := len(step), simd.Dot(step, fall)
	if !(curvature > 1e-10*floats.Norm(step, 2)*floats.Norm(fall, 2)) {
		floats.Scale(3, metric.Data) // the surface curves upwards, so go farther
		return metric
	}
	if metric.Rows == 0 {
		metric = linalg.New(n, n)
		metric.AddDiagonal(simd.Dot(step, step) / curvature)
	}
	image := make([]float64, n)
	linalg.AddAx(image, metric, fall)
	stretch := 1 + simd.Dot(fall, image)/curvature
	for i := range n {
		simd.Axpy(metric.Row(i), (stretch*step[i]-image[i])/curvature, step)
		simd.Axpy(metric.Row(i), -step[i]/curvature, image)
	}
	return metric
}
