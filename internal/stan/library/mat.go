package library

import (
	"fmt"
	"slices"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/stan/value"
)

// A mat is a real matrix, column by column. A vector has one column.
type mat struct {
	rows, cols int
	v          []graph.Val
}

// matOf views a real vector, row vector or matrix.
func matOf(v value.Value) mat { return mat{v.Rows(), v.Cols(), v.Data} }

func columnOf(v []graph.Val) mat { return mat{len(v), 1, v} }

// newMat returns a matrix of zeros, after checking its sizes.
func (c *Call) newMat(rows, cols int) mat { return matOf(c.New(value.Matrix, rows, cols)) }

// tabulate returns the matrix whose elements f gives.
func (c *Call) tabulate(rows, cols int, f func(i, j int) graph.Val) mat {
	m := c.newMat(rows, cols)
	for j := range cols {
		for i := range rows {
			m.set(i, j, f(i, j))
		}
	}
	return m
}

// symmetric returns the matrix whose lower triangle f gives.
func (c *Call) symmetric(n int, f func(i, j int) graph.Val) mat {
	m := c.newMat(n, n)
	for j := range n {
		for i := j; i < n; i++ {
			x := f(i, j)
			m.set(i, j, x)
			m.set(j, i, x)
		}
	}
	return m
}

func (c *Call) identity(n int) mat {
	return c.tabulate(n, n, func(i, j int) graph.Val { return graph.Bool(i == j) })
}

func (m mat) at(i, j int) graph.Val     { return m.v[j*m.rows+i] }
func (m mat) set(i, j int, x graph.Val) { m.v[j*m.rows+i] = x }

// col returns a column, sharing m's memory.
func (m mat) col(j int) []graph.Val { return m.v[j*m.rows : (j+1)*m.rows : (j+1)*m.rows] }

// row returns a copy of a row.
func (m mat) row(i int) []graph.Val { return m.copyRow(make([]graph.Val, m.cols), i) }

func (m mat) copyRow(dst []graph.Val, i int) []graph.Val {
	for j := range dst {
		dst[j] = m.at(i, j)
	}
	return dst
}

func (m mat) diagonal() []graph.Val {
	d := make([]graph.Val, min(m.rows, m.cols))
	for i := range d {
		d[i] = m.at(i, i)
	}
	return d
}

// t returns the transpose.
func (m mat) t() mat {
	if m.rows == 1 || m.cols == 1 {
		return mat{m.cols, m.rows, m.v}
	}
	t := mat{m.cols, m.rows, make([]graph.Val, len(m.v))}
	transposeInto(t.v, m.v, m.rows, m.cols)
	return t
}

// transposeInto stores the transpose of a rows × cols matrix.
func transposeInto[T any](dst, src []T, rows, cols int) {
	for j := range cols {
		for i, x := range src[j*rows : (j+1)*rows] {
			dst[i*cols+j] = x
		}
	}
}

// lower returns a copy with zeros above the diagonal.
func (m mat) lower() mat {
	m.v = slices.Clone(m.v)
	for j := range m.cols {
		clear(m.col(j)[:min(j, m.rows)])
	}
	return m
}

// as returns m as a real, vector, row vector or matrix.
func (m mat) as(k value.Kind) value.Value { return ofRank(k, m.v, m.rows, m.cols) }

func (m mat) value() value.Value { return m.as(value.Matrix) }

func (m mat) String() string { return fmt.Sprintf("%d × %d", m.rows, m.cols) }

// ofRank returns a value that is no array, with as many sizes as its kind takes.
func ofRank(k value.Kind, data []graph.Val, rows, cols int) value.Value {
	switch k.Rank() {
	case 0:
		return value.Of(k, data)
	case 1:
		return value.Of(k, data, rows*cols)
	}
	return value.Of(k, data, rows, cols)
}

// floatsOf returns the values of constants.
func floatsOf(v []graph.Val) []float64 {
	x := make([]float64, len(v))
	for i := range v {
		x[i] = v[i].Float()
	}
	return x
}

