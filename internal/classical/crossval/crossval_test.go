package crossval

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/table"
)

const sheet = "y,c,site,day,w\n1,p,a,3,1\n2,p,a,3,1\n3,p,b,1,1\n4,p,b,1,0\n5,q,c,2,1\n6,q,c,2,1\n7,q,,2,1\n"

func planned(text string, s Settings) (*Plan, error) {
	rows := reftest.Must(table.Read(strings.NewReader(sheet), table.Settings{Missing: "drop"}))
	return New(rows, reftest.Must(formula.Parse(text)), s, 1)
}

func TestFoldsFollowTheirScheme(t *testing.T) {
	p := reftest.Must(planned("c | weights(w) ~ day", Settings{Count: 3}))
	for _, fold := range p.folds {
		if got := subset.Pick(p.labels, fold.Test); !slices.Equal(got, []int{0, 1}) || len(fold.Train) != 4 {
			t.Errorf("a stratified fold of the six rows that weigh has the classes %v, and fits %v", got, fold.Train)
		}
	}
	for _, fold := range reftest.Must(planned("y ~ site", Settings{Count: 3, Group: "site"})).folds {
		if len(fold.Test) != 2 || fold.Test[0]/2 != fold.Test[1]/2 {
			t.Errorf("the rows %v are not one site", fold.Test)
		}
	}
	want := "[{[2 3] [4 5 6]} {[2 3 4 5 6] [0 1]}]"
	if got := fmt.Sprint(reftest.Must(planned("y ~ c", Settings{Count: 2, Time: "day"})).folds); got != want {
		t.Errorf("the folds in time are %s, want %s", got, want)
	}
	if n := reftest.Must(planned("y ~ c", Settings{})).Len(); n != 5 {
		t.Errorf("the default is %d folds", n)
	}
}

func TestImpossibleFoldsAreRefused(t *testing.T) {
	for want, s := range map[string]Settings{
		"give from 2 to 7": {Count: 8}, "give only one of": {Group: "c", Ordered: true}, "it allows 2": {Group: "c"},
		"site is missing at row 7": {Group: "site"}, "--time needs numbers": {Time: "c"},
	} {
		_, err := planned("y ~ day", s)
		reftest.Refused(t, err, want)
	}
	_, err := Open(new(fit.Fit))
	reftest.Refused(t, err, "does not predict")
}

func TestScoresPoolRowsByWeight(t *testing.T) {
	f := reftest.Must(new(Plan).Conclude([]Score{
		{Rows: 2, Weights: []float64{1, 3}, Observed: []float64{0, 4}, Predicted: []float64{2, 4}, Baseline: []float64{1, 1}, Q5: []float64{1, 3}, Q95: []float64{3, 5}},
		{Rows: 1, Weights: []float64{1}, Observed: []float64{3}, Predicted: []float64{0}, Baseline: []float64{2}, Q5: []float64{-4}, Q95: []float64{4}},
	}))
	// The folds' own errors are 1 and 3, and the responses have the variance 12/5.
	for name, want := range map[string]float64{"rmse": math.Sqrt(13.0 / 5), "rmse_se": 1, "mae": 1, "r2": 1 - 13.0/12, "baseline_rmse": math.Sqrt(29.0 / 5), "coverage_90": 0.8} {
		reftest.Near(t, name, float64(f.Summary.Metrics[name]), want, 1e-14)
	}
}

func TestFitsAreRankedApart(t *testing.T) {
	part := func(low, high float64, guess int) Score {
		return Score{Rows: 2, Classes: []string{"p", "q"}, Seen: []bool{true, true}, Rates: []float64{0.5, 0.5},
			Labels: []int{0, 1}, Guesses: []int{guess, guess}, Probabilities: []float64{1 - low, low, 1 - high, high}}
	}
	// Pooled, the AUC would be 3/4.
	got := measure([]Score{part(0.1, 0.2, 0), part(0.6, 0.7, 1)})
	for name, want := range map[string]float64{"auc": 1, "accuracy": 0.5, "precision": 0.5, "log_loss": -math.Log(0.9*0.2*0.4*0.7) / 4, "baseline_log_loss": math.Ln2} {
		reftest.Near(t, name, got[name], want, 1e-14)
	}
}
