package classical

import (
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/table"
)

// columns declares what a prediction holds, which is the same whether or not any
// row can be predicted.
type columns struct {
	value, label bool
	interval     bool     // the sd and quantiles, and any replicates that are asked for
	classes      []string // each with its probability
	extra        []string
}

// outputColumns are those of [query.outputs].
func outputColumns[M any](_ *M, q query) columns {
	return columns{value: q.Classes == nil, label: q.Classes != nil, classes: q.Classes}
}

// intervalColumns are those of [query.interval].
func intervalColumns[M any](*M, query) columns { return columns{value: true, interval: true} }

// empty returns the prediction of no rows.
func (c columns) empty(replicates int) *fit.Prediction {
	none := []float64{}
	p := &fit.Prediction{Classes: c.classes}
	if c.value {
		p.Value = none
	}
	if c.label {
		p.Label = []string{}
	}
	if c.interval {
		p.SD, p.Q5, p.Q50, p.Q95 = none, none, none, none
		for range replicates {
			p.Replicates = append(p.Replicates, none)
		}
	}
	for range c.classes {
		p.Probabilities = append(p.Probabilities, none)
	}
	for _, name := range c.extra {
		p.Extra = append(p.Extra, table.Numbers(name, none))
	}
	return p
}
