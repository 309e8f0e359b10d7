package occam_test

import (
	"testing"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/table"
)

// With a few parameters and 96 rows, five folds lose little more than leave-one-out does.
func TestCrossValidationScoresWholeRowsAsLeaveOneOutDoes(t *testing.T) {
	rows := must(table.ReadFile("testdata/forms/rows.csv", table.Settings{}))
	for formula, family := range map[string]occam.Family{
		"mvbind(ymi, w) | mi() ~ x2": "",
		"u ~ x; o ~ x":               "u=student; o=ordinal",
		"fr | cens(m == 0) ~ x":      "frechet",
		"cbind(n, m, oh) ~ x":        "multinomial",
		"cbind(s, 1 - s) ~ x":        "dirichlet",
		"ymi ~ mi(w); w | mi() ~ x2": "",
	} {
		spec := occam.Spec{Formula: formula, Model: occam.Regression{Family: family, Sampling: occam.Sampling{Chains: 1, Draws: 300}}}
		scores := must(must(occam.CrossValidation(rows, spec, occam.Folds{})).Run(t.Context()))
		within(t, formula, scores.Summary.Metrics["log_density"], float64(must(occam.Fit(t.Context(), rows, spec)).Summary.LOO.ELPD)/96, 0.05)
	}
}
