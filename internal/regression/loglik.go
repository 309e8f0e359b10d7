package regression

import (
	"context"
	"math"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/base/parallel"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/posterior"
	"github.com/occam-bayes/occam/table"
)

// LogLik returns the weighted log likelihood of each fitted row of t in turn, under each of the fit's draws.
func (p Predictor) LogLik(ctx context.Context, d *posterior.Draws, t *table.Table) ([]float64, error) {
	return Several{Responses: []Predictor{p}, gaps: make([]*gaps, 1)}.LogLik(ctx, d, t)
}

// LogLik is [Predictor.LogLik] for all the responses that a row has, given each draw's imputed values.
func (s Several) LogLik(ctx context.Context, d *posterior.Draws, t *table.Table) ([]float64, error) {
	t, err := s.Fill(d, t)
	if err != nil {
		return nil, err
	}
	var makers []func() *scorer
	var marks [][]float64
	variables, n := 0, s.Responses[0].draws
	for k, p := range s.Responses {
		maker, err := p.fittedScorers(t)
		if err != nil {
			return nil, err
		}
		makers, marks, variables = append(makers, maker), append(marks, s.gaps[k].marks(t)), variables+len(p.walk(math.MaxInt))
	}
	var coupled *coupling
	if s.rescor {
		coupled = newCoupling(subset.Sequence(len(makers)), s.all, variables)
	}
	values := make([]float64, t.Len()*n)
	return values, parallel.For(ctx, t.Len(), 0, func() func(int) error {
		scorers, each := make([]*scorer, len(makers)), make(draws, n)
		for k, maker := range makers {
			scorers[k] = maker()
			s.filler(d)(scorers[k].cursor, t, subset.Sequence(n))
		}
		return func(i int) error {
			sum, missing := values[i*n:][:n], func(k int) bool { return marks[k] != nil && marks[k][i] != 0 }
			if coupled != nil {
				coupled.observed(sum, scorers, i, missing)
				simd.Affine(sum, weightOf(scorers[0].design, i), sum, 0)
				return nil
			}
			for k, c := range scorers {
				if !missing(k) {
					c.move(i)
					c.logLik(each, 0, i, weightOf(c.design, i))
					simd.Axpy(sum, 1, each)
				}
			}
			return nil
		}
	})
}

func weightOf(d *formula.Design, row int) float64 {
	if d.Weights == nil {
		return 1
	}
	return d.Weights[row]
}

// fittedScorers returns what makes a scorer of the fitted rows.
func (p Predictor) fittedScorers(t *table.Table) (func() *scorer, error) {
	d, err := p.Coding.Design(t, formula.Use{Response: true})
	if err != nil {
		return nil, err
	} else if len(d.Rows) < t.Len() {
		return nil, fitting.ErrOtherData
	}
	for _, predictor := range append([]formula.Predictor{d.Predictor}, d.Others...) {
		for k := range predictor.Specials {
			predictor.Specials[k].Fitted = true // so that a row has its own latent values
		}
	}
	m := &Model{design: d}
	if err := m.readResponse(t, settings{Family: p.Family, Link: p.Link}); err != nil {
		return nil, err
	}
	if _, err := p.bind(d, 0); err != nil {
		return nil, fit.ErrDamaged
	}
	m.Layout = p.Layout
	followed, _ := m.followFitted(p.Posterior)
	return func() *scorer { return m.newScorer(followed) }, nil
}
