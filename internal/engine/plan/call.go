package plan

import "github.com/occam-bayes/occam/internal/engine/graph"

// A Call runs a block or a draw. Its results follow the slot that says it succeeded.
type Call struct {
	graph.Call
	Kernel int // its place among the plan's blocks
	OK     int32
	In     Operand
	InAdj  Span // unless In is contiguous
}

func (e *emitter) call(id int32) {
	s := &Call{Call: e.Calls[e.Nodes[id].Aux], Kernel: len(e.p.Blocks), OK: e.slot[id]}
	e.p.Blocks = append(e.p.Blocks, s.Block)
	if x := e.Operands(id); len(x) > 0 {
		if s.In = e.operand(e.slotsOf(x)); s.In.Access != Contiguous {
			s.InAdj = e.bufferFor(x)
		}
	}
	cost := s.In.cost() + 15*float64(s.Results)
	if s.Block != nil {
		cost = s.In.cost() + s.Block.Cost()
	}
	e.step(s, cost)
}

// Out returns the results' part of the values or adjoints.
func (s *Call) Out(memory []float64) []float64 { return memory[s.OK+1:][:s.Results] }
