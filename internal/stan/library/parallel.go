package library

import (
	"slices"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/stan/value"
)

func init() { later(defineParallel) }

// defineParallel records all the work in one piece: sharing it among cores is
// the compiled program's business.
func defineParallel() {
	match := func(a []value.Type) (value.Type, bool) {
		if len(a) < 3 || len(a[0].Fields) < 2 || a[0].Fields[1].Dims == 0 {
			return value.Type{}, false
		}
		slice := a[0].Fields[1]
		return matchCallback(tReal, tReal, params(slice, tInt, tInt), params(slice, tInt))(a)
	}
	for _, name := range []string{"reduce_sum", "reduce_sum_static"} {
		defineGeneric(name, match, func(c *Call, a []value.Value) value.Value {
			c.Check("the grain size", a[2].X, graph.Positive)
			n := a[1].Shape[0]
			if n == 0 {
				return value.OfReal(graph.Val{})
			}
			return a[0].Func.Call(c.Builder, slices.Concat([]value.Value{a[1], value.OfInt(1), value.OfInt(n)}, a[3:]))
		})
	}
	job := functionOf(tVector, tVector, tVector, tReals, tInts)
	define("map_rect", tVector, params(job, tVector, value.Vector.Array(1), value.Real.Array(2), value.Int.Array(2)), func(c *Call, a []value.Value) value.Value {
		jobs := a[2].Shape[0]
		c.checkEqual("the number of jobs", jobs, "of arrays of real data", a[3].Shape[0])
		c.checkEqual("the number of jobs", jobs, "of arrays of int data", a[4].Shape[0])
		var out []graph.Val
		for i := range jobs {
			out = append(out, a[0].Func.Call(c.Builder, []value.Value{a[1], a[2].Element(i), a[3].Element(i), a[4].Element(i)}).Data...)
		}
		return columnOf(out).as(value.Vector)
	})
}
