package library

import (
	"math"
	"math/rand/v2"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/num/special"
)

// Distributions on a finite range of integers.

func init() { later(defineBinomials); later(defineUrns) }

func ensureWithinTrials(n, trials column) {
	n.ensure((*graph.Builder).LessEqual, trials, "the variate is %g, but must be at most N, %g")
}

// logSuccess is log θ. A probit's Φ(z) underflows long before its logarithm would.
func logSuccess(b *graph.Builder, theta graph.Val) graph.Val {
	if z, ok := b.ArgumentOf(phiFunc, theta); ok {
		return b.Shortcut(b.Scale(1e-90, b.Inv(theta)), b.Log(theta), func() graph.Val { return b.Apply(logPhiFunc, z) })
	}
	if t, ok := b.ArgumentOf(invCloglogFunc, theta); ok {
		return b.Apply(logInvCloglogFunc, t)
	}
	return b.Log(theta)
}

// logFailure is log(1 − θ), for which a probit's Φ(z) would round to 1 from z = 8.3,
// and the inverse of a cloglog from 3.6.
func logFailure(b *graph.Builder, theta graph.Val) graph.Val {
	if t, ok := b.ArgumentOf(invCloglogFunc, theta); ok {
		return b.Neg(b.Exp(t))
	}
	quick := b.Log1p(b.Neg(theta))
	if z, ok := b.ArgumentOf(phiFunc, theta); ok {
		return b.Shortcut(b.Inv(b.Sub(graph.One, theta)), quick, func() graph.Val { return b.Apply(logPhiFunc, b.Neg(z)) })
	}
	return quick
}

var betaBinomialTailFunc = newTailFunc("beta_binomial", func(d, x []float64, upper bool) float64 {
	t := special.BetaBinomialTail(x[0], x[1], x[2], x[3], upper)
	d[0], d[1], d[2], d[3] = 0, 0, t.DA, t.DB
	return t.Log
})

func defineBinomials() {
	trials, theta := countArg("N"), probabilityArg("theta")

	defineDistribution(distribution{
		name: "bernoulli", variate: binaryInt, params: []argument{theta},
		density: func(y, theta, _, _ column) column {
			if theta.rows == nil && y.rows != nil {
				return y.choose(theta.each(logSuccess), theta.each(logFailure))
			}
			return y.zip(theta, func(b *graph.Builder, y, theta graph.Val) graph.Val {
				switch {
				case y.Is(0):
					if z, ok := b.ArgumentOf(phiFunc, theta); ok { // one Φ serves, and needs no complement
						return logSuccess(b, b.Apply(phiFunc, b.Neg(z)))
					}
					return logFailure(b, theta)
				case y.Is(1):
					return logSuccess(b, theta)
				}
				return b.Select(y, logSuccess(b, theta), logFailure(b, theta))
			})
		},
		tail: func(upper bool, y, theta, _, _ column) column {
			if upper {
				return theta.log()
			}
			return theta.log1m()
		},
		draw: func(rng *rand.Rand, theta, _, _ float64) float64 { return drawBernoulli(rng, theta) },
	})
	defineDistribution(distribution{
		name: "bernoulli_logit", variate: binaryInt, params: []argument{{name: "alpha", allowed: graph.NotNaN}},
		density: func(y, alpha, _, _ column) column { return y.scale(-2).shift(1).mul(alpha).log1pExp().neg() },
		draw:    func(rng *rand.Rand, alpha, _, _ float64) float64 { return drawBernoulli(rng, 1/(1+math.Exp(-alpha))) },
	})
	defineDistribution(distribution{
		name: "binomial", variate: naturalInt, params: []argument{trials, theta},
		density: func(n, trials, theta, _ column) column {
			ensureWithinTrials(n, trials)
			failures := trials.sub(n)
			return n.countTimes(theta.each(logSuccess)).add(failures.countTimes(theta.each(logFailure))).add(trials.logChoose(n)).
				unlessHuge(failures.less(n).choose(failures, n), binomialFunc, n, failures, theta)
		},
		tail: func(upper bool, n, trials, theta, _ column) column {
			return betaTail(upper, trials.sub(n), n.shift(1), theta.oneMinus(), theta).cutTail(upper, n, n.constant(-1), trials)
		},
		draw: func(rng *rand.Rand, trials, theta, _ float64) float64 { return drawBinomial(rng, trials, theta) },
	})
	defineDistribution(distribution{
		name: "binomial_logit", variate: naturalInt, params: []argument{trials, finiteArg("alpha")},
		density: func(n, trials, alpha, _ column) column {
			ensureWithinTrials(n, trials)
			// Counting the rarer outcome takes one logarithm, and nothing cancels at 0 or N.
			failures := trials.sub(n)
			mirrored := failures.less(n)
			rarer, logit := mirrored.choose(failures, n), mirrored.scale(-2).shift(1).mul(alpha)
			return rarer.mul(logit).sub(trials.mul(logit.log1pExp())).add(trials.logChoose(n)).
				unlessHuge(rarer, binomialLogitFunc, n, failures, alpha)
		},
	})
	defineDistribution(distribution{
		name: "beta_binomial", variate: anyInt, params: []argument{trials, positiveArg("alpha"), positiveArg("beta")},
		density: func(n, trials, alpha, beta column) column {
			return alpha.logRising(n).add(beta.logRising(trials.sub(n))).sub(alpha.add(beta).logRising(trials)).
				add(trials.logChoose(n)).unlessHuge(trials, betaBinomialFunc, n, trials.sub(n), alpha, beta).
				impossibleIf(n.less(n.constant(0)).or(trials.less(n)))
		},
		tail: func(upper bool, n, trials, alpha, beta column) column {
			return n.apply(betaBinomialTailFunc.side(upper), trials, alpha, beta).cutTail(upper, n, n.constant(-1), trials)
		},
		draw: func(rng *rand.Rand, trials, alpha, beta float64) float64 {
			return drawBinomial(rng, trials, drawBeta(rng, alpha, beta))
		},
	})
}

