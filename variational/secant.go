package variational

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/internal/num/simd"
)

// A pair is a step of the search, and how far the gradient fell over it.
type pair struct{ s, y []float64 }

// A secant is the normal whose covariance is L-BFGS's inverse Hessian. Each BFGS
// update multiplies a root of it by I − p qᵀ (Brodlie, Gourlay and Greenstadt
// 1973), so a draw costs the dimension times the history.
type secant struct {
	mean, scale []float64
	factors     []factor
	logDet      float64
}

type factor struct {
	p, q []float64
	det  float64 // 1 − qᵀp
}

// newSecant returns the normal at a point with the given gradient of the log density.
func newSecant(x, gradient, diagonal []float64, pairs []pair) *secant {
	n := &secant{scale: make([]float64, len(x))}
	for i, v := range diagonal {
		n.scale[i] = math.Sqrt(v)
		n.logDet += math.Log(v) / 2
	}
	for _, step := range pairs {
		q := slices.Clone(step.s)
		n.standardise(q)
		curvature, sy := simd.Dot(q, q), simd.Dot(step.s, step.y)
		floats.Div(q, n.scale)
		for _, f := range n.factors { // q becomes the precision times s
			simd.Axpy(q, simd.Dot(f.p, q)/f.det, f.q)
		}
		simd.AddScaled(q, step.y, -math.Sqrt(sy/curvature), q)
		f := factor{floats.ScaleTo(make([]float64, len(x)), 1/sy, step.s), q, math.Sqrt(curvature / sy)}
		n.factors, n.logDet = append(n.factors, f), n.logDet+math.Log(f.det)
	}
	// The mean is a Newton step from x.
	z := slices.Clone(gradient)
	for _, f := range slices.Backward(n.factors) {
		simd.Axpy(z, -simd.Dot(f.p, z), f.q)
	}
	floats.Mul(z, n.scale)
	n.mean = x
	n.colour(z, z)
	n.mean = z
	return n
}

func (n *secant) logVolume() float64 { return n.logDet }

func (n *secant) colour(x, z []float64) {
	simd.Mul(x, z, n.scale)
	for _, f := range n.factors {
		simd.Axpy(x, -simd.Dot(f.q, x), f.p)
	}
	simd.Axpy(x, 1, n.mean)
}

// standardise turns a distance from the mean into standard normals.
func (n *secant) standardise(v []float64) {
	for _, f := range slices.Backward(n.factors) {
		simd.Axpy(v, simd.Dot(f.q, v)/f.det, f.p)
	}
	floats.Div(v, n.scale)
}

// updateDiagonal learns the diagonal from which the updates start (Gilbert and Lemaréchal 1989, equation 4.9).
func updateDiagonal(diagonal []float64, step pair) {
	a, b, c := 0.0, simd.Dot(step.s, step.y), 0.0
	for i, d := range diagonal {
		a, c = a+d*step.y[i]*step.y[i], c+step.s[i]*step.s[i]/d
	}
	for i, d := range diagonal {
		if precision := a/(b*d)*(1-step.s[i]*step.s[i]/(c*d)) + step.y[i]*step.y[i]/b; precision > 1e-200 && precision < 1e200 {
			diagonal[i] = 1 / precision
		}
	}
}
