// Package rank factors a design, and finds the columns that others determine, exactly
// or nearly.
package rank

import (
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/base/memory"
	"github.com/occam-bayes/occam/internal/ml/standard"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// A Relation says that in every row a column is a linear function of earlier ones.
// It is part of the fit file's format.
type Relation struct {
	Column    int       `json:"column"`
	Intercept float64   `json:"intercept"`
	Slopes    []float64 `json:"slopes"`
}

// Holds reports whether a row obeys the relation, but for rounding. sizes has a
// typical magnitude for each column.
func (r Relation) Holds(row, sizes []float64) bool {
	size := sizes[r.Column] + math.Abs(r.Intercept)
	for j, slope := range r.Slopes {
		size += math.Abs(slope) * max(sizes[j], math.Abs(row[j]))
	}
	return math.Abs(row[r.Column]-r.Intercept-simd.Dot(r.Slopes, row)) <= 1e-8*size
}

// ErrOverflow is the error of cells whose squares are not finite.
var ErrOverflow = errors.New("the sums of squares overflow; rescale the columns or the response")

// Rounding returns how much of a centred column of the given length may be
// rounding error. Its cells were rounded before they were centred, which took a
// column of the length shift off it.
func Rounding(length, shift float64) float64 { return 1e-11*length + 1e-14*math.Abs(shift) }

// Redundant returns the columns of x that the intercept and the columns before
// them determine, which are those that R's lm leaves without an estimate.
func Redundant(ctx context.Context, x *mat.Dense, noIntercept bool) ([]Relation, error) {
	n, p := x.Dims()
	if err := memory.Afford(4*float64(p)*float64(p), fmt.Sprintf("a fit of %d coefficients", p), "use the lasso or the sgd solver"); err != nil {
		return nil, err
	}
	// Column 0 of the factor is the intercept's, which if absent is of zeros.
	centre, row := make([]float64, p), make([]float64, 1+p)
	if !noIntercept {
		centre, row[0] = standard.Means(x), 1
	}
	t := NewTriangle(ctx, n, 1+p)
	for i := range n {
		simd.AddScaled(row[1:], x.RawRowView(i), -1, centre)
		t.Add(1, row)
	}
	// After a redundant column R's diagonal says too little, so its columns are swept.
	columns := linalg.Of(t.Factor()).Transposed()
	if !finite.All(columns.Data) {
		return nil, ErrOverflow
	}
	var found []Relation
	for _, r := range sweep(ctx, columns, func(j int) float64 {
		if j == 0 {
			return 0
		}
		return Rounding(floats.Norm(columns.Row(j), 2), math.Sqrt(float64(n))*centre[j-1])
	}) {
		if j, slopes := r.Column-1, r.Slopes[1:]; j >= 0 {
			found = append(found, Relation{j, r.Slopes[0] + centre[j] - simd.Dot(slopes, centre), slopes})
		}
	}
	return found, ctx.Err()
}

// sweep makes vectors, which are the rows of v, orthogonal by modified
// Gram-Schmidt. It passes over each that has no more than the length least(j)
// left, and returns those as functions of the ones before.
func sweep(ctx context.Context, v linalg.Matrix, least func(j int) float64) (found []Relation) {
	u := linalg.New(v.Rows, v.Rows)
	var basis []int
	for j := 0; j < v.Rows && ctx.Err() == nil; j++ {
		floor, own, along := least(j), v.Row(j), make([]float64, len(basis))
		for a, i := range basis {
			along[a] = simd.Dot(own, v.Row(i))
			simd.Axpy(own, -along[a], v.Row(i))
		}
		if left := floats.Norm(own, 2); left > floor {
			floats.Scale(1/left, own)
			for a, length := range append(along, left) {
				u.Set(a, len(basis), length)
			}
			basis = append(basis, j)
			continue
		}
		linalg.SolveUVec(u.Slice(0, len(basis), 0, len(basis)), along)
		r := Relation{Column: j, Slopes: make([]float64, v.Rows)}
		for a, i := range basis {
			r.Slopes[i] = along[a]
		}
		found = append(found, r)
	}
	return found
}
