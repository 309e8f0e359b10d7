package linear

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/base/memory"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/ml/partition"
	"github.com/occam-bayes/occam/internal/ml/weighting"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// A quadratic is ‖y − Xw‖² for centred X and y, as coordinate descent needs it.
type quadratic struct {
	n            float64
	centre       []float64
	level        float64
	xy, diagonal []float64
	yy           float64
	column       func(j int) []float64 // of XᵀX
}

// foldedData serves a design's folds to cross-validation. A tall design is
// reduced, in one pass, to each fold's inner products. A wide one keeps its rows
// and computes the products of only those columns that enter the model.
type foldedData struct {
	x           *mat.Dense
	y, weights  []float64
	folds       []partition.Fold
	noIntercept bool
	origin      []float64    // the means of X and y, about which products are taken
	products    []*mat.Dense // of (X, y, 1), for each fold; nil for a wide design
}

func newFoldedData(ctx context.Context, x *mat.Dense, y, weights []float64, folds []partition.Fold, noIntercept bool) (*foldedData, error) {
	const widestTall = 1500
	n, p := x.Dims()
	if folds == nil {
		folds = []partition.Fold{{Test: subset.Sequence(n)}}
	}
	d := &foldedData{x: x, y: y, weights: weights, folds: folds, noIntercept: noIntercept}
	if p > widestTall || n < p*len(folds) {
		return d, memory.Afford(3*float64(n)*float64(p), fmt.Sprintf("the lasso on %d × %d", n, p), "use the sgd solver")
	}
	d.origin = append(means(x, nil, noIntercept), means(column(y), nil, noIntercept)...)
	for _, fold := range folds {
		d.products = append(d.products, gram(ctx, len(fold.Test), p+2, func(row []float64, i int) {
			simd.AddScaled(row[:p], x.RawRowView(fold.Test[i]), -1, d.origin)
			row[p], row[p+1] = y[fold.Test[i]]-d.origin[p], 1
			weigh(row, weights, fold.Test[i])
		}))
	}
	return d, ctx.Err()
}

// gram returns AᵀA for the n × p matrix A whose rows fill supplies.
func gram(ctx context.Context, n, p int, fill func(row []float64, i int)) *mat.Dense {
	const height = linalg.GramRows
	g, block := linalg.New(p, p), linalg.New(min(height, n), p)
	for start := 0; start < n && ctx.Err() == nil; start += height {
		rows := min(height, n-start)
		for i := range rows {
			fill(block.Row(i), start+i)
		}
		linalg.AddAtAUpper(g, 1, block.RowRange(0, rows))
	}
	linalg.Mirror(g)
	return g.Dense()
}

// without returns the problem of all rows outside a fold; −1 leaves none out.
func (d *foldedData) without(fold int) *quadratic {
	if d.products == nil {
		if fold < 0 {
			return wideQuadratic(mat.DenseCopyOf(d.x), slices.Clone(d.y), d.weights, d.noIntercept)
		}
		train := d.folds[fold].Train
		return wideQuadratic(subset.Rows(d.x, train), subset.Pick(d.y, train), subset.Pick(d.weights, train), d.noIntercept)
	}
	p := len(d.origin) - 1
	g := mat.NewDense(p+2, p+2, nil)
	for f, products := range d.products {
		if f != fold {
			g.Add(g, products)
		}
	}
	n, centre := g.At(p+1, p+1), slices.Clone(d.origin)
	q := &quadratic{n: n, centre: centre[:p], diagonal: make([]float64, p)}
	sums := g.RawRowView(p + 1)[:p+1]
	if d.noIntercept {
		clear(sums)
	}
	simd.Axpy(centre, 1/n, sums)
	for j, sum := range sums {
		before := g.At(j, j)
		simd.Axpy(g.RawRowView(j)[:p+1], -sum/n, sums)
		// A column that is constant outside the fold leaves only rounding.
		if j < p && !(g.At(j, j) < 1e-12*before) {
			q.diagonal[j] = g.At(j, j)
		}
	}
	q.level, q.xy, q.yy = centre[p], g.RawRowView(p)[:p], g.At(p, p)
	q.column = func(j int) []float64 { return g.RawRowView(j)[:p] }
	return q
}

// wideQuadratic centres and weighs x and y in place.
func wideQuadratic(x *mat.Dense, y, weights []float64, noIntercept bool) *quadratic {
	n, p := x.Dims()
	q := &quadratic{n: weighting.TotalWeight(weights, n), centre: means(x, weights, noIntercept), level: means(column(y), weights, noIntercept)[0], diagonal: make([]float64, p)}
	simd.Affine(y, 1, y, -q.level)
	for i := range n {
		row := x.RawRowView(i)
		simd.Axpy(row, -1, q.centre)
		weigh(row, weights, i)
		weigh(y[i:i+1], weights, i)
		simd.MulAdd(q.diagonal, row, row, q.diagonal)
	}
	times := func(v []float64) []float64 {
		product := make([]float64, p)
		simd.MatVec(product, x.RawMatrix().Data, v)
		return product
	}
	q.xy, q.yy = times(y), simd.Dot(y, y)
	known := make([][]float64, p)
	q.column = func(j int) []float64 {
		if known[j] == nil {
			known[j] = times(mat.Col(nil, j, x))
		}
		return known[j]
	}
	return q
}

// squaredError returns the sum of squared errors on a fold's rows.
func (d *foldedData) squaredError(fold int, c Coefficients) float64 {
	var sum float64
	if d.products == nil {
		for _, i := range d.folds[fold].Test {
			r := d.y[i] - c.Intercept - simd.Dot(c.Slopes, d.x.RawRowView(i))
			sum += weighting.Weight(d.weights, i) * r * r
		}
		return sum
	}
	p := len(c.Slopes)
	w := append(slices.Clone(c.Slopes), -1, c.Intercept+simd.Dot(c.Slopes, d.origin)-d.origin[p])
	for j, v := range w {
		if v != 0 {
			sum += v * simd.Dot(w, d.products[fold].RawRowView(j))
		}
	}
	return max(sum, 0)
}
