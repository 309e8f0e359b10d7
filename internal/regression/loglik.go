package regression

import (
	"context"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/base/parallel"
	"github.com/occam-bayes/occam/table"
)

// LogLik returns the weighted log likelihood of each fitted row of t in turn, under each draw.
func (p Predictor) LogLik(ctx context.Context, t *table.Table) ([]float64, error) {
	d, err := p.Coding.Design(t, formula.Use{Response: true})
	if err != nil {
		return nil, err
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
	values := make([]float64, len(d.Rows)*p.draws)
	return values, parallel.For(ctx, len(d.Rows), 0, func() func(int) error {
		c := m.newScorer(followed)
		return func(i int) error {
			weight := 1.0
			if d.Weights != nil {
				weight = d.Weights[i]
			}
			c.move(i)
			c.logLik(values[i*p.draws:][:p.draws], 0, i, weight)
			return nil
		}
	})
}
