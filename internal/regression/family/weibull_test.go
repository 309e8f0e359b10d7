package family_test

import (
	"math"
	"testing"
)

// The values are those of R's survreg, whose intercept is of the scale: here it has lgamma(1 + 1/shape) more.
func TestWeibullAgreesWithSurvreg(t *testing.T) {
	want := map[string]float64{"intercept": 5.295587284, "b[age]": -0.004034198646, "b[sex=male]": -0.96548363705, "shape": 0.90635582}
	for _, formula := range []string{"time | cens(censored) ~ age + sex", "Surv(time, 1 - censored) ~ age + sex"} {
		maximumIs(t, "kidney.csv", formula, "weibull", "", -336.554156479, want)
	}
}

// At a shape of 2 and a mean of √π the scale is 2.
func TestWeibullTakesItsMean(t *testing.T) {
	agrees(t, point{family: "weibull", y: 3, eta: math.Log(math.Pi) / 2, parameters: []float64{2},
		logLik: math.Log(1.5) - 2.25, logAbove: -2.25, mean: math.SqrtPi})
}
