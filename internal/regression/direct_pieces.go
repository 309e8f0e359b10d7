package regression

import (
	"cmp"
	"context"
	"slices"

	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/bayes"
	"github.com/occam-bayes/occam/internal/engine"
	"github.com/occam-bayes/occam/internal/regression/code"
	"github.com/occam-bayes/occam/internal/regression/direct"
	"github.com/occam-bayes/occam/internal/stan/compiled"
	"github.com/occam-bayes/occam/stan"
	"github.com/occam-bayes/occam/table"
)

// pieceRows returns how many rows take about 80 MB to compile.
func (m *Model) pieceRows() int {
	const cells, likelihood = 1 << 20, 8 // the latter is a row's, in cells
	each := likelihood
	for _, s := range m.sums {
		each += s.X.Cols
		for _, b := range s.blocks {
			for _, z := range b.z {
				each += z.Cols
			}
		}
	}
	return max(cells/each, direct.ChunkRows)
}

// piecedProblem is [Model.problem] with the likelihood compiled so many rows at a time, or
// read from the design. It fails if that is not the model's. The program then serves, and reports any fault.
func (m *Model) piecedProblem(ctx context.Context, t *table.Table, size, chains int, seed uint64) (p bayes.Problem, ok bool) {
	outer, err := m.compile(ctx, []int{})
	if err != nil {
		return p, false
	}
	target := direct.Target{Outer: outer}
	const copied = 12 // pieces, up to which their speed matters more than their memory
	if len(m.y) > copied*size && m.readsSmooths() {
		if target.Linked, err = m.naturalValues(ctx, m.write([]int{}), nil, m.sums[0].blocks); err == nil {
			target.Likelihood, err = m.directRows(ctx)
		}
	} else {
		target.Linked, target.Likelihood, err = m.pieces(ctx, (*compiled.Model)(outer), size)
	}
	if err != nil || !m.show(&target, nil) {
		return p, false
	}
	prior := new(target)
	prior.Likelihood = nil
	p = bayes.Problem{Model: outer, Rugged: m.curved() || m.mixed()}
	if p.Init, err = starts(m, outer, &target, chains, seed); err == nil && m.scoresEveryRow(&target, prior, p.Init[0]) {
		return m.directly(p, t, &target, prior), true
	}
	return p, false
}

// readsSmooths reports whether pieces would copy the rows of a smooth, and be no fewer for it.
func (m *Model) readsSmooths() bool {
	return m.isLinear() && m.hasSmooths() && !m.family.Normal && m.rowsDiffer()
}

// hasSmooths is of the first predictor.
func (m *Model) hasSmooths() bool {
	return slices.ContainsFunc(m.sums[0].blocks, func(b *block) bool { return b.index == nil })
}

// pieces returns the program that gives what the rows read of outer's variables, and theirs.
func (m *Model) pieces(ctx context.Context, outer *compiled.Model, size int) (linked *engine.Program, pieces direct.Pieces, err error) {
	var parameters code.Lines
	var names []string
	read := m.write([]int{0}).ReadByRows()
	for _, v := range outer.Bound().Variables {
		if read[v.Name] {
			parameters.Add("%v %s;", v.Decl, v.Name)
			names = append(names, v.Name)
		}
	}
	for rows := range slices.Chunk(m.likeRowsTogether(), size) {
		piece, err := compileBare(ctx, m.write(rows).Piece(parameters))
		if err != nil {
			return nil, nil, err
		}
		pieces = append(pieces, piece)
	}
	linked, err = outer.BareWith(ctx, names)
	return linked, pieces, err
}

func compileBare(ctx context.Context, p *code.Program) (*engine.Program, error) {
	model, err := stan.Compile(ctx, p.Source(""), p.Values)
	if err != nil {
		return nil, err
	}
	return (*compiled.Model)(model).Bare()
}

// likeRowsTogether orders the rows so that equal ones, and those of a level, fall in
// one piece, where the compiler can merge them or reduce them to sufficient statistics.
func (m *Model) likeRowsTogether() []int {
	rows, keys := subset.Sequence(len(m.y)), m.rowKeys()
	level := func(int) int { return 0 }
	if blocks := m.sums[0].blocks; blocks != nil && blocks[len(blocks)-1].index != nil {
		level = func(i int) int { return blocks[len(blocks)-1].index[i] }
	}
	slices.SortFunc(rows, func(i, j int) int { return cmp.Or(level(i)-level(j), cmp.Compare(keys[i], keys[j])) })
	return rows
}
