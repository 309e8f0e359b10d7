package library

import (
	"math"
	"math/rand/v2"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/num/special"
)

// Distributions on an interval or a circle.

func init() { later(defineBoundedDistributions) }

// betaDensity takes total = a + b, which may be the same in rows whose shapes differ.
func betaDensity(y, a, b, total column) column {
	front := total.lgamma().sub(a.lgamma()).sub(b.lgamma())
	return a.shift(-1).timesLog(y.log()).add(b.shift(-1).timesLog(y.log1m())).add(front).unlessHuge(total, betaFunc, y, a, b)
}

var insideUnit = graph.Range{Lo: math.SmallestNonzeroFloat64, Hi: 1 - 0x1p-53}

var vonMisesTailFunc = graph.NewFunc("von_mises_lcdf", func(d, x []float64, _ graph.Wanted) (y float64) {
	y, d[0], d[1] = special.VonMisesTail(x[0], x[1])
	return y
})

var logScaledI0Func = withSlope("log_scaled_I0", special.LogScaledI0)

func defineBoundedDistributions() {
	defineDistribution(distribution{
		name: "beta", variate: unitReal, params: []argument{positiveArg("alpha"), positiveArg("beta")},
		density: func(y, a, b, _ column) column { return betaDensity(y, a, b, a.add(b)) },
		tail:    func(upper bool, y, a, b, _ column) column { return betaTail(upper, a, b, y, y.oneMinus()) },
		draw:    func(rng *rand.Rand, a, b, _ float64) float64 { return drawBeta(rng, a, b) },
	})
	defineDistribution(distribution{
		name: "beta_proportion", variate: unitReal, params: []argument{{name: "mu", allowed: insideUnit}, positiveArg("kappa")},
		density: func(y, mu, kappa, _ column) column {
			return betaDensity(y, mu.mul(kappa), mu.oneMinus().mul(kappa), kappa)
		},
		tail: func(upper bool, y, mu, kappa, _ column) column {
			return betaTail(upper, mu.mul(kappa), mu.oneMinus().mul(kappa), y, y.oneMinus())
		},
		draw: func(rng *rand.Rand, mu, kappa, _ float64) float64 { return drawBeta(rng, mu*kappa, (1-mu)*kappa) },
	})
	defineDistribution(distribution{
		name: "uniform", variate: anyReal, params: []argument{finiteArg("alpha"), finiteArg("beta")},
		requires: func(lo, hi, _ column) {
			lo.ensure((*graph.Builder).Less, hi, "alpha is %g, but must be less than beta, %g")
		},
		density: func(y, lo, hi, _ column) column {
			return hi.sub(lo).log().neg().impossibleIf(y.less(lo).or(hi.less(y)))
		},
		tail: func(upper bool, y, lo, hi, _ column) column {
			length := y.sub(lo)
			if upper {
				length = hi.sub(y)
			}
			return length.div(hi.sub(lo)).log().cutTail(upper, y, lo, hi)
		},
		draw: func(rng *rand.Rand, lo, hi, _ float64) float64 { return lo + (hi-lo)*drawOpenUnit(rng) },
	})

	// As in Stan, the CDF takes angles in [−π, π] and counts from the point opposite mu.
	circle := graph.Range{Lo: -math.Pi, Hi: math.Pi}
	defineDistribution(distribution{
		name: "von_mises", variate: variate{support: circle, inDensity: graph.Finite, inTail: circle},
		params: []argument{finiteArg("mu"), {name: "kappa", allowed: graph.NonNegativeFinite}},
		density: func(y, mu, kappa, _ column) column {
			front := kappa.apply(logScaledI0Func).shift(2 * special.LogSqrt2Pi)
			return y.sub(mu).scale(0.5).apply(sinFunc).square().mul(kappa.scale(-2)).sub(front)
		},
		tail: func(upper bool, y, mu, kappa, _ column) column {
			return y.sub(mu).negIf(upper).apply(vonMisesTailFunc, kappa)
		},
		draw: func(rng *rand.Rand, mu, kappa, _ float64) float64 { return mu + drawVonMises(rng, kappa) },
	})
}
