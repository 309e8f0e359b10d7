package bayes

import (
	"cmp"
	"context"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/bayes/labels"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/internal/infer/sampling"
	"github.com/occam-bayes/occam/mcmc"
	"github.com/occam-bayes/occam/posterior"
	"github.com/occam-bayes/occam/stan"
)

// draw returns a fit that has the problem's draws and their verdict.
func (s Sampling) draw(ctx context.Context, m Method, p Problem, run fitting.Run) (*fit.Fit, error) {
	// The sampler is guided by the verdict that the user will see, and its last
	// summary serves the fit.
	var (
		shown     *posterior.Draws
		summaries []posterior.Summary
	)
	summarize := func(d *posterior.Draws) (err error) {
		if shown = d; p.Generated != nil {
			if shown, err = p.Generated.Present(d); err != nil {
				return err
			}
		}
		summaries, err = shown.Summarize(ctx, run.Threads)
		return err
	}
	if p.Generated != nil && p.Direct == nil { // which copies the variables
		if err := sampling.AffordDraws(Chains(s), cmp.Or(s.Draws, 1000), p.Model.Dim()+2*p.Model.NumVariables(), 1); err != nil {
			return nil, err
		}
	}
	settings := s.settings(m, p, run)
	settings.Judge = func(d *posterior.Draws) (posterior.Verdict, error) {
		if err := summarize(d); err != nil {
			return posterior.Verdict{}, err
		}
		return shown.Diagnose(summaries), nil
	}
	draws, err := p.sample(ctx, m, settings)
	if err == nil && shown == nil {
		err = summarize(draws)
	}
	if err != nil {
		return nil, err
	}
	shown.Run = draws.Run
	return fit.FromSummaries(shown, summaries), nil
}

// sample draws from the posterior. NUTS moves the like parts of a mixture without their order.
func (p Problem) sample(ctx context.Context, m Method, s mcmc.Settings) (*posterior.Draws, error) {
	var free *labels.Unsorted
	if g, ok := p.Generated.(interface {
		Unsorted(*stan.Model) *labels.Unsorted
	}); ok && m.Name == fallback && p.Direct == nil {
		free = g.Unsorted(p.Model)
	}
	if free == nil || !free.Smooth(s.Init[0]) {
		return mcmc.Sample(ctx, p.Target(), s)
	}
	s.Init = nil
	for _, x := range p.Init {
		s.Init = append(s.Init, free.From(x))
	}
	d, err := mcmc.Sample(ctx, free, s)
	if err == nil {
		free.Restore(d)
	}
	return d, err
}

func (s Sampling) settings(m Method, p Problem, run fitting.Run) mcmc.Settings {
	settings := mcmc.Settings{
		Sampler: m.sampler, Chains: s.Chains, Draws: s.Draws, Thin: s.Thin, Init: p.Init,
		Seed: run.Seed, Threads: run.Threads, Progress: run.Stage("sampling"),
	}
	if s.Warmup != nil {
		if settings.Warmup = *s.Warmup; settings.Warmup == 0 {
			settings.Warmup = mcmc.NoWarmup
		}
	}
	return settings
}
