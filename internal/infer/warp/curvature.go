package warp

import (
	"cmp"
	"math"
	"slices"

	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// difference is the step of a finite difference, in widths.
const difference = 1e-4

// A pattern says which second derivatives of a density are not zero.
type pattern struct {
	f     Func
	width []float64 // of the density along each coordinate
	// The order of elimination is by the number of neighbours, fewest first.
	neighbours  [][]int
	order, rank []int
}

// newPattern looks at x, where the gradient is g. It returns nil if more than
// limit derivatives are not zero.
func newPattern(f Func, x, g, width []float64, limit int) *pattern {
	const faint = 1e-4
	dim := len(x)
	p := &pattern{f: f, width: width, neighbours: make([][]int, dim), order: make([]int, dim), rank: make([]int, dim)}
	near, there := slices.Clone(x), make([]float64, dim)
	for j := range dim {
		near[j] += difference * width[j]
		f(there, near)
		near[j], p.order[j] = x[j], j
		for i := range j {
			if math.Abs(there[i]-g[i])*width[i] > faint*difference {
				p.neighbours[i], p.neighbours[j] = append(p.neighbours[i], j), append(p.neighbours[j], i)
				limit--
			}
		}
		if limit < 0 {
			return nil
		}
	}
	slices.SortStableFunc(p.order, func(a, b int) int { return cmp.Compare(len(p.neighbours[a]), len(p.neighbours[b])) })
	for r, j := range p.order {
		p.rank[j] = r
	}
	for _, of := range p.neighbours {
		slices.SortFunc(of, func(a, b int) int { return cmp.Compare(p.rank[a], p.rank[b]) })
	}
	return p
}

// earlier returns the neighbours of j that are eliminated before it.
func (p *pattern) earlier(j int) []int {
	n, _ := slices.BinarySearchFunc(p.neighbours[j], j, func(a, b int) int { return cmp.Compare(p.rank[a], p.rank[b]) })
	return p.neighbours[j][:n]
}

// without returns the pattern of the density with its hubs held still.
func (p *pattern) without(hubs []hub) *pattern {
	isHub := func(j int) bool { return slices.ContainsFunc(hubs, func(h hub) bool { return h.at == j }) }
	rest := &pattern{p.f, p.width, make([][]int, len(p.rank)), slices.DeleteFunc(slices.Clone(p.order), isHub), p.rank}
	for _, j := range rest.order {
		rest.neighbours[j] = slices.DeleteFunc(slices.Clone(p.neighbours[j]), isHub)
	}
	return rest
}

// batches returns sets of coordinates that can be varied at once, so that one
// gradient gives the derivatives of each with itself and its earlier neighbours.
func (p *pattern) batches() (batches [][]int) {
	const touched, read = 1, 2
	var marks [][]uint8
	for _, j := range slices.Backward(p.order) {
		earlier := p.earlier(j)
		k := slices.IndexFunc(marks, func(mark []uint8) bool {
			return mark[j] == 0 && !slices.ContainsFunc(earlier, func(i int) bool { return mark[i] != 0 }) &&
				!slices.ContainsFunc(p.neighbours[j], func(i int) bool { return mark[i] == read })
		})
		if k < 0 {
			k, marks, batches = len(marks), append(marks, make([]uint8, len(p.rank))), append(batches, nil)
		}
		for _, i := range p.neighbours[j] {
			marks[k][i] = touched
		}
		for _, i := range earlier {
			marks[k][i] = read
		}
		marks[k][j], batches[k] = read, append(batches[k], j)
	}
	return batches
}

// A curvature is minus the Hessian at several points: each entry has a value for each.
type curvature struct {
	*pattern
	diagonal linalg.Matrix
	later    [][]entry // of each coordinate, in the order of elimination
}

type entry struct {
	with   int
	values []float64
}

// measure takes the curvature at the rows of x, where the gradients are those of g.
func (p *pattern) measure(x, g linalg.Matrix) *curvature {
	c := &curvature{p, linalg.New(x.Cols, x.Rows), make([][]entry, x.Cols)}
	column := make([][]float64, x.Cols) // of each coordinate with its earlier neighbours
	for _, j := range p.order {
		earlier := p.earlier(j)
		column[j] = make([]float64, len(earlier)*x.Rows)
		for k, i := range earlier {
			c.later[i] = append(c.later[i], entry{j, column[j][k*x.Rows:][:x.Rows]})
		}
	}
	near, there := make([]float64, x.Cols), make([]float64, x.Cols)
	for _, batch := range p.batches() {
		for s := range x.Rows {
			copy(near, x.Row(s))
			for _, j := range batch {
				near[j] += difference * p.width[j]
			}
			if math.IsInf(p.f(there, near), 0) {
				simd.Fill(there, math.NaN())
			}
			simd.AddScaled(there, g.Row(s), -1, there)
			for _, j := range batch {
				per := 1 / (difference * p.width[j])
				c.diagonal.Set(j, s, there[j]*per)
				for k, i := range p.neighbours[j][:len(column[j])/x.Rows] {
					column[j][k*x.Rows+s] = there[i] * per
				}
			}
		}
	}
	return c
}

// within returns a copy of the entries that are in a part of the pattern.
func (c *curvature) within(p *pattern) *curvature {
	part := &curvature{p, c.diagonal.Clone(), make([][]entry, len(c.later))}
	for _, j := range p.order {
		for _, e := range c.later[j] {
			if len(p.neighbours[e.with]) > 0 {
				part.later[j] = append(part.later[j], entry{e.with, slices.Clone(e.values)})
			}
		}
	}
	return part
}

// factor replaces the curvature by L and D of L·D·Lᵀ, with the signs of L's entries
// turned: they are then the links of a normal distribution, and D its precisions.
// It reports false if that takes more than limit updates of an entry.
func (c *curvature) factor(limit int) bool {
	link := make([]float64, c.diagonal.Cols)
	for _, j := range c.order {
		later := c.later[j]
		if limit -= len(later) * (len(later) + 1) / 2; limit < 0 {
			return false
		}
		for a, first := range later {
			simd.Div(link, first.values, c.diagonal.Row(j))
			simd.Affine(link, -1, link, 0)
			i, k := first.with, 0
			simd.MulAdd(c.diagonal.Row(i), link, first.values, c.diagonal.Row(i))
			for _, second := range later[a+1:] {
				for k < len(c.later[i]) && c.rank[c.later[i][k].with] < c.rank[second.with] {
					k++
				}
				if k == len(c.later[i]) || c.later[i][k].with != second.with {
					c.later[i] = slices.Insert(c.later[i], k, entry{second.with, make([]float64, len(link))})
				}
				simd.MulAdd(c.later[i][k].values, link, second.values, c.later[i][k].values)
			}
			copy(first.values, link)
		}
	}
	return true
}

// solve replaces gradients, a column for each point, by the Newton steps of a factored curvature.
func (c *curvature) solve(g linalg.Matrix) {
	for _, j := range c.order {
		for _, e := range c.later[j] {
			simd.MulAdd(g.Row(e.with), e.values, g.Row(j), g.Row(e.with))
		}
	}
	for _, j := range c.order {
		simd.Div(g.Row(j), g.Row(j), c.diagonal.Row(j))
	}
	c.inherit(g)
}

// inherit adds to each coordinate's offset its links times its parents' offsets.
func (c *curvature) inherit(d linalg.Matrix) {
	for _, j := range slices.Backward(c.order) {
		for _, e := range c.later[j] {
			simd.MulAdd(d.Row(j), e.values, d.Row(e.with), d.Row(j))
		}
	}
}
