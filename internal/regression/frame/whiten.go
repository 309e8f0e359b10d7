package frame

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// standardised is some columns, less their means and divided by their sizes.
type standardised struct {
	x            linalg.Matrix
	means, sizes []float64
}

// standardise takes the given columns of x, under weights that sum to 1. Unless
// centre is set their means count as 0.
func standardise(x *mat.Dense, columns []int, w []float64, centre bool) standardised {
	k := len(columns)
	s := standardised{linalg.New(len(w), k), make([]float64, k), make([]float64, k)}
	// Summing about one row centres a constant column to exactly 0.
	origin, largest := make([]float64, k), make([]float64, k)
	for j := 0; j < k && centre; j++ {
		origin[j] = x.At(floats.MaxIdx(w), columns[j])
	}
	for i, weight := range w {
		from, row := x.RawRowView(i), s.x.Row(i)
		for j, column := range columns {
			row[j] = from[column] - origin[j]
			largest[j] = max(largest[j], math.Abs(row[j]))
		}
		if centre {
			simd.Axpy(s.means, weight, row)
		}
	}
	for i, weight := range w {
		row := s.x.Row(i)
		for j := range row {
			row[j] -= s.means[j]
			v := row[j] / cmp.Or(largest[j], 1) // whose square cannot overflow
			s.sizes[j] += weight * v * v
		}
	}
	for j := range k {
		s.means[j] += origin[j]
		s.sizes[j] = cmp.Or(largest[j]*math.Sqrt(s.sizes[j]), math.Abs(s.means[j]), 1)
	}
	for i := range w {
		floats.Div(s.x.Row(i), s.sizes)
	}
	return s
}

// Gram returns XᵀWX.
func Gram(x linalg.Matrix, w []float64) linalg.Matrix { return GramOf(x.Cols, w, x.Row) }

// LevelGram is Gram for a column of ones followed by x, which may be empty.
func LevelGram(x linalg.Matrix, w []float64) linalg.Matrix {
	row := slices.Repeat([]float64{1}, 1+x.Cols)
	return GramOf(len(row), w, func(i int) []float64 {
		if x.Cols > 0 {
			copy(row[1:], x.Row(i))
		}
		return row
	})
}

// GramOf is Gram for an X of k columns that is given a row at a time.
func GramOf(k int, w []float64, row func(i int) []float64) linalg.Matrix {
	const chunk = 256
	g, rows := linalg.New(k, k), linalg.New(min(chunk, len(w)), k)
	for from := 0; from < len(w); from += chunk {
		n := min(chunk, len(w)-from)
		for i := range n {
			simd.Affine(rows.Row(i), math.Sqrt(w[from+i]), row(from+i), 0)
		}
		linalg.AddAtA(g, 1, rows.RowRange(0, n))
	}
	return g
}

// Weighed returns the columns of x that each row of by weighs.
func Weighed(x, by linalg.Matrix) linalg.Matrix {
	y := linalg.New(x.Rows, by.Rows)
	linalg.AddABt(y, 1, x, by)
	return y
}

// Product returns a times b.
func Product(a, b linalg.Matrix) linalg.Matrix {
	c := linalg.New(a.Rows, b.Cols)
	linalg.AddAB(c, 1, a, b)
	return c
}

// whiten returns, a row each, the coefficients that combine the columns into
// uncorrelated ones of variance 1, and then those, of length 1, that combine them
// into nothing. rank is the number of the first sort.
func (s standardised) whiten(w []float64) (directions linalg.Matrix, rank int) {
	k, g := s.x.Cols, Gram(s.x, w)
	root := g.Clone()
	plain := linalg.Cholesky(root)
	for j := 0; j < k && plain; j++ {
		plain = root.At(j, j) > 1e-3
	}
	if plain {
		linalg.InvertU(g, root)
		return g.Transposed(), k
	}
	// One pass resolves only half the digits, and the powers of a year need more.
	var e linalg.Eigen
	e.Factorize(g)
	first := e.Vectors.Clone()
	for j, value := range e.Values {
		floats.Scale(1/math.Sqrt(max(value, 1e-12)), first.Row(j))
	}
	e.Factorize(Gram(Weighed(s.x, first), w))
	directions = Product(e.Vectors, first)
	// A direction is real if it varies more than the rounding of its own columns could make it.
	noise, rounding := make([]float64, k), make([]float64, k)
	for j, mean := range s.means {
		noise[j] = min(max(1e-11, 3e-14*math.Abs(mean)/s.sizes[j]), 1e-7)
	}
	for j, value := range e.Values {
		size := floats.Norm(directions.Row(j), 2)
		if j == rank && math.Sqrt(value) > floats.Norm(floats.MulTo(rounding, noise, directions.Row(j)), 2) {
			size, rank = math.Sqrt(value), rank+1
		}
		floats.Scale(1/size, directions.Row(j))
	}
	return directions, rank
}

// takeConstant finds coefficients that combine the raw columns into 1, if there
// are any, as there are for the levels of a factor. It moves that direction to
// the end, and takes it out of the others that the centred columns lose.
func (s standardised) takeConstant(directions linalg.Matrix, rank int) (found bool) {
	level := floats.DivTo(make([]float64, len(s.means)), s.means, s.sizes)
	best, most := 0, max(1e-6, 1e-9*floats.Norm(level, math.Inf(1)))
	for j := rank; j < directions.Rows; j++ {
		if size := math.Abs(simd.Dot(level, directions.Row(j))); size > most {
			best, most, found = j, size, true
		}
	}
	if !found {
		return false
	}
	last, constant := directions.Rows-1, slices.Clone(directions.Row(best))
	floats.Scale(1/simd.Dot(level, constant), constant)
	copy(directions.Row(best), directions.Row(last))
	for j := rank; j < last; j++ {
		simd.Axpy(directions.Row(j), -simd.Dot(level, directions.Row(j)), constant)
	}
	copy(directions.Row(last), constant)
	return true
}

// orthogonalise takes from each column of z what the earlier ones explain. The
// effects of z are undo times those of the result, and sizes are the result's root mean squares.
func orthogonalise(z *mat.Dense, w []float64) (result, undo linalg.Matrix, sizes []float64) {
	columns := linalg.Of(z).Transposed()
	q, weighted := columns.Rows, make([]float64, len(w))
	made := linalg.New(q, q) // row k combines z's columns into the result's k-th
	made.AddDiagonal(1)
	size := func(k int) float64 {
		simd.Mul(weighted, w, columns.Row(k))
		return math.Sqrt(simd.Dot(weighted, columns.Row(k)))
	}
	for k := range q {
		whole := size(k)
		for pass := 0; pass < 2; pass++ { // the second removes the first's rounding
			for j := range k {
				if s := size(j); s > 0 {
					share := simd.Dot(weighted, columns.Row(k)) / (s * s)
					simd.Axpy(columns.Row(k), -share, columns.Row(j))
					simd.Axpy(made.Row(k), -share, made.Row(j))
				}
			}
		}
		left := size(k)
		if left <= 1e-12*whole {
			clear(columns.Row(k))
			left = cmp.Or(whole, 1)
		}
		sizes = append(sizes, left)
	}
	return columns.Transposed(), made.Transposed(), sizes
}
