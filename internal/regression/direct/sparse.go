package direct

import (
	"cmp"
	"slices"

	"github.com/occam-bayes/occam/internal/base/subset"
)

// A Cell is an element of a row that need not be 0.
type Cell struct {
	Column int
	Value  float64
}

// Cells returns those of a dense row.
func Cells(row []float64) (cells []Cell) {
	for j, x := range row {
		if x != 0 {
			cells = append(cells, Cell{j, x})
		}
	}
	return cells
}

// A Sparse is a matrix whose rows of like length are stored side by side, so that their
// sums do not wait on each other and fewer loops end. The zero value is all zeros.
type Sparse struct {
	bands []band
	cells int
}

const bandRows = 4

// A band is filled out with zeros, in row 0 and column 0.
type band struct {
	rows  [bandRows]int32
	steps []step
}

type step struct {
	values  [bandRows]float64
	columns [bandRows]int32
}

// NewSparse returns the matrix of some rows.
func NewSparse(rows [][]Cell) (s Sparse) {
	order := subset.Sequence(len(rows))
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(len(rows[j]), len(rows[i])) })
	length := 0
	for some := range slices.Chunk(order, bandRows) {
		length += len(rows[some[0]])
	}
	steps := make([]step, length)
	for some := range slices.Chunk(order, bandRows) {
		var b band
		b.steps, steps = steps[:len(rows[some[0]])], steps[len(rows[some[0]]):]
		for r, i := range some {
			b.rows[r] = int32(i)
			for k, c := range rows[i] {
				b.steps[k].values[r], b.steps[k].columns[r] = c.Value, int32(c.Column)
			}
		}
		s.bands = append(s.bands, b)
	}
	s.cells = bandRows * length
	return s
}

// addAx adds alpha·A·x to dst.
func (s *Sparse) addAx(dst []float64, alpha float64, x []float64) {
	for i := range s.bands {
		b := &s.bands[i]
		var y0, y1, y2, y3 float64
		for k, steps := 0, b.steps; k < len(steps); k++ {
			t := &steps[k]
			y0 += t.values[0] * x[t.columns[0]]
			y1 += t.values[1] * x[t.columns[1]]
			y2 += t.values[2] * x[t.columns[2]]
			y3 += t.values[3] * x[t.columns[3]]
		}
		dst[b.rows[0]] += alpha * y0
		dst[b.rows[1]] += alpha * y1
		dst[b.rows[2]] += alpha * y2
		dst[b.rows[3]] += alpha * y3
	}
}

// addAtx adds alpha·Aᵀ·y to dst.
func (s *Sparse) addAtx(dst []float64, alpha float64, y []float64) {
	for i := range s.bands {
		b := &s.bands[i]
		y0, y1, y2, y3 := alpha*y[b.rows[0]], alpha*y[b.rows[1]], alpha*y[b.rows[2]], alpha*y[b.rows[3]]
		for k, steps := 0, b.steps; k < len(steps); k++ {
			t := &steps[k]
			dst[t.columns[0]] += t.values[0] * y0
			dst[t.columns[1]] += t.values[1] * y1
			dst[t.columns[2]] += t.values[2] * y2
			dst[t.columns[3]] += t.values[3] * y3
		}
	}
}
