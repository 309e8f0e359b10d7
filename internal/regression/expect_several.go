package regression

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/posterior"
	"github.com/occam-bayes/occam/table"
)

// Inputs implements [fitting.Expecter].
func (s Several) Inputs() (all []formula.Input, _ error) {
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
// cells, even where another response is among them. Survival is of the censored responses, or if
// there are none, of those that are continuous.
func (s Several) Expect(q fitting.Query) (*fitting.Expectation, error) {
	all := &fitting.Expectation{Probability: true}
	var each []*fitting.Expectation
	var quantities, responses []string
	asked := s.Responses
	if q.Survival {
		asked = s.times()
	}
	for _, p := range asked {
		e, err := p.expect(q, s.filler(q.Draws))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", p.Response, err)
		}
		for _, o := range e.Outcomes {
			all.Outcomes = append(all.Outcomes, fitting.Outcome{Response: cmp.Or(e.Response, p.Response), Class: o.Class})
		}
		all.Warnings = appendNew(all.Warnings, e.Warnings...)
		all.Probability, all.Weighted = all.Probability && e.Probability, all.Weighted || e.Weighted
		each, quantities, responses = append(each, e), append(quantities, e.Quantity), append(responses, e.Response)
	}
	if q.Survival {
		all.Response = strings.Join(responses, " or ")
	}
	all.Quantity = strings.Join(quantities, " and the ")
	all.Sum = func(ctx context.Context, t *table.Table, weights, times []float64) (sums [][]float64, _ error) {
		for _, e := range each {
			some, err := e.Sum(ctx, t, weights, times)
			if err != nil {
				return nil, err
			}
			sums, all.Warnings = append(sums, some...), appendNew(all.Warnings, e.Warnings...)
		}
		return sums, nil
	}
	return all, nil
}

// times returns the responses that survival is asked of.
func (s Several) times() []Predictor {
	for _, lacks := range []func(Predictor) bool{
		func(p Predictor) bool { return !p.Coding.Formula().Has(formula.Censoring) || p.family.IsDiscrete() },
		func(p Predictor) bool { return !p.family.Tails || p.family.IsDiscrete() },
	} {
		if some := slices.DeleteFunc(slices.Clone(s.Responses), lacks); len(some) > 0 {
			return some
		}
	}
	return s.Responses // the first of which says why it has none
}

// Fill implements [fitting.Filler]. A gap is marked by its position among the variables.
func (s Several) Fill(d *posterior.Draws, t *table.Table) (*table.Table, error) {
	for k, g := range s.gaps {
		if g == nil || !t.Has(g.Column) {
			continue
		}
		column, _ := t.Column(g.Column)
		x, err := column.Numbers()
		if err == nil {
			g, t, err = g.filled(t, x)
		}
		if err != nil {
			return nil, err
		}
		isGap := func(v density.Variable) bool { return strings.HasPrefix(v.Name, s.Responses[k].name("imputed")+"[") }
		next, marks := slices.IndexFunc(d.Variables, isGap), make([]float64, len(x))
		for i, missing := range g.missing {
			if !missing {
				continue
			} else if next < 1 || next >= len(d.Variables) || !isGap(d.Variables[next]) {
				return nil, fitting.ErrOtherData
			}
			marks[i], next = float64(next), next+1
		}
		if next > 0 && next < len(d.Variables) && isGap(d.Variables[next]) {
			return nil, fitting.ErrOtherData
		}
		if t, err = table.New(append(slices.Clone(t.Columns()), table.Numbers(fitting.GapsOf(g.Column), marks))...); err != nil {
			return nil, err
		}
	}
	return t, nil
}

// marks returns those that [Several.Fill] gave a table, or nil.
func (g *gaps) marks(t *table.Table) (marks []float64) {
	if g != nil && t.Has(fitting.GapsOf(g.Column)) {
		column, _ := t.Column(fitting.GapsOf(g.Column))
		marks, _ = column.Numbers()
	}
	return marks
}

// filler returns what makes a cursor of some draws read the gaps that [Several.Fill] marked.
func (s Several) filler(d *posterior.Draws) func(*cursor, *table.Table, []int) {
	return func(c *cursor, t *table.Table, which []int) {
		truths := make([]truth, len(s.gaps))
		for k, g := range s.gaps {
			marks := g.marks(t)
			truths[k] = func(row int) []float64 {
				if marks == nil || marks[row] == 0 {
					return nil
				}
				return subset.Pick(d.Column(int(marks[row])), which)
			}
		}
		c.impute(s.gaps, truths)
	}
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
