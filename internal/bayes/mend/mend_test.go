package mend_test

import (
	"context"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/evidence"
	"github.com/occam-bayes/occam/internal/bayes/mend"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/mcmc"
	"github.com/occam-bayes/occam/stan"
)

var y = []float64{0.1, -0.4, 0.3, 14}

// mean is the posterior of the mean of some unit normals, under a flat prior.
func mean(t *testing.T, y []float64) density.Target {
	t.Helper()
	return reftest.Must(stan.Compile(t.Context(), "data { int n; vector[n] y; } parameters { real mu; } model { target += normal_lpdf(y | mu, 1); }",
		stan.Values{"n": stan.Int(len(y)), "y": stan.Reals(y)}))
}

func logNormal(x, mean, variance float64) float64 {
	return -(math.Log(2*math.Pi*variance) + (x-mean)*(x-mean)/variance) / 2
}

func TestAnOutlierGetsItsExactScore(t *testing.T) {
	p := mend.Problem{Target: mean(t, y), Seed: 1, Threads: 1}
	p.Draws = reftest.Must(mcmc.Sample(t.Context(), p.Target, mcmc.Settings{Seed: 1, Threads: 1}))
	p.Pointwise = evidence.Pointwise{Rows: len(y), Chains: p.Draws.Chains, PerChain: p.Draws.PerChain, LogLik: func(dst [][]float64, rows []int) error {
		for i, row := range rows {
			for s, mu := range p.Draws.Of("mu") {
				dst[i][s] = logNormal(y[row], mu, 1)
			}
		}
		return nil
	}}
	score := func() (*evidence.LOO, mend.Mended) {
		l := reftest.Must(evidence.LeaveOneOut(t.Context(), p.Pointwise, evidence.Settings{Threads: 1}))
		return l, reftest.Must(mend.Rows(t.Context(), p, l))
	}
	if _, m := score(); !slices.Contains(m.Unreliable, 3) {
		t.Errorf("with no means to mend it, the outlier is not among the unreliable rows %v", m.Unreliable)
	}
	p.Without = func(_ context.Context, row int, _ float64) (density.Target, error) {
		return mend.Sum{{Weight: 1, Target: p.Target}, {Weight: -1, Target: mean(t, y[row:row+1])}}, nil
	}
	l, m := score()
	if m.Unreliable != nil {
		t.Errorf("rows %v are still unreliable", m.Unreliable)
	}
	for row, x := range y {
		if want := logNormal(x, (floats.Sum(y)-x)/3, 4.0/3); !(math.Abs(l.ELPD[row]-want) < 0.1) {
			t.Errorf("row %d has the elpd %g, want %g", row, l.ELPD[row], want)
		}
	}
}
