package mcmc_test

import (
	"fmt"
	"math"
	"sync/atomic"
	"testing"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/mcmc"
	"github.com/occam-bayes/occam/posterior"
)

// factorNormal is normal with the given means and scales, and one correlation
// between all pairs.
func factorNormal(mean, sd []float64, rho float64) density.Func {
	n := float64(len(mean))
	return density.Func{Args: density.Vector("x", len(mean)), Gradient: func(dst, x []float64) float64 {
		average := 0.0
		for i := range x {
			average += (x[i] - mean[i]) / sd[i] / n
		}
		logp := 0.0
		for i := range x {
			z := (x[i] - mean[i]) / sd[i]
			pull := (z-average)/(1-rho) + average/(1+(n-1)*rho)
			logp -= z * pull / 2
			dst[i] = -pull / sd[i]
		}
		return logp
	}}
}

func sample(t testing.TB, target density.Target, s mcmc.Settings) (*posterior.Draws, []posterior.Summary) {
	t.Helper()
	d, err := mcmc.Sample(t.Context(), target, s)
	if err != nil {
		t.Fatal(err)
	}
	summaries, err := d.Summarize(t.Context(), 1)
	if err != nil {
		t.Fatal(err)
	}
	return d, summaries
}

func TestNUTSLearnsAnyNormal(t *testing.T) {
	for _, c := range []struct {
		dim         int
		rho, offset float64
		steps       int64 // gradients allowed for each draw kept
	}{{1, 0, 0, 6}, {2, 1 - 1e-10, 1e5, 12}, {10, 0.99, 1e5, 12}, {40, 0.9, 0, 15}, {300, 0.5, 10, 40}} {
		t.Run(fmt.Sprint(c.dim), func(t *testing.T) {
			mean, sd := make([]float64, c.dim), make([]float64, c.dim)
			for i := range mean {
				mean[i], sd[i] = c.offset*float64(i%3-1), math.Pow(10, float64(i%7-3))
			}
			d, summaries := sample(t, factorNormal(mean, sd, c.rho), mcmc.Settings{})
			for i, s := range summaries {
				if math.Abs(s.Mean-mean[i]) > 4.5*s.MCSEMean || math.Abs(s.SD/sd[i]-1) > 0.1 || s.ESSBulk < 1000 {
					t.Fatalf("%+v, want mean %g and sd %g", s, mean[i], sd[i])
				}
			}
			if v := d.Diagnose(summaries); !v.OK() || d.Run.Gradients > c.steps*int64(d.Len()) {
				t.Errorf("%d gradients; %v", d.Run.Gradients, v)
			}
		})
	}
}

func TestIndependentGivesUpEarlyOnAnImproperTarget(t *testing.T) {
	var gradients atomic.Int64
	flat := density.Func{Args: density.Vector("x", 2), Gradient: func(dst, x []float64) float64 {
		gradients.Add(1)
		dst[0], dst[1] = -x[0], 0
		return -x[0] * x[0] / 2
	}}
	s := mcmc.Settings{Draws: 500, Warmup: mcmc.NoWarmup}
	if _, err := mcmc.Independent(t.Context(), flat, s); err == nil {
		t.Fatal("a random walk gave independent draws")
	}
	spent := gradients.Swap(0)
	s.Thin, s.Sampler = 12, mcmc.NUTS{TargetAccept: 0.9}
	sample(t, flat, s)
	if spent >= gradients.Load() {
		t.Errorf("it took %d gradients, and a run thinned by 12 takes %d", spent, gradients.Load())
	}
}

// The data fix each group's mean, which makes the non-centred form a curved ridge.
func TestAHierarchyTakesFewGradients(t *testing.T) {
	target := program(t, `parameters { real mu; real<lower=0> tau; vector[6] z; }
		model { z ~ std_normal(); [3, -1, 4, 1, -5, 9] ~ normal(mu + tau * z, 0.5); target += -log(tau^2 + 0.25) + log(tau); }
		generated quantities { real scaled = (133 - 121.0 / 6) / (tau^2 + 0.25); }`)
	d, summaries := sample(t, target, mcmc.Settings{})
	// With that prior, the sum of squares over the variance is χ² on 5 degrees of freedom.
	if s := summaries[len(summaries)-1]; !(math.Abs(s.Mean-5) < 4*s.MCSEMean) || !(math.Abs(s.SD/math.Sqrt(10)-1) < 0.08) {
		t.Errorf("%+v, want a mean of 5 and a variance of 10", s)
	}
	if v := d.Diagnose(summaries); !v.OK() || float64(d.Run.Gradients) > 15*v.BulkESS {
		t.Errorf("%d gradients; %+v", d.Run.Gradients, v)
	}
}

// Warm-up probes tails that chains do not reach, and walls that end them.
func TestProbesDoNoHarm(t *testing.T) {
	const effects = `x ~ normal(0, exp(v)); v ~ normal(0, 0.7);`
	for _, model := range []string{
		effects + `if (v < -4.9 && dot_self(x) < 1e-3) fatal_error("far");`,
		effects + `if (max(abs(x)) > 0.9 * exp(v)) reject("wall");`,
		effects + `target += -sum(abs(x)) + floor(v);`,
	} {
		sample(t, program(t, `parameters { real v; vector[4] x; } model {`+model+`}`), mcmc.Settings{Draws: 50, Init: [][]float64{make([]float64, 5)}})
	}
}
