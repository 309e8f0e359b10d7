package linear

import (
	"cmp"
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/ml/standard"
	"github.com/occam-bayes/occam/internal/ml/vet"
	"github.com/occam-bayes/occam/internal/ml/weighting"
	"github.com/occam-bayes/occam/internal/num/optimize"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// StochasticSettings tunes [StochasticGLM]. The zero value is ready to use.
type StochasticSettings struct {
	Family  Family    // Gaussian, Binomial or Poisson, with its usual link
	Weights []float64 // nil means 1
	Lambda  float64   // as in GLMSettings
	Epochs  int       // 0 means enough for 20,000 steps, and at least 5
	Seed    uint64
}

// StochasticGLM minimises the objective of [GLM] by Adam on small batches of
// rows. An epoch takes time rows × columns, where a step of GLM takes rows ×
// columns². It comes near the minimum, and gives no standard errors.
func StochasticGLM(ctx context.Context, x mat.Matrix, y []float64, s StochasticSettings) (*Generalised, error) {
	const batch = 64
	d, err := vet.Regression(x, y)
	if err != nil {
		return nil, err
	}
	if err := vet.Weights(s.Weights, len(y)); err != nil {
		return nil, err
	}
	m := &Generalised{Family: cmp.Or(s.Family, Gaussian), Lambda: s.Lambda, Dispersion: 1, AIC: math.NaN(), LogLikelihood: math.NaN()}
	if m.Link = map[Family]Link{Gaussian: Identity, Binomial: Logit, Poisson: Log}[m.Family]; m.Link == "" || !(s.Lambda >= 0) {
		return nil, errors.New("stochastic gradients take the gaussian, binomial and poisson families, and a penalty from 0")
	}
	for i, v := range y {
		if m.Family != Gaussian && v < 0 || m.Family == Binomial && v > 1 {
			return nil, &ResponseError{Row: i, Value: v, Family: m.Family}
		}
	}
	// The descent works on standardised columns, from the best constant.
	n, scaler := float64(len(y)), standard.NewScaler(d)
	mean, unit := stat.PopMeanStdDev(y, s.Weights)
	switch inside := (n*mean + 1e-9) / (n + 2e-9); m.Family {
	case Binomial:
		mean, unit = math.Log(inside/(1-inside)), 1
	case Poisson:
		mean, unit = math.Log(inside), 1
	}
	scale := make([]float64, len(scaler.SD))
	for j, sd := range scaler.SD {
		if sd > 0 {
			scale[j] = unit / sd
		}
	}
	m.Slopes = make([]float64, len(scale))
	centred := make([]float64, len(scale))
	objective := func(grad, w []float64, rows []int) (loss float64) {
		clear(grad)
		simd.Mul(m.Slopes, w[1:], scale)
		for _, i := range rows {
			simd.AddScaled(centred, d.RawRowView(i), -1, scaler.Mean)
			mu := m.Link.Mean(mean + unit*w[0] + simd.Dot(centred, m.Slopes))
			weight := weighting.Weight(s.Weights, i)
			grad[0], loss = grad[0]+weight*unit*(mu-y[i]), loss+weight*halfDeviance(m.Family, y[i], mu)
			simd.Axpy(grad[1:], weight*(mu-y[i]), centred)
		}
		share := float64(len(rows)) / n
		simd.Axpy(grad[1:], share*s.Lambda, m.Slopes)
		simd.Mul(grad[1:], grad[1:], scale)
		simd.Affine(grad, 1/float64(len(rows)), grad, 0)
		return (loss + share*s.Lambda*simd.Dot(m.Slopes, m.Slopes)/2) / float64(len(rows))
	}
	w := make([]float64, 1+len(scale))
	descent := optimize.SGD{Schedule: optimize.Cosine, Rate: 0.02, BatchSize: batch, Epochs: cmp.Or(s.Epochs, max(5, int(20_000/math.Ceil(n/batch))))}
	if _, err := descent.Minimize(ctx, objective, w, len(y), seeded.Rand(s.Seed, 0)); err != nil {
		return nil, err
	}
	m.Objective = n * objective(make([]float64, len(w)), w, subset.Sequence(len(y)))
	m.Intercept, m.DF = mean+unit*w[0]-simd.Dot(scaler.Mean, m.Slopes), len(y)-len(w)
	m.Deviance = 2*m.Objective - s.Lambda*simd.Dot(m.Slopes, m.Slopes)
	return m, nil
}

func halfDeviance(f Family, y, mu float64) float64 {
	entropy := func(a, b float64) float64 {
		if a == 0 {
			return 0
		}
		return a * math.Log(a/max(b, 1e-300))
	}
	switch f {
	case Binomial:
		return entropy(y, mu) + entropy(1-y, 1-mu)
	case Poisson:
		return entropy(y, mu) - y + mu
	}
	return (y - mu) * (y - mu) / 2
}
