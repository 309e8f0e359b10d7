package regression

import (
	"cmp"
	"context"
	"flag"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/bayes"
	"github.com/occam-bayes/occam/internal/bayes/sbc"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/stan"
)

var (
	wholeCatalogue = flag.Bool("catalogue", false, "calibrate every model of the catalogue, which takes minutes")
	simulations    = flag.Int("ranks", 100, "the simulations of each calibration")
)

// calibrate runs as occam calibrate does, on 32 rows and with one chain. If a fault is
// given, that edits the program by which each simulation is fitted.
func (e entry) calibrate(t *testing.T, file string, fault *strings.Replacer) *fit.Summary {
	r, run := e.request(t, e.narrow), fitting.Run{Formula: e.formula, Seed: 1, Threads: 1}
	r.Sampling = bayes.Sampling{Chains: 1, Draws: 300, NoEvidence: true, NoLOO: true}
	s, err := r.Simulator(t.Context(), thinned(catalogued(t, file), 32), run, *simulations)
	if err != nil {
		t.Fatal(err)
	}
	if next := s.Next; fault != nil {
		s.Next = func(ctx context.Context, i int, rng *rand.Rand) (p bayes.Problem, truth bayes.Truth, err error) {
			if p, truth, err = next(ctx, i, rng); err == nil {
				source, data := p.Generated.(author).Program(nil)
				p.Model, err = stan.Compile(ctx, fault.Replace(source), data)
			}
			return p, truth, err
		}
	}
	trials := make([]sbc.Trial, *simulations)
	for i := range trials {
		trials[i] = reftest.Must(s.Trial(t.Context(), i, r.Sampling, run))
	}
	f, err := s.Conclude(trials)
	if err != nil {
		t.Fatal(err)
	}
	return &f.Summary
}

// miscalibrated reports whether a calibration fails at a level of 1% over every parameter of
// every model in the catalogue, by Bonferroni's rule. It also returns the least likely ranks.
func miscalibrated(s *fit.Summary) (worst fit.RankTest, failed bool) {
	models := 0
	for _, entries := range catalogue {
		models += len(entries)
	}
	worst = slices.MinFunc(s.Calibration, func(a, b fit.RankTest) int { return cmp.Compare(a.P, b.P) })
	return worst, !(float64(worst.P) > sbc.Level/float64(models*len(s.Calibration)))
}

func TestTheCatalogueIsCalibrated(t *testing.T) {
	usual := []string{"hurdle_gamma zpos ~ x", "weibull from | cens(side, to) ~ x"}
	for file, entries := range catalogue {
		for _, e := range entries {
			if !*wholeCatalogue && !slices.Contains(usual, e.String()) {
				continue
			}
			t.Run(e.String(), func(t *testing.T) {
				t.Parallel()
				s := e.calibrate(t, file, nil)
				worst, failed := miscalibrated(s)
				t.Logf("of %d parameters, %s has p = %.2g; %.90q", len(s.Calibration), worst.Name, worst.P, s.Warnings)
				// Its other problems are simulations that were lost, or whose draws were unusable.
				if failed || slices.ContainsFunc(s.Verdict.Problems, func(problem string) bool { return strings.Contains(problem, "narrow the priors") }) {
					t.Error(s.Verdict.Problems)
				}
			})
		}
	}
}

func TestACalibrationFindsAWrongProgram(t *testing.T) {
	for _, c := range []struct {
		entry
		fault *strings.Replacer
	}{
		{entry{formula: "from | cens(side, to) ~ x", family: "exponential", narrow: mild}, strings.NewReplacer("exponential_lccdf", "exponential_lcdf")},
		{entry{formula: "skew ~ x", family: "gaussian"}, strings.NewReplacer("mu, sigma)", "mu, square(sigma))")},
		{entry{formula: "meta | se(s) ~ x", family: "gaussian"}, strings.NewReplacer("normal_lpdf(y", "3 * normal_lpdf(y")},
	} {
		if worst, failed := miscalibrated(c.calibrate(t, "data/families.csv", c.fault)); !failed {
			t.Errorf("%s passes: %s has p = %.2g", c, worst.Name, worst.P)
		}
	}
}
