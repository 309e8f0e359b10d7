package multilevel

import "slices"

// Counted reports whether the model has weights, and they count identical rows.
func (m *Model) Counted() bool {
	return m.design.Weights != nil && !slices.ContainsFunc(m.design.Weights, func(w float64) bool { return !whole(w) })
}
