package variational

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// A pair is a step of the search, and how far the gradient fell over it.
type pair struct{ s, y []float64 }

// A shear is the matrix I + UᵀV, where U and V have few rows.
type shear struct{ u, v linalg.Matrix }

func newShear(rank, dim int) shear {
	empty := func() linalg.Matrix { return linalg.Wrap(0, dim, make([]float64, 0, rank*dim)) }
	return shear{empty(), empty()}
}

func (m *shear) add(u, v []float64) {
	m.u, m.v = linalg.Wrap(m.u.Rows+1, len(u), append(m.u.Data, u...)), linalg.Wrap(m.v.Rows+1, len(v), append(m.v.Data, v...))
}

func (m shear) transposed() shear { return shear{m.v, m.u} }

// apply multiplies a vector by the matrix, and returns it.
func (m shear) apply(x []float64) []float64 {
	if m.u.Rows > 0 {
		along := make([]float64, m.u.Rows)
		linalg.AddAx(along, m.v, x)
		linalg.AddAtx(x, m.u, along)
	}
	return x
}

// applyToRows multiplies each row of xs by the matrix.
func (m shear) applyToRows(xs linalg.Matrix) {
	const block = 24 // rows, which stay in the cache
	across, along := m.v.Transposed(), linalg.New(block, m.u.Rows)
	for i := 0; i < xs.Rows; i += block {
		rows := xs.RowRange(i, min(i+block, xs.Rows))
		clear(along.Data)
		linalg.AddAB(along.RowRange(0, rows.Rows), 1, rows, across)
		linalg.AddAB(rows, 1, along.RowRange(0, rows.Rows), m.u)
	}
}

// A secant is the normal whose covariance is L-BFGS's inverse Hessian. Each BFGS
// update multiplies a root of it by I − p qᵀ (Brodlie, Gourlay and Greenstadt
// 1973), so a draw costs the dimension times the history.
type secant struct {
	mean, scale      []float64
	product, inverse shear // of those factors
	logDet           float64
}

// newSecant returns the normal at a point with the given gradient of the log density.
func newSecant(x, gradient, diagonal []float64, pairs []pair) *secant {
	dim := len(x)
	n := &secant{scale: make([]float64, dim), product: newShear(len(pairs), dim), inverse: newShear(len(pairs), dim)}
	for i, v := range diagonal {
		n.scale[i] = math.Sqrt(v)
		n.logDet += math.Log(v) / 2
	}
	p, q, back := make([]float64, dim), make([]float64, dim), make([]float64, dim)
	for _, step := range pairs {
		copy(back, step.s)
		floats.DivTo(q, n.inverse.apply(back), diagonal)
		curvature, sy := simd.Dot(back, q), simd.Dot(step.s, step.y)
		det := math.Sqrt(curvature / sy)                                   // 1 − qᵀp
		simd.AddScaled(q, step.y, -1/det, n.inverse.transposed().apply(q)) // of the precision times s
		floats.Scale(1/(sy*det), back)
		n.inverse.add(back, q)
		n.product.add(floats.ScaleTo(p, -1/sy, step.s), n.product.transposed().apply(q))
		n.logDet += math.Log(det)
	}
	// The mean is a Newton step from x.
	n.mean = n.product.transposed().apply(slices.Clone(gradient))
	floats.Mul(n.mean, diagonal)
	floats.Add(n.product.apply(n.mean), x)
	return n
}

func (n *secant) logVolume() float64 { return n.logDet }

func (n *secant) colour(zs linalg.Matrix) {
	for i := range zs.Rows {
		simd.Mul(zs.Row(i), zs.Row(i), n.scale)
	}
	n.product.applyToRows(zs)
	for i := range zs.Rows {
		simd.Axpy(zs.Row(i), 1, n.mean)
	}
}

// axes returns a root of the covariance, as the row that each standard normal adds to the mean.
func (n *secant) axes() linalg.Matrix {
	rows := linalg.New(len(n.mean), len(n.mean))
	for i, s := range n.scale {
		rows.Set(i, i, s)
	}
	n.product.applyToRows(rows)
	return rows
}

// standardise undoes colour.
func (n *secant) standardise(xs linalg.Matrix) {
	for i := range xs.Rows {
		simd.Axpy(xs.Row(i), -1, n.mean)
	}
	n.inverse.applyToRows(xs)
	for i := range xs.Rows {
		floats.Div(xs.Row(i), n.scale)
	}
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
