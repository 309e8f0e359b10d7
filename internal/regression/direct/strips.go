package direct

import (
	"math"
	"slices"

	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// Strips is a dense matrix, cut so that its structure can be used. The whitening of a
// factor's columns has a low rank away from its diagonal, and any other is a triangle.
// The zero value has no rows or columns.
type Strips struct {
	rows, cols, cells int
	strips            []strip
}

const stripRows, mostRank = 32, 8

// A strip is some rows: a block that starts at some column, plus leftᵀ·right, which may be empty.
type strip struct {
	row, col           int
	block, left, right linalg.Matrix
}

// NewStrips copies a matrix, but for rounding.
func NewStrips(m linalg.Matrix) Strips {
	s := Strips{rows: m.Rows, cols: m.Cols}
	for row := 0; row < m.Rows; row += stripRows {
		t := newStrip(m.RowRange(row, min(row+stripRows, m.Rows)), row)
		s.strips, s.cells = append(s.strips, t), s.cells+t.cells()
	}
	return s
}

func (t strip) cells() int { return len(t.block.Data) + len(t.left.Data) + len(t.right.Data) }

func newStrip(m linalg.Matrix, row int) strip {
	first := m.Cols - 1
	for i := range m.Rows {
		if j := slices.IndexFunc(m.Row(i), func(x float64) bool { return x != 0 }); j >= 0 {
			first = min(first, j)
		}
	}
	plain := strip{row: row, col: first, block: m.Slice(0, m.Rows, first, m.Cols).Clone()}
	from, to := min(row, m.Cols-1), min(row+m.Rows, m.Cols)
	t, rest := strip{row: row, col: from, block: m.Slice(0, m.Rows, from, to).Clone()}, m.Clone()
	rest.Slice(0, m.Rows, from, to).Zero()
	if t.factor(rest, m) && t.cells() < plain.cells() {
		return t
	}
	return plain
}

// factor moves rest into leftᵀ·right, by Gram and Schmidt's method with pivots, and
// reports whether what then remains is only the rounding of the rows of whole.
func (t *strip) factor(rest, whole linalg.Matrix) bool {
	const rounding = 1e-13
	left, right := linalg.New(rest.Rows, mostRank), linalg.New(mostRank, rest.Cols)
	for rank := range mostRank {
		pivot, worst := -1, rounding*rounding
		for i := range rest.Rows {
			if share := simd.Dot(rest.Row(i), rest.Row(i)) / simd.Dot(whole.Row(i), whole.Row(i)); share > worst {
				pivot, worst = i, share
			}
		}
		if pivot < 0 {
			rank = max(rank, 1)
			t.left, t.right = left.Slice(0, rest.Rows, 0, rank).Transposed(), right.RowRange(0, rank).Clone()
			return true
		}
		axis := right.Row(rank)
		simd.Affine(axis, 1/math.Sqrt(simd.Dot(rest.Row(pivot), rest.Row(pivot))), rest.Row(pivot), 0)
		for i := range rest.Rows {
			left.Set(i, rank, simd.Dot(rest.Row(i), axis))
			simd.Axpy(rest.Row(i), -left.At(i, rank), axis)
		}
	}
	return false
}

func (s *Strips) addAx(dst, x []float64) {
	for _, t := range s.strips {
		dst := dst[t.row:][:t.block.Rows]
		if linalg.AddAx(dst, t.block, x[t.col:][:t.block.Cols]); t.right.Rows > 0 {
			var between [mostRank]float64
			linalg.AddAx(between[:t.right.Rows], t.right, x)
			linalg.AddAtx(dst, t.left, between[:t.right.Rows])
		}
	}
}

func (s *Strips) addAtx(dst, y []float64) {
	for _, t := range slices.Backward(s.strips) { // the last of addAx are still in cache
		y := y[t.row:][:t.block.Rows]
		if linalg.AddAtx(dst[t.col:][:t.block.Cols], t.block, y); t.right.Rows > 0 {
			var between [mostRank]float64
			linalg.AddAx(between[:t.right.Rows], t.left, y)
			linalg.AddAtx(dst, t.right, between[:t.right.Rows])
		}
	}
}
