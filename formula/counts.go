package formula

import (
	"fmt"
	"math"
	"slices"

	"github.com/occam-bayes/occam/table"
)

// CheckWeights is for models in which a weight of 2 counts as two rows. It
// refuses weights that may only be relative, as a survey's are, and would make t
// look far larger or smaller than it is. d is the design learnt from t.
func (c *Coding) CheckWeights(t *table.Table, d *Design) error {
	if d.Weights == nil || c.formula.scale != nil {
		return nil
	}
	average, n := mean(d.Weights), c.formula.additions["weights"]
	if average >= 0.5 && average <= 2 || allWhole(d.Weights) && c.tabulates(t.Subset(d.Rows)) {
		return nil
	}
	return fmt.Errorf("the weights in %s have a mean of %.4g, so these %d rows would count as %.6g; if they are relative, as in a survey, write weights(%s, scale = TRUE), and if each counts that many observations, write weights(%[5]s, scale = FALSE)",
		describe(n), average, len(d.Rows), average*float64(len(d.Rows)), n)
}

// tabulates reports whether t is a table of counts: each row is another
// combination of discrete columns. Those that the formula leaves out may tell the
// rows apart, if the rows fill a tenth of all combinations.
func (c *Coding) tabulates(t *table.Table) bool {
	weights := c.columnsOf(c.formula.weighting.Args)
	used := slices.DeleteFunc(c.Columns(Use{Response: true}), func(name string) bool { return slices.Contains(weights, name) })
	cell, cells, possible := make([]int, t.Len()), 1, 1.0
	divide := func(codes []int32, levels int) {
		seen := map[[2]int]int{}
		for i, code := range codes {
			key := [2]int{cell[i], int(code)}
			if _, ok := seen[key]; !ok {
				seen[key] = len(seen)
			}
			cell[i] = seen[key]
		}
		cells, possible = len(seen), possible*float64(levels)
	}
	var others []*table.Column
	for _, column := range t.Columns() {
		if slices.Contains(used, column.Name()) {
			levels, codes := column.Levels()
			if !discrete(column, len(levels)) {
				return false
			}
			divide(codes, len(levels))
		} else if !slices.Contains(weights, column.Name()) {
			others = append(others, column)
		}
	}
	for _, column := range others {
		if levels, codes := column.Levels(); cells < t.Len() && 2*len(levels) <= t.Len() && possible*float64(len(levels)) <= 10*float64(t.Len()) {
			divide(codes, len(levels))
		}
	}
	return cells == t.Len()
}

// discrete reports whether a column holds labels, values that recur, or whole numbers with few gaps.
func discrete(c *table.Column, distinct int) bool {
	x, err := c.Numbers()
	return err != nil || 2*distinct <= len(x) || allWhole(x) && slices.Max(x)-slices.Min(x) < 4*float64(distinct)
}

func allWhole(x []float64) bool {
	return !slices.ContainsFunc(x, func(x float64) bool { return x != math.Floor(x) })
}
