package posterior

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/base/stancsv"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"pgregory.net/rapid"
)

type drawSet struct {
	Name         string
	Files        []string
	Divergences  []int
	MaxDepthHits []int     `json:"max_treedepth_hits"`
	EBFMI        []float64 `json:"e_bfmi"`
	Variables    map[string]struct {
		Mean, SD, Rhat *float64
		Quantiles      []float64
		ESSBulk        *float64 `json:"ess_bulk"`
		ESSTail        *float64 `json:"ess_tail"`
		ESSBasic       *float64 `json:"ess_basic"`
		MCSEMean       *float64 `json:"mcse_mean"`
	}
}

type expectations struct {
	Probabilities []float64 `json:"quantile_probs"`
	Sets          []drawSet `json:"draw_sets"`
}

func (s drawSet) read(t *testing.T) (*Draws, []Summary) {
	t.Helper()
	var paths []string
	for _, file := range s.Files {
		paths = append(paths, reftest.Path(t, "reference/diagnostics/"+file))
	}
	d, err := ReadStanCSV(paths...)
	if err != nil {
		t.Fatal(err)
	}
	return d, summarize(t, d)
}

func summarize(t testing.TB, d *Draws) []Summary {
	t.Helper()
	summaries, err := d.Summarize(t.Context(), 1)
	if err != nil {
		t.Fatal(err)
	}
	return summaries
}

func TestDiagnosticsEqualRs(t *testing.T) {
	expect := reftest.Load[expectations](t, "diagnostics/expect.json")
	for _, set := range expect.Sets {
		d, summaries := set.read(t)
		if len(summaries) != len(set.Variables) {
			t.Fatalf("%s has %d variables, want %d", set.Name, len(summaries), len(set.Variables))
		}
		for j, s := range summaries {
			want, ok := set.Variables[stancsv.Column(s.Name)]
			if !ok {
				t.Fatalf("%s has no %s", set.Name, s.Name)
			}
			check := func(what string, got float64, want *float64) {
				t.Helper()
				if want == nil && (math.IsNaN(got) || math.IsInf(got, 0)) {
					return
				}
				if want == nil || !(math.Abs(got-*want) <= 1e-6*math.Abs(*want)) {
					t.Errorf("%s %s: %s = %.10g, want %v", set.Name, s.Name, what, got, slices.Collect(deref(want)))
				}
			}
			check("mean", s.Mean, want.Mean)
			check("sd", s.SD, want.SD)
			check("rhat", s.Rhat, want.Rhat)
			check("ess_bulk", s.ESSBulk, want.ESSBulk)
			check("ess_tail", s.ESSTail, want.ESSTail)
			check("mcse_mean", s.MCSEMean, want.MCSEMean)
			check("ess_basic", ESS(d.Column(j), d.Chains), want.ESSBasic)
			wanted := func(i int) *float64 {
				if want.Quantiles == nil {
					return nil
				}
				return &want.Quantiles[i]
			}
			check("q5", s.Q5, wanted(1))
			check("q50", s.Q50, wanted(3))
			check("q95", s.Q95, wanted(5))
			for i, q := range Quantiles(d.Column(j), expect.Probabilities...) {
				check("quantile", q, wanted(i))
			}
		}
		v := d.Diagnose(summaries)
		divergences, hits := 0, 0
		for c := range d.Chains {
			divergences += set.Divergences[c]
			hits += set.MaxDepthHits[c]
			reftest.Near(t, set.Name+" E-BFMI", v.EBFMI[c], set.EBFMI[c], 1e-9)
		}
		if v.Divergences != divergences || v.MaxDepthHits != hits {
			t.Errorf("%s: %d divergences and %d depth hits, want %d and %d", set.Name, v.Divergences, v.MaxDepthHits, divergences, hits)
		}
	}
}

func deref(p *float64) func(func(float64) bool) {
	return func(yield func(float64) bool) {
		if p != nil {
			yield(*p)
		}
	}
}

func TestVerdictsOnReferenceDraws(t *testing.T) {
	want := map[string][]ProblemKind{
		"healthy":      nil,
		"unhealthy":    {StuckChain, NotMixed, Divergent, LowEBFMI, LowESS, DepthLimit},
		"odd_length":   nil,
		"single_chain": {NotMixed, LowESS},
		"non_finite":   {NotMixed, NotFinite, LowESS},
	}
	for _, set := range reftest.Load[expectations](t, "diagnostics/expect.json").Sets {
		d, summaries := set.read(t)
		v := d.Diagnose(summaries)
		if !slices.Equal(kinds(v), want[set.Name]) || v.OK() != (want[set.Name] == nil) {
			t.Errorf("%s: problems %v, want %v:\n%v", set.Name, kinds(v), want[set.Name], v)
		}
		if set.Name == "non_finite" && !strings.Contains(v.String(), "has_nan") {
			t.Errorf("the variable with a NaN is not named:\n%v", v)
		}
	}
}

func kinds(v Verdict) (all []ProblemKind) {
	for _, p := range v.Problems {
		all = append(all, p.Kind)
	}
	return all
}

