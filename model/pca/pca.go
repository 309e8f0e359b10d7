// Package pca is principal component analysis, and its probabilistic form
// (Tipping and Bishop 1999), whose evidence chooses the number of components.
//
// It takes time rows × columns × the lesser of the two. It does not scale the columns.
package pca

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/base/memory"
	"github.com/occam-bayes/occam/internal/ml/standard"
	"github.com/occam-bayes/occam/internal/ml/vet"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/num/special"
)

// Settings tunes [Fit]. The zero value is ready to use.
type Settings struct {
	Components int       // 0 means that Criterion chooses
	Criterion  Criterion // "" means ByEvidence
	Whiten     bool      // scale the scores to unit variance
	// Constraints counts the directions in which no row can vary, such as the sum
	// of the columns of a factor's levels. They are no part of the noise.
	Constraints int
	Seed        uint64 // of the folds of ByCrossValidation
}

// A Model is the leading components of some rows.
type Model struct {
	Rows int       `json:"rows"`
	Mean []float64 `json:"mean"`
	// Variances has one element for each dimension of the probabilistic model,
	// largest first, with divisor Rows − 1. Those are the columns, less any
	// constraints, or the components kept if they hold the rows exactly.
	Variances []float64 `json:"variances"`
	// Loadings has a unit row for each component kept, whose largest element, or the first of equals, is positive.
	Loadings *mat.Dense `json:"loadings"`
	Whiten   bool       `json:"whiten"`

	// Scores has the criterion's value for 1, 2, … components, if it chose.
	Scores []float64 `json:"-"`
}

// Fit finds the components of the rows of x.
func Fit(ctx context.Context, x mat.Matrix, s Settings) (*Model, error) {
	d, err := vet.Matrix(x)
	if err != nil {
		return nil, err
	}
	if s.Constraints < 0 || s.Constraints >= d.RawMatrix().Cols {
		return nil, errors.New("the constraints must be fewer than the columns")
	}
	m, err := decompose(ctx, d, s.Constraints, s.Components)
	if err != nil {
		return nil, err
	}
	k, most := s.Components, min(m.Loadings.RawMatrix().Rows, len(m.Variances))
	if k == 0 {
		if m.Scores, err = m.score(ctx, d, s); err != nil {
			return nil, err
		}
		if k = 1; len(m.Scores) > 0 {
			k = 1 + floats.MaxIdx(m.Scores)
		}
	}
	switch {
	case k < 0 || k > most:
		return nil, fmt.Errorf("%d rows of %d columns have at most %d components, not %d; ask for fewer", m.Rows, len(m.Mean), most, k)
	case s.Whiten && m.Variances[k-1] == 0:
		return nil, fmt.Errorf("component %d has no variance, so it cannot be whitened; ask for fewer", k)
	}
	m.Loadings, m.Whiten = linalg.Of(m.Loadings).RowRange(0, k).Clone().Dense(), s.Whiten
	if k == m.exact() {
		m.Variances = m.Variances[:k]
	}
	return m, nil
}

// exact returns the number of components that hold the rows exactly, when that is
// not for want of rows or dimensions, and otherwise 0.
func (m *Model) exact() int {
	if rank := slices.Index(m.Variances, 0); rank > 0 && rank < m.Rows-1 {
		return rank
	}
	return 0
}

// centred visits the rows of x, less their means, a block at a time.
func centred(x *mat.Dense, mean []float64, visit func(first int, block linalg.Matrix)) {
	n, d := x.Dims()
	block := linalg.New(min(n, linalg.GramRows), d)
	for first := 0; first < n; first += block.Rows {
		rows := min(block.Rows, n-first)
		for i := range rows {
			simd.AddScaled(block.Row(i), x.RawRowView(first+i), -1, mean)
		}
		visit(first, block.RowRange(0, rows))
	}
}

