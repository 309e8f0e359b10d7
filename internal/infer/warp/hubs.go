package warp

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
)

const (
	maxHubs  = 8
	farthest = 0.6 // reach
)

// newHub returns coordinate j as a hub, given its draws.
func newHub(j int, draws []float64) hub {
	centre, sd := stat.MeanStdDev(draws, nil)
	// The unit is 1, as suits a log scale, unless that is far from the draws' own.
	return hub{j, centre, 1 / (2 * min(max(sd, 1), 4*sd)), min(sd*(1+2*sd), farthest)}
}

// hubs returns the coordinates that explain most of how the log curvature in the
// others varies over some draws, by forward selection. x has a row for each coordinate.
func (c *curvature) hubs(x linalg.Matrix) (hubs []hub) {
	const (
		candidates = 200  // those with the most neighbours
		least      = 0.03 // variance explained in all
	)
	n, pool := x.Cols, c.order[max(len(c.order)-candidates, 0):]
	// The log curvatures and the candidates, less what the hubs so far explain.
	rest := linalg.New(x.Rows+len(pool), n)
	y, z := rest.RowRange(0, x.Rows), rest.RowRange(x.Rows, rest.Rows)
	for j := range y.Rows {
		row := y.Row(j)
		simd.Mul(row, c.diagonal.Row(j), c.diagonal.Row(j))
		simd.Sqrt(row, row)
		if simd.Log(row, row); !finite.All(row) {
			clear(row)
		}
	}
	for k, j := range pool {
		copy(z.Row(k), x.Row(j))
	}
	var taken [][]float64
	take := func(v []float64) {
		for _, u := range taken {
			simd.Axpy(v, -simd.Dot(u, v), u)
		}
		simd.Affine(v, 1/math.Sqrt(simd.Dot(v, v)+1e-300), v, 0)
		taken = append(taken, v)
		for row := range slices.Chunk(rest.Data, n) {
			simd.Axpy(row, -simd.Dot(v, row), v)
		}
	}
	take(slices.Repeat([]float64{1}, n))
	for len(hubs) < min(maxHubs, x.Rows-1) {
		best, bestSum, bestMost := -1, least, 0.0
		for k, at := range pool {
			if sum, most := c.explained(at, z.Row(k), y); sum > bestSum {
				best, bestSum, bestMost = k, sum, most
			}
		}
		if best < 0 {
			break
		}
		h := newHub(pool[best], x.Row(pool[best]))
		h.reach = min(max(h.reach, math.Sqrt(bestMost)/2), farthest)
		hubs = append(hubs, h)
		first, second := make([]float64, n), make([]float64, n)
		simd.Affine(first, 1, x.Row(h.at), -h.centre)
		simd.Mul(second, first, first)
		take(first)
		take(second)
		clear(y.Row(h.at))
		clear(z.Row(best))
	}
	return hubs
}

// explained returns the sum and the greatest of the variances that a coordinate's centred
// values z explain in the rows of y that are its neighbours'. The sum is 0 if those are few.
func (p *pattern) explained(at int, z []float64, y linalg.Matrix) (sum, most float64) {
	const (
		telling = 0.3 // share of a row's variance
		// A coordinate with under half as many neighbours as another, counted up to so
		// many, is not the other's hub but its child.
		many = 24
	)
	count, degree, length := 0, len(p.neighbours[at]), simd.Dot(z, z)
	for _, j := range p.neighbours[at] {
		product := simd.Dot(z, y.Row(j))
		if part := product * product / length; part > telling*simd.Dot(y.Row(j), y.Row(j)) && 2*degree >= min(len(p.neighbours[j]), many) {
			count, sum, most = count+1, sum+part/float64(len(z)), max(most, part/float64(len(z)))
		}
	}
	if count < max(min(1+y.Rows/12, 3), degree/12) {
		return 0, 0
	}
	return sum, most
}

// wayward returns the coordinate, in a part of the pattern, whose second derivatives with
// its earlier neighbours vary most. A normal density's are constant.
func (c *curvature) wayward(p *pattern, sd []float64) int {
	sums, ratio := make([]float64, len(sd)), make([]float64, c.diagonal.Cols)
	for _, j := range p.order {
		for _, e := range c.later[j] {
			for i, v := range e.values {
				ratio[i] = v / math.Sqrt(math.Abs(c.diagonal.At(j, i)))
			}
			if v := stat.Variance(ratio, nil); finite.Is(v) {
				sums[e.with] += v * sd[e.with] * sd[e.with]
			}
		}
	}
	return slices.MaxFunc(p.order, func(a, b int) int { return cmp.Compare(sums[a], sums[b]) })
}
