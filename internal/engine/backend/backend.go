// Package backend says what it takes to run a plan.
package backend

import (
	"math/rand/v2"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/engine/plan"
)

// A Backend turns plans into code. Guards and shortcuts are not its concern:
// package engine applies them to whatever it computes.
type Backend interface {
	// Grain says how to schedule for this back end. It must run any plan all the same.
	Grain() plan.Grain
	// Load returns the routine of all of a plan's steps.
	Load(p *plan.Plan) Routine
}

// A Routine runs some steps of a plan, without allocating. All its state is in
// the frame, so it is safe for concurrent use.
type Routine interface {
	// Forward computes the steps' nodes, and the slopes that Backward needs.
	Forward(f *Frame)
	// Backward adds the adjoints of the steps' nodes to those of their operands.
	// It follows a Forward, perhaps several times, and may spoil the former.
	Backward(f *Frame)
}

// A Frame is the memory in which one goroutine runs a plan.
type Frame struct {
	Memory   []float64      // Values and then Adjoints
	Values   []float64      // by slot
	Adjoints []float64      // by slot, of the nodes only
	Temp     []float64      // scratch as long as the widest operand, not for use in [Frame.Share]
	Kernels  []graph.Kernel // one for each of the plan's blocks

	Rand    *rand.Rand // feeds the draws
	Threads int        // how many cores [Frame.Share] may use
	Eager   bool       // a backward pass will follow, so Forward may start on it
	Careful bool       // zero times NaN must be zero in this backward pass

	crew crew
}

// The padding keeps small frames on different cores out of one cache line.
const pad = 16

// FrameSize is the length of the memory that a plan needs.
func FrameSize(p *plan.Plan) int { return p.Slots + p.Nodes + p.Widest + 2*pad }

// NewFrame allocates the memory of a plan, with its constants in place.
func NewFrame(p *plan.Plan) *Frame {
	f := EmptyFrame(p)
	f.Occupy(make([]float64, FrameSize(p)), p)
	return f
}

// EmptyFrame returns a frame that has yet to [Frame.Occupy] any memory.
func EmptyFrame(p *plan.Plan) *Frame {
	f := &Frame{Kernels: make([]graph.Kernel, len(p.Blocks))}
	for i, block := range p.Blocks {
		if block != nil {
			f.Kernels[i] = block.NewKernel()
		}
	}
	return f
}

// Occupy moves the frame into memory that may hold anything, and puts the constants in place.
func (f *Frame) Occupy(memory []float64, p *plan.Plan) {
	memory = memory[pad:]
	f.Memory, f.Values, f.Adjoints, f.Temp = memory[:p.Slots+p.Nodes], memory[:p.Slots], memory[p.Slots:][:p.Nodes], memory[p.Slots+p.Nodes:][:p.Widest]
	for _, c := range p.Constants {
		f.Values[c.Slot] = c.Value
	}
}
