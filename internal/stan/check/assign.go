package check

import (
	"github.com/occam-bayes/occam/internal/stan/syntax"
	"github.com/occam-bayes/occam/internal/stan/value"
)

func (c *checker) assign(s *syntax.Assign) Stmt {
	a := &Assign{Span: s.Span, Target: c.expr(s.Target)}
	written := c.targets(a.Target, nil)
	c.reads = map[int]bool{}
	a.Value = c.expr(s.Value)
	for _, v := range written {
		a.Aliased = a.Aliased || c.reads[v.Slot]
	}
	if s.Op != syntax.Equals {
		a.Value = c.operator(s.Span, s.Op, binaries[s.Op], a.Target, a.Value)
	}
	a.Value = c.assignable(a.Value, a.Target.Info().Type, s.Target.Where().Text())
	return a
}

// targets appends the variables that assigning to e changes.
func (c *checker) targets(e Expr, written []*Var) []*Var {
	switch e := e.(type) {
	case *Var:
		if v := c.visible[e.Name]; v.fixed != "" {
			c.fail(e, "cannot assign to %s, which %s", e.Name, v.fixed)
		} else if v.block != c.block {
			c.fail(e, "cannot assign to %s here, since it belongs to the %s block", e.Name, v.block)
		}
		return append(written, e)
	case *Indexed:
		// Old Stan read x[2:3][1] on the left as x[2:3, 1], and on the right as x[2].
		if inner, ok := e.X.(*Indexed); ok && !inner.Single {
			c.fail(e, "what is assigned to cannot be indexed again after a range or a list of indexes; use one pair of brackets, as in x[2:3, 1]")
		}
		return c.partTargets(e.X, written)
	case *Projection:
		return c.partTargets(e.X, written)
	case *List:
		if e.Type.Is(value.Tuple) {
			for _, item := range e.Items {
				written = c.targets(item, written)
			}
			return written
		}
	}
	c.fail(e, "only a variable, or a part of one, can be assigned to")
	return nil
}

// partTargets is targets for a value of which only a part is assigned.
func (c *checker) partTargets(whole Expr, written []*Var) []*Var {
	if _, ok := whole.(*List); ok {
		c.fail(whole, "only a variable, or a part of one, can be assigned to")
	}
	return c.targets(whole, written)
}

// assignable promotes x to the type of what it is assigned to.
func (c *checker) assignable(x Expr, to value.Type, what string) Expr {
	got := x.Info().Type
	if _, ok := got.Promotions(to); !ok {
		c.fail(x, "%s is %s, but this is %s%s", what, to, got, conversion(got, to))
	}
	return promote(x, to)
}

// conversion says how to turn one type into another, for the common slips.
func conversion(got, want value.Type) string {
	switch {
	case got.Is(value.Vector) && want.Is(value.RowVector), got.Is(value.RowVector) && want.Is(value.Vector):
		return "; transpose it with '"
	case got.Dims == 1 && got.Kind <= value.Real && (want.Is(value.Vector) || want.Is(value.RowVector)):
		return "; convert it with to_" + want.String()
	case got.Dims == 0 && got.Kind.Rank() == 1 && want.Equal(value.Real.Array(1)):
		return "; convert it with to_array_1d"
	case got.IsScalar() && want.Dims == 0 && want.Kind >= value.Vector && want.Kind <= value.Matrix:
		return "; fill it with rep_" + want.String()
	}
	return ""
}
