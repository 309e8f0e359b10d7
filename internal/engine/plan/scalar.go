package plan

import (
	"cmp"
	"slices"

	"github.com/occam-bayes/occam/internal/engine/graph"
)

// A Scalar runs nodes one at a time: recurrences, and whatever has too few
// peers for a kernel. Forward stores every partial derivative that is not
// already a value, so backward is one loop with no branch.
type Scalar struct {
	Code  []Instruction
	Uses  []FuncUse
	Edges []Edge
	// Own has the adjoints that no other step adds to. They hold anything until this one starts them.
	Own []Span
}

// An Opcode says what an instruction does.
type Opcode uint8

// The opcodes, with v for the slots.
const (
	CodeProduct   Opcode = iota // v[dst] = k·v[a]·v[b] + v[c]
	CodeExp                     // of v[a]
	CodeUnary                   // uses[b] of v[a], with its slope in v[c]
	CodeLogSumExp               // of v[a] and v[b], with its slopes from v[c]
	CodeFunc                    // uses[b], with its slopes from v[c]
	CodePick                    // likewise
)

// An Instruction computes one slot.
type Instruction struct {
	K            float64
	Dst, A, B, C int32
	Code         Opcode
}

// A FuncUse is the function and operands of an instruction.
type FuncUse struct {
	Func     *graph.Func
	Operands []int32
	Want     graph.Wanted
}

// An Edge adds k·v[slope]·adjoint[from] to adjoint[to]. The edges from one
// node are adjacent.
type Edge struct {
	K               float64
	To, From, Slope int32
}

func (e *emitter) instruction(in Instruction, cost float64) {
	if e.scalars == nil {
		s := &Scalar{}
		e.step(s, 4)
		e.scalars = s
	}
	e.scalars.Code = append(e.scalars.Code, in)
	e.p.Cost += cost
}

// A summand is k·x·y, or k·y if x is no node.
type summand struct {
	k    float64
	x, y int32
}

const noNode = -1

// product returns k·x·y, with the later operand to be multiplied last.
func (e *emitter) product(k float64, operands []int32) summand {
	if x, y := operands[0], operands[1]; e.turn[x] <= e.turn[y] {
		return summand{k, x, y}
	}
	return summand{k, operands[1], operands[0]}
}

// accumulate sets slot dst to t plus what is in slot sum, on the way to a node's value.
func (e *emitter) accumulate(node, dst int32, t summand, sum int32) {
	x, y := e.one, e.slot[t.y]
	if t.x != noNode {
		x = e.slot[t.x]
	}
	e.instruction(Instruction{t.k, dst, x, y, sum, CodeProduct}, e.grain.Cost)
	switch t.x {
	case t.y:
		e.edge(t.y, e.slot[node], 2*t.k, y)
	case noNode:
		e.edge(t.y, e.slot[node], t.k, x)
	default:
		e.edge(t.x, e.slot[node], t.k, y)
		e.edge(t.y, e.slot[node], t.k, x)
	}
}

func (e *emitter) scalarProduct(id int32) {
	e.accumulate(id, e.slot[id], e.product(1, e.Operands(id)), e.zero)
}

// computeWaiting computes the products that were left for a sum to fuse.
func (e *emitter) computeWaiting(nodes []int32) {
	for _, id := range nodes {
		if e.waiting[id] {
			e.waiting[id] = false
			e.scalarProduct(id)
		}
	}
}

func (e *emitter) scalar(id int32) {
	switch n := e.Nodes[id]; {
	case n.Op == graph.OpMul && e.fusible[id]:
		e.waiting[id] = true
	case n.Op == graph.OpMul:
		e.scalarProduct(id)
	case n.Op != graph.OpLinear:
		e.scalarFunc(id)
	case int(n.End-n.Start) > e.grain.Terms || n.End == n.Start:
		e.sum(id)
	default:
		e.scalarSum(id)
	}
}

func (e *emitter) scalarSum(id int32) {
	terms := e.summands[:0]
	for i, x := range e.Operands(id) {
		if k := e.Weights(id)[i]; e.waiting[x] {
			terms, e.reaches[x].fused = append(terms, e.product(k, e.Operands(x))), true
		} else {
			terms = append(terms, summand{k, noNode, x})
		}
	}
	e.addUp(id, terms)
}

func (e *emitter) scalarDot(id int32) {
	terms := e.summands[:0]
	for pair := range slices.Chunk(e.Operands(id), 2) {
		terms = append(terms, e.product(1, pair))
	}
	e.addUp(id, terms)
}

// strand is the most terms that are added one after another. Longer sums are
// cut into strands, which the processor overlaps.
const strand = 6

// addUp computes a node as its constant plus terms.
func (e *emitter) addUp(id int32, terms []summand) {
	e.summands = terms
	// The term that is ready last is added last, to shorten a recurrence.
	slices.SortStableFunc(terms, func(a, b summand) int { return cmp.Compare(e.turn[a.y], e.turn[b.y]) })
	dst, sum := e.slot[id], e.zero
	if c := e.Nodes[id].C; c != 0 {
		sum = e.constantSlot(c)
	} else if first := terms[0]; len(terms) > 1 && first.k == 1 && first.x == noNode {
		sum, terms = e.slot[first.y], terms[1:]
		defer e.edge(first.y, dst, 1, e.one)
	}
	for ; len(terms) > strand+2; terms = terms[strand:] {
		part, from := e.buffer(1), e.zero
		for _, t := range terms[:strand] {
			e.accumulate(id, part, t, from)
			from = part
		}
		e.instruction(Instruction{1, dst, e.one, part, sum, CodeProduct}, e.grain.Cost)
		sum = dst
	}
	for _, t := range terms {
		e.accumulate(id, dst, t, sum)
		sum = dst
	}
}

func (e *emitter) scalarFunc(id int32) {
	x, f := e.Operands(id), e.Function(id)
	in := Instruction{Dst: e.slot[id], A: e.slot[x[0]]}
	if f == graph.ExpFunc {
		in.Code = CodeExp
		e.instruction(in, f.Cost)
		e.edge(x[0], in.Dst, 1, in.Dst)
		return
	}
	in.C = e.buffer(len(x))
	use, cost := FuncUse{Func: f}, 2*float64(len(x))
	switch {
	case f == nil:
		in.Code, use.Operands = CodePick, e.slotsOf(x)
	case f == graph.LogSumExpFunc:
		in.Code, in.B = CodeLogSumExp, e.slot[x[1]]
	case f.Unary != nil && (e.Gradient || f.Vector != nil):
		in.Code = CodeUnary
	default:
		in.Code, use.Operands = CodeFunc, e.slotsOf(x)
		e.p.Widest = max(e.p.Widest, len(x))
		for i, operand := range x {
			if e.Gradient && e.Nodes[operand].Op != graph.OpConst {
				use.Want |= 1 << i
			}
		}
	}
	if f != nil {
		cost += f.Cost
	}
	e.instruction(in, cost)
	if s := e.scalars; in.Code != CodeLogSumExp {
		s.Code[len(s.Code)-1].B, s.Uses = int32(len(s.Uses)), append(s.Uses, use)
	}
	for i, operand := range x {
		if f == nil && i > 0 || f != nil && !f.Flat {
			e.edge(operand, in.Dst, 1, in.C+int32(i))
		}
	}
}
