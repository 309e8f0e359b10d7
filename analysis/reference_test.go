package analysis_test

import (
	"encoding/json"
	"math"
	"os"
	"testing"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/analysis"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/table"
)

func shared(t testing.TB, name string) *table.Table {
	return reftest.Must(table.ReadFile(reftest.Path(t, "data/"+name+".csv"), table.Settings{}))
}

// brief returns a regression with few draws, whether or not they are usable.
func brief(t testing.TB, formula string, rows *table.Table, model occam.Regression, draws int) *fit.Fit {
	model.Sampling = occam.Sampling{Chains: 1, Draws: draws, Warmup: new(100), NoLOO: true, NoEvidence: true}
	return reftest.Must(occam.Fit(t.Context(), rows, occam.Spec{Formula: formula, Model: model, KeepData: true})).Force()
}

// The values are from testdata/record.R.
func TestMeansAndEffectsAreThoseOfR(t *testing.T) {
	var cases []struct {
		Kind, Formula, Table, Family, Link string
		Draws                              map[string][]float64
		Asks                               []struct {
			Question     analysis.Question
			Changes      *analysis.Changes
			Estimate, SE []float64
		}
	}
	reftest.Must(0, json.Unmarshal(reftest.Must(os.ReadFile("testdata/effects.json")), &cases))
	for _, c := range cases {
		t.Run(c.Formula, func(t *testing.T) {
			var f *fit.Fit
			if rows := shared(t, c.Table); c.Draws == nil {
				model := map[string]occam.Model{"ols": occam.OLS{}, "glm": occam.GLM{Family: occam.Family(c.Family), Link: occam.Link(c.Link)}}[c.Kind]
				f = reftest.Must(occam.Fit(t.Context(), rows, occam.Spec{Formula: c.Formula, Model: model}))
			} else {
				f = brief(t, c.Formula, rows, occam.Regression{Family: occam.Family(c.Family)}, 4)
				for j, v := range f.Draws.Variables {
					copy(f.Draws.Column(j), c.Draws[v.Name][:4])
				}
			}
			for k, ask := range c.Asks {
				answer, err := analysis.Means(t.Context(), f, ask.Question)
				if ask.Changes != nil {
					answer, err = analysis.Effects(t.Context(), f, ask.Question, *ask.Changes)
				}
				if err != nil || len(answer.Lines()) != len(ask.Estimate) {
					t.Fatalf("question %d: %+v, %v; want %v", k, answer, err, ask.Estimate)
				}
				for i, l := range answer.Lines() {
					got, want := []float64{l.Mean}, []float64{ask.Estimate[i]}
					if c.Draws == nil {
						got, want = []float64{l.Estimate, l.SE}, append(want, ask.SE[i])
					}
					for j := range got {
						if !(math.Abs(got[j]-want[j]) <= 1e-6*math.Abs(want[j])) {
							t.Errorf("question %d, %s: %.10g, want %.10g", k, l.Name, got, want)
						}
					}
				}
			}
		})
	}
}
