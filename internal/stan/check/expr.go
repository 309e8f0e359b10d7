package check

import (
	"slices"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/stan/syntax"
	"github.com/occam-bayes/occam/internal/stan/value"
)

// The library's functions behind each operator, in the order tried.
var (
	unaries = map[syntax.Token][]string{
		syntax.Minus: {"minus"}, syntax.Plus: {"plus"}, syntax.Not: {"logical_negation"}, syntax.Transpose: {"transpose"},
	}
	binaries = map[syntax.Token][]string{
		syntax.Plus: {"add"}, syntax.Minus: {"subtract"}, syntax.Times: {"multiply"},
		syntax.Divide: {"divide", "mdivide_right"}, syntax.IntDivide: {"divide"}, syntax.Modulo: {"modulus"},
		syntax.LeftDivide: {"mdivide_left"}, syntax.EltTimes: {"elt_multiply"}, syntax.EltDivide: {"elt_divide"},
		syntax.Power: {"pow"}, syntax.EltPower: {"elt_pow", "pow"},
		syntax.Equal: {"logical_eq"}, syntax.NotEqual: {"logical_neq"},
		syntax.Less: {"logical_lt"}, syntax.LessEqual: {"logical_lte"},
		syntax.Greater: {"logical_gt"}, syntax.GreaterEqual: {"logical_gte"},
	}
)

// typed describes an expression that is computed from operands.
func typed(at syntax.Node, t value.Type, operands ...Expr) Typed {
	varies := !allInts(t) && slices.ContainsFunc(operands, func(x Expr) bool { return x.Info().varies })
	return Typed{at.Where(), t, varies}
}

func typesOf(xs []Expr) []value.Type {
	types := make([]value.Type, len(xs))
	for i, x := range xs {
		types[i] = x.Info().Type
	}
	return types
}

func promote(x Expr, to value.Type) Expr {
	if x.Info().Type.Equal(to) {
		return x
	}
	if l, ok := x.(*Literal); ok {
		return &Literal{typed(x, to), l.Value.Promote(to)}
	}
	return &Promote{typed(x, to, x), x}
}

func scalarOf(k value.Kind) value.Kind {
	if k.IsComplex() {
		return value.Complex
	}
	return value.Real
}

func (c *checker) expr(e syntax.Expr) Expr {
	c.descend()
	x := c.anyExpr(e)
	if c.depth--; x.Info().Type.Kind == value.Void {
		c.fail(e, "this function is void, so its call has no value")
	}
	return x
}

func (c *checker) anyExpr(e syntax.Expr) Expr {
	switch e := e.(type) {
	case *syntax.IntLit:
		return &Literal{typed(e, value.Int.Type()), value.OfInt(e.Value)}
	case *syntax.RealLit:
		if e.Imaginary {
			return &Literal{typed(e, value.Complex.Type()), value.OfComplex(graph.Val{}, graph.Const(e.Value))}
		}
		return &Literal{typed(e, value.Real.Type()), value.OfReal(graph.Const(e.Value))}
	case *syntax.Ident:
		v := c.lookUp(e)
		if c.topSize && v.block > syntax.TransformedDataBlock {
			c.fail(e, "the size of a variable of the %s block can depend only on data, and %s is not data", c.block, e.Name)
		}
		if c.reads != nil {
			c.reads[v.slot] = true
		}
		return &Var{Typed{e.Span, v.typ, v.varies && c.differentiates() && !allInts(v.typ)}, e.Name, v.slot}
	case *syntax.Unary:
		return c.operator(e.Span, e.Op, unaries[e.Op], c.expr(e.X))
	case *syntax.Binary:
		if e.Op == syntax.And || e.Op == syntax.Or {
			return &Logical{typed(e, value.Int.Type()), e.Op == syntax.And, c.condition(e.X), c.condition(e.Y)}
		}
		x := c.operator(e.OpAt, e.Op, binaries[e.Op], c.expr(e.X), c.expr(e.Y))
		x.Info().Span = e.Span
		return x
	case *syntax.Conditional:
		return c.conditional(e, c.condition(e.Cond), c.expr(e.Then), c.expr(e.Else))
	case *syntax.Call:
		return c.call(e)
	case *syntax.Indexed:
		return c.indexed(e)
	case *syntax.Projection:
		x := c.expr(e.X)
		t := x.Info().Type
		if !t.Is(value.Tuple) {
			c.fail(e, "only a tuple has fields, but this is %s", t)
		} else if e.Field < 1 || e.Field > len(t.Fields) {
			c.fail(e, "%s has fields 1 to %d, and no field %d", t, len(t.Fields), e.Field)
		}
		return &Projection{typed(e, t.Fields[e.Field-1], x), x, e.Field - 1}
	case *syntax.List:
		return c.list(e)
	}
	panic("check: unknown expression")
}

func (c *checker) integer(e syntax.Expr, what string) Expr {
	x := c.expr(e)
	if t := x.Info().Type; !t.Is(value.Int) {
		c.fail(e, "%s must be an int, but this is %s", what, t)
	}
	return x
}

func (c *checker) condition(e syntax.Expr) Expr {
	x := c.expr(e)
	if t := x.Info().Type; t.Is(value.Real) {
		c.old.Add(e, "a real as a condition (now x != 0)")
	} else if !t.Is(value.Int) {
		c.fail(e, "a condition must be an int, but this is %s", t)
	}
	return x
}

