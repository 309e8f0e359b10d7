package formula

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/table"
)

// A Square is a symmetric matrix over the levels of a grouping, such as their covariance.
type Square struct {
	Labels []string
	Values *mat.Dense
}

// maxSquare is the most levels of a [Square].
const maxSquare = 5000

// NewSquare reads a table whose header holds the levels. A further first column
// may label the rows, which are otherwise in the header's order.
func NewSquare(t *table.Table) (Square, error) {
	columns, n := t.Columns(), t.Len()
	if n > maxSquare || n == 0 || len(columns) != n && len(columns) != n+1 {
		return Square{}, fmt.Errorf("it has %d columns and %d rows under its header; a square of up to %d levels is needed, whose header holds the levels", len(columns), n, maxSquare)
	}
	s := Square{Labels: t.Names()[len(columns)-n:], Values: mat.NewDense(n, n, nil)}
	places := subset.Sequence(n)
	if len(columns) > n {
		var unseen []string
		if places, unseen = columns[0].Match(s.Labels, false); len(unseen) > 0 || len(slices.Compact(slices.Sorted(slices.Values(places)))) < n || slices.Min(places) < 0 {
			return Square{}, errors.New("its first column must label the rows with the levels of the header, each once")
		}
	}
	for j, c := range columns[len(columns)-n:] {
		x, err := c.Numbers()
		if err != nil {
			return Square{}, err
		}
		for i, place := range places {
			s.Values.Set(place, j, x[i])
		}
	}
	for i := range n {
		for j := range i + 1 {
			a, b := s.Values.At(i, j), s.Values.At(j, i)
			if !(math.Abs(a-b) <= 1e-8*(math.Abs(a)+math.Abs(s.Values.At(i, i)))) {
				return Square{}, fmt.Errorf("it must be symmetric and complete, but has %g and %g for %q and %q", a, b, s.Labels[i], s.Labels[j])
			}
		}
	}
	return s, nil
}

// WithSquares returns the formula with the matrices that its terms name. A coding
// needs them only while it learns.
func (f *Formula) WithSquares(squares map[string]Square) *Formula {
	with := *f
	with.squares = squares
	return &with
}

// Mentions reports whether a right-hand side has a name.
func (f *Formula) Mentions(name string) bool {
	return slices.ContainsFunc(f.sides, func(s side) bool { return mentions(s.node, name) })
}

// square returns the matrix that an argument names.
func (e *coder) square(name string) (Square, error) {
	s, ok := e.coding.formula.squares[name]
	if !ok {
		return s, fmt.Errorf("there is no matrix %s; give it as --matrix %[1]s=FILE, a square CSV whose header holds the levels", name)
	}
	return s, nil
}
