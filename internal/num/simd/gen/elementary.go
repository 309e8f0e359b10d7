package main

import (
	"math"

	"github.com/occam-bayes/occam/internal/num/simd/series"
)

// elementary returns the kernels built on exp and log.
func elementary() []kernel {
	mapped := func(name, params string, unroll512 int, body func(step)) kernel {
		return elementwise(name, params, "", "dst", func(e *emitter) {
			e.run(sweep{unroll256: 1, unroll512: unroll512, body: body})
		})
	}
	function := func(name string, f func(*emitter, *value) *value) kernel {
		return mapped(name, "dst, x []float64", 3, func(s step) { s.out("dst", f(s.emitter, s.in("x"))) })
	}
	return []kernel{
		function("exp", func(e *emitter, x *value) *value { return e.exp(e.min(e.c(710), x)) }),
		function("log", (*emitter).log),
		function("log1p", (*emitter).log1p),
		function("tanh", (*emitter).tanh),
		function("invLogit", func(e *emitter, x *value) *value {
			_, _, p := e.logistic(x)
			return p
		}),
		mapped("log1pExp", "dst, deriv, x []float64", 3, func(s step) {
			x := s.in("x")
			small, _, p := s.logistic(x)
			s.out("deriv", p)
			s.out("dst", s.add(s.max(x, s.c(0)), s.log1pSmall(small, series.WideLog)))
		}),
		mapped("logSumExp2", "dst, dx, dy, x, y []float64", 3, logSumExp2),
		mapped("logPhi", "dst, deriv, x []float64", 2, logPhi),
		elementwise("addRatios", "sums, squares, inverses, x, y []float64", "", "sums", addRatios),
		mapped("lgammaPositive", "dst, digamma, x []float64", 1, lgammaPositive),
		elementwise("sumLog1pExp", "deriv, x []float64", "float64", "x", sumLog1pExp),
		elementwise("sumLog", "deriv, x []float64", "float64", "x", sumLog),
	}
}

// reduceExp writes eˣ as 2ᵏ(1+p). It also returns k as an integer in the low bits.
func (e *emitter) reduceExp(x *value) (p, k, kBits *value) {
	kBits = e.fma(x, e.c(math.Log2E), e.c(series.Rounder))
	k = e.sub(kBits, e.c(series.Rounder))
	r := e.fnma(k, e.c(series.Ln2Low), e.fnma(k, e.c(series.Ln2High), x))
	return e.fma(e.polynomial(r, series.Exp), e.mul(r, r), r), k, kBits
}

// exp returns eˣ for x ≤ 710 or NaN.
func (e *emitter) exp(x *value) *value {
	p, k, kBits := e.reduceExp(e.max(e.c(-746), x))
	p = e.add(p, e.c(1))
	if e.wide {
		return e.binary("VSCALEFPD", p, k)
	}
	// 2ᵏ itself may be out of range, so it is applied in two halves.
	half := e.unary("VPSRLQ $1,", kBits)
	return e.mul(e.mul(p, e.powerOfTwo(half)), e.powerOfTwo(e.subInt(kBits, half)))
}

// powerOfTwo returns 2ᵏ for an integer k in the low twelve bits.
func (e *emitter) powerOfTwo(kBits *value) *value {
	return e.addInt(e.unary("VPSLLQ $52,", kBits), e.c(1))
}

// tanh uses tanh|x| = -t/(t+2), where t = e^(-2|x|) - 1.
func (e *emitter) tanh(x *value) *value {
	a := e.negAbs(x)
	p, _, kBits := e.reduceExp(e.max(e.c(-40), e.add(a, a)))
	scale := e.powerOfTwo(kBits)
	t := e.fma(scale, p, e.sub(scale, e.c(1)))
	size := e.div(t, e.fma(scale, p, e.add(scale, e.c(1))))
	return e.or(e.and(size, e.bits(signBit-1)), e.and(x, e.bits(signBit)))
}

// logistic returns e^-|x|, one more than that, and 1/(1+e⁻ˣ).
func (e *emitter) logistic(x *value) (small, onePlus, p *value) {
	small = e.exp(e.negAbs(x))
	onePlus = e.add(small, e.c(1))
	return small, onePlus, e.div(e.choose(e.compare(x, greaterEqual, e.c(0)), e.c(1), small), onePlus)
}

