package crossval

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/learn"
	"github.com/occam-bayes/occam/internal/render"
)

// Conclude returns the scores of all the folds together, and of each.
func (p *Plan) Conclude(scores []Score) (*fit.Fit, error) {
	f := &fit.Fit{Summary: fit.Summary{Kind: fit.CrossValidation, Metrics: map[string]fit.Number{}, Warnings: slices.Clone(p.notes),
		Title: fmt.Sprintf("%s, cross-validated in %d folds (%s)", scores[0].Title, len(scores), p.scheme)}}
	s := &f.Summary
	var all Score
	var each []map[string]float64
	baselines, failed := map[string]float64{}, 0
	for i, fold := range scores {
		all.add(fold)
		each = append(each, p.measure(fold))
		for name, x := range fold.baselines() {
			baselines[name] += x * float64(fold.Rows)
		}
		if len(fold.Problems) > 0 {
			if failed++; failed <= 3 {
				s.Fail(fmt.Sprintf("the fit for fold %d failed its checks: %s", i+1, fold.Problems[0]))
			}
		}
	}
	if failed > 3 {
		s.Fail(fmt.Sprintf("so did %s", render.Count(failed-3, "other fit")))
	}
	total := p.measure(all)
	for name, sum := range baselines {
		total[name] = sum / float64(all.Rows)
	}
	byFold := fit.Table{Name: "folds", Title: "Each fold", Columns: []string{"rows"}}
	for i, fold := range scores {
		byFold.Rows, byFold.Cells = append(byFold.Rows, strconv.Itoa(i+1)), append(byFold.Cells, []fit.Number{fit.Number(fold.Rows)})
	}
	for _, name := range []string{"rmse", "mae", "accuracy", "log_loss", "auc", "log_density", "rms_distance"} {
		if _, ok := total[name]; !ok {
			continue
		}
		values := make([]float64, len(each))
		for i, m := range each {
			values[i], byFold.Cells[i] = m[name], append(byFold.Cells[i], fit.Number(m[name]))
		}
		mean, sd := stat.MeanStdDev(values, nil)
		if byFold.Columns = append(byFold.Columns, name); len(byFold.Columns) == 2 {
			total[name+"_se"] = sd / math.Sqrt(float64(len(values)))
		}
		// The scores of different fits do not rank together, so pooling them biases the AUC.
		if name == "auc" && !math.IsNaN(mean) {
			total[name] = mean
		}
	}
	for name, x := range total {
		s.Metrics[name] = fit.Number(x)
	}
	if s.Rows, s.Tables = all.Rows, []fit.Table{byFold}; all.Labels != nil {
		s.Tables = append(s.Tables, p.confusion(all))
		s.Notes = append(s.Notes, p.averaging())
	}
	if all.Skipped > 0 {
		s.Warnings = append(s.Warnings, fmt.Sprintf("%s could not be scored, as the fit had never seen one of their levels; merge rare levels, or make them a group term", render.Count(all.Skipped, "row")))
	}
	if all.Observed != nil {
		total["baseline_rmse"] = math.Sqrt(learn.MSE(all.Observed, all.Baseline))
		s.Metrics["baseline_rmse"] = fit.Number(total["baseline_rmse"])
	}
	if all.Observed != nil || all.Labels != nil {
		s.Notes = append(s.Notes, "a baseline ignores the predictors: it is the fitted rows' mean, or their share of each class")
	}
	return f, nil
}

func (s *Score) add(t Score) {
	s.Rows, s.Skipped = s.Rows+t.Rows, s.Skipped+t.Skipped
	s.Labels, s.Guesses = append(s.Labels, t.Labels...), append(s.Guesses, t.Guesses...)
	from := t.numbers()
	for i, to := range s.numbers() {
		*to = append(*to, *from[i]...)
	}
}

func (s *Score) numbers() []*[]float64 {
	return []*[]float64{&s.Observed, &s.Predicted, &s.Q5, &s.Q95, &s.Baseline, &s.Probabilities, &s.Decisions, &s.LogDensity, &s.Distance}
}

// baselines scores the guess that every row is of the commonest class.
func (s *Score) baselines() map[string]float64 {
	if s.Labels == nil {
		return nil
	}
	rates, commonest, right := mat.NewDense(s.Rows, len(s.Rates), slices.Repeat(s.Rates, s.Rows)), floats.MaxIdx(s.Rates), 0.0
	for _, label := range s.Labels {
		if label == commonest {
			right++
		}
	}
	return map[string]float64{"baseline_accuracy": right / float64(s.Rows), "baseline_log_loss": learn.LogLoss(s.Labels, rates)}
}

func (p *Plan) measure(s Score) map[string]float64 {
	m, n := map[string]float64{}, float64(s.Rows)
	if s.Observed != nil {
		m["rmse"], m["mae"] = math.Sqrt(learn.MSE(s.Observed, s.Predicted)), floats.Distance(s.Observed, s.Predicted, 1)/n
		m["r2"] = learn.R2(s.Observed, s.Predicted)
	}
	if len(s.Q5) == s.Rows && s.Observed != nil {
		inside := 0.0
		for i, y := range s.Observed {
			if s.Q5[i] <= y && y <= s.Q95[i] {
				inside++
			}
		}
		m["coverage_90"] = inside / n
	}
	if s.Labels != nil {
		p.measureClasses(m, s)
	}
	if s.LogDensity != nil {
		m["log_density"] = stat.Mean(s.LogDensity, nil)
	}
	if s.Distance != nil {
		m["rms_distance"] = floats.Norm(s.Distance, 2) / math.Sqrt(n)
	}
	return m
}

func (p *Plan) measureClasses(m map[string]float64, s Score) {
	k := len(p.classes)
	confusion := learn.NewConfusion(s.Labels, s.Guesses, k)
	m["accuracy"] = confusion.Accuracy()
	var probabilities *mat.Dense
	if s.Probabilities != nil {
		probabilities = mat.NewDense(s.Rows, k, s.Probabilities)
		m["log_loss"] = learn.LogLoss(s.Labels, probabilities)
	}
	scored := learn.Sequence(k)
	if k == 2 {
		scored = scored[1:]
	}
	for _, c := range scored {
		precision, recall, f1 := confusion.Rates(c)
		if math.IsNaN(precision) { // never predicted, which scikit-learn also counts as 0
			precision = 0
		}
		own := map[string]float64{"precision": precision, "recall": recall, "f1": f1}
		if probabilities != nil {
			own["auc"] = learn.AUC(s.Labels, c, mat.Col(nil, c, probabilities))
		} else if k == 2 && s.Decisions != nil {
			own["auc"] = learn.AUC(s.Labels, c, s.Decisions)
		}
		for name, x := range own {
			m[name] += x / float64(len(scored))
		}
	}
}

func (p *Plan) averaging() string {
	if len(p.classes) == 2 {
		return fmt.Sprintf("precision and recall are of the class %q", p.classes[1])
	}
	return "precision, recall and auc are means over the classes"
}

func (p *Plan) confusion(s Score) fit.Table {
	t := fit.Table{Name: fit.Confusion, Title: "True class (row) by predicted class", Rows: p.classes, Columns: p.classes}
	counts := learn.NewConfusion(s.Labels, s.Guesses, len(p.classes)).Dense()
	for i := range p.classes {
		t.Cells = append(t.Cells, fit.Numbers(counts.RawRowView(i)))
	}
	return t
}
