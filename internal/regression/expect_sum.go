package regression

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/base/parallel"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/table"
)

// A slab is a run of a posterior's draws, or some evenly spaced.
type slab struct {
	*Posterior
	which []int
}

func (e *expectation) slabOf(which []int) slab {
	if len(which) == e.draws {
		return slab{e.Posterior, which}
	}
	p := &Posterior{Layout: e.Layout, draws: len(which), values: make([]float64, 0, len(e.values)/e.draws*len(which))}
	for column := range slices.Chunk(e.values, e.draws) {
		for _, s := range which {
			p.values = append(p.values, column[s])
		}
	}
	return slab{p, which}
}

// cutSlabs returns what makes each run of draws, whose coefficients stay in the first
// cache. Very many variables are copied only when needed, and only for the sake of many rows.
func (e *expectation) cutSlabs(rows int) (slabs []func() slab) {
	const mostKept = 1 << 23
	most := 256
	if e.dimensions > 0 { // a row's own work outweighs the coefficients'
		most = 512
	}
	if e.slabs != nil {
		return e.slabs
	}
	kept := len(e.values) <= mostKept
	for all := subset.Sequence(e.draws); len(all) > 0; {
		which := all
		if len(all) > most+1 && (kept || 4*rows*e.draws > len(e.values)) { // a lone draw would pass for a point estimate
			which = all[:most]
		}
		cut := func() slab { return e.slabOf(which) }
		if slabs, all = append(slabs, cut), all[len(which):]; kept {
			slabs[len(slabs)-1], e.slabs = sync.OnceValue(cut), slabs
		}
	}
	return slabs
}

// probe returns a few draws, on which rules are tried.
func (e *expectation) probe() slab {
	if e.few.Posterior == nil {
		e.few = e.slabOf(spaced(e.draws, 16))
	}
	return e.few
}

// spaced returns up to k of the numbers below n.
func spaced(n, k int) []int {
	chosen := make([]int, min(n, k))
	for i := range chosen {
		chosen[i] = i * n / len(chosen)
	}
	return chosen
}

// agree reports whether two sets of sums differ by no more than a share of each, or of the greatest.
func agree(a, b []float64, share float64) bool {
	floor := 1e-3 * max(slices.Max(b), -slices.Min(b))
	for i := range a {
		if !(math.Abs(a[i]-b[i]) <= share*(math.Abs(b[i])+floor)) {
			return false
		}
	}
	return true
}

// A summation is the sum over one table, and over any twins of it. A restricted mean asks for it at ever more times.
type summation struct {
	*expectation
	tables  []*table.Table
	design  *formula.Design // the first table's
	twins   []*summation    // of the others, as far as their designs
	weights []float64       // of the design's rows

	allDimensions int     // with those of the stretches
	sharpness     float64 // how many times finer the rule over new groups is than an inverse link needs
	strata        []stratum
	loose         []int // the rows that are in none
	starts        []int // of their nodes: see [summation.shareNodes]
	nodes         []float64
	grids         [][]grid
}

// pieces is how many partial sums the rows and draws are split into, whatever the threads.
const pieces = 16

