package regression

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/engine"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/regression/code"
	"github.com/occam-bayes/occam/internal/regression/direct"
	"github.com/occam-bayes/occam/internal/regression/frame"
)

// likelihoodOf returns the program of some rows' likelihood, with the auxiliaries and the predictor for parameters.
func (m *Model) likelihoodOf(rows []int) *code.Program {
	p := code.New(rows)
	m.writeResponse(p)
	for _, s := range m.auxPrior {
		p.Parameters.Add("real %s;", s.Name)
	}
	p.Parameters.Add("vector[N] mu;")
	m.writeLikelihood(p)
	return p
}

// isSquares reports whether the likelihood depends on the rows only through a sum of squares.
func (m *Model) isSquares() bool {
	return slices.Equal(m.likelihoodOf(nil).Likelihood, code.Lines{"target += normal_lpdf(y | mu, sigma);"})
}

// isSparse reports whether the columns are cheaper as they are written than whitened.
func (m *Model) isSparse() bool {
	x, back := m.design.X, m.sums[0].Back
	if x == nil || len(back.Data) == 0 {
		return false
	}
	const dearer = 8 // a sparse cell than a dense one
	cells, cost := x.RawMatrix().Data, len(back.Data)
	for _, v := range cells {
		if v != 0 {
			cost += dearer
		}
	}
	return 2*cost < len(cells)
}

// gainsByDirect is false where the compiler does as well: it reduces any normal rows to
// sufficient statistics, merges equal ones, and multiplies by dense columns as fast.
func (m *Model) gainsByDirect() bool {
	const traced = 200_000 // rows, beyond which the compiler's memory matters more
	s := &m.sums[0]
	switch {
	case m.isSquares():
		return true
	case m.family.Normal, s.blocks == nil && len(m.y) < traced && !m.isSparse():
		return false
	}
	return m.rowsDiffer()
}

// rowsDiffer reports whether merging equal rows would spare less than half of them.
func (m *Model) rowsDiffer() bool {
	keys := m.rowKeys()
	slices.Sort(keys)
	return 2*len(slices.Compact(keys)) > len(m.y)
}

// rowKeys returns the first predictor under random coefficients, which tells apart rows that differ in it.
func (m *Model) rowKeys() []float64 {
	s := &m.sums[0]
	rng, sums := seeded.Rand(0, 0), make([]float64, len(m.y))
	random := func(n int) (x []float64) {
		for range n {
			x = append(x, rng.Float64())
		}
		return x
	}
	if copy(sums, m.design.Offset); m.design.X != nil {
		linalg.AddAx(sums, linalg.Of(m.design.X), random(len(m.design.Names)))
	}
	for _, b := range s.blocks {
		b.add(sums, 1, random(b.size()))
	}
	return sums
}

// directSquares also makes the guide of the last block exact, which the pilot's is but for rounding.
func (m *Model) directSquares(ctx context.Context, blocks []direct.Block) *direct.Squares {
	s, y, ones := &m.sums[0], slices.Clone(m.y), slices.Repeat([]float64{1}, len(m.y))
	if m.design.Offset != nil {
		simd.Axpy(y, -1, m.design.Offset)
	}
	q := &direct.Squares{Rows: len(y), Centre: simd.Sum(y) / float64(len(y)), Cross: make([]float64, 1+s.X.Cols)}
	q.Exact = sync.OnceValues(func() (*direct.Rows, error) { return m.directRows(ctx) })
	centred := make([]float64, len(y))
	simd.Affine(centred, 1, y, -q.Centre)
	if q.Total, q.Cross[0] = simd.Dot(centred, centred), simd.Sum(centred); s.X.Cols > 0 {
		linalg.AddAtx(q.Cross[1:], s.X, centred)
	}
	var lower [][]direct.Cell
	gram := frame.LevelGram(s.X, ones)
	for j := range gram.Rows {
		lower, q.Diagonal = append(lower, direct.Cells(gram.Row(j)[:j])), append(q.Diagonal, gram.At(j, j))
	}
	for k, guided := range s.blocks {
		b := *guided
		if b.setPull(ones, s.X, s.blocks[:k]); k == len(blocks)-1 {
			b.gather(ones, y)
			blocks[k] = b.direct()
		} else {
			b.gather(ones, centred)
			lower, q.Cross = append(lower, b.pull.cells()...), append(q.Cross, b.score...)
		}
		q.Diagonal = append(q.Diagonal, b.information...)
	}
	q.Lower = direct.NewSparse(lower)
	return q
}

func (b *block) direct() direct.Block {
	return direct.Block{Information: b.information, Score: b.score, Pull: direct.NewSparse(b.pull.cells())}
}

func (s sparse) cells() [][]direct.Cell {
	rows := make([][]direct.Cell, len(s.starts)-1)
	for i := range rows {
		for k := s.starts[i] - 1; k < s.starts[i+1]-1; k++ {
			rows[i] = append(rows[i], direct.Cell{Column: s.columns[k] - 1, Value: s.values[k]})
		}
	}
	return rows
}

func (m *Model) directRows(ctx context.Context) (_ *direct.Rows, err error) {
	order := subset.Sequence(len(m.y))
	if m.family.Outcome.IsDiscrete() && !m.hasSmooths() { // so that chunks repeat, and their programs stay in cache
		slices.SortFunc(order, func(i, j int) int { return cmp.Or(cmp.Compare(m.y[i], m.y[j]), i-j) })
	}
	r := &direct.Rows{Count: len(m.y), Auxiliaries: len(m.auxPrior), Columns: m.directColumns(order)}
	if m.design.Offset != nil {
		r.Offset = subset.Pick(m.design.Offset, order)
	}
	var chunk *engine.Program
	before := new(code.Program)
	for rows := range slices.Chunk(order, direct.ChunkRows) {
		if p := m.likelihoodOf(rows); !reflect.DeepEqual(p.Values, before.Values) || p.Source("") != before.Source("") {
			if chunk, err = compileBare(ctx, p); err != nil {
				return nil, err
			}
			before = p
		}
		r.Chunks = append(r.Chunks, chunk)
	}
	for _, b := range m.sums[0].blocks {
		if b.index == nil {
			r.Smooths = append(r.Smooths, b.z[0])
			continue
		}
		index := make([]int32, len(b.index))
		for i, row := range order {
			index[i] = int32(b.index[row])
		}
		for _, columns := range b.z {
			for j := range columns.Cols {
				g := direct.Group{Levels: b.levels, Index: index}
				if z := mat.Col(nil, j, columns.Dense()); !simd.InRange(z, 1, 1) {
					g.Z = subset.Pick(z, order)
				}
				r.Groups = append(r.Groups, g)
			}
		}
	}
	return r, nil
}

func (m *Model) directColumns(order []int) direct.Columns {
	s := &m.sums[0]
	if !m.isSparse() {
		return direct.Plain(s.X, order)
	}
	means := s.Means
	if s.Constant != nil { // Back already leaves the level alone
		means = make([]float64, len(means))
	}
	return direct.Written(linalg.Of(m.design.X), order, s.Back, means)
}
