package regression

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/num/special"
)

func logNormal(y, mean, sd float64) float64 {
	z := (y - mean) / sd
	return -z*z/2 - simd.ScalarLog(sd) - special.LogSqrt2Pi
}

// sided standardises y, so that the tail wanted is the lower one.
func sided(y, location, scale float64, upper bool) float64 {
	if upper {
		return (location - y) / scale
	}
	return (y - location) / scale
}

func student(r *row, rng rand.Source) distuv.StudentsT {
	return distuv.StudentsT{Mu: r.mu(), Sigma: r.aux[0], Nu: r.aux[1], Src: rng}
}

func logStudent(y float64, r *row) float64 {
	z, nu := (y-r.mu())/r.aux[0], r.aux[1]
	ratio, _ := special.LogRisingRatio(nu/2, 0.5)
	return ratio - special.LogSqrt2Pi - simd.ScalarLog(r.aux[0]) - (nu+1)/2*math.Log1p(z*z/nu)
}

func gamma(r *row, rng rand.Source) distuv.Gamma {
	return distuv.Gamma{Alpha: r.aux[0], Beta: r.aux[0] / r.mu(), Src: rng}
}

func drawGamma(r *row, rng *rand.Rand) float64 {
	if d := gamma(r, rng); d.Alpha > 0 && d.Beta > 0 {
		return d.Rand()
	}
	return math.NaN() // an identity link, beyond the data
}

func beta(r *row, rng rand.Source) distuv.Beta {
	const least = math.SmallestNonzeroFloat64
	return distuv.Beta{Alpha: max(r.mu()*r.aux[0], least), Beta: max(r.link.inverse(-r.eta[0])*r.aux[0], least), Src: rng}
}

// hugeCount is where the quicker textbook formulas begin to cancel.
const hugeCount = 1e6

func logBinomial(y float64, r *row) (logP float64) {
	if min(y, r.trials-y) > hugeCount {
		yes, no := r.link.logInverse(r.eta[0]), r.link.logComplement(r.eta[0])
		logP, _ = special.LogBinomial(y, r.trials-y, special.ChanceOfLogit(yes-no))
		return logP
	}
	if y > 0 {
		logP = y * r.link.logInverse(r.eta[0])
	}
	if y < r.trials {
		logP += (r.trials - y) * r.link.logComplement(r.eta[0])
	}
	if y > 0 && y < r.trials {
		logP += special.LogChoose(r.trials, y)
	}
	return logP
}

func drawBinomial(r *row, rng *rand.Rand) float64 {
	switch p := r.mu(); {
	case !(p >= 0 && p <= 1):
		return math.NaN()
	case p == 0 || p == 1 || r.trials == 0:
		return p * r.trials
	case r.trials > 1:
		return distuv.Binomial{N: r.trials, P: p, Src: rng}.Rand()
	case rng.Float64() < p:
		return 1
	}
	return 0
}

func logPoisson(y float64, r *row) float64 {
	if y > hugeCount {
		return special.LogPoisson(y, r.mu(), r.link.logInverse(r.eta[0]))
	}
	return y*r.link.logInverse(r.eta[0]) - r.mu() - special.LogFactorial(y)
}

func poisson(rate float64, rng *rand.Rand) float64 {
	switch {
	case !(rate >= 0):
		return math.NaN()
	case rate == 0 || rate > 1e15: // the noise is below the rounding
		return rate
	}
	return distuv.Poisson{Lambda: rate, Src: rng}.Rand()
}

func drawPoisson(r *row, rng *rand.Rand) float64 { return poisson(r.mu(), rng) }

func logNegBinomial(y float64, r *row) float64 {
	if y > hugeCount {
		logP, _, _ := special.LogNegBinomial(y, r.aux[0], special.ChanceOfLogit(r.link.logInverse(r.eta[0])-math.Log(r.aux[0])))
		return logP
	}
	rising, _ := special.LogRisingRatio(r.aux[0], y)
	return rising - special.LogFactorial(y) + y*r.link.logInverse(r.eta[0]) - (y+r.aux[0])*math.Log1p(r.mu()/r.aux[0])
}

func drawNegBinomial(r *row, rng *rand.Rand) float64 { return poisson(drawGamma(r, rng), rng) }

// logOrdinal is for a class y counted from 0.
func logOrdinal(y float64, r *row) float64 {
	k := int(y)
	switch k {
	case 0:
		return r.link.logInverse(r.cuts[0] - r.eta[0])
	case len(r.cuts):
		return r.link.logInverse(r.eta[0] - r.cuts[k-1])
	}
	// By symmetry, take the difference on the side where the probabilities are small.
	low, high := r.cuts[k-1]-r.eta[0], r.cuts[k]-r.eta[0]
	near, far := r.link.logInverse(min(high, -low)), r.link.logInverse(min(low, -high))
	return near + special.Log1mExp(far-near)
}

func logCategorical(y float64, r *row) float64 {
	top := max(0, slices.Max(r.eta))
	sum := simd.ScalarExp(-top)
	for _, eta := range r.eta {
		sum += simd.ScalarExp(eta - top)
	}
	logP := -top - simd.ScalarLog(sum)
	if y > 0 {
		logP += r.eta[int(y)-1]
	}
	return logP
}

func drawClass(logLik func(float64, *row) float64) func(*row, *rand.Rand) float64 {
	return func(r *row, rng *rand.Rand) float64 {
		u, last := rng.Float64(), float64(max(len(r.cuts), len(r.eta)))
		for y := 0.0; y < last; y++ {
			if u -= math.Exp(logLik(y, r)); u < 0 {
				return y
			}
		}
		return last
	}
}
