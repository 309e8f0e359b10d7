package mcmc_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/mcmc"
	"github.com/occam-bayes/occam/montecarlo"
	"github.com/occam-bayes/occam/posterior"
)

var samplers = map[string]mcmc.Sampler{
	"nuts": mcmc.NUTS{}, "hmc": mcmc.HMC{}, "metropolis": mcmc.Metropolis{}, "slice": mcmc.Slice{}, "gibbs": mcmc.Gibbs{},
	"ensemble": mcmc.Ensemble{}, "stretch": mcmc.Ensemble{Move: mcmc.Stretch}, "tempering": mcmc.Tempering{Temperatures: 4}, "smc": mcmc.SMC{Particles: 1000},
	"grid": montecarlo.Grid{}, "inverse": montecarlo.Inverse{}, "importance": montecarlo.Importance{}, "rejection": montecarlo.Rejection{},
}

// A known is a target with the mean and standard deviation of its last argument.
type known struct {
	density.Model
	mean, sd float64
}

func term(f func(dst, x []float64) float64) density.Term { return density.Term{Gradient: f} }

func standardNormal(dst, x []float64) (logp float64) {
	for i, v := range x {
		dst[i], logp = -v, logp-v*v/2
	}
	return logp
}

var (
	// An exponential prior and a Poisson count of 2 give Gamma(3, 2).
	skewed = known{density.Model{
		Args:       density.Args{density.Positive("rate")},
		Prior:      term(func(dst, x []float64) float64 { dst[0] = -1; return -x[0] }),
		Likelihood: []density.Term{term(func(dst, x []float64) float64 { dst[0] = 2/x[0] - 1; return 2*math.Log(x[0]) - x[0] - math.Ln2 })},
		DrawPrior:  func(dst []float64, rng *rand.Rand) { dst[0] = rng.ExpFloat64() },
	}, 1.5, math.Sqrt(3) / 2}
	// Eight failures give Beta(1, 9).
	bounded = known{density.Model{
		Args:       density.Args{density.Between("p", 0, 1)},
		Likelihood: []density.Term{term(func(dst, x []float64) float64 { dst[0] = -8 / (1 - x[0]); return 8 * math.Log1p(-x[0]) })},
	}, 0.1, math.Sqrt(9.0 / 1100)}
	// Seeing x₂ − x₁ = 1 with variance 0.1 gives a correlation of 10/11.
	correlated = known{density.Model{
		Args: density.Vector("x", 2), Prior: term(standardNormal),
		Likelihood: []density.Term{term(func(dst, x []float64) float64 {
			gap := x[1] - x[0] - 1
			dst[0], dst[1] = 10*gap, -10*gap
			return -5 * gap * gap
		})},
	}, 10.0 / 21, math.Sqrt(11.0 / 21)}
)

