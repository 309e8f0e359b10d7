package regression

import (
	"math"
	"testing"

	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/table"
)

// Under the identity link the two groups' means are independent gammas, and that of the zeros is densest at the edge.
func TestAPosteriorAtTheEdgeOfItsLinkIsSampled(t *testing.T) {
	rows := reftest.Must(table.New(table.Numbers("x", []float64{0, 0, 0, 0, 1, 1, 1, 1}), table.Numbers("y", []float64{0, 0, 0, 0, 3, 5, 2, 6})))
	r := Request{Family: "poisson", Link: "identity", Priors: []string{"intercept ~ normal(0, 1000)", "b ~ normal(0, 1000)"}}
	s := reftest.Must(r.Fit(t.Context(), rows, fitting.Run{Formula: "y ~ x", Seed: 1})).Summary
	if !s.Verdict.OK() {
		t.Error(s.Verdict.Problems)
	}
	for k, want := range []float64{1.0 / 4, 17.0/4 - 1.0/4} {
		reftest.Near(t, s.Parameters[k].Name, s.Parameters[k].Mean, want, 4*s.Parameters[k].MCSEMean)
	}
	exact := math.Gamma(17) / math.Pow(4, 18) / (6 * 120 * 2 * 720) / (2 * math.Pi * 1e6)
	reftest.Near(t, "the log evidence", float64(s.Evidence.Log), math.Log(exact), 4*float64(s.Evidence.Error))
}
