package occam_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/stan"
	"github.com/occam-bayes/occam/table"
)

var looOnly = occam.Sampling{NoEvidence: true}

func looTable(t *testing.T, name string) *table.Table {
	return must(table.ReadFile(reftest.Path(t, "faults/regression/"+name), table.Settings{}))
}

// elpdGap returns how much better b predicts than a, and its standard error.
func elpdGap(a, b *fit.Fit) (gap, se float64) {
	for _, m := range must(occam.Compare(occam.Candidate{Name: "a", Fit: a}, occam.Candidate{Name: "b", Fit: b})).Models {
		gap, se = gap+float64(2*m.Index-1)*float64(m.ELPDDiff), se+float64(m.SEDiff)
	}
	return gap, se
}

func TestLOOOfSleepstudyNeedsNoWarning(t *testing.T) {
	t.Parallel()
	for seed := range uint64(4) {
		s := must(occam.Fit(t.Context(), data(t, "sleepstudy.csv"), occam.Spec{Formula: "reaction ~ days + (days | subject)", Model: occam.Regression{Sampling: looOnly}, Seed: seed})).Summary
		if !s.LOO.Reliable || s.LOO.MaxParetoK > 0.7 || len(s.Warnings) > 0 {
			t.Errorf("seed %d: %+v, %q", seed, s.LOO, s.Warnings)
		}
	}
}

// An effect for each row only renames part of the noise.
func TestLOOSeesOneModelInTwoForms(t *testing.T) {
	t.Parallel()
	rows, m := looTable(t, "high_k.csv"), occam.Regression{Sampling: looOnly}
	gap, _ := elpdGap(fitted(t, rows, "y ~ x", m), fitted(t, rows, "y ~ x + (1 | id)", m))
	within(t, "the difference", gap, 0, 0.5)
}

func TestLOOLeavesOutOneCount(t *testing.T) {
	t.Parallel()
	counted, m := looTable(t, "loo_with_frequency_weights.csv"), occam.Regression{Family: occam.Bernoulli, Sampling: looOnly}
	var copies []int
	for i, n := range must(must(counted.Column("n")).Numbers()) {
		copies = append(copies, slices.Repeat([]int{i}, int(n))...)
	}
	written := csv(asCSV(counted.Subset(copies)))
	got, want := reloaded(fitted(t, counted, "y | weights(n) ~ x", m)), fitted(t, written, "y ~ x", m)
	const mc = 0.2 // four errors of √(2p / ESS), for each of two fits
	within(t, "the elpd", got.Summary.LOO.ELPD, 680*math.Log(679.0/999)+320*math.Log(319.0/999)+510*math.Log(509.0/999)+490*math.Log(489.0/999), mc)
	within(t, "its error", got.Summary.LOO.SE, float64(want.Summary.LOO.SE), mc)
	within(t, "p", got.Summary.LOO.P, 2, mc)
	gap, se := elpdGap(fitted(t, counted, "y | weights(n) ~ 1", m), got)
	wantGap, wantSE := elpdGap(fitted(t, written, "y ~ 1", m), want)
	within(t, "the difference", gap, wantGap, 2*mc)
	within(t, "the difference's error", se, wantSE, mc)
}

// exactLine returns each row's score in a straight line with normal noise, under flat priors.
func exactLine(x, y []float64) (scores []float64) {
	line := func(x, y []float64) (a, b, squares float64) {
		a, b = stat.LinearRegression(x, y, nil, false)
		for i := range x {
			residual := y[i] - a - b*x[i]
			squares += residual * residual
		}
		return a, b, squares
	}
	a, b, squares := line(x, y)
	n, mean, variance := float64(len(x)), stat.Mean(x, nil), stat.PopVariance(x, nil)
	for i := range x {
		residual, rest := y[i]-a-b*x[i], 1-(1+(x[i]-mean)*(x[i]-mean)/variance)/n
		others := squares - residual*residual/rest
		if others < squares/2 { // the difference may be all rounding
			_, _, others = line(slices.Concat(x[:i], x[i+1:]), slices.Concat(y[:i], y[i+1:]))
		}
		scores = append(scores, distuv.StudentsT{Sigma: math.Sqrt(others / (n - 4) / rest), Nu: n - 4}.LogProb(residual/rest))
	}
	return scores
}

