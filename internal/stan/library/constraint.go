package library

import (
	"fmt"
	"math"
	"slices"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/stan/value"
)

// A Constraint is what a declaration says of a variable's values. Its methods
// take the whole variable, array dimensions included, and order unconstrained
// values as CmdStan does. The zero value constrains nothing.
type Constraint struct {
	// Type is the declared type's name, such as "vector" or "simplex".
	Type string
	// Each of these is nil, a scalar, or a container that the variable's sizes end in.
	Lower, Upper, Offset, Multiplier *value.Value
}

// ConstrainedKind returns the kind of a constrained type, such as Vector for
// "simplex", and reports whether name is one.
func ConstrainedKind(name string) (value.Kind, bool) {
	t, ok := transforms[name]
	return t.kind, ok
}

// element returns the sizes of one vector or matrix of a variable, and how many it holds.
func (t transform) element(shape []int) (rows, cols, count int) {
	own := shape[len(shape)-t.kind.Rank():]
	rows, cols = own[0], 1
	if len(own) == 2 {
		cols = own[1]
	}
	return rows, cols, value.Count(shape[:len(shape)-len(own)])
}

// FreeLen is the number of unconstrained values of a variable. Shape is as in a
// Value, so it ends in K, K for a corr_matrix[K].
func (k Constraint) FreeLen(c *Call, kind value.Kind, shape []int) int {
	t, ok := transforms[k.Type]
	if !ok {
		return kind.Width() * value.Count(shape)
	}
	rows, cols, count := t.element(shape)
	n := t.freeLen(rows, cols)
	if n < 0 && count > 0 {
		c.Fail("a %s cannot have the sizes %v", k.Type, shape[len(shape)-t.kind.Rank():])
	}
	return count * n
}

// Constrain maps FreeLen unconstrained values to a variable, and returns the log
// of the absolute determinant of the Jacobian. The variable may share free.
func (k Constraint) Constrain(c *Call, kind value.Kind, shape []int, free []graph.Val) (v value.Value, logJacobian graph.Val) {
	s := &transformer{Call: c}
	data := free
	if t, ok := transforms[k.Type]; ok {
		rows, cols, count := t.element(shape)
		n := t.freeLen(rows, cols)
		data = c.New(kind, shape...).Data
		for i := range count {
			copy(data[i*rows*cols:], t.constrain(s, free[i*n:(i+1)*n], rows, cols))
		}
	} else if k.isScalar() {
		k.checkSizes(c, shape)
		data = make([]graph.Val, len(free))
		for i, u := range free {
			data[i] = k.limits(i).constrain(s, u)
		}
	}
	return value.Of(kind, data, shape...), c.Sum(s.terms...)
}

// Unconstrain is the inverse of Constrain, for a variable that passes Check.
func (k Constraint) Unconstrain(c *Call, v value.Value) []graph.Val {
	var free []graph.Val
	if t, ok := transforms[k.Type]; ok {
		rows, cols, count := t.element(v.Shape)
		for i := range count {
			free = append(free, t.unconstrain(c, mat{rows, cols, v.Data[i*rows*cols : (i+1)*rows*cols]})...)
		}
		return free
	}
	k.checkSizes(c, shapeOfValue(v))
	for i := range v.Len() {
		free = append(free, k.limits(i).unconstrain(c, v.At(i)))
	}
	return free
}

// Check requires the variable called name to meet the constraint. Known values
// that do not are rejected at once; nodes get guards.
func (k Constraint) Check(c *Call, name string, v value.Value) {
	if _, ok := transforms[k.Type]; ok {
		c.checkType(k.Type, name, v)
		return
	}
	if k.Lower == nil && k.Upper == nil {
		return
	}
	k.checkSizes(c, shapeOfValue(v))
	for i := range v.Len() {
		x, l := v.At(i), k.limits(i)
		fault := func(side string, bound graph.Val) string {
			return fmt.Sprintf("%s%s is %g, but must be %s %g", name, subscript(shapeOfValue(v), v.Kind.Rank(), i), c.Force(x), side, c.Force(bound))
		}
		if k.Lower != nil {
			c.checkOrder(l.lower, x, func() string { return fault("at least", l.lower) })
		}
		if k.Upper != nil {
			c.checkOrder(x, l.upper, func() string { return fault("at most", l.upper) })
		}
	}
}

// checkOrder requires x ≤ y.
func (c *Call) checkOrder(x, y graph.Val, why func() string) {
	switch {
	case x.IsConst():
		c.checkWithin(y, graph.Range{Lo: x.Float(), Hi: math.Inf(1)}, why)
	case y.IsConst():
		c.checkWithin(x, graph.Range{Lo: math.Inf(-1), Hi: y.Float()}, why)
	default:
		c.Ensure(c.LessEqual(x, y), why)
	}
}

