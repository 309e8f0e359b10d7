package family

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"
)

// A saved fit must give the simulated intervals that it gave. The families below
// were released with generators that spend random numbers differently from the
// Stan library's, on which saved Stan fits depend in the same way. So both stay.

// A generator draws from a distribution, given the arguments of its call. It
// returns NaN for arguments that define none.
type generator func(rng *rand.Rand, args []float64) float64

func drawStudent(rng *rand.Rand, args []float64) float64 {
	return distuv.StudentsT{Nu: args[0], Mu: args[1], Sigma: args[2], Src: rng}.Rand()
}

func drawGamma(rng *rand.Rand, args []float64) float64 {
	if shape, rate := args[0], args[1]; shape > 0 && rate > 0 {
		return distuv.Gamma{Alpha: shape, Beta: rate, Src: rng}.Rand()
	}
	return math.NaN()
}

func drawBeta(rng *rand.Rand, args []float64) float64 {
	const least = math.SmallestNonzeroFloat64
	mean, phi := args[0], args[1]
	return distuv.Beta{Alpha: max(mean*phi, least), Beta: max((1-mean)*phi, least), Src: rng}.Rand()
}

func drawBernoulli(rng *rand.Rand, args []float64) float64 {
	return drawBinomial(rng, []float64{1, args[0]})
}

func drawBinomial(rng *rand.Rand, args []float64) float64 {
	switch trials, p := args[0], args[1]; {
	case !(p >= 0 && p <= 1):
		return math.NaN()
	case p == 0 || p == 1 || trials == 0:
		return p * trials
	case trials > 1:
		return distuv.Binomial{N: trials, P: p, Src: rng}.Rand()
	case rng.Float64() < p:
		return 1
	}
	return 0
}

func drawPoisson(rng *rand.Rand, args []float64) float64 {
	switch rate := args[0]; {
	case !(rate >= 0):
		return math.NaN()
	case rate == 0 || rate > 1e15: // the noise is below the rounding
		return rate
	default:
		return distuv.Poisson{Lambda: rate, Src: rng}.Rand()
	}
}

func drawNegBinomial(rng *rand.Rand, args []float64) float64 {
	mean, shape := args[0], args[1]
	return drawPoisson(rng, []float64{drawGamma(rng, []float64{shape, shape / mean})})
}

// released gives a family of extra zeros the generator that it was released with, which is for the log link.
func released(f *Family, counted generator) *Family {
	f.Links, f.draw, f.released = []*Link{Log}, nil, inflated(counted)
	return f
}

// inflated takes the log of the mean first, and the probability of an extra zero last.
func inflated(counted generator) generator {
	return func(rng *rand.Rand, args []float64) float64 {
		if rng.Float64() < args[len(args)-1] {
			return 0
		}
		args[0] = math.Exp(args[0])
		return counted(rng, args)
	}
}
