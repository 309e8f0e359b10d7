package classical_test

import (
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/table"
)

func TestCrossValidationScoresEveryRow(t *testing.T) {
	run := func(rows *table.Table, formula string, m occam.Model, folds int) fit.Summary {
		s := must(must(occam.CrossValidation(rows, occam.Spec{Formula: formula, Model: m, Seed: 1}, occam.Folds{Count: folds})).Run(t.Context())).Summary
		if s.Rows != rows.Len() {
			t.Errorf("%s scores %d of %d rows", formula, s.Rows, rows.Len())
		}
		return s
	}
	quick := occam.Regression{Sampling: occam.Sampling{Sampler: occam.MLE}}
	for _, m := range []occam.Model{occam.OLS{}, quick} {
		within(t, "the weighted R²", run(fault(t, "cv_with_weights"), "y | weights(w, scale = TRUE) ~ x", m, 5).Metrics["r2"], 0.989, 0.005)
		says(t, run(fault(t, "cv_rare_levels"), "y ~ x + g", m, 5).Warnings, "in 20 rows the fit had never seen a level")
	}
	// Left out, the rows miss by 2, 2, 2, 2, and the last by 10 − 4.
	within(t, "the rmse", run(csv("g,y\na,1\na,3\nb,5\nb,7\nc,10\n"), "y ~ g", occam.OLS{}, 5).Metrics["rmse"], math.Sqrt((16+36)/5.0), 1e-9)
	// One level is left to the last fold: they miss by 1.5, 0, 1.5 and 8.
	within(t, "the mae", run(csv("g,y\na,1\na,2\na,3\nb,10\n"), "y ~ g", occam.OLS{}, 4).Metrics["mae"], 11.0/4, 1e-9)
	run(csv("a,b,y\np,u,1\np,u,2\np,v,4\np,v,6\nq,u,9\nq,u,8\nq,v,3\n"), "y ~ a * b", occam.OLS{}, 7)
	run(fault(t, "cv_rare_levels"), "y ~ x + g", occam.KNN{}, 5)
	// The baseline, 8, has one row.
	want := run(data(t, "mtcars.csv"), "mpg ~ factor(carb)", occam.OLS{}, 5).Metrics["rmse"]
	for _, term := range []string{"factor(carb, levels = c(8, 6, 4, 3, 2, 1))", `relevel(factor(carb), ref = "8")`} {
		within(t, term, run(data(t, "mtcars.csv"), "mpg ~ "+term, occam.OLS{}, 5).Metrics["rmse"], float64(want), 1e-9)
	}

	rows := fault(t, "cv_class_with_one_row")
	with := run(rows, "y ~ x", occam.GLM{}, 5)
	says(t, with.Warnings, `the true class ("c")`)
	others := slices.DeleteFunc(subset.Sequence(rows.Len()), func(i int) bool { return must(rows.Column("y")).Label(i) == "c" })
	within(t, "the auc beside a class of one row", with.Metrics["auc"], float64(run(rows.Subset(others), "y ~ x", occam.GLM{}, 5).Metrics["auc"]), 0.1)
}

func TestScoreGivesTheMetricsOfCrossValidation(t *testing.T) {
	rows := csv("g,y,c,w\na,1,p,1\na,3,q,1\na,2,p,1\nb,5,q,1\nb,7,q,1\nb,6,p,1\n")
	held := csv("g,y,c,w\na,3,p,3\nb,4,q,1\nz,4,r,1\nb,90,p,0\n")
	for formula, want := range map[string]map[string]float64{
		"y | weights(w) ~ g": {"rmse": math.Sqrt(7.0 / 5), "mae": 1, "r2": 1 - 7/1.2, "unseen_level_rows": 1},
		"c | weights(w) ~ g": {"accuracy": 0.8, "log_loss": -(4*math.Log(2.0/3) + math.Log(1.0/8)) / 5, "unseen_level_rows": 1},
	} {
		got := must(occam.Score(t.Context(), reloaded(fitted(t, rows, formula, occam.GLM{})), held, fit.PredictSettings{})).Summary.Metrics
		for name, x := range want {
			within(t, name, got[name], x, 1e-7)
		}
		delete(got, "unseen_level_rows")
		folds := crossValidated(t, rows.Subset(slices.Repeat(subset.Sequence(6), 5)), formula, occam.GLM{}, occam.Folds{})
		if a, b := slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(folds)); !slices.Equal(a, b) {
			t.Errorf("a score has %v, and cross-validation %v", a, b)
		}
	}
}
