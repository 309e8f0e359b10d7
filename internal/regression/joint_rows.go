package regression

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/regression/family"
)

// A jointScorer gives the log likelihood of all that was observed in a row. It serves one goroutine.
type jointScorer struct {
	*joint
	values   []float64
	scorers  []*scorer
	coupling *coupling
	truths   []draws // of each response in the present row, or nil where it is known
	each     draws
}

func (j *joint) newScorer(values []float64, c *coupling) *jointScorer {
	s := &jointScorer{joint: j, values: values, coupling: c, truths: make([]draws, len(j.models)), each: make(draws, len(values)/len(j.variables))}
	truths := make([]truth, len(j.models))
	for k, p := range j.posteriors(values) {
		truths[k] = func(int) []float64 { return s.truths[k] }
		s.scorers = append(s.scorers, j.models[k].newScorer(p))
		s.scorers[k].impute(j.gaps, truths)
	}
	return s
}

// logLik stores that of row i under each draw.
func (s *jointScorer) logLik(dst draws, i int) {
	for k, g := range s.gaps {
		if s.truths[k] = nil; g != nil {
			if at, found := slices.BinarySearch(g.rows, i); found {
				s.truths[k] = s.values[(g.First+at)*len(dst):][:len(dst)]
			}
		}
	}
	for k, g := range s.gaps {
		var missing, seen bool // among the responses that it predicts
		for other, m := range s.models {
			if g != nil && slices.Contains(imputedIn(m.design), g.Column) {
				missing, seen = missing || s.truths[other] != nil, seen || s.truths[other] == nil
			}
		}
		if s.truths[k] != nil && seen && !missing {
			s.integrate(dst, i, k)
			return
		}
	}
	s.observed(dst, i)
}

// observed stores the log likelihood of row i, given the present truths.
func (s *jointScorer) observed(dst draws, i int) {
	if s.coupling != nil {
		s.coupling.observed(dst, s.scorers, i, func(k int) bool { return s.truths[k] != nil })
		return
	}
	clear(dst)
	for k, c := range s.scorers {
		if s.truths[k] == nil {
			c.move(i)
			c.logLik(s.each, 0, i, 1)
			simd.Axpy(dst, 1, s.each)
		}
	}

}

// integrate is observed with the k-th response's value integrated out, which only
// this row informs. The lattice spans its posterior, on a scale without bounds.
func (s *jointScorer) integrate(dst draws, i, k int) {
	const reach, step = 21, 1.0 / 3 // nodes on a side; standard deviations
	link, support := family.Identity, s.gaps[k].support
	if support.Upper == 1 {
		link = family.Logit
	} else if support.Lower == 0 {
		link = family.Log
	}
	free := slices.Clone(s.truths[k])
	for d, x := range free {
		free[d] = link.Apply(x)
	}
	middle, sd := stat.MeanStdDev(free, nil)
	own, node, sum := s.scorers[k], make(draws, len(dst)), make(draws, len(dst))
	s.observed(dst, i) // the sum is kept relative to this, which is of its size
	s.truths[k] = free
	own.move(i)
	for n := -reach; n <= reach; n++ {
		u := middle + sd*step*float64(n)
		x := link.Inverse(u)
		simd.Fill(free, x)
		s.observed(node, i)
		own.rows.Y, own.rows.From = []float64{x}, 0
		own.family.Log(s.each, family.LogLik, &own.rows)
		simd.Axpy(node, 1, s.each)
		simd.Axpy(node, -1, dst)
		simd.Exp(node, node)
		const h = 1e-3
		simd.Axpy(sum, (link.Inverse(u+h*sd)-link.Inverse(u-h*sd))/(2*h)*step, node)
	}
	for d, x := range sum {
		dst[d] += math.Log(x)
	}
}