func (e *expectation) sum(ctx context.Context, tables []*table.Table, weights, times []float64) ([][]float64, error) {
	t := tables[0]
	slabs := e.cutSlabs(t.Len())
	stripes := min(max(1, pieces/len(slabs)), 1+t.Len()/64)
	s := e.latest
	if s == nil || len(times) < 2 || !slices.Equal(s.tables, tables) || !slices.Equal(s.weights, weights) {
		var err error
		if s, err = e.newSummation(tables, weights); s == nil {
			return nil, err
		}
		s.grids = make([][]grid, stripes*len(slabs))
		s.sharpen(times)
		s.stratify(times)
		if s.starts = s.shareNodes(s.loose); len(times) > 1 {
			e.latest = s
		}
	}
	partial := make([][]float64, len(s.grids))
	err := parallel.Each(ctx, len(partial), e.Threads, func(piece int) error {
		w, stripe := s.newWalker(slabs[piece/stripes](), times), piece%stripes
		w.done = ctx.Err
		from, to := stripe*len(s.loose)/stripes, (stripe+1)*len(s.loose)/stripes
		partial[piece] = w.sum(s.loose[from:to], s.starts[min(from, len(s.starts)):])
		for k, stratum := range s.strata {
			if k == len(s.grids[piece]) {
				stratum.rows = stratum.rows[stripe*len(stratum.rows)/stripes : (stripe+1)*len(stratum.rows)/stripes]
				s.grids[piece] = append(s.grids[piece], w.condense(stratum))
			}
			simd.Axpy(partial[piece], 1, w.sumGrid(s.grids[piece][k]))
			if len(times) < 2 { // so no restricted mean will come back for it
				s.grids[piece] = append(s.grids[piece][:k], grid{})
			}
		}
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	sums := zeros(1, len(tables)*max(len(e.Outcomes), len(times)), e.draws)[0]
	first := 0
	for piece, some := range partial {
		n := len(some) / len(sums)
		for k, sum := range sums {
			simd.Axpy(sum[first:][:n], 1, some[k*n:][:n])
		}
		if piece%stripes == stripes-1 {
			first += n
		}
	}
	return sums, nil
}

// A walker adds up rows under the draws of a slab. It serves one goroutine.
type walker struct {
	*summation
	*cursor
	normal
	fixed  []func(eta []float64, row int) // the parts, before any new groups
	times  []float64
	x      []float64
	steps  []step  // to each twin
	growth []draws // of the step just taken
	odds   []draws // see [walker.addShares]
	done   func() error
}

func (s *summation) newWalker(some slab, times []float64) *walker {
	d := s.design
	if s.Groups == fitting.AverageGroups {
		d = withoutGroups(d)
	}
	c := some.newCursor(d, 1+uint64(some.which[0]))
	if s.fill != nil {
		s.fill(c, s.tables[0], some.which)
	}
	w := &walker{summation: s, cursor: c, fixed: slices.Clone(c.parts), times: times, x: make([]float64, some.draws), done: func() error { return nil }}
	c.parts[0] = func(eta []float64, row int) { w.fixed[0](eta, row) } // which a grid replaces
	w.overNewGroups(s.design)
	w.findSteps(some)
	return w
}

// blank returns sums of zero, for one outcome or time and then the next, and then the same for each twin.
func (w *walker) blank() []float64 {
	return make([]float64, len(w.tables)*max(len(w.Outcomes), len(w.times))*len(w.x))
}

// addValues adds a multiple of each value at the present node, times the draws of by if there are any.
func (w *walker) addValues(sums []float64, weight float64, by draws) {
	for twin := range w.tables {
		if w.growth = nil; twin > 0 {
			w.take(w.steps[twin-1])
		}
		if by == nil && w.addShares(sums, weight) {
			sums = sums[len(w.Outcomes)*len(w.x):]
			continue
		}
		for k := range max(len(w.Outcomes), len(w.times)) {
			x := w.value(k)
			if by != nil {
				simd.Mul(w.x, x, by)
				x = w.x
			}
			simd.Axpy(sums[:len(x)], weight, x)
			sums = sums[len(x):]
		}
	}
}

// sum adds up some rows. starts is empty, or has those of their nodes.
func (w *walker) sum(rows, starts []int) []float64 {
	sums := w.blank()
	add := func(weight float64) { w.addValues(sums, weight, nil) }
	for k, i := range rows {
		if w.done() != nil {
			break
		} else if len(starts) > 0 {
			w.scatter(i, starts[k], starts[k+1], w.weights[i], add)
		} else {
			w.integrateRow(i, w.stretches, w.weights[i], add)
		}
	}
	return sums
}
