package library

import (
	"math"
	"math/rand/v2"

	"github.com/occam-bayes/occam/internal/engine/graph"
)

// Distributions on a half line.

func init() { later(defineGammaFamily); later(defineLifetimes); later(definePowerLaws) }

func gammaDensity(y, shape, rate, _ column) column {
	front := shape.mul(rate.log()).sub(shape.lgamma())
	return shape.shift(-1).timesLog(y.log()).sub(rate.mul(y)).add(front).unlessHuge(shape, gammaFunc, y, shape, rate)
}

// inverseGamma defines a family whose reciprocal is gamma, given the way from
// its parameters to the shape and scale, for columns and for numbers.
func inverseGamma(name string, params []argument, convert func(a, b column) (shape, scale column),
	draw func(rng *rand.Rand, a, b, _ float64) float64) distribution {
	return distribution{
		name: name, variate: magnitude(graph.NotNaN), params: params, draw: draw,
		density: func(y, a, b, _ column) column {
			shape, scale := convert(a, b)
			front := shape.mul(scale.log()).sub(shape.lgamma())
			return front.sub(shape.shift(1).mul(y.log())).sub(scale.div(y)).
				unlessHuge(shape, inverseGammaFunc, y, shape, scale).impossibleIf(y.atMost(y.constant(0)))
		},
		tail: func(upper bool, y, a, b, _ column) column {
			shape, scale := convert(a, b)
			return gammaTail(!upper, shape, scale.div(y))
		},
	}
}

func defineGammaFamily() {
	alpha, beta, nu := positiveArg("alpha"), positiveArg("beta"), positiveArg("nu")

	defineDistribution(distribution{
		name: "exponential", variate: nonNegativeReal, params: []argument{beta},
		density: func(y, beta, _, _ column) column { return beta.log().sub(beta.mul(y)) },
		tail:    func(upper bool, y, beta, _, _ column) column { return beta.neg().mul(y).flipIf(!upper) },
		draw:    func(rng *rand.Rand, beta, _, _ float64) float64 { return drawExponential(rng) / beta },
	})
	defineDistribution(distribution{
		name: "gamma", variate: magnitude(graph.PositiveFinite), params: []argument{alpha, beta},
		density: gammaDensity,
		tail:    func(upper bool, y, alpha, beta, _ column) column { return gammaTail(upper, alpha, beta.mul(y)) },
		draw:    func(rng *rand.Rand, alpha, beta, _ float64) float64 { return drawGamma(rng, alpha) / beta },
	})
	defineDistribution(distribution{
		name: "chi_square", variate: nonNegativeReal, params: []argument{nu},
		density: func(y, nu, _, _ column) column { return gammaDensity(y, nu.scale(0.5), y.constant(0.5), column{}) },
		tail:    func(upper bool, y, nu, _, _ column) column { return gammaTail(upper, nu.scale(0.5), y.scale(0.5)) },
		draw:    func(rng *rand.Rand, nu, _, _ float64) float64 { return 2 * drawGamma(rng, nu/2) },
	})
	defineDistribution(inverseGamma("inv_gamma", []argument{alpha, beta},
		func(alpha, beta column) (column, column) { return alpha, beta },
		func(rng *rand.Rand, alpha, beta, _ float64) float64 { return beta / drawGamma(rng, alpha) }))
	defineDistribution(inverseGamma("inv_chi_square", []argument{nu},
		func(nu, _ column) (column, column) { return nu.scale(0.5), nu.constant(0.5) },
		func(rng *rand.Rand, nu, _, _ float64) float64 { return 0.5 / drawGamma(rng, nu/2) }))
	defineDistribution(inverseGamma("scaled_inv_chi_square", []argument{nu, positiveArg("sigma")},
		func(nu, s column) (column, column) { return nu.scale(0.5), nu.scale(0.5).mul(s.square()) },
		func(rng *rand.Rand, nu, s, _ float64) float64 { return nu / 2 * s * s / drawGamma(rng, nu/2) }))
}

// logPower returns log (y / scale)^shape.
func logPower(y, scale, shape column) column { return y.log().sub(scale.log()).mul(shape) }

