package analysis_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/analysis"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/table"
)

func classical(t *testing.T, model occam.Model, formula, name string) *fit.Fit {
	return reftest.Must(occam.Fit(t.Context(), shared(t, name), occam.Spec{Formula: formula, Model: model}))
}

func column(t *table.Table, name string) []float64 {
	return reftest.Must(reftest.Must(t.Column(name)).Numbers())
}

func of(name string, values ...string) []analysis.Setting {
	return []analysis.Setting{{Column: name, Values: values}}
}

// The mean of the column is found from the modelled response's, by summing over its noise.
func TestATransformedResponseIsTakenBack(t *testing.T) {
	for response, back := range map[string]func(v float64) float64{
		"log(volume)":               math.Exp,
		"log10(volume + 1)":         func(v float64) float64 { return math.Pow(10, v) - 1 },
		"log(volume / 2, 3)":        func(v float64) float64 { return 2 * math.Pow(3, v) },
		"I(5 - log1p(volume))":      func(v float64) float64 { return math.Expm1(5 - v) },
		"I(3 * sqrt(volume))":       func(v float64) float64 { return v * v / 9 },
		"logit(volume / 100)":       func(v float64) float64 { return 100 / (1 + math.Exp(-v)) },
		"scale(log2(volume), 4, 2)": func(v float64) float64 { return math.Exp2(2*v + 4) },
	} {
		f := classical(t, occam.OLS{}, response+" ~ height", "trees")
		q := analysis.Question{At: of("height", "80")}
		got := reftest.Must(analysis.Means(t.Context(), f, q)).Means[0]
		q.Link = true
		mean, variance := reftest.Must(analysis.Means(t.Context(), f, q)).Means[0], float64(f.Summary.Metrics["residual_variance"])
		expected := func(mean, variance float64) (sum float64) {
			for z := -9.0; z < 9; z += 0.05 {
				sum += 0.05 * distuv.UnitNormal.Prob(z) * back(mean+z*math.Sqrt(variance))
			}
			return sum
		}
		const h = 1e-4
		se := math.Hypot(expected(mean.Estimate+h*mean.SE, variance)-expected(mean.Estimate-h*mean.SE, variance),
			math.Sqrt(2.0/29)*(expected(mean.Estimate, variance*(1+h))-expected(mean.Estimate, variance*(1-h)))) / (2 * h)
		reftest.Near(t, response, got.Estimate, expected(mean.Estimate, variance), 1e-5)
		reftest.Near(t, response+" se", got.SE, se, 1e-4)
	}
}

// A saturated softmax reproduces each share, with the binomial's error.
func TestClassesOfASoftmaxHaveTheirErrors(t *testing.T) {
	f := classical(t, occam.GLM{Family: "categorical"}, "disease ~ sex", "kidney")
	rows := shared(t, "kidney")
	sex, disease := reftest.Must(rows.Column("sex")), reftest.Must(rows.Column("disease"))
	lines := reftest.Must(analysis.Means(t.Context(), f, analysis.Question{By: []string{"sex"}})).Means
	if len(lines) != 8 {
		t.Fatalf("%d lines", len(lines))
	}
	for _, l := range lines {
		var n, k float64
		for i := range rows.Len() {
			if sex.Label(i) == l.By[0].Value {
				if n++; disease.Label(i) == l.Class {
					k++
				}
			}
		}
		reftest.Near(t, l.Name, l.Estimate, k/n, 1e-7)
		reftest.Near(t, l.Name+" se", l.SE, math.Sqrt(k*(n-k)/n)/n, 1e-7)
	}
}

func TestASlopeSurvivesAwkwardUnits(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	var skewed, late, y []float64
	for range 50 {
		skewed, late, y = append(skewed, math.Exp(4*rng.NormFloat64())), append(late, 1.7e9+100*rng.NormFloat64()), append(y, rng.NormFloat64())
	}
	rows := reftest.Must(table.New(table.Numbers("skewed", skewed), table.Numbers("late", late), table.Numbers("y", y)))
	for term, perUnit := range map[string]float64{"log(skewed)": 1 / stat.HarmonicMean(skewed, nil), "skewed": 1, "late": 1} {
		f := reftest.Must(occam.Fit(t.Context(), rows, occam.Spec{Formula: "y ~ " + term, Model: occam.OLS{}}))
		slope := reftest.Must(analysis.Effects(t.Context(), f, analysis.Question{}, analysis.Changes{})).Effects[0]
		reftest.Near(t, term, slope.Estimate/f.Summary.Parameters[1].Estimate/perUnit, 1, map[bool]float64{false: 1e-6, true: 1e-4}[term == "late"])
	}
}

func TestThreadsChangeNoMean(t *testing.T) {
	f := brief(t, "count ~ z_age + (1 | patient); shape ~ 1", shared(t, "epilepsy"), occam.Regression{Family: "negbinomial"}, 20)
	var draws [][]float64
	for _, threads := range []int{1, 3} {
		draws = append(draws, reftest.Must(analysis.Means(t.Context(), f, analysis.Question{At: of("z_age", "0.5"), By: []string{"trt"}, Threads: threads})).Means[0].Draws)
	}
	if !slices.Equal(draws[0], draws[1]) {
		t.Error(draws)
	}
}

func TestEachOfSeveralResponsesHasItsEffect(t *testing.T) {
	f := brief(t, "mpg ~ wt; qsec ~ hp", shared(t, "mtcars"), occam.Regression{}, 10)
	want := []float64{f.Draws.Mean("b_mpg[wt]"), 0, 0, f.Draws.Mean("b_qsec[hp]")}
	for _, l := range reftest.Must(analysis.Effects(t.Context(), f, analysis.Question{}, analysis.Changes{})).Effects {
		reftest.Near(t, l.Name, l.Mean, want[2*strings.Count(l.Of, "hp")+strings.Count(l.Response, "qsec")], 1e-8)
	}
}

