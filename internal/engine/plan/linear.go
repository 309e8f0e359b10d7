package plan

import (
	"slices"

	"github.com/occam-bayes/occam/internal/engine/graph"
)

// maxLayers is the most terms of a row, dense ones aside, that are read as vectors.
const maxLayers = 8

// linearBatch writes a batch of sums, which is a sparse matrix times a vector.
// Rows are grouped by how many of their terms lie outside the dense columns.
func (e *emitter) linearBatch(nodes []int32) {
	if len(nodes) < graph.MinBatch {
		e.place(nodes...)
		e.scalarsOf(nodes)
		return
	}
	dense := e.markDense(nodes)
	var scratch []int32
	sparse := func(id int32) []int32 {
		scratch = scratch[:0]
		for _, x := range e.Operands(id) {
			if e.count[x] == 0 {
				scratch = append(scratch, x)
			}
		}
		return scratch
	}
	var classes [maxLayers + 2][]int32
	for _, id := range nodes {
		if n := len(sparse(id)); n > 4*maxLayers {
			e.place(id)
			e.scalar(id)
		} else {
			n = min(n, maxLayers+1)
			classes[n] = append(graph.Grow(classes[n], 1), id)
		}
	}
	var groups [][]int32
	for n, rows := range classes {
		if len(rows) == 0 {
			continue
		}
		arity := len(e.Operands(rows[0]))
		var cuts []int
		switch {
		case arity <= 3 && !slices.ContainsFunc(rows, func(id int32) bool { return len(e.Operands(id)) != arity }):
			rows, _, cuts = e.arrange(rows, arity, e.Operands)
		case n <= maxLayers:
			rows, _, cuts = e.arrange(rows, n, sparse)
		default:
			rows, _, cuts = e.arrange(rows, 0, func(int32) []int32 { return nil })
		}
		for p := range parts(cuts) {
			groups = append(groups, rows[p.from:p.to])
		}
	}
	e.unmark(dense)
	for _, rows := range groups {
		e.linearRows(rows)
	}
}

// markDense returns the operands that are worth a full column for these rows,
// in the order of their slots, and sets e.count to their positions plus 1.
func (e *emitter) markDense(rows []int32) (dense []int32) {
	least := int32(max(graph.MinBatch/2, len(rows)/8))
	for _, id := range rows {
		for _, x := range e.Operands(id) {
			if e.count[x]++; e.count[x] == least {
				dense = append(dense, x)
			}
		}
	}
	for _, id := range rows {
		e.unmark(e.Operands(id))
	}
	slices.SortFunc(dense, func(x, y int32) int { return int(e.slot[x] - e.slot[y]) })
	for i, x := range dense {
		e.count[x] = int32(i + 1)
	}
	return dense
}

func (e *emitter) unmark(nodes []int32) {
	for _, id := range nodes {
		e.count[id] = 0
	}
}

// A Linear computes rows of offset + dense·x + Σ layers + sparse terms.
type Linear struct {
	Dst    Span
	Offset []float64
	Dense  []float64 // by columns
	X      Operand
	XAdj   Span // the adjoints of x from these rows alone
	Layers []Layer
	Sparse []Entry
}

// A Layer is one term of every row.
type Layer struct {
	Operand
	Coefs []float64 // nil when they all equal coef
	Coef  float64
}

// An Entry is one term of one row.
type Entry struct {
	Row, Slot int32
	Coef      float64
}

var zeros [graph.MaxStep]float64

func (e *emitter) linearRows(rows []int32) {
	if len(rows) < graph.MinBatch {
		e.scalarsOf(rows)
		return
	}
	n := len(rows)
	dense := e.markDense(rows)
	depth := maxLayers
	for _, id := range rows {
		sparse := 0
		for _, x := range e.Operands(id) {
			if e.count[x] == 0 {
				sparse++
			}
		}
		depth = min(depth, sparse)
	}
	s := &Linear{Dst: e.spanOf(rows), Offset: make([]float64, n), Dense: make([]float64, n*len(dense))}
	columns, coefs := make([][]int32, depth), make([][]float64, depth)
	for k := range depth {
		columns[k], coefs[k] = make([]int32, 0, n), make([]float64, 0, n)
	}
	for i, id := range rows {
		s.Offset[i] = e.Nodes[id].C
		k := 0
		for j, x := range e.Operands(id) {
			switch coef := e.Weights(id)[j]; {
			case e.count[x] != 0:
				s.Dense[int(e.count[x]-1)*n+i] += coef
			case k < depth:
				columns[k], coefs[k] = append(columns[k], e.slot[x]), append(coefs[k], coef)
				k++
			default:
				s.Sparse = append(s.Sparse, Entry{int32(i), e.slot[x], coef})
			}
		}
	}
	e.unmark(dense)
	if (len(dense) < 2 || len(s.Dense) < 2*e.grain.Batch) && !e.isVectorWorthy(n, columns) {
		e.scalarsOf(rows)
		return
	}

	for _, id := range rows {
		e.computeWaiting(e.Operands(id))
	}
	if allEqual(s.Offset, 0) {
		s.Offset = zeros[:n]
	}
	cost := 4 + 1.2*float64(len(s.Sparse))
	if len(dense) > 0 {
		s.X, s.XAdj = e.operand(e.slotsOf(dense)), e.bufferFor(dense)
		cost += s.X.cost() + 10 + 0.1*float64(len(s.Dense))
	}
	for k, column := range columns {
		l := Layer{Operand: e.operand(column), Coefs: coefs[k], Coef: coefs[k][0]}
		if allEqual(l.Coefs, l.Coef) {
			l.Coefs = nil
		}
		s.Layers, cost = append(s.Layers, l), cost+l.cost()
	}
	e.step(s, cost)
}

func allEqual(x []float64, to float64) bool {
	return !slices.ContainsFunc(x, func(y float64) bool { return y != to })
}
