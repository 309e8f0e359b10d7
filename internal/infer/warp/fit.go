package warp

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/internal/num/linalg"
)

const (
	mostEntries = 20_000 // of a Hessian: each takes a kilobyte
	probed      = 56     // draws at which the curvature is taken
	mostBent    = 12     // dimensions in which all coordinates may be bent, and not only hubs
)

// A Sample is points and their gradients, a row for each.
type Sample struct{ X, G linalg.Matrix }

func (s Sample) thinned(n int) Sample {
	n = min(n, s.X.Rows)
	out := Sample{linalg.New(n, s.X.Cols), linalg.New(n, s.X.Cols)}
	for i := range n {
		copy(out.X.Row(i), s.X.Row(i*s.X.Rows/n))
		copy(out.G.Row(i), s.G.Row(i*s.X.Rows/n))
	}
	return out
}

// into returns a sample in the warp's coordinates.
func (m *Map) into(s Sample) Sample {
	out := Sample{s.X.Clone(), s.G.Clone()}
	for i := range s.X.Rows {
		m.Invert(out.X.Row(i))
		m.Apply(m.x, out.X.Row(i))
		m.Pull(out.G.Row(i))
	}
	return out
}

// A Budget limits a fit to about so many nanoseconds.
type Budget struct{ Total, Gradient float64 }

// Allows reports whether a fit in so many dimensions can begin.
func (b Budget) Allows(dim int) bool {
	const profile = 60 // gradients
	n := float64(dim)
	return dim <= mostEntries/2 && max(n, profile*min(n, mostBent))*(b.Gradient+n) <= b.Total
}

// Fit returns a warp for the density f, given some draws from it, or nil. The
// draws need not have mixed well, as it learns from the derivatives of f around them.
func Fit(f Func, draws Sample, budget Budget, rng *rand.Rand) *Warp {
	w := &Warp{dim: draws.X.Cols}
	w.funnel = fitFunnel(f, draws, budget, rng)
	var bent []int
	sides := make([]float64, w.dim)
	if w.funnel != nil {
		m := w.funnel.newMap()
		f, draws = m.Density(f), m.into(draws)
		for j := range sides {
			sides[j] = sign(rng)
		}
		for _, h := range w.funnel.hubs {
			bent, sides[h.at] = append(bent, h.at), 0
		}
	}
	for j := range w.dim {
		if w.dim <= mostBent && !slices.Contains(bent, j) {
			bent = append(bent, j)
		}
	}
	x, g := draws.X.Transposed(), draws.G.Transposed()
	for _, j := range bent {
		if p := newProfile(f, x, j, sides); p != nil {
			if b := newBend(j, p); b != nil && b.suits(x.Row(j), g.Row(j)) {
				w.bends = append(w.bends, b)
			}
		}
	}
	if w.funnel == nil && w.bends == nil {
		return nil
	}
	return w
}

func sign(rng *rand.Rand) float64 { return float64(2*rng.IntN(2) - 1) }

// fitFunnel returns nil if the density has no hubs, or is too dear to probe.
func fitFunnel(f Func, draws Sample, budget Budget, rng *rand.Rand) (best *funnel) {
	const mostUpdates, update = 300_000, 200 // of a factorisation, and the nanoseconds of each
	x, g, dim := draws.X.Transposed(), draws.G.Transposed(), draws.X.Cols
	t := fitter{centre: make([]float64, dim), sd: make([]float64, dim), updates: int(min(budget.Total/update, mostUpdates))}
	width := make([]float64, dim)
	for j := range dim {
		t.centre[j], t.sd[j] = stat.MeanStdDev(x.Row(j), nil)
		width[j] = min(1/stat.StdDev(g.Row(j), nil), t.sd[j])
	}
	few := draws.thinned(probed)
	whole := newPattern(f, few.X.Row(0), few.G.Row(0), width, mostEntries)
	if whole == nil || 4*probed*float64(len(whole.batches()))*budget.Gradient > budget.Total {
		return nil
	}
	c := whole.measure(few.X, few.G)
	t.hubs = c.hubs(few.X.Transposed())
	t.pattern = whole.without(t.hubs)
	least := math.Inf(1)
	for _, found := range t.candidates(c, few, draws, rng) {
		if found == nil {
			continue
		}
		if misfit := found.newMap().into(few).misfit(); misfit < least {
			best, least = found, misfit
		}
	}
	return best
}

// candidates returns funnels, some of which may be nil, given the whole curvature at a few of the draws.
func (t fitter) candidates(whole *curvature, few, draws Sample, rng *rand.Rand) (found []*funnel) {
	const mostTerms = 28
	plain := t // without the hubs that a glance may add
	if s := t.glance(whole, few, draws.X.Transposed()); s != nil && len(t.hubs) > 0 {
		if rough := t.fit(s, newBasis(t.hubs, 1+2*len(t.hubs)), 1e-3); rough != nil {
			b := newBasis(t.hubs, mostTerms)
			if s = t.survey(t.spread(rough, draws.thinned(16+2*b.size()).X), rng); s != nil {
				if found = append(found, t.fit(s, b, 1e-6)); s.exact {
					return found
				}
			}
			found = append(found, rough)
		}
	}
	if len(plain.hubs) > 0 {
		found = append(found, plain.fit(plain.apart(whole, few), newBasis(plain.hubs, 0), 1e-2))
	}
	return found
}

// misfit is the sum of sd(x)·sd(∂log p/∂x) − 1 over the coordinates: half of the Fisher
// divergence from the nearest independent normals.
func (s Sample) misfit() (sum float64) {
	x, g := s.X.Transposed(), s.G.Transposed()
	for j := range x.Rows {
		sum += stat.StdDev(x.Row(j), nil)*stat.StdDev(g.Row(j), nil) + stat.Covariance(x.Row(j), g.Row(j), nil)
	}
	return sum
}
