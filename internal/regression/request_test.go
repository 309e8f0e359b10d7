package regression

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/table"
)

// sample is 60 rows in 12 groups, with a number y and a count k.
func sample() *table.Table {
	text := "y,k,x,year,g,same\n"
	for i := range 60 {
		x := 3 * math.Sin(float64(i))
		text += fmt.Sprintf("%g,%d,%g,%d,g%d,7\n", 1+x+math.Cos(float64(7*i)), i*i%5, x, 2010+i%15, i%12)
	}
	return reftest.Must(table.Read(strings.NewReader(text), table.Settings{}))
}

func built(t *testing.T, r Request, text string) *Model {
	t.Helper()
	m, _, err := r.build(t.Context(), sample(), fitting.Run{Formula: text})
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// The program's linear predictor and the terms' own are written apart, and must agree.
func TestTheProgramAndThePosteriorScoreRowsAlike(t *testing.T) {
	for text, r := range map[string]Request{
		"y ~ ns(x, 2) + offset(x) + (year | g)":       {},
		"y ~ s(x, k = 5) + (x || g); sigma ~ (1 | g)": {Priors: []string{"intercept ~ normal(0, 9)"}},
		"k ~ 0 + g + x":               {Family: "poisson", Priors: []string{"b[x] ~ normal(0, 1)"}},
		"k ~ x + (1 | g)":             {Family: "ordinal"},
		"k ~ x + offset(x) + (1 | g)": {Family: "categorical"},
	} {
		m := built(t, r, text)
		p := reftest.Must(m.problem(t.Context(), nil, nil, 1, 1))
		x, variables := p.Init[0], p.Model.Variables()
		want := reftest.Must(p.Model.NewEvaluator().LogDensity(x)) - reftest.Must(reftest.Must(p.Generated.Prior(t.Context())).NewEvaluator().LogDensity(x))
		recorded, values := make([]float64, len(variables)), []float64(nil)
		if err := p.Model.NewRecorder().Record(recorded, x, seeded.Rand(1, 0)); err != nil {
			t.Fatal(err)
		}
		for _, v := range m.variables {
			values = append(values, recorded[slices.IndexFunc(variables, func(w density.Variable) bool { return w.Name == v.Stan })])
		}
		c, got, row := m.newScorer(m.Posterior(values)), 0.0, make([]float64, 1)
		for i := range m.y {
			c.move(i)
			c.logLik(row, 0, i, 1)
			got += row[0]
		}
		if !(math.Abs(got-want) < 1e-8*math.Abs(want)) {
			t.Errorf("%s: the rows give %g, and the program %g", text, got, want)
		}
	}
}

func TestParametersAreShownByTheirClass(t *testing.T) {
	for parameter, want := range map[string]string{"L_1": "cor", "white_sigma": "b", "sd_centred_1": "sd", "sigma": "sigma"} {
		if got := (generated{}).ShownAs(parameter); got != want {
			t.Errorf("%s is shown as %s, want %s", parameter, got, want)
		}
	}
}

func TestTheRankOfColumnsSurvivesRounding(t *testing.T) {
	for text, want := range map[string]int{"y ~ I(1.7e9 + 300 * x) + poly(year, 4, raw = TRUE)": 5, "y ~ I(1.7e9 + x) + x": 1, "y ~ x + year + I(x / 3 + year / 7)": 2} {
		if got := built(t, Request{}, text).sums[0].Rank; got != want {
			t.Errorf("%s has rank %d, want %d", text, got, want)
		}
	}
}

func TestAConstantResponseIsRefusedBeforeSampling(t *testing.T) {
	if _, err := (Request{}).Fit(t.Context(), sample(), fitting.Run{Formula: "same ~ x"}); err == nil || !strings.Contains(err.Error(), "same has no spread") {
		t.Errorf("got %v", err)
	}
	for text, r := range map[string]Request{"same ~ x": {Priors: []string{"sigma ~ uniform(1, 2)"}}, "same ~ 1": {Family: "poisson"}, "same ~ 0 + x": {}, "same ~ offset(x)": {}} {
		if err := built(t, r, text).checkSpread(); err != nil {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestGroupEffectsStartWithinABoundedLink(t *testing.T) {
	p := reftest.Must(built(t, Request{Family: "poisson", Link: "identity"}, "as.numeric(k == 0) ~ x + (x | g)").problem(t.Context(), nil, nil, 20, 1))
	for _, x := range p.Init {
		if logP, _ := p.Model.NewEvaluator().LogDensity(x); math.IsInf(logP, -1) {
			t.Fatal("a chain starts where the mean is negative")
		}
	}
}
