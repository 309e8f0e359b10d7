package bayes

import (
	"cmp"
	"context"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/internal/infer/sampling"
	"github.com/occam-bayes/occam/mcmc"
	"github.com/occam-bayes/occam/posterior"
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
	draws, err := mcmc.Sample(ctx, p.Target(), settings)
	if err == nil && shown == nil {
		err = summarize(draws)
	}
	if err != nil {
		return nil, err
	}
	shown.Run = draws.Run
	return fit.FromSummaries(shown, summaries), nil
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
