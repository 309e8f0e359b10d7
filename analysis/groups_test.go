package analysis_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/analysis"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/table"
)

// noise is a table in which nothing predicts anything.
func noise(n int) *table.Table {
	rng := rand.New(rand.NewPCG(1, 1))
	var columns []*table.Column
	add := func(name string, draw func(i int) float64) {
		x := make([]float64, n)
		for i := range x {
			x[i] = draw(i)
		}
		columns = append(columns, table.Numbers(name, x))
	}
	for k, name := range []string{"yes", "count", "class", "g", "h"} {
		add(name, func(int) float64 { return float64(rng.IntN(min(k+2, 5))) })
	}
	add("x", func(int) float64 { return rng.NormFloat64() })
	add("time", func(int) float64 { return rng.ExpFloat64() })
	add("part", func(i int) float64 { return float64(i % 6) })
	add("holes", func(i int) float64 { return []float64{rng.NormFloat64(), rng.NormFloat64(), math.NaN()}[i%3] })
	return reftest.Must(table.New(columns...))
}

// given returns a fit whose every draw has some values, by the starts of their names, and 0.5 for the rest.
func given(t *testing.T, formula string, family occam.Family, values map[string]float64) *fit.Fit {
	f := brief(t, formula, noise(30), occam.Regression{Family: family}, 4)
	for j, v := range f.Draws.Variables {
		x := 0.5
		for start, value := range values {
			if strings.HasPrefix(v.Name, start) {
				x = value
			}
		}
		copy(f.Draws.Column(j), []float64{x, x, x, x})
	}
	return f
}

// overNormal is the mean of f over a standard normal.
func overNormal(step float64, f func(z float64) float64) (sum float64) {
	for z := -8.0; z < 9; z += step {
		sum += step * distuv.UnitNormal.Prob(z) * f(z)
	}
	return sum
}

// overStudent is the mean of f over a Student-t.
func overStudent(df float64, f func(t float64) float64) (sum float64) {
	for u := -12.0; u < 12; u += 0.05 {
		sum += 0.05 * math.Cosh(u) * distuv.StudentsT{Sigma: 1, Nu: df}.Prob(math.Sinh(u)) * f(math.Sinh(u))
	}
	return sum
}

