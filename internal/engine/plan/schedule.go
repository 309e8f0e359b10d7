package plan

import (
	"slices"

	"github.com/occam-bayes/occam/internal/engine/graph"
)

// kind is shared by the nodes that one kernel can run together.
func (e *emitter) kind(id int32) uint32 {
	n := e.Nodes[id]
	switch {
	case n.Op == graph.OpFunc:
		return uint32(n.Aux)<<8 | uint32(n.Op)
	case e.IsSquare(id):
		return 1<<8 | uint32(n.Op)
	}
	return uint32(n.Op)
}

// schedule divides nodes, given operands first, into batches of one kind that
// depend only on earlier batches.
//
// A node runs as late as it can, so that what follows a recurrence waits for
// all of it. But a node with many more peers at its depth than at its height,
// as what feeds a recurrence has, runs as early as it can.
func (e *emitter) schedule(order []int32) (batches [][]int32) {
	depth, height := make([]int32, len(e.Nodes)), make([]int32, len(e.Nodes))
	above := func(levels []int32, id int32) (level int32) {
		for _, x := range e.Operands(id) {
			level = max(level, levels[x]+1)
		}
		return level
	}
	var top int32
	for _, id := range order {
		depth[id] = above(depth, id)
		top = max(top, depth[id])
	}
	for _, id := range slices.Backward(order) {
		for _, x := range e.Operands(id) {
			height[x] = max(height[x], height[id]+1)
		}
	}
	early, late := e.peers(order, depth, top), e.peers(order, height, top)

	level := depth
	for _, id := range order {
		if n := e.Nodes[id]; n.Start == n.End || n.Op == graph.OpResult || early[id] >= graph.MinBatch && 2*early[id] > 3*late[id] {
			level[id] = above(level, id)
		} else {
			level[id] = top - height[id]
		}
	}
	return e.group(order, level, top)
}

// peers counts, for each node, those of its kind on its level.
func (e *emitter) peers(order, level []int32, top int32) []int32 {
	count := make([]int32, len(e.Nodes))
	for _, batch := range e.group(order, level, top) {
		for _, id := range batch {
			count[id] = int32(len(batch))
		}
	}
	return count
}

// group sorts nodes by level, kind and number, and splits them by the first two.
func (e *emitter) group(order, level []int32, top int32) (batches [][]int32) {
	next := make([]int32, top+2)
	for _, id := range order {
		next[level[id]+1]++
	}
	for l := range top + 1 {
		next[l+1] += next[l]
	}
	keys := make([]uint64, len(order))
	for _, id := range order {
		keys[next[level[id]]] = uint64(e.kind(id))<<32 | uint64(id)
		next[level[id]]++
	}
	ids := make([]int32, len(order))
	var start int32
	for _, end := range next[:top+1] {
		slices.Sort(keys[start:end])
		for i := start; i < end; i++ {
			ids[i] = int32(uint32(keys[i]))
			if i+1 == end || keys[i+1]>>32 != keys[i]>>32 {
				batches, start = append(graph.Grow(batches, 1), ids[start:i+1:i+1]), i+1
			}
		}
	}
	return batches
}
