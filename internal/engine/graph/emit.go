package graph

import (
	"cmp"
	"slices"
)

const (
	minBatch  = 8    // the fewest nodes for which a vector kernel beats scalar code
	minGather = 24   // the same when operands must be gathered
	maxStep   = 4096 // the most nodes of one step, so that its memory stays in cache
)

// An emitter lays the nodes of a dag out in slots of memory, each batch in
// consecutive ones, and writes the steps that compute them.
type emitter struct {
	*dag
	p        *Program
	gradient bool
	slot     []int32 // by node
	next     int32   // the first slot without a node
	zero     int32   // slots of the two constants
	one      int32
	costs    []float64   // by step
	scalars  *scalarStep // the step being filled, if it is the last
	fusible  []bool      // by node: a product whose only user is a sum
	waiting  []bool      // by node: such a product, not yet computed
}

func (g *dag) emit(gradient bool) *Program {
	g.table = nil
	order, uses := g.live()
	n := len(g.nodes)
	e := emitter{dag: g, p: &Program{inputs: g.inputs}, gradient: gradient, next: int32(g.inputs),
		slot: make([]int32, n), fusible: make([]bool, n), waiting: make([]bool, n)}
	g.readyCount()
	e.p.nodes = g.inputs
	for _, id := range order {
		switch node := g.nodes[id]; node.op {
		case opInput, opResult:
		case opCall:
			e.p.nodes += 1 + g.calls[node.aux].results
		case opLinear:
			for _, x := range g.operands(id) {
				e.fusible[x] = uses[x] == 1 && g.nodes[x].op == opMul
			}
			fallthrough
		default:
			e.p.nodes++
		}
	}
	e.p.slots = e.p.nodes
	e.zero, e.one = e.constantSlot(0), e.constantSlot(1)

	for _, batch := range g.schedule(order) {
		first := len(e.p.steps)
		e.batch(batch)
		e.share(first)
	}
	e.p.outputs = e.slotsOf(g.outputs)
	e.checks()
	e.p.cost += 10 + 0.03*float64(e.p.nodes) + 0.3*float64(len(g.outputs))
	return e.p
}

// place gives each node the next slot.
func (e *emitter) place(nodes ...int32) {
	for _, id := range nodes {
		e.slot[id] = e.next
		e.next++
	}
}

// buffer reserves n slots that have no adjoints.
func (e *emitter) buffer(n int) int32 {
	e.p.slots += n
	return int32(e.p.slots - n)
}

func (e *emitter) constantSlot(c float64) int32 {
	slot := e.buffer(1)
	e.p.constants = append(grow(e.p.constants, 1), term{slot, c})
	return slot
}

func (e *emitter) slotsOf(nodes []int32) []int32 {
	slots := make([]int32, len(nodes))
	for i, id := range nodes {
		slots[i] = e.slot[id]
	}
	return slots
}

func (e *emitter) step(s step, cost float64) {
	e.p.steps, e.scalars = append(e.p.steps, s), nil
	e.costs = append(e.costs, cost)
	e.p.cost += cost
}

func (e *emitter) batch(nodes []int32) {
	n := e.nodes[nodes[0]]
	f := e.function(nodes[0])
	switch {
	case n.op == opLinear:
		e.linearBatch(nodes)
	case n.op == opMul && len(nodes) >= minBatch:
		e.elementwise(nodes, e.products)
	case f != nil && (f.vector != nil || f.binary != nil) && len(nodes) >= minBatch/2:
		e.elementwise(nodes, e.functions)
	default:
		for _, id := range nodes {
			e.single(id)
		}
	}
}

func (e *emitter) single(id int32) {
	switch n := e.nodes[id]; n.op {
	case opInput:
		e.slot[id] = n.aux
	case opConst:
		e.place(id)
		e.p.constants = append(e.p.constants, term{e.slot[id], n.c})
	case opResult:
	case opCall:
		for i := range int32(1 + e.calls[n.aux].results) {
			e.place(id + i)
		}
		e.call(id)
	case opDot:
		e.place(id)
		e.dot(id)
	case opReduce:
		e.place(id)
		e.reduce(id)
	default:
		e.place(id)
		e.scalar(id)
	}
}

// elementwise orders and places a batch whose nodes have equally many operands,
// and calls write for each part of it.
func (e *emitter) elementwise(nodes []int32, write func(nodes []int32, columns [][]int32)) {
	nodes, columns, cuts := e.arrange(nodes, len(e.operands(nodes[0])), e.operands)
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
	slices.SortFunc(e.guards, func(a, b bound) int { return cmp.Compare(e.slot[a.node], e.slot[b.node]) })
	for i := 0; i < len(e.guards); {
		node, r := e.guards[i].node, NotNaN
		for ; i < len(e.guards) && e.guards[i].node == node; i++ {
			r = r.intersect(e.guards[i].r)
		}
		at := e.slot[node]
		if last := len(e.p.checks) - 1; last >= 0 && e.p.checks[last].r == r && e.p.checks[last].to == at {
			e.p.checks[last].to++
			e.p.cost += 0.05
		} else {
			e.p.checks = append(e.p.checks, check{at, at + 1, r})
			e.p.cost++
		}
	}
}
