package direct

import (
	"math"

	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/num/special"
)

// Squares is the likelihood of normal rows, whose one auxiliary is their scale, from
// sufficient statistics. With A the design of all the coefficients and y the
// response less its offset and Centre, they are yᵀy, Aᵀy and AᵀA.
//
// Cross and Lower stop before the last block. Its guide must be made of the same
// statistics, so that what is left of its score stands for theirs.
type Squares struct {
	Rows          int
	Centre, Total float64
	Cross         []float64
	Diagonal      []float64
	Lower         Sparse // without the diagonal

	// Exact serves where the fit is so close that these statistics cancel.
	Exact func() (*Rows, error)
}

// Cost implements [Likelihood].
func (q *Squares) Cost() float64 { return sparseCost * float64(q.Lower.cells+len(q.Diagonal)) }

// NewScorer implements [Likelihood].
func (q *Squares) NewScorer() Scorer {
	// Rounding may cost the log likelihood 2⁻⁵³ times this.
	const tolerated = 1e11
	n, all, early := float64(q.Rows), len(q.Diagonal), len(q.Cross)
	d, own, left := make([]float64, all), make([]float64, all), make([]float64, all)
	var exact Scorer
	return func(grad, x []float64) (float64, error) {
		sigma := x[0]
		copy(d, x[1:])
		d[0] -= q.Centre
		copy(left[copy(left, q.Cross):], x[1+all:])
		q.Lower.addAx(left, -1, d)
		simd.Mul(own, q.Diagonal, d)
		size := q.Total + simd.Dot(own, d)
		squares := size - 2*simd.Dot(left, d)
		if squares*tolerated < size*n {
			if exact == nil {
				rows, err := q.Exact()
				if err != nil {
					return 0, err
				}
				exact = rows.NewScorer()
			}
			return exact(grad, x)
		}
		precision := 1 / (sigma * sigma)
		if grad != nil {
			grad[0] += (squares*precision - n) / sigma
			simd.Axpy(left, -1, own)
			simd.Axpy(grad[1:][:all], precision, left)
			q.Lower.addAtx(grad[1:], -precision, d)
			simd.Axpy(grad[1+all:], precision, d[early:])
		}
		return -squares*precision/2 - n*(math.Log(sigma)+special.LogSqrt2Pi), nil
	}
}
