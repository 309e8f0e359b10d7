package svm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/ml/covar"
	"github.com/occam-bayes/occam/internal/ml/merit"
	"github.com/occam-bayes/occam/internal/ml/partition"
	"github.com/occam-bayes/occam/internal/ml/vet"
	"github.com/occam-bayes/occam/internal/ml/weighting"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/linalg"
)

// A Regression predicts Σ Weights[i]·Kernel(Vectors[i], x) + Bias.
type Regression struct {
	Machine
	Epsilon float64   `json:"epsilon"`
	Weights []float64 `json:"weights"`
	Bias    float64   `json:"bias"`
}

// Regress minimises ‖f‖²/2 + C·Σ max(0, |yᵢ − f(xᵢ) − bias| − Epsilon).
func Regress(ctx context.Context, x mat.Matrix, y []float64, s Settings) (*Regression, error) {
	d, err := vet.Regression(x, y)
	if err != nil {
		return nil, err
	}
	if err := vet.Weights(s.Weights, len(y)); err != nil {
		return nil, err
	}
	unit := cmp.Or(stat.PopStdDev(y, s.Weights), 1)
	m := &Regression{Epsilon: *cmp.Or(s.Epsilon, new(unit/10))}
	switch {
	case len(y) < 2 || math.IsInf(unit, 0):
		return nil, errors.New("regression needs at least two rows, and a response whose square does not overflow")
	case s.Probabilities:
		return nil, errors.New("probabilities are for classes, and the response is a number; leave them out")
	case math.IsInf(s.C, 1):
		return nil, errors.New("a hard margin is for classes, and the response is a number; give a finite c")
	case m.Epsilon < 0 || !finite.Is(m.Epsilon):
		return nil, fmt.Errorf("epsilon is %g; give a finite number, 0 or more", m.Epsilon)
	}
	p, err := m.setUp(ctx, s, problem{epsilon: m.Epsilon, regression: true}, tuning{d, make([]int, len(y)), unit,
		func(p problem, f partition.Fold) (float64, error) {
			predicted, err := p.holdOut(ctx, d, y, s.Weights, f, coarse*unit)
			weights := subset.Pick(s.Weights, f.Test)
			return merit.WeightedMSE(subset.Pick(y, f.Test), predicted, weights) * weighting.TotalWeight(weights, len(f.Test)), err
		}})
	if err != nil {
		return nil, err
	}
	found, err := p.solve(ctx, linalg.Of(d), y, s.Weights, tolerance(len(y))*unit)
	if err != nil {
		return nil, err
	}
	m.add(found)
	m.Support, m.Weights = found.support()
	m.Bias = found.bias
	for i, b := range found.beta {
		if math.Abs(b) == m.C*weighting.Weight(s.Weights, i) {
			m.AtBound++
		}
	}
	if m.Support == nil {
		m.Warnings = append(m.Warnings, "every response is within epsilon of one value, so the fit is a constant; lower epsilon")
	} else {
		m.Vectors = subset.Rows(d, m.Support)
	}
	return m, nil
}

// Predict returns the function's value at each row of x.
func (m *Regression) Predict(x mat.Matrix) ([]float64, error) {
	if m.Vectors != nil {
		values, err := covar.Expansion(m.Kernel.String(), m.Vectors, m.Weights, x)
		floats.AddConst(m.Bias, values)
		return values, err
	}
	d, err := vet.Matrix(x)
	if err != nil {
		return nil, err
	}
	values := make([]float64, d.RawMatrix().Rows)
	floats.AddConst(m.Bias, values)
	return values, nil
}

// Fits reports whether the parts of m, which may come from a file, agree with
// each other and with rows of so many columns.
func (m *Regression) Fits(columns int) bool {
	return m.Vectors == nil && len(m.Weights) == 0 || covar.Fits(m.Kernel.String(), m.Vectors, len(m.Weights), columns)
}

func (s solution) support() (rows []int, weights []float64) {
	for i, b := range s.beta {
		if b != 0 {
			rows, weights = append(rows, i), append(weights, b)
		}
	}
	return rows, weights
}

// holdOut fits the fold's training rows and returns the function at the others.
func (p problem) holdOut(ctx context.Context, x *mat.Dense, y, weights []float64, f partition.Fold, tolerance float64) ([]float64, error) {
	values, train := make([]float64, len(f.Test)), subset.Pick(y, f.Train)
	if floats.Min(train) == floats.Max(train) {
		floats.AddConst(train[0], values)
		return values, nil
	}
	s, err := p.solve(ctx, linalg.Of(subset.Rows(x, f.Train)), train, subset.Pick(weights, f.Train), tolerance)
	floats.AddConst(s.bias, values)
	if rows, weights := s.support(); rows != nil && err == nil {
		p.kernel.Expand(values, linalg.Tiles(linalg.Of(subset.Rows(x, f.Test))), linalg.Of(subset.Rows(x, subset.Pick(f.Train, rows))), weights)
	}
	return values, err
}
