package special

import "math"

// LambertW returns the w at which w eʷ = x: the one above −1, or if lower the one below.
func LambertW(x float64, lower bool) float64 {
	const invELow = -1.2428753672788363e-17 // what rounding 1/e lost
	gap := (x + 1/math.E) + invELow
	switch {
	case !(x >= -1/math.E) || lower && x > 0:
		return math.NaN()
	case x == 0 && lower:
		return math.Inf(-1)
	case x == 0 || math.IsInf(x, 1):
		return x
	}
	var w float64
	switch {
	case x < -0.25: // the series about the branch point, DLMF 4.13.6
		p := math.Sqrt(2 * math.E * max(gap, 0))
		if lower {
			p = -p
		}
		w = -1 + p*(1+p*(-1.0/3+p*(11.0/72+p*(-43.0/540+p*(769.0/17280-p*221/8505)))))
		if math.Abs(p) < 0.01 {
			return w
		}
	case lower:
		w = log(-x) - log(-log(-x))
	default:
		w = math.Log1p(x)
	}
	for range 8 { // Newton's method on w + log |w| = log |x|, which cannot overflow
		miss := log(x/w) - w
		if math.Abs(w) > 1 {
			miss = log(math.Abs(x)) - log(math.Abs(w)) - w
		}
		w += w * miss / (1 + w)
	}
	return w
}
