package library

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam-bayes/occam/internal/engine/graph"
)

// drawOpenUnit draws uniformly from (0, 1), which never gives an infinite quantile.
func drawOpenUnit(rng *rand.Rand) float64 { return (float64(rng.Uint64()>>12) + 0.5) * 0x1p-52 }

func drawLogistic(rng *rand.Rand) float64 {
	u := drawOpenUnit(rng)
	return math.Log(u / (1 - u))
}

func drawExponential(rng *rand.Rand) float64 { return -math.Log(drawOpenUnit(rng)) }

// drawGamma draws with rate 1.
func drawGamma(rng *rand.Rand, shape float64) float64 {
	if shape < 1 {
		return math.Exp(drawLogGamma(rng, shape))
	}
	if shape > 1e10 { // Wilson and Hilferty's cube is then exact, and a rejection test would cancel
		d := shape - 1.0/3
		x := rng.NormFloat64() / (3 * math.Sqrt(d))
		return d + d*x*(3+x*(3+x))
	}
	return distuv.Gamma{Alpha: shape, Beta: 1, Src: rng}.Rand()
}

// drawLogGamma draws the log of a gamma variate, which at small shapes would underflow.
func drawLogGamma(rng *rand.Rand, shape float64) float64 {
	if shape < 1 {
		return drawLogGamma(rng, shape+1) - drawExponential(rng)/shape
	}
	return math.Log(drawGamma(rng, shape))
}

// drawOdds draws x / (1 − x) for x from Beta(a, b).
func drawOdds(rng *rand.Rand, a, b float64) float64 {
	return math.Exp(drawLogGamma(rng, a) - drawLogGamma(rng, b))
}

func drawBeta(rng *rand.Rand, a, b float64) float64 { return 1 / (1 + drawOdds(rng, b, a)) }

func drawPoisson(rng *rand.Rand, rate float64) float64 {
	switch {
	case rate == 0:
		return 0
	case !(rate < graph.MaxWhole):
		return math.Inf(1)
	case rate > 1<<30: // skip to an arrival that is thousands of sd short of the end
		n := math.Floor(rate * 7 / 8)
		return n + drawPoisson(rng, rate-drawGamma(rng, n))
	}
	return distuv.Poisson{Lambda: rate, Src: rng}.Rand()
}

// drawBinomial halves the trials at their median order statistic until few are
// left (Knuth, TAOCP 2, section 3.4.1).
func drawBinomial(rng *rand.Rand, n, p float64) float64 {
	successes := 0.0
	for n > 24 {
		rank := math.Floor(n/2) + 1
		below := drawGamma(rng, rank)
		if x := below / (below + drawGamma(rng, n+1-rank)); x < p {
			successes, n, p = successes+rank, n-rank, (p-x)/(1-x)
		} else {
			n, p = rank-1, p/x
		}
	}
	for ; n > 0; n-- {
		successes += drawBernoulli(rng, p)
	}
	return successes
}

func drawBernoulli(rng *rand.Rand, p float64) float64 {
	if rng.Float64() < p {
		return 1
	}
	return 0
}

// drawCategory draws an index from 0 in proportion to weights, of which one is positive.
func drawCategory(rng *rand.Rand, weights []float64) int {
	total, last := 0.0, 0
	for k, w := range weights {
		if total += w; w > 0 {
			last = k
		}
	}
	u := rng.Float64() * total
	for k, w := range weights[:last] {
		if u -= w; u < 0 {
			return k
		}
	}
	return last
}

// drawVonMises draws an angle about 0 by rejection from a wrapped Cauchy (Best
// and Fisher, 1979), in terms of versines, which stay exact at high concentration.
func drawVonMises(rng *rand.Rand, kappa float64) float64 {
	if kappa < 1e-16 {
		return math.Pi * (2*drawOpenUnit(rng) - 1)
	}
	s := 0.5 / kappa
	excess := s + s*s/(math.Hypot(1, s)+1) // of the envelope's parameter over 1
	for {
		tan := math.Tan(math.Pi * (drawOpenUnit(rng) - 0.5))
		half := tan * math.Sqrt(excess/(2+excess)) // tan(θ/2)
		y := kappa * (excess + 2*half*half/(1+half*half))
		if math.Log(y/drawOpenUnit(rng))+1-y >= 0 {
			return 2 * math.Atan(half)
		}
	}
}
