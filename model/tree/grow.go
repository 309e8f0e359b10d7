package tree

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/ml/weighting"
	"github.com/occam-bayes/occam/internal/num/linalg"
)

// A grower holds the rows in the order of each column. A node owns the same run of every order.
type grower struct {
	*Model
	Settings
	columns   linalg.Matrix
	y         []float64
	orders    [][]int32
	values    []float64
	entropies []float64 // n log₂ n for each number of rows, if they have no weights
	// ranked lists the columns by how well each splits the root. Of equal splits
	// the earliest wins, so that the order of the columns does not decide.
	ranked []int
}

type run struct{ node, from, to, depth int }

func grow(ctx context.Context, x *mat.Dense, y []float64, classes int, s Settings) *Model {
	g := &grower{Settings: s, columns: linalg.Of(x).Transposed(), y: y}
	g.Model, g.MinLeaf = &Model{Inputs: g.columns.Rows, Classes: classes}, max(s.MinLeaf, 1)
	for j := range g.columns.Rows {
		if j > 0 && ctx.Err() != nil {
			break
		}
		order, column := make([]int32, len(y)), g.columns.Row(j)
		for i := range order {
			order[i] = int32(i)
		}
		slices.SortFunc(order, func(a, b int32) int { return cmp.Or(cmp.Compare(column[a], column[b]), cmp.Compare(a, b)) })
		g.orders = append(g.orders, order)
	}
	for n := 0; n <= len(y) && s.Criterion == Entropy && s.Weights == nil; n++ {
		g.entropies = append(g.entropies, float64(n)*math.Log2(float64(max(n, 1))))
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

// purity returns what a class of weight w adds to a node's: w² or w log₂ w.
func (g *grower) purity(w float64) float64 {
	switch {
	case g.Criterion != Entropy:
		return w * w
	case g.entropies != nil:
		return g.entropies[int(w)]
	case w <= 0:
		return 0
	}
	return w * math.Log2(w)
}

// total turns the summed purities of the classes of rows of weight w into w × their impurity.
func (g *grower) total(purity, w float64) float64 {
	if g.Criterion == Entropy {
		return g.purity(w) - purity
	}
	return w - purity/w
}

func (g *grower) weight(row int32) float64 { return weighting.Weight(g.Weights, int(row)) }

func (g *grower) count(rows []int32) (counts []float64, purity float64) {
	counts = make([]float64, g.Classes)
	for _, i := range rows {
		counts[int(g.y[i])] += g.weight(i)
	}
	for _, w := range counts {
		purity += g.purity(w)
	}
	return counts, purity
}

// add makes a leaf of a run.
func (g *grower) add(from, to, depth int) run {
	rows, mass, impurity := g.orders[0][from:to], 0.0, 0.0
	for _, i := range rows {
		mass += g.weight(i)
	}
	if g.Classes > 0 {
		counts, purity := g.count(rows)
		for _, count := range counts {
			g.values = append(g.values, count/mass)
		}
		if slices.Max(counts) < mass {
			impurity = g.total(purity, mass) / mass
		}
	} else {
		first, shift := g.y[rows[0]], 0.0
		for _, i := range rows {
			shift += g.weight(i) * (g.y[i] - first) / mass
		}
		for _, i := range rows {
			gap := g.y[i] - first - shift
			impurity += g.weight(i) * gap * gap / mass
		}
		g.values = append(g.values, first+shift)
	}
	g.Column, g.Threshold, g.Left = append(g.Column, 0), append(g.Threshold, 0), append(g.Left, 0)
	g.Rows, g.Mass, g.Impurity = append(g.Rows, len(rows)), append(g.Mass, mass), append(g.Impurity, impurity)
	return run{len(g.Left) - 1, from, to, depth}
}

// A cut is the best split of a node by one column.
type cut struct {
	loss      float64
	left      int // rows; 0 if the column cannot split
	threshold float64
}

// split sets a node's best column and threshold, and returns the rows on its left, or 0.
func (g *grower) split(r run) (left int) {
	// Losses closer than this differ only by rounding.
	margin := 1e-9 * g.Mass[r.node] * g.Impurity[r.node]
	cuts := make([]cut, len(g.orders))
	for j := range cuts {
		cuts[j] = g.cut(r, j, margin)
	}
	if r.node == 0 {
		g.ranked = subset.Sequence(len(cuts))
		slices.SortStableFunc(g.ranked, func(a, b int) int {
			if math.Abs(cuts[a].loss-cuts[b].loss) <= margin {
				return 0
			}
			return cmp.Compare(cuts[a].loss, cuts[b].loss)
		})
	}
	best := math.Inf(1)
	for _, j := range g.ranked {
		if c := cuts[j]; c.loss < best-margin {
			best, left, g.Column[r.node], g.Threshold[r.node] = c.loss, c.left, j, c.threshold
		}
	}
	return left
}

func (g *grower) cut(r run, j int, margin float64) cut {
	rows, column, mass := g.orders[j][r.from:r.to], g.columns.Row(j), g.Mass[r.node]
	var (
		best                     = cut{loss: math.Inf(1)}
		below, above             []float64
		purityBelow, purityAbove float64
		sum, loss, passed        float64
	)
	if g.Classes > 0 {
		below = make([]float64, g.Classes)
		above, purityAbove = g.count(rows)
	}
	for k := 1; k <= len(rows)-g.MinLeaf; k++ {
		i := rows[k-1]
		w := g.weight(i)
		if passed += w; g.Classes > 0 {
			c := int(g.y[i])
			purityBelow += g.purity(below[c]+w) - g.purity(below[c])
			purityAbove += g.purity(above[c]-w) - g.purity(above[c])
			below[c] += w
			above[c] -= w
		} else {
			sum += w * (g.y[i] - g.values[r.node])
		}
		low, high := column[i], column[rows[k]]
		if low == high || k < g.MinLeaf || passed >= mass {
			continue
		}
		if loss = -sum * sum * mass / passed / (mass - passed); g.Classes > 0 {
			loss = g.total(purityBelow, passed) + g.total(purityAbove, mass-passed)
		}
		if loss < best.loss-margin {
			best = cut{loss, k, min(low/2+high/2, math.Nextafter(high, low))}
		}
	}
	return best
}
