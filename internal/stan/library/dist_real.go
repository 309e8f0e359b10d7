package library

import (
	"math"
	"math/rand/v2"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/num/special"
)

// Distributions on the whole real line.

func init() { later(defineRealDistributions) }

func normalDensity(y, mu, sigma, _ column) column {
	return y.standardise(mu, sigma).square().scale(-0.5).sub(sigma.log().shift(special.LogSqrt2Pi))
}

// laplaceTailFunc is the log lower tail at z of the asymmetric Laplace distribution
// that has the masses left and right on the two sides of 0.
var laplaceTailFunc = graph.NewFunc("laplace_lcdf", func(d, x []float64, _ graph.Wanted) float64 {
	z, left, right := x[0], x[1], x[2]
	if z < 0 {
		d[0], d[1], d[2] = 2*right, 1/left, 2*z
		return 2*right*z + simd.ScalarLog(left)
	}
	fall := simd.ScalarExp(-2 * left * z)
	p, logP := 1-right*fall, math.Log1p(-right*fall)
	if p < 0.01 {
		p = left - right*math.Expm1(-2*left*z)
		logP = simd.ScalarLog(p)
	}
	d[0], d[1], d[2] = 2*left*right*fall/p, 2*z*right*fall/p, -fall/p
	return logP
})

