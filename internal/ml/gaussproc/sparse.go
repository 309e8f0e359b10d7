package gaussproc

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/internal/ml/covar"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// sparse is the lower bound of Titsias (2009) on the evidence, for inducing
// points z. With UᵀU = k(z, z), A = U⁻ᵀk(z, x) and Q = AᵀA, it is
//
//	log N(y; 0, Q + σ²I) − tr(K − Q)/2σ²
//
// The rows pass a few tiles at a time, so memory does not grow with their number.
type sparse struct {
	*process
	x, z  linalg.Matrix
	tiles []linalg.Matrix
	y     []float64

	u, gram, root linalg.Matrix // U, AAᵀ, and the factor of B = I + AAᵀ/σ²
	beta, weights []float64     // B⁻¹Ay/σ² and U⁻¹β
	variance, gap float64       // σ² and tr(K − Q)
}

const tilesAtOnce = 4

// eachBlock calls f with k(z, x) and y for one run of rows after another.
func (s *sparse) eachBlock(ctx context.Context, f func(cross linalg.Matrix, tiles []linalg.Matrix, y []float64)) {
	memory, y := make([]float64, s.z.Rows*tilesAtOnce*linalg.TileSize), s.y
	for tiles := range slices.Chunk(s.tiles, tilesAtOnce) {
		if ctx.Err() != nil {
			return
		}
		cross := linalg.Wrap(s.z.Rows, min(len(y), tilesAtOnce*linalg.TileSize), memory)
		s.kernel.Cross(cross, s.z, tiles)
		f(cross, tiles, y[:cross.Cols])
		y = y[cross.Cols:]
	}
}

func (s *sparse) value(ctx context.Context) float64 {
	m, n := s.z.Rows, float64(len(s.y))
	var ok bool
	if s.u, ok = FactorInducing(s.kernel, s.z); !ok {
		return math.Inf(-1)
	}
	s.gram, s.beta = linalg.New(m, m), make([]float64, m)
	s.eachBlock(ctx, func(a linalg.Matrix, _ []linalg.Matrix, y []float64) {
		linalg.SolveUt(s.u, a)
		linalg.AddAAt(s.gram, 1, a)
		linalg.AddAx(s.beta, a, y)
	})
	var prior float64
	for i := range s.x.Rows {
		prior += s.kernel.Self(s.x.Row(i))
	}
	s.variance, s.gap = s.noise.Value+s.floor()*prior, prior-trace(s.gram)

	s.root = linalg.New(m, m)
	simd.Affine(s.root.Data, 1/s.variance, s.gram.Data, 0)
	if s.root.AddDiagonal(1); !linalg.Cholesky(s.root) {
		return math.Inf(-1)
	}
	simd.Affine(s.beta, 1/s.variance, s.beta, 0)
	linalg.SolveUtVec(s.root, s.beta)
	explained := simd.Dot(s.beta, s.beta)
	linalg.SolveUVec(s.root, s.beta)
	s.weights = slices.Clone(s.beta)
	linalg.SolveUVec(s.u, s.weights)
	return -(n*math.Log(2*math.Pi*s.variance) + linalg.LogDet(s.root) + (simd.Dot(s.y, s.y)+s.gap)/s.variance - explained) / 2
}

// differentiate uses, with the residuals r and E = I − B⁻¹,
//
//	∂/∂k(z, x) = (U⁻¹EU⁻ᵀ·k(z, x) + weights·rᵀ)/σ²
//	∂/∂k(z, z) = ½ U⁻¹(E − ββᵀ − AAᵀ/σ²)U⁻ᵀ
func (s *sparse) differentiate(gradient []float64) {
	m, n, e := s.z.Rows, float64(len(s.y)), s.root
	linalg.CholeskyInvert(e)
	simd.Affine(e.Data, -1, e.Data, 0)
	e.AddDiagonal(1)
	effective := trace(e)

	own := s.gram
	simd.AddScaled(own.Data, e.Data, -1/s.variance, own.Data)
	linalg.AddAtA(own, -1, linalg.Wrap(1, m, s.beta))
	own = s.unwhiten(own)
	for i := range m {
		own.Set(i, i, own.At(i, i)*(1+jitter))
	}
	s.kernel.DifferentiateUpper(gradient, own, s.z, linalg.Tiles(s.z))

	e = s.unwhiten(e)
	var misfit float64
	memory := make([]float64, (m+1)*tilesAtOnce*linalg.TileSize)
	s.eachBlock(context.Background(), func(cross linalg.Matrix, tiles []linalg.Matrix, y []float64) {
		clear(memory)
		w, residuals := linalg.Wrap(m, len(y), memory[len(y):]), memory[:len(y)]
		linalg.AddAtx(residuals, cross, s.weights)
		simd.AddScaled(residuals, y, -1, residuals)
		misfit += simd.Dot(residuals, residuals)
		linalg.AddAB(w, 1/s.variance, e, cross)
		linalg.AddAB(w, 1/s.variance, linalg.Wrap(m, 1, s.weights), linalg.Wrap(1, len(y), residuals))
		s.kernel.DifferentiateCross(gradient, w, s.z, tiles)
	})

	byVariance := (effective - n + (misfit+s.gap)/s.variance) / (2 * s.variance)
	gradient[len(gradient)-1] += byVariance * s.noise.Value
	bySelf := []float64{s.floor()*byVariance - 1/(2*s.variance)}
	for i := range s.x.Rows {
		s.kernel.Self(s.x.Row(i))
		s.kernel.Differentiate(gradient, bySelf)
	}
}

// unwhiten returns U⁻¹·M·U⁻ᵀ for a symmetric M, which it spoils.
func (s *sparse) unwhiten(m linalg.Matrix) linalg.Matrix {
	linalg.SolveU(s.u, m)
	m = m.Transposed()
	linalg.SolveU(s.u, m)
	return m
}

func (s *sparse) posterior() Posterior {
	return Posterior{Centres: s.z, Weights: s.weights, Noise: s.variance, Root: s.root, Unexplained: s.gap / float64(len(s.y))}
}

// chooseInducing takes, m times, the row of x whose value is least certain given
// those already taken, and stops early if all are certain. This is the pivoted
// Cholesky factorisation; see Burt, Rasmussen and van der Wilk (2020).
func chooseInducing(k *covar.Evaluator, x linalg.Matrix, m int) linalg.Matrix {
	m = min(m, x.Rows)
	tiles, left := linalg.Tiles(x), make([]float64, x.Rows)
	for i := range left {
		left[i] = k.Self(x.Row(i))
	}
	negligible := 10 * jitter * slices.Max(left)
	z, factor := linalg.New(m, x.Cols), linalg.New(m, x.Rows)
	for j := range m {
		pivot := floats.MaxIdx(left)
		if j > 0 && !(left[pivot] > negligible) {
			return z.RowRange(0, j)
		}
		copy(z.Row(j), x.Row(pivot))
		next, row := factor.RowRange(j, j+1), factor.Row(j)
		k.Cross(next, z.RowRange(j, j+1), tiles)
		linalg.AddAtB(next, -1, factor.Slice(0, j, pivot, pivot+1), factor.RowRange(0, j))
		simd.Affine(row, 1/math.Sqrt(left[pivot]), row, 0)
		for i, v := range row {
			left[i] -= v * v
		}
	}
	return z
}
