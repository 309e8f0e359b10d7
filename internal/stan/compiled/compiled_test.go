package compiled

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/internal/stan/data"
)

func bind(t *testing.T, source string) *Model {
	t.Helper()
	return reftest.Must(reftest.Must(Parse("m.stan", source)).Bind(t.Context(), (*data.Set)(nil), Settings{}))
}

func TestACourseThatDependsOnAParameterIsTaped(t *testing.T) {
	m := bind(t, "parameters { real x; } model { real y = x + 1; while (y < 1e30) y *= 2; target += y / 2^100; }")
	if notes := m.Notes(); len(notes) != 1 || !strings.Contains(notes[0], "traced anew") {
		t.Errorf("the notes are %q", notes)
	}
	e, slope := m.NewEvaluator().(density.Gradienter), []float64{0}
	for x, want := range map[float64]float64{0: 1, 3: 0.25} { // both double up to 2¹⁰⁰
		if y := reftest.Must(e.Gradient(slope, []float64{x})); y != 1 || slope[0] != want {
			t.Errorf("at %g: %g with the slope %g, want 1 and %g", x, y, slope[0], want)
		}
	}
}

func TestAFatalErrorEndsTheRunAndARejectionDoesNot(t *testing.T) {
	e := bind(t, `parameters { real x; } model { if (x > 1) reject("high"); if (x < 0) fatal_error("low"); }`).NewEvaluator()
	if y, err := e.LogDensity([]float64{2}); !math.IsInf(y, -1) || err != nil {
		t.Errorf("a rejection gives %g and %v", y, err)
	}
	if _, err := e.LogDensity([]float64{-1}); err == nil || !strings.Contains(err.Error(), "low") {
		t.Errorf("a fatal error gives %v", err)
	}
}

func TestRejectedQuantitiesAreNaNAndNoted(t *testing.T) {
	m := bind(t, "parameters { real<lower=0> s; } generated quantities { real<upper=5> g = 2 * s; }")
	draw, rng := make([]float64, 2), rand.New(rand.NewPCG(1, 1))
	if err := m.NewRecorder().Record(draw, []float64{0}, rng); err != nil || draw[0] != 1 || draw[1] != 2 {
		t.Errorf("the draw is %v (%v), want 1 and 2", draw, err)
	}
	if err := m.NewGenerator().Record(draw, []float64{3}, rng); err != nil || draw[0] != 3 || !math.IsNaN(draw[1]) {
		t.Errorf("the draw is %v (%v), want 3 and NaN", draw, err)
	}
	if notes := m.Notes(); len(notes) != 1 || !strings.Contains(notes[0], "NaN in 1 of the draws") {
		t.Errorf("the notes are %q", notes)
	}
}
