package special

import (
	"math"

	"github.com/occam-bayes/occam/internal/num/finite"
)

// Tails of counts whose chance of success is itself beta distributed. Either is
// the chance that one beta variate is below another. A short one is summed instead.

// maxSummed is the most masses whose sum is quicker than the integral.
const maxSummed = 2000

// BetaBinomialTail returns log P(K ≤ k), or if upper log P(K > k), for 0 ≤ k < n
// successes in n trials.
func BetaBinomialTail(k, n, a, b float64, upper bool) Tail {
	if !(k >= 0 && k < n && a > 0 && b > 0 && finite.Is(a+b+n)) {
		return undefinedTail
	}
	// The shorter side comes first, and the other only if its complement would be imprecise.
	short := k > n/2
	for _, summed := range [...]bool{short, !short} {
		if s, ok := betaBinomialSum(k, n, a, b, summed); ok && (s.isUnder(0.01) || summed != short) {
			value, gradient := s.log(summed != upper)
			return Tail{Log: value, DA: gradient[0], DB: gradient[1]}
		}
	}
	value, gradient := betaOrder(a, b, k+1, n-k, upper)
	return Tail{Log: value, DA: gradient[0], DB: gradient[1]}
}

// betaBinomialSum adds the masses of one tail, unless they are too many.
func betaBinomialSum(k, n, a, b float64, upper bool) (s massSum, ok bool) {
	if upper {
		s, ok = betaBinomialSum(n-k-1, n, b, a, false)
		s.gradient[0], s.gradient[1] = s.gradient[1], s.gradient[0]
		return s, ok
	}
	if k >= maxSummed {
		return s, false
	}
	logMass, _, da, db := LogBetaBinomial(k, n-k, a, b)
	score := Partials{da, db}
	for ; k >= 0; k-- {
		s.add(logMass, score)
		logMass += log(k/(n-k+1)) + log(b+(n-k)) - log(a+(k-1))
		score[0] -= 1 / (a + (k - 1))
		score[1] += 1 / (b + (n - k))
	}
	return s, true
}

// LogBetaNegativeBinomial returns the log mass of k, and its derivatives for r, a and b.
func LogBetaNegativeBinomial(k, r, a, b float64) (logP float64, gradient Partials) {
	logP, dr, db, da := LogBetaBinomial(k, r, b, a)
	share := ChanceOf(r, k)
	return logP + share.LogP, Partials{dr + share.Q/r, da, db}
}

// BetaNegativeBinomialTail returns log P(K ≤ k), or if upper log P(K > k), for
// k ≥ 0, and its derivatives for r, a and b.
func BetaNegativeBinomialTail(k, r, a, b float64, upper bool) (logP float64, gradient Partials) {
	if !(k >= 0 && r > 0 && a > 0 && b > 0 && finite.Is(k+r+a+b)) {
		return math.NaN(), gradient
	}
	if k < maxSummed {
		var s massSum
		logMass, score := LogBetaNegativeBinomial(0, r, a, b)
		for j := 0.0; j <= k; j++ {
			s.add(logMass, score)
			all := j + r + a + b
			logMass += log((j+r)/(j+1)) + log((j+b)/all)
			score[0] += 1/(j+r) - 1/all
			score[1] -= 1 / all
			score[2] += 1/(j+b) - 1/all
		}
		if s.isUnder(1e-4) && s.scale > -1e5 { // beyond which the steps are lost beside the first
			return s.log(upper)
		}
	}
	logP, d := betaOrder(r, k+1, a, b, upper)
	return logP, Partials{d[0], d[2], d[3]}
}

// betaOrder returns log P(X < Y), or if reversed log P(X > Y), for X from Beta(a, b)
// and Y from Beta(c, d), and its derivatives for the four.
func betaOrder(a, b, c, d float64, reversed bool) (float64, Partials) {
	if Trigamma(a)+Trigamma(b) > Trigamma(c)+Trigamma(d) { // the narrower logit gives the smoother integrand
		value, g := betaOrder(c, d, a, b, !reversed)
		return value, Partials{g[2], g[3], g[0], g[1]}
	}
	// The side that the means make unlikely comes first, since its complement is the precise one.
	above := a/b < c/d
	s := betaOrderSum(a, b, c, d, above)
	if !s.isUnder(0.1) {
		above = !above
		s = betaOrderSum(a, b, c, d, above)
	}
	return s.log(above != reversed)
}

// betaOrderSum integrates the density of logit X times a tail of Y. That product
// is log-concave, so it has one peak, about which a trapezoid rule is refined.
func betaOrderSum(a, b, c, d float64, above bool) (s massSum) {
	centre, logTotal, peak := log(a)-log(b), log(a+b), betaPeak(a, b)
	at := func(t float64) (logF, slope float64, score Partials) {
		x := ChanceOfLogit(centre + t)
		gap := a * x.Q * math.Expm1(t) // from t itself, since X may be narrower than the rounding of x
		if t > 0 {
			gap = -b * x.P * math.Expm1(-t)
		}
		first, _ := offPeak(a, gap, logTotal+x.LogP)
		second, _ := offPeak(b, -gap, logTotal+x.LogQ)
		tail := betaTail(c, d, x, !above)
		// X's scores have the terms ±gap, which would cancel. By parts, they integrate as the tail's slope does.
		score = Partials{peak.a + (first+tail.DX)/a, peak.b + (second-tail.DX)/b, tail.DA, tail.DB}
		return peak.v + first + second + tail.Log, tail.DX - gap, score
	}
	mode := fallingRoot(0.1/math.Sqrt(1+a+b+c+d), func(t float64) float64 { _, slope, _ := at(t); return slope })
	top, _, score := at(mode)
	// The width is at most that of either factor's bend.
	x := ChanceOfLogit(centre + mode)
	width := 1 / math.Sqrt(1+(a+b+c+d)*x.P*x.Q)
	if top < -1e13 { // the rounding of the integrand exceeds the log of its width
		s.add(top+log(width), score)
		return s
	}
	s.scale = top
	s.addScaled(width, score)
	for step, stride, last := 1.0, 1.0, 0.0; ; step, stride = step/2, step {
		for _, side := range [...]float64{-1, 1} {
			for u := step; ; u += stride {
				logF, _, score := at(mode + side*width*math.Sinh(u))
				if !(logF > top-45) {
					break
				}
				s.addScaled(width*math.Cosh(u)*exp(logF-top), score)
			}
		}
		if total := s.sum * step; step < 0.3 && math.Abs(total-last) < (1e-9-1e-14*top)*total || step < 0.005 {
			s.scale += log(step)
			return s
		}
		last = s.sum * step
	}
}

// fallingRoot returns where a decreasing function crosses 0.
func fallingRoot(tolerance float64, f func(float64) float64) float64 {
	lo, hi := -1.0, 1.0
	for reach := 2.0; reach < 1e300 && f(lo) < 0; reach *= 2 {
		lo, hi = lo-reach, lo
	}
	for reach := 2.0; reach < 1e300 && f(hi) > 0; reach *= 2 {
		lo, hi = hi, hi+reach
	}
	for mid := (lo + hi) / 2; hi-lo > tolerance && lo < mid && mid < hi; mid = (lo + hi) / 2 {
		if f(mid) > 0 {
			lo = mid
		} else {
			hi = mid
		}
	}
	return (lo + hi) / 2
}
