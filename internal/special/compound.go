package special

import "math"

// Tails of counts whose chance of success is itself beta distributed.

// BetaBinomialTail returns log P(K ≤ k), or if upper log P(K > k), for 0 ≤ k < n
// successes in n trials.
func BetaBinomialTail(k, n, a, b float64, upper bool) Tail {
	if !(k >= 0 && k < n && a > 0 && b > 0 && a+b <= math.MaxFloat64 && n <= math.MaxInt32) {
		return undefinedTail
	}
	// The shorter side comes first, and the other only if its complement would be imprecise.
	summed := k > n/2
	s := betaBinomialSum(k, n, a, b, summed)
	if s.scale+log(s.sum) > -0.01 {
		summed = !summed
		s = betaBinomialSum(k, n, a, b, summed)
	}
	value, gradient := s.log(summed != upper)
	return Tail{Log: value, DA: gradient[0], DB: gradient[1]}
}

func betaBinomialSum(k, n, a, b float64, upper bool) (s massSum) {
	if upper {
		s = betaBinomialSum(n-k-1, n, b, a, false)
		s.gradient[0], s.gradient[1] = s.gradient[1], s.gradient[0]
		return s
	}
	logMass := LogChoose(n, k) + LogRising(a, k) + LogRising(b, n-k) - LogRising(a+b, n)
	both := DigammaDiff(a+b, n)
	score := Partials{DigammaDiff(a, k) - both, DigammaDiff(b, n-k) - both}
	for ; k >= 0; k-- {
		s.add(logMass, score)
		logMass += log(k / (n - k + 1) * (b + (n - k)) / (a + (k - 1)))
		score[0] -= 1 / (a + (k - 1))
		score[1] += 1 / (b + (n - k))
	}
	return s
}

// BetaNegativeBinomialTail returns log P(K ≤ k), or if upper log P(K > k), for
// k ≥ 0, and its derivatives for r, a and b.
func BetaNegativeBinomialTail(k, r, a, b float64, upper bool) (logP float64, gradient Partials) {
	if !(k >= 0 && k <= math.MaxInt32 && r > 0 && a > 0 && b > 0 && r+a+b <= math.MaxFloat64) {
		return math.NaN(), gradient
	}
	d := betaNegativeBinomial{r, a, b}
	var s massSum
	d.addTerms(&s, 0, k+1, false)
	if s.scale+log(s.sum) < -1e-3 {
		return s.log(upper)
	}
	s = massSum{}
	if end := k + 2000; !d.addTerms(&s, k+1, end, true) {
		d.addRemainder(&s, end)
	}
	return s.log(!upper)
}

type betaNegativeBinomial struct{ r, a, b float64 }

// mass returns the log mass and its gradient, extended to real k.
func (d betaNegativeBinomial) mass(k float64) (float64, Partials) {
	r, a, b := d.r, d.a, d.b
	return LogRising(k+1, r-1) - LogRising(k+b, r+a) + LogRising(a, r) + LogRising(b, a) - Lgamma(r), Partials{
		DigammaDiff(r, a) - DigammaDiff(k+r, a+b),
		DigammaDiff(a, r) - DigammaDiff(a+b, k+r),
		DigammaDiff(b, a) - DigammaDiff(k+b, a+r),
	}
}

// addTerms adds the masses from k up to but excluding end. If it may stop early
// it reports whether they became negligible.
func (d betaNegativeBinomial) addTerms(s *massSum, k, end float64, mayStop bool) bool {
	logMass, score := d.mass(k)
	for ; k < end; k++ {
		if s.add(logMass, score) < epsilon/1024 && mayStop {
			return true
		}
		all := k + d.r + d.a + d.b
		logMass += log((k + d.r) / (k + 1) * (k + d.b) / all)
		score[0] += 1/(k+d.r) - 1/all
		score[1] -= 1 / all
		score[2] += 1/(k+d.b) - 1/all
	}
	return false
}

// addRemainder adds the masses from k on, which fall only as a power, by the
// Euler–Maclaurin formula about k − ½, integrating over log k.
func (d betaNegativeBinomial) addRemainder(s *massSum, k float64) {
	add := func(x, weight float64) float64 {
		logMass, score := d.mass(x)
		return s.addScaled(weight*exp(logMass-s.scale), score)
	}
	add(k, 1.0/24)
	add(k-1, -1.0/24)
	const span = 60 // beyond which the power law is exact
	integrateDecay(min(0.5, 2/d.a), span, func(t, weight float64) float64 {
		x := (k - 0.5) * exp(t)
		return add(x, weight*x)
	})
	far := (k - 0.5) * exp(span)
	s.gradient[1] -= add(far, far/d.a) / d.a
}
