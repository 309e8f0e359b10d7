package classical_test

import (
	"fmt"
	"testing"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/table"
)

// The root's contract holds each kind to this with its default settings.
func TestDeclaredColumnsAreThosePredicted(t *testing.T) {
	rows, one := data(t, "mtcars.csv"), occam.Fixed(1.0)
	for _, c := range []struct {
		formula string
		model   occam.Model
	}{
		{"cbind(mpg, hp, qsec) ~ wt", occam.OLS{}}, {"mpg ~ factor(cyl) * factor(gear) + offset(wt)", occam.OLS{}}, {"mpg ~ 1", occam.OLS{}},
		{"mpg ~ wt", occam.GLM{}}, {"mpg ~ wt", occam.GLM{SGD: true}}, {"am ~ wt", occam.GLM{}}, {"factor(gear) ~ qsec", occam.GLM{}},
		{"carb ~ wt", occam.GLM{Family: occam.Poisson}}, {"mpg ~ wt", occam.Basis{}}, {"mpg ~ wt", occam.GP{Restarts: 1}},
		{"mpg ~ wt", occam.SVM{C: one}}, {"am ~ wt", occam.SVM{C: one}}, {"am ~ wt", occam.SVM{C: one, Probabilities: true}}, {"factor(gear) ~ wt", occam.SVM{C: one}},
		{"mpg ~ wt", occam.KNN{}}, {"mpg ~ wt", occam.Tree{}}, {"mpg ~ wt", occam.MLP{Training: occam.Training{Epochs: 1}}},
	} {
		f := fitted(t, rows, c.formula, c.model)
		for _, s := range []fit.PredictSettings{{}, {Mean: true}, {Replicates: 2}} {
			names := func(rows *table.Table) string {
				p, err := f.Predict(t.Context(), rows, s)
				if err != nil {
					return err.Error()
				}
				return fmt.Sprint(must(p.Table()).Names(), p.Label == nil)
			}
			if got, want := names(rows.Subset([]int{})), names(rows); got != want {
				t.Errorf("%s of %s with %+v: no rows give %s, and all %s", c.model.Kind().Name, c.formula, s, got, want)
			}
		}
	}
}
