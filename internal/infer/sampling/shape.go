package sampling

import (
	"math"

	"github.com/occam-bayes/occam/internal/ml/standard"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// A Shape is a covariance matrix D·UᵀU·D, with D diagonal, and a centre.
type Shape struct {
	Mean, Scale []float64
	factor      linalg.Matrix // U, or empty for the identity
}

// maxDenseShape is the most dimensions of a shape that has correlations.
const maxDenseShape = 200

// DiagonalShape returns the shape with standard deviations factor × scale.
func DiagonalShape(scale []float64, factor float64) *Shape {
	s := &Shape{Mean: make([]float64, len(scale)), Scale: make([]float64, len(scale))}
	simd.Affine(s.Scale, factor, scale, 0)
	return s
}

// FitShape returns the shape of some points, which it overwrites, given how many
// independent ones they are worth. If few, it leans on the previous shape.
func FitShape(points linalg.Matrix, worth float64, previous *Shape) *Shape {
	dim, scaler := points.Cols, standard.NewScaler(points.Dense())
	s := &Shape{Mean: scaler.Mean, Scale: scaler.SD}
	for i, sd := range s.Scale {
		if !(sd > 0 && sd < 1e100) {
			s.Scale[i] = previous.Scale[i] / 2
		}
	}
	if dim == 1 || dim > maxDenseShape {
		return s
	}
	for i := range points.Rows {
		simd.Axpy(points.Row(i), -1, s.Mean)
		simd.Div(points.Row(i), points.Row(i), s.Scale)
	}
	trust := worth / (worth + float64(dim)/2)
	s.factor = linalg.New(dim, dim)
	if previous.factor.Rows > 0 {
		linalg.AddAtA(s.factor, 1-trust, previous.factor)
	} else {
		s.factor.AddDiagonal(1 - trust)
	}
	if linalg.AddAtA(s.factor, trust/float64(points.Rows), points); !linalg.Cholesky(s.factor) {
		s.factor = linalg.Matrix{}
	}
	return s
}

// Stretch stores in dst the offset from the centre that is z in standard units.
func (s *Shape) Stretch(dst, z []float64) {
	if copy(dst, z); s.factor.Rows > 0 {
		clear(dst)
		linalg.AddAtx(dst, s.factor, z)
	}
	simd.Mul(dst, dst, s.Scale)
}

// Slope stores in dst a gradient g in standard units. It overwrites g.
func (s *Shape) Slope(dst, g []float64) {
	simd.Mul(g, g, s.Scale)
	if copy(dst, g); s.factor.Rows > 0 {
		clear(dst)
		linalg.AddAx(dst, s.factor, g)
	}
}

// Standardise stores in z the point x in standard units from the centre.
func (s *Shape) Standardise(z, x []float64) {
	simd.AddScaled(z, x, -1, s.Mean)
	if simd.Div(z, z, s.Scale); s.factor.Rows > 0 {
		linalg.SolveUtVec(s.factor, z)
	}
}

// LogVolume is half the log determinant of the covariance.
func (s *Shape) LogVolume() (sum float64) {
	for _, sd := range s.Scale {
		sum += math.Log(sd)
	}
	if s.factor.Rows > 0 {
		sum += linalg.LogDet(s.factor) / 2
	}
	return sum
}
