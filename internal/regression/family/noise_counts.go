package family

import (
	"math"

	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/num/special"
)

// mostSummed is the greatest mean for which a count's probabilities are summed from 0.
const mostSummed = 200

var reciprocals = func() (r [4 * mostSummed]float64) {
	for k := range r {
		r[k] = 1 / float64(k+1)
	}
	return r
}()

// summedQuantile inverts a distribution with P(0) = p and P(k) = (a + b/k)·P(k−1).
func summedQuantile(u, p, a, b float64) float64 {
	k := 0
	for ; u > p && p > 0 && k < len(reciprocals); k++ {
		u, p = u-p, p*(a+b*reciprocals[k])
	}
	return float64(k)
}

// poissonQuantile is given u, its normal quantile w, and exp(−rate). Most quantiles
// are settled by an expansion in w and its bound (Giles 2016, ACM TOMS 42, article 7).
func poissonQuantile(u, w, rate, none float64) float64 {
	if square := w * w; rate > 8 && (square < 9 || square < rate) {
		root := math.Sqrt(rate)
		inverse := 1 / root
		q := rate + root*w + (1.0/3 + square*(1.0/6)) - inverse*w*(1.0/36+square*(1.0/72))
		doubt := inverse * inverse * (1.0/40 + square*(1.0/80+square*(1.0/160)))
		switch k := math.Floor(q + doubt); {
		case q > 10 && k <= q-doubt:
			return k
		case rate <= mostSummed:
		case special.GammaTail(k, rate, true).Log >= math.Log(u): // the chance of less than k
			return k - 1
		default:
			return k
		}
	}
	return summedQuantile(u, none, 0, rate)
}

func (n *Noise) poisson(dst []float64, args [][]float64) bool {
	rates := args[0]
	if !simd.InRange(rates, 0, 1e15) {
		return false
	}
	n.shareUniforms()
	simd.Affine(dst, -1, rates, 0)
	simd.Exp(dst, dst)
	for i, k := range n.order {
		dst[k] = poissonQuantile(n.uniforms[i], n.scores[i], rates[k], dst[k])
	}
	return true
}

func (n *Noise) negBinomial(dst []float64, args [][]float64) bool {
	mean, shape := args[0], args[1]
	simd.Div(mean, mean, shape)
	simd.Mul(mean, mean, n.standard(shape, unitGamma))
	return n.poisson(dst, args)
}

func (n *Noise) binomial(dst []float64, args [][]float64) bool {
	trials, chances := args[0], args[1]
	for k, p := range chances {
		rarer := min(p, 1-p)
		if dst[k] = -rarer; !(rarer >= 0 && trials[k]*rarer <= mostSummed) {
			return false
		}
	}
	n.shareUniforms()
	none := n.scratch
	simd.Log1p(none, dst)
	simd.Mul(none, none, trials)
	simd.Exp(none, none)
	for i, k := range n.order {
		if odds := -dst[k] / (1 + dst[k]); chances[k] <= 0.5 {
			dst[k] = min(summedQuantile(n.uniforms[i], none[k], -odds, (trials[k]+1)*odds), trials[k])
		} else {
			dst[k] = max(trials[k]-summedQuantile(1-n.uniforms[i], none[k], -odds, (trials[k]+1)*odds), 0)
		}
	}
	return true
}
