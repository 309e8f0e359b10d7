package regression

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/regression/code"
	"github.com/occam-bayes/occam/internal/regression/frame"
	"github.com/occam-bayes/occam/internal/regression/prior"
	"github.com/occam-bayes/occam/internal/regression/term"
	"github.com/occam-bayes/occam/stan"
)

// A block is the effects of one grouping, or of one smooth, with what guides
// them.
//
// Neither centred nor non-centred effects sample well on all data. So the
// program writes each level's effects as the mean of their approximate
// conditional posterior, plus a root of its covariance times free parameters z
// (Tan 2021, arXiv:1805.07267). The z are then nearly independent standard
// normals, however much or little the data say: exactly so for a Gaussian
// response with one grouping. Any guide gives the same posterior.
type block struct {
	members []term.Effects // several for (x || g)
	index   []int          // each row's level; nil for a smooth, whose columns act as levels
	z       []linalg.Matrix
	scales  []*prior.Slot // of the effects of a level
	// A smooth's columns are turned so that the data see them apart. Its weights
	// as the design has them are turnᵀ times the block's. They may be large, so z is not turned.
	turn   linalg.Matrix
	turned []float64 // scratch for a row

	levels int
	width  int // effects of a level

	// With the rows' weights W and working response y, a level's information is
	// ZᵀWZ, and its score ZᵀWy less pull times the earlier coefficients: the
	// intercept, b and the earlier blocks. Effect k of level j is at k·levels + j.
	information []float64 // by level, then a square
	score       []float64
	pull        sparse
	earlier     int

	effects, variances []float64 // of the pilot fit
}

// sparse is a matrix by rows, as Stan's csr functions take it.
type sparse struct {
	values          []float64
	columns, starts []int // from 1
}

func (b *block) size() int { return b.levels * b.width }

// basis returns a row of a smooth, turned. It is valid until the next call.
func (b *block) basis(i int) []float64 {
	if b.turn.Rows == 0 {
		return b.z[0].Row(i)
	}
	clear(b.turned)
	linalg.AddAx(b.turned, b.turn, b.z[0].Row(i))
	return b.turned
}

// each visits the effects that row i has, with their multipliers.
func (b *block) each(i int, visit func(effect int, z float64)) {
	if b.index == nil {
		for effect, x := range b.basis(i) {
			visit(effect, x)
		}
		return
	}
	at := b.index[i]
	for _, z := range b.z {
		for _, x := range z.Row(i) {
			visit(at, x)
			at += b.levels
		}
	}
}

// add adds to each row what some effects give it, times a sign.
func (b *block) add(dst []float64, sign float64, effects []float64) {
	if b.index == nil {
		weights := make([]float64, b.levels)
		if simd.Affine(weights, sign, effects, 0); b.turn.Rows > 0 {
			weights = frame.Product(linalg.Wrap(1, b.levels, weights), b.turn).Data
		}
		linalg.AddAx(dst, b.z[0], weights)
		return
	}
	for i := range dst {
		sum := 0.0
		b.each(i, func(effect int, z float64) { sum += z * effects[effect] })
		dst[i] += sign * sum
	}
}

// gather sets the information and the score, for weights w and a response y.
func (b *block) gather(w, y []float64) {
	q := b.width
	b.information, b.score = make([]float64, b.levels*q*q), make([]float64, b.size())
	z := make([]float64, b.levels)
	for i := range w {
		if b.index == nil {
			row := b.basis(i)
			simd.Axpy(b.score, w[i]*y[i], row)
			simd.Mul(z, row, row)
			simd.Axpy(b.information, w[i], z)
			continue
		}
		z = z[:0]
		b.each(i, func(effect int, x float64) {
			b.score[effect] += w[i] * x * y[i]
			z = append(z, x)
		})
		for k, x := range z {
			for l, other := range z {
				b.information[(b.index[i]*q+k)*q+l] += w[i] * (x * other)
			}
		}
	}
}

// blocksOf gathers effects into blocks: the smooths, and then the groupings, those with the fewest levels first.
func blocksOf(effects []term.Effects) (blocks []*block) {
	for _, e := range effects {
		at := slices.IndexFunc(blocks, func(b *block) bool { return e.Index != nil && b.index != nil && b.members[0].Label == e.Label })
		if at < 0 {
			at, blocks = len(blocks), append(blocks, &block{index: e.Index, levels: e.Levels})
		}
		b := blocks[at]
		b.members, b.z, b.scales, b.width = append(b.members, e), append(b.z, e.Z), append(b.scales, e.Scales...), b.width+len(e.Scales)
	}
	rank := func(b *block) int {
		if b.index == nil {
			return 0
		}
		return b.levels
	}
	slices.SortStableFunc(blocks, func(a, b *block) int { return cmp.Compare(rank(a), rank(b)) })
	return blocks
}

// scaledGuide reports whether a part's guide is in units of sigma, which is a parameter.
func (m *Model) scaledGuide(part int) bool {
	return part == 0 && m.scalePrior() != nil
}

