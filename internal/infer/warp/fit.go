package warp

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
)

const (
	maxPivots = 6
	// A spline has so many nodes on each side of the median, and reaches so many
	// times as far as the draws, which seldom get to the end of a funnel's neck.
	nodes, reach = 24, 3
	// difference is the step of a finite difference, in standard deviations.
	difference = 1e-5
)

// Cost is roughly the nanoseconds of algebra that [Fit] takes in so many dimensions.
func Cost(dim int) float64 { return 6 * maxPivots * math.Pow(float64(dim), 3) }

// Fit returns a warp for the funnels that some draws from f show, or nil. It
// keeps a layer only if that brings the draws much closer to a normal distribution.
func Fit(f Func, draws linalg.Matrix) (w Warp) {
	s := newSample(f, draws)
	for _, pivot := range s.suspects() {
		l := s.layer(pivot)
		if l == nil {
			continue
		}
		points, c := s.x.Clone(), l.newSection()
		for i := range points.Rows {
			c.invert(points.Row(i))
		}
		if next := newSample(l.density(s.f), points); next.misfit(l) < 0.85*s.misfit(l) {
			w, s = append(w, l), next
		}
	}
	return w
}

// A sample is draws and their gradients, a row for each.
type sample struct {
	f    Func
	x, g linalg.Matrix
}

func newSample(f Func, x linalg.Matrix) sample {
	s := sample{f, x, linalg.New(x.Rows, x.Cols)}
	for i := range x.Rows {
		f(s.g.Row(i), x.Row(i))
	}
	return s
}

// suspects returns the coordinates that go most with the size of the others' gradients.
func (s sample) suspects() (pivots []int) {
	const telling = 0.2 // correlation
	x, size := s.x.Transposed(), s.g.Transposed()
	for i := range x.Rows {
		row := size.Row(i)
		for k, g := range row {
			row[k] = math.Log(math.Abs(g) + 1e-300)
		}
		normalise(row)
		normalise(x.Row(i))
	}
	correlation, score := linalg.New(x.Rows, x.Rows), make([]float64, x.Rows)
	linalg.AddABt(correlation, 1, x, size)
	for k := range x.Rows {
		for i, r := range correlation.Row(k) {
			if i != k && math.Abs(r) > telling {
				score[k] += r * r
			}
		}
		if score[k] > 0 {
			pivots = append(pivots, k)
		}
	}
	slices.SortStableFunc(pivots, func(a, b int) int { return cmp.Compare(score[b], score[a]) })
	return pivots[:min(len(pivots), maxPivots)]
}

// normalise centres x and gives it length 1.
func normalise(x []float64) {
	simd.Affine(x, 1, x, -stat.Mean(x, nil))
	simd.Affine(x, 1/math.Sqrt(simd.Dot(x, x)), x, 0)
}

// misfit is the sum of sd(x)·sd(∂log p/∂x) − 1 over the layer's pivot and
// directions: half of the Fisher divergence from the nearest independent normals.
func (s sample) misfit(l *layer) float64 {
	x, g := linalg.New(l.along.Rows+1, s.x.Rows), linalg.New(l.along.Rows+1, s.x.Rows)
	linalg.AddABt(x.RowRange(1, x.Rows), 1, l.across, s.x)
	linalg.AddABt(g.RowRange(1, g.Rows), 1, l.along, s.g)
	for i := range s.x.Rows {
		x.Set(0, i, s.x.At(i, l.pivot))
		g.Set(0, i, s.g.At(i, l.pivot))
	}
	sum := 0.0
	for j := range x.Rows {
		sum += max(stat.StdDev(x.Row(j), nil)*stat.StdDev(g.Row(j), nil)-1, 0)
	}
	return sum
}

// A probe measures a density along the line through the draws' medians on which
// only the pivot varies.
type probe struct {
	f          Func
	pivot      int
	centre, sd []float64
	x, g, near []float64
}

// moveTo sets the pivot, and takes the gradient there.
func (p *probe) moveTo(s float64) {
	copy(p.x, p.centre)
	p.x[p.pivot] = s
	p.gradient(p.g, p.x)
}

func (p *probe) gradient(dst, x []float64) {
	if math.IsInf(p.f(dst, x), 0) {
		simd.Fill(dst, math.NaN())
	}
}

// bend stores in dst minus the Hessian times a direction.
func (p *probe) bend(dst, direction []float64) {
	simd.AddScaled(p.near, p.x, difference, direction)
	p.gradient(dst, p.near)
	simd.AddScaled(dst, p.g, -1, dst)
	simd.Affine(dst, 1/difference, dst, 0)
}

