package analysis_test

import (
	"context"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/occam-bayes/occam/analysis"
	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/posterior"
	"github.com/occam-bayes/occam/table"
)

// A normal predicts every row alike, and replicates it by its own quantiles.
type normal struct{ mean, sd float64 }

func (n normal) Predict(_ context.Context, _ *table.Table, s fit.PredictSettings) (*fit.Prediction, error) {
	p := &fit.Prediction{Value: []float64{n.mean}, SD: []float64{n.sd}}
	for r := range s.Replicates {
		z := math.Sqrt2 * math.Erfinv(2*(float64(r)+0.5)/float64(s.Replicates)-1)
		p.Replicates = append(p.Replicates, []float64{n.mean + n.sd*z})
	}
	return p, nil
}

func candidate(name string, evidence float64) analysis.Candidate {
	return analysis.Candidate{Name: name, Fit: &fit.Fit{
		Data:    &fit.Data{Rows: 3, Response: "y", ResponseHash: "same"},
		Summary: fit.Summary{Evidence: &fit.Evidence{Log: fit.Number(math.Log(evidence)), Method: fit.EvidenceExact, Reliable: true}},
	}}
}

func near[T ~float64](t *testing.T, what string, got T, want, distance float64) {
	t.Helper()
	if !(math.Abs(float64(got)-want) <= distance) {
		t.Errorf("%s = %g, want %g", what, got, want)
	}
}

func TestProbabilitiesFollowBayesRule(t *testing.T) {
	a, b := candidate("a", 0.01), candidate("b", 0.3)
	a.Odds = 10
	c := reftest.Must(analysis.Compare(a, b))
	near(t, "P(b)", c.Models[0].Probability, 0.75, 1e-12)
	near(t, "the log Bayes factor", c.Models[1].LogBayesFactor, -math.Log(30), 1e-12)
	if want := "The data strongly support b over a (Bayes factor 30)."; c.Conclusion != want {
		t.Errorf("the conclusion is %q, want %q", c.Conclusion, want)
	}
}

func TestUnlikeFitsGetNoBayesFactor(t *testing.T) {
	for want, change := range map[string]func(*fit.Fit){
		"different rows":      func(f *fit.Fit) { f.Data.Rows++ },
		"other values":        func(f *fit.Fit) { f.Data.ResponseHash = "other" },
		"different units":     func(f *fit.Fit) { f.Data.Discrete = true },
		"trials":              func(f *fit.Fit) { f.Data.QualifiersHash = "other" },
		"unreliable":          func(f *fit.Fit) { f.Summary.Evidence.Reliable = false },
		"flattered":           func(f *fit.Fit) { f.Summary.Evidence.Method = fit.EvidenceMaximised },
		"measured with error": func(f *fit.Fit) { f.Data.AuxiliaryHash = "other" },
	} {
		b := candidate("b", 0.3)
		change(b.Fit)
		c, err := analysis.Compare(candidate("a", 0.01), b)
		said := fmt.Sprint(err)
		if err == nil {
			if said = strings.Join(c.Warnings, "\n"); !math.IsNaN(float64(c.Models[0].Probability)) {
				t.Errorf("%s: there is a probability of %g", want, c.Models[0].Probability)
			}
		}
		if !strings.Contains(said, want) {
			t.Errorf("%q does not say %q", said, want)
		}
	}
}

func TestAnAverageIsTheMixture(t *testing.T) {
	a, b := candidate("a", 0.1), candidate("b", 0.3)
	a.Fit.Predictor, b.Fit.Predictor = normal{0, 1}, normal{20, 2}
	row := reftest.Must(table.New(table.Numbers("x", []float64{0})))
	p := reftest.Must(reftest.Must(analysis.Average("", a, b)).Predict(t.Context(), row, fit.PredictSettings{}))
	near(t, "the mean", p.Value[0], 15, 1e-12)
	near(t, "the sd", p.SD[0], math.Sqrt(0.25*1+0.75*404-225), 1e-12)
	near(t, "the 5% quantile", p.Q5[0], -0.84162, 0.002) // a's 20%
	near(t, "the median", p.Q50[0], 20-2*0.43073, 0.002) // b's third
}

func TestStatementsCountDraws(t *testing.T) {
	f := reftest.Must(fit.FromDraws(t.Context(), &posterior.Draws{Chains: 1, PerChain: 8,
		Variables: []density.Variable{{Name: "b[x]"}, {Name: "b[z]"}},
		Values:    []float64{-1.5, 0.2, 0.4, 0.6, 0.8, 1.2, 2.5, 3.5, 0, 0, 1, 1, 0, 1, 0, 4}}, 1))
	for statement, eighths := range map[string]float64{"b[x] > 0": 7, "0.3 < b[x] < 1": 3, "b[z] == 1": 3, "abs(b[x] - b[z]) < 0.45 & b[z] > 0": 2} {
		near(t, statement, reftest.Must(analysis.Test(f, statement)).Probability, eighths/8, 0)
	}
	for statement, want := range map[string]string{"b[x] == 0": "probability 0", "b > 0": "several elements", "b[x]": "one comparison", "b[x] & b[z] > 0": "joins statements"} {
		if _, err := analysis.Test(f, statement); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: the error is %v, want %q", statement, err, want)
		}
	}
}
