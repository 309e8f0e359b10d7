package bayes

import (
	"context"
	"errors"
	"fmt"

	"github.com/occam-bayes/occam/internal/bayes/peaks"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/internal/infer/sampling"
	"github.com/occam-bayes/occam/internal/stan/anatomy"
	"github.com/occam-bayes/occam/internal/stan/compiled"
	"github.com/occam-bayes/occam/posterior"
)

// search looks for mass that the draws missed, which fails the fit. It then
// reports so and puts the integral over all modes in whole, or else it is an error.
func (a *assessment) search(ctx context.Context, prior *anatomy.Prior, parts *anatomy.Anatomy, whole *posterior.Evidence) (missed bool, err error) {
	d := a.fit.Draws
	s := peaks.Search{Settings: a.evidenceSettings(), Prior: prior.Target, Brief: a.Generated != nil && !a.Rugged || a.method.Approximate()}
	if a.Generated == nil {
		bound := (*compiled.Model)(a.Model).Bound()
		for _, v := range bound.Variables {
			s.Blocks = append(s.Blocks, v.End-v.First)
		}
		for _, f := range parts.Funnels() {
			if a.method.Approximate() { // whose draws are not meant to be the posterior's
				break
			}
			share, err := peaks.Neck(ctx, a.Model, d, f.Coordinate, f.Slide)
			switch {
			case err != nil:
				return false, err
			case share > 0 && a.mayMove && a.method.Name != fallback:
				a.move = &move{a.fit.Draws.Point(0), true, "missed the neck of the funnel that " + f.Name + " makes"}
				return true, errMissed
			case share > 0:
				a.fit.Summary.Fail(fmt.Sprintf("the draws lack about %.0f%% of the posterior, in the neck of the funnel that %s makes; "+
					"write what it scales in non-centred form, as location + scale * z with z ~ std_normal()", 100*share/(1+share), f.Name))
				return true, errMissed
			}
		}
	}
	m, err := s.Run(ctx, a.Target(), d, *whole)
	if a.searched = true; m.Missed == nil || err != nil {
		if m.Total != nil && whole.Error > roughError { // one normal fits several modes badly
			*whole = *m.Total
		}
		return false, err
	}
	if a.heed(m); a.move != nil || m.Total == nil {
		return true, errMissed
	}
	*whole = *m.Total
	fitting.Note(a.fit, "the evidence is that of all the modes, and not only of the one that the draws are from")
	return true, nil
}

// searchPooled looks for missed mass where the evidence has not. Chains that
// warm-up moved together agree even in a lesser mode, so R-hat cannot show it.
func (a *assessment) searchPooled(ctx context.Context) error {
	if _, err := unmixed(&a.fit.Summary); a.searched || err != nil {
		return nil //nolint:nilerr // the verdict has already failed such draws
	}
	m, _, err := peaks.Survey(ctx, a.Target(), a.fit.Draws, a.evidenceSettings())
	if err == nil && m.Missed != nil {
		a.heed(m)
	}
	return err
}

// heed plans a move to the mass that the draws missed, or else fails the fit.
func (a *assessment) heed(m peaks.Finding) {
	if m.Dominant && a.mayMove {
		chainless := !a.method.takes("warmup") && !a.method.Approximate()
		a.move = &move{m.Missed, chainless, "settled in a mode with under 1% of the posterior, as when the prior conflicts with the data"}
		return
	}
	cure := "use --sampler tempering or, if the modes differ only in their labels, order the components"
	if a.Generated != nil {
		cure = "the prior may conflict with the data: widen it, or use --sampler tempering"
	}
	a.fit.Summary.Fail(fmt.Sprintf("the chains agree, but lack about %.0f%% of the posterior, which has another mode at %s; %s",
		100*m.Share, sampling.Describe(a.Target(), m.Missed), cure))
}

var errMissed = errors.New("the draws lack part of the posterior")

// A move is a fresh start for a fit whose draws are not of the posterior.
type move struct {
	from   []float64
	byNUTS bool   // the method that was chosen would fail again
	why    string // what that method did
}

// startAgain makes the assessment's move.
func (a *assessment) startAgain(ctx context.Context) (*assessment, error) {
	s, m, p := a.Sampling, a.method, a.Problem
	if p.Init = [][]float64{a.move.from}; a.move.byNUTS {
		s = Sampling{Chains: s.Chains, Draws: s.Draws, NoLOO: s.NoLOO, Evidence: s.Evidence, BIC: s.BIC, Refit: s.Refit}
		m = nuts(s)
	}
	again, err := s.assess(ctx, m, p, a.run, false)
	if err == nil {
		fitting.Note(again.fit, "the first run, by %s, %s; these draws are from a second, by %s", a.method.Name, a.move.why, m.Name)
	}
	return again, err
}
