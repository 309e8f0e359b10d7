package special

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/integrate/quad"

	"github.com/occam-bayes/occam/internal/num/finite"
)

// A node is a point of a quadrature rule, with its weight.
type node struct{ x, weight float64 }

// panelRule is a Gauss–Legendre rule on [0, 1].
var panelRule = sync.OnceValue(func() []node {
	const n = 16
	x, weights := make([]float64, n), make([]float64, n)
	quad.Legendre{}.FixedLocations(x, weights, 0, 1)
	rule := make([]node, n)
	for i := range rule {
		rule[i] = node{x[i], weights[i]}
	}
	return rule
})

// integrateDecay integrates a positive function over [0, length] in panels that
// start at the given width and double, until one adds nothing. f returns weight
// times the integrand at t, and may use the weight to accumulate other integrals.
func integrateDecay(width, length float64, f func(t, weight float64) float64) float64 {
	sum := 0.0
	for start := 0.0; start < length; start, width = start+width, start+width {
		width = min(width, length-start)
		panel := 0.0
		for _, n := range panelRule() {
			panel += f(start+n.x*width, n.weight*width)
		}
		if sum += panel; !(panel > epsilon*sum) {
			break
		}
	}
	return sum
}

// scaledOwen returns ∫ exp(−h²(x² − a²)/2) / (1 + x²) dx from a to b, for 0 ≤ a ≤ b.
func scaledOwen(h, a, b float64) float64 {
	h = math.Abs(h)
	if math.IsInf(h*h*(1+a*a), 1) {
		return 0
	}
	return integrateDecay(min(1+a, 4/(h*(h*a+2))), b-a, func(t, weight float64) float64 {
		return weight * exp(-h*h*t*(a+t/2)) / (1 + (a+t)*(a+t))
	})
}

// OwensT returns Owen's T function and its derivatives.
func OwensT(h, a float64) (t, dh, da float64) {
	t = math.Copysign(exp(-h*h/2)*scaledOwen(h, 0, math.Abs(a)), a) / (2 * math.Pi)
	if math.IsNaN(h + a) {
		t = math.NaN()
	}
	return t, -NormalDensity(h) * math.Erf(a*h/math.Sqrt2) / 2, exp(-h*h*(1+a*a)/2) / (2 * math.Pi * (1 + a*a))
}

// SkewNormalTail returns log P(Z ≤ z) for the standard skew normal of slant
// alpha, and its derivatives.
func SkewNormalTail(z, alpha float64) (logP, dz, dalpha float64) {
	switch {
	case math.IsNaN(z + alpha):
		return math.NaN(), math.NaN(), math.NaN()
	case math.IsInf(z, 0):
		return log(0.5 + math.Copysign(0.5, z)), 0, 0
	case z <= 0:
		t := skewNormalLeft(z, alpha)
		return t.Log, t.DX, t.DA
	}
	if t := skewNormalLeft(-z, -alpha).flipIf(true); t.Log > -1 {
		return t.Log, -t.DX, -t.DA
	}
	p := math.Erf(z/math.Sqrt2) + skewNormalLeft(-z, alpha).Prob()
	return log(p), 2 * NormalDensity(z) * Phi(alpha*z) / p, -exp(-z*z*(1+alpha*alpha)/2) / (math.Pi * (1 + alpha*alpha) * p)
}

// skewNormalLeft is log(Φ(z) − 2T(z, α)) for z ≤ 0, as a sum of positive parts.
// The derivatives, for α and z, are ratios from which the exponentials have been cancelled.
func skewNormalLeft(z, alpha float64) Tail {
	if alpha > 0 {
		owen := scaledOwen(z, alpha, math.Inf(1))
		if owen == 0 {
			return Tail{Log: math.Inf(-1)}
		}
		_, hazard := LogPhi(alpha * z)
		return Tail{Log: log(owen/math.Pi) - z*z*(1+alpha*alpha)/2, DA: -1 / (owen * (1 + alpha*alpha)), DX: 1 / (owen * hazard)}
	}
	normal, hazard := LogPhi(z)
	unit := hazard * math.Sqrt(2/math.Pi)
	extra := unit * scaledOwen(z, 0, -alpha)
	return Tail{Log: normal + math.Log1p(extra), DA: -unit * exp(-z*z*alpha*alpha/2) / ((1 + alpha*alpha) * (1 + extra)),
		DX: 2 * hazard * Phi(alpha*z) / (1 + extra)}
}

// VonMisesTail returns the log of the mass of a centred von Mises distribution
// between −π and the angle x, and its derivatives.
func VonMisesTail(x, kappa float64) (logP, dx, dkappa float64) {
	x = math.Remainder(x, 2*math.Pi)
	if !(kappa >= 0 && finite.Is(kappa)) || math.IsNaN(x) {
		return math.NaN(), math.NaN(), math.NaN()
	}
	from, fall := math.Abs(x), 0.0
	mass := integrateDecay(min(1, 4/(kappa*math.Sin(from)+2*math.Sqrt(kappa))), math.Pi-from, func(t, weight float64) float64 {
		drop := 2 * math.Sin(from+t/2) * math.Sin(t/2) // cos x − cos(|x| + t)
		weight *= exp(-kappa * drop)
		fall += weight * drop
		return weight
	})
	t := Tail{Log: math.Inf(-1)}
	if mass > 0 {
		norm, slope := LogScaledI0(kappa)
		versine := 2 * math.Sin(x/2) * math.Sin(x/2)
		t = Tail{Log: log(mass) - kappa*versine - norm - 2*LogSqrt2Pi, DA: -fall/mass - versine - slope, DX: math.Copysign(1/mass, -x)}
	}
	t = t.flipIf(!math.Signbit(x))
	return t.Log, t.DX, t.DA
}
