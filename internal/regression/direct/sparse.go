package direct

import (
	"cmp"
	"math"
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
	// One is empty. A large matrix is as slow as it is long in memory.
	narrow banded[uint16]
	wide   banded[int32]
	cells  int
}

const bandRows = 4

// banded holds the cells of its bands in one run, in the order of their use.
type banded[I uint16 | int32] struct {
	bands []band
	ones  [][bandRows]I
	steps []step[I]
}

// A band has first as many cells of 1 as all its rows have, which need no product.
// The rest are filled out with zeros, in row 0 and column 0.
type band struct {
	rows        [bandRows]int32
	ones, steps int32 // where they end
}

type step[I any] struct {
	values  [bandRows]float64
	columns [bandRows]I
}

// NewSparse returns the matrix of some rows, whose cells it reorders.
func NewSparse(rows [][]Cell) (s Sparse) {
	order, ones, last := subset.Sequence(len(rows)), make([]int, len(rows)), 0
	for i, row := range rows {
		for k, c := range row {
			if last = max(last, c.Column); c.Value == 1 {
				row[k], row[ones[i]] = row[ones[i]], c
				ones[i]++
			}
		}
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Or(ones[j]-ones[i], len(rows[j])-len(rows[i])) })
	add := s.narrow.add
	if last > math.MaxUint16 {
		add = s.wide.add
	}
	for some := range slices.Chunk(order, bandRows) {
		shared, longest := 0, 0
		for _, i := range some {
			longest = max(longest, len(rows[i]))
		}
		if len(some) == bandRows {
			shared = ones[some[bandRows-1]]
		}
		add(rows, some, shared, longest-shared)
		s.cells += bandRows * longest
	}
	return s
}

// add makes a band of some of the rows.
func (m *banded[I]) add(rows [][]Cell, some []int, ones, steps int) {
	firstOne, firstStep := len(m.ones), len(m.steps)
	m.ones, m.steps = append(m.ones, make([][bandRows]I, ones)...), append(m.steps, make([]step[I], steps)...)
	b := band{ones: int32(len(m.ones)), steps: int32(len(m.steps))}
	for r, i := range some {
		b.rows[r] = int32(i)
		for k, c := range rows[i][:ones] {
			m.ones[firstOne+k][r] = I(c.Column)
		}
		for k, c := range rows[i][ones:] {
			t := &m.steps[firstStep+k]
			t.values[r], t.columns[r] = c.Value, I(c.Column)
		}
	}
	m.bands = append(m.bands, b)
}

// addAx adds alpha·A·x to dst.
func (s *Sparse) addAx(dst []float64, alpha float64, x []float64) {
	s.narrow.addAx(dst, alpha, x)
	s.wide.addAx(dst, alpha, x)
}

// addAtx adds alpha·Aᵀ·y to dst.
func (s *Sparse) addAtx(dst []float64, alpha float64, y []float64) {
	s.narrow.addAtx(dst, alpha, y)
	s.wide.addAtx(dst, alpha, y)
}

func (m *banded[I]) addAx(dst []float64, alpha float64, x []float64) {
	before := &band{}
	for i := range m.bands {
		b := &m.bands[i]
		var y0, y1, y2, y3 float64
		for k, ones := 0, m.ones[before.ones:b.ones]; k < len(ones); k++ {
			c := &ones[k]
			y0, y1, y2, y3 = y0+x[c[0]], y1+x[c[1]], y2+x[c[2]], y3+x[c[3]]
		}
		for k, steps := 0, m.steps[before.steps:b.steps]; k < len(steps); k++ {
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
		before = b
	}
}

func (m *banded[I]) addAtx(dst []float64, alpha float64, y []float64) {
	before := &band{}
	for i := range m.bands {
		b := &m.bands[i]
		y0, y1, y2, y3 := alpha*y[b.rows[0]], alpha*y[b.rows[1]], alpha*y[b.rows[2]], alpha*y[b.rows[3]]
		for k, ones := 0, m.ones[before.ones:b.ones]; k < len(ones); k++ {
			c := &ones[k]
			dst[c[0]] += y0
			dst[c[1]] += y1
			dst[c[2]] += y2
			dst[c[3]] += y3
		}
		for k, steps := 0, m.steps[before.steps:b.steps]; k < len(steps); k++ {
			t := &steps[k]
			dst[t.columns[0]] += t.values[0] * y0
			dst[t.columns[1]] += t.values[1] * y1
			dst[t.columns[2]] += t.values[2] * y2
			dst[t.columns[3]] += t.values[3] * y3
		}
		before = b
	}
}
