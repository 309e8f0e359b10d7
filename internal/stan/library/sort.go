package library

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/stan/value"
)

func init() { later(defineSorts) }

// A sortBlock gives its n operands in order, or their positions from 1. Equal
// operands keep their order.
type sortBlock struct {
	n                   int
	descending, indices bool
}

func (b sortBlock) Cost() float64 { return 10 * float64(b.n) * math.Log2(float64(b.n+2)) }

func (b sortBlock) NewKernel() graph.Kernel { return &sortKernel{b, make([]int, b.n)} }

type sortKernel struct {
	sortBlock
	order []int
}

var errSortNaN = errors.New("an element is not a number")

func (k *sortKernel) Forward(out, in []float64) error {
	if !k.indices && slices.ContainsFunc(in, math.IsNaN) {
		return errSortNaN
	}
	for i := range k.order {
		k.order[i] = i
	}
	slices.SortFunc(k.order, func(i, j int) int {
		if k.descending {
			return cmp.Or(cmp.Compare(in[j], in[i]), i-j)
		}
		return cmp.Or(cmp.Compare(in[i], in[j]), i-j)
	})
	for i, from := range k.order {
		out[i] = in[from]
		if k.indices {
			out[i] = float64(from + 1)
		}
	}
	return nil
}

func (k *sortKernel) Backward(inAdj, outAdj, _, _ []float64) {
	if !k.indices {
		for i, from := range k.order {
			inAdj[from] += outAdj[i]
		}
	}
}

func defineSorts() {
	for _, t := range params(tInts, tReals, tVector, tRowVector) {
		for name, block := range map[string]sortBlock{
			"sort_asc": {}, "sort_desc": {descending: true},
			"sort_indices_asc": {indices: true}, "sort_indices_desc": {descending: true, indices: true},
		} {
			result := t
			if block.indices {
				result = tInts
			}
			define(name, result, params(t), func(c *Call, a []value.Value) value.Value {
				n := a[0].Len()
				return value.Of(result.Kind, c.Run(sortBlock{n, block.descending, block.indices}, n, a[0].Data), n)
			})
		}
		define("rank", tInt, params(t, tInt), func(c *Call, a []value.Value) value.Value {
			x := c.segment(a[0], c.Int(a[1]), 1).Data[0]
			return value.Value{Kind: value.Int, X: c.Sum(mapVals(a[0].Data, func(y graph.Val) graph.Val { return c.Less(y, x) })...)}
		})
	}
	for _, t := range params(tReals, tVector, tRowVector) {
		define("quantile", tReal, params(t, tReal), quantiles)
		define("quantile", tReals, params(t, tReals), quantiles)
	}
}

// quantiles interpolates between order statistics, as R does by default.
func quantiles(c *Call, a []value.Value) value.Value {
	n := a[0].Len()
	c.checkNotEmpty("the sample", n)
	c.CheckAll("the probability", a[1], graph.Probability)
	sorted := c.Run(sortBlock{n: n}, n, a[0].Data)
	return value.Of(value.Real, mapVals(a[1].Vals(), func(p graph.Val) graph.Val {
		whole, part := math.Modf(float64(n-1) * c.Force(p))
		return c.Add(c.Scale(1-part, sorted[int(whole)]), c.Select(graph.Const(part), c.Scale(part, sorted[min(int(whole)+1, n-1)]), graph.Val{}))
	}), shapeOfValue(a[1])...)
}
