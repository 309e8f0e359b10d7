// Package crossval scores a model of any kind on rows that its fit has not seen.
package crossval

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/classical/design"
	"github.com/occam-bayes/occam/internal/ml/partition"
	"github.com/occam-bayes/occam/table"
)

// Settings is occam.Folds. A Count of 0 means 5.
type Settings struct {
	Count       int
	Stratify    *bool
	Group, Time string
	Ordered     bool
}

// maxCells bounds folds × rows, as each fold lists all the rows.
const maxCells = 200_000_000

// A Plan is a table divided into folds.
type Plan struct {
	table  *table.Table // only the rows that the formula can use
	folds  []partition.Fold
	scheme string
	notes  []string

	weights []float64
	whole   bool // as [scoredWhole] says

	// The response as classes, whether or not the model takes it so.
	classes []string
	labels  []int
}

// New divides the rows of t that the formula can use, and gives some weight.
func New(t *table.Table, f *formula.Formula, s Settings, seed uint64) (*Plan, error) {
	_, d, err := f.Learn(f.WithoutGaps(t))
	if err != nil {
		return nil, err
	}
	s.Count = cmp.Or(s.Count, 5)
	rows := design.Counting(d)
	p, n := &Plan{table: t.Subset(rows), notes: d.Notes}, len(rows)
	if n < len(d.Rows) {
		if _, d, err = f.Learn(f.WithoutGaps(p.table)); err != nil {
			return nil, err
		}
	}
	p.weights, p.whole = d.Weights, scoredWhole(f)
	if s.Count < 2 || s.Count > n || s.Count*n > maxCells {
		return nil, fmt.Errorf("--folds %d: with %d rows, give from 2 to %d", s.Count, n, min(n, maxCells/n))
	}
	var response formula.Response
	if f.HasResponse() {
		response = d.Responses[0]
		p.classes, p.labels = response.Classes()
	}
	if err := p.deal(s, response, seed); err != nil {
		return nil, err
	}
	if len(p.folds) < s.Count {
		return nil, fmt.Errorf("%s has too few distinct values for %d folds; it allows %d", cmp.Or(s.Group, s.Time, "the table"), s.Count, len(p.folds))
	}
	return p, nil
}

// Len is the number of folds.
func (p *Plan) Len() int { return len(p.folds) }

func (p *Plan) deal(s Settings, response formula.Response, seed uint64) error {
	stratify := s.Stratify != nil && *s.Stratify
	chosen := slices.DeleteFunc([]bool{stratify, s.Group != "", s.Time != "", s.Ordered}, func(given bool) bool { return !given })
	n, rng := p.table.Len(), seeded.Rand(seed, 0xf01d)
	switch {
	case len(chosen) > 1:
		return errors.New("give only one of --stratify, --group, --time and --ordered")
	case stratify && p.labels == nil:
		return errors.New("--stratify needs a response")
	case s.Group != "":
		column, err := p.complete(s.Group)
		if err != nil {
			return err
		}
		_, codes := column.Levels()
		groups := make([]int, n)
		for i, code := range codes {
			groups[i] = int(code)
		}
		p.folds, p.scheme = partition.GroupedFolds(groups, s.Count, rng), "grouped by "+s.Group
	case s.Time != "":
		column, err := p.complete(s.Time)
		if err != nil {
			return err
		}
		times, err := column.Numbers()
		if err != nil {
			return fmt.Errorf("--time needs numbers or dates: %w", err)
		}
		p.folds, p.scheme = partition.OrderedFolds(times, s.Count), "in order of "+s.Time
	case s.Ordered:
		times := make([]float64, n)
		for i := range times {
			times[i] = float64(i)
		}
		p.folds, p.scheme = partition.OrderedFolds(times, s.Count), "in order of the rows"
	case stratify || s.Stratify == nil && (response.Levels != nil || len(p.classes) == 2):
		p.folds, p.scheme = partition.StratifiedFolds(p.labels, s.Count, rng), "stratified"
	default:
		p.folds, p.scheme = partition.Folds(n, s.Count, rng), "at random"
	}
	return nil
}

// complete returns a column that has no missing cell.
func (p *Plan) complete(name string) (*table.Column, error) {
	c, err := p.table.Column(name)
	for i := 0; err == nil && i < c.Len(); i++ {
		if c.Missing(i) {
			return nil, fmt.Errorf("%s is missing at %s, so that row has no fold; fill it in or remove the row", name, p.table.Where(i))
		}
	}
	return c, err
}
