package fitting

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/table"
)

// Observe describes the rows of t that a design was learnt from.
func Observe(t *table.Table, coding *formula.Coding, d *formula.Design, task fit.Task) (*fit.Data, error) {
	data := &fit.Data{Task: task, Censored: d.Censored != nil, Inputs: coding.Columns(formula.Use{NoTrials: true})}
	data.Groups = without(data.Inputs, coding.Columns(formula.Use{NoGroups: true, NoTrials: true}))
	var response *table.Column
	if len(d.Responses) > 0 {
		r := d.Responses[0]
		data.MeasureHash = Measure(r.Values, d.Weights, d.Censored)
		if response = table.Numbers(r.Name, r.Values); r.Levels != nil {
			labels := make([]string, len(r.Values))
			for i, code := range r.Values {
				labels[i] = r.Levels[int(code)]
			}
			response = table.Strings(r.Name, labels)
		}
	}
	censored := make([]float64, len(d.Censored))
	for i, side := range d.Censored {
		censored[i] = float64(side)
	}
	qualifiers := [][]float64{d.Trials, d.Weights, censored, d.End}
	for k := 1; k < len(d.Responses) && task == fit.Classification; k++ { // a column for each class
		qualifiers = append(qualifiers, d.Responses[k].Values)
	}
	qualify(data, qualifiers...)
	predictors := coding.Columns(formula.Use{})
	data.Outcome = without(coding.Columns(formula.Use{Response: response != nil}), predictors)
	return data, Describe(data, t, d.Rows, response, slices.Concat(predictors, data.Outcome)...)
}

// without returns the names that are not among some others.
func without(names, others []string) (rest []string) {
	skip := make(map[string]bool, len(others))
	for _, name := range others {
		skip[name] = true
	}
	for _, name := range names {
		if !skip[name] {
			rest = append(rest, name)
		}
	}
	return rest
}

// ReadState decodes a fit's state, which holds a coding.
func ReadState[T any](f *fit.Fit, state *T, coding **formula.Coding) error {
	if err := json.Unmarshal(f.State, state); err != nil {
		return fmt.Errorf("%w: its model is unreadable: %w", fit.ErrDamaged, err)
	}
	if *coding == nil {
		return fmt.Errorf("%w: it lacks its formula", fit.ErrDamaged)
	}
	return nil
}

// SetMetric records a figure in a fit's summary.
func SetMetric(f *fit.Fit, name string, value float64) {
	if f.Summary.Metrics == nil {
		f.Summary.Metrics = map[string]fit.Number{}
	}
	f.Summary.Metrics[name] = fit.Number(value)
}

// Warn adds a warning to a fit's summary.
func Warn(f *fit.Fit, format string, args ...any) {
	f.Summary.Warnings = append(f.Summary.Warnings, fmt.Sprintf(format, args...))
}

// Note adds a note to a fit's summary.
func Note(f *fit.Fit, format string, args ...any) {
	f.Summary.Notes = append(f.Summary.Notes, fmt.Sprintf(format, args...))
}

// Likeliest returns each row's most probable class, or "" where none is known.
func Likeliest(classes []string, probabilities [][]float64) []string {
	if len(probabilities) == 0 {
		return nil
	}
	labels := make([]string, len(probabilities[0]))
	for i := range labels {
		best := -1.0
		for c, p := range probabilities {
			if p[i] > best {
				labels[i], best = classes[c], p[i]
			}
		}
	}
	return labels
}
