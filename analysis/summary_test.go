package analysis_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/analysis"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/dev/reftest"
)

// The values are from R: MASS::dose.p, and exp(confint.default()).
func TestPointEstimatesAreCombinedByTheDeltaMethod(t *testing.T) {
	f := classical(t, occam.GLM{Family: "binomial"}, "am ~ wt", "mtcars")
	s := reftest.Must(analysis.Summarize(t.Context(), f, analysis.Extras{Derive: []string{"half = -intercept / b[wt]", "twice = 2 * half"}, Exp: true, Interval: fit.Interval{Probability: 0.95}}))
	reftest.Near(t, "half", s.Derived[0].Estimate, 2.992161930, 1e-6)
	reftest.Near(t, "its error, twice", s.Derived[1].SE, 2*0.151228454, 1e-6)
	reftest.Near(t, "an odds ratio's upper end", s.Derived[2].Upper, 0.298666617, 1e-6)
	reftest.Near(t, "the coefficient's", s.Parameters[1].Upper, math.Log(0.298666617), 1e-6)
}

func TestRatiosAreNamedForWhatTheyAre(t *testing.T) {
	for _, c := range []struct {
		formula  string
		family   occam.Family
		meanings []string
	}{
		{"censored ~ sex", "bernoulli", []string{"odds ratio"}},
		{"time ~ sex; shape ~ sex", "negbinomial", []string{"rate ratio", "ratio of shape"}},
		{"log(time) ~ sex + s(age)", "gaussian", []string{"ratio of geometric means"}},
		{"time | cens(censored) ~ sex", "lognormal", []string{"time ratio"}},
		{"time | cens(censored) ~ sex", "cox", []string{"hazard ratio"}},
		{"time | cens(censored) ~ sex", "weibull", []string{"time ratio", "hazard ratio"}},
		{"time ~ sex", "gaussian", nil},
		{"censored ~ 0 + sex", "bernoulli", nil},
	} {
		f := brief(t, c.formula, shared(t, "kidney"), occam.Regression{Family: c.family}, 10)
		s, err := analysis.Summarize(t.Context(), f, analysis.Extras{Exp: true})
		if c.meanings == nil {
			reftest.Refused(t, err, "--as ratio")
			continue
		}
		if err != nil || !slices.EqualFunc(s.Derived, c.meanings, func(p fit.Parameter, meaning string) bool { return p.Meaning == meaning }) {
			t.Fatalf("%s: %v, %+v", c.formula, err, s)
		}
		if last := s.Derived[len(s.Derived)-1]; last.Meaning == "hazard ratio" { // which is that of the log survivals
			lasts := reftest.Must(analysis.Means(t.Context(), f, analysis.Question{By: []string{"sex"}, SurvivalAt: []float64{50}})).Means
			want := 0.0
			for i, female := range lasts[0].Draws {
				want += math.Log(lasts[1].Draws[i]) / math.Log(female) / 10
			}
			reftest.Near(t, string(c.family), last.Mean, want, 1e-9)
		}
	}
}

func TestSharesAndLogLikelihoodsFollowFromTheDraws(t *testing.T) {
	rows := shared(t, "sleepstudy")
	f := brief(t, "reaction ~ days + (days | subject)", rows, occam.Regression{}, 10)
	withRows := reftest.Must(analysis.WithLogLik(t.Context(), f, nil))
	var icc []float64
	for i := range 10 {
		at := func(name string) float64 { return withRows.Of(name)[i] }
		level, slope := at("sd[subject:intercept]"), at("sd[subject:days]")
		between := level*level + 2*4.5*level*slope*at("cor[subject:intercept,days]") + 28.5*slope*slope // days are 0 to 9
		icc = append(icc, between/(between+at("sigma")*at("sigma")))
		third := distuv.Normal{Mu: at("intercept") + at("r[subject=308:intercept]") + 2*(at("b[days]")+at("r[subject=308:days]")), Sigma: at("sigma")}
		reftest.Near(t, "log_lik[3]", at("log_lik[3]"), third.LogProb(column(rows, "reaction")[2]), 1e-10)
	}
	shares := reftest.Must(analysis.Summarize(t.Context(), f, analysis.Extras{Interval: fit.Interval{Probability: 0.99, HDI: true}})).Shares
	reftest.Near(t, "icc", shares[1].Mean, stat.Mean(icc, nil), 1e-10)
	reftest.Near(t, "its upper end", shares[1].Upper, slices.Max(icc), 1e-10)
}
