package occam_test

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/stan"
	"github.com/occam-bayes/occam/table"
)

func crossValidated(t *testing.T, rows *table.Table, formula string, m occam.Model, folds occam.Folds) map[string]fit.Number {
	return must(must(occam.CrossValidation(rows, occam.Spec{Formula: formula, Model: m, Seed: 1}, folds)).Run(t.Context())).Summary.Metrics
}

func TestCrossValidationFindsNoSkillInShuffledLabels(t *testing.T) {
	rows := data(t, "iris.csv")
	shuffled := must(table.New(append(rows.Columns()[:4:4], must(rows.Subset(seeded.Rand(1, 0).Perm(150)).Column("species")))...))
	for _, m := range []occam.Model{occam.KNN{K: occam.Fixed(1)}, occam.SVM{}, occam.Tree{}, occam.GLM{Lambda: occam.Auto[float64]()}} {
		within(t, m.Kind().Name+" on shuffled labels", crossValidated(t, shuffled, "species ~ .", m, occam.Folds{})["accuracy"], 1.0/3, 3*math.Sqrt(2.0/9/150))
		within(t, m.Kind().Name, crossValidated(t, rows, "species ~ .", m, occam.Folds{})["accuracy"], 1, 0.1)
	}
}

func TestLeavingOneOutOfLeastSquares(t *testing.T) {
	rows := data(t, "trees.csv")
	x, y := must(must(rows.Column("girth")).Numbers()), must(must(rows.Column("volume")).Numbers())
	a, b := stat.LinearRegression(x, y, nil, false)
	mean, variance := stat.PopMeanVariance(x, nil)
	press := 0.0
	for i := range x {
		miss := (y[i] - a - b*x[i]) / (1 - (1+(x[i]-mean)*(x[i]-mean)/variance)/31)
		press += miss * miss
	}
	within(t, "the rmse", crossValidated(t, rows, "volume ~ girth", occam.OLS{}, occam.Folds{Count: 31})["rmse"], math.Sqrt(press/31), 1e-9)
}

func TestFoldsKeepGroupsAndTimeApart(t *testing.T) {
	sleep, co2 := data(t, "sleepstudy.csv"), data(t, "co2.csv")
	const formula = "reaction ~ days + (days | subject)"
	if known, unseen := crossValidated(t, sleep, formula, nil, occam.Folds{})["rmse"], crossValidated(t, sleep, formula, nil, occam.Folds{Group: "subject"})["rmse"]; !(known < 35 && unseen > 45) {
		t.Errorf("the rmse is %g for known subjects, and %g for new ones", known, unseen)
	}
	nearest := occam.KNN{K: occam.Fixed(1)}
	if among, ahead := crossValidated(t, co2, "co2 ~ time", nearest, occam.Folds{})["rmse"], crossValidated(t, co2, "co2 ~ time", nearest, occam.Folds{Time: "time"})["rmse"]; !(ahead > 3*among) {
		t.Errorf("the rmse of a trend is %g among its rows, and %g ahead of them", among, ahead)
	}
}

func TestCalibratedSVMBeatsTheBaseRate(t *testing.T) {
	const share = 212.0 / 569
	m := crossValidated(t, data(t, "breast_cancer.csv"), "diagnosis ~ .", occam.SVM{C: occam.Fixed(1.0), Probabilities: true}, occam.Folds{})
	base := -share*math.Log(share) - (1-share)*math.Log(1-share)
	if t.Logf("log loss %.3f, base rate %.3f, auc %.3f", m["log_loss"], base, m["auc"]); !(m["log_loss"] > 0 && float64(m["log_loss"]) < base/3 && m["auc"] > 0.98) {
		t.Fail()
	}
}

func TestCalibrationTellsRightFromWrong(t *testing.T) {
	const generated = `data { vector[5] y; } parameters { real m; } model { m ~ normal(0, 1); y ~ normal(m, 1); }
generated quantities { array[5] real y_sim = normal_rng(rep_vector(m + %g, 5), %g); }`
	const transformed = `transformed data { real m_sim = normal_rng(0, 1); array[5] real y = normal_rng(rep_vector(m_sim + %g, 5), %g); }
parameters { real m; } model { m ~ normal(0, 1); y ~ normal(m, 1); }`
	for _, source := range []string{generated, transformed} {
		for want, c := range map[fit.RankVerdict][2]float64{fit.Calibrated: {0, 1}, fit.TooNarrow: {0, 2}, fit.TooWide: {0, 0.2}, fit.TooHigh: {0.4, 1}} {
			model := occam.Stan{Source: fmt.Sprintf(source, c[0], c[1]), Data: stan.Values{"y": stan.Reals(make([]float64, 5))}}
			s := must(must(occam.Calibration(t.Context(), nil, occam.Spec{Model: model, Seed: 1}, 0)).Run(t.Context())).Summary
			if got := s.Calibration[0].Verdict; got != want || s.Verdict.OK() != (want == fit.Calibrated) {
				t.Errorf("a simulator with shift and sd %v is %s, want %s", c, got, want)
			}
		}
	}
	s := must(must(occam.Calibration(t.Context(), data(t, "trees.csv"), occam.Spec{Formula: "volume ~ girth", Seed: 1}, 0)).Run(t.Context())).Summary
	if !s.Verdict.OK() || len(s.Calibration) != 3 {
		t.Error(s.Verdict.Problems, s.Calibration)
	}
}
