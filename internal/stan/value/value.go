package value

import "github.com/occam-bayes/occam/internal/engine/graph"

// A Value is a value of any type. An int or a real lives in X and needs no
// allocation; all else has a Container. An int is a Val like any other, and may
// be a node.
//
// Values share containers freely: only a variable's owner writes to one.
type Value struct {
	Kind Kind
	X    graph.Val
	*Container
}

// A Container holds the parts of a value that is not an int or a real.
type Container struct {
	// Shape lists the array's sizes and then the kind's own: the length of a
	// vector, or the rows and columns of a matrix.
	Shape []int
	// Data holds the scalars. An array's elements follow one another, with the
	// last index running fastest; a matrix runs column by column; a complex
	// number is its real part and then its imaginary part.
	Data []graph.Val
	// Fields holds a tuple's fields. For an array of tuples it holds the
	// tuples instead, with the last index running fastest.
	Fields []Value
	// Func is a function's body.
	Func Callable
}

// A Callable is a user's function.
type Callable interface {
	// Call runs the function on b, which need not be the caller's Builder: a
	// solver records its right-hand side on one of its own.
	Call(b *graph.Builder, args []Value) Value
}

// OfInt returns a constant int.
func OfInt(n int) Value { return Value{Kind: Int, X: graph.Const(float64(n))} }

// OfReal returns a real.
func OfReal(x graph.Val) Value { return Value{Kind: Real, X: x} }

// OfComplex returns a complex number.
func OfComplex(re, im graph.Val) Value { return Of(Complex, []graph.Val{re, im}) }

// OfTuple returns a tuple.
func OfTuple(fields ...Value) Value {
	return Value{Kind: Tuple, Container: &Container{Fields: fields}}
}

// Of returns a value of any kind but Tuple and Function that shares data.
func Of(k Kind, data []graph.Val, shape ...int) Value {
	if len(shape) == 0 && k != Complex {
		return Value{Kind: k, X: data[0]}
	}
	return Value{Kind: k, Container: &Container{Shape: shape, Data: data}}
}

// Zeros returns a new value of any kind but Tuple and Function.
func Zeros(k Kind, shape ...int) Value {
	return Of(k, make([]graph.Val, k.Width()*Count(shape)), shape...)
}

// Count is the product of a shape's sizes.
func Count(shape []int) int {
	n := 1
	for _, size := range shape {
		n *= size
	}
	return n
}

// IsScalar reports whether v is an int or a real.
func (v Value) IsScalar() bool { return v.Container == nil }

// Dims is the number of array dimensions.
func (v Value) Dims() int {
	if v.IsScalar() {
		return 0
	}
	return len(v.Shape) - v.Kind.Rank()
}

// Len is the number of Vals that v holds.
func (v Value) Len() int {
	if v.IsScalar() {
		return 1
	}
	return len(v.Data)
}

// At returns Data[i], or for an int or a real X whatever i is, which suits
// vectorised functions.
func (v Value) At(i int) graph.Val {
	if v.IsScalar() {
		return v.X
	}
	return v.Data[i]
}

// Vals returns Data, or X alone.
func (v Value) Vals() []graph.Val {
	if v.IsScalar() {
		return []graph.Val{v.X}
	}
	return v.Data
}

// Rows is the number of rows of a vector, row vector or matrix.
func (v Value) Rows() int {
	if v.Kind == RowVector || v.Kind == ComplexRowVector {
		return 1
	}
	return v.Shape[v.Dims()]
}

// Cols is the number of columns of a vector, row vector or matrix.
func (v Value) Cols() int {
	if v.Kind == Vector || v.Kind == ComplexVector {
		return 1
	}
	return v.Shape[len(v.Shape)-1]
}

// Element returns element i, from 0, along an array's first dimension. It
// shares v's memory.
func (v Value) Element(i int) Value {
	rest := v.Shape[1:]
	n := Count(rest)
	if v.Kind != Tuple {
		n *= v.Kind.Width()
		return Of(v.Kind, v.Data[i*n:(i+1)*n:(i+1)*n], rest...)
	}
	if len(rest) == 0 {
		return v.Fields[i]
	}
	return Value{Kind: Tuple, Container: &Container{Shape: rest, Fields: v.Fields[i*n : (i+1)*n : (i+1)*n]}}
}

// Promote converts v to a type that its own type promotes to.
func (v Value) Promote(to Type) Value {
	switch {
	case v.Kind == Tuple:
		fields := make([]Value, len(v.Fields))
		for i, field := range v.Fields {
			if len(v.Shape) > 0 {
				fields[i] = field.Promote(to)
			} else {
				fields[i] = field.Promote(to.Fields[i])
			}
		}
		return Value{Kind: Tuple, Container: &Container{Shape: v.Shape, Fields: fields}}
	case !to.Kind.IsComplex() || v.Kind.IsComplex():
		v.Kind = to.Kind
		return v
	case v.IsScalar():
		return OfComplex(v.X, graph.Val{})
	}
	z := Zeros(to.Kind, v.Shape...)
	for i, x := range v.Data {
		z.Data[2*i] = x
	}
	return z
}
