// Package lanes runs one small recorded computation over many rows of inputs,
// each operation on a whole vector. It gives values and no gradient. Unlike the
// engine's programs, its own serve any number of rows, and reject them one by one.
package lanes

import (
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// width is how many rows are run at a time, so that they stay in cache.
const width = 512

// A Program is safe for concurrent use.
type Program struct {
	dag     *graph.DAG
	inputs  []int32 // the nodes that are loaded from columns
	held    []int32 // those loaded from the outputs of once
	steps   []int32
	outputs []int32
	guards  []graph.Bound

	once   *Program        // what depends on steady inputs alone, or nil
	exact  func() *Program // without shortcuts, or nil
	frames sync.Pool
}

// A Run says what to run a program on.
type Run struct {
	// Column returns an input's value for each row, or one that all share.
	Column func(input int) []float64
	// The k-th of N results is of row Pick[k] or, if Pick is nil, of row From + k.
	N, From int
	Pick    []int
	// Memo is needed if some inputs are steady.
	Memo Memo
	Rand *rand.Rand
	// Rejected is every output of a row that fails a guard.
	Rejected float64
}

// A Memo keeps what programs have computed from one set of steady inputs.
type Memo map[*Program][][]float64

// Compile returns the program of a recording. A steady input has the same column
// in every run with one memo, so what depends on no other is computed once.
func Compile(b *graph.Builder, spec graph.Spec, steady func(input int) bool) *Program {
	return split(b.Lower(spec), steady)
}

func split(g *graph.DAG, steady func(input int) bool) *Program {
	p, once := &Program{dag: g, outputs: g.Outputs, guards: g.Guards}, &Program{dag: g}
	if g.Shortcuts > 0 {
		p.exact = sync.OnceValue(func() *Program { return split(g.Exact(), steady) })
	}
	order, _ := g.Live()
	moves, varies := make([]bool, len(g.Nodes)), make([]bool, len(g.Nodes)) // between runs; between rows
	for _, id := range order {
		switch n := g.Nodes[id]; n.Op {
		case graph.OpInput:
			moves[id], varies[id] = !steady(int(n.Aux)), true
		case graph.OpCall:
			moves[id], varies[id] = true, true
		}
		for _, x := range g.Operands(id) {
			moves[id], varies[id] = moves[id] || moves[x], varies[id] || varies[x]
		}
	}
	needed := make([]bool, len(g.Nodes))
	for _, id := range g.Outputs {
		needed[id] = true
	}
	for _, guard := range g.Guards {
		needed[guard.Node] = true
	}
	for _, id := range slices.Backward(order) {
		switch isInput := g.Nodes[id].Op == graph.OpInput; {
		case !needed[id]:
		case isInput:
			p.inputs = append(p.inputs, id)
		case varies[id] && !moves[id]:
			p.held = append(p.held, id)
		default:
			p.steps = append(p.steps, id)
			for _, x := range g.Operands(id) {
				needed[x] = true
			}
		}
	}
	slices.Reverse(p.steps)
	if once.outputs = p.held; p.held != nil {
		p.once = once
		for _, id := range slices.DeleteFunc(order, func(id int32) bool { return moves[id] }) {
			if g.Nodes[id].Op == graph.OpInput {
				once.inputs = append(once.inputs, id)
			} else {
				once.steps = append(once.steps, id)
			}
		}
	}
	return p
}

// Cost is roughly the nanoseconds of one row, if few of its inputs are shared.
func (p *Program) Cost() (cost float64) {
	for _, id := range p.steps {
		switch f := p.dag.Function(id); {
		case f == nil || f.Flat:
			cost += 0.25
		case f.Vector != nil || f.Binary != nil:
			cost += f.Cost / 6
		default:
			cost += f.Cost / 2
		}
	}
	return cost
}

// Run stores the results of each output in its slice of dst.
func (p *Program) Run(dst [][]float64, r *Run) {
	for first := 0; first < r.N; first += width {
		p.some(dst, r, first, min(width, r.N-first))
	}
}

// remembered returns the held nodes for every row.
func (p *Program) remembered(r *Run) [][]float64 {
	if p.once == nil {
		return nil
	}
	columns, ok := r.Memo[p]
	if !ok {
		all := Run{Column: r.Column}
		for _, id := range p.once.inputs {
			all.N = max(all.N, len(r.Column(int(p.dag.Nodes[id].Aux))))
		}
		for range p.held {
			columns = append(columns, make([]float64, all.N))
		}
		p.once.Run(columns, &all)
		r.Memo[p] = columns
	}
	return columns
}

// some runs n rows from the first.
func (p *Program) some(dst [][]float64, r *Run, first, n int) {
	f, ok := p.frames.Get().(*frame)
	if !ok {
		f = newFrame(p.dag)
	}
	defer p.frames.Put(f)
	load := func(id int32, column []float64) {
		switch {
		case len(column) == 1:
			f.values[id] = column
		case r.Pick == nil:
			f.values[id] = column[r.From+first:][:n]
		default:
			x := f.room(id, n)
			for k, row := range r.Pick[first:][:n] {
				x[k] = column[row]
			}
		}
	}
	for _, id := range p.inputs {
		load(id, r.Column(int(p.dag.Nodes[id].Aux)))
	}
	for j, column := range p.remembered(r) {
		load(p.held[j], column)
	}
	for _, id := range p.steps {
		f.step(id, n, r.Rand)
	}
	if most := graph.MaxStrain * float64(p.dag.Shortcuts); p.exact != nil && !simd.InRange(f.values[p.outputs[len(dst)]], -most, most) {
		p.exact().some(dst, r, first, n)
		return
	}
	for j, out := range dst {
		spread(out[first:][:n], f.values[p.outputs[j]])
	}
	for _, guard := range p.guards {
		if x := f.values[guard.Node]; !guard.Range.ContainsAll(x) {
			for k := range n {
				for j := 0; j < len(dst) && !guard.Range.Contains(at(x, k)); j++ {
					dst[j][first+k] = r.Rejected
				}
			}
		}
	}
}
