// Package warp finds coordinates in which a hierarchical posterior is nearly normal.
//
// A few coordinates, the hubs, such as the log of a group's standard deviation,
// set the curvature of the density in the others. Given the hubs, those are
// close to normal, and a warp samples their standardised residuals. That is the
// non-centred form where the prior decides, and the centred form where the data
// do. Skewed coordinates are then bent into normal ones.
//
// Any warp leaves the posterior as it is; a poor one only mixes slowly. See Kleppe
// (2019), arXiv:1806.02068, and Parno and Marzouk (2018), arXiv:1412.5492.
package warp

import "github.com/occam-bayes/occam/internal/num/simd"

// A Func returns a log density, and stores its gradient. It serves one goroutine.
type Func func(grad, x []float64) float64

// A Warp maps new coordinates to a density's own: through its bends, and then its
// funnel, if it has one. It is immutable.
type Warp struct {
	dim    int
	bends  []*bend
	funnel *funnel
}

// Cost is roughly the nanoseconds that the warp adds to a gradient.
func (w *Warp) Cost() float64 {
	cost := 20 * float64(len(w.bends))
	if f := w.funnel; f != nil {
		cost += 150 + 40*float64(len(f.hubs)) + 3*float64(w.dim+len(f.child)) + 0.2*float64(f.scales.Rows*f.scales.Cols+f.means.Rows*f.means.Cols)
	}
	return cost
}

// A Map is a warp with the scratch memory of one goroutine.
type Map struct {
	*Warp
	section        *section
	x              []float64
	slope, bending []float64 // of each bend: h′ and h″/h′
}

// NewMap returns a map of the warp.
func (w *Warp) NewMap() *Map {
	m := &Map{Warp: w, x: make([]float64, w.dim), slope: make([]float64, len(w.bends)), bending: make([]float64, len(w.bends))}
	if w.funnel != nil {
		m.section = w.funnel.newSection()
	}
	return m
}

// Apply stores in x the point that y stands for, and returns the log Jacobian.
// They may be the same slice.
func (m *Map) Apply(x, y []float64) (logJacobian float64) {
	copy(x, y[:m.dim])
	if len(m.bends) > 0 {
		stretch := 1.0
		for k, b := range m.bends {
			x[b.at], m.slope[k], m.bending[k] = b.apply(x[b.at])
			stretch *= m.slope[k]
		}
		logJacobian = simd.ScalarLog(stretch)
	}
	if m.section != nil {
		logJacobian += m.section.apply(x)
	}
	return logJacobian
}

// Invert undoes [Map.Apply], in place.
func (m *Map) Invert(x []float64) {
	if m.section != nil {
		m.section.invert(x)
	}
	for _, b := range m.bends {
		x[b.at] = b.invert(x[b.at])
	}
}

// Pull turns the density's gradient, at the point of the latest [Map.Apply], into
// that in the new coordinates, Jacobian included.
func (m *Map) Pull(grad []float64) {
	if m.section != nil {
		m.section.pull(grad)
	}
	for k, b := range m.bends {
		grad[b.at] = grad[b.at]*m.slope[k] + m.bending[k]
	}
}

// Density returns f in the new coordinates.
func (m *Map) Density(f Func) Func {
	return func(grad, y []float64) float64 {
		logp := m.Apply(m.x, y) + f(grad, m.x)
		m.Pull(grad)
		return logp
	}
}
