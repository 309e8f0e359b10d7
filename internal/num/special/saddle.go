package special

import "math"

// Log densities that hold at any shape or count. Each is its value at a peak less
// deviances from that peak, so that no large terms cancel (Loader, 2000, "Fast and
// accurate computation of binomial probabilities").

// gammaPeak returns a log a − a − log Γ(a), and its derivative.
func gammaPeak(a float64) (value, slope float64) {
	if a < large {
		return a*log(a) - a - Lgamma(a), log(a) - Digamma(a)
	}
	return 0.5*log(a) - LogSqrt2Pi - stirling(a), 0.5/a - stirlingSlope(a)
}

// countPeak returns n log n − n − log n!, and its derivative.
func countPeak(n float64) (value, slope float64) {
	switch {
	case n == 0:
		return 0, 0
	case n < large:
		return n*log(n) - n - Lgamma(n+1), log(n) - Digamma(n+1)
	}
	return -0.5*log(n) - LogSqrt2Pi - stirling(n), -0.5/n - stirlingSlope(n)
}

// offPeak returns k log(m/k) − gap and log(m/k), given gap = m − k and log m.
func offPeak(k, gap, logM float64) (drop, logRatio float64) {
	switch {
	case k == 0 || math.IsInf(gap, 1):
		return -gap, 0
	case math.Abs(gap) < k/4:
		d := log1pmx(gap / k)
		return k * d, d + gap/k
	}
	logRatio = logM - log(k)
	return k*logRatio - gap, logRatio
}

// A Chance is a probability P and its complement Q, each to full precision.
type Chance struct{ P, Q, LogP, LogQ float64 }

// ChanceOf returns the chance u / (u + v).
func ChanceOf(u, v float64) Chance {
	if u > v {
		return ChanceOf(v, u).Not()
	}
	odds := u / v
	logQ := -math.Log1p(odds)
	logOdds := log(odds)
	if odds < 0x1p-1000 {
		logOdds = log(u) - log(v)
	}
	return Chance{odds / (1 + odds), 1 / (1 + odds), logOdds + logQ, logQ}
}

// ChanceOfLogit returns the chance with the log odds t.
func ChanceOfLogit(t float64) Chance {
	if t > 0 {
		return ChanceOfLogit(-t).Not()
	}
	odds := exp(t)
	logQ := -math.Log1p(odds)
	return Chance{odds / (1 + odds), 1 / (1 + odds), t + logQ, logQ}
}

// Not returns the complement.
func (c Chance) Not() Chance { return Chance{c.Q, c.P, c.LogQ, c.LogP} }

// gap is how far a falls short of its share of a + b.
func (c Chance) gap(a, b float64) float64 { return b*c.P - a*c.Q }

// offPeaks returns a log(P/p) + b log(Q/q) for p = a / (a + b), and the two logarithms.
func (c Chance) offPeaks(a, b, gap float64) (drop, da, db float64) {
	logTotal := log(a + b)
	first, da := offPeak(a, gap, logTotal+c.LogP)
	second, db := offPeak(b, -gap, logTotal+c.LogQ)
	return first + second, da, db
}

// LogPoisson returns the log mass of n, given the mean and its logarithm.
func LogPoisson(n, mean, logMean float64) float64 {
	drop, _ := offPeak(n, mean-n, logMean)
	peak, _ := countPeak(n)
	return peak + drop
}

// gammaKernel returns log(xᵃ e⁻ˣ / Γ(a)) and its derivative for a, given gap = x − a.
func gammaKernel(a, gap, logX float64) dual {
	if a < large {
		return dual{v: a*logX - (a + gap) - Lgamma(a), a: logX - Digamma(a)}
	}
	drop, logRatio := offPeak(a, gap, logX)
	peak, slope := gammaPeak(a)
	return dual{v: peak + drop, a: logRatio + slope}
}

// LogGammaDensity returns the log density at y ≥ 0, and its derivatives.
func LogGammaDensity(y, shape, rate float64) (logP, dy, dshape, drate float64) {
	if y == 0 {
		return edge(shape) + log(rate), -rate, 0, 1 / rate
	}
	gap, logY := math.FMA(rate, y, -shape), log(y)
	k := gammaKernel(shape, gap, log(rate)+logY)
	return k.v - logY, (-gap - 1) / y, k.a, -gap / rate
}

