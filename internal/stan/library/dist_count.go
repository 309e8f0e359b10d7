package library

import (
	"math"
	"math/rand/v2"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/num/special"
)

// Distributions on the counts, without an upper bound.

func init() { later(definePoissons); later(defineNegativeBinomials) }

// poissonLogMass takes the log of the mean.
func poissonLogMass(n, alpha, _, _ column) column {
	c, mean := n.c, alpha.exp()
	quick := n.countTimes(alpha).sub(mean).sub(n.logFactorial())
	return quick.byRow(func(i int) graph.Val {
		k := n.at(i)
		return c.Shortcut(k, quick.at(i), func() graph.Val {
			if !k.IsConst() || alpha.at(i).IsConst() {
				return c.Apply(poissonFunc, k, mean.at(i), alpha.at(i))
			}
			// The same, in a form that runs on the vector kernels.
			logK := c.Log(k)
			return c.Sub(c.Apply(poissonFunc, k, k, logK), c.Mul(k, c.Expm1mx(c.Sub(alpha.at(i), logK))))
		})
	})
}

func definePoissons() {
	defineDistribution(distribution{
		name: "poisson", variate: naturalInt, params: []argument{{name: "lambda", allowed: graph.NonNegative}},
		density: func(n, lambda, _, _ column) column {
			logMean := lambda.log()
			return n.countTimes(logMean).sub(lambda).sub(n.logFactorial()).unlessHuge(n, poissonFunc, n, lambda, logMean)
		},
		tail: func(upper bool, n, lambda, _, _ column) column { return gammaTail(!upper, n.shift(1), lambda) },
		draw: func(rng *rand.Rand, lambda, _, _ float64) float64 { return drawPoisson(rng, lambda) },
	})
	defineDistribution(distribution{
		name: "poisson_log", variate: naturalInt, params: []argument{{name: "alpha", allowed: graph.NotNaN}},
		density: poissonLogMass,
		draw:    func(rng *rand.Rand, alpha, _, _ float64) float64 { return drawPoisson(rng, math.Exp(alpha)) },
	})
}

// negativeBinomial is the log mass, given log μ and log(1 + μ/φ). Each term has
// a limit as φ grows, so the Poisson is reached with no cancellation.
func negativeBinomial(n, logMean, spread, phi column) column {
	return phi.logRisingRatio(n, n).sub(n.logFactorial()).add(n.mul(logMean)).sub(n.add(phi).mul(spread))
}

var betaNegativeBinomialTailFunc = newTailFunc("beta_neg_binomial", func(d, x []float64, upper bool) float64 {
	y, partials := special.BetaNegativeBinomialTail(x[0], x[1], x[2], x[3], upper)
	d[0] = 0
	copy(d[1:], partials[:])
	return y
})

func defineNegativeBinomials() {
	alpha, beta, phi := positiveArg("alpha"), positiveArg("beta"), positiveArg("phi")

	defineDistribution(distribution{
		name: "neg_binomial", variate: naturalInt, params: []argument{alpha, beta},
		density: func(n, alpha, beta, _ column) column {
			return negativeBinomial(n, alpha.log().sub(beta.log()), beta.inv().log1p(), alpha).
				unlessHuge(n, negBinomialFunc, n, alpha.div(beta), alpha)
		},
		tail: func(upper bool, n, alpha, beta, _ column) column {
			return betaTail(upper, alpha, n.shift(1), beta, n.constant(1))
		},
		draw: func(rng *rand.Rand, alpha, beta, _ float64) float64 {
			return drawPoisson(rng, drawGamma(rng, alpha)/beta)
		},
	})
	defineDistribution(distribution{
		name: "neg_binomial_2", variate: naturalInt, params: []argument{positiveArg("mu"), phi},
		density: func(n, mu, phi, _ column) column {
			return negativeBinomial(n, mu.log(), mu.div(phi).log1p(), phi).unlessHuge(n, negBinomialFunc, n, mu, phi)
		},
		tail: func(upper bool, n, mu, phi, _ column) column { return betaTail(upper, phi, n.shift(1), phi, mu) },
		draw: func(rng *rand.Rand, mu, phi, _ float64) float64 { return drawPoisson(rng, drawGamma(rng, phi)/phi*mu) },
	})
	defineDistribution(distribution{
		name: "neg_binomial_2_log", variate: naturalInt, params: []argument{finiteArg("eta"), phi},
		density: func(n, eta, phi, _ column) column {
			return negativeBinomial(n, eta, eta.sub(phi.log()).log1pExp(), phi).unlessHuge(n, negBinomialLogFunc, n, eta, phi)
		},
		draw: func(rng *rand.Rand, eta, phi, _ float64) float64 {
			return drawPoisson(rng, drawGamma(rng, phi)/phi*math.Exp(eta))
		},
	})
	defineDistribution(distribution{
		name: "beta_neg_binomial", variate: naturalInt, params: []argument{positiveArg("r"), alpha, beta},
		density: func(n, r, alpha, beta column) column {
			total := alpha.add(beta)
			zero := alpha.logRising(r).sub(total.logRising(r))
			return r.logRising(n).add(beta.logRising(n)).sub(total.add(r).logRising(n)).sub(n.logFactorial()).add(zero).
				unlessHuge(n.add(r), betaNegBinomialFunc, n, r, alpha, beta)
		},
		tail: func(upper bool, n, r, alpha, beta column) column {
			return n.apply(betaNegativeBinomialTailFunc.side(upper), r, alpha, beta)
		},
		draw: func(rng *rand.Rand, r, alpha, beta float64) float64 {
			return drawPoisson(rng, drawGamma(rng, r)*drawOdds(rng, beta, alpha))
		},
	})
	fromOne := graph.Range{Lo: 1, Hi: math.Inf(1)}
	defineDistribution(distribution{
		name: "yule_simon", variate: variate{true, fromOne, fromOne, graph.NotNaN}, params: []argument{alpha},
		density: func(n, alpha, _, _ column) column { return n.logBeta(alpha.shift(1)).add(alpha.log()) },
		tail: func(upper bool, n, alpha, _, _ column) column {
			// The tail is symmetric in n and alpha, and only steps by the lesser do not cancel.
			swap := alpha.less(n)
			lesser, greater := swap.choose(alpha, n), swap.choose(n, alpha)
			return n.constant(1).logRising(lesser).sub(greater.shift(1).logRising(lesser)).flipIf(!upper)
		},
		draw: func(rng *rand.Rand, alpha, _, _ float64) float64 {
			return 1 + math.Floor(drawExponential(rng)/math.Abs(special.Log1mExp(-drawExponential(rng)/alpha)))
		},
	})
}
