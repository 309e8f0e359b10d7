package hamilton

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/posterior"
)

// A cloud is n draws and their gradients, centred and scaled, row after row.
type cloud struct {
	n, dim int
	x, g   []float64
}

func (c *cloud) add(w *window, from, to int, meanX, meanG, scale []float64) {
	for i := from; i < to; i++ {
		x, g := c.x[c.n*c.dim:][:c.dim], c.g[c.n*c.dim:][:c.dim]
		simd.AddScaled(x, w.x[i*c.dim:], -1, meanX)
		simd.Div(x, x, scale)
		simd.AddScaled(g, w.g[i*c.dim:], -1, meanG)
		simd.Mul(g, g, scale)
		c.n++
	}
}

func (c cloud) rows(from, to int) cloud {
	return cloud{to - from, c.dim, c.x[from*c.dim : to*c.dim], c.g[from*c.dim : to*c.dim]}
}

// project returns the cloud's coordinates along the rows of basis.
func (c cloud) project(basis []float64) cloud {
	m := len(basis) / c.dim
	columns := linalg.Wrap(m, c.dim, basis).Transposed().Data
	p := cloud{c.n, m, make([]float64, c.n*m), make([]float64, c.n*m)}
	simd.MatMul(p.x, m, 1, c.x, c.dim, 1, columns, m, c.n, m, c.dim)
	simd.MatMul(p.g, m, 1, c.g, c.dim, 1, columns, m, c.n, m, c.dim)
	return p
}

// A learner fits metrics to windows.
type learner struct {
	gradientCost float64 // in nanoseconds
	rng          *rand.Rand
}

// fit returns the metric that promises the most effective draws for the time,
// spending about budget nanoseconds. It starts from the scale given.
//
// After diagonal scaling, the Σ closest in Fisher divergence solves
// Σ·Cov(g)·Σ = Cov(x). Unless draws are plentiful, its directions come from
// the first part of each window and their variances from the rest, so that
// directions which only fit noise get a variance near 1, and are dropped.
func (l learner) fit(members []*chain, budget float64) *metric {
	dim, n := members[0].dim, 0
	varX, varG := make([]float64, dim), make([]float64, dim)
	for _, c := range members {
		simd.Axpy(varX, 1, c.draws.variance)
		simd.Axpy(varG, 1, c.gradients.variance)
		n += c.window.len()
	}
	out := posterior.Metric{Scale: slices.Clone(members[0].metric.Scale)}
	fisherScale(out.Scale, varX, varG)
	if n < 12 {
		return newMetric(out)
	}

	all := cloud{dim: dim, x: make([]float64, n*dim), g: make([]float64, n*dim)}
	for _, c := range members {
		all.add(&c.window, 0, c.window.len()*2/3, c.draws.mean, c.gradients.mean, out.Scale)
	}
	split := all.n
	for _, c := range members {
		all.add(&c.window, c.window.len()*2/3, c.window.len(), c.draws.mean, c.gradients.mean, out.Scale)
	}
	train, test := all.rows(0, split), all.rows(split, n)
	if n >= 8*dim {
		train, test = all, all
	}
	if directions := l.directions(train, budget); len(directions) > 0 {
		along := test.project(directions)
		variances := momentsOf(along.x, along.dim).variance
		simd.Div(variances, variances, momentsOf(along.g, along.dim).variance)
		simd.Sqrt(variances, variances)
		for _, k := range l.choose(variances, dim) {
			out.Directions = append(out.Directions, directions[k*dim:][:dim])
			out.Variances = append(out.Variances, variances[k])
		}
	}
	m := newMetric(out)
	m.misfit = test.misfit(out)
	m.normal = dim >= leastRotated && m.misfit.share < mostMisfit
	return m
}

// Rotating steps gain nothing in few dimensions, where plain ones are as long as is useful.
// With more misfit they are tuned too long for the narrow parts of a funnel.
const leastRotated, mostMisfit = 6, 0.05

// A misfit measures the residual x + Σg, which is zero if the posterior is the normal of the metric Σ.
type misfit struct {
	total float64 // its mean square, in the units of the metric
	share float64 // the same, over that of the gradients
	worst float64 // the greatest mean square of a coordinate, over its variance in Σ
}

// misfit is for a cloud that is already in the metric's scale.
func (c cloud) misfit(m posterior.Metric) (out misfit) {
	residuals, variance := make([]float64, len(c.x)), slices.Repeat([]float64{1}, c.dim)
	simd.AddScaled(residuals, c.x, 1, c.g)
	xx, gg := simd.Dot(c.x, c.x), simd.Dot(c.g, c.g)
	if rank := len(m.Variances); rank > 0 {
		directions := slices.Concat(m.Directions...)
		along := c.project(directions)
		for k, v := range m.Variances {
			for i := k; i < len(along.x); i += rank {
				xx += (1/v - 1) * along.x[i] * along.x[i]
				gg += (v - 1) * along.g[i] * along.g[i]
				along.g[i] *= v - 1
			}
			for j, u := range m.Directions[k] {
				variance[j] += (v - 1) * u * u
			}
		}
		simd.MatMul(residuals, c.dim, 1, along.g, rank, 1, directions, c.dim, c.n, c.dim, rank)
	}
	squares := momentsOf(residuals, c.dim).variance
	simd.Div(squares, squares, variance)
	sum := max(xx+gg+2*simd.Dot(c.x, c.g), 0)
	return misfit{sum / float64(c.n), sum / gg, slices.Max(squares)}
}

