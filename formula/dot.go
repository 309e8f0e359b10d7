package formula

import (
	"fmt"
	"slices"

	"github.com/occam-bayes/occam/internal/base/expr"
	"github.com/occam-bayes/occam/table"
)

// dot returns the columns that "." stands for: all but those that the formula
// gives another part, as the response, an offset, a grouping or a spanning term.
// As in R, a column stays that only enters other terms, such as log(x) or x:z.
func (c *Coding) dot(t *table.Table) ([]string, error) {
	others := c.formula.left()
	for _, f := range c.formula.together {
		others = append(others, f.left()...)
	}
	for _, s := range c.formula.sides {
		m, err := s.expand(nil)
		if err != nil {
			return nil, err
		}
		others = append(others, m.offsets...)
		for _, b := range m.bars {
			others = append(others, b.labels()...)
		}
		for _, term := range m.terms {
			n := m.variables[term[0]]
			if s.hasDot() && len(term) == 1 && n.Kind == expr.Call && (functions[n.Text].spans || specials[n.Text].spans) && len(n.Args) > 0 && n.Args[0].Kind == expr.Name {
				others = append(others, n.Args[0])
			}
		}
	}
	taken := c.columnsOf(others)
	return slices.DeleteFunc(t.Names(), func(name string) bool { return slices.Contains(taken, name) }), nil
}

func (s side) hasDot() (has bool) {
	s.node.Walk(func(n *expr.Node) { has = has || n.Is(expr.Name, ".") && !n.Quoted })
	return has
}

// ones is brms's name for an intercept that is a coefficient like the others.
const ones = "Intercept"

// hasOnes reports whether a model has the reserved Intercept as a term. Factors
// are then set against their first level, as beside any intercept.
func (c *Coding) hasOnes(m *model) bool {
	v, ok := m.index[ones]
	return ok && c.saved.Ones && slices.ContainsFunc(m.terms, func(t term) bool { return slices.Equal(t, term{v}) })
}

// reserveOnes gives Intercept its meaning, unless t has a column of that name.
func (c *Coding) reserveOnes(t *table.Table) error {
	for _, m := range c.everyModel() {
		if _, named := m.index[ones]; named && !t.Has(ones) {
			if c.saved.Ones = true; m.intercept {
				return fmt.Errorf("%s is a column of ones, and the formula has an intercept already; write 0 + %[1]s, or leave it out", ones)
			}
		}
	}
	return nil
}
