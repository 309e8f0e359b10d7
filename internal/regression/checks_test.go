package regression_test

import (
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/bayes"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/internal/regression"
	"github.com/occam-bayes/occam/table"
)

var simulations = flag.Int("simulations", 0, "measure the checks' false alarms and power on so many tables of each kind")

// A cell is what a simulated response may depend on.
type cell struct {
	*rand.Rand
	x, z     float64            // uniform on (−2, 2), and normal
	arm      float64            // 0 or 1
	u, drift float64            // the group's effect, and an AR(1) series with ρ = 0.6
	more     map[string]float64 // other columns of the row
}

func (c cell) poisson(logMean float64) float64 {
	return distuv.Poisson{Lambda: math.Exp(logMean), Src: c}.Rand()
}

func (c cell) negBinomial(logMean, shape float64) float64 {
	return c.poisson(logMean + math.Log(distuv.Gamma{Alpha: shape, Beta: shape, Src: c}.Rand()))
}

func (c cell) binomial(n int, logit float64) (k float64) {
	for range n {
		if c.Float64() < 1/(1+math.Exp(-logit)) {
			k++
		}
	}
	return k
}

func (c cell) class(eta float64) float64 {
	u := c.Float64()
	k, _ := slices.BinarySearch([]float64{-1, 0, 1.5}, eta+math.Log(u/(1-u)))
	return float64(k + 1)
}

// classes returns the first of three counts, or shares. Those of a precision above 0 come from a Dirichlet.
func (c cell) classes(logit, precision float64, counted bool) float64 {
	p := []float64{math.Exp(logit), 1, 2}
	for k := 0; k < len(p) && precision > 0; k++ {
		p[k] = distuv.Gamma{Alpha: precision * p[k] / (3 + math.Exp(logit)), Beta: 1, Src: c}.Rand()
	}
	if floats.Scale(1/floats.Sum(p), p); counted {
		p[0], p[1] = c.binomial(40, math.Log(p[0]/(1-p[0]))), math.Log(p[1]/p[2])
		p[1] = c.binomial(40-int(p[0]), p[1])
		p[2] = 40 - p[0] - p[1]
	}
	c.more["b"], c.more["c"] = p[1], p[2]
	return p[0]
}

// hidden returns y, and leaves x missing in most rows where y is large.
func (c cell) hidden(y float64) float64 {
	if c.more["holes"] = c.z + c.x/4; y > 1 && c.Float64() < 0.6 {
		c.more["holes"] = math.NaN()
	}
	return y
}

type scenario struct {
	name, formula, family string
	rows                  int
	fails                 fit.CheckName // or "" for a true model
	y                     func(c cell) float64
}

