package library

import (
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/stan/value"
)

func init() { later(defineQuadrature) }

func defineQuadrature() {
	types := params(functionOf(tReal, tReal, tReal, tReals, tReals, tInts), tReal, tReal, tReals, tReals, tInts)
	integrate := func(c *Call, a []value.Value) value.Value {
		tolerance := math.Sqrt(0x1p-52)
		if len(a) > len(types) {
			tolerance = c.control("the relative tolerance", a[len(types)].X)
		}
		f := c.bind(a[0], signature{2, 2, 1, func(x []graph.Val) []value.Value {
			return []value.Value{value.OfReal(x[0]), value.OfReal(x[1])}
		}}, a[3:6])
		block := &integralBlock{f, tolerance, [2]bool{!a[1].X.IsConst(), !a[2].X.IsConst()}}
		return value.OfReal(c.Run(block, 1, append([]graph.Val{a[1].X, a[2].X}, f.parameters...))[0])
	}
	define("integrate_1d", tReal, types, integrate)
	define("integrate_1d", tReal, slices.Concat(types, params(tReal)), integrate)
}

// An integralBlock integrates f(x, xc, θ), and its gradient in θ, by the double
// exponential rules of Takahasi and Mori (1974). xc is the nearer limit less x,
// free of rounding, or NaN if a limit is infinite. The operands are the limits and θ.
type integralBlock struct {
	f         *callback
	tolerance float64
	moving    [2]bool // which limits need a derivative
}

func (b *integralBlock) Cost() float64 { return 200 * b.f.cost() }

func (b *integralBlock) NewKernel() graph.Kernel {
	vector := func() []float64 { return make([]float64, 1+len(b.f.parameters)) }
	return &integralKernel{integralBlock: b, e: b.f.newEvaluation(), total: vector(), sum: vector(), size: vector(), last: vector()}
}

// Each slice holds the integral's part and then its gradient's.
type integralKernel struct {
	*integralBlock
	e                      *evaluation
	lower, upper           float64
	total, sum, size, last []float64
}

// An abscissa is s = π/2 sinh t at some t ≥ 0, as eˢ and ds/dt.
type abscissa struct{ t, exp, slope float64 }

const quadratureLevels = 12

// abscissas lists the points that each halving of the spacing adds.
var abscissas = sync.OnceValue(func() (levels [quadratureLevels][]abscissa) {
	for level := range levels {
		h := math.Ldexp(1, -level)
		t, stride := h, 2*h
		if level == 0 {
			t, stride = 0, 1
		}
		for ; t <= 6; t += stride {
			levels[level] = append(levels[level], abscissa{t, math.Exp(math.Pi / 2 * math.Sinh(t)), math.Pi / 2 * math.Cosh(t)})
		}
	}
	return levels
})

var (
	errLimits     = errors.New("the lower limit must not exceed the upper, nor both be the same infinity")
	errIntegrand  = errors.New("the integrand or its gradient is not finite")
	errQuadrature = errors.New("the integral did not reach its tolerance; split it where the integrand has a kink or a spike, or loosen the tolerance")
)

func (k *integralKernel) Forward(out, in []float64) (err error) {
	a, b := in[0], in[1]
	k.lower, k.upper = a, b
	copy(k.e.x, in)
	clear(k.total)
	switch {
	case !(b-a >= 0):
		return errLimits
	case a < 0 && b > 0: // as in Stan, which lets the integrand be singular at 0
		if err = k.integrate(a, 0); err == nil {
			err = k.integrate(0, b)
		}
	case a < b:
		err = k.integrate(a, b)
	}
	out[0] = k.total[0]
	return err
}

// place returns a point on one side of the middle of [a, b], of which at most one
// end is infinite, with its xc and weight.
func (k *integralKernel) place(a, b float64, p abscissa, right bool) (x, xc, weight float64) {
	if math.IsInf(b-a, 1) {
		d := p.exp
		if !right {
			d = 1 / d
		}
		if math.IsInf(b, 1) {
			return a + d, math.NaN(), d * p.slope
		}
		return b - d, math.NaN(), d * p.slope
	}
	fraction := 1 / (1 + p.exp*p.exp)
	d := (b - a) * fraction
	x, below, above := a+d, (k.lower-a)-d, (k.upper-a)-d
	if right {
		x, below, above = b-d, (k.lower-b)+d, (k.upper-b)+d
	}
	if xc = above; math.IsInf(k.upper-k.lower, 1) {
		xc = math.NaN()
	} else if -below < above {
		xc = below
	}
	// A point that rounds to an end moves just inside, where the integrand is defined.
	return min(max(x, math.Nextafter(a, b)), math.Nextafter(b, a)), xc, 2 * d * (1 - fraction) * p.slope
}

// integrate adds the integral over [a, b] to total.
func (k *integralKernel) integrate(a, b float64) error {
	clear(k.sum)
	clear(k.size)
	reach := [2]float64{math.Inf(1), math.Inf(1)} // the t on each side past which terms are negligible
	for level, points := range abscissas() {
		simd.Affine(k.last, 2, k.sum, 0)
		for side := range reach {
			if err := k.addSide(a, b, points, side == 1, &reach[side], level); err != nil {
				return err
			}
		}
		converged := level >= 3 && (k.size[0] > 0 || level == quadratureLevels-1)
		for i := range k.sum {
			converged = converged && math.Abs(k.sum[i]-k.last[i]) <= k.tolerance*k.size[i]
		}
		if converged {
			simd.Axpy(k.total, math.Ldexp(1, -level), k.sum)
			return nil
		}
	}
	return errQuadrature
}

// addSide adds the terms of one side, outwards. Far out, an integrand such as
// x² e⁻ˣ overflows into NaN: that ends the side if its terms have died away.
func (k *integralKernel) addSide(a, b float64, points []abscissa, right bool, reach *float64, level int) error {
	e, negligible, lastFelt := k.e, level > 0, 0.0
	for _, p := range points {
		x, xc, weight := k.place(a, b, p, right)
		if p.t > *reach {
			break
		}
		if p.t == 0 && right || x == a || x == b {
			continue
		}
		e.x[0], e.x[1] = x, xc
		if err := e.differentiate(); err != nil {
			return err
		}
		if e.out[0] == 0 && hasNaN(e.partials) {
			clear(e.partials)
		}
		if finite.Not(simd.Sum(e.results)) {
			if negligible && p.t > 2 {
				break
			}
			return errIntegrand
		}
		negligible = true
		for i, f := range e.results {
			term := math.Abs(weight * f)
			k.sum[i] += weight * f
			k.size[i] += term
			negligible = negligible && term <= 1e-18*k.size[i]
		}
		if !negligible {
			lastFelt = p.t
		}
	}
	if level == 2 && k.size[0] > 0 {
		*reach = max(lastFelt+0.5, 3)
	}
	return nil
}

// Backward follows Leibniz's rule.
func (k *integralKernel) Backward(inAdj, outAdj, in, _ []float64) {
	simd.Axpy(inAdj[2:], outAdj[0], k.total[1:])
	for side, sign := range [2]float64{-1, 1} {
		if k.moving[side] && !math.IsInf(in[side], 0) {
			k.e.x[0], k.e.x[1] = in[side], 0
			if k.e.run() != nil {
				k.e.out[0] = math.NaN()
			}
			inAdj[side] += sign * outAdj[0] * k.e.out[0]
		}
	}
}
