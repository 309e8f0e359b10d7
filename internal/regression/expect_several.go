package regression

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/table"
)

// Inputs implements [fitting.Expecter].
func (s Several) Inputs() (all []formula.Input, _ error) {
	if slices.ContainsFunc(s.gaps, func(g *gaps) bool { return g != nil }) {
		return nil, errors.New("means and effects cannot serve a model with mi(); use occam predict")
	}
	for _, p := range s.Responses {
		for _, in := range p.Coding.Inputs() {
			at := slices.IndexFunc(all, func(other formula.Input) bool { return other.Name == in.Name })
			if at < 0 {
				all = append(all, in)
				continue
			}
			to := &all[at]
			if to.Levels == nil {
				to.Levels = in.Levels
			}
			to.Steps, to.Predicts = to.Steps || in.Steps, to.Predicts || in.Predicts
			to.Pole, to.Groups, to.InGroups = to.Pole || in.Pole, to.Groups || in.Groups, to.InGroups && in.InGroups
		}
	}
	return all, nil
}

// Expect implements [fitting.Expecter]. Each response is expected from the rows' own
// cells, even where another response is among them.
func (s Several) Expect(q fitting.Query) (*fitting.Expectation, error) {
	if q.Survival {
		return nil, errors.New("survival is of one response, and this fit has several; fit the time alone")
	}
	all := &fitting.Expectation{Probability: true}
	var each []*fitting.Expectation
	var quantities []string
	for _, p := range s.Responses {
		e, err := p.Expect(q)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", p.Response, err)
		}
		for _, o := range e.Outcomes {
			all.Outcomes = append(all.Outcomes, fitting.Outcome{Response: cmp.Or(e.Response, p.Response), Class: o.Class})
		}
		all.Probability, all.Weighted = all.Probability && e.Probability, all.Weighted || e.Weighted
		each, quantities = append(each, e), append(quantities, e.Quantity)
	}
	all.Quantity = strings.Join(quantities, " and the ")
	all.Sum = func(ctx context.Context, t *table.Table, weights, _ []float64) (sums [][]float64, _ error) {
		for _, e := range each {
			some, err := e.Sum(ctx, t, weights, nil)
			if err != nil {
				return nil, err
			}
			sums, all.Warnings = append(sums, some...), appendNew(all.Warnings, e.Warnings...)
		}
		return sums, nil
	}
	return all, nil
}

// Ratios implements [fitting.Ratioer], for the responses that have any.
func (s Several) Ratios() (all []fitting.Ratios, err error) {
	for _, p := range s.Responses {
		some, refusal := p.Ratios()
		all, err = append(all, some...), cmp.Or(err, refusal)
	}
	if all == nil {
		return nil, err
	}
	return all, nil
}
