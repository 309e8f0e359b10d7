package formula

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/internal/base/expr"
)

// left codes what stands before the ~.
func (e *coder) left(d *Design, use Use) (err error) {
	f := e.coding.formula
	if err := e.knowns(&d.Left, use); err != nil || !use.Response {
		return err
	}
	for _, n := range f.responses {
		r, err := e.response(n)
		if err == nil {
			err = e.countClasses(&r)
		}
		if err != nil {
			return err
		}
		d.Responses = append(d.Responses, r)
		if e.learning && len(e.coding.models) > 0 && slices.ContainsFunc(e.coding.models[0].bars, func(b bar) bool { return b.specific }) {
			labels, _ := r.Classes()
			e.classes = len(labels)
		}
	}
	if d.Weights, err = e.weights(); err != nil {
		return err
	}
	if n := f.additions["cens"]; n != nil {
		if d.Censored, err = e.censoring(n); err == nil {
			d.End, err = e.intervals(d)
		}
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
		r := Response{Name: v.name, Values: v.columns[0], Ordered: true}
		if n.Kind == expr.Name {
			r.written, _ = e.table.Column(n.Text) // nil for a constant
		}
		return r, nil
	}
	r := Response{Name: v.name, Values: make([]float64, len(v.index)), Levels: v.levels, Ordered: v.ordered || numbered(v.levels)}
	for i, k := range v.index {
		r.Values[i] = float64(k)
	}
	return r, nil
}

// weights returns each row's weight, or nil if the formula gives none.
func (e *coder) weights() ([]float64, error) {
	f := e.coding.formula
	n := f.additions["weights"]
	if n == nil {
		return nil, nil
	}
	w, err := e.checked(n, "weights cannot be negative", func(x float64) bool { return x >= 0 })
	switch {
	case err != nil:
		return nil, err
	case e.learning && slices.Max(w) == 0:
		return nil, fmt.Errorf("every weight in %s is 0", describe(n))
	case f.scale == nil || !*f.scale:
		return w, nil
	}
	kept, err := e.recallNumbers(f.weighting.String(), 1, func() ([]float64, error) { return []float64{mean(w)}, nil })
	if err != nil {
		return nil, err
	}
	return floats.ScaleTo(make([]float64, len(w)), 1/kept[0], w), nil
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

// numbered reports whether labels are ascending numbers, or false and true.
func numbered(labels []string) bool {
	last := math.Inf(-1)
	for _, label := range labels {
		x, err := strconv.ParseFloat(label, 64)
		if err != nil || x <= last {
			return slices.Equal(labels, []string{"FALSE", "TRUE"})
		}
		last = x
	}
	return true
}