// mapVals returns f of each of v.
func mapVals(v []graph.Val, f func(graph.Val) graph.Val) []graph.Val {
	out := make([]graph.Val, len(v))
	for i, x := range v {
		out[i] = f(x)
	}
	return out
}

// zipVals returns f of each pair.
func zipVals(x, y []graph.Val, f func(x, y graph.Val) graph.Val) []graph.Val {
	out := make([]graph.Val, len(x))
	for i := range x {
		out[i] = f(x[i], y[i])
	}
	return out
}

// checkSquare fails unless m is square.
func (c *Call) checkSquare(what string, m mat) {
	if m.rows != m.cols {
		c.Fail("%s is %v, but must be square", what, m)
	}
}

// checkEqual fails unless two sizes agree.
func (c *Call) checkEqual(what string, n int, other string, m int) {
	if n != m {
		c.Fail("%s (%d) and %s (%d) must be equal", what, n, other, m)
	}
}

// checkNotEmpty fails if n is 0.
func (c *Call) checkNotEmpty(what string, n int) {
	if n == 0 {
		c.Fail("%s is empty, but must have at least one element", what)
	}
}

// checkSameShape fails unless two containers have equal sizes.
func (c *Call) checkSameShape(x, y value.Value) {
	if !slices.Equal(x.Shape, y.Shape) {
		c.Fail("the sizes %v and %v must be equal", x.Shape, y.Shape)
	}
}

// checkSymmetric requires m to be symmetric, within Stan's tolerance.
func (c *Call) checkSymmetric(what string, m mat) {
	c.checkSquare(what, m)
	for j := range m.cols {
		for i := j + 1; i < m.rows; i++ {
			if x, y := m.at(i, j), m.at(j, i); x != y {
				c.checkNearZero(c.Sub(x, y), func() string {
					return fmt.Sprintf("%s is not symmetric: [%d,%d] is %g, but [%d,%d] is %g", what, i+1, j+1, c.Force(x), j+1, i+1, c.Force(y))
				})
			}
		}
	}
}

// constraintTolerance is how far Stan lets a sum or a symmetry be off.
const constraintTolerance = 1e-8

func (c *Call) checkNearZero(x graph.Val, why func() string) {
	c.checkWithin(x, graph.Range{Lo: -constraintTolerance, Hi: constraintTolerance}, why)
}

// checkWithin is Check with a message of the caller's, which may use Force.
func (c *Call) checkWithin(x graph.Val, r graph.Range, why func() string) {
	if known, ok := c.Known(x); !ok {
		c.Guard(x, r)
	} else if !r.Contains(known) {
		c.Reject("%s", why())
	}
}

// Shorthand for signatures.
var (
	tComplexVector = value.ComplexVector.Type()
	tComplexMatrix = value.ComplexMatrix.Type()
)

func tupleOf(fields ...value.Type) value.Type { return value.Type{Kind: value.Tuple, Fields: fields} }

// complexKind returns the complex counterpart of a real kind.
func complexKind(k value.Kind) value.Kind {
	switch {
	case k.IsComplex():
		return k
	case k.Rank() == 0:
		return value.Complex
	}
	return k + value.ComplexVector - value.Vector
}

// realKind returns the real counterpart of a complex kind.
func realKind(k value.Kind) value.Kind {
	switch {
	case !k.IsComplex():
		return k
	case k == value.Complex:
		return value.Real
	}
	return k - value.ComplexVector + value.Vector
}

// defineBoth registers a signature of real kinds and its complex counterpart,
// in which ints stay ints.
func defineBoth(name string, result value.Type, reals []value.Type, eval Eval) {
	define(name, result, reals, eval)
	define(name, complexTypes(result)[0], complexTypes(reals...), eval)
}

func complexTypes(types ...value.Type) []value.Type {
	out := slices.Clone(types)
	for i, t := range out {
		if t.Kind != value.Int {
			out[i].Kind = complexKind(t.Kind)
		}
	}
	return out
}
