package svm

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/ml/covar"
	"github.com/occam-bayes/occam/internal/ml/weighting"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// A dual is the problem behind both classification and regression:
//
//	maximise y·β − ε‖β‖₁ − βᵀKβ/2  where  Σβ = 0 and low ≤ β ≤ high
//
// or a part of it, with the other coefficients held.
type dual struct {
	*solver
	x               linalg.Matrix
	beta, low, high []float64
	residual        []float64 // y − Kβ
	// Raising βᵢ gains at the rate residual[i]+up[i], and lowering it loses at the
	// rate residual[i]+down[i]. They are infinite at a bound.
	up, down []float64
}

// A solver holds what a dual's parts share.
type solver struct {
	ctx     context.Context
	kernel  *covar.Evaluator
	epsilon float64
	budget  int // of steps left
	gram    []float64
	err     error
}

func (s *solver) running() bool {
	s.err = cmp.Or(s.err, s.ctx.Err())
	return s.err == nil && s.budget > 0
}

// blockSize is the most coefficients whose kernel matrix is held at once.
const blockSize = 1024

func (d *dual) set(i int, beta float64) {
	d.beta[i], d.up[i], d.down[i] = beta, -d.epsilon, d.epsilon
	if beta < 0 {
		d.up[i] = d.epsilon
	} else if beta > 0 {
		d.down[i] = -d.epsilon
	}
	if beta >= d.high[i] {
		d.up[i] = math.Inf(-1)
	}
	if beta <= d.low[i] {
		d.down[i] = math.Inf(1)
	}
}

// free reports whether βᵢ is at neither a bound nor the corner at 0.
func (d *dual) free(i int) bool { return d.beta[i] != 0 && d.up[i] == d.down[i] }

// rates returns the greatest gain from raising a coefficient and the least loss
// from lowering one. At the optimum the first does not exceed the second.
func (d *dual) rates() (gain, loss float64) {
	gain, loss = math.Inf(-1), math.Inf(1)
	for i, r := range d.residual {
		gain, loss = max(gain, r+d.up[i]), min(loss, r+d.down[i])
	}
	return gain, loss
}

// solve improves β until the rates are within tolerance, and reports whether
// they are. It needs no cache of the kernel: each round solves for a block of
// coefficients, and then updates the other rows at the speed of the vector unit.
// After each round it calls watch, if there is one.
func (d *dual) solve(tolerance float64, watch func()) bool {
	var block []int
	var gram linalg.Matrix
	var tiles []linalg.Matrix
	for round := 0; ; round++ {
		gain, loss := d.rates()
		gap := gain - loss
		if gap <= tolerance {
			return true
		} else if math.IsNaN(gap) {
			d.err = covar.ErrOverflow
		}
		if !d.running() {
			return false
		}
		if round == 0 {
			tiles = linalg.Tiles(d.x)
		}
		if len(d.beta) <= blockSize {
			if round == 0 {
				gram = d.matrix(tiles)
			}
			d.climb(gram, tolerance)
		} else if active := d.active(gain, loss); watch == nil && 3*len(active) <= 2*len(d.beta) {
			d.improve(active, tiles, func(part *dual) { part.solve(max(tolerance, gap/30), nil) })
		} else {
			block = d.nextBlock(block)
			d.improve(block, tiles, func(part *dual) { part.climb(part.matrix(linalg.Tiles(part.x)), max(tolerance/2, gap/10)) })
		}
		if watch != nil {
			watch()
		}
	}
}

func (d *dual) matrix(tiles []linalg.Matrix) linalg.Matrix {
	n := len(d.beta)
	d.gram = slices.Grow(d.gram[:0], n*n)
	gram := linalg.Wrap(n, n, d.gram)
	if d.kernel.Cross(gram, d.x, tiles); !finite.All(gram.Data) {
		d.err = covar.ErrOverflow
	}
	return gram
}

// active lists the coefficients that could take part in a gainful exchange.
func (d *dual) active(gain, loss float64) []int {
	var rows []int
	for i, r := range d.residual {
		if r+d.up[i] >= loss || r+d.down[i] <= gain {
			rows = append(rows, i)
		}
	}
	return rows
}

// nextBlock keeps up to half of the last block, those still free, so that rounds
// do not undo each other. It fills the rest with the worst offenders either way.
func (d *dual) nextBlock(last []int) []int {
	block := slices.DeleteFunc(last, func(i int) bool { return !d.free(i) })
	block = slices.Clone(block[max(0, len(block)-blockSize/2):])
	taken := make([]bool, len(d.beta))
	for _, i := range block {
		taken[i] = true
	}
	rate := make([]float64, len(d.beta))
	simd.AddScaled(rate, d.residual, 1, d.up)
	simd.Affine(rate, -1, rate, 0)
	block = appendLeast(block, rate, taken, (blockSize-len(block))/2)
	simd.AddScaled(rate, d.residual, 1, d.down)
	return appendLeast(block, rate, taken, blockSize-len(block))
}