func (c *checker) operator(at syntax.Span, op syntax.Token, names []string, args ...Expr) Expr {
	types := typesOf(args)
	if op != syntax.IntDivide || types[0].Is(value.Int) && types[1].Is(value.Int) {
		for _, name := range names {
			if b, ok := resolve(name, types); ok {
				return bind(at, name, b, args)
			}
		}
	}
	if len(args) == 1 {
		c.fail(at, "%q does not apply to %s", op, types[0])
	}
	hint := ""
	switch {
	case op == syntax.Times && types[0].Equal(types[1]) && types[0].Dims == 0:
		hint = `; ".*" multiplies element by element, and dot_product sums the products`
	case op == syntax.Divide && types[1].Dims == 0 && types[1].Kind.Rank() == 1:
		hint = `; "./" divides element by element`
	case op <= syntax.Divide && op >= syntax.Plus && types[0].Dims+types[1].Dims > 0:
		hint = "; arrays have no arithmetic, so convert with to_vector"
	}
	c.fail(at, "%q does not apply to %s and %s%s", op, types[0], types[1], hint)
	return nil
}

// common returns the least type that both promote to.
func common(t, u value.Type) (value.Type, bool) {
	if t.Kind == value.Tuple && u.Kind == value.Tuple && t.Dims == u.Dims && len(t.Fields) == len(u.Fields) {
		both := value.Tuple.Array(t.Dims)
		for i := range t.Fields {
			field, ok := common(t.Fields[i], u.Fields[i])
			if !ok {
				return t, false
			}
			both.Fields = append(both.Fields, field)
		}
		return both, true
	}
	if _, ok := t.Promotions(u); ok {
		return u, true
	}
	_, ok := u.Promotions(t)
	return t, ok
}

func (c *checker) conditional(at syntax.Node, cond, yes, no Expr) Expr {
	t, ok := common(yes.Info().Type, no.Info().Type)
	if !ok {
		c.fail(no, "the two choices must have one type, but they are %s and %s", yes.Info().Type, no.Info().Type)
	}
	return &Conditional{typed(at, t, yes, no), cond, promote(yes, t), promote(no, t)}
}

func (c *checker) list(e *syntax.List) Expr {
	items := make([]Expr, len(e.Items))
	for i, item := range e.Items {
		items[i] = c.expr(item)
	}
	if e.Open == syntax.LeftParen {
		return &List{typed(e, value.Type{Kind: value.Tuple, Fields: typesOf(items)}, items...), items}
	}
	element := value.Real.Type()
	for i, item := range items {
		t, ok := item.Info().Type, true
		if i > 0 {
			t, ok = common(element, t)
		}
		if !ok {
			c.fail(item, "the elements must have one type, but this is %s and those before are %s", item.Info().Type, element)
		}
		element = t
	}
	whole := element
	switch {
	case e.Open == syntax.LeftBrace:
		whole.Dims++
	case element.IsScalar():
		whole = value.RowVector.Type()
	case element.Is(value.Complex):
		whole = value.ComplexRowVector.Type()
	case element.Is(value.RowVector):
		whole = value.Matrix.Type()
	case element.Is(value.ComplexRowVector):
		whole = value.ComplexMatrix.Type()
	default:
		c.fail(items[0], "[…] holds numbers or row vectors, but this is %s; {…} makes an array of anything", element)
	}
	for i := range items {
		items[i] = promote(items[i], element)
	}
	return &List{typed(e, whole, items...), items}
}

func (c *checker) indexed(e *syntax.Indexed) Expr {
	x := c.expr(e.X)
	t := x.Info().Type
	if most := t.Dims + t.Kind.Rank(); most == 0 {
		c.fail(e, "%s is %s, which cannot be indexed", e.X.Where().Text(), t)
	} else if len(e.Indexes) > most {
		c.fail(e, "%s is %s, which takes no more than %d of these %d indexes", e.X.Where().Text(), t, most, len(e.Indexes))
	}
	result := &Indexed{X: x, Single: true}
	for _, ix := range e.Indexes {
		result.Indexes = append(result.Indexes, c.index(ix))
		result.Single = result.Single && result.Indexes[len(result.Indexes)-1].single()
	}
	result.Typed = typed(e, indexedType(t, result.Indexes), x)
	// x[i][j] is x[i, j], which needs no value in between.
	if inner, ok := x.(*Indexed); ok && inner.Single {
		result.X, result.Indexes = inner.X, slices.Concat(inner.Indexes, result.Indexes)
	}
	return result
}

func (c *checker) index(ix syntax.Index) (checked Index) {
	if checked.Range = ix.Range; !ix.Range {
		checked.From = c.expr(ix.From)
		if t := checked.From.Info().Type; t.Kind != value.Int || t.Dims > 1 {
			c.fail(ix.From, "an index must be an int, an array of ints or a range, but this is %s", t)
		}
		return checked
	}
	if ix.From != nil {
		checked.From = c.integer(ix.From, "the start of a range")
	}
	if ix.To != nil {
		checked.To = c.integer(ix.To, "the end of a range")
	}
	return checked
}

func indexedType(t value.Type, indexes []Index) value.Type {
	dropped := func(i int) bool { return i < len(indexes) && indexes[i].single() }
	dims := t.Dims
	for i := range dims {
		if dropped(i) {
			t.Dims--
		}
	}
	switch rank := t.Kind.Rank(); {
	case rank == 1 && dropped(dims), rank == 2 && dropped(dims) && dropped(dims+1):
		t.Kind = scalarOf(t.Kind)
	case rank == 2 && dropped(dims):
		t.Kind -= value.Matrix - value.RowVector
	case rank == 2 && dropped(dims+1):
		t.Kind -= value.Matrix - value.Vector
	}
	return t
}
