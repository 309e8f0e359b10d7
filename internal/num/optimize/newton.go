package optimize

import (
	"context"
	"math"
	"slices"

	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// Hessian returns the second derivatives of f at x, by central differences of
// its gradient. Each coordinate's step is fitted to its curvature, so their
// scales do not matter. A row is NaN if f is not finite on both sides of x.
func Hessian(ctx context.Context, f Func, x []float64) (linalg.Matrix, error) {
	n := len(x)
	h := linalg.New(n, n)
	at, below := slices.Clone(x), make([]float64, n)
	for i := range x {
		if err := ctx.Err(); err != nil {
			return h, err
		}
		row, step := h.Row(i), 1e-5*max(math.Abs(x[i]), 1)
		for range 8 {
			upper, lower := x[i]+step, x[i]-step
			at[i] = upper
			sum := f(row, at)
			at[i] = lower
			if sum += f(below, at); !finite.Is(sum) {
				simd.Fill(row, math.NaN())
				step /= 100
				continue
			}
			simd.Axpy(row, -1, below)
			simd.Affine(row, 1/(upper-lower), row, 0)
			// The cap is for a flat function, whose curvature gives no scale.
			ideal := min(max(3e-4/math.Sqrt(math.Abs(row[i])), 1e-13*math.Abs(x[i])), 100*step)
			if row[i] == 0 || ideal > step/8 && ideal < step*8 {
				break
			}
			step = ideal
		}
		at[i] = x[i]
	}
	for i := range n {
		for j := range i {
			mean := (h.Row(i)[j] + h.Row(j)[i]) / 2
			h.Row(i)[j], h.Row(j)[i] = mean, mean
		}
	}
	return h, nil
}

// Differenced gives a function a gradient by central differences.
func Differenced(value func(x []float64) float64) Func {
	return func(grad, x []float64) float64 {
		centre := value(x)
		for i := 0; i < len(x) && finite.Is(centre); i++ {
			was, step := x[i], 1e-5*max(math.Abs(x[i]), 1)
			for range 6 {
				upper, lower := was+step, was-step
				x[i] = upper
				above := value(x)
				x[i] = lower
				below := value(x)
				grad[i] = (above - below) / (upper - lower)
				// A step that spans much of the curve is too long.
				if math.Abs(above+below-2*centre) <= 1e-5+1e-12*math.Abs(centre) || step < 1e-11*math.Abs(was) {
					break
				}
				step /= 20
			}
			x[i] = was
		}
		return centre
	}
}

// A Basin is the quadratic that a function follows about its minimum.
type Basin struct {
	Value float64
	// Factor is the upper Cholesky factor of the Hessian, if Strict.
	Factor linalg.Matrix
	Strict bool // the Hessian is positive definite
	// Gap is how much lower the quadratic's own minimum is, if Strict.
	Gap float64
}

// Polish takes Newton steps from an x near a minimum of f, which finishes what
// L-BFGS cannot on a badly scaled function.
func Polish(ctx context.Context, f Func, x []float64) (Basin, error) {
	const steps = 100
	l := newLine(f, x)
	step, change := make([]float64, len(x)), make([]float64, len(x))
	for i := 0; ; i++ {
		h, err := Hessian(ctx, f, x)
		if err != nil {
			return Basin{}, err
		}
		b := Basin{Value: l.value, Factor: linalg.New(len(x), len(x))}
		b.Strict = factor(b.Factor, h, 0)
		// Away from a minimum, damping makes the step a descent.
		ok := b.Strict
		for damping := 1e-6; !ok && damping < 1e4; damping *= 30 {
			ok = factor(b.Factor, h, damping)
		}
		if !ok {
			return b, nil
		}
		simd.Affine(l.direction, -1, l.grad, 0)
		linalg.CholeskySolveVec(b.Factor, l.direction)
		b.Gap = -simd.Dot(l.direction, l.grad) / 2
		if b.Gap < 1e-18 || i == steps || !l.search(step, change) || b.Gap < 1e-12 {
			return b, nil
		}
	}
}

func factor(dst, h linalg.Matrix, damping float64) bool {
	for i := range h.Rows {
		copy(dst.Row(i), h.Row(i))
		dst.Row(i)[i] += damping * math.Abs(h.Row(i)[i])
		if !finite.All(h.Row(i)) {
			return false
		}
	}
	return linalg.Cholesky(dst)
}
