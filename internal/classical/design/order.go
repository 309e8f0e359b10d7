package design

import (
	"cmp"
	"slices"

	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/ml/weighting"
)

// sort orders the rows by their numbers, then their response, then their levels.
// Columns are taken by name, so neither their order nor their units matter.
func (d *Design) sort() {
	var numbers, levels []int
	for j, source := range d.Sources {
		if source.Factors == 0 {
			numbers = append(numbers, j)
		} else {
			levels = append(levels, j)
		}
	}
	for _, columns := range [][]int{numbers, levels} {
		slices.SortFunc(columns, func(a, b int) int { return cmp.Compare(d.Names[a], d.Names[b]) })
	}
	by := func(columns []int, a, b int) int {
		p, q := d.X.RawRowView(a), d.X.RawRowView(b)
		for _, j := range columns {
			if p[j] != q[j] {
				return cmp.Compare(p[j], q[j])
			}
		}
		return 0
	}
	in := func(v []float64, a, b int) int { return cmp.Compare(weighting.Weight(v, a), weighting.Weight(v, b)) }
	var y []float64
	if d.Responses != nil {
		y = d.Y()
	}

	// The first column settles most comparisons, without a visit to the matrix.
	type key struct {
		first float64
		row   int
	}
	keys := make([]key, len(d.Rows))
	for i := range keys {
		if keys[i].row = i; numbers != nil {
			keys[i].first = d.X.At(i, numbers[0])
		}
	}
	slices.SortFunc(keys, func(a, b key) int {
		if a.first < b.first {
			return -1
		} else if a.first > b.first {
			return 1
		}
		return cmp.Or(by(numbers, a.row, b.row), in(y, a.row, b.row), by(levels, a.row, b.row), in(d.Weights, a.row, b.row))
	})
	order := make([]int, len(keys))
	for i, k := range keys {
		order[i] = k.row
	}
	d.permute(order)
}

// permute moves row order[i] to place i, without a second matrix. It spoils order.
func (d *Design) permute(order []int) {
	d.Rows, d.Labels = subset.Pick(d.Rows, order), subset.Pick(d.Labels, order)
	d.Weights, d.Trials, d.Offset = subset.Pick(d.Weights, order), subset.Pick(d.Trials, order), subset.Pick(d.Offset, order)
	for j, y := range d.Responses {
		d.Responses[j] = subset.Pick(y, order)
	}
	held := make([]float64, len(d.Names))
	for start := range order {
		if order[start] == start {
			continue
		}
		copy(held, d.X.RawRowView(start))
		at := start
		for order[at] != start {
			from := order[at]
			copy(d.X.RawRowView(at), d.X.RawRowView(from))
			order[at], at = at, from
		}
		copy(d.X.RawRowView(at), held)
		order[at] = at
	}
}
