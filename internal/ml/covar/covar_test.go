package covar

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/internal/num/linalg"
)

func parsed(text string) *Expr { return reftest.Must(Parse(text)) }

// Saved fits hold the spelling on the right.
func TestSpellings(t *testing.T) {
	for text, want := range map[string]string{
		" Gaussian ( length_scale = 2. ) ":              "rbf(length=2)",
		"RBF()":                                         "rbf",
		"rbf(gamma=[.125, 2])":                          "rbf(length=[2, 0.5])",
		"rbf(length~[3])":                               "rbf(length~3, ard)",
		"exponential(ard, length ~ 1e-3)":               "matern12(length~0.001, ard)",
		"poly(offset=0,degree=2)":                       "polynomial(degree=2, offset=0)",
		"rational_quadratic(alpha~1E+2)":                "rq(alpha~100)",
		"rbf * ~2 + ~3 * linear + constant(variance=4)": "rbf * ~2 + ~3 * linear + 4",
		"((rbf + 1) + linear) * (2 * periodic)":         "(rbf + 1 + linear) * 2 * periodic",
	} {
		if got := parsed(text).String(); got != want || parsed(got).String() != want {
			t.Errorf("%s is spelt %s, want %s", text, got, want)
		}
	}
	if got := parsed("rbf * ~2 + 1"); got.Family != Sum {
		t.Errorf("the ~ of %s takes in the sum", got)
	}
	wide := parsed("rbf(length=[1" + strings.Repeat(", 0.12345678901234566", 20_000) + "])")
	if len(wide.Lengths) != 20_001 {
		t.Errorf("a wide kernel has %d lengths", len(wide.Lengths))
	}
}

func TestWhatOnlyOtherExpressionsAllowIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"rbf / 2": `"/" should be + or *`, "rbf^2": `"^" should be + or *`, "rbf; linear": "semicolon", "linear − 1": "not positive semidefinite",
		"[1, 2]": "should be a kernel", "~rbf": "should be a number", "rbf(length=1+1)": "should be a number", "rq(alpha=[1, 2])": "should be a number",
		"rbf(length)": "length=2 fixes it", "rbf(ard=1)": "takes no value", "rbf(length=1 ard)": "comma", "rbf(length=2": "never closed",
		strings.Repeat("(", 1e5): "limit on nesting", strings.Repeat("1+", 1e6): "limit is",
	} {
		_, err := Parse(text)
		reftest.Refused(t, err, want)
	}
}

func TestDerivativesAreThoseOfDifferences(t *testing.T) {
	x := linalg.Wrap(3, 2, []float64{0.3, -1, 1.1, 0.4, -0.7, 0.9})
	point, tile, weights := []float64{0.5, 0.2}, linalg.Tiles(x)[0], []float64{1, -2, 0.5}
	for _, text := range []string{
		"~2 * rbf(length~[1, 2]) + ~0.5 * linear", "matern12(length~0.7) * matern32(length~[2, 0.8]) * matern52(length~1.5)",
		"rq(length~[1, 3], alpha~0.6)", "(periodic(length~[0.9, 1.4], period~2.3) + ~1) * polynomial(gamma~0.4, offset~1.2)",
	} {
		v := reftest.Must(Ready(text, 2))
		gradient := make([]float64, len(v.Params()))
		v.Row(point, tile)
		v.Differentiate(gradient, weights)
		for i, p := range v.Params() {
			const step = 1e-5
			value := p.Value
			at := func(log float64) float64 {
				defer func() { p.Value = value }()
				p.Value = value * math.Exp(log)
				return floats.Dot(weights, v.Row(point, tile))
			}
			if p.State != Fixed {
				reftest.Near(t, text+": "+p.Name(), gradient[i], (at(step)-at(-step))/(2*step), 1e-7)
			}
		}
	}
}

func TestRewrites(t *testing.T) {
	gamma, free, unscaled := parsed("rbf + poly + rbf(length=3)"), parsed("rbf * periodic + rq(length=1)"), parsed("rbf(length=2)")
	gamma.SetGamma(0.125)
	free.FreeOfUnits()
	unscaled.Unscale([]float64{3, 0})
	for want, e := range map[string]*Expr{
		"constant * rbf + 2 * linear":                                       parsed("rbf + 2 * linear").WithVariances(),
		"rbf(length=2) + polynomial(degree=3, gamma=0.125) + rbf(length=3)": gamma,
		"rbf(ard) * periodic + rq(length=1)":                                free,
		"rbf(length=[6, 2])":                                                unscaled,
	} {
		if e.String() != want {
			t.Errorf("got %s, want %s", e, want)
		}
	}
	for text, want := range map[string]bool{"2 * rbf": false, "linear": false, "rbf(length~1)": true, "periodic": true, "2 * linear": true} {
		if parsed(text).HasUnits() != want {
			t.Errorf("%s has units: %v", text, !want)
		}
	}
}
