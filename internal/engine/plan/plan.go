// Package plan schedules a simplified graph into plain data: slots of memory,
// and steps that compute batches of like nodes. A loop over rows and a vector
// statement thus run alike. It runs nothing; a back end does.
package plan

import "github.com/occam-bayes/occam/internal/engine/graph"

// A Plan is a scheduled computation. It is immutable.
//
// Its memory is one array of slots: the inputs, the other nodes, and then
// constants and buffers. Only nodes have adjoints. The steps run in order for
// the values, and in reverse for the gradient.
type Plan struct {
	Inputs, Nodes, Slots int
	Widest               int   // the longest operand
	Zero, One            int32 // the slots of those constants
	Constants            []Constant
	Adjoints             []Span // those that the steps add to, which must start from zero; but see [Scalar.Own]
	Steps                []Step
	Blocks               []graph.Block // one for each call; nil for a draw
	Outputs              []int32
	Checks               []Check
	Cost                 float64 // the nanoseconds of one run, roughly
}

// A Grain says when a back end's scalar code is faster than the vector kernels.
type Grain struct {
	Batch  int     // the fewest nodes of cheap arithmetic that go to a kernel
	Gather int     // the same, if an operand must be gathered
	Terms  int     // the longest sum that is scalar code
	Cost   float64 // of scalar arithmetic, over the interpreter's
}

// Interpreted is the grain of the interpreter.
var Interpreted = Grain{Batch: graph.MinBatch, Gather: 24, Terms: 12, Cost: 1}

// A Step computes some nodes, and passes their adjoints to their operands. It
// points to one of the types listed below.
type Step interface{ isStep() }

func (*Scalar) isStep() {}
func (*Mul) isStep()    {}
func (*Square) isStep() {}
func (*Apply) isStep()  {}
func (*Linear) isStep() {}
func (*Sum) isStep()    {}
func (*Dot) isStep()    {}
func (*Reduce) isStep() {}
func (*Rows) isStep()   {}
func (*Call) isStep()   {}
func (*Shared) isStep() {}

// A Constant is a slot that is set once, before any step runs.
type Constant struct {
	Slot  int32
	Value float64
}

// A Check guards evenly spaced slots, from one up to another.
type Check struct {
	From, To, Stride int32
	Range            graph.Range
}

// Holds reports whether the slots are in range.
func (c *Check) Holds(values []float64) bool {
	x := values[c.From:c.To]
	if c.Stride == 1 {
		return c.Range.ContainsAll(x)
	}
	for i := 0; i < len(x); i += int(c.Stride) {
		if !c.Range.Contains(x[i]) {
			return false
		}
	}
	return true
}