var scenarios = []scenario{
	{"gaussian", "y ~ x + z + arm", "gaussian", 100, "", func(c cell) float64 { return c.x + c.arm + c.NormFloat64() }},
	{"few rows", "y ~ x + z", "gaussian", 20, "", func(c cell) float64 { return c.x + c.NormFloat64() }},
	{"groups", "y ~ x + day + (1 | g)", "gaussian", 100, "", func(c cell) float64 { return c.x + 2*c.u + c.NormFloat64() }},
	{"gamma", "y ~ x + z", "gamma", 80, "", func(c cell) float64 { return math.Exp(c.x/2) * c.ExpFloat64() }},
	{"censored", "pmin(y, 2) | cens(y > 2) ~ x + z", "lognormal", 80, "", func(c cell) float64 { return math.Exp(c.x/2 + c.NormFloat64()) }},
	{"poisson", "y ~ x + z", "poisson", 100, "", func(c cell) float64 { return c.poisson(1 + c.x/2) }},
	{"rare counts", "y ~ x + z", "poisson", 100, "", func(c cell) float64 { return c.poisson(-1 + c.x/2) }},
	{"grouped counts", "y ~ x + (1 | g)", "poisson", 60, "", func(c cell) float64 { return c.poisson(1 + c.x/2 + c.u/2) }},
	{"negbinomial", "y ~ x", "negbinomial", 80, "", func(c cell) float64 { return c.negBinomial(1+c.x/2, 1.5) }},
	{"bernoulli", "y ~ x + z + arm", "bernoulli", 100, "", func(c cell) float64 { return c.binomial(1, c.x+c.arm-1) }},
	{"binomial", "y | trials(n) ~ x", "binomial", 60, "", func(c cell) float64 { return c.binomial(200, c.x/2) }},
	{"ordinal", "y ~ x + z", "ordinal", 80, "", func(c cell) float64 { return c.class(c.x) }},
	{"quantile", "y ~ x + z; quantile = 0.25", "asym_laplace", 100, "", func(c cell) float64 { return c.x + c.ExpFloat64() }},
	{"survey weights", "y | weights(exp(z / 2)) ~ x", "poisson", 100, "", func(c cell) float64 { return c.poisson(1 + c.x/2) }},
	{"multinomial", "cbind(y, b, c) ~ x", "multinomial", 40, "", func(c cell) float64 { return c.classes(c.x/2, 0, true) }},
	{"dirichlet", "cbind(y, b, c) ~ x", "dirichlet", 40, "", func(c cell) float64 { return c.classes(c.x/2, 30, false) }},
	{"imputed", "y ~ mi(holes); holes | mi() ~ x", "gaussian", 50, "", func(c cell) float64 { return c.hidden(c.z + c.x/4 + c.NormFloat64()) }},

	{"overdispersed", "y ~ x", "poisson", 100, fit.Dispersion, func(c cell) float64 { return c.negBinomial(1+c.x/2, 2) }},
	{"overdispersed trials", "y | trials(n) ~ x", "binomial", 50, fit.Dispersion, func(c cell) float64 { return c.binomial(200, c.x/2+c.z/4) }},
	{"zeros", "y ~ x", "poisson", 100, fit.Zeros, func(c cell) float64 { return c.binomial(1, 1) * c.poisson(1.3+c.x/4) }},
	{"zeros in negbinomial", "y ~ x", "negbinomial", 200, fit.Zeros, func(c cell) float64 { return c.binomial(1, 0.8) * c.negBinomial(2.5+c.x/4, 8) }},
	{"drift", "y ~ x", "gaussian", 100, fit.Autocorrelation, func(c cell) float64 { return c.x + c.drift }},
	{"drift in counts", "y ~ x", "poisson", 150, fit.Autocorrelation, func(c cell) float64 { return c.poisson(2 + c.drift/2) }},
	{"parabola", "y ~ x + z", "gaussian", 100, fit.Shape, func(c cell) float64 { return c.x + c.x*c.x/2 + c.NormFloat64() }},
	{"parabola in odds", "y ~ x", "bernoulli", 200, fit.Shape, func(c cell) float64 { return c.binomial(1, c.x*c.x-1) }},
	{"fan", "y ~ x + z", "gaussian", 100, fit.Spread, func(c cell) float64 { return c.x + math.Exp(c.x/2)*c.NormFloat64() }},
	{"unequal arms", "y ~ x + arm", "gaussian", 100, fit.Spread, func(c cell) float64 { return c.x + (1+2*c.arm)*c.NormFloat64() }},
	{"overdispersed classes", "cbind(y, b, c) ~ x", "multinomial", 40, fit.Dispersion, func(c cell) float64 { return c.classes(c.x/2, 15, true) }},
	{"parabola in shares", "cbind(y, b, c) ~ x", "dirichlet", 60, fit.Shape, func(c cell) float64 { return c.classes(c.x*c.x/2, 30, false) }},
	{"parabola in a quantile", "y ~ x; quantile = 0.25", "asym_laplace", 100, fit.Shape, func(c cell) float64 { return c.x*c.x + c.ExpFloat64() }},
	{"overdispersed survey", "y | weights(exp(z / 2)) ~ x", "poisson", 150, fit.Dispersion, func(c cell) float64 { return c.negBinomial(1+c.x/2, 2) }},
	{"split", "y ~ x + z", "bernoulli", 50, fit.Separation, func(c cell) float64 { return max(0, math.Copysign(1, c.x)) }},
	{"no events in an arm", "y ~ x + arm", "bernoulli", 60, fit.Separation, func(c cell) float64 { return (1 - c.arm) * c.binomial(1, c.x/2) }},
}

func (s scenario) table(t testing.TB, seed uint64) *table.Table {
	c, columns := cell{Rand: seeded.Rand(seed, 7), more: map[string]float64{}}, map[string][]float64{}
	var arms []string
	c.drift = c.NormFloat64()
	for i := range s.rows {
		if i%5 == 0 {
			c.u = c.NormFloat64()
		}
		c.x, c.z, c.arm, c.drift = 4*c.Float64()-2, c.NormFloat64(), float64(c.IntN(2)), 0.6*c.drift+0.8*c.NormFloat64()
		arms = append(arms, "arm"+strconv.Itoa(int(c.arm)))
		for name, x := range map[string]float64{"y": s.y(c), "x": c.x, "z": c.z, "n": 200, "g": float64(i / 5), "day": float64(i % 5)} {
			columns[name] = append(columns[name], x)
		}
		for name, x := range c.more {
			columns[name] = append(columns[name], x)
		}
	}
	all := []*table.Column{table.Strings("arm", arms)}
	for name, values := range columns {
		all = append(all, table.Numbers(name, values))
	}
	made, err := table.New(all...)
	if err != nil {
		t.Fatal(err)
	}
	return made
}

