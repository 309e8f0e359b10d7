package family_test

import (
	"math"
	"testing"
)

// The values are those of R's glm, and of polr in MASS.
func TestCloglogAgreesWithR(t *testing.T) {
	maximumIs(t, "mtcars.csv", "am ~ wt", "bernoulli", "cloglog", -9.898965907,
		map[string]float64{"intercept": 6.876676711, "b[wt]": -2.507431969})
	maximumIs(t, "cbpp.csv", "incidence | trials(size) ~ period", "binomial", "cloglog", -100.9640853,
		map[string]float64{"intercept": -0.8559545874, "b[period]": -0.6215425118})
	maximumIs(t, "inhaler.csv", "rating ~ treat + period", "ordinal", "cloglog", -453.619989,
		map[string]float64{"b[treat]": -0.5530361375, "b[period]": 0.116401224, "threshold[1|2]": -0.01353061564, "threshold[3|4]": 1.55717508985})
}

func TestCloglogByHand(t *testing.T) {
	for _, p := range []point{
		// At 5 the probability rounds to 1, and at −800 to 0.
		{family: "bernoulli", y: 0, eta: 5, logLik: -math.Exp(5), mean: 1},
		{family: "bernoulli", y: 1, eta: -800, logLik: -800},
		{family: "ordinal", y: 1, eta: -5, cuts: []float64{0, 1}, logLik: -math.Exp(5)},
		// A mean of 2/3 and a precision of 3 give the density 2y.
		{family: "beta", y: 0.3, eta: math.Log(math.Log(3)), parameters: []float64{3}, logLik: math.Log(0.6), logAbove: math.Log(0.91), mean: 2.0 / 3},
	} {
		p.link = "cloglog"
		agrees(t, p)
	}
}
