package plan

import "github.com/occam-bayes/occam/internal/engine/graph"

// minColumn is the fewest scalar nodes that are laid side by side for a kernel.
const minColumn = 32

// reserveColumns gives consecutive slots to scalar nodes that a kernel will read
// together, such as the states of a recurrence, so that it need not gather them.
// Scalar code is as fast wherever its nodes lie.
func (e *emitter) reserveColumns(batches [][]int32) {
	e.reserved = make([]bool, len(e.Nodes))
	free := make([]bool, len(e.Nodes))
	for _, batch := range batches {
		op := e.Nodes[batch[0]].Op
		if op == graph.OpFunc && len(batch) < graph.MinBatch/2 || (op == graph.OpMul || op == graph.OpLinear) && len(batch) < graph.MinBatch {
			for _, id := range batch {
				free[id] = !e.inner[id]
			}
		}
	}
	var column []int32
	take := func(id int32) {
		if free[id] {
			free[id], column = false, append(column, id)
		}
	}
	reserve := func() {
		e.next = int32(aligned(int(e.next), len(column)))
		for _, id := range column {
			if free[id] = len(column) < minColumn; !free[id] {
				e.reserved[id], e.slot[id] = true, e.next
				e.next++
			}
		}
		column = column[:0]
	}
	for _, batch := range batches {
		for j := 0; j < 3 && len(batch) >= minColumn; j++ {
			for _, id := range batch {
				if x := e.Operands(id); j < len(x) {
					take(x[j])
				}
			}
			reserve()
		}
		for _, id := range batch {
			x, step := e.Operands(id), 1
			if len(x) < minColumn {
				continue
			} else if e.Nodes[id].Op == graph.OpDot {
				step = 2
			}
			for side := range step {
				for i := side; i < len(x); i += step {
					if !e.fusible[x[i]] {
						take(x[i])
					}
				}
				reserve()
			}
		}
	}
	for _, g := range e.Guards { // their checks are kernels too
		if g.Range == graph.Finite {
			take(g.Node)
		}
	}
	reserve()
}