func logSumExp2(s step) {
	x, y := s.in("x"), s.in("y")
	larger := s.max(x, y)
	d := s.choose(s.compare(x, equal, y), s.c(0), s.sub(x, y)) // equal infinities differ by 0
	small := s.exp(s.negAbs(d))
	p := s.div(s.c(1), s.add(small, s.c(1)))
	q := s.mul(p, small)
	swap := s.compare(d, less, s.c(0))
	s.out("dx", s.choose(swap, q, p))
	s.out("dy", s.choose(swap, p, q))
	s.out("dst", s.add(larger, s.log1pSmall(small, series.WideLog)))
}

func addRatios(e *emitter) {
	e.run(sweep{unroll256: 1, unroll512: 3, body: func(s step) {
		w := s.exp(s.min(s.c(710), s.sub(s.in("x"), s.once("y"))))
		s.out("sums", s.add(w, s.once("sums")))
		s.out("squares", s.fma(w, w, s.once("squares")))
		s.out("inverses", s.add(s.div(s.c(1), w), s.once("inverses")))
	}})
}

// logPhi starts from the smaller tail, Φ(−|x|) = tail·exp(−x²/2). On the left it
// takes the log of the two factors apart, and on the right that of 1 − Φ(−x).
func logPhi(s step) {
	x := s.in("x")
	t := s.div(s.c(1), s.add(s.and(x, s.bits(signBit-1)), s.c(4)))
	tail := s.mul(s.polynomial(s.fnma(t, s.c(8), s.c(1)), series.NormalTail), t)
	// The bell is 1 on the left. It makes up for the rounding of x².
	a := s.min(s.c(40), s.max(s.c(0), x))
	half := s.mul(a, s.c(-0.5))
	power := s.mul(a, half)
	bell := s.exp(power)
	bell = s.fnma(bell, s.fnma(a, half, power), bell)
	q, right := s.mul(tail, bell), s.compare(x, greater, s.c(0))
	p := s.choose(right, s.sub(s.c(1), q), q)
	s.out("deriv", s.div(s.mul(bell, s.c(1/math.Sqrt2/math.SqrtPi)), p))
	lost := s.choose(right, s.div(s.sub(s.sub(s.c(1), p), q), p), s.mul(x, s.mul(x, s.c(-0.5))))
	m, k := s.split(p)
	s.out("dst", s.logParts(m, k, lost))
}

// splitNormal writes a positive normal x as m·2ᵏ with ¾ ≤ m < 1½.
func (e *emitter) splitNormal(x *value) (m, k *value) {
	if e.wide {
		m = e.unary("VGETMANTPD $15,", x) // NaN for a negative x
		return m, e.sub(e.unary("VGETEXPPD", x), e.unary("VGETEXPPD", m))
	}
	shifted := e.addInt(x, e.bits(1<<51))
	m = e.addInt(e.and(shifted, e.bits(1<<52-1)), e.c(0.75))
	return m, e.sub(e.or(e.unary("VPSRLQ $52,", shifted), e.c(0x1p52)), e.c(0x1p52+1023))
}

// split is splitNormal for any x. Where log x is not finite, k equals it.
func (e *emitter) split(x *value) (m, k *value) {
	if e.wide {
		return e.splitNormal(x)
	}
	tiny := e.compare(x, less, e.c(0x1p-1022))
	m, k = e.splitNormal(e.choose(tiny, e.mul(x, e.c(0x1p54)), x))
	k = e.sub(k, e.and(tiny, e.c(54)))
	k = e.choose(e.compare(x, less, e.c(math.Inf(1))), k, x)
	k = e.choose(e.compare(x, equal, e.c(0)), e.c(math.Inf(-1)), k)
	return m, e.or(k, e.compare(x, less, e.c(0)))
}

// logDeficit returns s and d such that log(1+f) = 2·atanh(s) = f - s·d. Only
// the smaller term carries rounding errors.
func (e *emitter) logDeficit(f *value, coefficients []float64) (s, d *value) {
	s = e.div(f, e.add(f, e.c(2)))
	z := e.mul(s, s)
	return s, e.fnma(e.polynomial(z, coefficients), z, f)
}

// log1pSmall returns log(1+f) for f in the range of the series.
func (e *emitter) log1pSmall(f *value, coefficients []float64) *value {
	s, d := e.logDeficit(f, coefficients)
	return e.fnma(s, d, f)
}

// logParts returns log(m·2ᵏ) + extra, where extra may be nil.
func (e *emitter) logParts(m, k, extra *value) *value {
	f := e.sub(m, e.c(1))
	s, d := e.logDeficit(f, series.Log)
	low := e.mul(k, e.c(series.Ln2Low))
	if extra != nil {
		low = e.add(low, extra)
	}
	return e.fma(k, e.c(series.Ln2High), e.add(f, e.fnma(s, d, low)))
}

