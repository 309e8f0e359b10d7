package formula

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/internal/expr"
)

// left codes what stands before the ~.
func (e *coder) left(d *Design, use Use) (err error) {
	f := e.coding.formula
	if n := f.additions["trials"]; n != nil && (use.Response || !use.NoTrials) {
		if d.Trials, err = e.checked(n, "trials are whole numbers, 0 or more", func(x float64) bool { return x >= 0 && x == math.Floor(x) }); err != nil {
			return err
		}
	}
	if !use.Response {
		return nil
	}
	for _, n := range f.responses {
		r, err := e.response(n)
		if err != nil {
			return err
		}
		d.Responses = append(d.Responses, r)
	}
	if n := f.additions["weights"]; n != nil {
		if d.Weights, err = e.checked(n, "weights cannot be negative", func(x float64) bool { return x >= 0 }); err != nil {
			return err
		}
		if e.learning && slices.Max(d.Weights) == 0 {
			return fmt.Errorf("every weight in %s is 0", describe(n))
		}
	}
	if n := f.additions["cens"]; n != nil {
		d.Censored, err = e.censoring(n)
	}
	return err
}

func (e *coder) response(n *expr.Node) (Response, error) {
	if n.Kind == expr.Name && slices.ContainsFunc(e.coding.models, func(m *model) bool {
		v, ok := m.index[n.String()]
		return ok && slices.ContainsFunc(m.terms, func(t term) bool { return slices.Contains(t, v) })
	}) {
		return Response{}, fmt.Errorf("%s is the response, so it cannot also be a predictor", n)
	}
	v, err := e.variable(n)
	switch {
	case err != nil:
		return Response{}, err
	case v.wide:
		return Response{}, fmt.Errorf("%s gives several columns where one is needed", n)
	case v.levels == nil:
		return Response{Name: v.name, Values: v.columns[0]}, nil
	}
	r := Response{Name: v.name, Values: make([]float64, len(v.index)), Levels: v.levels}
	for i, k := range v.index {
		r.Values[i] = float64(k)
	}
	return r, nil
}

// checked evaluates numbers that must obey a rule.
func (e *coder) checked(n *expr.Node, rule string, obeys func(float64) bool) ([]float64, error) {
	x, err := e.finite(n)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(x, func(x float64) bool { return !obeys(x) }); i >= 0 {
		return nil, fmt.Errorf("%s is %g at %s, but %s", describe(n), x[i], e.table.Where(i), rule)
	}
	return x, nil
}

// The spellings are those of brms, where true means right-censored.
var censorings = map[string]int8{
	"left": -1, "-1": -1,
	"none": 0, "0": 0, "false": 0, "f": 0, "no": 0, "n": 0,
	"right": 1, "1": 1, "true": 1, "t": 1, "yes": 1, "y": 1,
}

func (e *coder) censoring(n *expr.Node) ([]int8, error) {
	c, err := e.labels(n)
	if err != nil {
		return nil, err
	}
	levels, codes := c.Levels()
	censored := make([]int8, len(codes))
	for i, code := range codes {
		var ok bool
		if censored[i], ok = censorings[strings.ToLower(levels[code])]; !ok {
			return nil, fmt.Errorf("%s is %q at %s, but cens() takes none, right and left, or 0, 1 and -1", describe(n), levels[code], e.table.Where(i))
		}
	}
	return censored, nil
}
