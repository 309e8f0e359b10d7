package mcmc_test

import (
	"math"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/mcmc"
	"github.com/occam-bayes/occam/posterior"
	"github.com/occam-bayes/occam/stan"
)

func program(t *testing.T, source string) *stan.Model {
	t.Helper()
	m, err := stan.Compile(t.Context(), source, nil)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

const (
	nealsFunnel = `parameters { real v; vector[9] x; } model { v ~ normal(0, 3); x ~ normal(0, exp(v / 2)); }
		generated quantities { real neck = v < -6; }`
	centredSchools = `parameters { real mu; real<lower=0> tau; vector[8] theta; }
		model {
			mu ~ normal(0, 5); tau ~ cauchy(0, 5); theta ~ normal(mu, tau);
			[28, 8, -3, 7, -1, 1, 18, 12] ~ normal(theta, [15, 10, 16, 11, 9, 11, 10, 18]);
		}
		generated quantities { real neck = log(tau) < -1.4; }`
)

func TestFunnelsAreSampledToTheirNecks(t *testing.T) {
	// The shares are Φ(−2), and by quadrature over tau with the rest integrated exactly.
	for source, share := range map[string]float64{nealsFunnel: 0.02275, centredSchools: 0.050} {
		target := program(t, source)
		const seeds = 5
		gap, variance := 0.0, 0.0
		for seed := range uint64(seeds) {
			d, summaries := sample(t, target, mcmc.Settings{Seed: seed})
			if v := d.Diagnose(summaries); !v.OK() || v.Divergences > 0 || v.TailESS < 1500 {
				t.Errorf("seed %d: %v %q", seed, v, d.Run.Notes)
			}
			neck := summaries[len(summaries)-1]
			gap, variance = gap+neck.Mean-share, variance+neck.MCSEMean*neck.MCSEMean
			if logp, _ := target.NewEvaluator().LogDensity(d.Point(7)); !(math.Abs(logp-d.LogDensity[7]) < 1e-8) {
				t.Errorf("the stored log density is %g, and the target's %g", d.LogDensity[7], logp)
			}
		}
		if !(math.Abs(gap) < 4*math.Sqrt(variance)) {
			t.Errorf("the neck holds %g ± %g of the draws, want %g", share+gap/seeds, math.Sqrt(variance)/seeds, share)
		}
	}
}

func TestRemediesDoNotDependOnThreads(t *testing.T) {
	for source, remedied := range map[string]bool{centredSchools: false, steepWall: true} {
		target := program(t, source)
		one, _ := sample(t, target, mcmc.Settings{Threads: 1})
		three, _ := sample(t, target, mcmc.Settings{Threads: 3})
		if remedied && len(one.Run.Notes) == 0 || !slices.Equal(one.Values, three.Values) {
			t.Errorf("the draws differ, or needed no remedy: %q", one.Run.Notes)
		}
	}
}

// On this banana, warm-up now and then learns coordinates that stretch a tail out of reach.
// Taking them back after one unlucky run without them cost up to 2.5 million gradients.
func TestPoorCoordinatesDoNotReturn(t *testing.T) {
	target := program(t, `parameters { real x; real y; } model { x ~ normal(0, 1); y ~ normal(0.3 * x * x, 0.3); }`)
	for _, seed := range []uint64{23, 96, 100} {
		d, summaries := sample(t, target, mcmc.Settings{Seed: seed})
		if v := d.Diagnose(summaries); !v.OK() || d.Run.Gradients > 500_000 {
			t.Errorf("seed %d: %d gradients; %v", seed, d.Run.Gradients, v)
		}
	}
}

// A wall this steep takes steps a thousand times shorter than the plateau.
const steepWall = `parameters { real x; } model { x ~ normal(0, 1); target += -exp(3000 * (x - 2)); }`

func TestDivergencesGetShorterSteps(t *testing.T) {
	target := program(t, steepWall)
	d, summaries := sample(t, target, mcmc.Settings{})
	if !d.Diagnose(summaries).OK() || !(d.Run.TargetAccept > 0.8) || !strings.Contains(strings.Join(d.Run.Notes, ""), "shorter steps") {
		t.Errorf("%d divergences at a target of %g; %q", d.Divergences(), d.Run.TargetAccept, d.Run.Notes)
	}
	// The mean of a standard normal below 2 is −φ(2)/Φ(2).
	if s := summaries[0]; !(math.Abs(s.Mean+0.05525) < 4*s.MCSEMean) {
		t.Errorf("the mean is %g ± %g", s.Mean, s.MCSEMean)
	}
	d, _ = sample(t, target, mcmc.Settings{Sampler: mcmc.NUTS{TargetAccept: 0.7}, Thin: 1})
	if d.Run.TargetAccept != 0.7 || d.Run.Thin != 1 {
		t.Errorf("the user's settings became %+v", d.Run)
	}
}

func TestItStopsWhereMoreCannotHelp(t *testing.T) {
	for _, c := range []struct {
		source string
		want   posterior.ProblemKind
	}{
		{`parameters { real x; } model { target += log_sum_exp(normal_lpdf(x | -1, 0.05), normal_lpdf(x | 1, 0.05)); }`, posterior.SeparateModes},
		{`parameters { real a; real b; } model { a ~ normal(0, 1); }`, posterior.Improper},
		{`parameters { real a; real b; } model { 1.5 ~ normal(a + b, 1); }`, posterior.Improper},
		{`parameters { real b; } model { {0, 0, 1, 1} ~ bernoulli_logit(b * [-2, -1, 1, 2]); }`, posterior.Improper},
		{`parameters { real a; real b; } model { [a, b] ~ normal(0, 1); if (a < b) reject("wall"); }`, posterior.Divergent},
	} {
		d, summaries := sample(t, program(t, c.source), mcmc.Settings{})
		if v := d.Diagnose(summaries); !v.Fails(c.want) || d.Run.Gradients > 300_000 {
			t.Errorf("%s: %d gradients; %v", c.source, d.Run.Gradients, v)
		}
	}
}

func TestAVastPosteriorIsNotImproper(t *testing.T) {
	d, summaries := sample(t, program(t, `parameters { real a; real b; real c; }
		model { a ~ normal(0, 1e13); b ~ logistic(3e12, 1e11); c ~ student_t(5, 0, 1e9); }`), mcmc.Settings{})
	if v := d.Diagnose(summaries); !v.OK() {
		t.Error(v)
	}
}

// The groups' intercepts either vary, or their variance collapses and the noise
// takes its place. CmdStan's chains find either; most that rescale at once find the first.
func TestChainsFindACollapsedVariance(t *testing.T) {
	target := program(t, `transformed data {
			int n = 30; vector[5] x = [8, 15, 22, 29, 36]'; array[n] vector[5] y;
			for (i in 1:n) y[i] = to_vector(normal_rng(normal_rng(100, 12) + normal_rng(6, 0.5) * x, 6));
		}
		parameters { vector[n] a; vector[n] b; vector[2] mu; vector<lower=0>[3] v; }
		model {
			v ~ inv_gamma([1, 1, 0.001], [0.001, 2.5, 0.001]); mu ~ normal(0, 100);
			a ~ normal(mu[1], sqrt(v[1])); b ~ normal(mu[2], sqrt(v[2]));
			for (i in 1:n) y[i] ~ normal(a[i] + b[i] * x, sqrt(v[3]));
		}`)
	const seeds = 12
	both := 0
	for seed := range uint64(seeds) {
		d, _ := sample(t, target, mcmc.Settings{Seed: seed, Draws: 20, Warmup: 150})
		if v := d.Of("v[1]"); slices.Min(v) < 1 && slices.Max(v) > 30 {
			both++
		}
	}
	t.Log(both)
	if 3*both < 2*seeds {
		t.Errorf("%d of %d runs saw both modes", both, seeds)
	}
}

func TestWarmupIsWhatWasAsked(t *testing.T) {
	// Chains that have not adapted mix slowly on it, and so are drawn again.
	target := factorNormal([]float64{0, 0}, []float64{1, 30}, 0.5)
	for name, sampler := range map[string]mcmc.Sampler{
		"nuts": mcmc.NUTS{}, "hmc": mcmc.HMC{}, "fixed hmc": mcmc.HMC{StepSize: 0.5}, "metropolis": mcmc.Metropolis{}, "slice": mcmc.Slice{},
		"gibbs": mcmc.Gibbs{}, "ensemble": mcmc.Ensemble{}, "tempering": mcmc.Tempering{Temperatures: 3},
	} {
		for _, warmup := range []int{mcmc.NoWarmup, 1, 7} {
			s := mcmc.Settings{Sampler: sampler, Warmup: warmup, Draws: 100, Chains: 2}
			d, _ := sample(t, target, s)
			s.Thin = d.Run.Thin
			plain, _ := sample(t, target, s)
			if d.Run.Warmup != max(warmup, 0) || !slices.Equal(d.Values, plain.Values) {
				t.Errorf("%s: asked for %d, it reports %d, or its draws do not follow straight on", name, warmup, d.Run.Warmup)
			}
		}
	}
}

func TestHugeRunsAreRefusedBeforeAnyWork(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(1 << 30))
	target := density.Model{Args: density.Vector("x", 1), Prior: term(func(_, _ []float64) float64 {
		t.Error("the density was evaluated")
		return math.NaN()
	})}
	refused := func(s mcmc.Settings) {
		t.Helper()
		if _, err := mcmc.Sample(t.Context(), target, s); err == nil || !strings.Contains(err.Error(), "over the limit of 1") {
			t.Errorf("%+v: %v", s, err)
		}
	}
	for _, sampler := range samplers {
		refused(mcmc.Settings{Sampler: sampler, Draws: 19_000_000})
	}
	refused(mcmc.Settings{Sampler: mcmc.SMC{Particles: 19_000_000}})
	refused(mcmc.Settings{Sampler: mcmc.Ensemble{Walkers: 100_000}, Chains: 1000})
	refused(mcmc.Settings{Sampler: mcmc.Tempering{}, Warmup: 19_000_000})
}
