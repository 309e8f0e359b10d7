package library

import (
	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/stan/value"
)

func init() { later(defineSparse) }

// eachSparseRow checks the arguments (rows, columns, values, column of each
// value, start of each row) and visits the rows, with columns counted from 0.
func (c *Call) eachSparseRow(a []value.Value, visit func(i int, values []graph.Val, columns []int)) {
	rows, cols, values, starts := c.Int(a[0]), c.Int(a[1]), a[2].Data, a[4].Data
	c.checkEqual("the number of row starts", len(starts), "one more than the rows", rows+1)
	c.checkEqual("the number of values", len(values), "of column indices", a[3].Len())
	c.checkEqual("the last row start", int(c.Force(starts[rows])), "one more than the number of values", len(values)+1)
	var columns []int
	for i := range rows {
		first := int(c.Force(starts[i]))
		count := int(c.Force(starts[i+1])) - first
		c.checkSpan("values", first, count, len(values))
		columns = columns[:0]
		for _, index := range a[3].Data[first-1:][:count] {
			j := int(c.Force(index))
			if j < 1 || j > cols {
				c.Fail("a column index is %d, but must be between 1 and %d", j, cols)
			}
			columns = append(columns, j-1)
		}
		visit(i, values[first-1:][:count], columns)
	}
}

// extractSparse returns the values, their columns and the rows' starts.
func extractSparse(c *Call, a []value.Value) value.Value {
	m := matOf(a[0])
	var values []graph.Val
	columns, starts := []int{}, []int{1}
	for i := range m.rows {
		for j := range m.cols {
			if x := m.at(i, j); c.Force(x) != 0 {
				values, columns = append(values, x), append(columns, j+1)
			}
		}
		starts = append(starts, len(values)+1)
	}
	return value.OfTuple(columnOf(values).as(value.Vector), intsOf(columns), intsOf(starts))
}

// defineFields registers a function that returns a tuple, and one for each field
// that has a name.
func defineFields(name string, result value.Type, types []value.Type, eval Eval, fields ...string) {
	define(name, result, types, eval)
	for i, field := range fields {
		define(field, result.Fields[i], types, func(c *Call, a []value.Value) value.Value { return eval(c, a).Fields[i] })
	}
}

func defineSparse() {
	defineFields("csr_extract", tupleOf(tVector, tInts, tInts), params(tMatrix), extractSparse, "csr_extract_w", "csr_extract_v", "csr_extract_u")
	define("csr_to_dense_matrix", tMatrix, params(tInt, tInt, tVector, tInts, tInts), func(c *Call, a []value.Value) value.Value {
		m := c.newMat(c.Int(a[0]), c.Int(a[1]))
		c.eachSparseRow(a, func(i int, values []graph.Val, columns []int) {
			for k, j := range columns {
				m.set(i, j, values[k])
			}
		})
		return m.value()
	})
	define("csr_matrix_times_vector", tVector, params(tInt, tInt, tVector, tInts, tInts, tVector), func(c *Call, a []value.Value) value.Value {
		c.checkEqual("the columns of the matrix", c.Int(a[1]), "the size of the vector", a[5].Len())
		out := c.New(value.Vector, c.Int(a[0]))
		var gathered []graph.Val
		c.eachSparseRow(a, func(i int, values []graph.Val, columns []int) {
			gathered = gathered[:0]
			for _, j := range columns {
				gathered = append(gathered, a[5].Data[j])
			}
			out.Data[i] = c.inner(values, gathered)
		})
		return out
	})
}
