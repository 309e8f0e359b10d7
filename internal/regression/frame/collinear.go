package frame

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/internal/num/linalg"
)

// A Dependence is a column of a design that the columns before it determine.
type Dependence struct {
	Column string
	On     []string // with "intercept" first, if it plays a part; empty for a column of zeros
}

// String says what depends on what.
func (d Dependence) String() string {
	if len(d.On) == 0 {
		return fmt.Sprintf("%q is 0 in every row", d.Column)
	}
	return fmt.Sprintf("%q is collinear with %s", d.Column, spell.List(d.On))
}

// Collinear returns the columns of p.X that are, to within about six digits,
// combinations of earlier ones and the intercept. It takes rows × columns² steps.
func Collinear(p *formula.Predictor) []Dependence {
	if p.X == nil {
		return nil
	}
	gram, means := centredGram(p)
	// A Cholesky factorisation that passes over the dependent columns.
	var found []Dependence
	var kept []int
	var factor [][]float64
	for j, name := range p.Names {
		row := make([]float64, len(kept), len(kept)+1)
		for a, i := range kept {
			row[a] = (gram.At(i, j) - floats.Dot(factor[a][:a], row[:a])) / factor[a][a]
		}
		size := gram.At(j, j)
		if left := size - floats.Dot(row, row); left > 1e-12*size {
			kept, factor = append(kept, j), append(factor, append(row, math.Sqrt(left)))
			continue
		}
		for a := len(kept) - 1; a >= 0; a-- { // row becomes the coefficients
			row[a] /= factor[a][a]
			floats.AddScaled(row[:a], -row[a], factor[a][:a])
		}
		d, constant := Dependence{Column: name}, means[j]
		for a, i := range kept {
			if constant -= row[a] * means[i]; math.Abs(row[a])*math.Sqrt(gram.At(i, i)) > 1e-5*math.Sqrt(size) {
				d.On = append(d.On, p.Names[i])
			}
		}
		if math.Abs(constant) > 1e-5*math.Sqrt(size+means[j]*means[j]) {
			d.On = append([]string{"intercept"}, d.On...)
		}
		found = append(found, d)
	}
	return found
}

// centredGram returns the mean products of X's columns, about their means if
// there is an intercept.
func centredGram(p *formula.Predictor) (linalg.Matrix, []float64) {
	rows, width := p.X.Dims()
	means := make([]float64, width)
	if p.Intercept {
		// Sum about the first row, so that a constant column centres to exactly 0.
		first := p.X.RawRowView(0)
		for i := range rows {
			for j, x := range p.X.RawRowView(i) {
				means[j] += x - first[j]
			}
		}
		floats.AddScaledTo(means, first, 1/float64(rows), means)
	}
	row := make([]float64, width)
	return GramOf(width, slices.Repeat([]float64{1 / float64(rows)}, rows), func(i int) []float64 {
		return floats.SubTo(row, p.X.RawRowView(i), means)
	}), means
}
