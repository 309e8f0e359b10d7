package formula

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/occam-bayes/occam/internal/base/expr"
)

// maxSteps is the most steps of a monotonic effect.
const maxSteps = 500

func init() {
	specials["mo"] = special{parameters: "x id?", settings: "id", spans: true, column: (*coder).steps}
}

// steps counts each row's steps from the lowest value. It learns that value, and the highest.
func (e *coder) steps(s *Special) (steps []float64, err error) {
	a := s.Arguments["x"]
	x := a.Values
	if a.Levels != nil {
		if !a.Ordered && !numbered(a.Levels) && len(a.Levels) > 2 {
			return nil, fmt.Errorf("the labels of %s have no order; give one with --levels, or write factor(%[1]s, levels = c(...))", a.Text)
		}
		for i, level := range a.Index {
			if level >= len(a.Levels) {
				return nil, fmt.Errorf("%s has a level that was not fitted at %s", a.Text, e.table.Where(i))
			}
			x = append(x, float64(level))
		}
	}
	if i := slices.IndexFunc(x, func(v float64) bool { return v != math.Floor(v) }); i >= 0 {
		return nil, fmt.Errorf("%s is %g at %s, and must be whole numbers or ordered labels; for a curve in a measurement, write s(%[1]s)", a.Text, x[i], e.table.Where(i))
	}
	s.Learnt, err = e.recallNumbers(s.Name, 2, func() ([]float64, error) {
		if a.Levels != nil {
			return []float64{0, float64(len(a.Levels) - 1)}, nil
		} else if e.table.IsPart() { // a fold may lack the lowest or the highest
			_, whole, err := e.inWhole(*s)
			return whole.Learnt, err
		}
		return []float64{slices.Min(x), slices.Max(x)}, nil
	})
	if err != nil {
		return nil, err
	}
	low, high := s.Learnt[0], s.Learnt[1]
	if !(high > low) {
		return nil, fmt.Errorf("%s does not vary; leave it out", a.Text)
	} else if high-low > maxSteps {
		return nil, fmt.Errorf("every whole number from %g to %g is a step, and the limit is %d steps; write s(%s), or list its values as factor(%[4]s, levels = c(...))", low, high, maxSteps, a.Text)
	}
	steps = make([]float64, len(x))
	for i, v := range x {
		if steps[i] = v - low; v < low || v > high {
			return nil, fmt.Errorf("%s is %g at %s, and the model has steps only from %g to %g", a.Text, v, e.table.Where(i), low, high)
		}
	}
	return steps, nil
}

// stepLabels returns the levels of a call of mo() on a column of numbers, or nil for any other term.
func (c *Coding) stepLabels(n *expr.Node) (labels []string) {
	l := c.saved.Learnt[compact(n)]
	if !n.Is(expr.Call, "mo") || l == nil || len(l.Numbers) != 2 || !(l.Numbers[1]-l.Numbers[0] <= maxSteps) {
		return nil
	}
	if x := reads(n)[0]; x.Kind != expr.Name || c.saved.Learnt[levelsKey(x)] != nil {
		return nil
	}
	for k := range int(l.Numbers[1]-l.Numbers[0]) + 1 {
		labels = append(labels, strconv.FormatFloat(l.Numbers[0]+float64(k), 'f', -1, 64))
	}
	return labels
}
