package regression

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/optimize"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/regression/family"
)

// vague is the scale, in default widths, of a ridge that only keeps a separated likelihood from rising for ever.
const vague = 400

// climb maximises the likelihood over the levels and the auxiliaries, and if asked
// over the coefficients. It leaves out the effects. Where it cannot start, it stays.
func (p *pilot) climb(ctx context.Context, coefficients bool, ridge float64) {
	// A knob is one unknown: how to set it, where it starts, and its ridge with a fair step.
	type knob struct {
		set                      func(float64)
		start, home, step, ridge float64
	}
	var knobs []knob
	firsts := make([]int, len(p.sums)+1)
	for part, t := range p.sums {
		for j := range p.b[part] {
			if j == 0 || coefficients {
				step := t.Unit
				if j > 0 {
					step /= t.Sizes[j-1]
				}
				home := 0.0
				if j == 0 && t.Level != nil {
					home = t.Centre
				}
				knobs = append(knobs, knob{func(x float64) { p.b[part][j] = x }, p.b[part][j], home, step, ridge * p.priorWidth(part, j)})
			}
		}
		firsts[part+1] = len(knobs)
	}
	for k, s := range p.auxPrior {
		if s != nil && !p.isFixed(p.family.Parameters[k].Name) {
			l := p.family.Parameters[k].Link
			knobs = append(knobs, knob{func(x float64) { p.aux[k] = l.Inverse(x) }, l.Apply(p.aux[k]), l.Apply(s.Start), 1, 5})
		}
	}
	if cuts := slices.Clone(p.cuts); len(cuts) > 1 {
		knobs = append(knobs, knob{func(x float64) { floats.ScaleTo(p.cuts, math.Exp(x), cuts) }, 0, 0, 1, 5})
	}
	place := func(x []float64) {
		for j, k := range knobs {
			k.set(x[j])
		}
		for part := range p.sums {
			p.setPredictor(part)
		}
	}
	const h = 1e-4
	slope := make([]float64, len(p.y))
	objective := func(grad, x []float64) (loss float64) {
		place(x)
		clear(grad)
		for part, t := range p.sums {
			loss = 0
			below, above := p.shifted(part, -h*t.Unit), p.shifted(part, h*t.Unit)
			for i := range slope {
				slope[i], loss = (below[i]-above[i])/(2*h*t.Unit), loss-(below[i]+above[i])/2
			}
			if p.sums[part].HasLevel() {
				grad[firsts[part]] = simd.Sum(slope)
			}
			if coefficients && t.X.Cols > 0 {
				linalg.AddAtx(grad[firsts[part]+1:firsts[part+1]], t.X, slope)
			}
		}
		for j, k := range knobs {
			for side := -1.0; side <= 1 && j >= firsts[len(p.sums)]; side += 2 {
				k.set(x[j] + side*h)
				grad[j] -= side * p.total() / (2 * h)
			}
			k.set(x[j])
			z := (x[j] - k.home) / k.ridge
			loss, grad[j] = loss+z*z/2, grad[j]+z/k.ridge
		}
		return loss
	}
	last, slow := math.Inf(1), 0
	search := optimize.LBFGS{MaxIterations: 200, Observe: func(_ []float64, loss float64) bool {
		if slow++; last-loss > 1e-4 {
			slow = 0
		}
		last = loss
		return slow < 3
	}}
	var x []float64
	for _, k := range knobs {
		x, search.Scale = append(x, k.start), append(search.Scale, k.step)
	}
	_, _ = search.Minimize(ctx, objective, x)
	place(x)
}

// established returns the effect that the data establish for a part's whitened
// columns: along each axis of their error, the estimate less its
// standard error. An axis of separation has no estimate, and adds nothing.
func (p *pilot) established(part int) (effect []float64) {
	t := &p.sums[part]
	estimate := p.b[part][1:][:t.Rank]
	if floats.Norm(estimate, 2) <= t.Unit {
		return nil
	}
	w, _ := p.derivatives(part, t.Unit/1000)
	covariance := p.information(part, w, func(j int) float64 { return vague * p.priorWidth(part, j) })
	var e linalg.Eigen
	if !linalg.Cholesky(covariance) {
		return nil
	}
	linalg.CholeskyInvert(covariance)
	e.Factorize(covariance.Slice(1, 1+t.Rank, 1, 1+t.Rank))
	effect = make([]float64, t.Rank)
	for j, variance := range e.Values {
		if se, along := math.Sqrt(max(variance, 0)), simd.Dot(e.Vectors.Row(j), estimate); se < vague*t.Width()/10 {
			simd.Axpy(effect, math.Copysign(max(0, math.Abs(along)-se), along), e.Vectors.Row(j))
		}
	}
	return effect
}

// cancelOffset moves to where the columns undo as much of an offset as they can, if that fits better.
// It returns, by part, the whitened coefficients that would undo it, or nil.
func (p *pilot) cancelOffset() (undoing [][]float64) {
	w := p.rowShares()
	undoing = make([][]float64, len(p.sums))
	for part, t := range p.sums {
		offset := p.Parts[part].Of(p.design).Offset
		if offset == nil || t.Rank == 0 {
			continue
		}
		before, was := p.total(), slices.Clone(p.b[part])
		left := slices.Clone(offset)
		undoing[part] = make([]float64, t.Rank)
		linalg.AddAtx(undoing[part], t.X.Slice(0, len(w), 0, t.Rank), floats.MulTo(left, w, floats.ScaleTo(left, -1, left)))
		floats.Add(p.b[part][1:][:t.Rank], undoing[part])
		if logs := p.link == family.Log && part == 0; t.Level != nil {
			p.setPredictor(part)
			p.b[part][0] += typicalOffset(offset, w, logs) + was[0] - typicalOffset(p.eta[part], w, logs)
		}
		if p.setPredictor(part); p.total() < before {
			p.b[part] = was
			p.setPredictor(part)
		}
	}
	return undoing
}
