package graph

func newTest(name string, holds func(x, y float64) bool) *Func {
	f := NewStep(name, func(x []float64) float64 { return Bool(holds(x[0], x[1])).Float() })
	f.test = true
	return f
}

var (
	lessFunc      = newTest("<", func(x, y float64) bool { return x < y }).as(PrimitiveLess)
	lessEqualFunc = newTest("<=", func(x, y float64) bool { return x <= y }).as(PrimitiveLessEqual)
	equalFunc     = newTest("==", func(x, y float64) bool { return x == y }).as(PrimitiveEqual)
	notEqualFunc  = newTest("!=", func(x, y float64) bool { return x != y }).as(PrimitiveNotEqual)
	andFunc       = newTest("&&", func(x, y float64) bool { return x != 0 && y != 0 }).as(PrimitiveAnd)
	orFunc        = newTest("||", func(x, y float64) bool { return x != 0 || y != 0 }).as(PrimitiveOr)
)

// Less returns 1 where x < y, and 0 elsewhere, as where either is NaN.
func (b *Builder) Less(x, y Val) Val { return b.Apply(lessFunc, x, y) }

// LessEqual returns 1 where x ≤ y.
func (b *Builder) LessEqual(x, y Val) Val { return b.Apply(lessEqualFunc, x, y) }

// Equal returns 1 where x = y.
func (b *Builder) Equal(x, y Val) Val { return b.Apply(equalFunc, x, y) }

// NotEqual returns 1 where x ≠ y.
func (b *Builder) NotEqual(x, y Val) Val { return b.Apply(notEqualFunc, x, y) }

// Not returns 1 where x is 0.
func (b *Builder) Not(x Val) Val { return b.Equal(x, Val{}) }

// Truth returns 1 where x is not 0.
func (b *Builder) Truth(x Val) Val {
	if !x.IsConst() {
		if n := b.nodes[x.ID()]; n.op == OpCall || n.op == OpFunc && b.funcs[n.aux].test {
			return x
		}
	}
	return b.NotEqual(x, Val{})
}

// And returns 1 where neither x nor y is 0.
func (b *Builder) And(x, y Val) Val {
	if y.IsConst() {
		x, y = y, x
	}
	switch {
	case x.Is(0):
		return Val{}
	case x.IsConst():
		return b.Truth(y)
	}
	return b.Apply(andFunc, x, y)
}

// Or returns 1 where x or y is not 0.
func (b *Builder) Or(x, y Val) Val {
	if y.IsConst() {
		x, y = y, x
	}
	switch {
	case x.Is(0):
		return b.Truth(y)
	case x.IsConst():
		return One
	}
	return b.Apply(orFunc, x, y)
}
