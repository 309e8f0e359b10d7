// Package linear fits models that are linear in their coefficients: least
// squares, ridge, the lasso and elastic net, generalised linear models, softmax
// regression and Bayesian basis regression.
//
// A design has a row for each observation and no column of ones: the intercept
// is added, and never penalised, unless the settings leave it out. No function
// scales the columns or changes its input.
package linear

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/ml/standard"
	"github.com/occam-bayes/occam/internal/ml/vet"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/simd"
)

var (
	// ErrCollinear is wrapped by the error for columns that an unpenalised fit
	// cannot tell apart.
	ErrCollinear = errors.New("exactly collinear")
	// ErrSeparation is wrapped by the error for classes that the columns divide
	// perfectly, so that the likelihood has no maximum.
	ErrSeparation = errors.New("perfect separation")
)

// Coefficients define the linear function Intercept + Slopes·x.
type Coefficients struct {
	Intercept float64   `json:"intercept"`
	Slopes    []float64 `json:"slopes"`
}

// Linear returns the function's value at each row of x.
func (c Coefficients) Linear(x mat.Matrix) ([]float64, error) {
	d, err := inputs(x, len(c.Slopes))
	if err != nil {
		return nil, err
	}
	return c.at(d), nil
}

func (c Coefficients) at(x *mat.Dense) []float64 {
	values := make([]float64, x.RawMatrix().Rows)
	for i := range values {
		values[i] = c.Intercept + simd.Dot(c.Slopes, x.RawRowView(i))
	}
	return values
}

// Uncertainty is the covariance of estimated coefficients, in a form that keeps
// its precision: the linear function at x has variance ‖(1, x − Centre)·Root‖².
type Uncertainty struct {
	Centre []float64  `json:"centre"`
	Root   *mat.Dense `json:"root"`
}

// SD returns the standard error of the linear function at each row of x.
func (u Uncertainty) SD(x mat.Matrix) ([]float64, error) {
	d, err := inputs(x, len(u.Centre))
	if err != nil {
		return nil, err
	}
	root := u.Root.RawMatrix()
	sd := make([]float64, d.RawMatrix().Rows)
	row, sum := make([]float64, len(u.Centre)), make([]float64, root.Cols)
	for i := range sd {
		simd.AddScaled(row, d.RawRowView(i), -1, u.Centre)
		copy(sum, root.Data)
		simd.MatVecStride(sum, root.Data[root.Stride:], root.Stride, row)
		sd[i] = math.Sqrt(simd.Dot(sum, sum))
	}
	return sd, nil
}

// Covariance returns the covariance of the intercept, first, and the slopes.
func (u Uncertainty) Covariance() *mat.SymDense {
	var c mat.SymDense
	c.SymOuterK(1, u.uncentred())
	return &c
}

// SE returns the standard error of each coefficient, which is NaN for one that
// was not estimated.
func (u Uncertainty) SE() Coefficients {
	root := u.uncentred()
	se := make([]float64, len(u.Centre)+1)
	for j := range se {
		se[j] = math.Sqrt(simd.Dot(root.RawRowView(j), root.RawRowView(j)))
		if se[j] == 0 {
			se[j] = math.NaN()
		}
	}
	return Coefficients{se[0], se[1:]}
}

func (u Uncertainty) uncentred() *mat.Dense {
	root := mat.DenseCopyOf(u.Root)
	for j, c := range u.Centre {
		simd.Axpy(root.RawRowView(0), -c, root.RawRowView(j+1))
	}
	return root
}

// A Report is what a fit has to say of itself. Each message names a cure.
type Report struct {
	Warnings []string // reasons for care
	Problems []string // reasons to distrust the fit, such as a solver that did not converge
}

// A Curve shows how a setting was chosen: the score of each value tried.
type Curve struct {
	Values []float64 `json:"values"`
	Scores []float64 `json:"scores"`
	// Evidence says that the scores are log evidences, of which the highest won.
	// Otherwise they are cross-validated mean squared errors.
	Evidence bool `json:"evidence"`
}

// design is vet.Matrix, but lets a dense matrix have no column: the model is
// then its intercept alone.
func design(x mat.Matrix) (*mat.Dense, error) {
	if d, ok := x.(*mat.Dense); ok && d != nil && d.RawMatrix().Rows > 0 && d.RawMatrix().Cols == 0 {
		return d, nil
	}
	return vet.Matrix(x)
}

func inputs(x mat.Matrix, p int) (*mat.Dense, error) {
	if d, err := design(x); err != nil || d.RawMatrix().Cols == p {
		return d, err
	}
	return vet.Inputs(x, p)
}

func checkPenalties(lambdas ...float64) error {
	for _, lambda := range lambdas {
		if lambda < 0 || !finite.Is(lambda) {
			return fmt.Errorf("lambda is %g; it must be a finite number, 0 or more", lambda)
		}
	}
	return nil
}

// means returns the column means, or zeros for a model without an intercept.
func means(x *mat.Dense, weights []float64, noIntercept bool) []float64 {
	if p := x.RawMatrix().Cols; noIntercept || p == 0 {
		return make([]float64, p)
	}
	return standard.WeightedMeans(x, weights)
}

func column(y []float64) *mat.Dense { return mat.NewDense(len(y), 1, y) }
