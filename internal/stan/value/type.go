// Package value holds the types and values of the Stan language.
package value

import (
	"slices"
	"strings"
)

// A Kind is a type without its array dimensions.
type Kind uint8

// The kinds of the language.
const (
	Void Kind = iota
	Int
	Real
	Complex
	Vector
	RowVector
	Matrix
	ComplexVector
	ComplexRowVector
	ComplexMatrix
	Tuple
	Function // the name of a user's function, as the argument of a solver
)

var kindNames = [...]string{"void", "int", "real", "complex", "vector", "row_vector", "matrix",
	"complex_vector", "complex_row_vector", "complex_matrix", "tuple", "function"}

func (k Kind) String() string { return kindNames[k] }

// Rank is the number of indices that the kind itself takes.
func (k Kind) Rank() int {
	switch k {
	case Vector, RowVector, ComplexVector, ComplexRowVector:
		return 1
	case Matrix, ComplexMatrix:
		return 2
	}
	return 0
}

// IsComplex reports whether the kind's scalars are complex.
func (k Kind) IsComplex() bool { return k == Complex || k >= ComplexVector && k <= ComplexMatrix }

// Width is the number of Vals in one of the kind's scalars.
func (k Kind) Width() int {
	if k.IsComplex() {
		return 2
	}
	return 1
}

// Type returns the type of a single value of this kind.
func (k Kind) Type() Type { return Type{Kind: k} }

// Array returns the type of an array of this kind with so many dimensions.
func (k Kind) Array(dims int) Type { return Type{Kind: k, Dims: dims} }

// A Type is an unsized type, as in a function's signature.
type Type struct {
	Kind   Kind
	Dims   int    // of the array; 0 for none
	Fields []Type // a tuple's fields; a function's result and then its parameters
}

// Is reports whether t is a single value of kind k.
func (t Type) Is(k Kind) bool { return t.Kind == k && t.Dims == 0 }

// IsScalar reports whether t is int or real.
func (t Type) IsScalar() bool { return t.Is(Int) || t.Is(Real) }

// Equal reports whether two types are the same.
func (t Type) Equal(u Type) bool {
	return t.Kind == u.Kind && t.Dims == u.Dims && slices.EqualFunc(t.Fields, u.Fields, Type.Equal)
}

// Promotions counts the steps (int to real to complex) that turn t into to, and
// reports whether any do.
func (t Type) Promotions(to Type) (int, bool) {
	switch {
	case t.Dims != to.Dims || len(t.Fields) != len(to.Fields):
		return 0, false
	case t.Kind == Tuple && to.Kind == Tuple:
		total := 0
		for i, field := range t.Fields {
			steps, ok := field.Promotions(to.Fields[i])
			if !ok {
				return 0, false
			}
			total += steps
		}
		return total, true
	case t.Kind >= Int && t.Kind <= to.Kind && to.Kind <= Complex:
		return int(to.Kind - t.Kind), true
	case t.Kind >= Vector && t.Kind <= Matrix && to.Kind == t.Kind+ComplexVector-Vector:
		return 1, true
	}
	return 0, t.Equal(to)
}

// String writes the type as a program does.
func (t Type) String() string {
	s := t.Kind.String()
	switch t.Kind {
	case Tuple:
		s += "(" + List(t.Fields) + ")"
	case Function:
		s += "(" + List(t.Fields[1:]) + ") => " + t.Fields[0].String()
	}
	if t.Dims > 0 {
		return "array[" + strings.Repeat(",", t.Dims-1) + "] " + s
	}
	return s
}

// List writes types with commas between them.
func List(types []Type) string {
	names := make([]string, len(types))
	for i, t := range types {
		names[i] = t.String()
	}
	return strings.Join(names, ", ")
}
