package simd

import (
	"math"

	"github.com/occam-bayes/occam/internal/num/simd/series"
)

func apply(dst, x []float64, f func(float64) float64) {
	for i, v := range first(x, len(dst)) {
		dst[i] = f(v)
	}
}

func expGo(dst, x []float64)   { apply(dst, x, ScalarExp) }
func logGo(dst, x []float64)   { apply(dst, x, ScalarLog) }
func log1pGo(dst, x []float64) { apply(dst, x, math.Log1p) }
func tanhGo(dst, x []float64)  { apply(dst, x, math.Tanh) }

func sqrtGo(dst, x []float64) {
	for i, v := range first(x, len(dst)) {
		dst[i] = math.Sqrt(v)
	}
}

func invGo(dst, x []float64) {
	for i, v := range first(x, len(dst)) {
		dst[i] = 1 / v
	}
}

func sqrtSlopeGo(dst, deriv, x []float64) {
	deriv = first(deriv, len(dst))
	for i, v := range first(x, len(dst)) {
		y := math.Sqrt(v)
		dst[i], deriv[i] = y, 0.5/y
	}
}

func invSlopeGo(dst, deriv, x []float64) {
	deriv = first(deriv, len(dst))
	for i, v := range first(x, len(dst)) {
		y := 1 / v
		dst[i], deriv[i] = y, -y*y
	}
}

// logistic returns e^-|x| and 1/(1+e⁻ˣ).
func logistic(x float64) (e, p float64) {
	e = ScalarExp(-math.Abs(x))
	if x < 0 {
		return e, e / (1 + e)
	}
	return e, 1 / (1 + e)
}

func invLogitGo(dst, x []float64) {
	for i, v := range first(x, len(dst)) {
		_, dst[i] = logistic(v)
	}
}

func log1pExpGo(dst, deriv, x []float64) {
	deriv = first(deriv, len(dst))
	for i, v := range first(x, len(dst)) {
		e, p := logistic(v)
		dst[i], deriv[i] = max(v, 0)+math.Log1p(e), p
	}
}

func sumLog1pExpGo(deriv, x []float64) float64 {
	deriv = first(deriv, len(x))
	var sum, q float64 // q = Π(1+e) - 1, which keeps small terms exact
	for i, v := range x {
		e, p := logistic(v)
		sum += max(v, 0)
		deriv[i] = p
		q += e * (1 + q)
	}
	return sum + math.Log1p(q)
}

func sumLogGo(deriv, x []float64) float64 {
	deriv = first(deriv, len(x))
	sum, product := 0.0, 1.0
	for i, v := range x {
		deriv[i] = 1 / v
		if p := product * v; 1e-300 < p && p < 1e300 {
			product = p
		} else {
			sum, product = sum+math.Log(product)+ScalarLog(v), 1
		}
	}
	return sum + math.Log(product)
}

func logSumExp2Go(dst, dx, dy, x, y []float64) {
	dx, dy, y = first(dx, len(dst)), first(dy, len(dst)), first(y, len(dst))
	for i, u := range first(x, len(dst)) {
		v := y[i]
		d := u - v
		if u == v {
			d = 0
		}
		e := ScalarExp(-math.Abs(d))
		p, q := 1/(1+e), e/(1+e)
		if d < 0 {
			p, q = q, p
		}
		dst[i], dx[i], dy[i] = max(u, v)+math.Log1p(e), p, q
	}
}

func addRatiosGo(sums, squares, inverses, x, y []float64) {
	squares, inverses, y = first(squares, len(sums)), first(inverses, len(sums)), first(y, len(sums))
	for i, v := range first(x, len(sums)) {
		w := ScalarExp(v - y[i])
		sums[i], squares[i], inverses[i] = sums[i]+w, squares[i]+w*w, inverses[i]+1/w
	}
}

func logPhiGo(dst, deriv, x []float64) {
	const peak = 1 / math.Sqrt2 / math.SqrtPi
	deriv = first(deriv, len(dst))
	for i, v := range first(x, len(dst)) {
		t := 1 / (math.Abs(v) + 4)
		u := 1 - 8*t
		var even, odd float64
		for c, j := series.NormalTail, len(series.NormalTail)-2; j >= 0; j -= 2 {
			even, odd = even*(u*u)+c[j], odd*(u*u)+c[j+1]
		}
		tail := (even + u*odd) * t // Φ(−|v|)·exp(v²/2)
		if !(v > 0) {
			dst[i], deriv[i] = ScalarLog(tail)-0.5*v*v, peak/tail
			continue
		}
		v = min(v, 40)
		square := float64(v * v)
		bell := ScalarExp(-square/2) * (1 - math.FMA(v, v, -square)/2)
		dst[i], deriv[i] = math.Log1p(-tail*bell), peak*bell/(1-tail*bell)
	}
}

func lgammaPositiveGo(dst, digamma, x []float64) { lgammaGo(dst, digamma, x) }

func lgammaGo(dst, digamma, x []float64) {
	digamma = first(digamma, len(dst))
	for i, v := range first(x, len(dst)) {
		if size := math.Abs(v); size < 0x1p-70 {
			dst[i] = -ScalarLog(size)
		} else if size > math.MaxFloat64 {
			dst[i] = size
		} else if 0.19 < v && v < 0.24 || 1.19 < v && v < 1.24 {
			dst[i] = math.Log(math.Gamma(v)) // math.Lgamma loses two digits here
		} else {
			dst[i], _ = math.Lgamma(v)
		}
		digamma[i] = psi(v)
	}
}

// psi is the digamma function, by reflection, recurrence and the asymptotic series.
func psi(x float64) float64 {
	if x <= 0 {
		fraction := x - math.Round(x)
		if fraction == 0 || math.IsNaN(fraction) {
			return math.NaN()
		}
		return psi(1-x) - math.Pi/math.Tan(math.Pi*fraction)
	}
	var steps float64
	for ; x < 10; x++ {
		steps += 1 / x
	}
	w := 1 / (x * x)
	tail := w * (1.0/12 - w*(1.0/120-w*(1.0/252-w*(1.0/240-w*(1.0/132-w*(691.0/32760-w/12))))))
	return ScalarLog(x) - steps - (0.5/x + tail)
}
