package special

import "math"

// GammaTail returns the lower tail P(a, x) of the regularised incomplete gamma
// function, or the upper tail Q(a, x), for a > 0 and x ≥ 0.
func GammaTail(a, x float64, upper bool) Tail {
	switch {
	case !(a > 0 && a <= math.MaxFloat64 && x >= 0):
		return undefinedTail
	case x == 0:
		return Tail{Log: math.Inf(-1)}.flipIf(upper)
	case math.IsInf(x, 1):
		return Tail{}.flipIf(upper)
	}
	// The kernel is xᵃ e⁻ˣ / Γ(a), which is also ∂P / ∂log x.
	shape, kernel := dual{v: a, a: 1}, dual{a: log(x) - Digamma(a)}
	if a < large {
		kernel.v = a*log(x) - x - Lgamma(a)
	} else {
		kernel.v = a*deviance(x/a, (x-a)/a) + 0.5*log(a) - LogSqrt2Pi - stirling(a)
	}

	if x >= a+1 { // Legendre's continued fraction, DLMF 8.9.2 contracted
		f := fraction(dual{v: x - a + 1, a: -1}, func(m float64) (dual, dual) {
			return dual{v: m * (a - m), a: m}, dual{v: x - a + 2*m + 1, a: -1}
		})
		return Tail{Log: kernel.v - log(f.v), DA: kernel.a - f.a/f.v, DX: -f.v}.flipIf(!upper)
	}
	term := dual{v: 1}
	if a < smallShape { // DLMF 8.7.1, first form
		sum := series(func(n float64) dual {
			term = term.scale(-x / n)
			return term.mul(shape.shift(n).inv())
		})
		p := shape.mul(sum).log1p().add(shape.scale(log(x))).add(dual{v: -LogRising(1, a), a: -Digamma(1 + a)})
		return Tail{Log: p.v, DA: p.a, DX: exp(kernel.v - p.v)}.flipIf(upper)
	}
	sum := series(func(n float64) dual { // DLMF 8.7.1, second form
		term = term.mul(shape.shift(n).inv()).scale(x)
		return term
	})
	ratio := sum.shift(1).mul(shape.inv())
	p := kernel.add(ratio.log())
	return Tail{Log: p.v, DA: p.a, DX: 1 / ratio.v}.flipIf(upper)
}

// Below smallShape the lower tail is close to 1, so it comes from a series whose
// every term is proportional to the shape; otherwise the upper tail would cancel.
const smallShape = 0.05

// BetaTail returns the lower tail Iₓ(a, b) of the regularised incomplete beta
// function, or its complement, for a, b > 0. The caller gives y = 1 − x too,
// since it often knows the smaller of the two more precisely.
func BetaTail(a, b, x, y float64, upper bool) Tail {
	switch {
	case !(a > 0 && b > 0 && a+b <= math.MaxFloat64 && x >= 0 && y >= 0):
		return undefinedTail
	case x*(b+1) <= y*(a+1):
		return lowerBeta(a, b, x, y).flipIf(upper)
	}
	t := lowerBeta(b, a, y, x).flipIf(!upper)
	return Tail{t.Log, t.DB, t.DA, -t.DX}
}

