// Package optimize minimises functions of real vectors: by L-BFGS, Newton's
// method, stochastic gradient descent and simulated annealing.
//
// Unlike gonum's optimisers, these step back from where a function is not
// finite, as log densities often are, and add no goroutine to an evaluation.
package optimize

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// A Func returns its value at x and overwrites grad with its gradient. Outside
// its domain it returns +Inf or NaN.
type Func func(grad, x []float64) float64

// A Result tells how a search ended. The best point is left in the caller's x.
type Result struct {
	Value      float64
	Iterations int
	// Converged is false if the search ran out of iterations or was stopped.
	Converged bool
}

// ErrStart is returned when the function or its gradient is not finite at the
// starting point.
var ErrStart = errors.New("the objective is not finite at the starting point")

// LBFGS is the limited-memory quasi-Newton method (Nocedal and Wright 2006,
// algorithms 7.4 and 3.5). The zero value is ready to use.
type LBFGS struct {
	Memory        int // pairs of steps and changes of gradient kept; 0 means 10
	MaxIterations int // 0 means 10,000

	// The search has converged when no element of the gradient exceeds
	// GradientTolerance, or three steps in a row gain under ValueTolerance times
	// the size of the value, or rounding allows no further gain.
	GradientTolerance float64 // 0 means 1e-9
	ValueTolerance    float64 // 0 means 1e-14

	// Scale, if set, is the typical size of a step in each coordinate.
	Scale []float64
	// Observe, if set, sees each new point, and returns false to stop.
	Observe func(x []float64, value float64) bool
}

// A pair is a step, and the change of the gradient over it.
type pair struct {
	s, y      []float64
	sy, alpha float64
}

// Minimize moves x to a local minimum of f.
func (o LBFGS) Minimize(ctx context.Context, f Func, x []float64) (Result, error) {
	n := len(x)
	line := newLine(f, x)
	if !finite.Is(line.value) || !finite.All(line.grad) {
		return Result{}, cmp.Or(ctx.Err(), ErrStart)
	}
	diagonal := make([]float64, n) // of the inverse Hessian, up to a factor
	simd.Fill(diagonal, 1)
	if o.Scale != nil {
		simd.Mul(diagonal, o.Scale, o.Scale)
	}
	var pairs []pair
	spare := pair{s: make([]float64, n), y: make([]float64, n)}
	tolerance := cmp.Or(o.GradientTolerance, 1e-9)
	r := Result{Value: line.value}
	for slow := 0; r.Iterations < cmp.Or(o.MaxIterations, 10_000); {
		if err := ctx.Err(); err != nil {
			return r, err
		}
		if slow == 3 || simd.InRange(line.grad, -tolerance, tolerance) {
			r.Converged = true
			break
		}
		descent(line.direction, line.grad, diagonal, pairs, spare.s)
		if !line.search(spare.s, spare.y) {
			if r.Converged = len(pairs) == 0; r.Converged {
				break
			}
			pairs = pairs[:0]
			continue
		}
		if slow++; r.Value-line.value > cmp.Or(o.ValueTolerance, 1e-14)*math.Abs(r.Value) {
			slow = 0
		}
		r.Value = line.value
		r.Iterations++
		if o.Observe != nil && !o.Observe(x, r.Value) {
			break
		}
		if spare.sy = simd.Dot(spare.s, spare.y); !(spare.sy > 0) {
			continue
		}
		if pairs = append(pairs, spare); len(pairs) > cmp.Or(o.Memory, 10) {
			spare = pairs[0]
			pairs = slices.Delete(pairs, 0, 1)
		} else {
			spare = pair{s: make([]float64, n), y: make([]float64, n)}
		}
	}
	return r, ctx.Err()
}

// descent sets dst to the quasi-Newton step, or with no pairs to a step of unit
// length downhill.
func descent(dst, grad, diagonal []float64, pairs []pair, scratch []float64) {
	if len(pairs) == 0 {
		// Dividing first keeps the squares finite.
		simd.Affine(scratch, -1/max(slices.Max(grad), -slices.Min(grad)), grad, 0)
		simd.Mul(dst, diagonal, scratch)
		simd.Affine(dst, 1/math.Sqrt(simd.Dot(dst, scratch)), dst, 0)
		return
	}
	simd.Affine(dst, -1, grad, 0)
	for i := len(pairs) - 1; i >= 0; i-- {
		p := &pairs[i]
		p.alpha = simd.Dot(p.s, dst) / p.sy
		simd.Axpy(dst, -p.alpha, p.y)
	}
	last := pairs[len(pairs)-1]
	simd.Mul(scratch, diagonal, last.y)
	simd.Mul(dst, diagonal, dst)
	simd.Affine(dst, last.sy/simd.Dot(scratch, last.y), dst, 0)
	for _, p := range pairs {
		simd.Axpy(dst, p.alpha-simd.Dot(p.y, dst)/p.sy, p.s)
	}
}
