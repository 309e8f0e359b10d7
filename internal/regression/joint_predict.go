package regression

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/regression/term"
	"github.com/occam-bayes/occam/table"
)

// jointState is the [state] of several responses.
type jointState struct {
	Responses []responseState `json:"responses"`
	Rescor    bool            `json:"rescor,omitempty"`
}

type responseState struct {
	state
	Variables int   `json:"variables"` // the next so many of the fit's are its own
	Gaps      *gaps `json:"gaps,omitempty"`
}

// Several predicts each of several responses. Its prediction has only extra columns:
// those of one response, with its name after them, as in prediction_u.
type Several struct {
	Responses []Predictor
	gaps      []*gaps
	all       term.Draws // of the joint's variables
	rescor    bool
}

func reviveSeveral(f *fit.Fit, values []float64, draws int) (s Several, err error) {
	var saved jointState
	if err := json.Unmarshal(f.State, &saved); err != nil {
		return s, err
	}
	s.all, s.rescor = term.Draws{Len: draws, Values: values}, saved.Rescor
	for _, r := range saved.Responses {
		if r.Coding == nil || r.Variables < 1 || draws < 1 || r.Variables > len(values)/draws ||
			r.Gaps != nil && (r.Gaps.First < 0 || r.Gaps.First > len(s.all.Values)/draws-len(r.Gaps.Places)) {
			return s, term.ErrShape
		}
		p, err := newPosterior(r.Layout, values[:r.Variables*draws], draws)
		if err != nil {
			return s, err
		}
		s.Responses, s.gaps, values = append(s.Responses, Predictor{Posterior: p, Coding: r.Coding, ends: f.Arrays[p.name(endsArray)].Values}), append(s.gaps, r.Gaps), values[r.Variables*draws:]
	}
	if k := len(s.Responses); s.rescor && (len(values) < k*(k-1)/2*draws || slices.ContainsFunc(s.Responses, func(p Predictor) bool { return !p.family.Elliptical() })) {
		return s, term.ErrShape
	}
	return s, nil
}

// filled returns the gaps that t has in each imputed column, and t with stand-ins in them.
func (s Several) filled(t *table.Table) (all []*gaps, _ *table.Table, err error) {
	all = make([]*gaps, len(s.gaps))
	for k, g := range s.gaps {
		if g == nil {
			continue
		}
		x := slices.Repeat([]float64{math.NaN()}, t.Len())
		if c, absent := t.Column(g.Column); absent == nil && slices.ContainsFunc(subset.Sequence(c.Len()), func(i int) bool { return !c.Missing(i) }) {
			x, err = c.Numbers()
		}
		if err == nil {
			all[k], t, err = g.filled(t, x)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	return all, t, nil
}

// Predict implements [fit.Predictor]. Where an imputed column is missing, or absent, its
// values are drawn from its own model, unless the table is the fitted one, whose values the fit has.
func (s Several) Predict(ctx context.Context, t *table.Table, settings fit.PredictSettings) (*fit.Prediction, error) {
	settings.Replicates = 0 // they would lack the responses' correlation
	all, t, err := s.filled(t)
	if err != nil {
		return nil, err
	}
	out := &fit.Prediction{}
	for k, p := range s.Responses {
		own := settings
		own.Seed += uint64(k)
		if p.impute, err = s.imputer(t, all, k, own, len(all)); err != nil {
			return nil, err
		}
		one, err := p.Predict(ctx, t, own)
		if err != nil {
			return nil, err
		}
		columns, err := one.Table()
		if err != nil {
			return nil, err
		}
		for _, c := range columns.Columns() {
			base, index, indexed := strings.Cut(c.Name(), "[")
			if base = p.name(base); indexed {
				base += "[" + index
			}
			out.Extra = append(out.Extra, renamed(c, base))
		}
		out.Warnings, out.Averaged = appendNew(out.Warnings, one.Warnings...), append(out.Averaged, one.Averaged...)
	}
	return out, nil
}

func renamed(c *table.Column, name string) *table.Column {
	if c.Kind() == table.Number {
		x, _ := c.Numbers()
		return table.Numbers(name, x)
	}
	labels := make([]string, c.Len())
	for i := range labels {
		labels[i] = c.Label(i)
	}
	return table.Strings(name, labels)
}

func appendNew(texts []string, more ...string) []string {
	for _, text := range more {
		if !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
	}
	return texts
}

// imputer returns what makes a cursor of the k-th response draw the imputed columns
// that it reads, through no more than depth others.
func (s Several) imputer(t *table.Table, all []*gaps, k int, settings fit.PredictSettings, depth int) (func(*cursor), error) {
	use := formula.Use{NoGroups: settings.Population, NoTrials: true, AverageUnseen: settings.EveryRow}
	none, err := s.Responses[k].Coding.Design(t.Subset([]int{}), use)
	if err != nil {
		return func(*cursor) {}, nil //nolint:nilerr // its prediction says what it lacks
	}
	makers := make([]func() truth, len(all))
	for _, column := range imputedIn(none) {
		at := gapsOf(all, column)
		if at < 0 || depth == 0 {
			return nil, fmt.Errorf("%w: %w", fit.ErrDamaged, term.ErrShape)
		}
		p := s.Responses[at]
		d, err := p.Coding.Design(t, use)
		if err != nil {
			return nil, err
		}
		inner, err := s.imputer(t, all, at, settings, depth-1)
		if _, unbound := p.bind(d, 0); cmp.Or(err, unbound) != nil {
			return nil, cmp.Or(err, unbound)
		}
		seed := settings.Seed + uint64(at+1)<<32
		makers[at] = func() truth {
			c, x := p.newCursor(d, seed), make([]float64, p.draws)
			inner(c)
			return func(row int) []float64 {
				i, coded := slices.BinarySearch(d.Rows, row)
				if place, imputed := slices.BinarySearch(all[at].Places, row); imputed && all[at].fitted {
					return s.all.Column(all[at].First + place)
				} else if !all[at].missing[row] {
					return nil
				} else if !coded {
					return slices.Repeat([]float64{math.NaN()}, len(x))
				}
				if c.move(i); p.draws > 1 {
					c.family.Draw(x, &c.rows, seeded.Rand(seed, noiseStream))
				} else {
					c.family.Means(x, &c.rows)
				}
				return x
			}
		}
	}
	return func(c *cursor) {
		truths := make([]truth, len(all))
		for at, maker := range makers {
			if maker != nil {
				truths[at] = maker()
			}
		}
		c.impute(all, truths)
	}, nil
}
