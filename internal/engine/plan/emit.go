package plan

import (
	"cmp"
	"slices"

	"github.com/occam-bayes/occam/internal/engine/graph"
)

// An emitter lays the nodes of a DAG out in slots of memory, each batch in
// consecutive ones, and writes the steps that compute them.
type emitter struct {
	*graph.DAG
	grain    Grain
	p        *Plan
	slot     []int32 // by node
	turn     []int32 // by node: when it was placed, and so computed
	placed   int32   // the latest turn
	reserved []bool  // by node: it had its slot from the start
	count    []int32 // by node: scratch, which is left zero
	next     int32   // the first slot without a node
	zero     int32   // slots of the two constants
	one      int32
	costs    []float64 // by step
	scalars  *Scalar   // the step being filled, if it is the last
	fusible  []bool    // by node: a product whose only user is a sum
	waiting  []bool    // by node: such a product, not yet computed
	inner    []bool    // by node: a sum that is left for its only user to compute, in a Rows
	uses     []int32   // by node
	ends     []end     // by slot
	reaches  []reach   // by node

	summands []summand // scratch
}

// New schedules a simplified graph. The plan keeps no hold on it.
func New(g *graph.DAG, grain Grain) *Plan {
	order, uses := g.Live()
	n := len(g.Nodes)
	e := emitter{DAG: g, grain: grain, p: &Plan{Inputs: g.Inputs}, next: int32(g.Inputs),
		slot: make([]int32, n), turn: make([]int32, n), count: make([]int32, n),
		fusible: make([]bool, n), waiting: make([]bool, n), reaches: make([]reach, n)}
	e.p.Nodes = g.Inputs
	for _, id := range order {
		switch node := g.Nodes[id]; node.Op {
		case graph.OpInput, graph.OpResult:
		case graph.OpCall:
			e.p.Nodes += 1 + g.Calls[node.Aux].Results
		case graph.OpLinear:
			for _, x := range g.Operands(id) {
				e.fusible[x] = uses[x] == 1 && g.Nodes[x].Op == graph.OpMul
			}
			fallthrough
		default:
			e.p.Nodes++
		}
	}
	e.p.Nodes += e.p.Nodes / minAligned * line
	e.p.Slots, e.uses = e.p.Nodes, uses
	if g.Gradient {
		e.ends = make([]end, e.p.Nodes)
	}
	e.zero, e.one = e.constantSlot(0), e.constantSlot(1)
	e.p.Zero, e.p.One = e.zero, e.one

	e.p.Adjoints = []Span{{0, int32(e.p.Nodes)}}
	e.markRows(order, uses)

	batches := e.schedule(order)
	e.reserveColumns(batches)
	for _, batch := range batches {
		e.batch(batch)
	}
	e.p.Outputs = e.slotsOf(g.Outputs)
	e.p.Slots = aligned(e.p.Slots, e.p.Nodes) // the adjoints follow
	e.checks()
	e.finishEdges()
	e.leaveOwn(order)
	e.p.Cost += 10 + 0.03*float64(e.p.Nodes) + 0.3*float64(len(g.Outputs))
	return e.p
}

// A long vector starts at a line of the cache, or each load and store would touch two.
const line, minAligned = 8, 256

// aligned returns the first slot from at where a vector of n may start.
func aligned(at, n int) int {
	if n < minAligned {
		return at
	}
	return (at + line - 1) / line * line
}

// place gives each node the next slot, unless it has one.
func (e *emitter) place(nodes ...int32) {
	e.next = int32(aligned(int(e.next), len(nodes)))
	for _, id := range nodes {
		e.placed++
		if e.turn[id] = e.placed; !e.reserved[id] {
			e.slot[id] = e.next
			e.next++
		}
	}
}

// buffer reserves n slots that have no adjoints.
func (e *emitter) buffer(n int) int32 {
	e.p.Slots = aligned(e.p.Slots, n) + n
	return int32(e.p.Slots - n)
}

func (e *emitter) constantSlot(c float64) int32 {
	slot := e.buffer(1)
	e.p.Constants = append(graph.Grow(e.p.Constants, 1), Constant{slot, c})
	return slot
}

func (e *emitter) slotsOf(nodes []int32) []int32 {
	slots := make([]int32, len(nodes))
	for i, id := range nodes {
		slots[i] = e.slot[id]
	}
	return slots
}

func (e *emitter) step(s Step, cost float64) {
	e.p.Steps, e.scalars = append(e.p.Steps, s), nil
	e.costs = append(e.costs, cost)
	e.p.Cost += cost
}

