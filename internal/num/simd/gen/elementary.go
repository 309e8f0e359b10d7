package main

import "math"

// Each polynomial interpolates its function at the Chebyshev points of the
// stated interval (mpmath.chebyfit at 60 digits). The constant term is first.
var (
	// (eʳ - 1 - r)/r² for |r| ≤ 0.3466.
	expSeries = []float64{0.5000000000000001, 0.16666666666666669, 0.041666666666624136, 0.008333333333330063,
		0.001388888891720967, 0.00019841269863050506, 2.4801521302241082e-05, 2.7557268464831627e-06,
		2.7620085455018414e-07, 2.510038319586702e-08}
	// (2·atanh(s)/s - 2)/z, where z = s², for z ≤ 1/25 and for z ≤ 1/9.
	logSeries = []float64{0.6666666666666666, 0.400000000000078, 0.2857142856733919, 0.22222223037807243,
		0.18181738454723026, 0.15388834677801916, 0.1321036048513262, 0.13604015707124079}
	wideLogSeries = []float64{0.6666666666666666, 0.40000000000014585, 0.2857142856710876, 0.22222222717427864,
		0.18181789436132859, 0.15385570064958623, 0.13314144209654935, 0.12001072809590713, 0.08800738486144674,
		0.1616404561194353}
	// log Γ(2+t)/t and ψ(2+t) for |t| ≤ ½.
	lgammaSeries = []float64{0.42278433509846713, 0.3224670334241132, -0.06735230105319563, 0.02058080842778338,
		-0.007385551028935545, 0.002890510330865901, -0.0011927539009983087, 0.0005096695196526673,
		-0.00022315497746292723, 9.945761692157133e-05, -4.4923727564247656e-05, 2.050601970174762e-05,
		-9.45628851510172e-06, 4.3828545383846665e-06, -1.9743106888421067e-06, 9.242852225162277e-07,
		-5.811277768921246e-07, 2.7475390051909663e-07}
	digammaSeries = []float64{0.42278433509846713, 0.6449340668482267, -0.20205690315959446, 0.08232323371105249,
		-0.03692775514332708, 0.017343061990467628, -0.008349277384931816, 0.00407735600617157,
		-0.002008392730204003, 0.0009945784300194591, -0.0004941902550788927, 0.00024605326824719294,
		-0.0001226967064798969, 6.144972571559871e-05, -3.068902288655258e-05, 1.4564976260589657e-05,
		-7.278587670411483e-06, 5.17334585434095e-06, -2.5861773625857027e-06}
	// In w = 1/x², for x ≥ 6.5: x·(log Γ(x) - (x-½)log x + x - ½log 2π), and
	// (log x - 1/2x - ψ(x))/w.
	lgammaTail = []float64{0.08333333333333293, -0.0027777777765338216, 0.0007936501760822151,
		-0.000595125102155557, 0.0008322766080680144, -0.0015391316200399393}
	digammaTail = []float64{0.08333333333332825, -0.008333333317839735, 0.0039682462682368485,
		-0.004165254734936819, 0.007456865100767826, -0.0163006694852894}
)

const (
	ln2High = 0x1.62e42feep-1 // short enough that its product with an exponent is exact
	ln2Low  = math.Ln2 - ln2High
	// Adding rounder rounds to an integer, which then sits in the low bits.
	rounder = 0x1.8p52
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
			s.out("dst", s.add(s.max(x, s.c(0)), s.log1pSmall(small, wideLogSeries)))
		}),
		mapped("logSumExp2", "dst, dx, dy, x, y []float64", 3, logSumExp2),
		mapped("lgammaPositive", "dst, digamma, x []float64", 1, lgammaPositive),
		elementwise("sumLog1pExp", "deriv, x []float64", "float64", "x", sumLog1pExp),
		elementwise("sumLog", "deriv, x []float64", "float64", "x", sumLog),
	}
}

// reduceExp writes eˣ as 2ᵏ(1+p). It also returns k as an integer in the low bits.
func (e *emitter) reduceExp(x *value) (p, k, kBits *value) {
	kBits = e.fma(x, e.c(math.Log2E), e.c(rounder))
	k = e.sub(kBits, e.c(rounder))
	r := e.fnma(k, e.c(ln2Low), e.fnma(k, e.c(ln2High), x))
	return e.fma(e.polynomial(r, expSeries), e.mul(r, r), r), k, kBits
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
	s.out("dst", s.add(larger, s.log1pSmall(small, wideLogSeries)))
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
func (e *emitter) logDeficit(f *value, series []float64) (s, d *value) {
	s = e.div(f, e.add(f, e.c(2)))
	z := e.mul(s, s)
	return s, e.fnma(e.polynomial(z, series), z, f)
}

// log1pSmall returns log(1+f) for f in the range of the series.
func (e *emitter) log1pSmall(f *value, series []float64) *value {
	s, d := e.logDeficit(f, series)
	return e.fnma(s, d, f)
}

// logParts returns log(m·2ᵏ) + extra, where extra is tiny or nil.
func (e *emitter) logParts(m, k, extra *value) *value {
	f := e.sub(m, e.c(1))
	s, d := e.logDeficit(f, logSeries)
	low := e.mul(k, e.c(ln2Low))
	if extra != nil {
		low = e.add(low, extra)
	}
	return e.fma(k, e.c(ln2High), e.add(f, e.fnma(s, d, low)))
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
	t := s.sub(x, s.sub(s.add(x, s.c(rounder)), s.c(rounder)))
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

	near := s.fma(sign, ratio, s.polynomial(t, digammaSeries))
	w := s.mul(ratio, ratio)
	far := s.sub(logP, s.fma(s.polynomial(w, digammaTail), w, s.mul(ratio, s.c(0.5))))
	s.out("digamma", s.choose(large, far, near))

	far = s.fma(s.polynomial(w, lgammaTail), ratio, s.c(0.41893853320467274178)) // ½log 2π - ½
	far = s.fma(s.sub(x, s.c(0.5)), s.sub(logP, s.c(1)), far)
	logP = s.mul(sign, logP)
	s.out("dst", s.choose(large, far, s.fma(s.polynomial(t, lgammaSeries), t, logP)))
}