func (m *Model) guide() {
	for i := range m.sums {
		s := &m.sums[i]
		if s.blocks, s.Spread = blocksOf(s.Effects()), nil; m.unguided {
			s.Rough = nil // chains start where the prior is
		}
	}
	if !m.HasEffects() || m.unguided {
		return
	}
	p := newPilot(m)
	p.fit()
	for i := range m.sums {
		w, y := p.working(i)
		p.temper(i, w, y)
		for n, eta := range p.eta[i] {
			y[n] += eta
		}
		if offset := m.Parts[i].Of(m.design).Offset; offset != nil {
			simd.Axpy(y, -1, offset)
		}
		p.setSpread(i, w, y)
		blocks := m.sums[i].blocks
		for k, b := range blocks {
			w, y := slices.Clone(w), slices.Clone(y)
			for _, later := range blocks[k+1:] {
				b.discount(later, w, y)
			}
			if m.scaledGuide(i) {
				simd.Affine(w, p.aux[0]*p.aux[0], w, 0)
			}
			b.align(w)
			b.gather(w, y)
			b.setPull(w, m.sums[i].X, blocks[:k])
		}
	}
}

// align turns a smooth's columns to be orthogonal under the weights, as a guide
// takes its levels to be. Their prior is spherical, and so stays as it is.
func (b *block) align(w []float64) {
	var e linalg.Eigen
	if b.index != nil || !e.Factorize(frame.Gram(b.z[0], w)) {
		return
	}
	if b.turn.Rows > 0 {
		b.effects = frame.Product(linalg.Wrap(1, b.levels, b.effects), b.turn).Data
	}
	b.turn, b.turned = e.Vectors, make([]float64, b.levels)
	b.effects = frame.Weighed(linalg.Wrap(1, b.levels, b.effects), b.turn).Data
}

// writeBasis declares a smooth's columns, turned, and returns their name.
func (b *block) writeBasis(p *code.Program, id string) string {
	name, z, remark := "basis"+id, b.z[0], code.Comment(b.members[0].Label)
	if b.turn.Rows == 0 {
		return p.Columns(name, z, remark)
	}
	turned := linalg.New(len(p.Rows), z.Cols)
	for k, row := range p.Rows {
		linalg.AddAx(turned.Row(k), b.turn, z.Row(row))
	}
	return p.Datum(fmt.Sprintf("matrix[N, %d]", z.Cols), name, stan.Reals(turned.Data, len(p.Rows), z.Cols), remark)
}

// discount adjusts the rows for a later block, which is not yet known. A level
// nested in one of b's can mimic it, and so takes from its information. One
// that is crossed with b's cannot, and is held at its pilot value.
func (b *block) discount(later *block, w, y []float64) {
	type cell struct{ own, other int }
	cells, totals := map[cell]float64{}, make([]float64, later.levels)
	if b.index != nil && later.index != nil {
		for i := range w {
			cells[cell{b.index[i], later.index[i]}] += w[i]
			totals[later.index[i]] += w[i]
		}
	}
	fitted := make([]float64, len(w))
	later.add(fitted, 1, later.effects)
	for i := range w {
		share := 0.0
		if len(cells) > 0 && w[i] > 0 {
			weight, variance := cells[cell{b.index[i], later.index[i]}], 0.0
			later.each(i, func(effect int, z float64) { variance += z * z * later.variances[effect/later.levels] })
			share = weight / totals[later.index[i]]
			w[i] /= 1 + variance*weight*share
		}
		y[i] -= (1 - share) * fitted[i]
	}
}

func (b *block) setPull(w []float64, x linalg.Matrix, earlier []*block) {
	fixed, smooths := 1+x.Cols, earlier
	for len(earlier) > 0 && earlier[0].index == nil { // which every row has, like the columns
		fixed, earlier = fixed+earlier[0].size(), earlier[1:]
	}
	smooths = smooths[:len(smooths)-len(earlier)]
	dense, rest := make([]float64, b.size()*fixed), make([]map[int]float64, b.size())
	centred := make([]float64, fixed)
	centred[0] = 1
	for i := range w {
		if x.Cols > 0 {
			copy(centred[1:], x.Row(i))
		}
		at := 1 + x.Cols
		for _, s := range smooths {
			at += copy(centred[at:], s.basis(i))
		}
		b.each(i, func(effect int, z float64) {
			simd.Axpy(dense[effect*fixed:][:fixed], w[i]*z, centred)
			first := fixed
			for _, e := range earlier {
				if rest[effect] == nil {
					rest[effect] = map[int]float64{}
				}
				e.each(i, func(other int, x float64) { rest[effect][first+other] += w[i] * z * x })
				first += e.size()
			}
		})
	}
	b.earlier, b.pull = fixed, sparse{starts: []int{1}}
	for _, e := range earlier {
		b.earlier += e.size()
	}
	add := func(column int, x float64) {
		// Stan's sparse matrices cannot have an empty row.
		if x != 0 || column == 0 {
			b.pull.values, b.pull.columns = append(b.pull.values, x), append(b.pull.columns, column+1)
		}
	}
	for effect := range b.size() {
		for column, x := range dense[effect*fixed:][:fixed] {
			add(column, x)
		}
		for _, column := range slices.Sorted(maps.Keys(rest[effect])) {
			add(column, rest[effect][column])
		}
		b.pull.starts = append(b.pull.starts, len(b.pull.values)+1)
	}
}
