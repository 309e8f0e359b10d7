package report_test

import (
	"bytes"
	"image/png"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/analysis"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/report"
	"github.com/occam-bayes/occam/table"
)

func quick(t *testing.T, formula string, family occam.Family, csv string) *fit.Fit {
	rows := must(table.Read(strings.NewReader(strings.ReplaceAll(csv, " ", "\n")), table.Settings{}))
	model := occam.Regression{Family: family, Sampling: occam.Sampling{NoEvidence: true, NoLOO: true}}
	return must(occam.Fit(t.Context(), rows, occam.Spec{Formula: formula, Model: model}))
}

// drawn returns one coordinate of the marks of a series.
func drawn(p *report.Plot, series, coordinate string) (values []float64) {
	data := must(p.Data())
	names, all := must(data.Column("series")), must(must(data.Column(coordinate)).Numbers())
	for i, x := range all {
		if names.Label(i) == series {
			values = append(values, x)
		}
	}
	return values
}

func near(t *testing.T, what string, got, want []float64, tolerance float64) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) <= tolerance }) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestSurvivalIsDrawnOverKaplanMeier(t *testing.T) {
	// The maintained arm of the aml data in R's survival, with survfit's estimates.
	f := quick(t, "Surv(time, event) ~ 1", "weibull", "time,event 9,1 13,0 13,1 18,1 23,1 28,0 31,1 34,1 45,0 48,1 161,0")
	want := []float64{1, 0.909, 0.818, 0.716, 0.614, 0.491, 0.368, 0.184}
	p := must(report.Of(f).Plot(t.Context(), "survival"))
	near(t, "the plot's steps", slices.Compact(drawn(p, "model: Kaplan–Meier", "y")), want, 5e-4)

	q := analysis.Question{SurvivalAt: []float64{0, 161.0 / 9, 161}}
	a := must(analysis.Means(t.Context(), f, q))
	near(t, "the steps behind the means", slices.Compact(drawn(must(report.AnswerPlot(f, q, a)), "Kaplan–Meier", "y")), want, 5e-4)
	shape, mean, sum := f.Draws.Of("shape"), f.Draws.Of("intercept"), 0.0
	for s, k := range shape {
		sum += math.Exp(-math.Pow(161.0/9*math.Gamma(1+1/k)/math.Exp(mean[s]), k))
	}
	reftest.Near(t, "the curve", drawn(p, "model: estimate", "y")[13], sum/float64(len(shape)), 1e-9)
}

func TestTheCalibrationCurveCountsWeightedRows(t *testing.T) {
	f := quick(t, "y | weights(n) ~ arm", occam.Bernoulli, "arm,y,n a,1,10 a,0,90 b,1,60 b,0,40")
	p := must(report.Of(f).Plot(t.Context(), "calibration"))
	near(t, "observed", drawn(p, "observed", "y"), []float64{0.1, 0.6}, 1e-12)
	near(t, "predicted", drawn(p, "observed", "x"), []float64{0.1, 0.6}, 0.015)
	// As prop.test(10, 100, conf.level = 0.9, correct = FALSE) gives, and likewise for 60.
	near(t, "lower ends", drawn(p, "90% interval", "y"), []float64{0.0607, 0.5178}, 1e-4)
}

func TestARootogramHangsEachCount(t *testing.T) {
	f := quick(t, "y | weights(n) ~ 1", occam.Poisson, "y,n 0,36 1,16 2,25 3,9 4,4")
	p := must(report.Of(f).Plot(t.Context(), "rootogram"))
	top, bottom := drawn(p, "observed", "y2"), drawn(p, "observed", "y")
	for k, want := range []float64{6, 4, 5, 3, 2} {
		reftest.Near(t, "a bar's length", top[k]-bottom[k], want, 1e-12)
	}
	// Five weighted rows, simulated 200 times, leave an error of 0.13.
	near(t, "expected zeros", top[:1], []float64{math.Sqrt(90 * math.Exp(-109.0/90))}, 4*0.13)
}

func TestAMetaAnalysisShowsItsStudies(t *testing.T) {
	f := quick(t, "y | se(s) ~ 1", occam.Gaussian, "y,s 1,1 2,1 4,0.5")
	p := must(must(report.Of(f).WithInterval(t.Context(), fit.Interval{Probability: 0.95})).Plot(t.Context(), "meta"))
	near(t, "the studies' lower ends", drawn(p, "observed: interval", "x"), []float64{-0.96, 0.04, 3.02}, 1e-3)
	mean, sd := 19.0/6, 1/math.Sqrt(6)
	near(t, "the diamond", drawn(p, "pooled: diamond", "x"), []float64{mean - 1.96*sd, mean, mean + 1.96*sd}, 0.3*sd)
}

