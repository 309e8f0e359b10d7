package report

import (
	"math"
	"slices"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/table"
)

// An outcome is some rows of a table, with all that stands before the formula's ~.
type outcome struct {
	*formula.Design
	coding *formula.Coding
	table  *table.Table
	y      []float64 // a class is its index
}

func outcomeOf(f *fit.Fit, t *table.Table) (o outcome, err error) {
	if err = o.code(f, t, formula.Use{Response: true}); err != nil {
		return o, err
	} else if len(o.Responses) != 1 && f.Data.Task != fit.Classification || len(o.Responses) == 0 || len(o.Rows) == 0 {
		return o, unsuited("it has no single response")
	}
	o.table, o.y = t.Subset(o.Rows), o.Responses[0].Values
	return o, nil
}

func (o *outcome) code(f *fit.Fit, t *table.Table, use formula.Use) (err error) {
	var state struct {
		Coding *formula.Coding `json:"coding"`
	}
	if err := fitting.ReadState(f, &state, &state.Coding); err != nil {
		return err
	}
	o.coding = state.Coding
	o.Design, err = o.coding.Design(t, use)
	return err
}

// wide reports whether the response has a column for each class.
func (o outcome) wide() bool { return len(o.Responses) > 1 }

func (o outcome) weight(i int) float64 {
	if o.Weights == nil {
		return 1
	}
	return o.Weights[i]
}

func (o outcome) trials(i int) float64 {
	if o.Trials == nil {
		return 1
	}
	return o.Trials[i]
}

// simulated is an outcome with its predictions.
type simulated struct {
	outcome
	*fit.Prediction
}

const outcomeRows = 2000

// simulate predicts the fitted rows, or some of very many.
func (s *subject) simulate() (out simulated, err error) {
	if err := s.usable(fit.Regression, fit.Classification); err != nil {
		return out, err
	}
	if s.Data.Observed == nil {
		return out, unsuited("it has no response")
	}
	rows := s.whole.Data.Sample
	chosen := seeded.Rand(0, 0).Perm(rows.Len())[:min(rows.Len(), outcomeRows, max(20, s.affordable()))]
	slices.Sort(chosen)
	observed := pick(s.whole.Data.Observed, chosen)
	if rows = rows.Subset(chosen); len(s.Data.Outcome) > 0 || s.Data.Censored {
		out.outcome, err = outcomeOf(s.Fit, rows)
	} else { // as in format 1, which kept the response only as it was modelled
		out.table = rows
		out.y, _ = observed.Numbers()
		err = out.code(s.Fit, rows, formula.Use{})
	}
	if err != nil {
		return out, err
	}
	if out.Prediction, err = s.Predict(s.ctx, out.table, fit.PredictSettings{Replicates: replicates}); err != nil || out.Classes == nil || out.wide() {
		return out, err
	}
	out.y = make([]float64, observed.Len())
	for i := range out.y {
		if out.y[i] = float64(slices.Index(out.Classes, observed.Label(i))); out.y[i] < 0 {
			return out, unsuited("its classes are not labelled as its response is")
		}
	}
	return out, nil
}

// factors returns the table's columns that label groups, and then those that predict,
// if they have from two to so many values.
func (s *subject) factors(t *table.Table, most int) (columns []*table.Column) {
	names := slices.Concat(s.Data.Groups, slices.DeleteFunc(slices.Clone(s.Data.Inputs), func(name string) bool { return slices.Contains(s.Data.Groups, name) }))
	for _, name := range names {
		if c, err := t.Column(name); err == nil {
			if levels, _ := c.Levels(); len(levels) > 1 && len(levels) <= most && (len(levels) <= 5 || continuous(c) == nil || slices.Contains(s.Data.Groups, name)) {
				columns = append(columns, c)
			}
		}
	}
	return columns
}

// byLevel returns a column's labels, and the rows of each.
func byLevel(c *table.Column) (levels []string, rows [][]int) {
	levels, codes := c.Levels()
	rows = make([][]int, len(levels))
	for i, code := range codes {
		if code >= 0 {
			rows[code] = append(rows[code], i)
		}
	}
	return levels, rows
}

// average returns the weighted mean of value over some rows.
func (o outcome) average(rows []int, value func(i int) float64) float64 {
	var sum, total float64
	for _, i := range rows {
		if x := value(i); !math.IsNaN(x) {
			sum, total = sum+o.weight(i)*x, total+o.weight(i)
		}
	}
	return sum / total
}

func (o outcome) all() []int { return subset.Sequence(len(o.y)) }
