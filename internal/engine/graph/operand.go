package graph

import (
	"iter"
	"slices"

	"github.com/occam-bayes/occam/internal/num/simd"
)

// An access is the way that a step reads the slots of one operand.
type access uint8

const (
	contiguous access = iota
	repeated          // one slot serves every element
	gathered
)

func accessOf(slots []int32) access {
	if n, stride := run(slots); n < len(slots) {
		return gathered
	} else if stride == 0 && n > 1 {
		return repeated
	}
	return contiguous
}

// run returns how many slots from the first go up by a stride of 0 or 1.
func run(slots []int32) (n int, stride int32) {
	if len(slots) < 2 {
		return len(slots), 1
	}
	if stride = slots[1] - slots[0]; stride != 0 && stride != 1 {
		return 1, 1
	}
	for n = 2; n < len(slots) && slots[n]-slots[n-1] == stride; n++ {
	}
	return n, stride
}

func gathers(columns [][]int32) (n int) {
	for _, column := range columns {
		if accessOf(column) == gathered {
			n++
		}
	}
	return n
}

// isVectorWorthy reports whether n elements of cheap arithmetic on these
// operands run faster on kernels.
func isVectorWorthy(n int, columns [][]int32) bool {
	return n >= minGather || n >= minBatch && gathers(columns) == 0
}

// partCost is the overhead of a step for each operand, in gathered elements.
const partCost = 16

// cut divides n rows of slots wherever a long run starts or ends in a column.
// It returns the ends of the parts and what reading them costs.
func cut(columns [][]int32, n int) (cuts []int, cost float64) {
	for _, column := range columns {
		for i := 0; i < n; {
			length, _ := run(column[i:])
			if length >= partCost || length >= minBatch && 2*length >= n {
				cuts = append(cuts, i, i+length)
				i += length
			} else {
				i += max(1, length-1) // its last slot may start a longer run
			}
		}
	}
	cuts = append(cuts, n)
	slices.Sort(cuts)
	cuts = slices.Compact(cuts)
	from := 0
	for _, to := range cuts {
		if p := (part{from, to}); to > from {
			cost += float64(partCost*len(columns) + (to-from)*gathers(p.of(columns)))
		}
		from = to
	}
	return cuts, cost
}

// A part is a range of a batch's rows.
type part struct{ from, to int }

// parts yields the ranges between cuts, none longer than a step.
func parts(cuts []int) iter.Seq[part] {
	return func(yield func(part) bool) {
		from := 0
		for _, end := range cuts {
			for ; from < end; from = min(from+maxStep, end) {
				if !yield(part{from, min(from+maxStep, end)}) {
					return
				}
			}
		}
	}
}

func (p part) of(columns [][]int32) [][]int32 {
	within := make([][]int32, len(columns))
	for j, column := range columns {
		within[j] = column[p.from:p.to]
	}
	return within
}

// An operand is a vector that a step reads.
type operand struct {
	access access
	from   int32   // the slot that is repeated
	at, n  int32   // where the values are, or are copied to
	index  []int32 // the slots that are gathered
}

func (e *emitter) operand(slots []int32) operand {
	o := operand{access: accessOf(slots), from: slots[0], at: slots[0], n: int32(len(slots))}
	if o.access != contiguous {
		o.at = e.buffer(len(slots))
	}
	if o.access == gathered {
		o.index = slices.Clone(slots)
	}
	e.p.widest = max(e.p.widest, len(slots))
	return o
}

// cost is the nanoseconds of a pass over the operand and one over its adjoints.
func (o *operand) cost() float64 {
	if o.access == gathered {
		return 12 + 0.9*float64(o.n)
	}
	return 6 + 0.12*float64(o.n)
}

// load returns the values, which stay available to values.
func (o *operand) load(v []float64) []float64 {
	x := o.values(v)
	switch o.access {
	case gathered:
		simd.Gather(x, v, o.index)
	case repeated:
		simd.Fill(x, v[o.from])
	}
	return x
}

func (o *operand) values(v []float64) []float64 { return v[o.at : o.at+o.n] }

// addProduct adds g × d to the operand's adjoints.
func (o *operand) addProduct(m *Machine, g, d []float64) {
	switch {
	case m.careful:
		t := m.temp[:len(g)]
		for i := range t {
			t[i] = carefulProduct(g[i], d[i])
		}
		o.add(m, t)
	case o.access == contiguous:
		adjoints := o.values(m.adjoints)
		simd.MulAdd(adjoints, g, d, adjoints)
	case o.access == repeated:
		m.adjoints[o.from] += simd.Dot(g, d)
	default:
		t := m.temp[:len(g)]
		simd.Mul(t, g, d)
		o.add(m, t)
	}
}

// addScaled adds a × g to the operand's adjoints.
func (o *operand) addScaled(m *Machine, a float64, g []float64) {
	t := m.temp[:len(g)]
	switch {
	case m.careful:
		for i := range t {
			t[i] = carefulProduct(a, g[i])
		}
		o.add(m, t)
	case o.access == contiguous:
		simd.Axpy(o.values(m.adjoints), a, g)
	case a == 1:
		o.add(m, g)
	default:
		simd.Affine(t, a, g, 0)
		o.add(m, t)
	}
}

func (o *operand) add(m *Machine, g []float64) {
	switch o.access {
	case contiguous:
		simd.Axpy(o.values(m.adjoints), 1, g)
	case repeated:
		m.adjoints[o.from] += simd.Sum(g)
	default:
		simd.ScatterAdd(m.adjoints, o.index, g)
	}
}

// carefulProduct is x × y, except that zero times anything is zero.
func carefulProduct(x, y float64) float64 {
	if x == 0 || y == 0 {
		return 0
	}
	return x * y
}