func noisyLine(n int) (x, y []float64) {
	rng := seeded.Rand(5, 0)
	for i := range n {
		x = append(x, rng.NormFloat64())
		y = append(y, 1+x[i]+rng.NormFloat64())
	}
	return x, y
}

const lineProgram = "data { int N; vector[N] x, y; } parameters { real a, b; real<lower=0> s; } model { y ~ normal(a + b * x, s); }"

func TestLOOMendsRowsThatTheFitLeansOn(t *testing.T) {
	const declaring = lineProgram + " generated quantities { vector[N] log_lik; for (n in 1:N) log_lik[n] = normal_lpdf(y[n] | a + b * x[n], s); }"
	for _, c := range []struct {
		name, program string
		n             int
		x, y          float64 // of row 17
	}{
		{"outlier among many", "", 12_000, 0, 99.9},
		{"outlier among many in Stan", lineProgram, 12_000, 0, 99.9},
		{"outlier", lineProgram, 40, 0, 9},
		{"gross outlier", "", 40, 0, 1e9},
		{"leverage", "", 40, 30, 20},
		{"leverage in log_lik", declaring, 40, 30, 20},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			x, y := noisyLine(c.n)
			x[16], y[16] = c.x, c.y
			spec, rows := occam.Spec{Model: occam.Stan{Source: c.program, Data: stan.Values{"N": stan.Int(c.n), "x": stan.Reals(x), "y": stan.Reals(y)}, Sampling: looOnly}}, (*table.Table)(nil)
			if c.program == "" {
				flat := []string{"intercept ~ normal(0, 1e12)", "b ~ normal(0, 1e12)", "sigma ~ normal(0, 1e12)"}
				spec, rows = occam.Spec{Formula: "y ~ x", Model: occam.Regression{Priors: flat, Sampling: looOnly}}, must(table.New(table.Numbers("x", x), table.Numbers("y", y)))
			}
			spec.Threads = 1
			f, want := must(occam.Fit(t.Context(), rows, spec)), exactLine(x, y)
			if l := f.Summary.LOO; !l.Reliable || !slices.Contains(slices.Concat(l.Matched, l.Refitted), 17) {
				t.Errorf("%+v", l)
			}
			if c.x == 0 {
				says(t, f.Summary.Notes, "row 17")
			}
			within(t, "the row's score", f.Arrays[fit.ELPD].Values[16], want[16], 0.1) // four errors of a close match
			// The log likelihood of the other rows varies as much as that of the outlier, which it balances.
			sd := min(-2*want[16], float64(c.n)) / math.Sqrt(2*float64(c.n))
			within(t, "the elpd", f.Summary.LOO.ELPD, float64(c.n)*stat.Mean(want, nil), 4*math.Hypot(sd, 3)/math.Sqrt(2000))
			if spec.Threads = 3; c.n > 100 && c.program != "" {
				return
			}
			if other := must(occam.Fit(t.Context(), rows, spec)); !slices.Equal(other.Arrays[fit.ELPD].Values, f.Arrays[fit.ELPD].Values) {
				t.Error("threads change the scores")
			}
		})
	}
}

