package library

import (
	"fmt"
	"math"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/stan/value"
)

// A transform defines a constrained vector or matrix type, as the chapter
// "Constraint Transforms" of Stan's reference manual does.
type transform struct {
	kind        value.Kind
	freeLen     func(rows, cols int) int // negative for sizes that the type cannot have
	constrain   func(s *transformer, free []graph.Val, rows, cols int) []graph.Val
	unconstrain func(c *Call, x mat) []graph.Val
	check       func(c *Call, name string, x mat)
}

var transforms = map[string]transform{
	"ordered":                  {value.Vector, allFree, constrainOrdered(false), freeOrdered(false), checkOrderedType(false)},
	"positive_ordered":         {value.Vector, allFree, constrainOrdered(true), freeOrdered(true), checkOrderedType(true)},
	"unit_vector":              {value.Vector, allFree, constrainUnit, func(_ *Call, x mat) []graph.Val { return x.v }, checkUnitType},
	"simplex":                  {value.Vector, rowLess, constrainColumns, freeColumns, checkSimplexType},
	"column_stochastic_matrix": {value.Matrix, rowLess, constrainColumns, freeColumns, checkColumnsType},
	"row_stochastic_matrix":    {value.Matrix, columnLess, constrainRows, freeRows, checkRowsType},
	"sum_to_zero_vector":       {value.Vector, rowLess, constrainZeroSum, freeZeroSum, checkZeroSumType},
	"sum_to_zero_matrix":       {value.Matrix, bothLess, constrainZeroSums, freeZeroSums, checkZeroSumsType},
	"cholesky_factor_cov":      {value.Matrix, trapezoid, constrainFactor, freeFactor, checkFactorType},
	"cholesky_factor_corr":     {value.Matrix, belowDiagonal, constrainCorrFactor, freeCorrFactor, checkCorrFactorType},
	"cov_matrix":               {value.Matrix, trapezoid, constrainCov, freeCov, checkCovType},
	"corr_matrix":              {value.Matrix, belowDiagonal, constrainCorr, freeCorr, checkCorrType},
}

func allFree(rows, cols int) int    { return rows * cols }
func rowLess(rows, cols int) int    { return (rows - 1) * cols }
func columnLess(rows, cols int) int { return rows * (cols - 1) }
func belowDiagonal(n, _ int) int    { return n * (n - 1) / 2 }

func bothLess(rows, cols int) int {
	if rows == 0 || cols == 0 {
		return -1
	}
	return (rows - 1) * (cols - 1)
}

func trapezoid(rows, cols int) int {
	if rows < cols {
		return -1
	}
	return rows*cols - cols*(cols-1)/2
}

func constrainOrdered(positive bool) func(*transformer, []graph.Val, int, int) []graph.Val {
	return func(s *transformer, free []graph.Val, n, _ int) []graph.Val {
		x := make([]graph.Val, n)
		var last graph.Val
		for i, step := range free {
			if i > 0 || positive {
				s.add(step)
				step = s.Exp(step)
			}
			last = s.Add(last, step)
			x[i] = last
		}
		return x
	}
}

func freeOrdered(positive bool) func(*Call, mat) []graph.Val {
	return func(c *Call, x mat) []graph.Val {
		free := make([]graph.Val, x.rows)
		var last graph.Val
		for i, next := range x.v {
			free[i], last = c.Sub(next, last), next
			if i > 0 || positive {
				free[i] = c.Log(free[i])
			}
		}
		return free
	}
}

func checkOrderedType(positive bool) func(*Call, string, mat) {
	return func(c *Call, name string, x mat) {
		if positive && x.rows > 0 {
			c.Check(name+"[1]", x.v[0], graph.NonNegative)
		}
		for i := 1; i < x.rows; i++ {
			c.checkWithin(c.Sub(x.v[i], x.v[i-1]), graph.Positive, func() string {
				return fmt.Sprintf("%s is not ordered: element %d is %g, but must be greater than the one before, %g",
					name, i+1, c.Force(x.v[i]), c.Force(x.v[i-1]))
			})
		}
	}
}

// constrainUnit gives the free values a standard normal kernel, which makes
// their length proper and leaves their direction uniform.
func constrainUnit(s *transformer, free []graph.Val, n, _ int) []graph.Val {
	s.checkNotEmpty("a unit vector", n)
	squared := s.Dot(free, free)
	s.Check("the squared length of the unconstrained vector", squared, graph.PositiveFinite)
	s.add(s.Scale(-0.5, squared))
	length := s.Sqrt(squared)
	return mapVals(free, func(u graph.Val) graph.Val { return s.Div(u, length) })
}

func checkUnitType(c *Call, name string, x mat) {
	squared := c.Dot(x.v, x.v)
	c.checkNearZero(c.Shift(-1, squared), func() string {
		return fmt.Sprintf("%s is not a unit vector: its squares sum to %.10g, but must sum to 1", name, c.Force(squared))
	})
}

