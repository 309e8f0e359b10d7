package regression

import (
	"bytes"
	"math"
	"slices"

	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/table"
)

// The sides of a contrast are often twins: they differ only in the mean's linear
// predictors, and by the same in every row. All else is then found once for them all.

// A step is what takes each of the mean's linear predictors from one twin to the next.
type step struct {
	shifts []draws
	growth []draws // their exponentials, unless any is so great that odds could underflow
}

// newSummation returns nil if there are several tables and they are too small to gain, or are no twins.
func (e *expectation) newSummation(tables []*table.Table, weights []float64) (*summation, error) {
	if len(tables) > 1 && (len(weights) < fewestGridded || e.draws == 1 || e.Curve != nil) {
		return nil, nil
	}
	var all []*summation
	for k, t := range tables {
		d, err := e.design(t)
		if err != nil {
			return nil, err
		}
		if all = append(all, &summation{expectation: e, tables: tables[k : k+1], design: d, weights: weights, sharpness: 1}); k > 0 && !all[0].hasTwin(all[k]) {
			return nil, nil
		}
	}
	s := all[0]
	if s.dimensions > 0 {
		s.allDimensions = s.dimensions + len(s.newWalker(s.probe(), nil).stretches)
	}
	s.tables, s.twins = tables, all[1:]
	return s, nil
}

// hasTwin judges by two draws, to within rounding.
func (s *summation) hasTwin(other *summation) bool {
	two := s.slabOf([]int{0, s.draws - 1})
	a, b := s.newWalker(two, nil), other.newWalker(two, nil)
	a.unsettle()
	b.unsettle()
	var (
		keyA, keyB []byte
		gaps       []float64 // in the first row
		size       float64
	)
	for i := range s.weights {
		if keyA, keyB = a.situate(keyA, i), b.situate(keyB, i); !bytes.Equal(keyA, keyB) {
			return false
		}
		for k, eta := range a.rows.Eta {
			for draw, x := range eta {
				gap := b.rows.Eta[k][draw] - x
				if size = max(size, math.Abs(x), math.Abs(gap)); i == 0 {
					gaps = append(gaps, gap)
				} else if !(math.Abs(gap-gaps[k*len(eta)+draw]) <= 1e-13*size) {
					return false
				}
			}
		}
	}
	return true
}

// findSteps takes them from the first row.
func (w *walker) findSteps(some slab) {
	before := w
	for _, twin := range w.twins {
		next, s := twin.newWalker(some, nil), step{shifts: zeros(1, len(w.rows.Eta), len(w.x))[0]}
		before.situate(nil, 0)
		next.situate(nil, 0)
		for k, shift := range s.shifts {
			simd.AddScaled(shift, next.rows.Eta[k], -1, before.rows.Eta[k])
			s.growth = append(s.growth, make(draws, len(shift)))
			simd.Exp(s.growth[k], shift)
		}
		if !simd.InRange(slices.Concat(s.shifts...), -50, 50) {
			s.growth = nil
		}
		w.steps, before = append(w.steps, s), next
	}
}

// take moves the present node to the next twin's.
func (w *walker) take(s step) {
	for k, shift := range s.shifts {
		simd.Axpy(w.rows.Eta[k], 1, shift)
	}
	w.growth = s.growth
}
