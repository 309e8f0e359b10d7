package regression

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/bayes"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/internal/regression/direct"
	"github.com/occam-bayes/occam/posterior"
	"github.com/occam-bayes/occam/stan"
	"github.com/occam-bayes/occam/table"
)

// crossed has two crossed groupings, a number y, one that they fit to nine digits, and a count k.
func crossed(rows int) *table.Table {
	rng, text := seeded.Rand(1, 2), &strings.Builder{}
	text.WriteString("y,tight,k,x,w,g,h,few\n")
	for i := range rows {
		g, h, x := rng.IntN(41), rng.IntN(23), rng.NormFloat64()
		mean := x/3 + math.Sin(float64(g))/2 + math.Cos(float64(h))/3
		fmt.Fprintf(text, "%g,%g,%d,%g,%d,g%d,h%d,f%d\n", 50+mean+rng.NormFloat64(), 2*x+1e-6*rng.NormFloat64(), int(3*math.Exp(mean)*rng.ExpFloat64()), x, 1+i%3, g, h, i%4)
	}
	return reftest.Must(table.Read(strings.NewReader(text.String()), table.Settings{}))
}

func TestADirectTargetIsItsProgram(t *testing.T) {
	data := crossed(2100) // over one chunk
	for text, r := range map[string]Request{
		"y ~ x + (1 | g) + (1 | h)":                         {},
		"y ~ offset(x) + (0 + x | g) + (1 | h) + (1 | few)": {Priors: []string{"sigma ~ lognormal(0, 1)", "sd ~ uniform(0, 3)"}},
		"y ~ x + g":               {Priors: []string{"intercept ~ normal(50, 9)"}},
		"k ~ x + g":               {Family: "poisson", Priors: []string{"b[x] ~ normal(0, 1)"}},
		"k ~ few + g + h:x":       {Family: "poisson"},
		"k ~ 0 + g + x + (1 | h)": {Family: "negbinomial"},
		"k | weights(w) ~ offset(x) + (0 + x | h)": {Family: "zero_inflated_poisson"},
		"y ~ x + w + (1 | g) + (1 | g:few)":        {Family: "student"},
	} {
		m, _, err := r.build(t.Context(), data, fitting.Run{Formula: text})
		if err != nil {
			t.Fatal(err)
		}
		p, ok := m.directProblem(t.Context(), data, 2, 1)
		if !m.isIndexed() || !ok || m.isSparse() != strings.Contains(text, "+ g") {
			t.Fatalf("%s: indexed %t, direct %t, sparse %t", text, m.isIndexed(), ok, m.isSparse())
		}
		sameAsProgram(t, text, m, p)
	}
}

func TestLikeChunksShareAProgram(t *testing.T) {
	data := crossed(9000)
	const text = "k > 0 ~ x + (1 | g)"
	m, _, err := Request{Family: "bernoulli"}.build(t.Context(), data, fitting.Run{Formula: text})
	if err != nil {
		t.Fatal(err)
	}
	p, ok := m.directProblem(t.Context(), data, 1, 1)
	if !ok {
		t.Fatal("there is no direct target")
	}
	if chunks := p.Direct.Target.(*direct.Target).Likelihood.(*direct.Rows).Chunks; chunks[2] != chunks[3] || chunks[3] == chunks[4] {
		t.Error("the whole chunks of successes are not one program, or the short one is that too")
	}
	sameAsProgram(t, text, m, p)
}

func TestPiecesAddUpToTheirProgram(t *testing.T) {
	data := crossed(330)
	for text, r := range map[string]Request{
		"y ~ x + (x | g) + (1 | h)":                    {},
		"y | weights(w) ~ s(x) + (x || g)":             {Priors: []string{"sigma ~ lognormal(0, 1)"}},
		"y | cens(w == 1) ~ mo(w) + gp(x, k = 5)":      {},
		"y ~ x + (1 | a | g); sigma ~ x + (1 | a | g)": {Family: "student"},
		"w ~ x + (1 | g)":                              {Family: "cumulative"},
		"w ~ cs(x)":                                    {Family: "sratio"},
		"few ~ x + (1 | h)":                            {Family: "categorical"},
		"k ~ few + offset(x) + (x | h)":                {Family: "negbinomial"},
		"y ~ a * exp(b * x); a ~ 1 + (1 | h); b ~ 1":   {NonLinear: true, Priors: []string{"intercept_a ~ normal(50, 5)", "intercept_b ~ normal(0, 0.1)"}},
	} {
		m, _, err := r.build(t.Context(), data, fitting.Run{Formula: text})
		if err != nil {
			t.Fatal(text, err)
		}
		p, ok := m.piecedProblem(t.Context(), data, 150, 2, 1)
		if !ok {
			t.Fatalf("%s has no pieces", text)
		}
		sameAsProgram(t, text, m, p)
	}
}

func TestSmoothsAreReadFromTheDesign(t *testing.T) {
	data := crossed(2100) // over one chunk
	for text, r := range map[string]Request{
		"k ~ s(x) + w + (x | g) + (1 | h)":           {Family: "poisson"},
		"k | weights(w) ~ s(x, by = few) + (x || h)": {Family: "negbinomial"},
		"y ~ offset(w) + s(x) + g":                   {Family: "student"},
	} {
		m, _, err := r.build(t.Context(), data, fitting.Run{Formula: text})
		if err != nil {
			t.Fatal(text, err)
		}
		p, ok := m.piecedProblem(t.Context(), data, 150, 2, 1)
		if !ok || p.Direct.Target.(*direct.Target).Likelihood.(*direct.Rows).Smooths == nil {
			t.Fatalf("%s has no smooths of its own", text)
		}
		sameAsProgram(t, text, m, p)
	}
}

