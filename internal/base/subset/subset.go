// Package subset picks elements and rows by their positions.
package subset

import "gonum.org/v1/gonum/mat"

// Sequence returns 0, 1, …, n−1.
func Sequence(n int) []int {
	order := make([]int, n)
	for i := range order {
		order[i] = i
	}
	return order
}

// Pick copies the given elements of v, and leaves a nil v nil.
func Pick[T any](v []T, rows []int) []T {
	if v == nil {
		return nil
	}
	out := make([]T, len(rows))
	for to, from := range rows {
		out[to] = v[from]
	}
	return out
}

// Rows copies the given rows of x.
func Rows(x *mat.Dense, rows []int) *mat.Dense {
	out := mat.NewDense(len(rows), x.RawMatrix().Cols, nil)
	for to, from := range rows {
		copy(out.RawRowView(to), x.RawRowView(from))
	}
	return out
}
