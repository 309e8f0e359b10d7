package check

import (
	"slices"
	"strings"

	"github.com/occam-bayes/occam/internal/stan/syntax"
	"github.com/occam-bayes/occam/internal/stan/value"
)

func kindOf(name string) value.Kind {
	for k := value.Int; k <= value.Tuple; k++ {
		if k.String() == name {
			return k
		}
	}
	if strings.HasSuffix(name, "_matrix") || strings.HasPrefix(name, "cholesky_") {
		return value.Matrix
	}
	return value.Vector
}

func typeOf(t *syntax.Type) value.Type {
	typ := kindOf(t.Name).Array(len(t.Dims))
	for _, f := range t.Fields {
		typ.Fields = append(typ.Fields, typeOf(f))
	}
	return typ
}

func anyInts(t value.Type) bool { return t.Kind == value.Int || slices.ContainsFunc(t.Fields, anyInts) }

func allInts(t value.Type) bool {
	if t.Kind != value.Tuple {
		return t.Kind == value.Int
	}
	return !slices.ContainsFunc(t.Fields, func(f value.Type) bool { return !allInts(f) })
}

// declaration checks a variable of a block, if top is set, or a local one.
func (c *checker) declaration(v syntax.Declared, top bool) *Declare {
	d := &Declare{Span: v.Name.Span, Name: v.Name.Name}
	t := typeOf(v.Type)
	c.try(func() {
		d.Type = c.sized(v.Type, top)
		switch {
		case !top && d.Type.Constrained():
			c.fail(v.Type, "a local variable cannot have a constraint; declare %s as a plain %s", d.Name, t.Kind)
		case top && c.block == syntax.ParametersBlock && anyInts(t):
			c.fail(v.Type, "a parameter cannot be an int; sum %s out of the model, as with log_sum_exp", d.Name)
		case top && c.block == syntax.TransformedParametersBlock && anyInts(t):
			c.fail(v.Type, "a transformed parameter cannot be an int; put %s in braces to make it local", d.Name)
		case v.Value != nil && c.onlyDeclares():
			c.fail(v.Value, "a variable of the %s block cannot be given a value; move it to transformed %[1]s", c.block)
		}
	})
	// As in Stan, the variable is visible in its own initial value.
	d.Slot = c.declare(v.Name, t, "").slot
	if v.Value != nil {
		c.try(func() {
			c.reads = map[int]bool{}
			if d.Value = c.assignable(c.expr(v.Value), t, d.Name); c.reads[d.Slot] {
				d.Recursive = true
			}
		})
	}
	return d
}

func (c *checker) sized(t *syntax.Type, top bool) *Sized {
	s := &Sized{Type: typeOf(t), Name: t.Name}
	c.topSize = top
	for _, size := range slices.Concat(t.Dims, t.Sizes) {
		s.Sizes = append(s.Sizes, c.integer(size, "a size"))
	}
	c.topSize = false
	if len(t.Sizes) < s.Kind.Rank() {
		s.Sizes = append(s.Sizes, s.Sizes[len(s.Sizes)-1])
	}
	for _, f := range t.Fields {
		s.Fields = append(s.Fields, c.sized(f, top))
	}
	bound := func(e syntax.Expr, what string) Expr {
		if e == nil {
			return nil
		}
		if s.Kind.IsComplex() {
			c.fail(e, "a complex type takes no %s; declare its real and imaginary parts, and join them with to_complex", what)
		}
		x := c.expr(e)
		got := x.Info().Type
		if got.Is(value.Int) || got.Is(value.Real) && s.Kind != value.Int {
			return x
		}
		// The bound of an array may have the type of the whole, or of an element.
		for dims := s.Dims; dims >= 0; dims-- {
			if _, ok := got.Promotions(s.Kind.Array(dims)); ok {
				return promote(x, s.Kind.Array(dims))
			}
		}
		if s.Kind == value.Int {
			c.fail(e, "the %s of an int must be an int, but this is %s", what, got)
		}
		c.fail(e, "the %s of %s must be a real or of that same type, but this is %s", what, s.Type, got)
		return nil
	}
	s.Lower, s.Upper = bound(t.Lower, "lower bound"), bound(t.Upper, "upper bound")
	s.Offset, s.Multiplier = bound(t.Offset, "offset"), bound(t.Multiplier, "multiplier")
	return s
}
