package linear

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/base/memory"
	"github.com/occam-bayes/occam/internal/ml/rank"
	"github.com/occam-bayes/occam/internal/ml/vet"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// A frame is a design as the solvers see it: a column of ones if there is an
// intercept, then the columns that vary, centred.
type frame struct {
	x        *mat.Dense
	names    []string
	centre   []float64
	kept     []int // columns of x
	first    int   // where they start: 1 after an intercept, else 0
	n, k     int   // rows, and coefficients
	warnings []string
	problems []string
}

func newFrame(x *mat.Dense, names []string, noIntercept bool) (*frame, error) {
	n, p := x.Dims()
	f := &frame{x: x, names: names, centre: means(x, nil, noIntercept), n: n}
	if !noIntercept {
		f.first = 1
	}
	for j := range p {
		varies := false
		for i := 0; i < n && !varies; i++ {
			varies = x.At(i, j) != f.centre[j]
		}
		if varies {
			f.kept = append(f.kept, j)
		} else {
			f.warnings = append(f.warnings, fmt.Sprintf(
				"column %s is constant, so its coefficient is fixed at 0; drop the column", vet.Name(names, j)))
		}
	}
	if f.k = f.first + len(f.kept); f.k == 0 {
		return nil, errors.New("the model has no intercept and no column that is not zero; add one")
	}
	return f, memory.Afford(4*float64(f.k)*float64(f.k), fmt.Sprintf("a fit of %d coefficients", f.k), "use the lasso or the sgd solver")
}

// row fills dst[:f.k] with row i.
func (f *frame) row(dst []float64, i int) {
	dst[0] = 1
	row := f.x.RawRowView(i)
	if len(f.kept) == len(row) {
		simd.AddScaled(dst[f.first:f.k], row, -1, f.centre)
		return
	}
	for to, j := range f.kept {
		dst[f.first+to] = row[j] - f.centre[j]
	}
}

// apply sets dst to the frame times w.
func (f *frame) apply(dst, w []float64) {
	row := make([]float64, f.k)
	for i := range dst {
		f.row(row, i)
		dst[i] = simd.Dot(row, w)
	}
}

func (f *frame) name(j int) string {
	if j < f.first {
		return "the intercept"
	}
	return vet.Name(f.names, f.kept[j-f.first])
}

// list names the coefficients that pass the test.
func (f *frame) list(pass func(j int) bool) string {
	const most = 8
	var names []string
	for j := range f.k {
		if pass(j) {
			names = append(names, f.name(j))
		}
	}
	if len(names) > most {
		names = append(names[:most], fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(names, ", ")
}

// coefficients takes a solution back to the design's own columns.
func (f *frame) coefficients(w []float64) Coefficients {
	c := Coefficients{Slopes: make([]float64, len(f.centre))}
	for from, j := range f.kept {
		c.Slopes[j] = w[f.first+from]
	}
	if f.first == 1 {
		c.Intercept = w[0] - simd.Dot(c.Slopes, f.centre)
	}
	return c
}

// uncertainty is coefficients for a solution of covariance scale²·root·rootᵀ.
func (f *frame) uncertainty(root *mat.Dense, scale float64) Uncertainty {
	u := Uncertainty{Centre: slices.Clone(f.centre), Root: mat.NewDense(len(f.centre)+1, root.RawMatrix().Cols, nil)}
	if f.first == 1 {
		simd.Axpy(u.Root.RawRowView(0), scale, root.RawRowView(0))
	}
	for from, j := range f.kept {
		simd.Axpy(u.Root.RawRowView(j+1), scale, root.RawRowView(f.first+from))
	}
	return u
}

// factor returns R for the frame alone.
func (f *frame) factor(ctx context.Context) *mat.Dense {
	t, row := rank.NewTriangle(ctx, f.n, f.k), make([]float64, f.k)
	for i := range f.n {
		f.row(row, i)
		t.Add(1, row)
	}
	return t.Factor()
}

// checkRank refuses a factor in which a column is, to rounding, a combination
// of earlier ones.
func (f *frame) checkRank(ctx context.Context, r *mat.Dense) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if !finite.All(r.RawMatrix().Data) {
		return rank.ErrOverflow
	}
	if f.n < f.k {
		return fmt.Errorf("%d rows cannot determine %d coefficients, so the columns are %w; use fewer columns, or a penalty (ridge, lasso or --lambda)", f.n, f.k, ErrCollinear)
	}
	for j := f.first; j < f.k; j++ {
		norm := math.Sqrt(squares(r, j, 0, j+1))
		if math.Abs(r.At(j, j)) > rank.Rounding(norm, r.At(0, 0)*f.centre[f.kept[j-f.first]]) {
			continue
		}
		w := regress(r, j, j)
		others := f.list(func(i int) bool {
			return i >= f.first && i < j && math.Abs(w[i])*math.Sqrt(squares(r, i, 0, i+1)) > 1e-6*norm
		})
		if others == "" {
			others = "the intercept"
		}
		return fmt.Errorf("column %s is %w with %s, so their coefficients cannot be told apart; drop one, or use a penalty (ridge or --lambda)", f.name(j), ErrCollinear, others)
	}
	return nil
}

// warnCollinear notes the columns whose variance inflation factor is extreme.
func (f *frame) warnCollinear(r, inverse *mat.Dense) {
	names := f.list(func(j int) bool {
		row := inverse.RawRowView(j)
		return j >= f.first && squares(r, j, f.first, j+1)*simd.Dot(row, row) > rank.MaxInflation
	})
	if names != "" {
		f.warnings = append(f.warnings, fmt.Sprintf(
			"nearly collinear: the other columns explain over 99.9%% of %s, so single coefficients are poorly determined; drop a column or use ridge", names))
	}
}

// condition returns the 2-norm condition number of the design as it was given,
// with its column of ones.
func (f *frame) condition(r, inverse *mat.Dense) float64 {
	raw, rawInverse := mat.DenseCopyOf(r.Slice(0, f.k, 0, f.k)), mat.DenseCopyOf(inverse)
	for from, j := range f.kept {
		raw.RawRowView(0)[f.first+from] += f.centre[j] * r.At(0, 0)
		simd.Axpy(rawInverse.RawRowView(0), -f.centre[j], inverse.RawRowView(f.first+from))
	}
	return spectralNorm(raw) * spectralNorm(rawInverse)
}