func TestABadQuestionIsRefusedWithItsCure(t *testing.T) {
	f := classical(t, occam.OLS{}, "time ~ age + sex * disease + I(recur > 1)", "kidney")
	type question = analysis.Question
	type changes = analysis.Changes
	for phrase, c := range map[string]struct {
		question
		changes
	}{
		`did you mean "age"`:        {changes: changes{Of: of("agee")}},
		`"log(age)"; did you mean`:  {changes: changes{Of: of("log(age)")}},
		"in backticks":              {changes: changes{Contrasts: []string{"x = G N - other"}}},
		"a --by of its own":         {question: question{By: []string{"sex,disease"}}},
		`did you mean "female"`:     {question: question{At: of("sex", "femal")}},
		`did you mean "disease"`:    {question: question{By: []string{"desease"}}},
		`did you mean "other"`:      {changes: changes{Contrasts: []string{"x = GN - othr"}}},
		"age holds numbers":         {question: question{At: of("age", "old")}},
		"FROM:TO:STEP":              {question: question{At: of("age", "1:1e9:1")}},
		"recur has no slope":        {changes: changes{Of: of("recur")}},
		"a slope is no ratio":       {changes: changes{Of: of("age"), As: analysis.Ratio}},
		"compares probabilities":    {changes: changes{As: analysis.OddsRatio}},
		"both change and be held":   {question{At: of("sex", "male")}, changes{Of: of("sex")}},
		"needs --by or --at":        {changes: changes{CompareBy: true}},
		"no group terms":            {question: question{Groups: analysis.ZeroGroups}},
		"survival needs a Bayesian": {question: question{SurvivalAt: []float64{1}}},
		"are of different columns":  {changes: changes{Contrasts: []string{"male - GN"}}},
		"between 0 and 1":           {question: question{Interval: fit.Interval{Probability: 95}}},
	} {
		_, err := analysis.Effects(t.Context(), f, c.question, c.changes)
		reftest.Refused(t, err, phrase)
	}
	_, err := analysis.Means(t.Context(), classical(t, occam.KNN{}, "time ~ age", "kidney"), question{})
	reftest.Refused(t, err, "cannot serve this fit")
	empty := classical(t, occam.OLS{}, "mpg ~ factor(cyl) * factor(gear)", "mtcars")
	_, err = analysis.Means(t.Context(), empty, question{Balanced: true})
	reftest.Refused(t, err, "cannot be estimated")
}

// Draws are summed in runs, and must come back in their order.
func TestEachDrawOfAMeanIsItsOwn(t *testing.T) {
	rows := noise(200)
	f := brief(t, "time ~ x", rows, occam.Regression{}, 769)
	for s, got := range reftest.Must(analysis.Means(t.Context(), f, analysis.Question{})).Means[0].Draws {
		reftest.Near(t, "a draw", got, f.Draws.Of("intercept")[s]+stat.Mean(column(rows, "x"), nil)*f.Draws.Of("b[x]")[s], 1e-12)
	}
}

// BenchmarkContrast has 100,000 distinct rows, 11 columns, a group and 4,000 draws.
func BenchmarkContrast(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 1))
	var columns []*table.Column
	add := func(name string, draw func() float64) {
		x := make([]float64, 100_000)
		for i := range x {
			x[i] = draw()
		}
		columns = append(columns, table.Numbers(name, x))
	}
	for name, levels := range map[string]int{"y": 2, "arm": 2, "g": 20} {
		add(name, func() float64 { return float64(rng.IntN(levels)) })
	}
	add("time", rng.ExpFloat64)
	for j := range 10 {
		add(fmt.Sprint("x", j), rng.NormFloat64)
	}
	rows := reftest.Must(table.New(columns...))
	for _, c := range []struct {
		name, formula string
		family        occam.Family
		of            string
		analysis.Question
	}{
		{"logit", "y ~ . - g + (1 | g)", "bernoulli", "arm", analysis.Question{}},
		{"slope", "y ~ . - g + (1 | g)", "bernoulli", "x0", analysis.Question{}},
		{"new groups", "y ~ . - g + (1 | g)", "bernoulli", "arm", analysis.Question{Groups: analysis.AverageGroups}},
		{"new slopes", "y ~ . - g + (x0 | g)", "bernoulli", "arm", analysis.Question{Groups: analysis.AverageGroups}},
		{"own new slopes", "y ~ . - g + (x0 | g)", "bernoulli", "x0", analysis.Question{Groups: analysis.AverageGroups}},
		{"counts", "g ~ .", "negbinomial", "arm", analysis.Question{}},
		{"ordinal", "I(g %% 5) ~ .", "ordinal", "arm", analysis.Question{}},
		{"categorical", "I(g %% 3) ~ .", "categorical", "arm", analysis.Question{}},
		{"interaction", "I(g %% 3) ~ . + x0:arm", "categorical", "arm", analysis.Question{}},
		{"survival", "Surv(time, y) ~ .", "weibull", "arm", analysis.Question{SurvivalAt: []float64{1}}},
		{"restricted mean", "Surv(time, y) ~ .", "weibull", "arm", analysis.Question{RestrictedMean: 3}},
	} {
		b.Run(c.name, func(b *testing.B) {
			f := brief(b, c.formula, rows.Subset(rng.Perm(400)), occam.Regression{Family: c.family}, 4000)
			for c.Rows, c.Threads = rows, 1; b.Loop(); {
				reftest.Must(analysis.Effects(b.Context(), f, c.Question, analysis.Changes{Of: of(c.of)}))
			}
		})
	}
}
