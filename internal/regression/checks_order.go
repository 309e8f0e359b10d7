package regression

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/regression/family"
	"github.com/occam-bayes/occam/internal/regression/misfit"
	"github.com/occam-bayes/occam/table"
)

const timeWords = "time|timestamp|date|year|quarter|month|week|day|hour|minute|visit|wave|period|occasion|session"

var (
	timeName   = regexp.MustCompile(`(?i)^t$|(^|[^a-z])(` + timeWords + `)s?($|[^a-z])`)
	commonName = regexp.MustCompile(`(?i)^(t|id|obs|observation|row|index|study|trial|` + timeWords + `)s?$`)
)

// mayName reports whether a check, which is saved with the fit, may name a column.
// Of those that the formula does not use, it gives away only a name that any table might have.
func (c *checker) mayName(column string) bool {
	return slices.Contains(c.used, column) || commonName.MatchString(column)
}

// clock returns a column of dates, or with a name like time, that is not part of the
// response: the first that the formula uses, or else the table's first.
func (c *checker) clock() (name string, times []float64) {
	used, _ := c.table.Select(c.used...) // it has them all
	for _, column := range slices.Concat(used.Columns(), c.table.Columns()) {
		if column.Kind() != table.Date && !timeName.MatchString(column.Name()) || c.amend.responds(column.Name()) {
			continue
		}
		if x, err := column.Numbers(); err == nil && !slices.ContainsFunc(x, math.IsNaN) && distinct(x) > 2 {
			return column.Name(), x
		}
	}
	return "", nil
}

// neighbours pairs each row with the one before it in an order and in its series.
// Rows at one time, if there are times, are not neighbours.
func neighbours(order, series []int, times []float64) (pairs []misfit.Pair) {
	last := map[int]int{}
	for _, k := range order {
		if before, ok := last[series[k]]; ok && (times == nil || times[before] < times[k]) {
			pairs = append(pairs, misfit.Pair{Before: before, After: k})
		}
		last[series[k]] = k
	}
	return pairs
}

// sorted reports whether x nearly always steps one way between neighbours, or hardly steps at all.
func sorted(x []float64, pairs []misfit.Pair) bool {
	var up, down int
	for _, p := range pairs {
		if x[p.After] > x[p.Before] {
			up++
		} else if x[p.After] < x[p.Before] {
			down++
		}
	}
	return min(up, down) <= len(pairs)/25
}

// autocorrelation follows the rows in time and as they stand, within the levels of
// the finest grouping that has neighbours.
func (c *checker) autocorrelation() []fit.Check {
	if c.Counted() && slices.Max(c.design.Weights) > 1 {
		return nil
	}
	order, series := subset.Sequence(len(c.rows)), make([]int, len(c.rows))
	var group formula.Group
	for _, g := range c.design.Groups {
		if len(g.Levels) > len(group.Levels) && 2*len(g.Levels) <= len(c.y) {
			group, series = g, subset.Pick(g.Index, c.rows)
		}
	}
	var (
		orders [][]misfit.Pair
		clocks []string
	)
	standing := neighbours(order, series, nil)
	name, times := c.clock()
	if times != nil {
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(times[a], times[b]) })
		if pairs := neighbours(order, series, times); len(pairs) >= misfit.FewestPairs {
			orders, clocks = append(orders, pairs), append(clocks, name)
		}
	}
	// A table that was sorted by its response has alike neighbours under any model.
	byResponse := sorted(subset.Pick(c.y, c.rows), standing) && c.family.Wide == family.Narrow &&
		!slices.ContainsFunc(c.columns, func(x misfit.Column) bool { return sorted(x.Values, standing) && 2*distinct(x.Values) > len(x.Values) })
	if len(standing) >= misfit.FewestPairs && !byResponse && (orders == nil || len(orders[0]) != len(standing) || !slices.IsSortedFunc(order, cmp.Compare) && group.Name == "") {
		orders, clocks = append(orders, standing), append(clocks, "")
	}
	if orders == nil {
		return nil
	}
	which, r, bad := c.residuals.Serial(orders)
	within := ""
	if group.Name != "" {
		within = ", within " + group.Name
	}
	if !bad { // whose words must not rest on a column that the formula lacks
		return passed(fit.Autocorrelation, "no residual goes plainly with the next%s", within)
	}
	clock, called, first := clocks[which], cmp.Or(clocks[which], "the rows"), ""
	if clock != "" && !c.mayName(clock) {
		clock, called, first = "TIME", "the table's times", "your column of times in place of TIME, in "
	}
	found := fmt.Sprintf("each residual has a correlation of %.2f with the next in the order of %s%s", r, called, within)
	return failed(fit.Autocorrelation, found+", so the rows are not independent", first+c.serial(clock, times, group.Name, len(orders[which]) < len(standing)))
}