func (e *emitter) batch(nodes []int32) {
	n := e.Nodes[nodes[0]]
	f := e.Function(nodes[0])
	first := len(e.p.Steps)
	switch {
	case n.Op == graph.OpDot || n.Op == graph.OpReduce:
		for _, id := range nodes {
			e.total(id)
		}
		return
	case n.Op == graph.OpLinear:
		e.linearBatch(slices.DeleteFunc(nodes, func(id int32) bool { return e.inner[id] }))
	case n.Op == graph.OpMul && len(nodes) >= graph.MinBatch:
		e.elementwise(nodes, e.products)
	case f != nil && (f.Vector != nil || f.Binary != nil) && len(nodes) >= graph.MinBatch/2:
		e.elementwise(nodes, e.functions)
	default:
		for _, id := range nodes {
			e.single(id)
		}
	}
	e.share(first)
}

func (e *emitter) single(id int32) {
	switch n := e.Nodes[id]; n.Op {
	case graph.OpInput:
		e.slot[id] = n.Aux
	case graph.OpConst:
		e.place(id)
		e.p.Constants = append(e.p.Constants, Constant{e.slot[id], n.C})
	case graph.OpResult:
	case graph.OpCall:
		for i := range int32(1 + e.Calls[n.Aux].Results) {
			e.place(id + i)
		}
		e.call(id)
	default:
		e.place(id)
		e.scalar(id)
	}
}

// elementwise orders and places a batch whose nodes have equally many operands,
// and calls write for each part of it.
func (e *emitter) elementwise(nodes []int32, write func(nodes []int32, columns [][]int32)) {
	nodes, columns, cuts := e.arrange(nodes, len(e.Operands(nodes[0])), e.Operands)
	for part := range parts(cuts) {
		write(nodes[part.from:part.to], part.of(columns))
	}
}

// arrange orders and places a batch so that the width operands of its nodes lie
// in long runs: as recorded, or following the latest operand. It returns the
// slots of the operands, a column for each, and where to cut the batch.
func (e *emitter) arrange(nodes []int32, width int, operands func(int32) []int32) (_ []int32, columns [][]int32, cuts []int) {
	columnsOf := func(nodes []int32) [][]int32 {
		columns := make([][]int32, width)
		for j := range columns {
			columns[j] = make([]int32, len(nodes))
		}
		for i, id := range nodes {
			for j, x := range operands(id) {
				columns[j][i] = e.slot[x]
			}
		}
		return columns
	}
	columns = columnsOf(nodes)
	cuts, cost := cut(columns, len(nodes))
	if cost > float64(partCost*width) {
		keys := make([]uint64, len(nodes))
		for i := range keys {
			var latest int32
			for _, column := range columns {
				latest = max(latest, column[i])
			}
			keys[i] = uint64(latest)<<32 | uint64(nodes[i])
		}
		slices.Sort(keys)
		sorted := make([]int32, len(nodes))
		for i, key := range keys {
			sorted[i] = int32(uint32(key))
		}
		sortedColumns := columnsOf(sorted)
		if sortedCuts, sortedCost := cut(sortedColumns, len(nodes)); sortedCost < cost {
			nodes, columns, cuts = sorted, sortedColumns, sortedCuts
		}
	}
	e.place(nodes...)
	return nodes, columns, cuts
}

// checks merges the guards of each node, and those of neighbours with one range.
func (e *emitter) checks() {
	guards := slices.Clone(e.Guards)
	slices.SortFunc(guards, func(a, b graph.Bound) int { return cmp.Compare(e.slot[a.Node], e.slot[b.Node]) })
	for i := 0; i < len(guards); {
		node, r := guards[i].Node, graph.NotNaN
		for ; i < len(guards) && guards[i].Node == node; i++ {
			r = r.Intersect(guards[i].Range)
		}
		e.check(e.slot[node], r)
	}
}

// check guards a slot that is later than any before.
func (e *emitter) check(at int32, r graph.Range) {
	// A recurrence may have a few guards in each turn.
	for i := len(e.p.Checks) - 1; i >= max(0, len(e.p.Checks)-4); i-- {
		c := &e.p.Checks[i]
		if stride := at + 1 - c.To; c.Range == r && (stride == c.Stride || c.To == c.From+1) {
			c.To, c.Stride = at+1, stride
			e.p.Cost += min(0.5, 0.05*float64(stride))
			return
		}
	}
	e.p.Checks = append(e.p.Checks, Check{at, at + 1, 1, r})
	e.p.Cost++
}
