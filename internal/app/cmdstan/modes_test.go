package cmdstan

import (
	"io"
	"strconv"
	"testing"

	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/internal/stan/compiled"
	"github.com/occam-bayes/occam/mcmc"
)

func TestLoneChainsStartInEachModeThatMatters(t *testing.T) {
	for depth, want := range map[string]bool{"30": false, "0": true} {
		built(t, "parameters { real x; } model { target += log_sum_exp(normal_lpdf(x | -1, 0.05) - "+depth+", normal_lpdf(x | 1, 0.05)); }")
		left := 0
		for id := range 12 {
			if valuesOf(output(t, "sample num_samples=1 id="+strconv.Itoa(id)), "x")[0] < 0 {
				left++
			}
		}
		if left > 0 != want || left == 12 {
			t.Errorf("%d of 12 chains are in a mode that is %s nats lower", left, depth)
		}
	}
}

func TestChainsMovedIntoALesserModeDrawAgain(t *testing.T) {
	p := reftest.Must(compiled.Parse("m.stan", `parameters { real x; }
		model { target += log_sum_exp(normal_lpdf(x | -1, 0.05) - 30, normal_lpdf(x | 1, 0.05)); }`))
	s := &chainRun{run: &run{Console: Console{Out: io.Discard}, model: reftest.Must(p.Bind(t.Context(), nil, compiled.Settings{})), threads: 1}}
	err := s.drawWhereTheMassIs(t.Context(), nil, func(starts [][]float64) error {
		if starts == nil {
			starts = [][]float64{{-1}}
		}
		s.draws = reftest.Must(mcmc.Sample(t.Context(), s.model, mcmc.Settings{Init: starts, Draws: 200}))
		s.draws.Run.Pooled = true
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	near(t, "the mean", s.draws.Mean("x"), 1, 0.02)
}
