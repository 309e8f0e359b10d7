package regression

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/evidence"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/bayes/mend"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/regression/code"
	"github.com/occam-bayes/occam/internal/regression/family"
	"github.com/occam-bayes/occam/internal/regression/term"
	"github.com/occam-bayes/occam/mcmc"
	"github.com/occam-bayes/occam/stan"
)

// checkSpecials refuses special terms where they would not mean what they say.
func (m *Model) checkSpecials() error {
	var measured []string
	for k := range m.Parts {
		part := &m.Parts[k]
		if err := part.CheckSeries(part.Of(m.design), k == 0); err != nil {
			return err
		}
		m.Notes = append(m.Notes, part.Slow()...)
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

// writeTrueValues declares those of me(), which a plain normal response guides.
func (m *Model) writeTrueValues(p *code.Program) {
	for k := range m.sums {
		var y []float64
		if m.family.Normal && m.family.Outcome == family.Continuous && m.link == family.Identity && len(m.sums) == 1 && m.plain() && m.design.Offset == nil && !m.unguided {
			y = m.y
		}
		m.sums[k].WriteTrueValues(p, y)
	}
}

// plain reports whether nothing stands beside the response.
func (m *Model) plain() bool {
	return reflect.DeepEqual(m.design.Left, formula.Left{Responses: m.design.Responses})
}

// PriorMass returns the log integral of the prior, which is the evidence of any measurements under me().
// Without it, a fit's evidence could not be compared with that of a model which takes them as given.
func (g generated) PriorMass(ctx context.Context, s evidence.Settings) (float64, error) {
	if !g.Conditioned() {
		return 0, nil
	}
	p, start := code.New(nil), term.Start{Values: stan.Values{}, Share: 1, Rand: seeded.Rand(s.Seed, 0x3e)}
	for k := range g.sums {
		g.sums[k].WriteMeasurements(p, start)
	}
	model, err := stan.Compile(ctx, p.Source("Measurements"), p.Values)
	if err != nil {
		return 0, err
	}
	x := make([]float64, model.Dim())
	if err := model.Unconstrain(x, start.Values); err != nil {
		return 0, err
	} else if len(x) == 0 {
		return model.NewEvaluator().LogDensity(x)
	}
	d, err := mcmc.Sample(ctx, model, mcmc.Settings{Chains: 2, Draws: 1500, Thin: 1, Init: [][]float64{x, x}, Seed: s.Seed + 1, Threads: s.Threads})
	if err != nil {
		return 0, err
	}
	mass, err := evidence.Bridge(ctx, model, d, s)
	if err == nil && !(mass.Error < 0.05) {
		err = errors.New("that of the measurements under me() could not be found")
	}
	return mass.Log, err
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
			if e.Measure != nil {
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
