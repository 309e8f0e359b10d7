package hamilton

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/posterior"
)

// A Shape limits the metric that warm-up may learn.
type Shape uint8

// The shapes.
const (
	AnyMetric Shape = iota
	DiagonalMetric
	KeptMetric // the first one stays, and only the step size is tuned
)

// An Iteration is a transition, and the state that it ended in.
type Iteration struct {
	Point, Momentum, Slope               []float64 // Slope is the gradient of minus the log density
	LogDensity, Accept, StepSize, Energy float64
	Depth, Leapfrogs                     int
	Divergent                            bool
}

func (c *chain) show() {
	if c.Watch == nil {
		return
	}
	t, slope := c.current, make([]float64, c.dim)
	for i := range slope {
		slope[i] = -t.force[i]
	}
	c.Watch(c.Index, Iteration{
		Point: slices.Clone(t.x[:c.dim]), Momentum: slices.Clone(t.motion[:c.dim]), Slope: slope,
		LogDensity: t.logp, Accept: c.trip.accept / float64(c.trip.steps), StepSize: c.used, Energy: t.energy,
		Depth: c.trip.depth, Leapfrogs: c.trip.gradients, Divergent: c.trip.divergent,
	})
}

// MetricOf returns the metric of an inverse mass matrix, given as its diagonal or
// whole, and whether that is symmetric and positive definite.
func MetricOf(inverse []float64, dim int) (m posterior.Metric, ok bool) {
	stride := 1
	if len(inverse) > dim {
		stride += dim
	}
	for i := range dim {
		m.Scale = append(m.Scale, math.Sqrt(inverse[i*stride]))
	}
	if ok = finite.All(inverse) && slices.Min(m.Scale) > 0; !ok || stride == 1 {
		return m, ok
	}
	correlation := mat.NewSymDense(dim, nil)
	for i := range dim {
		for j := range i + 1 {
			unit := m.Scale[i] * m.Scale[j]
			correlation.SetSym(i, j, inverse[i*dim+j]/unit)
			ok = ok && math.Abs(inverse[i*dim+j]-inverse[j*dim+i]) <= 1e-5*unit
		}
	}
	var eigen mat.EigenSym
	if !ok || !eigen.Factorize(correlation, true) {
		return m, false
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	m.Variances = eigen.Values(nil)
	for k := range dim {
		m.Directions = append(m.Directions, mat.Col(nil, k, &vectors))
	}
	return m, slices.Min(m.Variances) > 0
}

// Dense returns the rows of a metric's inverse mass matrix.
func Dense(of posterior.Metric) [][]float64 {
	dim, m := len(of.Scale), newMetric(of)
	rows, unit, scratch := make([][]float64, dim), make([]float64, padded(dim)), make([]float64, padded(dim))
	for i := range rows {
		rows[i] = make([]float64, len(unit))
		unit[i] = 1
		m.apply(rows[i], unit, scratch)
		rows[i], unit[i] = rows[i][:dim], 0
		for j := range i {
			rows[i][j] = rows[j][i] // to the last bit
		}
	}
	return rows
}