func summarised(t testing.TB, target density.Target, s mcmc.Settings) (*posterior.Draws, []posterior.Summary) {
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

func TestContract(t *testing.T) {
	checks := map[string]func(*testing.T, mcmc.Sampler){
		"known moments": checkMoments, "equal seeds, equal draws": checkRepeatable, "cancelling stops it": checkCancel,
		"honest errors": checkCoverage, "NaN names its point": checkNaN,
	}
	for name, sampler := range samplers {
		for what, check := range checks {
			t.Run(name+"/"+what, func(t *testing.T) {
				t.Parallel()
				check(t, sampler)
			})
		}
	}
}

func checkMoments(t *testing.T, sampler mcmc.Sampler) {
	for name, target := range map[string]known{"skewed": skewed, "bounded": bounded, "correlated": correlated} {
		if _, ok := sampler.(montecarlo.Inverse); ok && target.Dim() > 1 {
			continue
		}
		d, summaries := summarised(t, target.Model, mcmc.Settings{Sampler: sampler, Seed: 1})
		s, squares := summaries[len(summaries)-1], slices.Clone(d.Column(len(summaries)-1))
		if d.Len() != 4000 || !(math.Abs(s.Mean-target.mean) < 4*s.MCSEMean) || !(s.ESSBulk > 400) {
			t.Errorf("%s: %d draws, worth %.0f, have mean %g ± %g, want %g", name, d.Len(), s.ESSBulk, s.Mean, s.MCSEMean, target.mean)
		}
		for i, x := range squares {
			z := (x - target.mean) / target.sd
			squares[i] = z * z
		}
		d.Variables, d.Values = d.Variables[:1], squares
		variance, err := d.Summarize(t.Context(), 1)
		if err != nil || !(math.Abs(variance[0].Mean-1) < 4*variance[0].MCSEMean) {
			t.Errorf("%s: the variance is %g ± %g of the truth (%v)", name, variance[0].Mean, variance[0].MCSEMean, err)
		}
	}
}

func checkRepeatable(t *testing.T, sampler mcmc.Sampler) {
	draw := func(seed uint64, threads int) []float64 {
		d, _ := summarised(t, skewed.Model, mcmc.Settings{Sampler: sampler, Seed: seed, Threads: threads, Draws: 200})
		return d.Values
	}
	if one := draw(7, 1); !slices.Equal(one, draw(7, 2)) || slices.Equal(one, draw(8, 1)) {
		t.Error("the draws must depend on the seed, and not on the threads")
	}
}

func checkCancel(t *testing.T, sampler mcmc.Sampler) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var calls atomic.Int64
	target := skewed.Model
	target.Prior = term(func(dst, x []float64) float64 {
		if calls.Add(1) == 500 {
			cancel()
		}
		return skewed.Prior.Gradient(dst, x)
	})
	if _, err := mcmc.Sample(ctx, target, mcmc.Settings{Sampler: sampler}); !errors.Is(err, context.Canceled) || calls.Load() > 600 {
		t.Errorf("cancelled at call 500, it returned %v after call %d", err, calls.Load())
	}
}

func checkCoverage(t *testing.T, sampler mcmc.Sampler) {
	covered := 0
	for seed := range uint64(100) {
		_, s := summarised(t, skewed.Model, mcmc.Settings{Sampler: sampler, Seed: seed, Draws: 250, Threads: 1})
		if math.Abs(s[0].Mean-skewed.mean) <= 2*s[0].MCSEMean {
			covered++
		}
	}
	if t.Logf("%d of 100", covered); covered < 85 {
		t.Errorf("the truth is within two stated errors in %d of 100 seeds", covered)
	}
}

func checkNaN(t *testing.T, sampler mcmc.Sampler) {
	target := skewed.Model
	target.Likelihood = []density.Term{term(func(dst, x []float64) float64 {
		return skewed.Likelihood[0].Gradient(dst, x) + 0*math.Sqrt(math.Abs(x[0]-2)-0.5)
	})}
	_, err := mcmc.Sample(t.Context(), target, mcmc.Settings{Sampler: sampler})
	if err == nil || !strings.Contains(err.Error(), "NaN at rate = ") {
		t.Errorf("error %v does not name the point", err)
	}
}

func TestRefusalsNameAnAlternative(t *testing.T) {
	wide := density.Func{Args: density.Vector("x", 12), Value: func(x []float64) float64 { return standardNormal(make([]float64, 12), x) }}
	low := montecarlo.Proposal{Draw: func(dst []float64, rng *rand.Rand) { dst[0] = 10 * rng.Float64() }, LogDensity: func([]float64) float64 { return -5 }}
	for _, c := range []struct {
		sampler mcmc.Sampler
		target  density.Target
		want    string
	}{
		{montecarlo.Grid{}, wide, "at most 4; use nuts"},
		{montecarlo.Rejection{}, wide, "at most 10; use nuts"},
		{montecarlo.Inverse{}, wide, "use grid"},
		{mcmc.NUTS{}, wide, "use the slice"},
		{mcmc.Ensemble{Walkers: 20}, wide, "at least 24"},
		{mcmc.SMC{}, wide, "use tempering"},
		{mcmc.SMC{}, density.Model{Args: density.Vector("x", 1), Likelihood: correlated.Likelihood}, "flat prior"},
		{montecarlo.Rejection{Envelope: low}, skewed.Model, "raise the envelope"},
	} {
		if _, err := mcmc.Sample(t.Context(), c.target, mcmc.Settings{Sampler: c.sampler}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%T: error %v, want %q", c.sampler, err, c.want)
		}
	}
}