func TestAPlotOfMeansHasTheirNumbersAndSize(t *testing.T) {
	f := quick(t, "y ~ arm * x", occam.Gaussian, "arm,x,y a,1,1 a,2,3 a,3,2 a,4,5 a,5,4 b,1,6 b,2,5 b,3,8 b,4,6 b,5,9")
	q := analysis.Question{By: []string{"arm"}}
	a := must(analysis.Means(t.Context(), f, q))
	p := must(report.AnswerPlot(f, q, a))
	near(t, "means", drawn(p, "estimate", "y"), []float64{a.Means[0].Mean, a.Means[1].Mean}, 0)
	near(t, "upper ends", drawn(p, "interval", "y2"), []float64{a.Means[0].Upper, a.Means[1].Upper}, 0)
	near(t, "data", drawn(p, "data", "y"), []float64{1, 3, 2, 5, 4, 6, 5, 8, 6, 9}, 0)

	var b bytes.Buffer
	must(must(p.With(report.Look{Width: 85 * report.Millimetre, Height: 2 * report.Inch, DPI: 300})).Write(&b, report.PNG))
	if size := must(png.Decode(&b)).Bounds().Size(); size.X != 1004 || size.Y != 600 {
		t.Errorf("85 mm × 2 in at 300 dpi is %v", size)
	}
	_, err := p.With(report.Look{Width: 1})
	reftest.Refused(t, err, "20 mm")

	html := page(t, report.Of(f))
	for _, want := range []string{`id="interactions"`, `id="by-group"`, "b - a", `id="checks"`, "y ~ arm * x, and was fitted to 10 rows", "4 chains of 1000 draws", "sigma ~ "} {
		if !strings.Contains(html, want) {
			t.Errorf("the page lacks %s", want)
		}
	}
}

func TestStudiesAreNamedByTheirRowsOrALabel(t *testing.T) {
	r := report.Of(quick(t, "y | se(s) ~ 1", "", "y,s 1,1 2,1 3,1"))
	for first, r := range map[string]*report.Report{"row 1": r, "Ames": must(r.WithLabels(table.Strings("study", []string{"Ames", "Bo", "Cy"})))} {
		marks := must(must(r.Plot(t.Context(), "meta")).Data())
		labels, x := must(marks.Column("label")), must(must(marks.Column("x")).Numbers())
		if got := labels.Label(slices.Index(x, 1)); got != first {
			t.Errorf("the first study is %q, want %q", got, first)
		}
	}
}

func TestEachOfSeveralResponsesHasItsPictures(t *testing.T) {
	x, u, k := make([]float64, 30), make([]float64, 30), make([]float64, 30)
	for i := range x {
		x[i], u[i], k[i] = float64(i), math.Sin(float64(i)), float64(i*i%7)
	}
	rows := must(table.New(table.Numbers("x", x), table.Numbers("u", u), table.Numbers("k", k), table.Numbers("s", slices.Repeat([]float64{0.1}, 30))))
	f := must(occam.Fit(t.Context(), rows, occam.Spec{Formula: "u | se(s, sigma = TRUE) ~ x; k ~ x", Model: occam.Regression{Family: "k=poisson",
		Sampling: occam.Sampling{Chains: 1, Draws: 200, NoLOO: true, NoEvidence: true}}}))
	for name, want := range map[string][]string{"qq": {"1: u", "2: k"}, "rootogram": {"1: k"}} {
		if got, _ := must(must(must(report.Of(f).Plot(t.Context(), name)).Data()).Column("panel")).Levels(); !slices.Equal(got, want) {
			t.Errorf("%s has the panels %q, want %q", name, got, want)
		}
	}
	// The band of the first response is the interval that was asked for.
	half := fit.Interval{Probability: 0.5}
	marks := must(must(must(report.Of(f).WithInterval(t.Context(), half)).Plot(t.Context(), "effects")).Data())
	first := slices.IndexFunc(must(must(marks.Column("y2")).Numbers()), func(y float64) bool { return !math.IsNaN(y) })
	if _, want := half.Of(f.Draws.Of("intercept_u")); math.Abs(must(must(marks.Column("y2")).Numbers())[first]-want) > 1e-9 {
		t.Errorf("the band does not end at %g", want)
	}
}