// A useless predictor costs about 1 − z²/2, however many the rows.
func TestLOOOfManyRowsGetsDifferencesRight(t *testing.T) {
	t.Parallel()
	const n, groups = 30_000, 150
	x, y := noisyLine(n)
	g := make([]float64, n)
	for i := range g {
		g[i] = float64(i % groups)
		y[i] += math.Sin(g[i]) - x[i] - 1
	}
	rows, m := must(table.New(table.Numbers("x", x), table.Numbers("y", y), table.Numbers("g", g))), occam.Regression{Sampling: looOnly}
	without, with := fitted(t, rows, "y ~ (1 | g)", m), fitted(t, rows, "y ~ x + (1 | g)", m)
	b := parameter(t, with, "b[x]")
	gap, se := elpdGap(without, with)
	mc := math.Sqrt(2 * groups / 2000.0) // of one elpd, from 2,000 effective draws
	within(t, "the difference", gap, b.Mean*b.Mean/b.SD/b.SD/2-1, 4*math.Sqrt2*mc)
	within(t, "its error", se, math.Abs(b.Mean/b.SD), 0.4)

	// So many rows fix the variances, and each row is predicted by the rest of its group.
	sums, want, sigma := make([]float64, groups), 0.0, parameter(t, without, "sigma").Mean
	for i := range y {
		sums[i%groups] += y[i]
	}
	others := n/groups - 1.0
	for i := range y {
		want += distuv.Normal{Mu: (sums[i%groups] - y[i]) / (others + 2*sigma*sigma), Sigma: sigma * math.Sqrt(1+1/others)}.LogProb(y[i])
	}
	within(t, "the elpd", without.Summary.LOO.ELPD, want-1, 4*mc) // sigma costs 1
}

// A row's score is the evidence of all rows less that of the others.
func TestIntegratedRowsEqualRefits(t *testing.T) {
	normal := func(eta float64, r *rand.Rand) float64 { return eta + 0.4*r.NormFloat64() }
	poisson := func(eta float64, r *rand.Rand) float64 {
		return distuv.Poisson{Lambda: math.Exp(2 + eta), Src: r}.Rand()
	}
	const sigma, cor = "sigma ~ gamma(8, 20)", "cor ~ lkj(2)"
	for _, c := range []struct {
		formula string
		family  occam.Family
		priors  []string
		draw    func(eta float64, r *rand.Rand) float64
	}{
		{"y | weights(w, scale = FALSE) ~ x + (x | g)", occam.Gaussian, []string{sigma, cor}, normal},
		{"y | cens(x > 1) ~ x + (x || g)", occam.Gaussian, []string{sigma}, normal},
		{"y ~ x + (1 | g)", occam.Student, []string{sigma}, normal},
		{"y ~ x + (x | g)", occam.Poisson, []string{cor}, poisson},
		{"y ~ x; sigma ~ (1 | g)", occam.Gaussian, []string{"intercept_sigma ~ normal(0, 1)", "sd_sigma ~ gamma(8, 8)"},
			func(eta float64, r *rand.Rand) float64 { return math.Exp(eta) * r.NormFloat64() }},
	} {
		t.Run(fmt.Sprint(c.family, " ", c.formula), func(t *testing.T) {
			t.Parallel()
			const groups, each = 10, 3
			rng := seeded.Rand(2, 0)
			var x, y, g, w []float64
			for level := range groups {
				a, b := rng.NormFloat64(), rng.NormFloat64()
				for range each {
					v := rng.NormFloat64()
					x, y, g, w = append(x, v), append(y, c.draw(a+b*v/2, rng)), append(g, float64(level)), append(w, 0.5+rng.Float64())
				}
			}
			rows := must(table.New(table.Numbers("x", x), table.Numbers("y", y), table.Numbers("g", g), table.Numbers("w", w)))
			m := occam.Regression{Family: c.family, Priors: append(c.priors, "intercept ~ normal(0, 2)", "b ~ normal(0, 1)")}
			if !strings.Contains(c.formula, ";") {
				m.Priors = append(m.Priors, "sd ~ gamma(8, 8)")
			}
			all := fitted(t, rows, c.formula, m)
			l, scores := all.Summary.LOO, all.Arrays[fit.ELPD].Values
			if !l.Reliable || l.Integrated == nil {
				t.Fatalf("%+v", l)
			}
			row := slices.MinFunc(l.Integrated, func(a, b int) int { return cmp.Compare(scores[a-1], scores[b-1]) }) - 1
			m.NoLOO = true
			rest := fitted(t, rows.Subset(slices.Delete(subset.Sequence(len(y)), row, row+1)), c.formula, m)
			want := float64(all.Summary.Evidence.Log - rest.Summary.Evidence.Log)
			t.Logf("row %d: %.3f, refitted %.3f", row+1, scores[row], want)
			within(t, "the hardest row's score", scores[row], want, 0.25) // four errors of a ratio with unit variance, from 250 effective draws
		})
	}
}

