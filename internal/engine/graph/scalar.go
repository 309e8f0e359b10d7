package graph

import (
	"cmp"
	"math"
	"slices"

	"github.com/occam-bayes/occam/internal/num/simd"
)

// A scalarStep runs nodes one at a time: recurrences, and whatever has too few
// peers for a kernel. Forward stores every partial derivative that is not
// already a value, so backward is one loop with no branch.
type scalarStep struct {
	code  []instruction
	uses  []funcUse
	edges []edge
}

type opcode uint8

const (
	codeProduct   opcode = iota // v[dst] = k·v[a]·v[b] + v[c]
	codeExp                     // of v[a]
	codeUnary                   // uses[b] of v[a], with its slope in v[c]
	codeLogSumExp               // of v[a] and v[b], with its slopes from v[c]
	codeFunc                    // uses[b], with its slopes from v[c]
	codePick                    // likewise
)

type instruction struct {
	k            float64
	dst, a, b, c int32
	code         opcode
}

type funcUse struct {
	f        *Func
	operands []int32
	want     Wanted
}

// An edge adds k·v[slope]·adjoint[from] to adjoint[to].
type edge struct {
	k               float64
	to, from, slope int32
}

// maxScalarTerms is the longest sum that stays in a scalarStep.
const maxScalarTerms = 12

func (e *emitter) instruction(in instruction, cost float64) {
	if e.scalars == nil {
		s := &scalarStep{}
		e.step(s, 4)
		e.scalars = s
	}
	e.scalars.code = append(e.scalars.code, in)
	e.p.cost += cost
}

// edge records that from depends on the node to.
func (e *emitter) edge(to, from int32, k float64, slope int32) {
	if e.gradient && e.nodes[to].op != opConst {
		e.scalars.edges = append(e.scalars.edges, edge{k, e.slot[to], from, slope})
		e.p.cost += 0.8
	}
}

// product sets slot dst to k·x·y plus what is in slot sum.
func (e *emitter) product(dst int32, k float64, id, sum int32) {
	x, y := e.operands(id)[0], e.operands(id)[1]
	if e.slot[x] > e.slot[y] { // the later operand is multiplied last
		x, y = y, x
	}
	e.instruction(instruction{k, dst, e.slot[x], e.slot[y], sum, codeProduct}, 1)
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
	switch n := e.nodes[id]; {
	case n.op == opMul && e.fusible[id]:
		e.waiting[id] = true
	case n.op == opMul:
		e.product(e.slot[id], 1, id, e.zero)
	case n.op != opLinear:
		e.scalarFunc(id)
	case n.end-n.start > maxScalarTerms || n.end == n.start:
		e.sum(id)
	default:
		e.scalarSum(id)
	}
}

func (e *emitter) scalarSum(id int32) {
	terms := make([]term, 0, maxScalarTerms)
	for i, x := range e.operands(id) {
		terms = append(terms, term{x, e.weights(id)[i]})
	}
	// The term that is ready last is added last, to shorten a recurrence.
	ready := func(t term) int32 {
		if e.waiting[t.node] {
			return max(e.slot[e.operands(t.node)[0]], e.slot[e.operands(t.node)[1]])
		}
		return e.slot[t.node]
	}
	slices.SortStableFunc(terms, func(a, b term) int { return cmp.Compare(ready(a), ready(b)) })
	dst, sum := e.slot[id], e.zero
	if c := e.nodes[id].c; c != 0 {
		sum = e.constantSlot(c)
	} else if first := terms[0]; len(terms) > 1 && first.coef == 1 && !e.waiting[first.node] {
		sum, terms = e.slot[first.node], terms[1:]
		defer e.edge(first.node, dst, 1, e.one)
	}
	for _, t := range terms {
		if e.waiting[t.node] {
			e.product(dst, t.coef, t.node, sum)
		} else {
			e.instruction(instruction{t.coef, dst, e.one, e.slot[t.node], sum, codeProduct}, 1)
			e.edge(t.node, dst, t.coef, e.one)
		}
		sum = dst
	}
}

func (e *emitter) scalarFunc(id int32) {
	x, f := e.operands(id), e.function(id)
	in := instruction{dst: e.slot[id], a: e.slot[x[0]]}
	if f == expFunc {
		in.code = codeExp
		e.instruction(in, f.cost)
		e.edge(x[0], in.dst, 1, in.dst)
		return
	}
	in.c = e.buffer(len(x))
	use, cost := funcUse{f: f}, 2*float64(len(x))
	switch {
	case f == nil:
		in.code, use.operands = codePick, e.slotsOf(x)
	case f == logSumExpFunc:
		in.code, in.b = codeLogSumExp, e.slot[x[1]]
	case f.unary != nil && (e.gradient || f.vector != nil):
		in.code = codeUnary
	default:
		in.code, use.operands = codeFunc, e.slotsOf(x)
		e.p.widest = max(e.p.widest, len(x))
		for i, operand := range x {
			if e.gradient && e.nodes[operand].op != opConst {
				use.want |= 1 << i
			}
		}
	}
	if f != nil {
		cost += f.cost
	}
	e.instruction(in, cost)
	if s := e.scalars; in.code != codeLogSumExp {
		s.code[len(s.code)-1].b, s.uses = int32(len(s.uses)), append(s.uses, use)
	}
	for i, operand := range x {
		if f == nil && i > 0 || f != nil && !f.flat {
			e.edge(operand, in.dst, 1, in.c+int32(i))
		}
	}
}

func (s *scalarStep) forward(m *Machine) {
	v, code := m.values, s.code
	for len(code) > 0 {
		if code[0].code == codeProduct {
			code = runProducts(v, code)
			continue
		}
		in := &code[0]
		code = code[1:]
		switch in.code {
		case codeExp:
			v[in.dst] = simd.ScalarExp(v[in.a])
		case codeUnary:
			v[in.dst], v[in.c] = s.uses[in.b].f.unary(v[in.a])
		case codeLogSumExp:
			v[in.dst], v[in.c], v[in.c+1] = logSumExp(v[in.a], v[in.b])
		case codeFunc:
			use := &s.uses[in.b]
			x := m.temp[:len(use.operands)]
			for i, slot := range use.operands {
				x[i] = v[slot]
			}
			v[in.dst] = use.f.eval(v[in.c:][:len(x)], x, use.want)
		default:
			choices := s.uses[in.b].operands[1:]
			slopes := v[in.c+1:][:len(choices)]
			clear(slopes)
			v[in.dst] = math.NaN()
			if i, ok := choice(v[in.a], len(choices)); ok {
				v[in.dst], slopes[i] = v[choices[i]], 1
			}
		}
	}
}

// runProducts runs the products at the start of code and returns what follows.
// Having no calls, its loop keeps everything in registers.
func runProducts(v []float64, code []instruction) []instruction {
	for i := range code {
		in := &code[i]
		if in.code != codeProduct {
			return code[i:]
		}
		v[in.dst] = in.k*v[in.a]*v[in.b] + v[in.c]
	}
	return nil
}

func (s *scalarStep) backward(m *Machine) {
	v, adjoints, edges := m.values, m.adjoints, s.edges
	if m.careful {
		for _, e := range slices.Backward(edges) {
			adjoints[e.to] += carefulProduct(e.k*v[e.slope], adjoints[e.from])
		}
		return
	}
	for i := len(edges) - 1; i >= 0; i-- {
		e := &edges[i]
		adjoints[e.to] += e.k * v[e.slope] * adjoints[e.from]
	}
}