func logistic(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

func TestNewGroupsAreAveragedOver(t *testing.T) {
	row := func(g, h float64) *table.Table {
		return reftest.Must(table.New(table.Numbers("g", []float64{g}), table.Numbers("h", []float64{h}), table.Numbers("x", []float64{2})))
	}
	for _, c := range []struct {
		formula   string
		family    occam.Family
		values    map[string]float64
		question  analysis.Question
		want, off float64
	}{
		{"count ~ (1 | mm(g, h))", "poisson", map[string]float64{"sd": 2}, analysis.Question{Rows: row(1, 2)}, math.Exp(0.5 + 1), 1e-7},
		{"count ~ (1 | mm(g, h))", "poisson", map[string]float64{"sd": 2}, analysis.Question{Rows: row(1, 1)}, math.Exp(0.5 + 2), 1e-7},
		{"count ~ (1 | p | mm(g, h)) + (0 + x | p | mm(g, h))", "poisson", nil, analysis.Question{Rows: row(1, 2)}, math.Exp(0.5 + (0.25+1+0.5)/4), 1e-7},
		{"count ~ (0 + mmc(x, 1 - x) | mm(g, h))", "poisson", nil, analysis.Question{Rows: row(1, 2)}, math.Exp(0.5 + 0.25*(1+0.25)/2), 1e-7},
		{"yes ~ (x | g)", "bernoulli", nil, analysis.Question{Rows: row(1, 1)},
			overNormal(0.1, func(z float64) float64 { return logistic(0.5 + z*math.Sqrt(0.25+1+0.5)) }), 1e-6},
		{"count ~ (1 | p | g); zi ~ (1 | p | g)", "zero_inflated_poisson", map[string]float64{"sd": 1.5, "cor": -0.8}, analysis.Question{Rows: row(1, 1)},
			overNormal(0.2, func(u float64) float64 {
				return math.Exp(0.5+1.5*u) * overNormal(0.2, func(v float64) float64 { return 1 - logistic(0.5+1.5*(0.6*v-0.8*u)) })
			}), 1e-6},
		{`yes ~ (1 | gr(g, dist = "student"))`, "bernoulli", map[string]float64{"sd": 2, "df": 3}, analysis.Question{Rows: row(1, 1)},
			overStudent(3, func(t float64) float64 { return logistic(0.5 + 2*t) }), 1e-6},
		{`yes ~ (1 | gr(g, dist = "student")) + (1 | h)`, "bernoulli", map[string]float64{"sd": 1, "df": 2}, analysis.Question{Rows: row(1, 1)},
			overStudent(2, func(t float64) float64 {
				return overNormal(0.3, func(z float64) float64 { return logistic(0.5 + t + z) })
			}), 1e-6},
		{`yes ~ (1 | mm(g, h, dist = "student"))`, "bernoulli", map[string]float64{"sd": 2, "df": 2}, analysis.Question{Rows: row(1, 2)},
			overStudent(2, func(t float64) float64 {
				return overStudent(2, func(u float64) float64 { return logistic(0.5 + t + u) })
			}), 5e-4},
		// Two of mo()'s three steps are 0.1 + 0.1 of its whole, which is 3.
		{"count ~ mo(class) + (mo(class) | g)", "poisson", map[string]float64{"simo": 0.1}, analysis.Question{Rows: row(1, 1), At: of("class", "2")},
			math.Exp(0.5 + 0.5*0.6 + 0.25*(1+0.36+0.6)/2), 1e-7},
		{"count ~ me(x, time) + (me(x, time) | g)", "poisson", nil, analysis.Question{Rows: row(1, 1), At: of("time", "1")}, math.Exp(0.5 + 1 + (0.25+1+0.5)/2), 1e-7},
		// The first of three classes, by the ratios of neighbours.
		{"count ~ (cs(1) | g)", "acat", map[string]float64{"sd": 1.5, "cor": -0.8}, analysis.Question{Rows: row(1, 1)},
			overNormal(0.2, func(u float64) float64 {
				return overNormal(0.2, func(v float64) float64 { return 1 / (1 + math.Exp(1.5*u-0.5)*(1+math.Exp(1.5*(0.6*v-0.8*u)-0.5))) })
			}), 1e-6},
		// A survival curve may be far steeper than an inverse link.
		{"time ~ (1 | g)", "weibull", map[string]float64{"sd": 1, "shape": 6}, analysis.Question{Rows: row(1, 1), SurvivalAt: []float64{2}},
			overNormal(0.01, func(z float64) float64 { return math.Exp(-math.Pow(2*math.Gamma(1+1.0/6)/math.Exp(0.5+z), 6)) }), 1e-6},
		{"time ~ (1 | g)", "gaussian", map[string]float64{"sd": 0.004, "sigma": 0.001}, analysis.Question{Rows: row(1, 1), SurvivalAt: []float64{0.503}},
			distuv.UnitNormal.Survival(3 / math.Sqrt(17)), 1e-6},
		{"class ~ (1 | g)", "categorical", map[string]float64{"sd": 1}, analysis.Question{Rows: row(1, 1)},
			overNormal(0.5, func(u float64) float64 {
				return overNormal(0.5, func(v float64) float64 {
					return overNormal(0.5, func(w float64) float64 { return 1 / (1 + math.Exp(0.5+u) + math.Exp(0.5+v) + math.Exp(0.5+w)) })
				})
			}), 5e-4},
	} {
		c.question.Groups = analysis.AverageGroups
		got := reftest.Must(analysis.Means(t.Context(), given(t, c.formula, c.family, c.values), c.question)).Means[0].Mean
		reftest.Near(t, fmt.Sprint(c.formula, c.family), got, c.want, c.off)
	}
}

// The parts of a table are too small for a grid, and for the nodes that rows share.
func TestManyRowsGiveTheMeanOfTheirParts(t *testing.T) {
	for _, c := range []struct {
		formula  string
		family   occam.Family
		rows     int
		question analysis.Question
		off      float64
	}{
		{"yes ~ x + (1 | g)", "bernoulli", 2400, analysis.Question{Groups: analysis.AverageGroups}, 1e-6},
		{"class ~ x", "categorical", 2400, analysis.Question{}, 1e-8},
		{"yes ~ x * time", "bernoulli", 2400, analysis.Question{}, 1e-8}, // whose sides are no twins
		{`yes ~ x + (1 | gr(g, dist = "student"))`, "bernoulli", 2400, analysis.Question{Groups: analysis.AverageGroups}, 1e-6},
		{"class ~ x", "ordinal", 2400, analysis.Question{}, 1e-6},
		{"time ~ x; shape ~ yes", "weibull", 2400, analysis.Question{RestrictedMean: 2}, 1e-6},
		{"yes ~ x + (x | g)", "bernoulli", 12_000, analysis.Question{Groups: analysis.AverageGroups}, 5e-4},
	} {
		f, q := brief(t, c.formula, noise(30), occam.Regression{Family: c.family}, 4), c.question
		q.Rows = noise(c.rows)
		slopes := func() []analysis.Line {
			return reftest.Must(analysis.Effects(t.Context(), f, q, analysis.Changes{Of: of("x")})).Effects
		}
		whole := append(reftest.Must(analysis.Means(t.Context(), f, q)).Means, slopes()...)
		q.By = []string{"part"}
		parts, want := append(reftest.Must(analysis.Means(t.Context(), f, q)).Means, slopes()...), make([]float64, len(whole))
		for k, l := range parts {
			outcomes := len(whole) / 2
			want[k/(6*outcomes)*outcomes+k%outcomes] += l.Draws[3] / 6
		}
		for k, l := range whole {
			reftest.Near(t, c.formula+": "+l.Name, l.Draws[3], want[k], c.off)
		}
	}
}

func TestImputedCellsCountAsEachDrawHasThem(t *testing.T) {
	rows := noise(30)
	f := brief(t, "count ~ mi(holes) * x; holes | mi() ~ x", rows, occam.Regression{Family: "count=poisson"}, 4)
	draw := func(name string) float64 { return f.Draws.Of(name)[2] }
	var mean, slope, atOne float64
	for i, w := range column(rows, "holes") {
		if math.IsNaN(w) {
			w = draw(fmt.Sprintf("imputed_holes[%d]", i+1))
		}
		x := column(rows, "x")[i]
		rest, b := draw("intercept_count")+draw("b_count[x]")*x, draw("b_count[mi(holes)]")+draw("b_count[mi(holes):x]")*x
		mean, slope, atOne = mean+math.Exp(rest+b*w)/30, slope+b*math.Exp(rest+b*w)/30, atOne+math.Exp(rest+b)/30
	}
	reftest.Near(t, "mean", reftest.Must(analysis.Means(t.Context(), f, analysis.Question{})).Means[0].Draws[2], mean, 1e-9)
	reftest.Near(t, "at 1", reftest.Must(analysis.Means(t.Context(), f, analysis.Question{Rows: rows, At: of("holes", "1")})).Means[0].Draws[2], atOne, 1e-9)
	reftest.Near(t, "slope", reftest.Must(analysis.Effects(t.Context(), f, analysis.Question{}, analysis.Changes{Of: of("holes")})).Effects[0].Draws[2], slope, 1e-7)
}

func TestAnInfiniteAverageIsRefused(t *testing.T) {
	f := given(t, `count ~ (1 | gr(g, dist = "student"))`, "poisson", nil)
	if _, err := analysis.Means(t.Context(), f, analysis.Question{Groups: analysis.AverageGroups}); err == nil || !strings.Contains(err.Error(), "infinite") {
		t.Errorf("the error is %v", err)
	}
}

func TestSeveralResponsesHaveTheirOwnSurvival(t *testing.T) {
	above := func(x float64) float64 { return distuv.Normal{Mu: 2, Sigma: 0.5}.Survival(x) }
	for formula, want := range map[string][]float64{
		"time | cens(yes) ~ 1; x ~ 1": {math.Exp(-1), math.Exp(-3), 1 - math.Exp(-2)},
		"time ~ 1; x ~ 1":             {math.Exp(-1), math.Exp(-3), above(1), above(3), 1 - math.Exp(-2), 2 - 0.5*(distuv.UnitNormal.Prob(0)-distuv.UnitNormal.Prob(4)+4*distuv.UnitNormal.Survival(4))},
	} {
		f := given(t, formula, "time=exponential", map[string]float64{"intercept_time": 0, "intercept_x": 2})
		lines := append(reftest.Must(analysis.Means(t.Context(), f, analysis.Question{SurvivalAt: []float64{1, 3}})).Means,
			reftest.Must(analysis.Means(t.Context(), f, analysis.Question{RestrictedMean: 2})).Means...)
		if len(lines) != len(want) || lines[1].Response != "time" {
			t.Fatalf("%s has the lines %v", formula, lines)
		}
		for k, l := range lines {
			reftest.Near(t, formula+": "+l.Name, l.Mean, want[k], 1e-6)
		}
	}
}

func TestTheLogLikelihoodOfSeveralResponses(t *testing.T) {
	rows := noise(30)
	x, holes, count := column(rows, "x"), column(rows, "holes"), column(rows, "count")
	normal := func(x, mean float64) float64 { return distuv.Normal{Mu: mean, Sigma: 0.5}.LogProb(x) }
	correlated := func(i int) float64 {
		if math.IsNaN(holes[i]) {
			return normal(x[i], 0.5)
		}
		return normal(x[i], 0.5) + distuv.Normal{Mu: 0.5 + 0.5*(x[i]-0.5), Sigma: 0.5 * math.Sqrt(0.75)}.LogProb(holes[i])
	}
	for _, c := range []struct {
		formula string
		family  occam.Family
		want    func(row int) float64
	}{
		{"mvbind(x, holes) | mi() ~ 1", "", correlated},
		{"mvbind(x, count) | weights(part + 1, scale = FALSE) ~ 1", "", func(i int) float64 {
			return float64(i%6+1) * (normal(x[i], 0.5) + distuv.Normal{Mu: 0.5 + 0.5*(x[i]-0.5), Sigma: 0.5 * math.Sqrt(0.75)}.LogProb(count[i]))
		}},
		{"count ~ mi(holes); holes | mi() ~ 1", "count=poisson", func(i int) float64 {
			if math.IsNaN(holes[i]) { // whose imputed value is 0.5
				return distuv.Poisson{Lambda: math.Exp(0.75)}.LogProb(count[i])
			}
			return distuv.Poisson{Lambda: math.Exp(0.5 + 0.5*holes[i])}.LogProb(count[i]) + normal(holes[i], 0.5)
		}},
	} {
		d := reftest.Must(analysis.WithLogLik(t.Context(), given(t, c.formula, c.family, nil), rows))
		for i := range x {
			reftest.Near(t, fmt.Sprint(c.formula, i), d.Of(fmt.Sprintf("log_lik[%d]", i+1))[1], c.want(i), 1e-9)
		}
	}
}
