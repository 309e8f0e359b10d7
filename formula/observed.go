package formula

import (
	"math"
	"slices"

	"github.com/occam-bayes/occam/internal/base/expr"
	"github.com/occam-bayes/occam/table"
)

// Weights returns the weight of each row of t, which needs no other column. It
// is NaN where t or the formula gives none.
func (c *Coding) Weights(t *table.Table) ([]float64, error) {
	weights, n := slices.Repeat([]float64{math.NaN()}, t.Len()), c.formula.additions["weights"]
	f := *c.formula
	f.responses, f.additions = nil, map[string]*expr.Node{"weights": n}
	alone, use := &Coding{formula: &f, saved: c.saved}, Use{Response: true}
	if n == nil || slices.ContainsFunc(alone.Columns(use), func(name string) bool { return !t.Has(name) }) {
		return weights, nil
	}
	d, err := alone.Design(t, use)
	if err != nil {
		return nil, err
	}
	for i, row := range d.Rows {
		weights[row] = d.Weights[i]
	}
	return weights, nil
}

// Labels returns the class of each row of d, which is the design of t with its
// response. It also names those that [Use.AverageUnseen] let pass.
func (c *Coding) Labels(t *table.Table, d *Design) ([]string, error) {
	classes, codes := d.Responses[0].Classes()
	labels := make([]string, len(codes))
	var cells *table.Column
	for i, code := range codes {
		if code < len(classes) {
			labels[i] = classes[code]
			continue
		}
		if cells == nil {
			e := &coder{coding: c, table: t.Subset(d.Rows), notes: new([]string)}
			var err error
			if cells, err = e.labels(c.formula.responses[0]); err != nil {
				return nil, err
			}
		}
		labels[i] = cells.Label(i)
	}
	return labels, nil
}