func defineUrns() {
	defineDistribution(distribution{
		name: "discrete_range", variate: anyInt, params: []argument{{"lower", graph.Finite, true}, {"upper", graph.Finite, true}},
		requires: func(lo, hi, _ column) {
			lo.ensure((*graph.Builder).LessEqual, hi, "lower is %g, but must be at most upper, %g")
		},
		density: func(n, lo, hi, _ column) column {
			return hi.sub(lo).log1p().neg().impossibleIf(n.less(lo).or(hi.less(n)))
		},
		tail: func(upper bool, n, lo, hi, _ column) column {
			below := lo.shift(-1)
			count := n.sub(below)
			if upper {
				count = hi.sub(n)
			}
			return count.div(hi.sub(below)).log().cutTail(upper, n, below, hi)
		},
		draw: func(rng *rand.Rand, lo, hi, _ float64) float64 {
			if hi < lo {
				return math.NaN()
			}
			return lo + float64(rng.Int64N(int64(hi-lo)+1))
		},
	})
	defineDistribution(distribution{
		name: "hypergeometric", variate: naturalInt, params: []argument{countArg("N"), countArg("a"), countArg("b")},
		requires: func(draws, a, b column) {
			draws.ensure((*graph.Builder).LessEqual, a.add(b), "N is %g, but must be at most a + b, %g")
		},
		density: func(n, draws, a, b column) column {
			ensureWithinTrials(n, draws)
			n.ensure((*graph.Builder).LessEqual, a, "the variate is %g, but must be at most a, %g")
			rest := draws.sub(n)
			rest.ensure((*graph.Builder).LessEqual, b, "N less the variate is %g, but must be at most b, %g")
			// Two binomials given their total, at the chance that makes it likeliest.
			total := a.add(b)
			p := total.choose(draws.div(total), total)
			return n.apply(binomialFunc, a.sub(n), p).add(rest.apply(binomialFunc, b.sub(rest), p)).
				sub(draws.apply(binomialFunc, total.sub(draws), p))
		},
		draw: func(rng *rand.Rand, draws, a, b float64) float64 {
			if draws > math.MaxInt32 { // too many to take one by one
				return math.Inf(1)
			}
			successes := 0.0
			for left := a + b; draws > 0 && left > 0; draws, left = draws-1, left-1 {
				successes += drawBernoulli(rng, (a-successes)/left)
			}
			return successes
		},
	})
}
