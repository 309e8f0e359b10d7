package special

import (
	"math"
	"math/cmplx"
)

// MaxHypergeometric is the most parameters that Hypergeometric takes.
const MaxHypergeometric = 31

// Hypergeometric returns pFq(a; b; z), where x holds the p of a, the q of b, and z.
// With by ≥ 0 it returns the derivative for x[by] instead. The result is NaN
// where the series diverges, or cancels to fewer than eight digits.
func Hypergeometric(x []float64, p, by int) float64 {
	// The imaginary part that a tiny imaginary step leaves is the derivative, exactly.
	const step = 0x1p-100
	var buffer [MaxHypergeometric + 1]complex128
	c := buffer[:len(x)]
	for i := range x {
		if c[i] = complex(x[i], 0); math.IsNaN(x[i] - x[i]) {
			return math.NaN()
		}
	}
	if by >= 0 {
		c[by] += complex(0, step)
	}
	f := hypergeometric{c[:p], c[p : len(c)-1], c[len(c)-1]}.value()
	if by >= 0 {
		return imag(f) / step
	}
	return real(f)
}

type hypergeometric struct {
	a, b []complex128
	z    complex128
}

var undefinedComplex = complex(math.NaN(), math.NaN())

// degree returns the last term that is not 0, which may be +Inf.
func degree(params []complex128) float64 {
	n := math.Inf(1)
	for _, a := range params {
		if r := real(a); r <= 0 && r == math.Floor(r) {
			n = min(n, -r)
		}
	}
	return n
}

func (h hypergeometric) value() complex128 {
	p, q, z := len(h.a), len(h.b), real(h.z)
	switch last := degree(h.a); {
	case degree(h.b) < last:
		return undefinedComplex
	case last < math.Inf(1) || z == 0:
	case p == 1 && q == 1 && z < 0: // Kummer's transformation, DLMF 13.2.39
		if f := cmplx.Exp(h.z) * (hypergeometric{[]complex128{h.b[0] - h.a[0]}, h.b, -h.z}).sum(); !cmplx.IsInf(f) {
			return f
		}
	case p == 2 && q == 1 && z < 0: // Pfaff's, DLMF 15.8.1
		a, b := h.a[0], h.a[1]
		if real(a) > real(b) {
			a, b = b, a
		}
		return cmplx.Exp(-a*realLog(1-h.z)) * hypergeometric{[]complex128{a, h.b[0] - b}, h.b, h.z / (h.z - 1)}.sum()
	case p > q+1 || p == q+1 && math.Abs(z) > 1:
		return undefinedComplex
	case p == q+1 && math.Abs(z) == 1:
		return h.extrapolate()
	}
	return h.sum()
}

// realLog is the logarithm of a positive number with a tiny imaginary step.
func realLog(z complex128) complex128 { return complex(log(real(z)), imag(z)/real(z)) }

// ratio is term k + 1 over term k.
func (h hypergeometric) ratio(k float64) complex128 {
	above, below := h.z, complex(k+1, 0)
	for _, a := range h.a {
		above *= a + complex(k, 0)
	}
	for _, b := range h.b {
		below *= b + complex(k, 0)
	}
	if above == 0 {
		return 0
	}
	return above / below
}

// reach is the size of the largest parameter, beyond which the terms are regular.
func (h hypergeometric) reach() (size float64) {
	for _, params := range [...][]complex128{h.a, h.b} {
		for _, x := range params {
			size = max(size, math.Abs(real(x)))
		}
	}
	return size
}

func (h hypergeometric) sum() complex128 {
	term, sum, largest := complex(1, 0), complex(1, 0), 1.0
	settled := 0.0 // terms may grow again until every denominator is positive
	for _, b := range h.b {
		settled = max(settled, -real(b))
	}
	for k := 0.0; k < maxTerms && !cmplx.IsInf(sum) && !cmplx.IsNaN(sum); k++ {
		term *= h.ratio(k)
		sum, largest = sum+term, max(largest, math.Abs(real(term)))
		if term == 0 || k > settled && math.Abs(real(term)) <= epsilon*math.Abs(real(sum)) && math.Abs(imag(term)) <= epsilon*math.Abs(imag(sum)) {
			if largest > 1e7*math.Abs(real(sum)) && real(sum) != 0 {
				break
			}
			return sum
		}
	}
	return undefinedComplex
}

// extrapolate sums a series at z = ±1, where its terms fall only as a power, by
// Richardson's method: the error after n terms is a series in powers of 1/n.
func (h hypergeometric) extrapolate() complex128 {
	var power complex128
	for _, b := range h.b {
		power += b
	}
	for _, a := range h.a {
		power -= a
	}
	if real(h.z) < 0 {
		power++
	}
	n := 2 * math.Ceil(8*(2+h.reach()))
	var sums [7]complex128
	if !(real(power) > 0) || n*(1<<len(sums)) > maxTerms {
		return undefinedComplex
	}
	term, sum, k, largest := complex(1, 0), complex(0, 0), 0.0, 0.0
	for i := range sums {
		for ; k < n; k++ {
			sum, term, largest = sum+term, term*h.ratio(k), max(largest, math.Abs(real(term)))
		}
		sums[i], n = sum, 2*n
	}
	for left := len(sums) - 1; left > 0; left, power = left-1, power+1 {
		shrink := cmplx.Exp(-math.Ln2 * power)
		for i := range left {
			sums[i] = sums[i+1] + (sums[i+1]-sums[i])*shrink/(1-shrink)
		}
	}
	if largest > 1e7*math.Abs(real(sums[0])) {
		return undefinedComplex
	}
	return sums[0]
}