// appendLeast takes the k rows of least finite rate that are not yet taken.
func appendLeast(block []int, rate []float64, taken []bool, k int) []int {
	var rows []int
	cutoff := math.Inf(1)
	trim := func() {
		slices.SortFunc(rows, func(a, b int) int { return cmp.Compare(rate[a], rate[b]) })
		if len(rows) >= k {
			rows, cutoff = rows[:k], rate[rows[k-1]]
		}
	}
	for i, r := range rate {
		if r < cutoff && !taken[i] {
			if rows = append(rows, i); len(rows) == 3*k {
				trim()
			}
		}
	}
	trim()
	for _, i := range rows {
		taken[i] = true
	}
	return append(block, rows...)
}

// improve lets solve change the given coefficients, and updates every residual.
func (d *dual) improve(rows []int, tiles []linalg.Matrix, solve func(part *dual)) {
	pick := func(v []float64) []float64 { return subset.Pick(v, rows) }
	x := linalg.Of(subset.Rows(d.x.Dense(), rows))
	part := &dual{d.solver, x, pick(d.beta), pick(d.low), pick(d.high), pick(d.residual), pick(d.up), pick(d.down)}
	solve(part)
	var falls []float64
	for j, i := range rows {
		if fall := d.beta[i] - part.beta[j]; fall != 0 {
			copy(x.Row(len(falls)), d.x.Row(i))
			falls = append(falls, fall)
			d.set(i, part.beta[j])
		}
	}
	d.kernel.Expand(d.residual, tiles, x.RowRange(0, len(falls)), falls)
}

// bias returns the constant that puts the free coefficients' rows on the margin.
// If there are none, as when balanced classes overlap, it is the middle of those allowed.
func (d *dual) bias() float64 {
	var sum, count float64
	for i, beta := range d.beta {
		for _, bound := range []float64{d.low[i], d.high[i]} {
			if math.Abs(beta-bound) < 1e-10*math.Abs(bound) { // only rounding keeps it free
				d.set(i, bound)
			}
		}
	}
	for i, r := range d.residual {
		if d.free(i) {
			sum, count = sum+r+d.up[i], count+1
		}
	}
	if count > 0 {
		return sum / count
	}
	gain, loss := d.rates()
	return (gain + loss) / 2
}

// A solution is the function Σ beta[i]·k(xᵢ, ·) + bias.
type solution struct {
	beta            []float64
	bias, objective float64
	norm            float64 // βᵀKβ
	converged       bool
}

// A problem is what a fit asks of the solver.
type problem struct {
	kernel     *covar.Evaluator
	c, epsilon float64
	regression bool // otherwise y is ±1
}

// leastMargin, as a share of the rows' spread in the kernel's space, is the
// narrowest gap between classes that rounding leaves meaningful.
const leastMargin = 1e-5

func (p problem) solve(ctx context.Context, x linalg.Matrix, y, weights []float64, tolerance float64) (solution, error) {
	n := len(y)
	d := &dual{solver: &solver{ctx: ctx, kernel: p.kernel, epsilon: p.epsilon, budget: 1_000_000 + 300*n}, x: x, residual: slices.Clone(y)}
	for _, v := range []*[]float64{&d.beta, &d.low, &d.high, &d.up, &d.down} {
		*v = make([]float64, n)
	}
	for i, label := range y {
		if p.regression || label < 0 {
			d.low[i] = -p.c * weighting.Weight(weights, i)
		}
		if p.regression || label > 0 {
			d.high[i] = p.c * weighting.Weight(weights, i)
		}
		d.set(i, 0)
	}
	terms := func() (linear, norm float64) {
		linear = simd.Dot(y, d.beta)
		return linear, linear - simd.Dot(d.residual, d.beta)
	}
	var watch func()
	if math.IsInf(p.c, 1) {
		// Any β bounds the distance between the classes' convex hulls by 2‖w‖/Σ|β|.
		// Scaling β to its best makes that bound fall geometrically.
		spread := spread(p.kernel, x)
		watch = func() {
			linear, norm := terms()
			if !(4*norm > leastMargin*leastMargin*spread*linear*linear) {
				d.err = cmp.Or(d.err, ErrNotSeparable)
			} else if t := linear / norm; t > 1.01 {
				for i := range y {
					d.beta[i], d.residual[i] = t*d.beta[i], y[i]-t*(y[i]-d.residual[i])
				}
			}
		}
	}
	s := solution{converged: d.solve(tolerance, watch), beta: d.beta, bias: d.bias()}
	s.objective, s.norm = terms()
	s.objective -= s.norm / 2
	for _, b := range d.beta {
		s.objective -= p.epsilon * math.Abs(b)
	}
	return s, d.err
}

// spread returns the mean squared distance of the rows from the first, in the
// kernel's space.
func spread(k *covar.Evaluator, x linalg.Matrix) float64 {
	first := linalg.Wrap(x.Cols, 1, x.Row(0))
	var sum float64
	for i := range x.Rows {
		sum += k.Self(x.Row(i))
		sum -= 2 * k.Row(x.Row(i), first)[0]
	}
	return max(0, sum/float64(x.Rows)+k.Self(x.Row(0)))
}
