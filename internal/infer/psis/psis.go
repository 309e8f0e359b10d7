// Package psis is Pareto-smoothed importance sampling (Vehtari, Simpson, Gelman,
// Yao and Gabry 2024, arXiv:1507.02646). Its results equal those of R's loo.
package psis

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/internal/num/simd"
)

// A Smoother holds scratch memory, so it serves one goroutine. The zero value
// is ready to use.
type Smoother struct {
	tail                         []entry
	excess, scratch, theta, work []float64
}

type entry struct {
	value float64
	at    int
}

// Smooth turns the logs of importance ratios, in place, into the logs of
// weights that sum to 1. It replaces the largest by the quantiles of a
// generalised Pareto distribution fitted to them, and returns its shape k:
// over 0.7, estimates are unreliable. efficiency is the draws' effective sample
// size over their number.
//
// The ratios may hold -Inf, but not only that, and neither NaN nor +Inf. If the
// largest are all equal they have no tail, and k is -Inf. If they are too few
// to fit, it is +Inf.
func (s *Smoother) Smooth(logWeights []float64, efficiency float64) (k float64) {
	n := float64(len(logWeights))
	simd.Affine(logWeights, 1, logWeights, -floats.Max(logWeights))
	k = math.Inf(1)
	if length := int(math.Ceil(min(0.2*n, 3*math.Sqrt(n/efficiency)))); length >= 5 {
		k = s.smoothTail(logWeights, length)
	}
	s.scratch = resize(s.scratch, len(logWeights))
	simd.Exp(s.scratch, logWeights)
	simd.Affine(logWeights, 1, logWeights, -math.Log(simd.Sum(s.scratch)))
	return k
}

func resize(x []float64, n int) []float64 { return slices.Grow(x[:0], n)[:n] }

// largest returns the n greatest of x in rising order. It sorts only those over
// a threshold that it guesses from a few.
func (s *Smoother) largest(x []float64, n int) []entry {
	const stride = 32
	s.scratch = s.scratch[:0]
	for i := 0; i < len(x); i += stride {
		s.scratch = append(s.scratch, x[i])
	}
	slices.Sort(s.scratch)
	s.tail = s.tail[:0]
	for guess := n/stride + 3; len(s.tail) < n; guess += guess / 2 {
		threshold := math.Inf(-1)
		if guess <= len(s.scratch) {
			threshold = s.scratch[len(s.scratch)-guess]
		}
		s.tail = s.tail[:0]
		for i, v := range x {
			if v >= threshold {
				s.tail = append(s.tail, entry{v, i})
			}
		}
	}
	slices.SortFunc(s.tail, func(a, b entry) int {
		if a.value < b.value {
			return -1
		}
		if a.value > b.value {
			return 1
		}
		return cmp.Compare(a.at, b.at)
	})
	return s.tail[len(s.tail)-n:]
}

func (s *Smoother) smoothTail(logWeights []float64, length int) float64 {
	tail := s.largest(logWeights, length+1)
	cutoff, tail := math.Exp(tail[0].value), tail[1:]
	if tail[0].value > -1e-12 {
		return math.Inf(-1)
	}
	s.excess = resize(s.excess, length)
	for i, e := range tail {
		s.excess[i] = simd.ScalarExp(e.value) - cutoff
	}
	k, sigma := s.fit(s.excess)
	if math.IsNaN(k) {
		return math.Inf(1)
	}
	quantiles := s.excess
	for i := range quantiles {
		quantiles[i] = 1 - (float64(i)+0.5)/float64(length)
	}
	simd.Log(quantiles, quantiles)
	for i, v := range quantiles {
		quantiles[i] = sigma*math.Expm1(-k*v)/k + cutoff
	}
	simd.Log(quantiles, quantiles)
	for i, e := range tail {
		logWeights[e.at] = min(quantiles[i], 0)
	}
	return k
}

// fit estimates a generalised Pareto distribution from sorted values, as the
// posterior mean of θ = −k/σ on a grid (Zhang and Stephens 2009). It then draws
// k towards ½ with the weight of ten values.
func (s *Smoother) fit(x []float64) (k, sigma float64) {
	n := float64(len(x))
	s.scratch = resize(s.scratch, len(x))
	shape := func(theta float64) float64 {
		simd.Affine(s.scratch, -theta, x, 0)
		simd.Log1p(s.scratch, s.scratch)
		return simd.Sum(s.scratch) / n
	}
	points, quartile := 30+int(math.Sqrt(n)), x[int(n/4+0.5)-1]
	s.theta = resize(s.theta, 2*points)
	thetas, weights := s.theta[:points], s.theta[points:]
	for j := range thetas {
		thetas[j] = 1/x[len(x)-1] + (1-math.Sqrt(float64(points)/(float64(j)+0.5)))/(3*quartile)
		k := shape(thetas[j])
		weights[j] = n * (math.Log(-thetas[j]/k) - k - 1)
	}
	simd.Affine(weights, 1, weights, -slices.Max(weights))
	simd.Exp(weights, weights)
	theta := simd.Dot(weights, thetas) / simd.Sum(weights)
	k = shape(theta)
	return (k*n + 5) / (n + 10), -k / theta
}
