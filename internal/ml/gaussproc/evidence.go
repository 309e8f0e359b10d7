// Package gaussproc computes and maximises the evidence of a Gaussian process
// with zero mean, for Gaussian process regression and kernel ridge regression.
package gaussproc

import (
	"context"
	"math"

	"github.com/occam-bayes/occam/internal/ml/covar"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// A process is a kernel and a noise variance, at their current values.
type process struct {
	kernel *covar.Evaluator
	noise  *covar.Param
	params []*covar.Param // the kernel's, then the noise
	// profile multiplies both kernel and noise by the best common factor.
	profile bool
}

// noiseFloor, times the kernel matrix's trace, is added to a noise variance that
// is being learnt. It bounds the condition number, so that on data without noise
// the search does not wander into rounding error.
const noiseFloor = 1e-12

func (p *process) floor() float64 {
	if p.noise.State == covar.Fixed {
		return 0
	}
	return noiseFloor
}

// An evidence is log p(y) as a function of a process's parameters.
type evidence interface {
	// value is −Inf where the kernel's matrix cannot be factorised.
	value(ctx context.Context) float64
	// differentiate adds the derivative by the log of each of params. It may be
	// called once after value.
	differentiate(gradient []float64)
	// posterior may be called instead.
	posterior() Posterior
}

// A Posterior has the mean Σ Weights[j]·k(Centres[j], ·).
type Posterior struct {
	Centres linalg.Matrix
	Weights []float64
	Noise   float64
	// Root is the Cholesky factor of K + Noise·I, or with inducing points of their
	// whitened values' precision.
	Root linalg.Matrix
	// Unexplained is the prior variance at a row, on average, that the inducing
	// points do not account for.
	Unexplained float64
}

// exact is log N(y; 0, K + σ²I). With α = (K + σ²I)⁻¹y, its derivative by K is
// ½(ααᵀ − (K + σ²I)⁻¹). See Rasmussen and Williams (2006), chapter 5.
type exact struct {
	*process
	x        linalg.Matrix
	tiles    []linalg.Matrix
	y, alpha []float64

	root            linalg.Matrix
	variance, scale float64
}

func newExact(p *process, x linalg.Matrix, y []float64, work linalg.Matrix) *exact {
	return &exact{process: p, x: x, tiles: linalg.Tiles(x), y: y, alpha: make([]float64, len(y)), root: work}
}

func (e *exact) value(context.Context) float64 {
	e.kernel.Upper(e.root, e.x, e.tiles)
	e.variance = e.noise.Value + e.floor()*trace(e.root)
	e.root.AddDiagonal(e.variance)
	liftTiny(e.root)
	if !linalg.Cholesky(e.root) {
		return math.Inf(-1)
	}
	copy(e.alpha, e.y)
	linalg.SolveUtVec(e.root, e.alpha)
	n, misfit := float64(len(e.y)), simd.Dot(e.alpha, e.alpha)
	linalg.SolveUVec(e.root, e.alpha)
	if e.scale = 1; e.profile && misfit > 0 {
		e.scale = misfit / n
	}
	return -(n*math.Log(2*math.Pi*e.scale) + linalg.LogDet(e.root) + misfit/e.scale) / 2
}

// liftTiny raises the cells of the upper triangle by a share of the diagonal far
// below rounding error. Products of smaller cells would be subnormal, which some
// processors take a hundred times longer over.
func liftTiny(k linalg.Matrix) {
	least := math.Inf(1)
	for i := range k.Rows {
		least = min(least, k.At(i, i))
	}
	for i := range k.Rows {
		row := k.Row(i)[i:]
		simd.Affine(row, 1, row, 1e-40*least)
	}
}

func (e *exact) differentiate(gradient []float64) {
	w := e.root
	linalg.CholeskyInvert(w)
	for i, a := range e.alpha {
		row := w.Row(i)[i:]
		simd.Affine(row, -1, row, 0)
		simd.Axpy(row, a/e.scale, e.alpha[i:])
	}
	total := trace(w)
	gradient[len(gradient)-1] += total / 2 * e.noise.Value
	w.AddDiagonal(e.floor() * total)
	e.kernel.DifferentiateUpper(gradient, w, e.x, e.tiles)
}

func (e *exact) posterior() Posterior {
	return Posterior{Centres: e.x.Clone(), Weights: e.alpha, Noise: e.variance, Root: e.root}
}

func trace(m linalg.Matrix) float64 {
	var sum float64
	for i := range m.Rows {
		sum += m.At(i, i)
	}
	return sum
}

// jitter raises the diagonal of the inducing points' kernel matrix by this share.
const jitter = 1e-9

// Factor returns the Cholesky factor of the kernel's matrix on x with noise
// added to the diagonal, or false if it is singular.
func Factor(k *covar.Evaluator, x linalg.Matrix, noise float64) (linalg.Matrix, bool) {
	u := linalg.New(x.Rows, x.Rows)
	k.Upper(u, x, linalg.Tiles(x))
	u.AddDiagonal(noise)
	liftTiny(u)
	return u, linalg.Cholesky(u)
}

// FactorInducing is Factor for inducing points, which have no noise.
func FactorInducing(k *covar.Evaluator, z linalg.Matrix) (linalg.Matrix, bool) {
	u := linalg.New(z.Rows, z.Rows)
	k.Upper(u, z, linalg.Tiles(z))
	for i := range u.Rows {
		u.Set(i, i, u.At(i, i)*(1+jitter))
	}
	liftTiny(u)
	return u, linalg.Cholesky(u)
}
