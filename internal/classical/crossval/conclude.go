package crossval

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/spell"
)

// Conclude returns the scores of all the folds together, and of each.
func (p *Plan) Conclude(scores []Score) (*fit.Fit, error) {
	for i, fold := range scores {
		if fold.Classes != nil && len(fold.Classes) != len(p.classes) || (fold.Labels == nil) != (scores[0].Labels == nil) {
			return nil, fmt.Errorf("fold %d takes the response otherwise than the whole table does; if it holds classes, write it as factor(y)", i+1)
		}
	}
	f := summarise(scores, p.notes, "the fitted")
	s := &f.Summary
	s.Title = fmt.Sprintf("%s, cross-validated in %d folds (%s)", scores[0].Title, len(scores), p.scheme)
	byFold, failed := fit.Table{Name: "folds", Title: "Each fold", Columns: []string{"rows"}}, 0
	var each []map[string]float64
	for i, fold := range scores {
		each = append(each, measure([]Score{fold}))
		byFold.Rows, byFold.Cells = append(byFold.Rows, strconv.Itoa(i+1)), append(byFold.Cells, []fit.Number{fit.Number(fold.Rows)})
		if len(fold.Problems) > 0 {
			if failed++; failed <= 3 {
				s.Fail(fmt.Sprintf("the fit for fold %d failed its checks: %s", i+1, fold.Problems[0]))
			}
		}
		if fold.Unusable != "" && s.Verdict.Unusable == "" {
			s.Verdict.Unusable = fmt.Sprintf("in fold %d, %s", i+1, fold.Unusable)
		}
	}
	if failed > 3 {
		s.Fail(fmt.Sprintf("so did %s", spell.Count(failed-3, "other fit")))
	}
	for _, name := range []string{"rmse", "mae", "accuracy", "log_loss", "auc", "log_density", "rms_distance"} {
		if _, ok := s.Metrics[name]; !ok {
			continue
		}
		values := make([]float64, len(each))
		for i, m := range each {
			values[i], byFold.Cells[i] = m[name], append(byFold.Cells[i], fit.Number(m[name]))
		}
		if byFold.Columns = append(byFold.Columns, name); len(byFold.Columns) == 2 {
			s.Metrics[name+"_se"] = fit.Number(stat.StdDev(values, nil) / math.Sqrt(float64(len(values))))
		}
	}
	s.Tables = slices.Insert(s.Tables, 0, byFold)
	return f, nil
}

// summarise returns the scores of some parts together. The baselines are of
// "these" or "the fitted" rows.
func summarise(parts []Score, warnings []string, baseline string) *fit.Fit {
	f := &fit.Fit{Summary: fit.Summary{Kind: fit.CrossValidation, Metrics: map[string]fit.Number{}, Warnings: append([]string{}, warnings...)}}
	s, all := &f.Summary, pool(parts)
	for name, x := range measure(parts) {
		s.Metrics[name] = fit.Number(x)
	}
	if s.Rows = all.Rows; all.Labels != nil {
		s.Tables = append(s.Tables, all.confusionTable())
		s.Notes = append(s.Notes, all.averaging())
	}
	if all.Observed != nil || all.Labels != nil {
		s.Notes = append(s.Notes, fmt.Sprintf("a baseline ignores the predictors: it is %s rows' mean, or their share of each class", baseline))
	}
	if all.Weights != nil {
		s.Notes = append(s.Notes, "each row counts by its weight")
	}
	if all.Averaged > 0 {
		s.Metrics["unseen_level_rows"] = fit.Number(all.Averaged)
		s.Warnings = append(s.Warnings, fmt.Sprintf("in %s the fit had never seen a level, which was given the average effect", spell.Count(all.Averaged, "row")))
	}
	if classes, rows := unseen(parts); rows > 0 {
		s.Warnings = append(s.Warnings, fmt.Sprintf("in %s the fit had never seen the true class (%s), which counts as a miss in the accuracy and the log loss", spell.Count(rows, "row"), spell.List(classes)))
	}
	return f
}

// unseen returns the classes that a fit met without knowing them, and in how many rows.
func unseen(parts []Score) (classes []string, rows int) {
	for _, s := range parts {
		for _, label := range s.Labels {
			if !s.Seen[label] {
				classes, rows = append(classes, s.Classes[label]), rows+1
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(classes))), rows
}

func (s *Score) averaging() string {
	if len(s.Classes) == 2 {
		return fmt.Sprintf("precision and recall are of the class %q", s.Classes[1])
	}
	return "precision, recall and auc are means over the classes"
}

func (s *Score) confusionTable() fit.Table {
	t := fit.Table{Name: fit.Confusion, Title: "True class (row) by predicted class", Rows: s.Classes, Columns: s.Classes}
	for _, row := range s.confusion() {
		t.Cells = append(t.Cells, fit.Numbers(row))
	}
	return t
}
