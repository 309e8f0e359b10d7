package linear

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/base/memory"
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/ml/merit"
	"github.com/occam-bayes/occam/internal/ml/partition"
	"github.com/occam-bayes/occam/internal/ml/rank"
	"github.com/occam-bayes/occam/internal/ml/vet"
	"github.com/occam-bayes/occam/internal/ml/weighting"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/optimize"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/num/special"
)

// PenaltySettings tunes Ridge, Lasso and ElasticNet. The zero value chooses the
// penalty.
type PenaltySettings struct {
	NoIntercept bool
	// Weights multiplies each row's squared error, and nil means 1. The lasso's n
	// is then their sum.
	Weights []float64
	// Lambdas holds the penalty, or several to choose among. If it is empty the
	// choice is among all that matter.
	Lambdas []float64
	// Folds numbers each row's fold, from 0, for cross-validation. If it is nil,
	// Ridge chooses by the evidence, and the others deal five folds by Seed.
	Folds []int
	Seed  uint64
}

// Penalised is a fit by ridge regression, the lasso or the elastic net.
type Penalised struct {
	Coefficients
	Lambda    float64 `json:"lambda"`
	Objective float64 `json:"objective"`
	// DF counts the slopes in effect: for ridge the trace of the hat matrix, and
	// otherwise those that are not zero.
	DF float64 `json:"df"`
	// Curve is nil if the penalty was given. Otherwise Path has the coefficients
	// at each of its values.
	Curve  *Curve         `json:"-"`
	Path   []Coefficients `json:"-"`
	Report `json:"-"`
}

// Predict returns the fitted mean at each row of x.
func (m *Penalised) Predict(x mat.Matrix) ([]float64, error) { return m.Linear(x) }

// Ridge minimises ‖y − b − Xw‖² + λ‖w‖².
//
// The evidence for λ is that of w ~ N(0, σ²/λ) with noise variance σ², at the
// best σ².
func Ridge(ctx context.Context, x mat.Matrix, y []float64, s PenaltySettings) (*Penalised, error) {
	d, err := vet.Regression(x, y)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(checkPenalties(s.Lambdas...), vet.Weights(s.Weights, len(y))); err != nil {
		return nil, err
	}
	sp, err := newSpectrum(ctx, d, y, s.Weights, s.NoIntercept)
	if err != nil {
		return nil, err
	}
	m, lambdas := new(Penalised), slices.Clone(s.Lambdas)
	if len(lambdas) == 0 {
		lambdas = sp.candidates()
	}
	best := 0
	if len(lambdas) > 1 {
		m.Curve = &Curve{Values: lambdas, Scores: make([]float64, len(lambdas)), Evidence: s.Folds == nil}
		for i, lambda := range lambdas {
			m.Path = append(m.Path, sp.solve(lambda))
			m.Curve.Scores[i] = sp.evidence(lambda)
		}
		best = floats.MaxIdx(m.Curve.Scores)
		if s.Folds != nil {
			if m.Curve.Scores, err = ridgeErrors(ctx, d, y, lambdas, s); err != nil {
				return nil, err
			}
			best = floats.MinIdx(m.Curve.Scores)
		}
		if len(s.Lambdas) == 0 && best == len(lambdas)-1 {
			m.Warnings = append(m.Warnings, noSignal)
		}
	}
	m.Lambda = lambdas[best]
	m.Coefficients = sp.solve(m.Lambda)
	_, m.Objective = sp.terms(m.Lambda)
	for _, v := range sp.values {
		m.DF += v * v / (v*v + m.Lambda)
	}
	return m, ctx.Err()
}

const noSignal = "the largest penalty is the best, so the columns show no linear signal; try other columns or a nonlinear model"

func ridgeErrors(ctx context.Context, x *mat.Dense, y, lambdas []float64, s PenaltySettings) ([]float64, error) {
	folds, err := s.folds(len(y))
	if err != nil {
		return nil, err
	}
	mse := make([]float64, len(lambdas))
	for _, fold := range folds {
		sp, err := newSpectrum(ctx, subset.Rows(x, fold.Train), subset.Pick(y, fold.Train), subset.Pick(s.Weights, fold.Train), s.NoIntercept)
		if err != nil {
			return nil, err
		}
		test, want, weights := subset.Rows(x, fold.Test), subset.Pick(y, fold.Test), subset.Pick(s.Weights, fold.Test)
		for i, lambda := range lambdas {
			mse[i] += merit.WeightedMSE(want, sp.solve(lambda).at(test), weights) * weighting.TotalWeight(weights, len(want)) / weighting.TotalWeight(s.Weights, len(y))
		}
	}
	return mse, nil
}

func (s PenaltySettings) folds(n int) ([]partition.Fold, error) {
	if s.Folds == nil {
		if n < 3 {
			return nil, fmt.Errorf("%d rows are too few to choose lambda by cross-validation; give lambda", n)
		}
		return partition.Folds(n, partition.InnerFolds, seeded.Rand(s.Seed, 0)), nil
	}
	if len(s.Folds) != n || slices.Min(s.Folds) < 0 || slices.Max(s.Folds) >= n || slices.Min(s.Folds) == slices.Max(s.Folds) {
		return nil, fmt.Errorf("the folds must put each of the %d rows in one of two or more folds, numbered from 0", n)
	}
	return partition.GroupedFolds(s.Folds, n, nil), nil
}

