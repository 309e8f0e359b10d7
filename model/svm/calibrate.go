package svm

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/ml/partition"
	"github.com/occam-bayes/occam/internal/ml/weighting"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// calibrate fits Platt's (1999) sigmoid to decisions on held-out rows.
func calibrate(ctx context.Context, p problem, x *mat.Dense, y, weights []float64, seed uint64) (slope, intercept float64, err error) {
	labels := make([]int, len(y))
	for i, v := range y {
		labels[i] = int(v+1) / 2
	}
	decisions := make([]float64, len(y))
	for _, f := range partition.StratifiedFolds(labels, partition.InnerFolds, seeded.Rand(seed, 1)) {
		values, err := p.holdOut(ctx, x, y, weights, f, coarse)
		if err != nil {
			return 0, 0, err
		}
		for j, i := range f.Test {
			decisions[i] = values[j]
		}
	}
	slope, intercept = sigmoid(decisions, labels, weighting.MeanOne(weights))
	return slope, intercept, nil
}

// sigmoid is logistic regression by damped Newton steps. Its targets follow the
// rule of succession, so that separated classes leave the slope finite.
func sigmoid(f []float64, labels []int, weights []float64) (slope, intercept float64) {
	counts := [2]float64{}
	for i, label := range labels {
		counts[label] += weighting.Weight(weights, i)
	}
	targets := subset.Pick([]float64{1 / (counts[0] + 2), (counts[1] + 1) / (counts[1] + 2)}, labels)
	odds, p := make([]float64, len(f)), make([]float64, len(f))
	loss := func(a, b float64) (sum float64) {
		simd.Affine(odds, a, f, b)
		simd.InvLogit(p, odds)
		for i, z := range odds {
			sum += weighting.Weight(weights, i) * (max(z, 0) + math.Log1p(math.Exp(-math.Abs(z))) - targets[i]*z)
		}
		return sum
	}
	intercept = math.Log((counts[1] + 1) / (counts[0] + 1))
	for range 100 {
		now := loss(slope, intercept)
		ga, gb, haa, hab, hbb := 0.0, 0.0, 1e-12, 0.0, 1e-12
		for i, v := range f {
			w, miss := weighting.Weight(weights, i)*p[i]*(1-p[i]), weighting.Weight(weights, i)*(p[i]-targets[i])
			ga, gb, haa, hab, hbb = ga+miss*v, gb+miss, haa+w*v*v, hab+w*v, hbb+w
		}
		det := haa*hbb*(1+1e-12) - hab*hab
		da, db := (hab*gb-hbb*ga)/det, (hab*ga-haa*gb)/det
		t := 1.0
		for ; !(loss(slope+t*da, intercept+t*db) < now-1e-11); t /= 2 {
			if t < 1e-9 {
				return slope, intercept
			}
		}
		slope, intercept = slope+t*da, intercept+t*db
	}
	return slope, intercept
}

// Probabilities returns, in column c, each row's probability of the label c. The
// pairs' calibrated odds are coupled as by Wu, Lin and Weng (2004), so near a
// boundary the likeliest label may not be the one that Predict gives.
func (m *Classifier) Probabilities(x mat.Matrix) (*mat.Dense, error) {
	if c := m.Calibration; c == nil || c.RawMatrix().Rows != len(m.Biases) || c.RawMatrix().Cols != 2 {
		return nil, errors.New("the classifier is not calibrated; fit it with probabilities")
	}
	var all []float64
	var q linalg.Matrix
	var p []float64
	labels, err := m.decide(x, func(row int, decisions []float64) {
		if k := len(m.Classes); row == 0 {
			q, p = linalg.New(k, k), make([]float64, k)
		}
		m.couple(p, q, decisions)
		start := len(all)
		all = append(all, make([]float64, slices.Max(m.Classes)+1)...)
		for j, label := range m.Classes {
			all[start+label] = p[j]
		}
	})
	if err != nil {
		return nil, err
	}
	return mat.NewDense(len(labels), len(all)/len(labels), all), nil
}

// couple sets p to minimise Σ (r·p[a] − (1−r)·p[b])² = pᵀQp, where r is a pair's
// probability of b. On Σp = 1 that is (Q + 11ᵀ)⁻¹1, scaled.
func (m *Classifier) couple(p []float64, q linalg.Matrix, decisions []float64) {
	const least = 1e-7 // no sample is large enough to support longer odds
	simd.Fill(q.Data, 1)
	simd.Fill(p, 1)
	for number, pair := range pairs(len(p)) {
		a, b := pair[0], pair[1]
		r := 1 / (1 + math.Exp(-m.Calibration.At(number, 0)*decisions[number]-m.Calibration.At(number, 1)))
		r = min(max(r, least), 1-least)
		q.Set(a, a, q.At(a, a)+r*r)
		q.Set(b, b, q.At(b, b)+(1-r)*(1-r))
		q.Set(a, b, q.At(a, b)-r*(1-r))
	}
	linalg.Cholesky(q) // definite, since every r is inside (0, 1)
	linalg.CholeskySolveVec(q, p)
	for j := range p {
		p[j] = max(p[j], 0)
	}
	floats.Scale(1/floats.Sum(p), p)
}
