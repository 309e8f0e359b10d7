package linear

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/ml/merit"
	"github.com/occam-bayes/occam/internal/ml/partition"
	"github.com/occam-bayes/occam/internal/ml/rank"
	"github.com/occam-bayes/occam/internal/ml/vet"
	"github.com/occam-bayes/occam/internal/ml/weighting"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// Lasso minimises ‖y − b − Xw‖²/2n + λ‖w‖₁.
func Lasso(ctx context.Context, x mat.Matrix, y []float64, s PenaltySettings) (*Penalised, error) {
	return ElasticNet(ctx, x, y, 1, s)
}

// ElasticNet minimises ‖y − b − Xw‖²/2n + λ(ρ‖w‖₁ + (1 − ρ)‖w‖²/2), for ρ =
// l1Ratio in (0, 1], by coordinate descent on the columns' inner products
// (Friedman, Hastie and Tibshirani 2010).
func ElasticNet(ctx context.Context, x mat.Matrix, y []float64, l1Ratio float64, s PenaltySettings) (*Penalised, error) {
	d, err := vet.Regression(x, y)
	if err != nil {
		return nil, err
	}
	if !(l1Ratio > 0 && l1Ratio <= 1) {
		return nil, fmt.Errorf("the l1 ratio is %g; it must be above 0 and at most 1 (for 0, use ridge)", l1Ratio)
	}
	if err := cmp.Or(checkPenalties(s.Lambdas...), vet.Weights(s.Weights, len(y))); err != nil {
		return nil, err
	}
	var folds []partition.Fold
	if len(s.Lambdas) != 1 {
		if folds, err = s.folds(len(y)); err != nil {
			return nil, err
		}
	}
	data, err := newFoldedData(ctx, d, y, weighting.MeanOne(s.Weights), folds, s.NoIntercept)
	if err != nil {
		return nil, err
	}
	whole := data.without(-1)
	if !finite.All(whole.diagonal) || math.IsInf(whole.yy, 0) {
		return nil, rank.ErrOverflow
	}
	lambdas := slices.Clone(s.Lambdas)
	slices.Sort(lambdas)
	slices.Reverse(lambdas)
	if len(lambdas) == 0 {
		lambdas = whole.candidates(l1Ratio)
	}

	m, best := new(Penalised), 0
	solver := newDescent(whole, l1Ratio)
	if len(lambdas) > 1 {
		m.Curve = &Curve{Values: lambdas, Scores: make([]float64, len(lambdas))}
		tolerance := pathTolerance
		if len(whole.xy) <= 100 { // few columns can afford scores that their order does not sway
			tolerance = scoreTolerance
		}
		for f := range folds {
			inner := newDescent(data.without(f), l1Ratio)
			for i, lambda := range lambdas {
				inner.run(ctx, lambda, tolerance)
				m.Curve.Scores[i] += data.squaredError(f, inner.coefficients()) / float64(len(y))
			}
		}
		best = floats.MinIdx(m.Curve.Scores)
		for _, lambda := range lambdas {
			solver.run(ctx, lambda, pathTolerance)
			m.Path = append(m.Path, solver.coefficients())
		}
		solver.restart(m.Path[best].Slopes)
		if best == 0 && len(s.Lambdas) == 0 {
			m.Warnings = append(m.Warnings, noSignal)
		}
	} else {
		// Warm starts down the path keep the active set small.
		for i, lambda := range whole.candidates(l1Ratio) {
			if i%8 == 0 && lambda > lambdas[0] {
				solver.run(ctx, lambda, pathTolerance)
			}
		}
	}
	m.Lambda = lambdas[best]
	if !solver.run(ctx, m.Lambda, finalTolerance) {
		m.Problems = append(m.Problems, "coordinate descent did not converge, as happens when columns are nearly collinear; raise lambda, or lower the l1 ratio")
	}
	m.Coefficients = solver.coefficients()
	m.Objective = merit.WeightedMSE(y, m.at(d), s.Weights)/2 + m.Lambda*(l1Ratio*floats.Norm(m.Slopes, 1)+(1-l1Ratio)*simd.Dot(m.Slopes, m.Slopes)/2)
	m.DF = float64(floats.Count(func(w float64) bool { return w != 0 }, m.Slopes))
	if m.Curve != nil {
		m.Path[best] = m.Coefficients
	}
	return m, ctx.Err()
}

