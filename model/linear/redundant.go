package linear

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/ml/vet"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// A Relation says that in every row a column is a linear function of earlier ones.
type Relation struct {
	Column int `json:"column"`
	Coefficients
}

// Redundant returns the columns of x that the intercept and the columns before
// them determine, which are those that R's lm leaves without an estimate.
func Redundant(ctx context.Context, x mat.Matrix, noIntercept bool) ([]Relation, error) {
	d, err := vet.Matrix(x)
	if err != nil {
		return nil, err
	}
	f, err := newFrame(d, nil, noIntercept)
	if err != nil {
		return nil, err
	}
	var found []Relation
	for j, value := range f.centre {
		if _, varies := slices.BinarySearch(f.kept, j); !varies {
			found = append(found, Relation{j, Coefficients{value, make([]float64, len(f.centre))}})
		}
	}
	// After a redundant column R's diagonal says too little, so its columns are
	// made orthogonal again, passing over those.
	r := f.factor(ctx)
	if !finite.All(r.RawMatrix().Data) {
		return nil, errOverflow
	}
	columns, u := linalg.Of(r).Transposed(), linalg.New(f.k, f.k)
	var basis []int
	for j := 0; j < f.k && ctx.Err() == nil; j++ {
		v, along := columns.Row(j)[:j+1], make([]float64, len(basis))
		for a, i := range basis {
			along[a] = simd.Dot(v, columns.Row(i))
			simd.Axpy(v, -along[a], columns.Row(i))
		}
		if left := floats.Norm(v, 2); j < f.first || left > f.rounding(r, j) {
			floats.Scale(1/left, v)
			for a, length := range append(along, left) {
				u.Set(a, len(basis), length)
			}
			basis = append(basis, j)
			continue
		}
		linalg.SolveUVec(u.Slice(0, len(basis), 0, len(basis)), along)
		w := make([]float64, f.k)
		for a, i := range basis {
			w[i] = along[a]
		}
		own := f.kept[j-f.first]
		relation := Relation{own, f.coefficients(w)}
		relation.Intercept += f.centre[own]
		found = append(found, relation)
	}
	slices.SortFunc(found, func(a, b Relation) int { return a.Column - b.Column })
	return found, ctx.Err()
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
