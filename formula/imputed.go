package formula

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/base/expr"
	"github.com/occam-bayes/occam/table"
)

// mi(w) is the column w, in whose gaps a model has put stand-ins. X is linear in
// it, so the model can correct for the true values.
func init() {
	functions["mi"] = function{parameters: "x", apply: func(e *coder, n *expr.Node, args []*expr.Node) (value, error) {
		if e.learning && (args[0].Kind != expr.Name || !slices.Contains(e.coding.formula.imputed, args[0].Text)) {
			return value{}, fmt.Errorf("%s needs a Bayesian formula for its column, as in 'y ~ %[1]s; %s | mi() ~ x'", n, args[0])
		}
		return e.eval(args[0])
	}}
}

// An Imputed is a column that a predictor has as mi(w).
type Imputed struct {
	Column string
	Slopes *mat.Dense // how each cell of X changes with it; nil if there are no rows
}

func isImputed(n *expr.Node) bool { return n.Is(expr.Call, "mi") && len(n.Args) == 1 }

// checkImputed refuses a use of an imputed column that X would not be linear in.
func (f *Formula) checkImputed() error {
	others := f.left()[min(len(f.responses), 1):]
	if len(f.responses) > 0 && f.responses[0].Kind != expr.Name {
		others = f.left()
	}
	for _, s := range f.sides {
		m, _ := s.expand(nil) // it has parsed
		bare := *m
		bare.terms = nil
		others = append(others, bare.inputs(true)...)
		for _, t := range m.terms {
			count := 0
			for _, v := range t {
				if n := m.variables[v]; !isImputed(n) {
					others = append(others, n)
				} else if count++; count > 1 {
					return fmt.Errorf("%s multiplies another mi(), and a term may have only one", n)
				} else if slices.ContainsFunc(t, func(u int) bool { _, is := specialOf(m.variables[u]); return is }) {
					return fmt.Errorf("%s cannot be multiplied by mo() or me()", n)
				}
			}
		}
	}
	for _, name := range f.imputed {
		if i := slices.IndexFunc(others, func(n *expr.Node) bool { return mentions(n, name) }); i >= 0 {
			return fmt.Errorf("%s is imputed, so it cannot be used as %s; write mi(%[1]s), as a term or in an interaction, outside group terms", expr.Backtick(name), others[i])
		}
	}
	return nil
}

// imputed returns the columns that a model has under mi().
func (e *coder) imputed(m *model) (all []Imputed, _ error) {
	for v, n := range m.variables {
		if !isImputed(n) || !slices.ContainsFunc(m.terms, func(t term) bool { return slices.Contains(t, v) }) {
			continue
		}
		var at [2]Predictor
		for x := range at {
			held := &coder{coding: e.coding, notes: new([]string), averageUnseen: e.averageUnseen, table: e.table.Map(func(c *table.Column) *table.Column {
				if c.Name() != n.Args[0].Text {
					return c
				}
				return table.Numbers(c.Name(), e.repeat(float64(x)))
			})}
			var err error
			if at[x], err = held.predictor(m, false); err != nil {
				return nil, err
			}
		}
		if at[1].X != nil {
			at[1].X.Sub(at[1].X, at[0].X)
		}
		all = append(all, Imputed{n.Args[0].Text, at[1].X})
	}
	return all, nil
}

// WithoutGaps returns t with zeros where the formula imputes, so that it keeps the rows that its model does.
func (f *Formula) WithoutGaps(t *table.Table) *table.Table {
	return t.Map(func(c *table.Column) *table.Column {
		if !slices.Contains(f.imputed, c.Name()) {
			return c
		}
		x, err := c.Numbers()
		if err != nil {
			return c // its model says why it cannot be imputed
		}
		x = slices.Clone(x)
		for i := range x {
			if c.Missing(i) {
				x[i] = 0
			}
		}
		return table.Numbers(c.Name(), x)
	})
}

// unanswered counts the rows that lack the only response, if mi() says that they are meant to.
func (c *Coding) unanswered(t *table.Table) int {
	if !c.formula.Has(Gaps) {
		return 0
	}
	rows, _, _ := c.complete(t, c.formula.responses, true) // it has found the same columns before
	return t.Len() - len(rows)
}