func (e *emitter) log(x *value) *value {
	m, k := e.split(x)
	return e.logParts(m, k, nil)
}

// log1p adds to log u, where u = 1+x, what rounding u lost.
func (e *emitter) log1p(x *value) *value {
	u := e.add(x, e.c(1))
	lost := e.div(e.sub(x, e.sub(u, e.c(1))), u)
	lost = e.choose(e.compare(lost, unordered, lost), e.c(0), lost)
	m, k := e.split(u)
	return e.or(e.logParts(m, k, lost), e.and(x, e.bits(signBit)))
}

// sumLog1pExp keeps Σ max(x, 0) and Π(1+e^-|x|) - 1, which unlike the product
// keeps tiny terms exact. The caller bounds the length, against overflow.
func sumLog1pExp(e *emitter) {
	totals := e.run(sweep{1, 3, []float64{0, 0}, func(a, b []*value) {
		e.set(a[0], e.add(a[0], b[0]))
		e.set(a[1], e.fma(a[1], b[1], e.add(a[1], b[1])))
	}, func(s step) {
		x := s.in("x")
		s.update(0, s.add(s.totals[0], s.max(x, s.c(0))))
		small, onePlus, p := s.logistic(x)
		s.out("deriv", p)
		s.update(1, s.fma(s.totals[1], onePlus, small))
	}})
	e.set(totals[0], e.add(totals[0], e.log1p(totals[1])))
	e.returnSum(totals[0])
}

// sumLog keeps the product of the elements as a mantissa and an exponent.
func sumLog(e *emitter) {
	times := func(totals []*value, m, k *value) (_, _ *value) {
		m, carry := e.splitNormal(e.mul(totals[0], m))
		return m, e.add(k, carry)
	}
	totals := e.run(sweep{2, 4, []float64{1, 0}, func(a, b []*value) {
		m, k := times(a, b[0], b[1])
		e.set(a[0], e.unary("VMOVAPD", m))
		e.set(a[1], e.add(a[1], k))
	}, func(s step) {
		x := s.in("x")
		s.out("deriv", s.div(s.c(1), x))
		m, k := s.split(x)
		m, k = times(s.totals, m, k)
		s.update(0, s.unary("VMOVAPD", m))
		s.update(1, s.add(s.totals[1], k))
	}})
	e.set(totals[0], e.logParts(totals[0], totals[1], nil))
	e.returnSum(totals[0])
}

// lgammaPositive serves finite x > 0. From 6.5 it uses Stirling's form. Below,
// Γ(x) is Γ(2+t) times or over a product p, where t = x - round(x). Either way
// needs just log p and p′/p, with p = x for Stirling.
func lgammaPositive(s step) {
	x := s.in("x")
	t := s.sub(x, s.sub(s.add(x, s.c(series.Rounder)), s.c(series.Rounder)))
	n := s.sub(x, t)
	p, slope := s.inRegister(s.c(1)), s.inRegister(s.c(0))
	factor := func(where, f *value) {
		slope = s.choose(where, s.fma(slope, f, p), slope)
		p = s.choose(where, s.mul(p, f), p)
	}
	factor(s.compare(n, less, s.c(1)), t)
	factor(s.compare(n, less, s.c(2)), s.add(t, s.c(1)))
	for j := 2.0; j < 6; j++ {
		factor(s.compare(n, greater, s.c(j)), s.add(t, s.c(j)))
	}
	large := s.compare(x, greaterEqual, s.c(6.5))
	p = s.choose(large, x, p)
	ratio := s.div(s.choose(large, s.c(1), slope), p)
	logP := s.log(p)
	sign := s.choose(s.compare(n, less, s.c(2)), s.c(-1), s.c(1))

	near := s.fma(sign, ratio, s.polynomial(t, series.Digamma))
	w := s.mul(ratio, ratio)
	far := s.sub(logP, s.fma(s.polynomial(w, series.DigammaTail), w, s.mul(ratio, s.c(0.5))))
	s.out("digamma", s.choose(large, far, near))

	far = s.fma(s.polynomial(w, series.LgammaTail), ratio, s.c(0.41893853320467274178)) // ½log 2π - ½
	far = s.fma(s.sub(x, s.c(0.5)), s.sub(logP, s.c(1)), far)
	logP = s.mul(sign, logP)
	s.out("dst", s.choose(large, far, s.fma(s.polynomial(t, series.Lgamma), t, logP)))
}
