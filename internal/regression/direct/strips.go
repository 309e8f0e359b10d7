package direct

import (
	"slices"

	"github.com/occam-bayes/occam/internal/num/linalg"
)

// Strips is a dense matrix without the zeros that its rows begin with, which in a
// triangle are half. The zero value has no rows or columns.
type Strips struct {
	rows, cols, cells int
	strips            []strip
}

// A strip is some rows, from one column on.
type strip struct {
	row, col int
	linalg.Matrix
}

// NewStrips copies a matrix.
func NewStrips(m linalg.Matrix) Strips {
	const height = 32
	s := Strips{rows: m.Rows, cols: m.Cols}
	for row := 0; row < m.Rows; row += height {
		end, col := min(row+height, m.Rows), m.Cols-1
		for i := row; i < end; i++ {
			if j := slices.IndexFunc(m.Row(i), func(x float64) bool { return x != 0 }); j >= 0 {
				col = min(col, j)
			}
		}
		s.strips, s.cells = append(s.strips, strip{row, col, m.Slice(row, end, col, m.Cols).Clone()}), s.cells+(end-row)*(m.Cols-col)
	}
	return s
}

func (s *Strips) addAx(dst, x []float64) {
	for _, t := range s.strips {
		linalg.AddAx(dst[t.row:][:t.Rows], t.Matrix, x[t.col:])
	}
}

func (s *Strips) addAtx(dst, y []float64) {
	for _, t := range slices.Backward(s.strips) { // the last of addAx are still in cache
		linalg.AddAtx(dst[t.col:], t.Matrix, y[t.row:][:t.Rows])
	}
}