// A sweep has converged when no step changes the fitted values by more than
// this share of the response's sum of squares.
const (
	pathTolerance  = 1e-9
	scoreTolerance = 1e-15
	finalTolerance = 1e-22
)

// candidates returns descending penalties from the least that leaves no slope.
func (q *quadratic) candidates(l1Ratio float64) []float64 {
	top := floats.Norm(q.xy, math.Inf(1)) / q.n / l1Ratio
	if top == 0 {
		return []float64{1}
	}
	ratio := 1e-4
	if q.n < float64(len(q.xy))+0.5 {
		ratio = 1e-2 // below this the fit only interpolates
	}
	top *= 1 + 1e-12
	return floats.LogSpan(make([]float64, 100), top, top*ratio)
}

// A descent is the state of coordinate descent, kept from one penalty to the next.
type descent struct {
	*quadratic
	l1Ratio float64
	w       []float64
	slope   []float64 // Xᵀ(y − Xw)
}

func newDescent(q *quadratic, l1Ratio float64) *descent {
	return &descent{quadratic: q, l1Ratio: l1Ratio, w: make([]float64, len(q.xy)), slope: slices.Clone(q.xy)}
}

func (d *descent) restart(w []float64) {
	copy(d.w, w)
	copy(d.slope, d.xy)
	for j, v := range w {
		if v != 0 {
			simd.Axpy(d.slope, -v, d.column(j))
		}
	}
}

// run descends to the minimum at lambda and reports whether it got there.
func (d *descent) run(ctx context.Context, lambda, tolerance float64) bool {
	const maxSweeps, leapEvery = 5000, 20
	l1, l2 := d.n*lambda*d.l1Ratio, d.n*lambda*(1-d.l1Ratio)
	for sweep := 1; sweep <= maxSweeps && ctx.Err() == nil; sweep++ {
		var largest float64
		for j, old := range d.w {
			pull := d.slope[j] + d.diagonal[j]*old
			var w float64
			if math.Abs(pull) > l1 && d.diagonal[j] > 0 {
				w = (pull - math.Copysign(l1, pull)) / (d.diagonal[j] + l2)
			}
			if w != old {
				d.w[j] = w
				simd.Axpy(d.slope, old-w, d.column(j))
				largest = max(largest, d.diagonal[j]*(w-old)*(w-old))
			}
		}
		if largest <= tolerance*d.yy {
			return true
		}
		if sweep%(leapEvery+len(d.w)/20) == 0 {
			d.leap(l1, l2)
		}
	}
	return false
}

// leap takes a Newton step on the slopes that are not zero, as far as the first
// change of sign. Single coordinates crawl along correlated columns.
func (d *descent) leap(l1, l2 float64) {
	var active []int
	for j, w := range d.w {
		if w != 0 {
			active = append(active, j)
		}
	}
	hessian, step := linalg.New(len(active), len(active)), make([]float64, len(active))
	for a, j := range active {
		column := d.column(j)
		for b, k := range active {
			hessian.Set(a, b, column[k])
		}
		hessian.Set(a, a, column[j]*(1+1e-12)+l2)
		step[a] = d.slope[j] - math.Copysign(l1, d.w[j]) - l2*d.w[j]
	}
	if !linalg.Cholesky(hessian) {
		return
	}
	linalg.CholeskySolveVec(hessian, step)
	length, stop := 1.0, -1
	for a, j := range active {
		if reach := -d.w[j] / step[a]; reach > 0 && reach < length {
			length, stop = reach, j
		}
	}
	for a, j := range active {
		d.w[j] += length * step[a]
	}
	if stop >= 0 {
		d.w[stop] = 0
	}
	d.restart(d.w)
}

func (d *descent) coefficients() Coefficients {
	return Coefficients{d.level - simd.Dot(d.w, d.centre), slices.Clone(d.w)}
}
