package warp

import (
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// A design regresses on a basis at some points, by weighted ridge regression.
type design struct {
	values, weighted linalg.Matrix // a row for each function
	ridge            []float64
	gram             linalg.Matrix
}

// newDesign is for the rows of x, and responses whose noise has about the given
// variance beside their signal's.
func newDesign(b basis, x linalg.Matrix, noise float64) *design {
	values := linalg.New(x.Rows, b.size())
	for s := range x.Rows {
		b.evaluate(values.Row(s), x.Row(s))
	}
	d := &design{values: values.Transposed(), weighted: linalg.New(b.size(), x.Rows), ridge: make([]float64, b.size()), gram: linalg.New(b.size(), b.size())}
	for i := 1; i < b.size(); i++ {
		weight := 0.2 // of a ramp
		if i < len(b.terms) {
			weight = b.terms[i].weight
		}
		d.ridge[i] = noise * simd.Dot(d.values.Row(i), d.values.Row(i)) / (weight * weight)
	}
	return d
}

// weigh prepares for regressions on the first n functions, with weights of about 1.
func (d *design) weigh(n int, weights []float64) bool {
	for i := range n {
		simd.Mul(d.weighted.Row(i), d.values.Row(i), weights)
	}
	gram := d.gram.Slice(0, n, 0, n)
	for i := range n {
		row := gram.Row(i)[i:]
		clear(row)
		simd.MatTVec(row, d.values.RowRange(i, n).Data, d.weighted.Row(i))
		row[0] += d.ridge[i]
	}
	return linalg.Cholesky(gram)
}

// regress stores the n coefficients of y.
func (d *design) regress(coefficients, y []float64) {
	n := len(coefficients)
	clear(coefficients)
	simd.MatTVec(coefficients, d.weighted.Data, y)
	linalg.CholeskySolveVec(d.gram.Slice(0, n, 0, n), coefficients)
}

// subtract takes from y the fitted values of some coefficients, times by.
func (d *design) subtract(y, coefficients, by, scratch []float64) {
	clear(scratch)
	simd.MatVec(scratch, d.values.Data, coefficients)
	simd.Mul(scratch, scratch, by)
	simd.Axpy(y, -1, scratch)
}
