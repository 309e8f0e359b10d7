package analysis

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/internal/fitting/tablefile"
	"github.com/occam-bayes/occam/table"
)

// FittedRows returns the rows that f was fitted to. They come with every column from
// the table that the fit refers to, or else from the fit itself, if it holds them all.
func FittedRows(f *fit.Fit) (*table.Table, error) {
	rows, err := readFitted(f)
	switch {
	case err == nil:
		return rows, nil
	case f.Data != nil && f.Data.Sample != nil && f.Data.Sample.Len() == f.Data.Rows && f.Data.Rows > 0:
		return f.Data.Sample, nil
	}
	return nil, fmt.Errorf("%w; give the table with --data", err)
}

func readFitted(f *fit.Fit) (*table.Table, error) {
	t, err := tablefile.Fitted(f.Input)
	if err != nil {
		return nil, err
	}
	if t, err = FittedIn(f, t); errors.Is(err, fitting.ErrOtherData) {
		err = fitting.Changed(f.Input)
	}
	return t, err
}

// FittedIn returns the fitted rows of t with all their columns, or an error if t is not the fitted table.
func FittedIn(f *fit.Fit, t *table.Table) (*table.Table, error) {
	whole, err := fitting.WithTable(f, t)
	if err != nil {
		return nil, err
	}
	sample := whole.Data.Sample
	if sample.Len() == t.Len() || len(sample.Names()) == 0 {
		return t, nil
	}
	var rows []int
	for i := 0; i < t.Len() && len(rows) < sample.Len(); i++ {
		if t.Row(i) == sample.Row(len(rows)) {
			rows = append(rows, i)
		}
	}
	return t.Subset(rows), nil
}

// A population is rows with their weights.
type population struct {
	*table.Table
	weights []float64
}

func (p population) subset(rows []int) population {
	return population{p.Subset(rows), subset.Pick(p.weights, rows)}
}

// with returns the rows with a column in place of any of its name.
func (p population) with(c *table.Column) population {
	if p.Has(c.Name()) {
		p.Table = p.Map(func(old *table.Column) *table.Column {
			if old.Name() == c.Name() {
				return c
			}
			return old
		})
	} else {
		p.Table, _ = table.New(append(slices.Clone(p.Columns()), c)...) // it has the table's length
	}
	return p
}

// set gives a column the value of a single cell in every row.
func (p population) set(cell *table.Column) population {
	if gaps := fitting.GapsOf(cell.Name()); p.Has(gaps) {
		p = p.with(table.Numbers(gaps, make([]float64, len(p.weights))))
	}
	return p.with(pick(cell, make([]int, len(p.weights))))
}

// inNewGroups gives some columns labels that were not fitted. Any will do, so most rows
// become alike; but a row's equal labels stay equal, since mm() adds them up.
func (p population) inNewGroups(names []string) population {
	old := p
	for k, name := range names {
		labels := slices.Repeat([]string{"(new) " + name}, len(p.weights))
		own, absent := old.Column(name)
		for _, earlier := range slices.Backward(names[:k]) {
			other, err := old.Column(earlier)
			for i := 0; i < len(labels) && absent == nil && err == nil; i++ {
				if own.Label(i) == other.Label(i) {
					labels[i] = "(new) " + earlier
				}
			}
		}
		p = p.with(table.Strings(name, labels))
	}
	return p
}

func pick(c *table.Column, rows []int) *table.Column {
	alone, _ := table.New(c) // one column cannot clash
	return alone.Subset(rows).Columns()[0]
}

// merged adds up the weights of rows that are alike in some columns, since a model
// expects the same of them.
func (p population) merged(names []string) population {
	kinds := make([]int, len(p.weights))
	var numeric []*table.Column
	for _, name := range names {
		c, err := p.Column(name)
		if err != nil {
			return p // coding the rows says what is wrong
		}
		var unique bool
		if values, err := c.Numbers(); err == nil {
			numeric, unique = append(numeric, c), splitKinds(kinds, func(i int) uint64 { return math.Float64bits(values[i]) })
		} else {
			unique = splitByLevel(kinds, c)
		}
		if unique {
			return p
		}
	}
	for _, c := range numeric { // last, since it is slow to tell that many numbers are no codes
		if c.Coded() && splitByLevel(kinds, c) {
			return p
		}
	}
	var rows []int
	var weights []float64
	for i, kind := range kinds {
		if kind == len(rows) {
			rows, weights = append(rows, i), append(weights, 0)
		}
		weights[kind] += p.weights[i]
	}
	return population{p.Subset(rows), weights}
}

// splitKinds numbers the rows' kinds anew, as they come, so that those of a kind also share
// a cell. It reports whether no two are alike.
func splitKinds(kinds []int, cell func(row int) uint64) bool {
	seen := map[[2]uint64]int{}
	for i, kind := range kinds {
		key := [2]uint64{uint64(kind), cell(i)}
		at, ok := seen[key]
		if !ok {
			at, seen[key] = len(seen), len(seen)
		}
		kinds[i] = at
	}
	return len(seen) == len(kinds)
}

func splitByLevel(kinds []int, c *table.Column) bool {
	_, codes := c.Levels()
	return splitKinds(kinds, func(i int) uint64 { return uint64(codes[i]) })
}

// complete returns the rows that have a cell in each of some columns.
func (p population) complete(names []string) (population, error) {
	rows := subset.Sequence(len(p.weights))
	for _, name := range names {
		c, err := p.Column(name)
		if err != nil {
			return p, err
		}
		if rows = slices.DeleteFunc(rows, c.Missing); len(rows) == 0 {
			return p, fmt.Errorf("no row is left to average: none has %s and all else that is needed", name)
		}
	}
	if len(rows) == len(p.weights) {
		return p, nil
	}
	return p.subset(rows), nil
}

// rowWeights reads a column of weights.
func rowWeights(t *table.Table, name string) ([]float64, error) {
	c, err := t.Column(name)
	if err != nil {
		return nil, err
	}
	weights, err := c.Numbers()
	if i := slices.IndexFunc(weights, func(w float64) bool { return !(w >= 0 && w < math.Inf(1)) }); i >= 0 {
		return nil, fmt.Errorf("%s is %q at %s; a weight is a number, 0 or more", name, c.Label(i), t.Where(i))
	}
	return weights, err
}

// short writes a number that labels a line.
func short(x float64) string {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', 12, 64), 64)
	return table.Numbers("", []float64{x}).Label(0)
}
