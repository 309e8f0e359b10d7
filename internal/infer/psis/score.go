package psis

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/posterior"
)

// A Score is how well one row is predicted.
type Score struct {
	ELPD float64 // its log density given the other rows
	LPD  float64 // and given them all
	K    float64 // the Pareto k of its ratios, or −∞ if they have no tail
}

// Score scores a row by its finite log likelihood under each draw.
func (s *Smoother) Score(logLik []float64, chains int) (score Score) {
	s.work = resize(s.work, len(logLik))
	work, n, top := s.work, float64(len(logLik)), floats.Max(logLik)
	simd.Affine(work, 1, logLik, -top)
	simd.Exp(work, work)
	score.LPD = top + math.Log(simd.Sum(work)/n)
	efficiency := posterior.ESS(work, chains) / n
	if !(efficiency > 0) {
		efficiency = 1
	}
	simd.Affine(work, -1, logLik, top)
	score.K = s.Smooth(work, efficiency)
	simd.Axpy(work, 1, logLik)
	score.ELPD = LogSumExp(work)
	return score
}

// LogSumExp overwrites x.
func LogSumExp(x []float64) float64 {
	top := floats.Max(x)
	simd.Affine(x, 1, x, -top)
	simd.Exp(x, x)
	return top + math.Log(simd.Sum(x))
}

// Ratios are nearly even if their variance, over their squared mean, is under these:
// among all the draws, among a few hundred that have the mean of all, and among any few
// hundred. Smoothing would change nothing then, and a row's Monte Carlo error is under 0.01.
const (
	Even       = 0.25
	FairlyEven = 0.12
	VeryEven   = 0.02
)

// Sums holds the totals over some draws of a row's importance ratio
// w = exp(Base − log likelihood).
type Sums struct {
	Draws                     int
	Base                      float64
	Ratios, Squares, Inverses float64
}

// Sum totals the ratios of a row.
func (s *Smoother) Sum(logLik []float64) Sums {
	s.work = resize(s.work, len(logLik))
	w := s.work
	simd.Affine(w, -1, logLik, logLik[0])
	simd.Exp(w, w)
	sums := Sums{Draws: len(w), Base: logLik[0], Ratios: simd.Sum(w), Squares: simd.Dot(w, w)}
	simd.Inv(w, w)
	sums.Inverses = simd.Sum(w)
	return sums
}

// Score scores the row without smoothing, and reports whether the ratios are
// even enough for that: within a bound such as [Even].
func (s Sums) Score(within float64) (Score, bool) {
	n := float64(s.Draws)
	score := Score{ELPD: s.Base - math.Log(s.Ratios/n), LPD: s.Base + math.Log(s.Inverses/n), K: math.Inf(-1)}
	return score, n*s.Squares < (1+within)*s.Ratios*s.Ratios && score.LPD-score.ELPD < 2*within
}