// edge is log 0ᵃ⁻¹.
func edge(a float64) float64 {
	if a == 1 {
		return 0
	}
	return (1 - a) * math.Inf(1)
}

// betaPeak returns log(pᵃ qᵇ / B(a, b)) at p = a / (a + b), and its derivatives.
func betaPeak(a, b float64) dual {
	first, da := gammaPeak(a)
	second, db := gammaPeak(b)
	both, dboth := gammaPeak(a + b)
	return dual{first + second - both, da - dboth, db - dboth}
}

// betaKernel returns log(Pᵃ Qᵇ / B(a, b)), and its derivatives.
func betaKernel(a, b float64, x Chance) dual {
	if a+b < large*large {
		return dual{a*x.LogP + b*x.LogQ - LogBeta(a, b), x.LogP + DigammaDiff(a, b), x.LogQ + DigammaDiff(b, a)}
	}
	drop, da, db := x.offPeaks(a, b, x.gap(a, b))
	return betaPeak(a, b).add(dual{drop, da, db})
}

// LogBetaDensity returns the log density at y in [0, 1], and its derivatives.
func LogBetaDensity(y, a, b float64) (logP, dy, da, db float64) {
	switch y {
	case 0:
		return edge(a) + log(b), 1 - b, 0, 1 / b
	case 1:
		return edge(b) + log(a), a - 1, 1 / a, 0
	}
	x := Chance{y, 1 - y, log(y), math.Log1p(-y)}
	k := betaKernel(a, b, x)
	return k.v - x.LogP - x.LogQ, (y - x.Q - x.gap(a, b)) / (y * x.Q), k.a, k.b
}

// LogBinomial returns the log mass of n successes and m failures, and its derivative for the log odds.
func LogBinomial(n, m float64, x Chance) (logP, dlogit float64) {
	if n+m == 0 {
		return 0, 0
	}
	gap := x.gap(n, m)
	drop, _, _ := x.offPeaks(n, m, gap)
	peak, _ := binomialPeak(n, m)
	return peak + drop, -gap
}

// binomialPeak is LogBinomial at the chance n / (n + m), with its derivative for m.
func binomialPeak(n, m float64) (value, dm float64) {
	first, _ := countPeak(n)
	second, dsecond := countPeak(m)
	both, dboth := countPeak(n + m)
	return first + second - both, dsecond - dboth
}

// LogNegBinomial returns the log mass of n for a precision phi and the chance
// x = μ / (μ + phi), and its derivatives for log μ and, at a fixed μ, for phi.
func LogNegBinomial(n, phi float64, x Chance) (logP, dlogMean, dphi float64) {
	gap, logTotal := x.gap(n, phi), log(n+phi)
	counted, _ := offPeak(n, gap, logTotal+x.LogP)
	spread, _ := offPeak(phi, -gap, logTotal+x.LogQ)
	peak, _ := countPeak(n)
	own, down := gammaPeak(phi)
	both, dboth := gammaPeak(n + phi)
	return peak + (own - both) + counted + spread, -gap, spread/phi + (down - dboth)
}

// LogBetaBinomial returns the log mass of n successes and m failures whose chance
// is Beta(a, b), and its derivatives. It is likelihood × prior / posterior, at the
// posterior's mean.
func LogBetaBinomial(n, m, a, b float64) (logP, dm, da, db float64) {
	if n+m == 0 {
		return 0, 0, 0, 0
	}
	x, total := ChanceOf(a+n, b+m), a+b+n+m
	gap := a*(m/total) - b*(n/total)
	likelihood, _, dm := x.offPeaks(n, m, gap)
	prior, da, db := x.offPeaks(a, b, -gap)
	peak, dpeak := binomialPeak(n, m)
	before, after := betaPeak(a, b), betaPeak(a+n, b+m)
	return likelihood + prior + peak + (before.v - after.v), dm + dpeak - after.b, da + (before.a - after.a), db + (before.b - after.b)
}
