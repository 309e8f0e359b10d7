// Package warp finds coordinates in which a funnel is straight.
//
// In a funnel one coordinate s, such as the log of a group's standard
// deviation, sets the width of the density in other directions. A layer writes
// the position along each such direction as m(s) + σ(s)·w, and samples w. That
// is the non-centred form where the prior decides, and the centred form where
// the data do. Any warp leaves the posterior as it is; a poor one only mixes slowly.
package warp

import (
	"math"
	"slices"

	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// A Func returns a log density, and stores its gradient. It serves one goroutine.
type Func func(grad, x []float64) float64

// A Warp maps new coordinates to a density's own, through its last layer first.
// It is immutable, and nil is the identity.
type Warp []*layer

// A layer straightens the funnel of one coordinate, which it leaves as it is.
type layer struct {
	pivot  int
	centre []float64
	// The rows of along are directions, and those of across measure a point's
	// offset from the centre in them: across·alongᵀ = I.
	along, across linalg.Matrix
	// m and log σ are quadratic B-splines, level beyond their ends. Their i-th
	// rows, with a column for each direction, belong to s = first + i·spacing.
	shift, logScale linalg.Matrix
	first, spacing  float64
}

// A section is a layer at one point, with an element for each direction.
type section struct {
	*layer
	offset, scale, shift, dShift, dLogScale []float64 // w, σ, m, m′ and (log σ)′
	slope, move, point                      []float64 // scratch
}

func (l *layer) newSection() *section {
	each := func() []float64 { return make([]float64, l.along.Rows) }
	return &section{l, each(), each(), each(), each(), each(), each(), each(), make([]float64, len(l.centre))}
}

// cut sets the section at x, and returns ∑ log σ.
func (c *section) cut(x []float64) (logJacobian float64) {
	last := c.logScale.Rows - 1
	at := min(max((x[c.pivot]-c.first)/c.spacing, -1), float64(last+1))
	if math.IsNaN(at) {
		at = 0
	}
	nearest := math.Round(at)
	t := at - nearest
	clear(c.scale)
	clear(c.shift)
	clear(c.dShift)
	clear(c.dLogScale)
	weights, slopes := [3]float64{(0.5 - t) * (0.5 - t) / 2, 0.75 - t*t, (0.5 + t) * (0.5 + t) / 2}, [3]float64{t - 0.5, -2 * t, t + 0.5}
	for k := range weights {
		row := min(max(int(nearest)+k-1, 0), last)
		simd.Axpy(c.scale, weights[k], c.logScale.Row(row))
		simd.Axpy(c.shift, weights[k], c.layer.shift.Row(row))
		simd.Axpy(c.dLogScale, slopes[k]/c.spacing, c.logScale.Row(row))
		simd.Axpy(c.dShift, slopes[k]/c.spacing, c.layer.shift.Row(row))
	}
	logJacobian = simd.Sum(c.scale)
	simd.Exp(c.scale, c.scale)
	simd.AddScaled(c.point, x, -1, c.centre)
	clear(c.offset)
	linalg.AddAx(c.offset, c.across, c.point)
	return logJacobian
}

// apply stores in x the point that y stands for, and returns the log Jacobian.
func (c *section) apply(x, y []float64) float64 {
	logJacobian := c.cut(y)
	for j, w := range c.offset {
		c.move[j] = c.shift[j] + (c.scale[j]-1)*w
	}
	copy(x, y)
	linalg.AddAtx(x, c.along, c.move)
	return logJacobian
}

// invert undoes apply, in place.
func (c *section) invert(x []float64) {
	c.cut(x)
	for j, u := range c.offset {
		c.move[j] = (u-c.shift[j])/c.scale[j] - u
	}
	linalg.AddAtx(x, c.along, c.move)
}

// density returns f in the layer's coordinates.
func (l *layer) density(f Func) Func {
	c, x := l.newSection(), make([]float64, len(l.centre))
	return func(grad, y []float64) float64 {
		logJacobian := c.apply(x, y)
		logp := f(grad, x)
		clear(c.slope)
		linalg.AddAx(c.slope, c.along, grad)
		for j, g := range c.slope {
			grad[c.pivot] += g*(c.dShift[j]+c.dLogScale[j]*c.scale[j]*c.offset[j]) + c.dLogScale[j]
			c.move[j] = (c.scale[j] - 1) * g
		}
		linalg.AddAtx(grad, c.across, c.move)
		return logp + logJacobian
	}
}

// Density returns f in the new coordinates, Jacobian included.
func (w Warp) Density(f Func) Func {
	for _, l := range w {
		f = l.density(f)
	}
	return f
}

// Apply replaces a point in the new coordinates by the density's own, and returns
// the log Jacobian.
func (w Warp) Apply(x []float64) (logJacobian float64) {
	for _, l := range slices.Backward(w) {
		logJacobian += l.newSection().apply(x, x)
	}
	return logJacobian
}

// Invert undoes [Warp.Apply].
func (w Warp) Invert(x []float64) {
	for _, l := range w {
		l.newSection().invert(x)
	}
}
