package occam_test

import (
	"flag"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/table"
)

var awkwardTables = flag.Int("awkward", 13, "how many awkward tables to fit")

func TestAwkwardTablesFindTheirTruth(t *testing.T) {
	var mu sync.Mutex
	passed, worst := 0, 0.0
	t.Cleanup(func() {
		t.Logf("%d of %d passed the checks, and their worst miss is %.1f sd", passed, *awkwardTables, worst)
		// A sample may hold one more failure than its share.
		if float64(passed+1) < 0.97*float64(*awkwardTables) {
			t.Fail()
		}
	})
	for i := range *awkwardTables {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			a := anyAwkward(i)
			f, err := occam.Fit(t.Context(), a.rows(), occam.Spec{Formula: a.formula(), Model: occam.Regression{Family: a.family}, Seed: 1, Threads: 1})
			if err != nil {
				t.Fatalf("%s, %s: %v", a.formula(), a.family, err)
			}
			s := &f.Summary
			if t.Logf("%s, %s, %d rows, %d gradients: %.150q", a.formula(), a.family, s.Rows, s.Sampler.Gradients, s.Warnings); !s.Verdict.OK() {
				t.Log("failed the checks")
				return
			}
			mu.Lock()
			defer mu.Unlock()
			passed++
			for name, want := range a.truth() {
				p := parameter(t, f, name)
				worst = max(worst, math.Abs(p.Mean-want)/p.SD)
				within(t, name, p.Mean, want, 5*p.SD)
			}
		})
	}
}

// maximum returns the maximum likelihood estimates of beta, and their covariance, by Newton's method.
func (a *awkward) maximum() (beta []float64, covariance *mat.Dense) {
	k := len(a.beta)
	logLik := func(x []float64) (sum float64) {
		eta := slices.Clone(a.eta)
		for j, column := range a.basis {
			floats.AddScaled(eta, x[j]-a.beta[j], column)
		}
		for i, y := range a.y {
			sum += a.logLik(y, eta[i], x[k:])
		}
		return sum
	}
	x, covariance := slices.Concat(a.beta, a.aux), new(mat.Dense)
	for range 6 {
		var hessian mat.SymDense
		var step mat.VecDense
		fd.Hessian(&hessian, logLik, x, &fd.Settings{Formula: fd.Central, Step: 1e-4})
		must(0, covariance.Inverse(&hessian))
		covariance.Scale(-1, covariance)
		step.MulVec(covariance, mat.NewVecDense(len(x), fd.Gradient(nil, logLik, x, &fd.Settings{Formula: fd.Central})))
		floats.Add(x, step.RawVector().Data)
	}
	return x[:k], covariance
}

func TestDefaultsAgreeWithMaximumLikelihood(t *testing.T) {
	for i, l := range contractLaws() {
		t.Run(string(l.family), func(t *testing.T) {
			t.Parallel()
			r := seeded.Rand(uint64(i), 15)
			a := newAwkward(l, 800, r).respond(0, r)
			f := fitted(t, a.rows(), a.formula(), occam.Regression{Family: l.family, Sampling: occam.Sampling{Draws: 500, NoEvidence: true, NoLOO: true}})
			want := map[string][2]float64{}
			if l.family == occam.Categorical { // the law has no slopes for the third class
				glm := fitted(t, a.rows(), a.formula(), occam.GLM{Family: l.family})
				for _, p := range glm.Summary.Parameters {
					want[p.Name] = [2]float64{p.Estimate, p.SE}
				}
			} else {
				beta, covariance := a.maximum()
				for name, at := range a.named {
					j := int(at[0])
					want[name] = [2]float64{beta[j] * at[1], math.Sqrt(covariance.At(j, j)) * at[1]}
				}
			}
			for name, ml := range want {
				p := parameter(t, f, name)
				within(t, a.formula()+": "+name, p.Mean, ml[0], ml[1]/4)
			}
		})
	}
}

func replaced(rows *table.Table, with *table.Column) *table.Table {
	columns := slices.DeleteFunc(rows.Columns(), func(c *table.Column) bool { return c.Name() == with.Name() })
	return must(table.New(append(columns, with)...))
}

// sameFit holds two fits of one likelihood to each other, and their predictions of corresponding rows.
func sameFit(t *testing.T, what string, a, b *fit.Fit, rowsA, rowsB *table.Table) {
	t.Helper()
	x, y := a.Summary.Evidence, b.Summary.Evidence
	within(t, what+": the evidence", y.Log, float64(x.Log), 5*math.Hypot(float64(x.Error), float64(y.Error)))
	// The Monte Carlo variance of an elpd is about 2p/ESS, with an ESS of at least 400 here, and more in mended rows.
	within(t, what+": the elpd", b.Summary.LOO.ELPD, float64(a.Summary.LOO.ELPD), 5*math.Sqrt(4*float64(a.Summary.LOO.P)/400))
	p, q := must(a.Predict(t.Context(), rowsA, fit.PredictSettings{Mean: true})), must(b.Predict(t.Context(), rowsB, fit.PredictSettings{Mean: true}))
	for i := range rowsA.Len() {
		if p.Value != nil {
			within(t, what+": a prediction", q.Value[i], p.Value[i], 5*p.SD[i]*math.Sqrt(2.0/400))
		} else { // a probability's sd is under 0.15
			within(t, what+": a probability", q.Probabilities[0][i], p.Probabilities[0][i], 5*0.15*math.Sqrt(2.0/400))
		}
	}
}

func TestOneLikelihoodGivesOneAnswer(t *testing.T) {
	const n = 50
	for i, l := range contractLaws() {
		t.Run(string(l.family), func(t *testing.T) {
			t.Parallel()
			r := seeded.Rand(uint64(i), 16)
			a := newAwkward(l, n, r)
			if i%3 == 0 {
				a.group(r)
			} else if i%6 == 1 {
				a.smooth(r)
			}
			rows, model, some := a.respond(0, r).rows(), occam.Regression{Family: l.family}, []int{0, 7, 21}
			counts, written := fill(n, func(int) float64 { return float64(1 + r.IntN(3)) }), []int(nil)
			for _, row := range r.Perm(n) {
				written = append(written, slices.Repeat([]int{row}, int(counts[row]))...)
			}
			counted := strings.Replace(a.left+" | weights(w, scale = FALSE) ~ "+a.terms, ") |", ") +", 1)
			first := fitted(t, replaced(rows, table.Numbers("w", counts)), counted, model)

			x, origin, scale := must(must(rows.Column(a.numeric)).Numbers()), 1e4*r.NormFloat64(), oneOf(r, -30, 0.01, 1000)
			moved := replaced(rows, table.Numbers(a.numeric, fill(n, func(i int) float64 { return scale * (x[i] - origin) })))
			second := fitted(t, moved.Subset(written), a.formula(), model)
			sameFit(t, a.formula(), first, second, rows.Subset(some), moved.Subset(some))
		})
	}
}

func TestCodingDoesNotMatter(t *testing.T) {
	rows := data(t, "warpbreaks.csv")
	first := fitted(t, rows, "breaks ~ wool * tension", occam.Regression{Family: occam.NegBinomial})
	for _, terms := range []string{"relevel(tension, ref = 'low') * wool", "0 + wool:tension", "wool / tension"} {
		sameFit(t, terms, first, fitted(t, rows, "breaks ~ "+terms, occam.Regression{Family: occam.NegBinomial}), rows, rows)
	}
}
