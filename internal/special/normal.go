package special

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

// Phi returns the standard normal CDF.
func Phi(x float64) float64 { return 0.5 * math.Erfc(-x/math.Sqrt2) }

// NormalDensity returns the standard normal density.
func NormalDensity(x float64) float64 { return exp(-0.5*x*x - LogSqrt2Pi) }

// LogPhi returns log Φ(x) and its derivative.
func LogPhi(x float64) (value, derivative float64) {
	switch {
	case x > 0:
		q := Phi(-x)
		return math.Log1p(-q), NormalDensity(x) / (1 - q)
	case x > -15:
		p := Phi(x)
		return log(p), NormalDensity(x) / p
	}
	// Laplace's continued fraction for the hazard, DLMF 7.9.1.
	hazard := -x
	for k := 12.0; k > 0; k-- {
		hazard = k/hazard - x
	}
	return -0.5*x*x - LogSqrt2Pi - log(hazard), hazard
}

// InvPhi returns the x at which Φ(x) = p.
func InvPhi(p float64) float64 {
	if !(p >= 0 && p <= 1) {
		return math.NaN()
	}
	return mathext.NormalQuantile(p)
}

// InvLogPhi returns the x at which log Φ(x) = logP.
func InvLogPhi(logP float64) float64 {
	switch {
	case logP > -math.Ln2:
		return -InvPhi(-math.Expm1(logP))
	case logP > -500 || math.IsInf(logP, -1):
		return InvPhi(exp(logP))
	}
	x := -math.Sqrt2 * math.Sqrt(-logP)
	if logP > -1e20 { // beyond which the start is exact
		for range 4 {
			y, slope := LogPhi(x)
			x -= (y - logP) / slope
		}
	}
	return x
}
