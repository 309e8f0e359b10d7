package special

import "math"

// LogBesselI returns log Iᵥ(x) for v, x ≥ 0, and its derivatives.
func LogBesselI(v, x float64) (value, dv, dx float64) {
	switch {
	case !(v >= 0 && v < 1e15 && x >= 0):
		return math.NaN(), math.NaN(), math.NaN()
	case x == 0 && v == 0:
		return 0, 0, 0
	case x == 0:
		return math.Inf(-1), 0, 0
	case math.IsInf(x, 1):
		return x, 0, 1
	case x > 25+v*v:
		value, dv, dx = logScaledHankel(v, x)
		return value + x, dv, dx + 1
	}
	// The terms of DLMF 10.25.2 are added outwards from the largest.
	quarter, logHalf := x*x/4, log(x/2)
	peak := math.Floor(x * x / (2 * (math.Hypot(v, x) + v)))
	var rest, index, shift float64 // Σ term but the peak's, Σ term × k, Σ term × (ψ(k + v + 1) − that at the peak)
	for _, step := range [...]float64{1, -1} {
		term, psi := 1.0, 0.0
		for k := peak + step; k >= 0 && term > epsilon*min(rest, 1); k += step {
			if math.Abs(k-peak) > maxTerms {
				return math.NaN(), math.NaN(), math.NaN()
			}
			if step > 0 {
				term, psi = term*quarter/(k*(k+v)), psi+1/(k+v)
			} else {
				term, psi = term*(k+1)*(k+1+v)/quarter, psi-1/(k+1+v)
			}
			rest, index, shift = rest+term, index+term*k, shift+term*psi
		}
	}
	value = (2*peak+v)*logHalf - Lgamma(peak+1) - Lgamma(peak+v+1) + math.Log1p(rest)
	return value, logHalf - Digamma(peak+v+1) - shift/(1+rest), (2*(peak+index)/(1+rest) + v) / x
}

// logScaledHankel returns log Iᵥ(x) − x for x ≫ v², and its derivatives, by DLMF 10.40.1.
func logScaledHankel(v, x float64) (value, dv, dx float64) {
	term, sum := dual{v: 1}, dual{}
	for k := 1.0; k < 50 && !term.negligible(sum); k++ {
		factor := ((2*k-1)*(2*k-1) - 4*v*v) / (8 * k * x)
		term = term.mul(dual{factor, -v / (k * x), -factor / x})
		sum = sum.add(term)
	}
	l := sum.log1p()
	return l.v - LogSqrt2Pi - log(x)/2, l.a, l.b - 0.5/x
}

// LogScaledI0 returns log I₀(x) − x for x ≥ 0, and its derivative.
func LogScaledI0(x float64) (value, derivative float64) {
	if x > 25 {
		value, _, derivative = logScaledHankel(0, x)
		return value, derivative
	}
	value, _, derivative = LogBesselI(0, x)
	return value - x, derivative - 1
}

// BesselI returns the modified Bessel function of the first kind.
func BesselI(n int, x float64) float64 {
	l, _, _ := LogBesselI(math.Abs(float64(n)), math.Abs(x))
	if x < 0 && n%2 != 0 {
		return -exp(l)
	}
	return exp(l)
}

// BesselK returns the modified Bessel function of the second kind, for x ≥ 0.
func BesselK(n int, x float64) float64 {
	switch {
	case !(x >= 0):
		return math.NaN()
	case x == 0:
		return math.Inf(1)
	case math.IsInf(x, 1):
		return 0
	}
	// The trapezoid rule converges geometrically on DLMF 10.32.9. Both sums are scaled by eˣ.
	h := min(0.2, 0.5/math.Sqrt(x))
	k0, k1 := h/2, h/2
	for i := 1.0; ; i++ {
		sinh := math.Sinh(i * h / 2)
		term := h * exp(-2*x*sinh*sinh)
		k0, k1 = k0+term, k1+term*(1+2*sinh*sinh)
		if 2*x*sinh*sinh > 45 {
			break
		}
	}
	logK := log(k0) - x
	for order, ratio := 0, k1/k0; order < max(n, -n) && logK < 710; order++ { // DLMF 10.29.1
		logK += log(ratio)
		ratio = 1/ratio + 2*float64(order+1)/x
	}
	return exp(logK)
}
