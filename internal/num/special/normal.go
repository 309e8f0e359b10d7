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
	hazard := overshoot(-x) - x
	return -0.5*x*x - LogSqrt2Pi - log(hazard), hazard
}

// overshoot returns E[Z − x | Z > x] for a standard normal, which is its hazard less x.
func overshoot(x float64) float64 {
	if !(x >= 15) {
		return NormalDensity(x)/Phi(-x) - x
	}
	rest := 0.0
	for k := 12.0; k > 0; k-- { // Laplace's continued fraction, DLMF 7.9.1
		rest = k / (x + rest)
	}
	return rest
}

// LogDelayed returns log P(Z ≤ z < Z + E), for a standard normal Z and an
// exponential E of the given rate, and its derivatives.
func LogDelayed(z, rate float64) (logP, dz, drate float64) {
	if u := rate - z; u > 5 {
		over := overshoot(u)
		return -z*z/2 - LogSqrt2Pi - log(u+over), over - z, -over
	}
	logP, hazard := LogPhi(z - rate)
	return logP + (rate/2-z)*rate, hazard - rate, rate - z - hazard
}

// LogArrived returns log P(Z + E ≤ z) for the same two, and its derivatives.
func LogArrived(z, rate float64) (logP, dz, drate float64) {
	if math.IsInf(z, 0) {
		return log(0.5 + math.Copysign(0.5, z)), 0, 0
	}
	// The delayed share of Φ(z) is exp(−∫ overshoot), from −z over a length of rate.
	normal, _ := LogPhi(z)
	var fall float64
	switch {
	case rate < 1+math.Abs(z)/4:
		for _, n := range panelRule() {
			fall += rate * n.weight * overshoot(n.x*rate-z)
		}
	case z < 0:
		fall = log((rate - z + overshoot(rate-z)) / (overshoot(-z) - z))
	default:
		delayed, _, _ := LogDelayed(z, rate)
		fall = normal - delayed
	}
	odds := 1 / math.Expm1(fall)
	return normal + Log1mExp(-fall), rate * odds, overshoot(rate-z) * odds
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
