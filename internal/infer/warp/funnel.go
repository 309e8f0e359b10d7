package warp

import (
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// A funnel leaves the hubs as they are, and writes the offset of each other
// coordinate from the centre in terms of its parents' offsets:
//
//	dⱼ = shiftⱼ + ∑ linkⱼₚ·dₚ + scaleⱼ·yⱼ
//
// The shifts, links and log scales are functions of the hubs.
type funnel struct {
	basis
	centre []float64 // 0 for a hub

	// The links are in runs, one for each parent, and parents precede their children.
	parents []parent
	child   []int32

	// These have a row of coefficients for each function: scales for all of the
	// basis, and means, which holds the shifts and then the links, for its monomials.
	scales, means linalg.Matrix
}

type parent struct{ at, from, to int }

// A section is a funnel at one point.
type section struct {
	*funnel
	values, slopes   []float64 // of the basis
	scale, mean      []float64
	spread, offset   []float64 // scale·y, and d
	dLogScale, dMean []float64
}

func (f *funnel) newSection() *section {
	of := func(n int) []float64 { return make([]float64, n) }
	dim := len(f.centre)
	return &section{f, of(f.size()), of(f.size()), of(dim), of(f.means.Cols), of(dim), of(dim), of(dim), of(f.means.Cols)}
}

// cut sets the section at the hubs of x, and returns the sum of the log scales.
func (c *section) cut(x []float64) (logJacobian float64) {
	c.evaluate(c.values, x)
	clear(c.scale)
	clear(c.mean)
	linalg.AddAtx(c.scale, c.scales, c.values)
	linalg.AddAtx(c.mean, c.means, c.values[:c.means.Rows])
	logJacobian = simd.Sum(c.scale)
	simd.Exp(c.scale, c.scale)
	return logJacobian
}

// apply replaces y by the point that it stands for, and returns the log Jacobian.
func (c *section) apply(y []float64) float64 {
	logJacobian := c.cut(y)
	d, link := c.offset, c.mean[len(c.centre):]
	simd.Mul(c.spread, c.scale, y)
	simd.AddScaled(d, c.spread, 1, c.mean)
	for _, p := range c.parents {
		of, links := d[p.at], link[p.from:p.to]
		for e, j := range c.child[p.from:p.to] {
			d[j] += links[e] * of
		}
	}
	simd.AddScaled(y[:len(d)], c.centre, 1, d)
	return logJacobian
}

// invert undoes apply.
func (c *section) invert(x []float64) {
	c.cut(x)
	d, link := c.offset, c.mean[len(c.centre):]
	simd.AddScaled(d, x, -1, c.centre)
	x = x[:len(d)]
	simd.AddScaled(x, d, -1, c.mean)
	for _, p := range c.parents {
		for e := p.from; e < p.to; e++ {
			x[c.child[e]] -= link[e] * d[p.at]
		}
	}
	simd.Div(x, x, c.scale)
}

// pull takes a gradient back through the latest apply.
func (c *section) pull(grad []float64) {
	dim := len(c.centre)
	grad = grad[:dim]
	link, dLink := c.mean[dim:], c.dMean[dim:]
	for i := len(c.parents) - 1; i >= 0; i-- {
		p := c.parents[i]
		sum, of, links, dLinks := 0.0, c.offset[p.at], link[p.from:p.to], dLink[p.from:p.to]
		for e, j := range c.child[p.from:p.to] {
			sum += links[e] * grad[j]
			dLinks[e] = of * grad[j]
		}
		grad[p.at] += sum
	}
	copy(c.dMean, grad)
	simd.Mul(c.dLogScale, grad, c.spread)
	simd.Affine(c.dLogScale, 1, c.dLogScale, 1)
	simd.Mul(grad, grad, c.scale)
	clear(c.slopes)
	linalg.AddAx(c.slopes, c.scales, c.dLogScale)
	linalg.AddAx(c.slopes[:c.means.Rows], c.means, c.dMean)
	c.basis.pull(grad, c.slopes, c.values)
}

// newMap returns the map of a warp without bends.
func (f *funnel) newMap() *Map { return (&Warp{dim: len(f.centre), funnel: f}).NewMap() }
