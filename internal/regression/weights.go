package regression

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/internal/regression/family"
)

// Counted reports whether the model has weights, and they count identical rows.
func (m *Model) Counted() bool {
	return m.design.Weights != nil && !slices.ContainsFunc(m.design.Weights, func(w float64) bool { return !family.Whole.Allows(w) })
}

// rowCounts returns the number of observations that each row stands for.
func (m *Model) rowCounts() []float64 {
	counts := slices.Repeat([]float64{1}, len(m.y))
	for _, factor := range [][]float64{m.design.Weights, m.design.Trials} {
		if factor != nil {
			floats.Mul(counts, factor)
		}
	}
	return counts
}

// rowShares returns each row's share of the observations, or if there are none, of the rows.
func (m *Model) rowShares() []float64 {
	w := m.rowCounts()
	if floats.Max(w) == 0 {
		floats.AddConst(1, w)
	}
	floats.Scale(1/floats.Sum(w), w)
	return w
}
