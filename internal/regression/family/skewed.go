package family

import (
	"math"
	"strings"
)

var exponential = &Family{
	Names: []string{"exponential"}, Title: "Exponential",
	Links: positiveLinks, Support: Support{"0 or more", func(y float64) bool { return y >= 0 }},
	Stan: call("exponential", "inv(MEAN)"), Tails: true,
	excess: "@y * exp(-@y / MEAN)",
}

// The mean and sigma of a skew normal are its own, as in brms, and not Stan's location and scale.
var skewNormal = func() *Family {
	// The mean lies lean standard deviations above the location.
	spell := strings.NewReplacer("LEAN", "(@alpha ./ sqrt(pi() / 2 + (pi() / 2 - 1) * square(@alpha)))").Replace
	location, scale := spell("MEAN - @sigma .* LEAN"), spell("@sigma .* sqrt(1 + square(LEAN))")
	c := call("skew_normal", location, scale, "@alpha")
	return &Family{
		Names: []string{"skew_normal"}, Title: "Skew-normal", Links: realLinks,
		Parameters: []Parameter{sigma,
			{Name: "alpha", Link: Identity, Lower: math.Inf(-1), Upper: math.Inf(1), Start: 1, Prior: Prior{"normal", []float64{0, 4}}, Role: Skew}},
		Stan: c, Tails: true, takesSE: true,
		excess: spell("(square(" + scale + ") * exp(" + c.at("lpdf", "@y") + ") + @sigma * LEAN * (Phi((" + location + " - @y) * hypot(1, @alpha) / (" +
			scale + ")) - exp(" + c.at("lccdf", "@y") + ")))"),
	}
}()

// An exgaussian is a normal plus an exponential of mean beta. The predictor gives the mean of the sum.
var exGaussian = func() *Family {
	c, z := call("exp_mod_normal", "MEAN - @beta", "@sigma", "inv(@beta)"), "((@y - MEAN + @beta) / @sigma - @sigma / @beta)"
	return &Family{
		Names: []string{"exgaussian"}, Title: "Ex-Gaussian", Links: realLinks,
		Parameters: []Parameter{sigma, scale("beta")}, Stan: c, Tails: true, blurred: true,
		excess: "@sigma * (@sigma + @beta * (" + z + " + exp(std_normal_lpdf(" + z + ") - std_normal_lcdf(" + z + ")))) * exp(" + c.at("lpdf", "@y") + ")",
	}
}()

var shiftedLognormal = func() *Family {
	f := &Family{
		Names: []string{"shifted_lognormal"}, Title: "Shifted lognormal", Links: []*Link{Identity}, Outcome: Logged, Support: Positive,
		Parameters: []Parameter{sigma, {Name: "ndt", Link: Log, Upper: math.Inf(1), Start: 0.5, Prior: Prior{"uniform", []float64{0, 1}}, Role: Shift}},
		Stan:       call("shifted_lognormal", "@mu", "@sigma", "@ndt"), Tails: true,
		Mean:   "@ndt + " + Lognormal.Mean,
		excess: "(@y > @ndt ? " + strings.ReplaceAll(Lognormal.excess, "@y", "@y - @ndt") + " : 0)",
	}
	f.Functions = func(l *Link) string {
		return f.define(l, "lpdf", "return lognormal_lpdf(y - ndt | mu, sigma);") +
			f.define(l, "rng", "return ndt + lognormal_rng(mu, sigma);") +
			f.defineTails(l, "y > ndt ? lognormal_lccdf(y - ndt | mu, sigma) : 0")
	}
	return f
}()

var inverseGaussian = func() *Family {
	const mirrored = "2 * @shape / MEAN + std_normal_lcdf(-sqrt(@shape / @y) * (@y / MEAN + 1))"
	f := &Family{
		Names: []string{"inverse.gaussian", "inverse_gaussian"}, Title: "Inverse Gaussian",
		Links: append([]*Link{inverseSquare}, positiveLinks...), Support: Positive,
		Parameters: []Parameter{{Name: "shape", Link: Log, Upper: math.Inf(1), Start: 2, Prior: shape.Prior, Role: Multiple}},
		Stan:       call("inv_gaussian", "@mu", "@shape"), Tails: true,
		excess: "2 * MEAN * exp(" + mirrored + ")",
	}
	f.Functions = func(l *Link) string {
		return f.define(l, "lpdf", "return normal_lpdf(y | MEAN, MEAN * sqrt(y / shape)) + log(MEAN / y);") +
			// Michael, Schucany and Haas (1976) choose between two roots.
			f.define(l, "rng", `real w = MEAN * square(std_normal_rng()) / (2 * shape);
  real ratio = 1 + w + sqrt(w * (w + 2));
  return MEAN * (bernoulli_rng(1 / (1 + ratio)) ? ratio : 1 / ratio);`) +
			f.defineTails(l, "y > 0 ? log_diff_exp(std_normal_lcdf(sqrt(shape / y) * (1 - y / MEAN)), "+mirrored+") : 0")
	}
	return f
}()

// The predictor of an asymmetric Laplace gives a quantile.
var asymLaplace = &Family{
	Names: []string{"asym_laplace"}, Title: "Asymmetric Laplace", Links: realLinks,
	Parameters: []Parameter{sigma, probability("quantile", 0.5)},
	Stan:       call("skew_double_exponential", "MEAN", "2 * @sigma", "@quantile"), Tails: true, HeavyTails: true, Kinked: true,
	Mean: "MEAN + @sigma * (1 - 2 * @quantile) / (@quantile * (1 - @quantile))",
}
