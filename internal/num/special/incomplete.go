package special

import (
	"math"

	"github.com/occam-bayes/occam/internal/num/finite"
)

// GammaTail returns the lower tail P(a, x) of the regularised incomplete gamma
// function, or the upper tail Q(a, x), for a > 0 and x ≥ 0.
func GammaTail(a, x float64, upper bool) Tail {
	switch {
	case !(a > 0 && finite.Is(a) && x >= 0):
		return undefinedTail
	case x == 0:
		return Tail{Log: math.Inf(-1)}.flipIf(upper)
	case math.IsInf(x, 1):
		return Tail{}.flipIf(upper)
	}
	// The kernel is also ∂P / ∂log x.
	shape, kernel := dual{v: a, a: 1}, gammaKernel(a, x-a, log(x))

	if isCentral(a, x-a) { // over s = ±log(t/x), away from the mean
		side, shift := math.Copysign(1, x-a), 0.0
		mass := integrateDecay(4/(math.Abs(x-a)+2*math.Sqrt(x)), math.Inf(1), func(s, weight float64) float64 {
			weight *= exp(-math.Abs(x-a)*s - x*Expm1mx(side*s))
			shift += weight * side * s
			return weight
		})
		return Tail{Log: kernel.v + log(mass), DA: kernel.a + shift/mass, DX: -side / mass}.flipIf(upper != (side > 0))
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

// isCentral reports whether a point is so near the mean of so large a shape that the
// series would take hundreds of terms, or millions. The density is then integrated.
func isCentral(shape, gap float64) bool { return shape > 1e3 && math.Abs(gap) < shape/4 }

// Below smallShape the lower tail is close to 1, so it comes from a series whose
// every term is proportional to the shape; otherwise the upper tail would cancel.
const smallShape = 0.05

// BetaTail returns the lower tail Iₓ(a, b) of the regularised incomplete beta
// function, or its complement, for a, b > 0. The caller gives y = 1 − x too, or a
// common multiple of both, since it often knows the smaller more precisely.
func BetaTail(a, b, x, y float64, upper bool) Tail {
	if !(a > 0 && b > 0 && finite.Is(a+b) && x >= 0 && y >= 0) {
		return undefinedTail
	}
	return betaTail(a, b, ChanceOf(x, y), upper)
}

func betaTail(a, b float64, at Chance, upper bool) Tail {
	if at.P*(b+1) <= at.Q*(a+1) {
		return lowerBeta(a, b, at).flipIf(upper)
	}
	t := lowerBeta(b, a, at.Not()).flipIf(!upper)
	return Tail{t.Log, t.DB, t.DA, -t.DX}
}

// lowerBeta is the lower tail at a point below about the mean.
func lowerBeta(a, b float64, at Chance) Tail {
	x, y, logX := at.P, at.Q, at.LogP
	if math.IsInf(logX, -1) {
		return Tail{Log: logX}
	}
	p, q := dual{v: a, a: 1}, dual{v: b, b: 1}
	gap := dual{a*y - b*x, y, -x}
	kernel := betaKernel(a, b, at) // which is also ∂I / ∂logit x

	if isCentral(min(a, b), gap.v) { // over the fall s in the logit
		var da, db float64
		mass := integrateDecay(4/(math.Abs(gap.v)+2*math.Sqrt((a+b)*x*y)), math.Inf(1), func(s, weight float64) float64 {
			bend := math.Log1p(y*Expm1mx(x*s) + x*Expm1mx(-y*s))
			weight *= exp(-gap.v*s - (a+b)*bend)
			da, db = da-weight*(y*s+bend), db+weight*(x*s-bend)
			return weight
		})
		return Tail{kernel.v + log(mass), kernel.a + da/mass, kernel.b + db/mass, 1 / mass}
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
