package regression

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/regression/family"
)

// Where many rows differ only in the mean's linear predictor, a draw's quantity is one
// smooth curve along it. Each row's weight is then shared among the five nearest nodes
// of a grid, as a quadratic spline through the curve would, and a costly quantity is found only there.

// A stratum is such rows, with the nodes that serve them. Node k is at (first + k)·step.
type stratum struct {
	rows         []int
	step         float64
	first, nodes int
}

// A grid is a stratum's weights under the draws of a slab. Its rows are those that it does not reach.
type grid struct {
	stratum
	like    int     // a row of the stratum
	weights []draws // by node; nil where there are none
}

// The least rows that are worth a grid, and its most nodes.
const (
	fewestGridded = 2000
	mostNodes     = 1024
)

// gridded reports whether the quantity costs more than a row's share in a grid, and has a value at any node.
func (e *expectation) gridded() bool {
	f := e.family
	cheap := e.Link || e.dimensions == 0 && !e.Survival && e.back == nil && f.Outcome.HasMean() && !f.Knotted &&
		!e.Coding.Formula().Has(formula.Truncation) && (e.link == family.Identity || e.link == family.Log || e.link == family.Logit)
	everywhere := e.link.CDF || e.link == family.Log && f.Outcome <= family.Count ||
		e.link == family.Identity && (f.Outcome == family.Logged || f.Support.Rule == "" && !f.IsDiscrete())
	return !cheap && everywhere && e.Curve == nil && e.means() == 1
}

// stratify finds the rows that a grid can serve. Two are alike if all else about them is, under a draw.
func (s *summation) stratify(times []float64) {
	if s.loose = subset.Sequence(len(s.weights)); len(s.loose) < fewestGridded || s.draws == 1 || !s.gridded() || s.allDimensions > 2 {
		return
	}
	var (
		w      = s.newWalker(s.slabOf([]int{0, s.draws - 1}), times)
		places = map[string]int{}
		alike  [][]int
		key    []byte
	)
	w.unsettle()
	for _, i := range s.loose {
		key = w.situate(key, i)
		at, seen := places[string(key)]
		if !seen {
			at, places[string(key)], alike = len(alike), len(alike), append(alike, nil)
		}
		alike[at] = append(alike[at], i)
	}
	s.loose, w = nil, s.newWalker(s.probe(), times)
	for _, rows := range alike {
		if found, ok := w.findGrid(rows); ok {
			s.strata = append(s.strata, found)
		} else {
			s.loose = append(s.loose, rows...)
		}
	}
}

// situate moves to a row, and overwrites key with all about it but the linear predictors of the mean.
func (w *walker) situate(key []byte, row int) []byte {
	w.centre(row)
	w.move(row)
	key = key[:0]
	add := func(columns ...[]float64) {
		for _, column := range columns {
			for _, x := range column {
				key = binary.LittleEndian.AppendUint64(key, math.Float64bits(x))
			}
		}
	}
	add(w.eta[len(w.rows.Eta):]...)
	add(w.rows.Cuts...)
	for _, columns := range w.root {
		add(columns...)
	}
	for _, column := range w.rows.Columns() {
		add(*column)
	}
	return key
}

// findGrid returns the coarsest that gives the sum of some of the rows to 1e-7. Its step
// is a power of 2, so that the two sides of a slope have the same nodes.
func (w *walker) findGrid(rows []int) (stratum, bool) {
	if len(rows) < fewestGridded/2 {
		return stratum{}, false
	}
	s, low, high := stratum{rows: subset.Pick(rows, spaced(len(rows), 200))}, math.Inf(1), math.Inf(-1)
	for _, i := range s.rows {
		w.fixed[0](w.x, i)
		low, high = min(low, slices.Min(w.x)), max(high, slices.Max(w.x))
	}
	span, want := high-low, w.sum(s.rows, nil)
	for s.step = math.Exp2(math.Floor(math.Log2(span / 16))); 3*span/s.step < mostNodes && max(high, -low) < 1e9*s.step; s.step /= 2 {
		s.first, s.nodes = int((low-span)/s.step), int(3*span/s.step)
		if agree(w.sumGrid(w.condense(s)), want, 1e-7) {
			s.rows = rows
			return s, true
		}
	}
	return s, false
}

// condense shares out the weights of a stratum's rows.
func (w *walker) condense(s stratum) grid {
	g, n := grid{stratum: s, weights: make([]draws, s.nodes)}, len(w.x)
	moments := make([][3]float64, s.nodes*n) // the weight times each power of the distance from the nearest node
	g.rows = nil
	for _, i := range s.rows {
		if w.done() != nil {
			break
		}
		w.fixed[0](w.x, i)
		if simd.Affine(w.x, 1/s.step, w.x, -float64(s.first)); simd.InRange(w.x, 2, float64(s.nodes-3)) {
			g.like = i
			addMoments(moments, w.x, w.weights[i])
		} else {
			g.rows = append(g.rows, i)
		}
	}
	for at, m := range moments {
		if m[0] == 0 {
			continue
		}
		// These are the B-splines' shares. The coefficient of one is (10 g[k] − g[k−1] − g[k+1]) / 8.
		below, own, above := (m[0]/4-m[1]+m[2])/2, 0.75*m[0]-m[2], (m[0]/4+m[1]+m[2])/2
		for k, share := range [...]float64{-below, 10*below - own, 10*own - below - above, 10*above - own, -above} {
			node := at/n + k - 2
			if g.weights[node] == nil {
				g.weights[node] = make(draws, n)
			}
			g.weights[node][at%n] += share / 8
		}
	}
	return g
}

func addMoments(moments [][3]float64, places []float64, weight float64) {
	const shift = 1 << 52 // which leaves the nearest whole number in the last bits, at half the cost of int()
	for s, x := range places {
		nearest := x + shift
		m, off := &moments[int(uint32(math.Float64bits(nearest)))*len(places)+s], x-(nearest-shift)
		m[0] += weight
		m[1] += weight * off
		m[2] += weight * off * off
	}
}

// sumGrid is [walker.sum] for the rows that made a grid.
func (w *walker) sumGrid(g grid) []float64 {
	sums, own := w.sum(g.rows, nil), w.fixed[0]
	defer func() { w.fixed[0] = own }()
	for node, weights := range g.weights {
		if weights == nil || w.done() != nil {
			continue
		}
		w.fixed[0] = func(eta []float64, _ int) { simd.Fill(eta, float64(g.first+node)*g.step) }
		w.integrateRow(g.like, w.stretches, 1, func(weight float64) { w.addValues(sums, weight, weights) })
	}
	return sums
}
