package tree

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/linalg"
)

// A grower holds the rows in the order of each column. A node owns the same run of every order.
type grower struct {
	*Model
	Settings
	columns linalg.Matrix
	y       []float64
	orders  [][]int32
	values  []float64
	purity  []float64 // what a class of n rows adds to a node's: n² or n log₂ n
}

type run struct{ node, from, to, depth int }

func grow(ctx context.Context, x *mat.Dense, y []float64, classes int, s Settings) *Model {
	g := &grower{Settings: s, columns: linalg.Of(x).Transposed(), y: y}
	g.Model, g.MinLeaf = &Model{Inputs: g.columns.Rows, Classes: classes}, max(s.MinLeaf, 1)
	for j := range g.columns.Rows {
		order, column := make([]int32, len(y)), g.columns.Row(j)
		for i := range order {
			order[i] = int32(i)
		}
		slices.SortFunc(order, func(a, b int32) int { return cmp.Or(cmp.Compare(column[a], column[b]), cmp.Compare(a, b)) })
		g.orders = append(g.orders, order)
	}
	for n := range len(y) + 1 {
		if g.purity = append(g.purity, float64(n)*float64(n)); s.Criterion == Entropy {
			g.purity[n] = float64(n) * math.Log2(float64(max(n, 1)))
		}
	}
	spare := make([]int32, len(y))
	for queue := []run{g.add(0, len(y), 0)}; len(queue) > 0 && ctx.Err() == nil; queue = queue[1:] {
		r := queue[0]
		if g.Depth = r.depth; r.depth >= s.MaxDepth || g.Impurity[r.node] <= 0 {
			continue
		}
		left := g.split(r)
		if left == 0 {
			continue
		}
		column, threshold := g.columns.Row(g.Column[r.node]), g.Threshold[r.node]
		for _, order := range g.orders {
			kept, others := order[r.from:r.from], spare[:0]
			for _, i := range order[r.from:r.to] {
				if column[i] <= threshold {
					kept = append(kept, i)
				} else {
					others = append(others, i)
				}
			}
			copy(order[r.from+left:], others)
		}
		g.Left[r.node] = len(g.Left)
		queue = append(queue, g.add(r.from, r.from+left, r.depth+1), g.add(r.from+left, r.to, r.depth+1))
	}
	g.Values = mat.NewDense(len(g.Left), max(classes, 1), g.values)
	return g.Model
}

// total turns the summed purities of the classes of n rows into n × their impurity.
func (g *grower) total(purity float64, n int) float64 {
	if g.Criterion == Entropy {
		return g.purity[n] - purity
	}
	return float64(n) - purity/float64(n)
}

func (g *grower) count(rows []int32) (counts []int, purity float64) {
	counts = make([]int, g.Classes)
	for _, i := range rows {
		counts[int(g.y[i])]++
	}
	for _, n := range counts {
		purity += g.purity[n]
	}
	return counts, purity
}

// add makes a leaf of a run.
func (g *grower) add(from, to, depth int) run {
	rows, n, impurity := g.orders[0][from:to], float64(to-from), 0.0
	if g.Classes > 0 {
		counts, purity := g.count(rows)
		for _, count := range counts {
			g.values = append(g.values, float64(count)/n)
		}
		impurity = g.total(purity, len(rows)) / n
	} else {
		first, shift := g.y[rows[0]], 0.0
		for _, i := range rows {
			shift += (g.y[i] - first) / n
		}
		for _, i := range rows {
			gap := g.y[i] - first - shift
			impurity += gap * gap / n
		}
		g.values = append(g.values, first+shift)
	}
	g.Column, g.Threshold, g.Left = append(g.Column, 0), append(g.Threshold, 0), append(g.Left, 0)
	g.Rows, g.Impurity = append(g.Rows, len(rows)), append(g.Impurity, impurity)
	return run{len(g.Left) - 1, from, to, depth}
}

// split sets a node's best column and threshold, and returns the rows on its left, or 0.
func (g *grower) split(r run) (left int) {
	n, best := r.to-r.from, math.Inf(1)
	for j, order := range g.orders {
		rows, column := order[r.from:r.to], g.columns.Row(j)
		var (
			below, above             []int
			purityBelow, purityAbove float64
			sum, loss                float64
		)
		if g.Classes > 0 {
			below = make([]int, g.Classes)
			above, purityAbove = g.count(rows)
		}
		for k := 1; k <= n-g.MinLeaf; k++ {
			i := rows[k-1]
			if c := int(g.y[i]); g.Classes > 0 {
				purityBelow += g.purity[below[c]+1] - g.purity[below[c]]
				purityAbove += g.purity[above[c]-1] - g.purity[above[c]]
				below[c]++
				above[c]--
			} else {
				sum += g.y[i] - g.values[r.node]
			}
			low, high := column[i], column[rows[k]]
			if low == high || k < g.MinLeaf {
				continue
			}
			if loss = -sum * sum * float64(n) / float64(k) / float64(n-k); g.Classes > 0 {
				loss = g.total(purityBelow, k) + g.total(purityAbove, n-k)
			}
			if loss < best-1e-12*math.Abs(loss) {
				best, left, g.Column[r.node], g.Threshold[r.node] = loss, k, j, min(low/2+high/2, math.Nextafter(high, low))
			}
		}
	}
	return left
}
