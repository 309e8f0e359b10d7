package plan

import (
	"iter"
	"slices"

	"github.com/occam-bayes/occam/internal/engine/graph"
)

// An Access is the way that a step reads the slots of one operand.
type Access uint8

// The ways of reading.
const (
	Contiguous Access = iota
	Repeated          // one slot serves every element
	Gathered
)

func accessOf(slots []int32) Access {
	if n, stride := run(slots); n < len(slots) {
		return Gathered
	} else if stride == 0 && n > 1 {
		return Repeated
	}
	return Contiguous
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
		if accessOf(column) == Gathered {
			n++
		}
	}
	return n
}

// isVectorWorthy reports whether n elements of cheap arithmetic on these
// operands run faster on kernels.
func (e *emitter) isVectorWorthy(n int, columns [][]int32) bool {
	return n >= e.grain.Gather || n >= e.grain.Batch && gathers(columns) == 0
}

// partCost is the overhead of a step for each operand, in gathered elements.
const partCost = 16

// cut divides n rows of slots wherever a long run starts or ends in a column.
// It returns the ends of the parts and what reading them costs.
func cut(columns [][]int32, n int) (cuts []int, cost float64) {
	for _, column := range columns {
		for i := 0; i < n; {
			length, _ := run(column[i:])
			if length >= partCost || length >= graph.MinBatch && 2*length >= n {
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
			for ; from < end; from = min(from+graph.MaxStep, end) {
				if !yield(part{from, min(from+graph.MaxStep, end)}) {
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

// An Operand is a vector that a step reads.
type Operand struct {
	Access Access
	From   int32   // the slot that is repeated
	At, N  int32   // where the values are, or are copied to
	Index  []int32 // the slots that are gathered
}

func (e *emitter) operand(slots []int32) Operand {
	o := Operand{Access: accessOf(slots), From: slots[0], At: slots[0], N: int32(len(slots))}
	if o.Access != Contiguous {
		o.At = e.buffer(len(slots))
	}
	if o.Access == Gathered {
		o.Index = slices.Clone(slots)
	}
	e.p.Widest = max(e.p.Widest, len(slots))
	return o
}

// cost is the nanoseconds of a pass over the operand and one over its adjoints.
func (o *Operand) cost() float64 {
	if o.Access == Gathered {
		return 12 + 0.9*float64(o.N)
	}
	return 6 + 0.12*float64(o.N)
}

// Values returns the slots that hold the operand once it is loaded.
func (o *Operand) Values(v []float64) []float64 { return v[o.At : o.At+o.N] }