// A spectrum is a centred design's singular value decomposition USVᵀ, with what
// it needs of the response. It gives the ridge fit at any penalty cheaply.
type spectrum struct {
	centre    []float64
	level     float64
	values    []float64 // those of S that are not rounding
	projected []float64 // Uᵀy
	v         mat.Dense
	outside   float64 // the squared length of y outside U's span
	rows      float64
}

func newSpectrum(ctx context.Context, x *mat.Dense, y, weights []float64, noIntercept bool) (*spectrum, error) {
	n, p := x.Dims()
	if err := memory.Afford(6*float64(min(n, p))*float64(p), fmt.Sprintf("ridge regression on %d × %d", n, p), "use the sgd solver"); err != nil {
		return nil, err
	}
	sp := &spectrum{centre: means(x, weights, noIntercept), level: means(column(y), weights, noIntercept)[0]}
	a := compress(ctx, n, p+1, func(row []float64, i int) {
		simd.AddScaled(row[:p], x.RawRowView(i), -1, sp.centre)
		row[p] = y[i] - sp.level
		weigh(row, weights, i)
	})
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return sp, sp.decompose(a, n, !noIntercept)
}

// weigh scales row i so that its squares have its weight.
func weigh(row, weights []float64, i int) {
	if weights != nil {
		simd.Affine(row, math.Sqrt(weights[i]), row, 0)
	}
}

// compress returns a matrix with the inner products of the n × p matrix whose
// rows fill supplies, and with at most p rows.
func compress(ctx context.Context, n, p int, fill func(row []float64, i int)) *mat.Dense {
	if n <= p {
		a := mat.NewDense(n, p, nil)
		for i := range n {
			fill(a.RawRowView(i), i)
		}
		return a
	}
	t, row := rank.NewTriangle(ctx, n, p), make([]float64, p)
	for i := range n {
		fill(row, i)
		t.Add(1, row)
	}
	return t.Factor()
}

// decompose takes the compressed design, with the response as its last column.
func (sp *spectrum) decompose(a *mat.Dense, n int, centred bool) error {
	if data := a.RawMatrix().Data; !finite.Is(simd.Dot(data, data)) {
		return rank.ErrOverflow
	}
	rows, p := a.RawMatrix().Rows, a.RawMatrix().Cols-1
	var svd mat.SVD
	if !svd.Factorize(a.Slice(0, rows, 0, p), mat.SVDThin) {
		return errors.New("the singular value decomposition did not converge; standardise the columns")
	}
	var u mat.Dense
	svd.UTo(&u)
	svd.VTo(&sp.v)
	sp.values = svd.Values(nil)[:svd.Rank(1e-14)]
	rest, direction := mat.Col(nil, p, a), make([]float64, rows)
	for k := range sp.values {
		sp.projected = append(sp.projected, simd.Dot(mat.Col(direction, k, &u), rest))
		simd.Axpy(rest, -sp.projected[k], direction)
	}
	sp.outside, sp.rows = simd.Dot(rest, rest), float64(n)
	// Centring empties one direction of y. If the columns span all the others,
	// counting it would make the evidence grow without bound as σ² falls.
	if centred && len(sp.values) >= n-1 {
		sp.rows--
	}
	return nil
}

func (sp *spectrum) solve(lambda float64) Coefficients {
	shrunk := make([]float64, len(sp.values))
	for k, v := range sp.values {
		shrunk[k] = sp.projected[k] * v / (v*v + lambda)
	}
	c := Coefficients{Slopes: make([]float64, len(sp.centre))}
	for j := range c.Slopes {
		c.Slopes[j] = simd.Dot(shrunk, sp.v.RawRowView(j))
	}
	c.Intercept = sp.level - simd.Dot(c.Slopes, sp.centre)
	return c
}

// terms returns log|I + XᵀX/λ| and the least value of ‖y − Xw‖² + λ‖w‖².
func (sp *spectrum) terms(lambda float64) (logDet, misfit float64) {
	misfit = sp.outside
	for k, v := range sp.values {
		logDet += math.Log1p(v * v / lambda)
		misfit += sp.projected[k] * sp.projected[k] * lambda / (v*v + lambda)
	}
	return logDet, misfit
}

func (sp *spectrum) evidence(lambda float64) float64 {
	logDet, misfit := sp.terms(lambda)
	return gaussianEvidence(sp.rows, logDet, misfit, misfit/sp.rows)
}

func gaussianEvidence(rows, logDet, misfit, noiseVariance float64) float64 {
	return -rows*special.LogSqrt2Pi - (rows*math.Log(noiseVariance)+logDet+misfit/noiseVariance)/2
}

// candidates returns ascending penalties about the one of greatest evidence,
// which is the last if shrinking every slope to nothing is best.
func (sp *spectrum) candidates() []float64 {
	if len(sp.values) == 0 || math.IsNaN(sp.evidence(1)) {
		return []float64{1} // nothing varies, so every penalty gives the same fit
	}
	lo, hi := 2*math.Log(slices.Min(sp.values))-25, 2*math.Log(sp.values[0])+12
	best, _ := optimize.Maximise(func(t float64) float64 { return sp.evidence(math.Exp(t)) }, lo, hi, 200, 1e-7)
	var lambdas []float64
	for step := -20.0; step <= 20 && best+step*0.4 <= hi+1e-9; step++ {
		lambdas = append(lambdas, math.Exp(best+step*0.4))
	}
	return lambdas
}