// Both sorts of row are predicted perfectly by the fit, but only one sort by the other rows.
func TestLOOUnderSeparation(t *testing.T) {
	t.Parallel()
	rows := csv("f,y\n" + strings.Repeat("a,0\na,1\n", 50) + strings.Repeat("b,0\n", 40) + "c,1\n")
	f := fitted(t, rows, "y ~ f", occam.Regression{Family: occam.Bernoulli, Priors: []string{"intercept ~ normal(0, 1)", "b ~ normal(0, 100)"}, Sampling: looOnly})
	if !f.Summary.LOO.Reliable {
		t.Error(f.Summary.Warnings)
	}
	scores := f.Arrays[fit.ELPD].Values
	within(t, "the score of one among many", scores[100], 0, 0.01)
	within(t, "the score of the lone row", scores[140], math.Log(0.5), 0.15) // four errors of a bridge from 2,000 draws
}

// Each row has a parameter of its own, and too many would need a refit.
func TestLOOBeyondItsBudgetIsUnreliable(t *testing.T) {
	t.Parallel()
	_, y := noisyLine(300)
	s := must(occam.Fit(t.Context(), nil, occam.Spec{Model: occam.Stan{Sampling: looOnly, Data: stan.Values{"y": stan.Reals(y)},
		Source: "data { vector[300] y; } parameters { vector[300] m; } model { m ~ normal(0, 10); y ~ normal(m, 1); }"}})).Summary
	if says(t, s.Warnings, "--refit"); s.LOO.Reliable || s.LOO.MaxParetoK <= 0.7 {
		t.Errorf("%+v", s.LOO)
	}
}

func TestUnreliableLOORanksNothing(t *testing.T) {
	t.Parallel()
	rows, m := data(t, "mtcars.csv"), occam.Regression{Sampling: looOnly}
	var candidates []occam.Candidate
	for _, formula := range []string{"mpg ~ wt + hp", "mpg ~ 1", "mpg ~ wt"} {
		candidates = append(candidates, occam.Candidate{Name: formula, Fit: fitted(t, rows, formula, m)})
	}
	// Format 1 has no field for it.
	for _, old := range []string{`{"elpd": 0, "rows": 32, "unreliable_rows": [3]}`, `{"elpd": 0, "rows": 32, "subsample": 20}`} {
		l := new(fit.LOO)
		if err := json.Unmarshal([]byte(old), l); err != nil || l.Reliable {
			t.Fatalf("%s is reliable, or %v", old, err)
		}
		candidates[0].Fit.Summary.LOO = l
		c := must(occam.Compare(candidates...))
		if last := c.Models[2]; last.Index != 0 || !math.IsNaN(float64(last.ELPDDiff)) || !math.IsNaN(float64(last.Weight)) || c.Models[0].ELPDDiff != 0 {
			t.Errorf("%s gives %+v", old, c.Models)
		}
		says(t, []string{c.Conclusion}, "mpg ~ wt predicts")
		says(t, c.Warnings, "mpg ~ wt + hp has no rank")
		_, err := occam.Average(occam.ByStacking, candidates...)
		reftest.Refused(t, err, "weight")
	}
	var l fit.LOO
	if err := json.Unmarshal([]byte(`{"elpd": 0, "rows": 32, "refitted_rows": [3]}`), &l); err != nil || !l.Reliable {
		t.Errorf("a sound elpd of format 1 is unreliable, or %v", err)
	}
}