func defineLifetimes() {
	alpha, sigma := positiveArg("alpha"), positiveArg("sigma")

	defineDistribution(distribution{
		name: "lognormal", variate: nonNegativeReal, params: []argument{finiteArg("mu"), sigma},
		density: func(y, mu, sigma, _ column) column {
			logY := y.log()
			// At 0 the first term is −Inf, which the second must not cancel.
			jacobian := logY.each(func(b *graph.Builder, l graph.Val) graph.Val {
				if known, ok := b.Known(l); ok && math.IsInf(known, -1) {
					return graph.Val{}
				}
				return l
			})
			return normalDensity(logY, mu, sigma, column{}).sub(jacobian)
		},
		tail: func(upper bool, y, mu, sigma, _ column) column {
			return y.log().standardise(mu, sigma).negIf(upper).logPhi()
		},
		draw: func(rng *rand.Rand, mu, sigma, _ float64) float64 { return math.Exp(mu + sigma*rng.NormFloat64()) },
	})
	defineDistribution(distribution{
		name: "weibull", variate: magnitude(graph.Finite), params: []argument{alpha, sigma},
		density: func(y, alpha, sigma, _ column) column {
			logSigma := sigma.log()
			l := y.log().sub(logSigma)
			return alpha.shift(-1).timesLog(l).sub(l.mul(alpha).exp()).add(alpha.log().sub(logSigma)).
				impossibleIf(y.less(y.constant(0)))
		},
		tail: func(upper bool, y, alpha, sigma, _ column) column {
			return hazardTail(upper, logPower(y, sigma, alpha))
		},
		draw: func(rng *rand.Rand, alpha, sigma, _ float64) float64 {
			return sigma * math.Pow(drawExponential(rng), 1/alpha)
		},
	})
	defineDistribution(distribution{
		name: "frechet", variate: magnitude(graph.Positive), params: []argument{alpha, sigma},
		density: func(y, alpha, sigma, _ column) column {
			t := logPower(sigma, y, alpha)
			return t.sub(t.exp()).add(alpha.log()).sub(y.log())
		},
		tail: func(upper bool, y, alpha, sigma, _ column) column {
			return hazardTail(!upper, logPower(sigma, y, alpha))
		},
		draw: func(rng *rand.Rand, alpha, sigma, _ float64) float64 {
			return sigma * math.Pow(drawExponential(rng), -1/alpha)
		},
	})
	defineDistribution(distribution{
		name: "rayleigh", variate: magnitude(graph.Positive), params: []argument{sigma},
		density: func(y, sigma, _, _ column) column {
			return y.div(sigma).square().scale(-0.5).add(y.log()).sub(sigma.log().scale(2))
		},
		tail: func(upper bool, y, sigma, _, _ column) column {
			return hazardTail(upper, logPower(y, sigma, y.constant(2)).shift(-math.Ln2))
		},
		draw: func(rng *rand.Rand, sigma, _, _ float64) float64 { return sigma * math.Sqrt(2*drawExponential(rng)) },
	})
	defineDistribution(distribution{
		name: "loglogistic", variate: magnitude(graph.PositiveFinite), params: []argument{alpha, positiveArg("beta")},
		density: func(y, alpha, beta, _ column) column {
			t := logPower(y, alpha, beta)
			return t.sub(t.log1pExp().scale(2)).add(beta.log()).sub(y.log())
		},
		tail: func(upper bool, y, alpha, beta, _ column) column {
			return logPower(y, alpha, beta).negIf(!upper).log1pExp().neg()
		},
		draw: func(rng *rand.Rand, alpha, beta, _ float64) float64 { return alpha * math.Exp(drawLogistic(rng)/beta) },
	})
}

func definePowerLaws() {
	alpha := positiveArg("alpha")

	defineDistribution(distribution{
		name: "pareto", variate: magnitude(graph.NotNaN), params: []argument{positiveArg("y_min"), alpha},
		density: func(y, least, alpha, _ column) column {
			return logPower(least, y, alpha).add(alpha.log()).sub(y.log()).impossibleIf(y.less(least))
		},
		tail: func(upper bool, y, least, alpha, _ column) column {
			return y.standardise(least, least).log1p().mul(alpha.neg()).flipIf(!upper).
				cutTail(upper, y, least, y.constant(math.Inf(1)))
		},
		draw: func(rng *rand.Rand, least, alpha, _ float64) float64 {
			return least * math.Exp(drawExponential(rng)/alpha)
		},
	})
	excess := func(y, mu, lambda column) column {
		mu.ensure((*graph.Builder).LessEqual, y, "mu is %g, but must be at most the variate, %g")
		return y.standardise(mu, lambda).log1p()
	}
	defineDistribution(distribution{
		name: "pareto_type_2", variate: anyReal, params: []argument{finiteArg("mu"), positiveArg("lambda"), alpha},
		density: func(y, mu, lambda, alpha column) column {
			return alpha.div(lambda).log().sub(excess(y, mu, lambda).mul(alpha.shift(1)))
		},
		tail: func(upper bool, y, mu, lambda, alpha column) column {
			return excess(y, mu, lambda).mul(alpha.neg()).flipIf(!upper)
		},
		draw: func(rng *rand.Rand, mu, lambda, alpha float64) float64 {
			return mu + lambda*math.Expm1(drawExponential(rng)/alpha)
		},
	})
}
