package regression

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/bayes/mend"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/regression/code"
	"github.com/occam-bayes/occam/internal/regression/term"
)

// checkSpecials refuses special terms where they would not mean what they say.
func (m *Model) checkSpecials() error {
	var measured []string
	for k := range m.Parts {
		part := &m.Parts[k]
		if err := part.CheckSeries(part.Of(m.design), k == 0); err != nil {
			return err
		}
		for _, name := range part.Measured() {
			if slices.Contains(measured, name) {
				return fmt.Errorf("me(%s) has one true value in a row, so it can enter only one linear predictor: not a second formula too, nor each class of a categorical response", name)
			}
			measured = append(measured, name)
		}
	}
	return errors.Join(m.layOutSpecifics(), m.checkSeries())
}

// Conditioned reports whether the prior holds the density of some measured predictors, and so is not normalised.
func (l *Layout) Conditioned() bool {
	return slices.ContainsFunc(l.Parts, func(p term.Part) bool { return p.Measured() != nil })
}

// HasEffects counts the true values of measured predictors as effects.
func (g generated) HasEffects() bool {
	return g.Model.HasEffects() || g.Conditioned() || g.checkIntegrable() != nil
}

// Marginal refuses the effects that [Model.Marginal] cannot integrate out.
func (g generated) Marginal(ctx context.Context, priors bool, start []float64) (density.Target, error) {
	m := g.Model
	if err := m.checkIntegrable(); err != nil {
		return nil, err
	}
	var names []string
	for k := range m.Parts {
		for _, e := range m.sums[k].Effects() {
			if e.Measure != nil && e.Index != nil {
				names = append(names, e.Label)
			}
		}
		for _, name := range m.Parts[k].Measured() {
			names = append(names, "me("+name+")")
		}
	}
	if s := m.series(); s != nil {
		names = append(names, "group effects or smooths beside "+s.Call(&m.design.Predictor).Name)
	}
	if names != nil {
		return nil, fmt.Errorf("a point estimate cannot integrate out %s; use the default sampler", strings.Join(names, ", "))
	}
	return m.Marginal(ctx, priors, start)
}

// measured returns the Stan of a block whose term has a [term.Effects.Measure].
func (b *block) measured(p *code.Program, id string, g term.Guide) string {
	if g.Score == "" {
		p.Priors.Add("target += std_normal_lpdf(%s);", g.Z)
	} else if b.turn.Rows > 0 {
		g.Turn = "turn" + id
	}
	return b.members[0].Measure(p, g)
}

// latentIntegrals returns the ways to score row i with its own true values under me() integrated out.
func (r *Rows) latentIntegrals(i int) (all []mend.Integral) {
	for k := range r.posterior.Parts {
		part := &r.posterior.Parts[k]
		latent := part.Latent(r.model.design, r.posterior.seeded(0))
		if latent == nil || r.model.Curve != nil {
			continue
		}
		l := line{Rows: r, grouping: &grouping{part: k}, row: i, members: []int{i}}
		all = append(all, mend.Integral{Cost: l.integral().Cost, LogLik: func() []float64 {
			// The line moves the predictor by t standard deviations of what the true values add.
			shift, variance := latent(i)
			m, prior := l.newMember(i), parabola{slope: shift, precision: slices.Repeat([]float64{1}, len(shift))}
			simd.Sqrt(variance, variance)
			for s, sd := range variance {
				if shift[s] = -shift[s] / sd; sd == 0 {
					shift[s] = 0
				}
			}
			if m.slope = variance; l.isNormal() {
				return l.exactly(prior, []*member{m})
			}
			return l.onLattices(prior, []*member{m})
		}})
	}
	return all
}
