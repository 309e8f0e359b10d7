package analysis

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/table"
)

// maxGrid is the most rows of a balanced grid.
const maxGrid = 1_000_000

// balance replaces the rows by every combination of their factors. Groupings are
// taken together, as they occur, since one may be nested in another.
func (s *study) balance(columns, changed []string) error {
	var (
		axes               [][]*table.Column
		groupings, factors []string
		means              []*table.Column
	)
	axis := func(names ...string) {
		distinct, _ := s.rows.merged(names).Select(names...) // the rows have them
		axes, factors = append(axes, distinct.Columns()), append(factors, names...)
	}
	for _, name := range slices.Concat(columns, slices.DeleteFunc(slices.Clone(s.By), func(name string) bool { return slices.Contains(columns, name) })) {
		in, _ := s.input(name) // a column of By need not be one
		in.column, _ = s.rows.Column(name)
		switch x := in.numbers(); {
		case in.Groups && in.InGroups:
			groupings = append(groupings, name)
		case len(x) == 0 || slices.Contains(s.By, name) || in.Predicts && len(slices.Compact(slices.Sorted(slices.Values(x)))) <= 2:
			axis(name)
		default:
			mean := number(name, in.column.Kind(), stat.Mean(x, nil))
			if means = append(means, mean.cell); in.column.Kind() != table.Date {
				mean.Value = strconv.FormatFloat(mean.Number, 'g', 5, 64)
			} else if slices.Max(x)-slices.Min(x) > 30 {
				mean.Value = number(name, table.Date, math.Round(mean.Number)).Value
			}
			if len(changed) != 1 || changed[0] != name {
				s.held = append(s.held, name+" = "+mean.Value)
			}
		}
	}
	if groupings != nil {
		axis(groupings...)
	}
	size := 1
	for _, axis := range axes {
		if size *= axis[0].Len(); size > maxGrid {
			return fmt.Errorf("--balanced: %s have over %s; leave it out to average over the rows", spell.List(factors), spell.Count(maxGrid, "combination"))
		}
	}
	var grid []*table.Column
	run := 1
	for _, axis := range axes {
		rows := make([]int, size)
		for i := range rows {
			rows[i] = i / run % axis[0].Len()
		}
		for _, c := range axis {
			grid = append(grid, pick(c, rows))
		}
		run *= axis[0].Len()
	}
	for _, mean := range means {
		grid = append(grid, pick(mean, make([]int, size)))
	}
	if s.over = "one row"; factors != nil {
		s.over = "a balanced grid of " + strings.Join(factors, " × ")
	}
	if grid == nil { // a table needs a column to have a row
		grid = append(grid, table.Numbers("row", []float64{1}))
	}
	t, err := table.New(grid...)
	s.rows = population{t, slices.Repeat([]float64{1}, size)}
	return err
}
