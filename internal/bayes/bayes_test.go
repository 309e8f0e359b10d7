package bayes

import (
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/stan"
)

func TestEveryFlagOfAMethodIsASetting(t *testing.T) {
	settings := map[string]bool{}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Sampling]()) {
		flag, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		settings[flag] = true
	}
	for _, method := range methods {
		m := method(Sampling{})
		if (m.sampler == nil) == (m.optimizer == nil) {
			t.Errorf("%s needs a sampler or an optimizer", m.Name)
		}
		for flag := range strings.FieldsSeq(m.flags) {
			if !settings[flag] {
				t.Errorf("%s takes --%s, which Sampling lacks", m.Name, flag)
			}
		}
	}
}

func TestSettingsThatWouldBeIgnoredAreRefused(t *testing.T) {
	for want, s := range map[string]Sampling{
		"--walkers does not apply to --sampler nuts; it is for ensemble": {Walkers: 8},
		"--chains does not apply to --sampler map":                       {Sampler: "map", Chains: 2},
		`did you mean "slice"?`:                                          {Sampler: "slise"},
		"contradicts":                                                    {Refit: true, NoLOO: true},
	} {
		if _, err := Choose(s); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("the error is %v, want %q", err, want)
		}
	}
}

// With a standard normal prior, the mean of 1, 2 and 3 is normal(1.5, 0.5), and
// the data are normal with covariance I + 11ᵀ.
func conjugate(t *testing.T, s Sampling) *fit.Fit {
	t.Helper()
	program := Program{Sampling: s, Data: stan.Values{"y": stan.Reals([]float64{1, 2, 3})},
		Source: "data { vector[3] y; } parameters { real mu; } model { mu ~ std_normal(); y ~ normal(mu, 1); }"}
	return reftest.Must(program.Fit(t.Context(), fitting.Run{Seed: 1, Threads: 1}, true))
}

func near[T ~float64](t *testing.T, what string, got T, want, distance float64) {
	t.Helper()
	if !(math.Abs(float64(got)-want) <= distance) {
		t.Errorf("%s = %g, want %g within %g", what, got, want, distance)
	}
}

func TestEveryMethodFindsAConjugatePosterior(t *testing.T) {
	logEvidence := -1.5*math.Log(2*math.Pi) - math.Log(4)/2 - (14-36.0/4)/2
	elpd := 0.0
	for _, y := range []float64{1, 2, 3} {
		miss := y - (6-y)/3
		elpd += -math.Log(2*math.Pi*4/3)/2 - miss*miss*3/8
	}
	for _, method := range methods {
		m := method(Sampling{})
		t.Run(string(m.Name), func(t *testing.T) {
			s := conjugate(t, Sampling{Sampler: m.Name}).Summary
			mu := s.Parameters[0]
			switch {
			case m.IgnoresPrior:
				near(t, "the maximum of the likelihood", mu.Estimate, 2, 1e-3)
			case !m.Draws():
				near(t, "the mode", mu.Estimate, 1.5, 1e-3)
			default:
				near(t, "the mean", mu.Mean, 1.5, 4*mu.MCSEMean)
				if m.Approximate() != (s.LOO == nil) {
					t.Fatalf("the leave-one-out score is %v", s.LOO)
				}
				if s.LOO != nil { // the elpd's Monte Carlo error is about 1.5 over the root of the ESS
					near(t, "the elpd", s.LOO.ELPD, elpd, 6/math.Sqrt(mu.ESSBulk))
				}
				if !m.Approximate() || m.evidence != "" {
					near(t, "the log evidence", s.Evidence.Log, logEvidence, 4*float64(s.Evidence.Error)+1e-6)
				}
			}
		})
	}
}

func TestAProgramsPriorIsDrawn(t *testing.T) {
	mu := reftest.Must(ProgramPrior(t.Context(), conjugate(t, Sampling{NoEvidence: true, NoLOO: true}))).Of("mu")
	mean, sd := stat.MeanStdDev(mu, nil)
	bound := 4 / math.Sqrt(0.4*float64(len(mu))) // the least share of effective draws
	near(t, "the mean", mean, 0, bound)
	near(t, "the sd", sd, 1, bound)
}

// Chains start near the modes at ±1, and warm-up pools them in the greater. All but
// e^-10 of the mass is at 6, and there is no evidence whose search would find it.
func TestPooledChainsDoNotHideAGreaterMode(t *testing.T) {
	const source = `parameters { real x; }
		model { target += log_sum_exp([0, -80, 10] - 0.5 * square((x - [-1, 1, 6]) / 0.05)); }`
	for _, s := range []Sampling{{Chains: 8}, {Chains: 8, NoEvidence: true}} {
		f := reftest.Must(Program{Sampling: s, Source: source}.Fit(t.Context(), fitting.Run{Seed: 1, Threads: 1}, true))
		near(t, "x", f.Summary.Parameters[0].Mean, 6, 0.01)
	}
}