// curvature returns minus the Hessian at s, in standard deviations, with the row
// and column of the identity for the pivot.
func (p *probe) curvature(s float64) linalg.Matrix {
	p.moveTo(s)
	h, direction := linalg.New(len(p.x), len(p.x)), make([]float64, len(p.x))
	for i, sd := range p.sd {
		if i != p.pivot {
			direction[i] = sd
			p.bend(h.Row(i), direction)
			simd.Mul(h.Row(i), h.Row(i), p.sd)
			direction[i] = 0
		}
		h.Set(i, p.pivot, 0)
	}
	h.Set(p.pivot, p.pivot, 1)
	linalg.Mirror(h)
	return h
}

// layer returns the layer of a pivot, or nil if no width depends on it.
func (s sample) layer(pivot int) *layer {
	columns := s.x.Transposed()
	each := func() []float64 { return make([]float64, s.x.Cols) }
	p := &probe{s.f, pivot, each(), each(), each(), each(), each()}
	for i := range columns.Rows {
		column := columns.Row(i)
		slices.Sort(column)
		p.centre[i], p.sd[i] = column[len(column)/2], stat.StdDev(column, nil)
	}
	low, high := columns.At(pivot, 0), columns.At(pivot, columns.Cols-1)
	l := &layer{pivot: pivot, centre: p.centre, spacing: reach * (high - low) / (2 * nodes)}
	if l.along, l.across = p.directions(low, high); l.along.Rows == 0 {
		return nil
	}
	l.first = p.centre[pivot] - nodes*l.spacing
	p.trace(l)
	return l
}

// directions returns those whose curvature differs between two values of the
// pivot. They are eigenvectors of that difference, relative to the curvature at
// the centre, and so make every curvature diagonal that has the form A + f(s)·B,
// as a normal prior's and a normal likelihood's have together.
func (p *probe) directions(low, high float64) (along, across linalg.Matrix) {
	const telling = 0.7
	dim := len(p.x)
	var middle, change linalg.Eigen
	if !middle.Factorize(p.curvature(p.centre[p.pivot])) {
		return along, across
	}
	root, inverse := middle.Vectors.Clone(), middle.Vectors.Clone()
	for i, v := range middle.Values {
		// Off the mode a curvature may be negative, or flatter than the draws allow.
		v = math.Sqrt(max(math.Abs(v), 1/float64(dim)))
		simd.Affine(root.Row(i), v, root.Row(i), 0)
		simd.Affine(inverse.Row(i), 1/v, inverse.Row(i), 0)
	}
	gap, half, relative := p.curvature(low), linalg.New(dim, dim), linalg.New(dim, dim)
	simd.Axpy(gap.Data, -1, p.curvature(high).Data)
	linalg.AddAB(half, 1, inverse, gap)
	linalg.AddABt(relative, 1, half, inverse)
	if !change.Factorize(relative) {
		return along, across
	}
	var chosen []float64
	for i, v := range change.Values {
		if math.Abs(v) > telling {
			chosen = append(chosen, change.Vectors.Row(i)...)
		}
	}
	n := len(chosen) / dim
	if n == 0 {
		return along, across
	}
	along, across = linalg.New(n, dim), linalg.New(n, dim)
	linalg.AddAB(along, 1, linalg.Wrap(n, dim, chosen), inverse)
	linalg.AddAB(across, 1, linalg.Wrap(n, dim, chosen), root)
	for j := range n {
		simd.Mul(along.Row(j), along.Row(j), p.sd)
		simd.Div(across.Row(j), across.Row(j), p.sd)
		along.Set(j, p.pivot, 0) // which they are, but for rounding
		across.Set(j, p.pivot, 0)
	}
	return along, across
}

// trace sets the layer's splines from the normal approximation along each
// direction, outwards from the centre. Where there is none, they stay level.
func (p *probe) trace(l *layer) {
	// No scale changes by more than e^steepest from node to node, or strays beyond
	// e^±widest, where rounding would take over.
	const steepest, widest = 2, 18
	l.shift, l.logScale = linalg.New(2*nodes+1, l.along.Rows), linalg.New(2*nodes+1, l.along.Rows)
	bent := make([]float64, len(p.x))
	node := func(i, inner int) {
		p.moveTo(l.first + float64(i)*l.spacing)
		for j := range l.along.Rows {
			direction, shift, logScale := l.along.Row(j), l.shift.At(inner, j), l.logScale.At(inner, j)
			p.bend(bent, direction)
			if curvature := simd.Dot(bent, direction); curvature > 0 && curvature <= math.MaxFloat64 {
				stride := 3 * math.Exp(logScale)
				shift = min(max(simd.Dot(p.g, direction)/curvature, shift-stride), shift+stride)
				logScale = min(max(-math.Log(curvature)/2, logScale-steepest, -widest), logScale+steepest, widest)
			}
			l.shift.Set(i, j, shift)
			l.logScale.Set(i, j, logScale)
		}
	}
	node(nodes, nodes)
	for k := 1; k <= nodes; k++ {
		node(nodes+k, nodes+k-1)
		node(nodes-k, nodes-k+1)
	}
}