// failures fits a table briefly, and returns the message of each check that failed.
func failures(t *testing.T, rows *table.Table, formula, family string, seed uint64) map[fit.CheckName]string {
	t.Helper()
	r := regression.Request{Family: family, Sampling: bayes.Sampling{Chains: 1, Draws: 500, Warmup: new(150), NoEvidence: true, NoLOO: true}}
	f, err := r.Fit(t.Context(), rows, fitting.Run{Formula: formula, Seed: seed, Threads: 1})
	if err != nil {
		t.Fatal(err)
	}
	if f.Summary.Checks == nil && f.Usable() == nil {
		t.Errorf("%s has no checks", formula)
	}
	failed := map[fit.CheckName]string{}
	for _, c := range f.Summary.Checks {
		if !c.OK {
			failed[c.Name] = c.Message
		}
	}
	return failed
}

func TestChecksHaveTheirErrorRates(t *testing.T) {
	n, wrong := max(*simulations, 2), map[bool]int{}
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			counts, errors := map[fit.CheckName]int{}, 0
			for seed := range uint64(n) {
				failed := failures(t, s.table(t, seed), s.formula, s.family, seed)
				for name := range failed {
					counts[name]++
				}
				if s.fails == "" && len(failed) > 0 || s.fails != "" && failed[s.fails] == "" {
					errors++
				}
			}
			t.Logf("wrong in %d of %d; failed: %v", errors, n, counts)
			wrong[s.fails == ""] += errors
			if most := map[bool]int{true: n / 20, false: n / 10}[s.fails == ""]; errors > max(most, 1) {
				t.Error("that is too many")
			}
		})
	}
	// At the rates promised, more than these in 34 tries have a chance under 3%.
	if *simulations == 0 && (wrong[true] > 4 || wrong[false] > 6) {
		t.Errorf("%d false alarms and %d misses", wrong[true], wrong[false])
	}
}

func TestWhatACheckSuggestsMendsIt(t *testing.T) {
	for name, want := range map[string]string{
		"overdispersed": "--family negbinomial", "zeros": "--family zero_inflated_poisson",
		"parabola": "'y ~ s(x) + z'", "fan": "'y ~ x + z; sigma ~ x'", "unequal arms": "'y ~ x + arm; sigma ~ arm'",
	} {
		s := scenarios[slices.IndexFunc(scenarios, func(s scenario) bool { return s.name == name })]
		rows := s.table(t, 0)
		if _, cure, _ := strings.Cut(failures(t, rows, s.formula, s.family, 0)[s.fails], "; try "); cure != want {
			t.Errorf("%s: the cure is %q, want %q", name, cure, want)
		}
		if family, ok := strings.CutPrefix(want, "--family "); ok {
			s.family = family
		} else {
			s.formula = strings.Trim(want, "'")
		}
		if still := failures(t, rows, s.formula, s.family, 0)[s.fails]; still != "" {
			t.Errorf("%s, after %s: %s", name, want, still)
		}
	}
}

func TestATableSortedByItsResponseIsNoSeries(t *testing.T) {
	for _, s := range []scenario{scenarios[0], scenarios[9]} {
		rows := s.table(t, 0)
		groups, _ := rows.GroupBy("y")
		slices.SortFunc(groups, func(a, b table.Group) int {
			x, _ := strconv.ParseFloat(a.Key, 64)
			y, _ := strconv.ParseFloat(b.Key, 64)
			return int(math.Copysign(1, x-y))
		})
		var order []int
		for _, g := range groups {
			order = append(order, g.Rows...)
		}
		if message := failures(t, rows.Subset(order), s.formula, s.family, 0)[fit.Autocorrelation]; message != "" {
			t.Errorf("%s: %s", s.name, message)
		}
	}
}

// BenchmarkChecks gives their share of a default fit's time, on one thread.
func BenchmarkChecks(b *testing.B) {
	for _, s := range scenarios[:16] {
		for _, s.rows = range []int{s.rows, 3000} {
			b.Run(s.name+"/"+strconv.Itoa(s.rows), func(b *testing.B) {
				r, rows, run := regression.Request{Family: s.family}, s.table(b, 0), fitting.Run{Formula: s.formula, Threads: 1}
				start := time.Now()
				f := reftest.Must(r.Fit(b.Context(), rows, run))
				whole, check := time.Since(start), reftest.Must(r.Recheck(b.Context(), f, rows, run))
				for b.Loop() {
					check()
				}
				b.ReportMetric(100*b.Elapsed().Seconds()/float64(b.N)/whole.Seconds(), "%-of-fit")
			})
		}
	}
}