// autoregressive returns variables with unit variance and lag-one correlation phi.
func autoregressive(chains, length, variables int, phi float64) *Draws {
	rng := rand.New(rand.NewPCG(1, 2))
	d := &Draws{Chains: chains, PerChain: length}
	for j := range variables {
		d.Variables = append(d.Variables, density.Variable{Name: "x[" + strconv.Itoa(j+1) + "]"})
		x := rng.NormFloat64()
		for range d.Len() {
			x = phi*x + math.Sqrt(1-phi*phi)*rng.NormFloat64()
			d.Values = append(d.Values, x)
		}
	}
	return d
}

func TestSeparateModesAreToldFromSlowChains(t *testing.T) {
	d := autoregressive(4, 1000, 2, 0.3)
	for i := range d.chain(d.Column(1), 2) {
		d.chain(d.Column(1), 2)[i] += 10
	}
	v := d.Diagnose(summarize(t, d))
	if p := v.Problems[0]; p.Kind != SeparateModes || p.Variable != "x[2]" || !strings.Contains(p.Message, "tempering") {
		t.Errorf("shifted chain: %v", v)
	}
	slow := autoregressive(4, 1000, 2, 0.9995)
	if v := slow.Diagnose(summarize(t, slow)); v.Problems[0].Kind != NotMixed {
		t.Errorf("slow chains: %v", v)
	}
}

func TestChainsStuckAtOnePointFail(t *testing.T) {
	d := &Draws{Chains: 2, PerChain: 50, Dim: 1, Variables: []density.Variable{{Name: "x"}}, Values: make([]float64, 100), Points: make([]float64, 100)}
	if v := d.Diagnose(summarize(t, d)); v.OK() || v.Problems[0].Kind != StuckChain {
		t.Error(v)
	}
}

func TestDivergencesAreLocated(t *testing.T) {
	d := autoregressive(4, 1000, 3, 0)
	for _, x := range d.Column(1) {
		d.Stats.Divergent = append(d.Stats.Divergent, x < -2.3)
	}
	v := d.Diagnose(summarize(t, d))
	if v.OK() || !strings.Contains(v.String(), "where x[2] is low") {
		t.Error(v)
	}
}

func TestShortChainsAreNotTrusted(t *testing.T) {
	for length := 1; length < 12; length++ {
		for chains := 1; chains <= 2; chains++ {
			d := autoregressive(chains, length, 1, 0)
			if v := d.Diagnose(summarize(t, d)); v.OK() {
				t.Errorf("%d chains of %d draws: %v", chains, length, v)
			}
		}
	}
}

func TestAutocorrelationOfASlowChain(t *testing.T) {
	const phi = 0.995
	d := autoregressive(2, 200_000, 1, phi)
	rho := Autocorrelation(d.Values, 2, 2*directLags)
	// The estimate of ρ has a standard error of about √(τ/2n) = 0.022.
	for _, lag := range []int{0, 1, 100, directLags, 2 * directLags} {
		reftest.Near(t, "ρ", rho[lag], math.Pow(phi, float64(lag)), 0.07)
	}
	reftest.Near(t, "τ", AutocorrelationTime(d.Values, 2), (1+phi)/(1-phi), 0.25)

	s := newSeries(2, d.PerChain)
	s.load(d.Values)
	s.transform()
	for lag := 0; lag < directLags; lag += 73 {
		reftest.Near(t, "autocovariance by FFT", s.lags[lag], s.autocovariance(lag), 1e-12)
	}
}

func TestSortRanked(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rng := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		spread := rapid.SampledFrom([]float64{0.1, 1, 10, 100, 400}).Draw(t, "spread")
		x := make([]float64, rapid.IntRange(1, 1500).Draw(t, "n"))
		a := make([]ranked, len(x))
		for i := range x {
			x[i] = math.Copysign(math.Exp(spread*rng.NormFloat64()), rng.NormFloat64())
			if rng.IntN(5) == 0 {
				x[i] = x[rng.IntN(i+1)]
			}
			a[i] = ranked{value: x[i], at: int32(i)}
		}
		e := scan(x)
		sortRanked(a, make([]ranked, len(a)), e.lo, e.hi, 0)
		for i, want := range slices.Sorted(slices.Values(x)) {
			if a[i].value != want || x[a[i].at] != want {
				t.Fatalf("element %d is %v, want %g", i, a[i], want)
			}
		}
	})
}

func TestSummarizeStopsAndChecksShapes(t *testing.T) {
	d := autoregressive(2, 100, 3, 0)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := d.Summarize(ctx, 0); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
	d.Values = d.Values[1:]
	if _, err := d.Summarize(t.Context(), 0); err == nil || !strings.Contains(err.Error(), "Values has 599") {
		t.Errorf("short Values: %v", err)
	}
}

func BenchmarkSummarize(b *testing.B) {
	d := autoregressive(4, 1000, 200, 0.2)
	for b.Loop() {
		summarize(b, d)
	}
	b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*len(d.Variables)), "µs/variable")
}
