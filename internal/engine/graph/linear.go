package graph

import (
	"slices"

	"github.com/occam-bayes/occam/internal/num/simd"
)

// maxLayers is the most terms of a row, dense ones aside, that are read as vectors.
const maxLayers = 8

// linearBatch writes a batch of sums, which is a sparse matrix times a vector.
// Rows are grouped by how many of their terms lie outside the dense columns.
func (e *emitter) linearBatch(nodes []int32) {
	if len(nodes) < minBatch {
		e.place(nodes...)
		e.scalarsOf(nodes)
		return
	}
	dense := e.markDense(nodes)
	var scratch []int32
	sparse := func(id int32) []int32 {
		scratch = scratch[:0]
		for _, x := range e.operands(id) {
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
			classes[n] = append(classes[n], id)
		}
	}
	var groups [][]int32
	for n, rows := range classes {
		if len(rows) == 0 {
			continue
		}
		arity := len(e.operands(rows[0]))
		var cuts []int
		switch {
		case arity <= 3 && !slices.ContainsFunc(rows, func(id int32) bool { return len(e.operands(id)) != arity }):
			rows, _, cuts = e.arrange(rows, arity, e.operands)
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
	least := int32(max(minBatch/2, len(rows)/8))
	for _, id := range rows {
		for _, x := range e.operands(id) {
			if e.count[x]++; e.count[x] == least {
				dense = append(dense, x)
			}
		}
	}
	for _, id := range rows {
		e.unmark(e.operands(id))
	}
	slices.SortFunc(dense, func(x, y int32) int { return int(e.slot[x] - e.slot[y]) })
	for i, x := range dense {
		e.count[x] = int32(i + 1)
	}
	return dense
}

// A linearStep computes rows of offset + dense·x + Σ layers + sparse terms.
type linearStep struct {
	dst    span
	offset []float64
	dense  []float64 // by columns
	x      operand
	xAdj   span // the adjoints of x from these rows alone
	layers []layer
	sparse []entry
}

// A layer is one term of every row.
type layer struct {
	operand
	coefs []float64 // nil when they all equal coef
	coef  float64
}

type entry struct {
	row, slot int32
	coef      float64
}

var zeros [maxStep]float64

func (e *emitter) linearRows(rows []int32) {
	if len(rows) < minBatch {
		e.scalarsOf(rows)
		return
	}
	n := len(rows)
	dense := e.markDense(rows)
	depth := maxLayers
	for _, id := range rows {
		sparse := 0
		for _, x := range e.operands(id) {
			if e.count[x] == 0 {
				sparse++
			}
		}
		depth = min(depth, sparse)
	}
	s := &linearStep{dst: e.spanOf(rows), offset: make([]float64, n), dense: make([]float64, n*len(dense))}
	columns, coefs := make([][]int32, depth), make([][]float64, depth)
	for i, id := range rows {
		s.offset[i] = e.nodes[id].c
		k := 0
		for j, x := range e.operands(id) {
			switch coef := e.weights(id)[j]; {
			case e.count[x] != 0:
				s.dense[int(e.count[x]-1)*n+i] += coef
			case k < depth:
				columns[k], coefs[k] = append(columns[k], e.slot[x]), append(coefs[k], coef)
				k++
			default:
				s.sparse = append(s.sparse, entry{int32(i), e.slot[x], coef})
			}
		}
	}
	e.unmark(dense)
	if len(dense) < 2 && !isVectorWorthy(n, columns) {
		e.scalarsOf(rows)
		return
	}

	for _, id := range rows {
		e.computeWaiting(e.operands(id))
	}
	if allEqual(s.offset, 0) {
		s.offset = zeros[:n]
	}
	cost := 4 + 1.2*float64(len(s.sparse))
	if len(dense) > 0 {
		s.x, s.xAdj = e.operand(e.slotsOf(dense)), e.bufferFor(dense)
		cost += s.x.cost() + 10 + 0.1*float64(len(s.dense))
	}
	for k, column := range columns {
		l := layer{operand: e.operand(column), coefs: coefs[k], coef: coefs[k][0]}
		if allEqual(l.coefs, l.coef) {
			l.coefs = nil
		}
		s.layers, cost = append(s.layers, l), cost+l.cost()
	}
	e.step(s, cost)
}

func allEqual(x []float64, to float64) bool {
	return !slices.ContainsFunc(x, func(y float64) bool { return y != to })
}

func (s *linearStep) forward(m *Machine) {
	v := m.values
	dst, sum := s.dst.in(v), s.offset
	for i := range s.layers {
		if l := &s.layers[i]; l.coefs == nil {
			simd.AddScaled(dst, sum, l.coef, l.load(v))
		} else {
			simd.MulAdd(dst, l.coefs, l.load(v), sum)
		}
		sum = dst
	}
	if s.x.n == 1 {
		simd.AddScaled(dst, sum, v[s.x.from], s.dense)
	} else {
		if len(s.layers) == 0 {
			copy(dst, sum)
		}
		if s.x.n > 0 {
			simd.MatVec(dst, s.dense, s.x.load(v))
		}
	}
	for _, t := range s.sparse {
		dst[t.row] += t.coef * v[t.slot]
	}
}

// prepare is the part of backward that writes only to the step's own memory.
func (s *linearStep) prepare(m *Machine) {
	if s.x.n > 0 {
		adjoints := s.xAdj.in(m.values)
		clear(adjoints)
		simd.MatTVec(adjoints, s.dense, s.dst.in(m.adjoints))
	}
}

func (s *linearStep) finish(m *Machine) {
	g := s.dst.in(m.adjoints)
	if s.x.n == 1 {
		m.adjoints[s.x.from] += m.values[s.xAdj.at]
	} else if s.x.n > 0 {
		s.x.add(m, s.xAdj.in(m.values))
	}
	for i := range s.layers {
		if l := &s.layers[i]; l.coefs == nil {
			l.addScaled(m, l.coef, g)
		} else {
			l.addProduct(m, g, l.coefs)
		}
	}
	for _, t := range s.sparse {
		m.adjoints[t.slot] += t.coef * g[t.row]
	}
}

func (s *linearStep) backward(m *Machine) {
	s.prepare(m)
	s.finish(m)
}
