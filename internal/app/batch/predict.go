package batch

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/memory"
	"github.com/occam-bayes/occam/internal/base/parallel"
	"github.com/occam-bayes/occam/table"
)

// A Router predicts each row by the fit of its group.
type Router struct {
	folder
	Force bool // use fits whose draws are unusable
}

// Predictor returns the predictor of a folder of fits by group. It loads one fit
// at a time for each thread.
func Predictor(dir string) (Router, error) {
	f, err := readFolder(dir)
	return Router{folder: f}, err
}

// Predict implements [fit.Predictor].
func (r Router) Predict(ctx context.Context, t *table.Table, s fit.PredictSettings) (*fit.Prediction, error) {
	groups, err := r.divide(t)
	if err != nil {
		return nil, fmt.Errorf("the fits are by %s: %w", r.By, err)
	}
	each, threads := make([]*fit.Prediction, len(groups)), s.Threads
	s.Threads = 1
	pool := memory.NewPool(len(groups), threads)
	err = parallel.Each(ctx, len(groups), threads, func(i int) error {
		key, rows := groups[i].Key, groups[i].Rows
		f, err := (*fit.Fit)(nil), errors.New("the fitted table had no such group; leave out its rows")
		if _, known := r.Fingerprints[key]; known {
			f, _, err = r.result(key, occam.Load)
		}
		if err != nil {
			return fmt.Errorf("%s = %q, at %s, has no fit: %w", r.By, key, t.Where(rows[0]), err)
		}
		if r.Force {
			f = f.Force()
		}
		err = pool.Do(func() (err error) {
			each[i], err = f.Predict(ctx, t.Subset(rows), s)
			return err
		})
		if err != nil {
			return fmt.Errorf("%s = %q: %w", r.By, key, err)
		}
		if !f.Summary.Verdict.OK() {
			each[i].Warnings = append(each[i].Warnings, "its fit failed its checks")
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return r.merge(t.Len(), groups, each), nil
}

// divide groups the rows under the folder's keys, where they have them.
func (r Router) divide(t *table.Table) ([]table.Group, error) {
	column, err := t.Column(r.By)
	if err != nil {
		return nil, err
	}
	if r.Reading != nil {
		column = column.ReadLike(*r.Reading)
	}
	known := slices.Sorted(maps.Keys(r.Fingerprints))
	index, unseen := column.Match(known, r.Exact)
	keys := slices.Concat([]string{""}, known, unseen) // a missing cell is at −1
	groups := make([]table.Group, len(keys))
	for row, k := range index {
		groups[k+1] = table.Group{Key: keys[k+1], Rows: append(groups[k+1].Rows, row)}
	}
	return slices.DeleteFunc(groups, func(g table.Group) bool { return g.Rows == nil }), nil
}

// merge puts the groups' predictions in the order of the rows. Their classes and
// extra columns may differ.
func (r Router) merge(n int, groups []table.Group, each []*fit.Prediction) *fit.Prediction {
	const maxWarnings = 10
	all, nan := &fit.Prediction{}, math.NaN()
	var extras []string
	numbers, texts, kinds := map[string][]float64{}, map[string][]string{}, map[string]table.Kind{}
	for i, p := range each {
		rows := groups[i].Rows
		all.Label, all.Value = place(all.Label, p.Label, rows, n, ""), place(all.Value, p.Value, rows, n, nan)
		all.SD, all.Q5, all.Q95 = place(all.SD, p.SD, rows, n, nan), place(all.Q5, p.Q5, rows, n, nan), place(all.Q95, p.Q95, rows, n, nan)
		all.Q50 = place(all.Q50, p.Q50, rows, n, nan)
		for _, row := range p.Averaged {
			all.Averaged = append(all.Averaged, rows[row])
		}
		places := make([]int, len(p.Classes))
		for c, class := range p.Classes {
			if !slices.Contains(all.Classes, class) {
				all.Classes, all.Probabilities = append(all.Classes, class), append(all.Probabilities, nil)
			}
			k := slices.Index(all.Classes, class)
			all.Probabilities[k], places[c] = place(all.Probabilities[k], p.Probabilities[c], rows, n, nan), k
		}
		for k, replicate := range p.Replicates {
			if k == len(all.Replicates) {
				all.Replicates = append(all.Replicates, nil)
			}
			for j, class := range replicate {
				if class >= 0 && int(class) < len(places) {
					replicate[j] = float64(places[int(class)])
				}
			}
			all.Replicates[k] = place(all.Replicates[k], replicate, rows, n, nan)
		}
		for _, c := range p.Extra {
			name := c.Name()
			if !slices.Contains(extras, name) {
				extras, kinds[name] = append(extras, name), c.Kind()
			}
			values, _ := c.Numbers()
			labels := make([]string, c.Len())
			for j := 0; values == nil && j < len(labels); j++ {
				labels[j] = c.Label(j)
			}
			numbers[name], texts[name] = place(numbers[name], values, rows, n, nan), place(texts[name], labels, rows, n, "")
		}
		for _, w := range p.Warnings {
			all.Warnings = append(all.Warnings, fmt.Sprintf("%s = %q: %s", r.By, groups[i].Key, w))
		}
	}
	for _, name := range extras {
		if numbers[name] != nil {
			all.Extra = append(all.Extra, table.Values(name, kinds[name], numbers[name]))
		} else {
			all.Extra = append(all.Extra, table.Strings(name, texts[name]))
		}
	}
	if more := len(all.Warnings) - maxWarnings; more > 0 {
		all.Warnings = append(all.Warnings[:maxWarnings], fmt.Sprintf("and %d more like these", more))
	}
	if all.Label != nil && all.Value != nil { // some groups took the response as classes, and some as numbers
		all.Extra, all.Label = append(all.Extra, table.Strings("class", all.Label)), nil
	}
	return all
}

// place copies values to some rows of a column, which it makes on first use.
func place[T any](column, values []T, rows []int, n int, blank T) []T {
	if column == nil && values != nil {
		column = slices.Repeat([]T{blank}, n)
	}
	for i, x := range values {
		column[rows[i]] = x
	}
	return column
}
