package variational

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/internal/infer/sampling"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/optimize"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// balanced returns n standard normal rows, in opposite pairs and with a mean square
// of 1 in each column. They give the bound of an exact fit with no error.
func balanced(n, dim int, rng *rand.Rand) linalg.Matrix {
	zs, squares := linalg.New(n, dim), make([]float64, dim)
	for i := range n {
		if z := zs.Row(i); i%2 == 0 {
			fillNormal(z, rng)
		} else {
			floats.ScaleTo(z, -1, zs.Row(i-1))
		}
		simd.MulAdd(squares, zs.Row(i), zs.Row(i), squares)
	}
	for j, sum := range squares {
		squares[j] = math.Sqrt(float64(n) / sum)
	}
	for i := range n {
		floats.Mul(zs.Row(i), squares)
	}
	return zs
}

// improved returns a path's normal, or a better one if it is not close already.
func (f find) improved(ctx context.Context, eval *sampling.Evaluator, rng *rand.Rand) *secant {
	const closeEnough, draws, mostCurved = 0.2, 16, 60
	n, dim := f.secant, len(f.mean)
	if f.spread < closeEnough {
		return n
	}
	zs := balanced(draws, dim, rng)
	if dim <= mostCurved {
		if curved := n.curved(eval); curved != nil {
			before, _ := elbo(n, eval, zs)
			if bound, spread := elbo(curved, eval, zs); bound > before && spread < closeEnough {
				return curved
			} else if bound > before {
				n = curved
			}
		}
	}
	return n.polish(ctx, eval, zs)
}

// curved returns the normal with the density's curvature over a standard deviation
// of n in every direction, which a path has seen only along its steps. It may be nil.
func (n *secant) curved(eval *sampling.Evaluator) *secant {
	dim := len(n.mean)
	steps, falls, curvature := n.axes(), linalg.New(dim, dim), linalg.New(dim, dim)
	x, gradient, average := make([]float64, dim), make([]float64, dim), make([]float64, dim)
	for i := range dim {
		for _, side := range []float64{-1, 1} {
			if simd.AddScaled(x, n.mean, side, steps.Row(i)); !finite.Is(eval.Try(gradient, x)) {
				return nil
			}
			simd.Axpy(falls.Row(i), -side/2, gradient)
			simd.Axpy(average, 0.5/float64(dim), gradient)
		}
	}
	linalg.AddABt(curvature, 0.5, steps, falls)
	if linalg.AddABt(curvature, 0.5, falls, steps); !linalg.Cholesky(curvature) {
		return nil
	}
	// After conjugate steps, BFGS has the whole curvature.
	linalg.SolveUt(curvature, steps)
	linalg.SolveUt(curvature, falls)
	pairs, variances := make([]pair, dim), make([]float64, dim)
	for i := range pairs {
		pairs[i] = pair{steps.Row(i), falls.Row(i)}
		simd.MulAdd(variances, steps.Row(i), steps.Row(i), variances)
	}
	return newSecant(n.mean, average, variances, pairs)
}

// moved returns the normal after a change: a shift in its own standard deviations,
// and then the logs of factors on its scales.
func (n *secant) moved(change []float64) *secant {
	dim, next := len(n.mean), *n
	next.mean, next.scale = make([]float64, dim), make([]float64, dim)
	floats.Add(n.product.apply(floats.MulTo(next.mean, change[:dim], n.scale)), n.mean)
	simd.Exp(next.scale, change[dim:])
	floats.Mul(next.scale, n.scale)
	next.logDet += simd.Sum(change[dim:])
	return &next
}

// polish moves and rescales a normal to raise its bound on fixed draws (Giordano, Ingram
// and Broderick 2024, arXiv:2304.05527). A path heads for the mode, which may lie far from the mass.
func (n *secant) polish(ctx context.Context, eval *sampling.Evaluator, zs linalg.Matrix) *secant {
	const steps = 50
	dim, share := len(n.mean), 1/float64(zs.Rows)
	xs, slopes := linalg.New(zs.Rows, dim), linalg.New(zs.Rows, dim)
	loss := func(grad, change []float64) float64 {
		q := n.moved(change)
		xs.Copy(zs)
		q.colour(xs)
		bound := q.logDet
		for i := 0; i < xs.Rows && finite.Is(bound); i++ {
			bound += share * eval.Try(slopes.Row(i), xs.Row(i))
		}
		n.product.transposed().applyToRows(slopes)
		clear(grad)
		shift, stretch := grad[:dim], grad[dim:]
		for i := range zs.Rows {
			floats.Scale(-share, slopes.Row(i))
			simd.MulAdd(shift, slopes.Row(i), n.scale, shift)
			simd.MulAdd(stretch, slopes.Row(i), zs.Row(i), stretch)
		}
		floats.Mul(stretch, q.scale)
		floats.AddConst(-1, stretch)
		return -bound
	}
	change, before := make([]float64, 2*dim), math.Inf(1)
	// After a failure the change is still the best so far, and the caller asks eval for the cause.
	_, _ = optimize.LBFGS{MaxIterations: steps, Observe: func(_ []float64, value float64) bool {
		gain := before - value
		before = value
		return gain > 0.02+0.002*float64(dim)
	}}.Minimize(ctx, loss, change)
	return n.moved(change)
}