func TestCollapsedWeightsAreAProblem(t *testing.T) {
	far := montecarlo.Proposal{
		Draw:       func(dst []float64, rng *rand.Rand) { dst[0] = 5 + rng.NormFloat64()/2 },
		LogDensity: func(x []float64) float64 { return -2 * (x[0] - 5) * (x[0] - 5) },
	}
	d, s := summarised(t, skewed.Model, mcmc.Settings{Sampler: montecarlo.Importance{Proposal: far}})
	if !slices.ContainsFunc(d.Diagnose(s).Problems, func(p posterior.Problem) bool { return p.Kind == posterior.UnevenWeights }) {
		t.Errorf("weights %+v pass", d.Run.Weights)
	}
}

func TestUsersOwnMoves(t *testing.T) {
	// A multiplicative step is asymmetric.
	scaling := mcmc.Metropolis{Propose: func(dst, x []float64, rng *rand.Rand) float64 {
		dst[0] = x[0] * math.Exp(rng.NormFloat64())
		return math.Log(dst[0] / x[0])
	}}
	exact := mcmc.Gibbs{Blocks: []mcmc.Block{{Arguments: []int{0}, Draw: func(x []float64, rng *rand.Rand) {
		x[0] = (x[1]-1)*10/11 + rng.NormFloat64()/math.Sqrt(11)
	}}}}
	inverse := montecarlo.Inverse{Quantile: func(p float64) float64 { return 1 - math.Pow(1-p, 1.0/9) }}
	for _, c := range []struct {
		sampler mcmc.Sampler
		known
	}{{scaling, skewed}, {exact, correlated}, {inverse, bounded}} {
		_, s := summarised(t, c.Model, mcmc.Settings{Sampler: c.sampler, Draws: 5000})
		if last := s[len(s)-1]; !(math.Abs(last.Mean-c.mean) < 4*last.MCSEMean) {
			t.Errorf("%T: mean %g ± %g, want %g", c.sampler, last.Mean, last.MCSEMean, c.mean)
		}
	}
}

func TestUnequalModesAreWeighed(t *testing.T) {
	// The prior is the same at both modes, which lie 50 standard deviations apart.
	modes := density.Term{Value: func(x []float64) float64 {
		a, b := math.Log(0.25)-(x[0]+25)*(x[0]+25)/2, math.Log(0.75)-(x[0]-25)*(x[0]-25)/2
		return max(a, b) + math.Log1p(math.Exp(-math.Abs(a-b))) - x[1]*x[1]/2
	}}
	model := density.Model{Args: density.Vector("x", 2), Likelihood: []density.Term{modes},
		Prior: density.Term{Value: func(x []float64) float64 { return -(x[0]*x[0] + x[1]*x[1]) / (2 * 30 * 30) }}}
	for name, c := range map[string]struct {
		mcmc.Sampler
		density.Target
	}{"tempering": {mcmc.Tempering{}, model}, "smc": {mcmc.SMC{}, model}, "no prior": {mcmc.Tempering{}, density.Func{Args: model.Args, Value: modes.Value}}} {
		d, _ := summarised(t, c.Target, mcmc.Settings{Sampler: c.Sampler})
		right, share := make([]float64, d.Len()), 0.0
		for i, x := range d.Column(0) {
			if x > 0 {
				right[i], share = 1, share+1/float64(d.Len())
			}
		}
		if mcse := math.Sqrt(0.75 * 0.25 / posterior.ESS(right, d.Chains)); !(math.Abs(share-0.75) < 4*mcse && mcse < 0.03) {
			t.Errorf("%s gives the heavier mode %.3f ± %.3f, want 0.75", name, share, mcse)
		}
	}
	d, s := summarised(t, density.Func{Args: density.Vector("x", 1), Gradient: func(dst, x []float64) float64 {
		dst[0] = math.Copysign(25, x[0]) - x[0]
		return -dst[0] * dst[0] / 2
	}}, mcmc.Settings{})
	if verdict := d.Diagnose(s).String(); !strings.Contains(verdict, "tempering") {
		t.Errorf("NUTS in two modes gives the verdict %q", verdict)
	}
}