// lowerBeta is the lower tail for x below about the mean.
func lowerBeta(a, b, x, y float64) Tail {
	if x == 0 {
		return Tail{Log: math.Inf(-1)}
	}
	logX, logY := log(x), math.Log1p(-x)
	if x > y {
		logX, logY = math.Log1p(-y), log(y)
	}
	p, q := dual{v: a, a: 1}, dual{v: b, b: 1}
	gap := dual{a*y - b*x, y, -x}

	// The kernel is xᵃ yᵇ / B(a, b), which is also ∂I / ∂logit x.
	kernel := dual{a: logX + DigammaDiff(a, b), b: logY + DigammaDiff(b, a)}
	if s := a + b; min(a, b) < large {
		kernel.v = a*logX + b*logY - LogBeta(a, b)
	} else {
		kernel.v = a*deviance(x*s/a, -gap.v/a) + b*deviance(y*s/b, gap.v/b) +
			0.5*log(a/s*b) - LogSqrt2Pi + stirling(s) - stirling(a) - stirling(b)
	}

	if a < smallShape { // DLMF 8.17.7
		term := dual{v: 1}
		sum := series(func(n float64) dual {
			term = term.mul(dual{v: n - b, b: -1}).scale(x / n)
			return term.mul(p.shift(n).inv())
		})
		front := dual{a*logX + LogRising(b, a) - LogRising(1, a), logX + Digamma(a+b) - Digamma(1+a), DigammaDiff(b, a)}
		l := p.mul(sum).log1p().add(front)
		return Tail{l.v, l.a, l.b, exp(kernel.v - l.v)}
	}
	// The even part of DLMF 8.17.22, written in terms of the gap from the mean so
	// that nothing cancels when one shape is huge.
	f := fraction(gap.shift(1).mul(p.mul(p.shift(1).inv())), func(m float64) (dual, dual) {
		below := p.shift(2*m - 1).inv()
		w := q.shift(-m).scale(m * x).mul(below)
		return w.mul(p.shift(m - 1).mul(below)).mul(p.add(q).shift(m - 1).scale(x)),
			p.shift(m).mul(p.shift(2*m + 1).inv()).mul(gap.shift(1 + m*(1+y))).add(w).shift(m)
	})
	l := kernel.add(f.log().scale(-1))
	return Tail{l.v, l.a, l.b, f.v}
}

// StudentTail returns log P(T ≤ t) for Student's t with nu degrees of freedom,
// and its derivatives.
func StudentTail(t, nu float64) (logP, dt, dnu float64) {
	r := t / math.Sqrt(nu)
	ratio, _ := LogRisingRatio(nu/2, 0.5)
	spread := math.Log1p(r * r)
	var both Tail // P(|T| > |t|)
	switch {
	case math.IsInf(t, 0):
		return log(0.5 + math.Copysign(0.5, t)), 0, 0
	case math.Abs(r) > 1e100: // r² may overflow, and one term of the series is exact
		spread = 2 * log(math.Abs(r))
		both = Tail{Log: -nu/2*spread - log(nu/2) - LogBeta(nu/2, 0.5), DA: DigammaDiff(nu/2, 0.5) - spread - 2/nu, DX: nu / 2}
	default:
		both = BetaTail(nu/2, 0.5, 1/(1+r*r), r*r/(1+r*r), false)
	}
	p := Tail{Log: both.Log - math.Ln2, DA: both.DA/2 + both.DX/nu, DX: -2 * both.DX / t}.flipIf(t > 0)
	if math.Abs(t) < 1 {
		p.DX = exp(ratio - LogSqrt2Pi - (nu+1)/2*spread - p.Log)
	}
	return p.Log, p.DX, p.DA
}

// BetaQuantile returns the x at which Iₓ(a, b) = p.
func BetaQuantile(a, b, p float64) float64 {
	if !(a > 0 && b > 0 && p >= 0 && p <= 1) {
		return math.NaN()
	}
	if p == 0 || p == 1 {
		return p
	}
	upper, goal := p > 0.5, log(min(p, 1-p))
	// The logit of a beta variate has log-concave tails, on which Newton's
	// method converges from any start.
	t := log(a) - log(b)
	for range 200 {
		tail := BetaTail(a, b, 1/(1+exp(-t)), 1/(1+exp(t)), upper)
		next := min(max(t-(tail.Log-goal)/tail.DX, -maxLogit), maxLogit)
		done := !(math.Abs(next-t) > 1e-11)
		if t = next; done {
			break
		}
	}
	if t == -maxLogit {
		return 0
	}
	return 1 / (1 + exp(-t))
}

const maxLogit = 709
