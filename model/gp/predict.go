package gp

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/base/memory"
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/ml/covar"
	"github.com/occam-bayes/occam/internal/ml/gaussproc"
	"github.com/occam-bayes/occam/internal/ml/vet"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// Predict returns the posterior mean at each row of x.
func (m *Model) Predict(x mat.Matrix) ([]float64, error) {
	mean, err := covar.Expansion(m.Kernel.String(), m.Centres, m.Weights, x)
	floats.AddConst(m.Level, mean)
	return mean, err
}

// A Prediction is the normal posterior at some rows.
type Prediction struct {
	Mean         []float64
	LatentSD     []float64 // of the function, without noise
	PredictiveSD []float64 // of a new observation, noise included
}

// Posterior is Predict with both kinds of uncertainty.
func (m *Model) Posterior(x mat.Matrix) (Prediction, error) {
	mean, rows, k, err := m.prepare(x)
	if err != nil {
		return Prediction{}, err
	}
	p := Prediction{mean, make([]float64, len(mean)), make([]float64, len(mean))}
	const block = 4 * linalg.TileSize
	for start := 0; start < rows.Rows; start += block {
		part := rows.RowRange(start, min(start+block, rows.Rows))
		lost, kept := make([]float64, part.Rows), make([]float64, part.Rows)
		m.condition(k, part, func(sign float64, a linalg.Matrix) {
			sum := kept
			if sign < 0 {
				sum = lost
			}
			for j := range a.Rows {
				simd.MulAdd(sum, a.Row(j), a.Row(j), sum)
			}
		})
		for i := range part.Rows {
			variance := max(0, k.Self(part.Row(i))-lost[i]) + kept[i]
			p.LatentSD[start+i], p.PredictiveSD[start+i] = math.Sqrt(variance), math.Sqrt(variance+m.Noise)
		}
	}
	if !finite.All(p.PredictiveSD) {
		return Prediction{}, covar.ErrOverflow
	}
	return p, nil
}

// Draw returns draws of the function from its posterior, one a row, at the rows
// of x taken together. They have no noise.
func (m *Model) Draw(x mat.Matrix, draws int, seed uint64) (*mat.Dense, error) {
	mean, rows, k, err := m.prepare(x)
	if err != nil {
		return nil, err
	}
	n := len(mean)
	if draws < 1 {
		return nil, fmt.Errorf("cannot make %d draws; ask for at least 1", draws)
	}
	size := float64(n) * (3*float64(n) + 2*float64(draws) + float64(len(m.Weights)))
	if err := memory.Afford(size, fmt.Sprintf("making %d draws at %d rows", draws, n), "draw at fewer rows"); err != nil {
		return nil, err
	}
	covariance := linalg.New(n, n)
	k.Upper(covariance, rows, linalg.Tiles(rows))
	m.condition(k, rows, func(sign float64, a linalg.Matrix) { linalg.AddAtA(covariance, sign, a) })
	// The covariance of near points is singular, so Cholesky's method would fail.
	var e linalg.Eigen
	if !e.Factorize(covariance) {
		return nil, covar.ErrOverflow
	}
	z, f, rng := linalg.New(draws, n), linalg.New(draws, n), seeded.Rand(seed, 0)
	for i := range draws {
		copy(f.Row(i), mean)
		for j, variance := range e.Values {
			z.Set(i, j, math.Sqrt(max(0, variance))*rng.NormFloat64())
		}
	}
	linalg.AddAB(f, 1, z, e.Vectors)
	return f.Dense(), nil
}

// condition calls add with each term sign·AᵀA by which the posterior covariance
// at the rows of x differs from the prior's.
func (m *Model) condition(k *covar.Evaluator, x linalg.Matrix, add func(sign float64, a linalg.Matrix)) {
	a := linalg.New(len(m.Weights), x.Rows)
	k.Cross(a, linalg.Of(m.Centres), linalg.Tiles(x))
	linalg.SolveUt(m.root, a)
	add(-1, a)
	if m.InducingRoot != nil {
		linalg.SolveUt(linalg.Of(m.InducingRoot), a)
		add(1, a)
	}
}

// prepare checks x, and the first time factorises the centres' covariance, which
// is too large to be worth saving.
func (m *Model) prepare(x mat.Matrix) (mean []float64, rows linalg.Matrix, k *covar.Evaluator, err error) {
	d, err := vet.Matrix(x)
	if err != nil {
		return nil, rows, nil, err
	}
	if mean, err = m.Predict(d); err != nil {
		return nil, rows, nil, err
	}
	rows, n := linalg.Of(d), len(m.Weights)
	if k, err = covar.Ready(m.Kernel.String(), rows.Cols); err != nil {
		return nil, rows, nil, err
	}
	if err := memory.Afford(gaussproc.Memory(n, 0), fmt.Sprintf("the uncertainty of a process on %d rows", n), "raise the limit"); err != nil {
		return nil, rows, nil, err
	}
	m.once.Do(func() {
		ok := false
		if m.InducingRoot == nil {
			m.root, ok = gaussproc.Factor(k, linalg.Of(m.Centres), m.Noise)
		} else if r, c := m.InducingRoot.Dims(); r == n && c == n {
			m.root, ok = gaussproc.FactorInducing(k, linalg.Of(m.Centres))
		}
		if !ok {
			m.root = linalg.Matrix{}
		}
	})
	if m.root.Rows != n {
		return nil, rows, nil, errors.New("the model's covariance does not agree with its centres; fit it again")
	}
	return mean, rows, k, nil
}