// At a huge shape the quick form of this density cancels, so a piece is traced again.
func TestAPieceKeepsItsExactFormulas(t *testing.T) {
	data := crossed(1500)
	m, _, err := Request{Family: "negbinomial", Priors: []string{"shape ~ lognormal(0, 10)"}}.build(t.Context(), data, fitting.Run{Formula: "k ~ x"})
	if err != nil {
		t.Fatal(err)
	}
	p, _ := m.piecedProblem(t.Context(), data, 1200, 1, 1)
	x := p.Init[0]
	reftest.Must(0, p.Model.Unconstrain(x, stan.Values{"shape": stan.Real(1e15)}))
	if !m.scoresEveryRow(p.Direct.Target.(*direct.Target), p.Direct.Prior.(*direct.Target), x) {
		t.Error("the density is not the sum of the rows'")
	}
}

func sameAsProgram(t *testing.T, text string, m *Model, p bayes.Problem) {
	t.Helper()
	program := reftest.Must(m.compile(t.Context(), nil))
	if p.Direct.Source != program.Program().Source() {
		t.Errorf("%s: the source is not the program's", text)
	}
	direct := p.Target().NewEvaluator()
	for _, x := range p.Init {
		sameGradient(t, text, direct, program.NewEvaluator(), x, 1e-8)
	}
	x, got := p.Init[0], make([]float64, len(m.variables))
	want := &posterior.Draws{Chains: 1, PerChain: 1, Variables: program.Variables(), Values: make([]float64, program.NumVariables())}
	if program.NewRecorder().Record(want.Values, x, seeded.Rand(1, 0)) != nil || p.Target().(density.Reporter).NewRecorder().Record(got, x, seeded.Rand(1, 0)) != nil ||
		!floats.EqualApprox(got, reftest.Must(m.Present(want)).Values, 1e-8) {
		t.Errorf("%s: the variables are not the program's", text)
	}
}

func sameGradient(t *testing.T, text string, direct, program density.Evaluator, x []float64, tolerance float64) {
	t.Helper()
	got, want := make([]float64, len(x)), make([]float64, len(x))
	logp := reftest.Must(program.(density.Gradienter).Gradient(want, x))
	reftest.Near(t, text, reftest.Must(direct.(density.Gradienter).Gradient(got, x)), logp, tolerance)
	reftest.Near(t, text+", without a gradient", reftest.Must(direct.LogDensity(x)), logp, tolerance)
	if gap := floats.Distance(got, want, 2) / floats.Norm(want, 2); !(gap < tolerance) {
		t.Errorf("%s: the gradient is off by a share of %g", text, gap)
	}
}

func TestSquaresThatCancelAreSummedByRows(t *testing.T) {
	data := crossed(500)
	m, _, err := Request{}.build(t.Context(), data, fitting.Run{Formula: "tight ~ x"})
	if err != nil {
		t.Fatal(err)
	}
	p, ok := m.directProblem(t.Context(), data, 1, 1)
	if !ok {
		t.Fatal("there is no direct target")
	}
	s := &m.sums[0]
	x := []float64{math.Log(1e-6), 2 / s.Back.At(0, 0), 2 * s.Means[0] / s.Back.At(0, 0)} // sigma, white and centre
	sameGradient(t, "tight", p.Target().NewEvaluator(), reftest.Must(m.compile(t.Context(), nil)).NewEvaluator(), x, 1e-6)
}

// The comparison with the program is what keeps out a model that the traits let through.
func TestADirectTargetThatLacksATermIsRefused(t *testing.T) {
	data := crossed(300)
	m, _, err := Request{Family: "poisson"}.build(t.Context(), data, fitting.Run{Formula: "k ~ x + (1 | g) + (1 | h)"})
	if err != nil {
		t.Fatal(err)
	}
	m.sums[0].blocks[0].z[0] = m.sums[0].X // as if a term had multipliers that its block does not show
	if _, ok := m.directProblem(t.Context(), data, 1, 1); ok {
		t.Error("it was taken")
	}
}

func TestADirectFitHasItsProgramsScores(t *testing.T) {
	data := crossed(400)
	m, _, err := Request{}.build(t.Context(), data, fitting.Run{Formula: "y ~ x + (1 | g) + (1 | h)"})
	if err != nil {
		t.Fatal(err)
	}
	infer := func(p bayes.Problem, threads int) fit.Summary {
		return reftest.Must(bayes.Infer(t.Context(), p, bayes.Sampling{}, fitting.Run{Seed: 1, Threads: threads})).Summary
	}
	p, _ := m.directProblem(t.Context(), data, 4, 1)
	got, want := infer(p, 1), infer(reftest.Must(m.problem(t.Context(), data, nil, 4, 2)), 1)
	// The others' Monte Carlo errors are about 0.15, 0.15 and 0.01.
	for name, c := range map[string][3]fit.Number{
		"evidence":     {got.Evidence.Log, want.Evidence.Log, 4 * (got.Evidence.Error + want.Evidence.Error)},
		"fit":          {*got.Evidence.Fit, *want.Evidence.Fit, 1},
		"elpd":         {got.LOO.ELPD, want.LOO.ELPD, 1},
		"wider priors": {*got.Evidence.Wider, *want.Evidence.Wider, 0.06},
	} {
		if !(math.Abs(float64(c[0]-c[1])) < float64(c[2])) {
			t.Errorf("the %s is %g, and the program's %g", name, c[0], c[1])
		}
	}
	if again := infer(p, 3); again.Evidence.Log != got.Evidence.Log {
		t.Errorf("threads change the evidence from %g to %g", got.Evidence.Log, again.Evidence.Log)
	}
}
