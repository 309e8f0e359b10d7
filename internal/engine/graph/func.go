package graph

// A Func is a primitive function of a few scalars that knows its derivatives.
// Back ends read its fields, and nothing changes them.
type Func struct {
	name string
	Cost float64 // nanoseconds a call, roughly
	Flat bool    // piecewise constant, so no gradient passes through it
	test bool    // its only values are 0 and 1

	Primitive Primitive

	Eval func(partials, x []float64, want Wanted) float64

	// The rest are faster forms that a function may have.
	Unary  func(x float64) (value, derivative float64)
	Vector func(dst, derivative, x []float64)    // derivative may be left unset when Slope says so
	Slope  Slope                                 //
	Binary func(dst, dx, dy, x, y []float64)     //
	Reduce func(derivative, x []float64) float64 // the sum of the values; derivative may be x
}

// A Primitive tells a back end which function it has, so that it can write its own code for it.
type Primitive uint8

// The functions that machine code computes in line.
const (
	NotPrimitive Primitive = iota
	PrimitiveExp
	PrimitiveLog
	PrimitiveLog1p
	PrimitiveSqrt
	PrimitiveInv
	PrimitiveAbs
	PrimitiveInvLogit
	PrimitiveLog1pExp
	PrimitiveLogSumExp
	PrimitiveLess
	PrimitiveLessEqual
	PrimitiveEqual
	PrimitiveNotEqual
	PrimitiveAnd
	PrimitiveOr
)

func (f *Func) as(p Primitive) *Func { f.Primitive = p; return f }

// A Slope says where a vector form's derivative is found.
type Slope uint8

// The places of a derivative.
const (
	SlopeStored Slope = iota // the vector form stores it
	SlopeValue               // it equals the value
)

// Wanted is the set of operands whose partial derivatives are needed.
type Wanted uint32

// Has reports whether the partial derivative for operand i is needed.
func (w Wanted) Has(i int) bool { return w>>i&1 != 0 }

// NewFunc defines a function of up to 32 operands. eval returns its value at x
// and stores the wanted partial derivatives; it may store the others too. It is
// called concurrently, and with any operands, NaN included.
func NewFunc(name string, eval func(partials, x []float64, want Wanted) float64) *Func {
	return &Func{name: name, Cost: 40, Eval: eval}
}

// NewUnary defines a function of one operand. The derivative is given the
// operand and the function's value there.
func NewUnary(name string, f func(x float64) float64, derivative func(x, y float64) float64) *Func {
	return &Func{
		name: name,
		Cost: 15,
		Eval: func(partials, x []float64, want Wanted) float64 {
			y := f(x[0])
			if want != 0 {
				partials[0] = derivative(x[0], y)
			}
			return y
		},
		Unary: func(x float64) (float64, float64) {
			y := f(x)
			return y, derivative(x, y)
		},
	}
}

// NewStep defines a piecewise constant function, such as floor or an operation
// on integers.
func NewStep(name string, f func(x []float64) float64) *Func {
	return &Func{name: name, Cost: 3, Flat: true, Eval: func(_, x []float64, _ Wanted) float64 { return f(x) }}
}

// Apply returns f(x...).
func (b *Builder) Apply(f *Func, x ...Val) Val {
	if AllConst(x) {
		s := b.floats(2 * len(x))
		for i, v := range x {
			s[i] = v.Float()
		}
		return Const(f.Eval(s[len(x):], s[:len(x)], 0))
	}
	id, ok := b.funcIDs[f]
	if !ok {
		id = int32(len(b.funcs))
		b.funcs = append(b.funcs, f)
		b.funcIDs[f] = id
	}
	return b.add(OpFunc, id, x...)
}

func (b *Builder) floats(n int) []float64 {
	if cap(b.scratch) < n {
		b.scratch = make([]float64, 2*n)
	}
	return b.scratch[:n]
}