// decompose finds all the variances, and the loadings of that many components, or of all for 0.
func decompose(ctx context.Context, x *mat.Dense, constraints, components int) (*Model, error) {
	n, d := x.Dims()
	if n < 2 {
		return nil, errors.New("components need at least two rows")
	}
	size := min(n, d)
	if err := memory.Afford(4*float64(size)*float64(d), fmt.Sprintf("the decomposition of %d × %d", n, d), "use fewer columns"); err != nil {
		return nil, err
	}
	m := &Model{Rows: n, Mean: standard.Means(x), Variances: make([]float64, d-constraints)}
	products, wide := linalg.New(size, size), linalg.Matrix{}
	if d > n { // the rows' inner products have the same eigenvalues
		wide = linalg.New(n, d)
		centred(x, m.Mean, func(first int, block linalg.Matrix) { wide.RowRange(first, first+block.Rows).Copy(block) })
		linalg.AddAAt(products, 1/float64(n-1), wide)
	} else {
		centred(x, m.Mean, func(_ int, block linalg.Matrix) {
			if ctx.Err() == nil {
				linalg.AddAtAUpper(products, 1/float64(n-1), block)
			}
		})
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if components <= 0 {
		components = size
	}
	var eigen linalg.Eigen
	if ok := eigen.FactorizeLeading(products, components); ctx.Err() != nil {
		return nil, ctx.Err()
	} else if !ok || !(eigen.Values[0] > 0) {
		return nil, errors.New("the rows are all equal, or too large to square, so they have no components")
	}
	rank := 0
	for ; rank < min(n-1, len(m.Variances)) && eigen.Values[rank] > 1e-15*float64(size)*eigen.Values[0]; rank++ {
		m.Variances[rank] = eigen.Values[rank]
	}
	loadings := eigen.Vectors
	if d > n {
		loadings = linalg.New(min(rank, components), d)
		linalg.AddAB(loadings, 1, eigen.Vectors.RowRange(0, loadings.Rows), wide)
	}
	for k := range loadings.Rows {
		row := loadings.Row(k)
		// Elements often tie, as do those of two standardised columns, and rounding must not pick.
		largest := floats.Norm(row, math.Inf(1))
		first := max(0, slices.IndexFunc(row, func(v float64) bool { return math.Abs(v) > largest*(1-1e-9) }))
		simd.Affine(row, math.Copysign(1/floats.Norm(row, 2), row[first]), row, 0)
	}
	m.Loadings = loadings.Dense()
	return m, nil
}

// Transform returns the scores of the rows of x.
func (m *Model) Transform(x mat.Matrix) (*mat.Dense, error) {
	scores, _, err := m.project(x)
	for i := 0; err == nil && m.Whiten && i < scores.Rows; i++ {
		for k := range scores.Cols {
			scores.Row(i)[k] /= math.Sqrt(m.Variances[k])
		}
	}
	if err != nil {
		return nil, err
	}
	return scores.Dense(), nil
}

// project also returns each row's squared distance from the mean.
func (m *Model) project(x mat.Matrix) (scores linalg.Matrix, squares []float64, err error) {
	d, err := vet.Inputs(x, len(m.Mean))
	if err != nil {
		return scores, nil, err
	}
	loadings := linalg.Of(m.Loadings)
	scores = linalg.New(d.RawMatrix().Rows, loadings.Rows)
	centred(d, m.Mean, func(first int, block linalg.Matrix) {
		linalg.AddABt(scores.RowRange(first, first+block.Rows), 1, block, loadings)
		for i := range block.Rows {
			squares = append(squares, simd.Dot(block.Row(i), block.Row(i)))
		}
	})
	return scores, squares, nil
}

// Noise returns the maximum-likelihood variance of what k components leave, which is 0 if nothing.
func (m *Model) Noise(k int) float64 {
	return m.shrink() * floats.Sum(m.Variances[k:]) / float64(max(len(m.Variances)-k, 1))
}

// shrink turns a variance's divisor into the number of rows.
func (m *Model) shrink() float64 { return float64(m.Rows-1) / float64(m.Rows) }

// logDet is that of the probabilistic model's covariance with k components.
func (m *Model) logDet(k int) (sum float64) {
	for _, v := range m.Variances[:k] {
		sum += math.Log(m.shrink() * v)
	}
	if rest := len(m.Variances) - k; rest > 0 {
		sum += float64(rest) * math.Log(m.Noise(k))
	}
	return sum
}

// LogLikelihood returns that of the rows fitted, under the probabilistic model with k components.
func (m *Model) LogLikelihood(k int) float64 {
	return -float64(m.Rows) / 2 * (float64(len(m.Variances))*(2*special.LogSqrt2Pi+1) + m.logDet(k))
}

// LogDensity returns that of each row of x under the probabilistic model. It is
// NaN if the model is degenerate, with no variance left in some direction.
func (m *Model) LogDensity(x mat.Matrix) ([]float64, error) {
	scores, squares, err := m.project(x)
	if err != nil {
		return nil, err
	}
	return m.logDensity(scores, squares, scores.Cols), nil
}

func (m *Model) logDensity(scores linalg.Matrix, squares []float64, k int) []float64 {
	constant, noise := float64(len(m.Variances))*special.LogSqrt2Pi+m.logDet(k)/2, m.Noise(k)
	densities := make([]float64, len(squares))
	for i, rest := range squares {
		distance := 0.0
		for j, score := range scores.Row(i)[:k] {
			distance, rest = distance+score*score/(m.shrink()*m.Variances[j]), rest-score*score
		}
		if k < len(m.Variances) {
			distance += max(rest, 0) / noise
		}
		densities[i] = -constant - distance/2 + 0*constant
	}
	return densities
}
