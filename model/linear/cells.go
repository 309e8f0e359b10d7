package linear

import (
	"context"
	"encoding/binary"
	"math"

	"github.com/occam-bayes/occam/internal/ml/rank"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// cells groups a frame's rows by their values in its two-valued columns, such as a factor's.
// Least squares needs only each cell's mean, and the other columns' deviations from it,
// so a factor of many levels costs as many rows as it has levels.
type cells struct {
	members [][]int
	others  []int // the frame's columns that vary within a cell
}

// newCells returns nil if they would save little.
func newCells(f *frame) *cells {
	const fewest = 16 // two-valued columns
	if f.k < fewest {
		return nil
	}
	first, second, row, many := make([]float64, f.k), make([]float64, f.k), make([]float64, f.k), make([]bool, f.k)
	f.row(first, 0)
	copy(second, first)
	for i := range f.n {
		f.row(row, i)
		for j, v := range row {
			if v == first[j] || v == second[j] {
				continue
			}
			many[j], second[j] = many[j] || second[j] != first[j], v
		}
	}
	c := &cells{}
	for j := range many {
		if many[j] {
			c.others = append(c.others, j)
		}
	}
	if f.k-len(c.others) < max(fewest, len(c.others)) {
		return nil
	}
	index, key := map[string]int{}, []byte{}
	for i := range f.n {
		f.row(row, i)
		key = key[:0]
		for j, v := range row {
			if v != first[j] && !many[j] {
				key = binary.AppendUvarint(key, uint64(j))
			}
		}
		at, seen := index[string(key)]
		if !seen {
			if at = len(c.members); 2*at > f.n {
				return nil
			}
			index[string(key)], c.members = at, append(c.members, nil)
		}
		c.members[at] = append(c.members[at], i)
	}
	return c
}

// add gives t rows with the same factor as the frame's, each followed by its response and multiplied by its scale.
func (c *cells) add(ctx context.Context, t *rank.Triangle, f *frame, scales, responses []float64) {
	d := len(c.others)
	within, row := rank.NewTriangle(ctx, f.n, d+1), make([]float64, f.k+1)
	mean, gap := make([]float64, d+1), make([]float64, d+1)
	spread := func(short []float64) []float64 {
		for at, j := range c.others {
			row[j] = short[at]
		}
		row[f.k] = short[d]
		return row
	}
	for _, members := range c.members {
		// Each row is rotated against the mean of those before it, which leaves a deviation.
		root := 0.0
		clear(mean)
		for _, i := range members {
			for at, j := range c.others {
				column := f.kept[j-f.first]
				gap[at] = f.x.At(i, column) - f.centre[column] - mean[at]
			}
			gap[d] = responses[i] - mean[d]
			if next := math.Hypot(root, scales[i]); next != 0 {
				share := scales[i] / next
				within.Add(root*share, gap)
				simd.Axpy(mean, share*share, gap)
				root = next
			}
		}
		f.row(row, members[0])
		t.Add(root, spread(mean))
	}
	clear(row)
	for at, r := 0, within.Factor(); at <= d; at++ {
		t.Add(1, spread(r.RawRowView(at)))
	}
}
