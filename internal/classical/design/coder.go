package design

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/ml/standard"
	"github.com/occam-bayes/occam/table"
)

// A Coder codes new rows as the fitted ones were. It is part of the fit file's
// format, in which an absent field means that the step was not taken.
type Coder struct {
	Coding  *formula.Coding  `json:"coding"`
	Scaler  *standard.Scaler `json:"scaler,omitempty"`
	Classes []string         `json:"classes,omitempty"`
	Cells   *Cells           `json:"cells,omitempty"`
	// Shifted says that the offset was taken off the response.
	Shifted bool `json:"shifted,omitempty"`
	// Noise is the mean of the inverse weights.
	Noise float64 `json:"noise,omitempty"`
}

// A Query is the complete rows of a table, coded for a model.
type Query struct {
	Table *table.Table
	// Rows has the table's row for each row of X, or −1 for one that has no answer.
	Rows           []int
	X              *mat.Dense
	Trials, Offset []float64
	Averaged       []int // the table's rows that were given an average effect
	Warnings       []string
}

// Code codes the rows of t. With everyRow, what the fitted rows did not show
// gets an average effect.
func (c *Coder) Code(t *table.Table, everyRow bool) (*Query, error) {
	lacking := slices.ContainsFunc(c.Coding.Columns(formula.Use{}), func(name string) bool { return !t.Has(name) })
	d, err := c.Coding.Design(t, formula.Use{NoTrials: lacking, AverageUnseen: everyRow})
	if err != nil {
		return nil, err
	}
	q := &Query{t, d.Rows, matrix(d), d.Trials, d.Offset, subset.Pick(d.Rows, d.Averaged), d.Notes}
	if c.Cells != nil {
		if !c.Cells.fits(len(d.Names)) {
			return nil, ErrShape
		}
		c.Cells.apply(q, d.Sources, everyRow)
	}
	if _, columns := q.X.Dims(); c.Scaler != nil {
		if len(c.Scaler.Mean) != columns || len(c.Scaler.SD) != columns {
			return nil, ErrShape
		}
		c.Scaler.Apply(q.X)
	}
	return q, nil
}

// ErrShape is the error of a saved model that is not of its formula's design.
var ErrShape = fmt.Errorf("%w: the parts of its model do not agree with each other, or with its formula", fit.ErrDamaged)

func (c *Cells) apply(q *Query, sources []formula.Source, everyRow bool) {
	var unknown []int
	for i, at := range q.Rows {
		switch row := q.X.RawRowView(i); {
		case c.estimable(row):
		case !everyRow:
			unknown = append(unknown, i)
		default:
			q.Averaged = append(q.Averaged, at)
			for j, source := range sources {
				if isCell(source) {
					row[j] = c.Means[j]
				}
			}
		}
	}
	q.Withhold(unknown, "the fitted rows say nothing of its combination of levels; leave out the interaction, or make it a group term of a Bayesian regression")
	q.X = narrow(q.X, c.kept())
}

// Withhold leaves some rows of X without an answer, and says why.
func (q *Query) Withhold(rows []int, why string) {
	q.Warn(rows, "has no prediction: "+why)
	for _, i := range rows {
		q.Rows[i] = -1
	}
}

// Warn says something of those of some rows of X that have an answer, by name.
func (q *Query) Warn(rows []int, what string) {
	named := slices.DeleteFunc(subset.Pick(q.Rows, rows), func(row int) bool { return row < 0 })
	if len(named) == 1 {
		q.Warnings = append(q.Warnings, q.Table.Where(named[0])+" "+what)
	} else if len(named) > 1 {
		q.Warnings = append(q.Warnings, fmt.Sprintf("%s, like %d more, %s", q.Table.Where(named[0]), len(named)-1, what))
	}
}

// Noises returns the variance of each row's noise, as a multiple of that at a
// weight of 1. A row that has no weight gets the mean of the fitted rows.
func (c *Coder) Noises(q *Query) ([]float64, error) {
	if c.Noise == 0 {
		return slices.Repeat([]float64{1}, len(q.Rows)), nil
	}
	weights, err := c.Coding.Weights(q.Table)
	if err != nil {
		return nil, err
	}
	noises, unknown := slices.Repeat([]float64{c.Noise}, len(q.Rows)), 0
	for i, row := range q.Rows {
		if row >= 0 && weights[row] > 0 {
			noises[i] = 1 / weights[row]
		} else if row >= 0 {
			unknown++
		}
	}
	if unknown > 0 {
		q.Warnings = append(q.Warnings, fmt.Sprintf("%d of the rows have no weight, so their intervals have the mean noise of the fitted rows", unknown))
	}
	return noises, nil
}
