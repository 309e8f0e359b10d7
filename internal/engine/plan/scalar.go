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

// An Edge adds k·v[slope]·adjoint[from] to adjoint[to].
type Edge struct {
	K               float64
	To, From, Slope int32
}

// maxScalarTerms is the longest sum that stays in a Scalar.
const maxScalarTerms = 12

func (e *emitter) instruction(in Instruction, cost float64) {
	if e.scalars == nil {
		s := &Scalar{}
		e.step(s, 4)
		e.scalars = s
	}
	e.scalars.Code = append(e.scalars.Code, in)
	e.p.Cost += cost
}

// edge records that from depends on the node to.
func (e *emitter) edge(to, from int32, k float64, slope int32) {
	if e.Gradient && e.Nodes[to].Op != graph.OpConst {
		e.scalars.Edges = append(e.scalars.Edges, Edge{k, e.slot[to], from, slope})
		e.p.Cost += 0.8
	}
}

// product sets slot dst to k·x·y plus what is in slot sum.
func (e *emitter) product(dst int32, k float64, id, sum int32) {
	x, y := e.Operands(id)[0], e.Operands(id)[1]
	if e.slot[x] > e.slot[y] { // the later operand is multiplied last
		x, y = y, x
	}
	e.instruction(Instruction{k, dst, e.slot[x], e.slot[y], sum, CodeProduct}, 1)
	if x == y {
		e.edge(x, dst, 2*k, e.slot[x])
	} else {
		e.edge(x, dst, k, e.slot[y])
		e.edge(y, dst, k, e.slot[x])
	}
}

// computeWaiting computes the products that were left for a sum to fuse.
func (e *emitter) computeWaiting(nodes []int32) {
	for _, id := range nodes {
		if e.waiting[id] {
			e.waiting[id] = false
			e.product(e.slot[id], 1, id, e.zero)
		}
	}
}

func (e *emitter) scalar(id int32) {
	switch n := e.Nodes[id]; {
	case n.Op == graph.OpMul && e.fusible[id]:
		e.waiting[id] = true
	case n.Op == graph.OpMul:
		e.product(e.slot[id], 1, id, e.zero)
	case n.Op != graph.OpLinear:
		e.scalarFunc(id)
	case n.End-n.Start > maxScalarTerms || n.End == n.Start:
		e.sum(id)
	default:
		e.scalarSum(id)
	}
}

func (e *emitter) scalarSum(id int32) {
	terms := make([]graph.Term, 0, maxScalarTerms)
	for i, x := range e.Operands(id) {
		terms = append(terms, graph.Term{Node: x, Coef: e.Weights(id)[i]})
	}
	// The term that is ready last is added last, to shorten a recurrence.
	ready := func(t graph.Term) int32 {
		if e.waiting[t.Node] {
			return max(e.slot[e.Operands(t.Node)[0]], e.slot[e.Operands(t.Node)[1]])
		}
		return e.slot[t.Node]
	}
	slices.SortStableFunc(terms, func(a, b graph.Term) int { return cmp.Compare(ready(a), ready(b)) })
	dst, sum := e.slot[id], e.zero
	if c := e.Nodes[id].C; c != 0 {
		sum = e.constantSlot(c)
	} else if first := terms[0]; len(terms) > 1 && first.Coef == 1 && !e.waiting[first.Node] {
		sum, terms = e.slot[first.Node], terms[1:]
		defer e.edge(first.Node, dst, 1, e.one)
	}
	for _, t := range terms {
		if e.waiting[t.Node] {
			e.product(dst, t.Coef, t.Node, sum)
		} else {
			e.instruction(Instruction{t.Coef, dst, e.one, e.slot[t.Node], sum, CodeProduct}, 1)
			e.edge(t.Node, dst, t.Coef, e.one)
		}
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