// helmert maps n values isometrically to n+1 that sum to zero. Value k, from 1,
// weighs the contrast of the first k results with the next.
func helmert(c *Call, free []graph.Val) []graph.Val {
	z := make([]graph.Val, len(free)+1)
	for k := len(free); k > 0; k-- {
		w := c.Scale(1/math.Sqrt(float64(k*(k+1))), free[k-1])
		z[k] = c.Sub(z[0], c.Scale(float64(k), w))
		z[0] = c.Add(z[0], w)
	}
	return z
}

// contrasts is the inverse of helmert, and ignores the mean of z.
func contrasts(c *Call, z []graph.Val) []graph.Val {
	c.checkNotEmpty("the constrained value", len(z))
	free := make([]graph.Val, len(z)-1)
	var before graph.Val
	for k := 1; k < len(z); k++ {
		before = c.Add(before, z[k-1])
		free[k-1] = c.Scale(1/math.Sqrt(float64(k*(k+1))), c.Sub(before, c.Scale(float64(k), z[k])))
	}
	return free
}

// mapColumns returns the matrix of so many rows whose columns are f of those of m.
func (m mat) mapColumns(rows int, f func(column []graph.Val) []graph.Val) mat {
	out := mat{rows, m.cols, nil}
	for j := range m.cols {
		out.v = append(out.v, f(m.col(j))...)
	}
	return out
}

func constrainZeroSum(s *transformer, free []graph.Val, _, _ int) []graph.Val {
	return helmert(s.Call, free)
}

func freeZeroSum(c *Call, x mat) []graph.Val { return contrasts(c, x.v) }

func checkZeroSumType(c *Call, name string, x mat) {
	c.checkNotEmpty(name, len(x.v))
	sum := c.Sum(x.v...)
	c.checkNearZero(sum, func() string { return fmt.Sprintf("%s sums to %.10g, but must sum to 0", name, c.Force(sum)) })
}

// constrainZeroSums applies helmert along both sides. Stan puts the first row and
// column of the result last.
func constrainZeroSums(s *transformer, free []graph.Val, rows, cols int) []graph.Val {
	expand := func(u []graph.Val) []graph.Val {
		z := helmert(s.Call, u)
		return append(z[1:], z[0])
	}
	return mat{rows - 1, cols - 1, free}.mapColumns(rows, expand).t().mapColumns(cols, expand).t().v
}

func freeZeroSums(c *Call, x mat) []graph.Val {
	reduce := func(z []graph.Val) []graph.Val {
		return contrasts(c, append([]graph.Val{z[len(z)-1]}, z[:len(z)-1]...))
	}
	return x.mapColumns(x.rows-1, reduce).t().mapColumns(x.cols-1, reduce).t().v
}

func checkZeroSumsType(c *Call, name string, x mat) {
	c.checkNotEmpty(name, len(x.v))
	checkSlices(c, "column", name, x, checkZeroSumType)
	checkSlices(c, "row", name, x.t(), checkZeroSumType)
}

// checkSlices checks each column of x, calling it a row or a column.
func checkSlices(c *Call, slice, name string, x mat, check func(*Call, string, mat)) {
	for j := range x.cols {
		check(c, fmt.Sprintf("%s %d of %s", slice, j+1, name), columnOf(x.col(j)))
	}
}

// constrainColumns makes each column the softmax of a vector that sums to zero.
func constrainColumns(s *transformer, free []graph.Val, rows, cols int) []graph.Val {
	return mat{rows - 1, cols, free}.mapColumns(rows, func(u []graph.Val) []graph.Val {
		z := helmert(s.Call, u)
		total := s.LogSumExp(z...)
		s.add(s.Scale(-float64(rows), total), graph.Const(0.5*math.Log(float64(rows))))
		return mapVals(z, func(x graph.Val) graph.Val { return s.Exp(s.Sub(x, total)) })
	}).v
}

func freeColumns(c *Call, x mat) []graph.Val {
	return x.mapColumns(x.rows-1, func(p []graph.Val) []graph.Val { return contrasts(c, mapVals(p, c.Log)) }).v
}

func constrainRows(s *transformer, free []graph.Val, rows, cols int) []graph.Val {
	return mat{cols, rows, constrainColumns(s, mat{rows, cols - 1, free}.t().v, cols, rows)}.t().v
}

func freeRows(c *Call, x mat) []graph.Val {
	return mat{x.cols - 1, x.rows, freeColumns(c, x.t())}.t().v
}

func checkSimplexType(c *Call, name string, x mat) {
	c.checkNotEmpty(name, len(x.v))
	sum := c.Sum(x.v...)
	c.checkNearZero(c.Shift(-1, sum), func() string {
		return fmt.Sprintf("%s is not a simplex: it sums to %.10g, but must sum to 1", name, c.Force(sum))
	})
	for i, p := range x.v {
		c.checkWithin(p, graph.NonNegative, func() string {
			return fmt.Sprintf("%s is not a simplex: element %d is %g, but must be at least 0", name, i+1, c.Force(p))
		})
	}
}

func checkColumnsType(c *Call, name string, x mat) {
	checkSlices(c, "column", name, x, checkSimplexType)
}
func checkRowsType(c *Call, name string, x mat) { checkSlices(c, "row", name, x.t(), checkSimplexType) }