// solveCost is the nanoseconds to find m directions from n draws.
func solveCost(n, dim, m int) float64 {
	cost := 2.5*math.Pow(float64(m), 3) + 0.15*float64(n*m*m)
	if m < dim {
		cost += 0.06*4*(sweeps+1)*float64(n*dim*m) + 0.2*sweeps*float64(dim*m*m)
	}
	return cost
}

// directions returns orthonormal rows: the axes of Σ in the whole space if the
// draws and the budget allow, or else in the part of it that is worst scaled.
func (l learner) directions(c cloud, budget float64) []float64 {
	const always = 16 // dimensions whose cost is never worth counting
	if c.dim == 1 {
		return nil
	}
	if 2*c.n >= 3*c.dim && (c.dim <= always || solveCost(c.n, c.dim, c.dim) <= budget) {
		return axes(c)
	}
	m := min(c.n/3, c.dim/2)
	for m > 4 && solveCost(c.n, c.dim, m) > budget {
		m = m * 3 / 4
	}
	basis := l.worstSubspace(c, m)
	if m = len(basis) / c.dim; m == 0 {
		return nil
	}
	inner := axes(c.project(basis))
	if inner == nil {
		return nil
	}
	directions := make([]float64, m*c.dim)
	simd.MatMul(directions, c.dim, 1, inner, m, 1, basis, c.dim, m, c.dim, m)
	return directions
}

const sweeps = 3

// worstSubspace returns up to m orthonormal rows that span the extreme
// eigenvectors of Cov(x) − Cov(g), by subspace iteration. Where the scaling is
// right g = −x, so the sampling noise of the two covariances cancels.
func (l learner) worstSubspace(c cloud, m int) []float64 {
	basis := make([]float64, m*c.dim)
	for i := range basis {
		basis[i] = l.rng.Float64() - 0.5
	}
	for sweep := 0; sweep < sweeps && len(basis) > 0; sweep++ {
		p := c.project(basis)
		clear(basis)
		simd.MatMul(basis, c.dim, 1, p.x, 1, p.dim, c.x, c.dim, p.dim, c.dim, c.n)
		simd.MatMul(basis, c.dim, -1, p.g, 1, p.dim, c.g, c.dim, p.dim, c.dim, c.n)
		basis = orthonormalise(basis, c.dim)
	}
	return basis
}

// orthonormalise works in place, and drops rows that depend on earlier ones.
func orthonormalise(rows []float64, dim int) []float64 {
	kept := rows[:0]
	overlaps := make([]float64, len(rows)/dim)
	for row := range slices.Chunk(rows, dim) {
		before, overlap := simd.Dot(row, row), overlaps[:len(kept)/dim]
		for range 2 { // the second pass removes the rounding of the first
			clear(overlap)
			simd.MatTVec(overlap, kept, row)
			simd.Affine(overlap, -1, overlap, 0)
			simd.MatVec(row, kept, overlap)
		}
		if after := simd.Dot(row, row); after > 1e-24*before {
			simd.Affine(row, 1/math.Sqrt(after), row, 0)
			kept = append(kept, row...)
		}
	}
	return kept
}

// axes returns as rows the eigenvectors of the Σ that solves Σ·G·Σ = X, for the
// covariances X of the draws and G = UᵀU of the gradients:
//
//	Σ = U⁻¹ (U X Uᵀ)^½ U⁻ᵀ
//
// It returns nil if the draws are degenerate.
func axes(c cloud) []float64 {
	m := c.dim
	x, g := linalg.Wrap(c.n, m, c.x), linalg.Wrap(c.n, m, c.g)
	u, middle, rotated := linalg.New(m, m), linalg.New(m, m), linalg.New(c.n, m)
	linalg.AddAtA(u, 1, g)
	for i := range m {
		u.Row(i)[i] = u.Row(i)[i]*(1+1e-14) + 1e-12
	}
	if !linalg.Cholesky(u) {
		return nil
	}
	linalg.AddABt(rotated, 1, x, u)
	linalg.AddAtA(middle, 1, rotated)
	var eigen linalg.Eigen
	if !eigen.Factorize(middle) {
		return nil
	}
	for i, v := range eigen.Values {
		simd.Affine(eigen.Vectors.Row(i), math.Sqrt(math.Sqrt(max(v, 0))), eigen.Vectors.Row(i), 0)
	}
	root := eigen.Vectors.Transposed()
	linalg.SolveU(u, root)
	middle.Zero()
	linalg.AddAAt(middle, 1, root)
	if !eigen.Factorize(middle) {
		return nil
	}
	return eigen.Vectors.Clone().Data
}

// choose returns the directions that repay their cost, given their variances.
// On a normal distribution with variances λ, an effective draw takes steps in
// proportion to √max λ · (∑ λ⁻²)^¼ (Langmore et al. 2019, arXiv:1905.09813).
func (l learner) choose(variances []float64, dim int) []int {
	const extreme = 1e9 // beyond it, rounding swamps the other directions
	var order []int
	for k, v := range variances {
		if v > 0 && v <= math.MaxFloat64 {
			variances[k] = min(max(v, 1/extreme), extreme)
			order = append(order, k)
		}
	}
	slices.SortStableFunc(order, func(i, j int) int {
		return cmp.Compare(math.Abs(math.Log(variances[j])), math.Abs(math.Log(variances[i])))
	})
	widest, stiffness := 1.0, float64(dim)
	best, least := 0, math.Inf(1)
	for rank := len(order); rank >= 0; rank-- {
		if cost := stepCost(l.gradientCost, dim, rank) * math.Sqrt(widest*math.Sqrt(stiffness)); cost <= least {
			best, least = rank, cost
		}
		if rank > 0 {
			v := variances[order[rank-1]]
			widest, stiffness = max(widest, v), stiffness+max(1/(v*v)-1, 0)
		}
	}
	return order[:best]
}
