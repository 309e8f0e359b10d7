package evidence

import (
	"math"
	"slices"

	"github.com/occam-bayes/occam/internal/infer/sampling"
	"github.com/occam-bayes/occam/internal/ml/standard"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/posterior"
)

// A proposal is a normal distribution: a standard normal z gives the point
//
//	mean + Scale · stretch(inner · root · z)
//
// where stretch is the root of the sampler's low-rank metric, inner is diagonal
// and root is dense or absent.
type proposal struct {
	posterior.Metric
	mean, inner   []float64
	root, inverse linalg.Matrix
	logDet        float64
	scratch       []float64
}

const (
	maxFitted = 1000    // draws that a proposal is fitted to
	maxCells  = 1 << 20 // of those draws
	maxDense  = 300     // dimensions of a dense one
)

// fitProposal returns the normal closest in Fisher divergence to some draws, or
// nil. Unlike matched moments, that is exact for a normal target however few the
// draws. Without a gradient it matches the moments.
func fitProposal(eval *sampling.Evaluator, d *posterior.Draws, draws []int) *proposal {
	dim, n := d.Dim, min(len(draws), maxFitted)
	if eval.HasGradient() { // with which few draws do, and in many dimensions they are dear
		n = min(n, max(maxFitted/4, maxCells/dim))
	}
	p := &proposal{scratch: make([]float64, dim), inner: make([]float64, dim)}
	if p.Scale = slices.Repeat([]float64{1}, dim); len(d.Run.Metrics) > 0 {
		p.Metric = d.Run.Metrics[0]
	}
	x, g := linalg.New(n, dim), linalg.New(n, dim)
	sloped := eval.HasGradient()
	for i := range n {
		copy(x.Row(i), d.Point(draws[i*len(draws)/n]))
		sloped = sloped && finite.Is(eval.Try(g.Row(i), x.Row(i)))
	}
	p.mean = standard.Means(x.Dense())
	for i := range n {
		simd.Axpy(x.Row(i), -1, p.mean)
		simd.Div(x.Row(i), x.Row(i), p.Scale)
		p.stretch(x.Row(i), -0.5)
		simd.Mul(g.Row(i), g.Row(i), p.Scale)
		p.stretch(g.Row(i), 0.5)
	}
	spread, slope := standard.NewScaler(x.Dense()), standard.NewScaler(g.Dense())
	// The product is at least 1 unless the density ends at a wall, where slopes mislead.
	wall := 0.7
	if dim > maxDense { // the least of many products, from few draws, is lower by chance
		wall = 0.5
	}
	for k := range p.inner {
		sloped = sloped && spread.SD[k]*slope.SD[k] > wall
	}
	for k := range p.inner {
		if p.inner[k] = spread.SD[k]; sloped {
			p.inner[k] = math.Sqrt(spread.SD[k] / slope.SD[k])
		}
		p.logDet += math.Log(p.inner[k]) + math.Log(p.Scale[k])
	}
	for _, v := range p.Variances {
		p.logDet += math.Log(v) / 2
	}
	if !finite.Is(p.logDet) {
		return nil
	}
	for i := range n {
		simd.Div(x.Row(i), x.Row(i), p.inner)
		simd.Axpy(g.Row(i), -1, slope.Mean)
		simd.Mul(g.Row(i), g.Row(i), p.inner)
	}
	if dim > 1 && dim <= maxDense && n >= 4*dim {
		p.fitRoot(x, g, sloped)
	}
	if sloped { // the mean gradient shows how far the draws' mean is off
		z, step := make([]float64, dim), slope.Mean
		simd.Mul(step, step, p.inner)
		if copy(z, step); p.root.Rows > 0 {
			clear(z)
			linalg.AddAtx(z, p.root, step)
		}
		p.colour(p.mean, z)
	}
	return p
}

// fitRoot finds R with RRᵀ = G^−½ (G^½ X G^½)^½ G^−½, for the covariances X of
// the draws and G of the gradients.
func (p *proposal) fitRoot(x, g linalg.Matrix, sloped bool) {
	covariance := func(a linalg.Matrix) linalg.Matrix {
		c := linalg.New(a.Cols, a.Cols)
		linalg.AddAtA(c, 1/float64(a.Rows), a)
		return c
	}
	product := func(a, b linalg.Matrix) linalg.Matrix {
		c := linalg.New(a.Rows, b.Cols)
		linalg.AddAB(c, 1, a, b)
		return c
	}
	var outer, middle linalg.Eigen
	positive := func(e *linalg.Eigen, a linalg.Matrix) bool {
		return e.Factorize(a) && e.Values[a.Rows-1] > 1e-14*e.Values[0]
	}
	power := func(e *linalg.Eigen, exponent float64) linalg.Matrix {
		scaled := e.Vectors.Clone()
		for i, v := range e.Values {
			simd.Affine(scaled.Row(i), math.Pow(v, exponent), scaled.Row(i), 0)
		}
		return product(e.Vectors.Transposed(), scaled)
	}
	logDet := func(e *linalg.Eigen) (sum float64) {
		for _, v := range e.Values {
			sum += math.Log(v)
		}
		return sum
	}
	switch {
	case sloped && positive(&outer, covariance(g)) && positive(&middle, covariance(product(x, power(&outer, 0.5)))):
		p.root, p.inverse = product(power(&outer, -0.5), power(&middle, 0.25)), product(power(&middle, -0.25), power(&outer, 0.5))
		p.logDet += logDet(&middle)/4 - logDet(&outer)/2
	case positive(&middle, covariance(x)):
		p.root, p.inverse = power(&middle, 0.5), power(&middle, -0.5)
		p.logDet += logDet(&middle) / 2
	}
}

// stretch multiplies v by a power of the low-rank part of the metric.
func (p *proposal) stretch(v []float64, power float64) {
	for k, u := range p.Directions {
		factor := math.Sqrt(p.Variances[k])
		if power < 0 {
			factor = 1 / factor
		}
		simd.Axpy(v, (factor-1)*simd.Dot(u, v), u)
	}
}

// colour stores the point that z stands for.
func (p *proposal) colour(x, z []float64) {
	y := p.scratch
	if copy(y, z); p.root.Rows > 0 {
		clear(y)
		linalg.AddAx(y, p.root, z)
	}
	simd.Mul(y, y, p.inner)
	p.stretch(y, 0.5)
	simd.MulAdd(x, y, p.Scale, p.mean)
}

// whiten undoes colour.
func (p *proposal) whiten(z, x []float64) {
	y := p.scratch
	simd.AddScaled(y, x, -1, p.mean)
	simd.Div(y, y, p.Scale)
	p.stretch(y, -0.5)
	simd.Div(y, y, p.inner)
	if copy(z, y); p.root.Rows > 0 {
		clear(z)
		linalg.AddAx(z, p.inverse, y)
	}
}
