package check_test

import (
	"strings"
	"testing"

	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/internal/stan/check"
	"github.com/occam-bayes/occam/internal/stan/syntax"
)

func checked(source string) (*check.Program, error) {
	return check.Check(reftest.Must(syntax.Parse(&syntax.File{Name: "m.stan", Text: source}, nil)))
}

// CmdStan refuses each of these too.
var illTyped = map[string]string{
	`functions { real f(array[] real y, int a, int b, real u, int v) { return 1; } real f(array[] real y, int a, int b, int u, real v) { return 2; } }
	 model { target += reduce_sum(f, {0.0}, 1, 2, 3); }`: "fits both",
	`functions { real f(real u, int v) { return 1; } real f(int u, real v) { return 2; } } model { target += f(1, 2); }`: "fits both",
	`functions { vector f_jacobian(real t, vector y) { jacobian += 1; return y; } }
	 transformed parameters { real y = ode_rk45(f_jacobian, [1]', 0, {1})[1, 1]; }`: "adds to the Jacobian",
	`functions { vector f_rng(real t, vector y) { return y; } }
	 generated quantities { real y = ode_rk45(f_rng, [1]', 0, {1})[1, 1]; }`: "side effects",
	"functions { real f(data real x) { return x; } } parameters { real p; } model { target += f(p); }": "must be data",
	"functions { real f(real x) { if (x > 0) return x; } }":                                            "without returning",
	"functions { real f(real x) { x = 1; return x; } }":                                                "copy it to a local variable",
	"functions { real f_lpdf(int n) { return 0; } }":                                                   "must end in _lpmf",
	"parameters { complex<lower=0> z; }":                                                               "complex type takes no lower bound",
	"parameters { int n; }":                                                                            "cannot be an int",
	"data { real y; } model { y = 1; }":                                                                "belongs to the data block",
	"model { array[3, 2] real x; x[2:3][1] = {1, 2}; }":                                                "one pair of brackets",
	"model { real<lower=0> x; }":                                                                       "cannot have a constraint",
	"model { real x; real x; }":                                                                        "already declared",
	"model { int n = 1.5; }":                                                                           "n is int, but this is real",
	"model { vector[2] v = [1, 2]; }":                                                                  "transpose it",
	"model { real x = normal_rng(0, 1); }":                                                             "belongs in transformed data",
	"model { jacobian += 1; }":                                                                         "belongs in transformed parameters",
	"model { break; }":                                                                                 "within a loop",
	"model { 1 ~ poisson(2) T[0.5, ]; }":                                                               "an int if the variate is",
	"generated quantities { target += 1; }":                                                            "belongs in the model block",
}

func TestIllTypedProgramsAreRefused(t *testing.T) {
	for source, want := range illTyped {
		if _, err := checked(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", source, err, want)
		}
	}
}

func TestEveryFaultIsLocatedWithAHint(t *testing.T) {
	_, err := checked("parameters { real sigma; }\nmodel { 1 ~ normal(0, sigam);\n2 ~ nromal(0, 1); }")
	for _, want := range []string{`m.stan:2:23: unknown name "sigam"; did you mean "sigma"?`, "m.stan:3:5: ", `did you mean "normal"?`} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestOldSuffixAfterTildeIsNoted(t *testing.T) {
	p := reftest.Must(checked("functions { real slope_lpdf(real y, real k) { return k * y; } } parameters { real x; } model { x ~ slope_lpdf(3); }"))
	if !strings.Contains(p.Note, `a suffix after "~"`) {
		t.Errorf("the note is %q", p.Note)
	}
}
