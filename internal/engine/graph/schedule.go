package graph

import "slices"

// A kind is shared by the nodes that one kernel can run together.
func (g *dag) kind(id int32) uint32 {
	n := g.nodes[id]
	switch {
	case n.op == opFunc:
		return uint32(n.aux)<<8 | uint32(n.op)
	case g.isSquare(id):
		return 1<<8 | uint32(n.op)
	}
	return uint32(n.op)
}

// schedule divides nodes, given operands first, into batches of one kind that
// depend only on earlier batches.
//
// A node runs as late as it can, so that what follows a recurrence waits for
// all of it. But a node with many more peers at its depth than at its height,
// as what feeds a recurrence has, runs as early as it can.
func (g *dag) schedule(order []int32) (batches [][]int32) {
	depth, height := make([]int32, len(g.nodes)), make([]int32, len(g.nodes))
	above := func(levels []int32, id int32) (level int32) {
		for _, x := range g.operands(id) {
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
		for _, x := range g.operands(id) {
			height[x] = max(height[x], height[id]+1)
		}
	}
	early, late := g.peers(order, depth, top), g.peers(order, height, top)

	level := depth
	for _, id := range order {
		if n := g.nodes[id]; n.start == n.end || n.op == opResult || early[id] >= minBatch && 2*early[id] > 3*late[id] {
			level[id] = above(level, id)
		} else {
			level[id] = top - height[id]
		}
	}
	return g.group(order, level, top)
}

// peers counts, for each node, those of its kind on its level.
func (g *dag) peers(order, level []int32, top int32) []int32 {
	count := make([]int32, len(g.nodes))
	for _, batch := range g.group(order, level, top) {
		for _, id := range batch {
			count[id] = int32(len(batch))
		}
	}
	return count
}

// group sorts nodes by level, kind and number, and splits them by the first two.
func (g *dag) group(order, level []int32, top int32) (batches [][]int32) {
	next := make([]int32, top+2)
	for _, id := range order {
		next[level[id]+1]++
	}
	for l := range top + 1 {
		next[l+1] += next[l]
	}
	keys := make([]uint64, len(order))
	for _, id := range order {
		keys[next[level[id]]] = uint64(g.kind(id))<<32 | uint64(id)
		next[level[id]]++
	}
	ids := make([]int32, len(order))
	var start int32
	for _, end := range next[:top+1] {
		slices.Sort(keys[start:end])
		for i := start; i < end; i++ {
			ids[i] = int32(uint32(keys[i]))
			if i+1 == end || keys[i+1]>>32 != keys[i]>>32 {
				batches, start = append(grow(batches, 1), ids[start:i+1:i+1]), i+1
			}
		}
	}
	return batches
}
