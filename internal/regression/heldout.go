package regression

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/regression/family"
	"github.com/occam-bayes/occam/internal/regression/term"
	"github.com/occam-bayes/occam/table"
)

// ScoreRows implements [fitting.RowScorer].
func (p Predictor) ScoreRows(ctx context.Context, t *table.Table, s fit.PredictSettings) (*fitting.RowScores, error) {
	return Several{Responses: []Predictor{p}, gaps: make([]*gaps, 1)}.ScoreRows(ctx, t, s)
}

// ScoreRows implements [fitting.RowScorer].
func (s Several) ScoreRows(ctx context.Context, t *table.Table, settings fit.PredictSettings) (*fitting.RowScores, error) {
	all, t, err := s.filled(t)
	if err != nil {
		return nil, err
	}
	settings.EveryRow = true
	out := &fitting.RowScores{Errors: map[string][]float64{}}
	var scorers []*scorer
	var earlier []term.Fitted
	variables := 0
	for k, p := range s.Responses {
		own := *p.Posterior
		own.earlier, p.Posterior = earlier, &own
		c, err := p.heldOut(t, settings)
		if err != nil {
			return nil, err
		}
		impute, err := s.imputer(t, all, k, settings, len(all))
		if err != nil {
			return nil, err
		}
		impute(c.cursor)
		scorers, earlier, variables = append(scorers, c), append(earlier, term.Fitted{Parts: p.Parts, Draws: p.seeded(0)}), variables+len(p.walk(math.MaxInt))
		for _, predictor := range append([]formula.Predictor{c.design.Predictor}, c.design.Others...) {
			out.Averaged = append(out.Averaged, predictor.Averaged...)
		}
	}
	var coupled *coupling
	if s.rescor {
		coupled = newCoupling(subset.Sequence(len(scorers)), s.all, variables)
	}
	sum, each := make(draws, scorers[0].draws), make(draws, scorers[0].draws)
	for i := 0; i < t.Len() && ctx.Err() == nil; i++ {
		clear(sum)
		missing := func(k int) bool { return all[k] != nil && all[k].missing[i] }
		for k, c := range scorers {
			c.move(i)
			if c.addErrors(out.Errors, i, missing(k), each); !missing(k) {
				c.logLik(each, 0, i, 1)
				simd.Axpy(sum, 1, each)
			}
		}
		if coupled != nil {
			coupled.observed(sum, scorers, i, missing)
		}
		out.LogDensity = append(out.LogDensity, floats.LogSumExp(sum)-math.Log(float64(len(sum))))
	}
	out.Weights = scorers[0].design.Weights
	return out, ctx.Err()
}

// heldOut returns a scorer of every row of t.
func (p Predictor) heldOut(t *table.Table, s fit.PredictSettings) (*scorer, error) {
	d, err := p.Coding.Design(t, formula.Use{Response: true, NoGroups: s.Population, AverageUnseen: true})
	if err != nil {
		return nil, err
	} else if len(d.Rows) < t.Len() {
		return nil, errors.New(d.Notes[0])
	} else if _, err := p.bind(d, 0); err != nil {
		return nil, fmt.Errorf("%w: %w", fit.ErrDamaged, err)
	}
	m := &Model{design: d}
	if p.family.Outcome.IsClass() && p.family.Wide == family.Narrow { // these rows may lack some of the classes
		labels, codes := d.Responses[0].Classes()
		for i, code := range codes {
			if m.y = append(m.y, float64(slices.Index(p.Classes, labels[code]))); m.y[i] < 0 {
				return nil, fmt.Errorf("%s is %q at %s, and no fitted row has that class; merge it with another", d.Responses[0].Name, labels[code], t.Where(i))
			}
		}
	} else if m.Layout = p.Layout; p.family.Wide != family.Narrow {
		m.Classes = nil
		err = m.readWide(t)
	} else {
		err = m.readNumbers(t)
	}
	if err != nil {
		return nil, err
	}
	followed, _ := p.follow(m.design, passage{y: m.y, ends: p.ends, seed: s.Seed, unknown: func(dst []float64, c *cursor, _ int) {
		c.family.Draw(dst, &c.rows, seeded.Rand(s.Seed, noiseStream-1))
	}})
	return &scorer{followed.newCursor(m.design, s.Seed), m.y}, nil
}

// addErrors appends those of the present row, i, to each column's. It overwrites x.
func (c *scorer) addErrors(errors map[string][]float64, i int, missing bool, x draws) {
	switch f := c.family; {
	case f.Wide != family.Narrow:
		row := wideRow(c.design, i)
		for class, name := range c.Classes {
			f.Chances(x, class, c.rows)
			errors[name] = append(errors[name], row[class]-floats.Sum(row)*stat.Mean(x, nil))
		}
	case f.Outcome.HasMean() && c.design.Censored == nil && !f.Circular:
		if f.Means(x, &c.rows); missing {
			x[0] = math.NaN()
		}
		errors[c.Response] = append(errors[c.Response], c.y[i]-stat.Mean(x, nil))
	}
}