// checkType requires v, or each element of the array v, to be of a constrained type.
func (c *Call) checkType(typeName, what string, v value.Value) {
	t := transforms[typeName]
	rows, cols, count := t.element(v.Shape)
	for i := range count {
		name := what + subscript(v.Shape[:len(v.Shape)-t.kind.Rank()], 0, i)
		t.check(c, name, mat{rows, cols, v.Data[i*rows*cols : (i+1)*rows*cols]})
	}
}

func shapeOfValue(v value.Value) []int {
	if v.IsScalar() {
		return nil
	}
	return v.Shape
}

// subscript writes the indices of scalar i of a value whose kind has the given rank.
func subscript(shape []int, rank, i int) string {
	text := ""
	if n := len(shape); rank == 2 {
		rows, cols := shape[n-2], shape[n-1]
		text = fmt.Sprintf(",%d,%d", i%rows+1, i/rows%cols+1)
		shape, i = shape[:n-2], i/(rows*cols)
	}
	for d := len(shape) - 1; d >= 0; d-- {
		text = fmt.Sprintf(",%d%s", i%shape[d]+1, text)
		i /= shape[d]
	}
	if text == "" {
		return ""
	}
	return "[" + text[1:] + "]"
}

func (k Constraint) isScalar() bool {
	return k.Lower != nil || k.Upper != nil || k.Offset != nil || k.Multiplier != nil
}

func (k Constraint) checkSizes(c *Call, shape []int) {
	for _, limit := range []*value.Value{k.Lower, k.Upper, k.Offset, k.Multiplier} {
		if limit == nil || limit.IsScalar() {
			continue
		}
		own := shape[max(0, len(shape)-len(limit.Shape)):]
		if !slices.Equal(own, limit.Shape) {
			c.Fail("a bound, offset or multiplier has the sizes %v, but the variable has %v", limit.Shape, shape)
		}
	}
}

// limits constrain one scalar.
type limits struct{ lower, upper, offset, multiplier graph.Val }

func (k Constraint) limits(i int) limits {
	at := func(v *value.Value, absent float64) graph.Val {
		if v == nil {
			return graph.Const(absent)
		}
		return v.At(i % v.Len())
	}
	return limits{at(k.Lower, math.Inf(-1)), at(k.Upper, math.Inf(1)), at(k.Offset, 0), at(k.Multiplier, 1)}
}

// bounded reports which bounds bind, after checking the limits themselves.
func (l limits) bounded(c *Call) (below, above bool) {
	lower, _ := c.Known(l.lower)
	upper, _ := c.Known(l.upper)
	below, above = !math.IsInf(lower, -1), !math.IsInf(upper, 1)
	if below && above {
		c.checkWithin(c.Sub(l.upper, l.lower), graph.Positive, func() string {
			return fmt.Sprintf("the lower bound is %g, but must be less than the upper bound, %g", lower, upper)
		})
	}
	c.Check("the offset", l.offset, graph.Finite)
	c.Check("the multiplier", l.multiplier, graph.PositiveFinite)
	return below, above
}

func (l limits) constrain(s *transformer, u graph.Val) graph.Val {
	switch below, above := l.bounded(s.Call); {
	case below && above:
		width := s.Sub(l.upper, l.lower)
		s.add(s.Log(width), u, s.Scale(-2, s.Log1pExp(u)))
		return s.Add(l.lower, s.Mul(width, s.InvLogit(u)))
	case below:
		s.add(u)
		return s.Add(l.lower, s.Exp(u))
	case above:
		s.add(u)
		return s.Sub(l.upper, s.Exp(u))
	}
	s.add(s.Log(l.multiplier))
	return s.Add(l.offset, s.Mul(l.multiplier, u))
}

func (l limits) unconstrain(c *Call, x graph.Val) graph.Val {
	switch below, above := l.bounded(c); {
	case below && above:
		return c.Log(c.Div(c.Sub(x, l.lower), c.Sub(l.upper, x)))
	case below:
		return c.Log(c.Sub(x, l.lower))
	case above:
		return c.Log(c.Sub(l.upper, x))
	}
	return c.Div(c.Sub(x, l.offset), l.multiplier)
}

// A transformer gathers the terms of a log Jacobian.
type transformer struct {
	*Call
	terms []graph.Val
}

func (s *transformer) add(terms ...graph.Val) { s.terms = append(s.terms, terms...) }