func defineRealDistributions() {
	mu, sigma := finiteArg("mu"), positiveArg("sigma")

	defineDistribution(distribution{
		name: "normal", variate: anyReal, params: []argument{mu, {name: "sigma", allowed: graph.Positive}},
		density: normalDensity,
		tail: func(upper bool, y, mu, sigma, _ column) column {
			return y.standardise(mu, sigma).negIf(upper).logPhi()
		},
		draw: func(rng *rand.Rand, mu, sigma, _ float64) float64 {
			if math.IsInf(sigma, 1) {
				return math.NaN()
			}
			return mu + sigma*rng.NormFloat64()
		},
	})
	defineDistribution(distribution{
		name: "std_normal", variate: anyReal,
		density: func(y, _, _, _ column) column { return y.square().scale(-0.5).shift(-special.LogSqrt2Pi) },
		tail:    func(upper bool, y, _, _, _ column) column { return y.negIf(upper).logPhi() },
		draw:    func(rng *rand.Rand, _, _, _ float64) float64 { return rng.NormFloat64() },
	})
	defineDistribution(distribution{
		name: "student_t", variate: anyReal, params: []argument{positiveArg("nu"), mu, sigma},
		density: func(y, nu, mu, sigma column) column {
			half := nu.scale(0.5)
			front := half.logRisingRatio(nu.constant(0.5), y).shift(-special.LogSqrt2Pi).sub(sigma.log())
			return front.sub(y.standardise(mu, sigma).square().div(nu).log1p().mul(half.shift(0.5)))
		},
		tail: func(upper bool, y, nu, mu, sigma column) column {
			return y.standardise(mu, sigma).negIf(upper).apply(studentTailFunc, nu)
		},
		draw: func(rng *rand.Rand, nu, mu, sigma float64) float64 {
			return mu + sigma*rng.NormFloat64()*math.Sqrt(nu/2/drawGamma(rng, nu/2))
		},
	})
	defineDistribution(distribution{
		name: "cauchy", variate: anyReal, params: []argument{mu, sigma},
		density: func(y, mu, sigma, _ column) column {
			return sigma.scale(math.Pi).log().neg().sub(y.standardise(mu, sigma).square().log1p())
		},
		tail: func(upper bool, y, mu, sigma, _ column) column {
			return y.standardise(mu, sigma).negIf(upper).apply(cauchyTailFunc)
		},
		draw: func(rng *rand.Rand, mu, sigma, _ float64) float64 {
			return mu + sigma*math.Tan(math.Pi*(drawOpenUnit(rng)-0.5))
		},
	})
	defineDistribution(distribution{
		name: "logistic", variate: finiteReal, params: []argument{mu, sigma},
		density: func(y, mu, sigma, _ column) column {
			z := y.standardise(mu, sigma)
			return z.sub(z.log1pExp().scale(2)).sub(sigma.log())
		},
		tail: func(upper bool, y, mu, sigma, _ column) column {
			return y.standardise(mu, sigma).negIf(!upper).log1pExp().neg()
		},
		draw: func(rng *rand.Rand, mu, sigma, _ float64) float64 { return mu + sigma*drawLogistic(rng) },
	})
	defineDistribution(distribution{
		name: "gumbel", variate: anyReal, params: []argument{mu, positiveArg("beta")},
		density: func(y, mu, beta, _ column) column {
			t := mu.standardise(y, beta)
			return t.sub(t.exp()).sub(beta.log())
		},
		tail: func(upper bool, y, mu, beta, _ column) column { return hazardTail(!upper, mu.standardise(y, beta)) },
		draw: func(rng *rand.Rand, mu, beta, _ float64) float64 { return mu - beta*math.Log(drawExponential(rng)) },
	})
	defineDistribution(distribution{
		name: "double_exponential", variate: finiteReal, params: []argument{mu, sigma},
		density: func(y, mu, sigma, _ column) column {
			return sigma.scale(2).log().neg().sub(y.sub(mu).abs().div(sigma))
		},
		tail: func(upper bool, y, mu, sigma, _ column) column {
			return y.standardise(mu, sigma).negIf(upper).apply(laplaceTailFunc, y.constant(0.5), y.constant(0.5))
		},
		draw: func(rng *rand.Rand, mu, sigma, _ float64) float64 {
			return mu + sigma*(drawExponential(rng)-drawExponential(rng))
		},
	})
	defineDistribution(distribution{
		name: "skew_double_exponential", variate: anyReal, params: []argument{mu, sigma, probabilityArg("tau")},
		density: func(y, mu, sigma, tau column) column {
			z := y.standardise(mu, sigma)
			front := tau.mul(tau.oneMinus()).scale(2).div(sigma).log()
			return front.sub(z.apply(pinballFunc, tau).scale(2))
		},
		tail: func(upper bool, y, mu, sigma, tau column) column {
			if upper {
				return mu.standardise(y, sigma).apply(laplaceTailFunc, tau.oneMinus(), tau)
			}
			return y.standardise(mu, sigma).apply(laplaceTailFunc, tau, tau.oneMinus())
		},
		draw: func(rng *rand.Rand, mu, sigma, tau float64) float64 {
			return mu + sigma/2*(drawExponential(rng)/tau-drawExponential(rng)/(1-tau))
		},
	})
	defineDistribution(distribution{
		name: "exp_mod_normal", variate: anyReal, params: []argument{mu, sigma, positiveArg("lambda")},
		density: func(y, mu, sigma, lambda column) column {
			return y.standardise(mu, sigma).apply(delayedFunc, sigma.mul(lambda)).add(lambda.log())
		},
		tail: func(upper bool, y, mu, sigma, lambda column) column {
			z, rate := y.standardise(mu, sigma), sigma.mul(lambda)
			if upper {
				return z.neg().logPhi().logSumExp(z.apply(delayedFunc, rate))
			}
			return z.apply(arrivedFunc, rate)
		},
		draw: func(rng *rand.Rand, mu, sigma, lambda float64) float64 {
			return mu + sigma*rng.NormFloat64() + drawExponential(rng)/lambda
		},
	})
	defineDistribution(distribution{
		name: "skew_normal", variate: anyReal, params: []argument{finiteArg("xi"), positiveArg("omega"), finiteArg("alpha")},
		density: func(y, xi, omega, alpha column) column {
			z := y.standardise(xi, omega)
			return z.square().scale(-0.5).add(z.mul(alpha).logPhi()).sub(omega.log().shift(special.LogSqrt2Pi - math.Ln2))
		},
		tail: func(upper bool, y, xi, omega, alpha column) column {
			return y.standardise(xi, omega).negIf(upper).apply(skewNormalTailFunc, alpha.negIf(upper))
		},
		draw: func(rng *rand.Rand, xi, omega, alpha float64) float64 {
			return xi + omega*(alpha*math.Abs(rng.NormFloat64())+rng.NormFloat64())/math.Hypot(1, alpha)
		},
	})
}

var (
	delayedFunc = newPairFunc("log_delayed", special.LogDelayed)
	arrivedFunc = newPairFunc("exp_mod_normal_lcdf", special.LogArrived)
)

// pinballFunc is the loss of a residual z at the quantile tau.
var pinballFunc = newPairFunc("pinball", func(z, tau float64) (loss, dz, dtau float64) {
	if z < 0 {
		tau--
	}
	return z * tau, tau, z
})

var skewNormalTailFunc = graph.NewFunc("skew_normal_lcdf", func(d, x []float64, _ graph.Wanted) (y float64) {
	y, d[0], d[1] = special.SkewNormalTail(x[0], x[1])
	return y
})
