// Package graph records scalar computations and simplifies them.
//
// A [Builder] records one node for each operation, and folds operations on
// constants, so the same calls also serve as plain arithmetic. A tape also
// evaluates each node as it comes, with no optimisation. [Builder.Simplify]
// shares equal nodes, flattens affine arithmetic, and reduces sums of squares
// to sufficient statistics. Package engine compiles the result.
package graph

import "math"

// A Val is a constant or a node of a Builder. The zero value is the constant 0.
//
// A node is stored as a NaN that no constant uses, so that a container of data
// takes no more memory than its numbers.
type Val struct{ bits uint64 }

const nodeTag = 0x7FF4C0DE

// MaxWhole is the largest whole number that a Val cannot confuse with the next.
const MaxWhole float64 = 1<<53 - 1

// One is the constant 1, which also stands for true.
var One = Const(1)

// Const returns the constant x.
func Const(x float64) Val {
	if x != x {
		x = math.NaN()
	}
	return Val{math.Float64bits(x)}
}

// Consts returns a constant for each of x.
func Consts(x []float64) []Val {
	v := make([]Val, len(x))
	for i := range x {
		v[i] = Const(x[i])
	}
	return v
}

// Bool returns 1 or 0.
func Bool(t bool) Val {
	if t {
		return One
	}
	return Val{}
}

// IsConst reports whether v is a constant.
func (v Val) IsConst() bool { return v.bits>>32 != nodeTag }

// Float returns a constant's value, and NaN for a node.
func (v Val) Float() float64 { return math.Float64frombits(v.bits) }

// Is reports whether v is the constant x.
func (v Val) Is(x float64) bool { return v.Float() == x }

// AllConst reports whether every one of v is a constant.
func AllConst(v []Val) bool {
	for _, x := range v {
		if !x.IsConst() {
			return false
		}
	}
	return true
}

// ID numbers a node from 0 in the order of recording, so operands come first.
func (v Val) ID() int32 { return int32(uint32(v.bits)) }

func nodeVal(id int32) Val { return Val{nodeTag<<32 | uint64(uint32(id))} }
