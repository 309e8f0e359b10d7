package occam

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/estimate"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/memory"
	"github.com/occam-bayes/occam/internal/bayes"
	"github.com/occam-bayes/occam/internal/infer/sampling"
	"github.com/occam-bayes/occam/mcmc"
	"github.com/occam-bayes/occam/posterior"
)

// Sampling holds the settings that Stan and formula models share.
type Sampling bayes.Sampling

// draw returns a fit that has the job's draws and their verdict.
func (s Sampling) draw(ctx context.Context, m method, job bayesian, spec Spec) (*fit.Fit, error) {
	// The sampler is guided by the verdict that the user will see, and its last
	// summary serves the fit.
	var (
		shown     *posterior.Draws
		summaries []posterior.Summary
	)
	summarize := func(d *posterior.Draws) (err error) {
		if shown = d; job.present != nil {
			if shown, err = job.present(d); err != nil {
				return err
			}
		}
		summaries, err = shown.Summarize(ctx, spec.Threads)
		return err
	}
	if job.present != nil { // which copies the variables
		if err := sampling.AffordDraws(s.chains(), cmp.Or(s.Draws, 1000), job.model.Dim()+2*job.model.NumVariables(), 1); err != nil {
			return nil, err
		}
	}
	settings := s.settings(m, job, spec)
	settings.Judge = func(d *posterior.Draws) (posterior.Verdict, error) {
		if err := summarize(d); err != nil {
			return posterior.Verdict{}, err
		}
		return shown.Diagnose(summaries), nil
	}
	draws, err := mcmc.Sample(ctx, job.model, settings)
	if err == nil && shown == nil {
		err = summarize(draws)
	}
	if err != nil {
		return nil, err
	}
	shown.Run = draws.Run
	return fit.FromSummaries(shown, summaries), nil
}

func (s Sampling) settings(m method, job bayesian, spec Spec) mcmc.Settings {
	settings := mcmc.Settings{
		Sampler: m.sampler, Chains: s.Chains, Draws: s.Draws, Thin: s.Thin, Init: job.init,
		Seed: spec.Seed, Threads: spec.Threads, Progress: spec.progress("sampling"),
	}
	if s.Warmup != nil {
		if settings.Warmup = *s.Warmup; settings.Warmup == 0 {
			settings.Warmup = mcmc.NoWarmup
		}
	}
	return settings
}

func (s Sampling) chains() int { return max(1, cmp.Or(s.Chains, 4)) }

// estimate returns a fit that has a point estimate and no draws.
func (s Sampling) estimate(ctx context.Context, m method, job bayesian, spec Spec) (*fit.Fit, error) {
	n := job.model.NumVariables()
	if err := memory.Afford(sampling.VariableCost*float64(n), fmt.Sprintf("estimating %d variables", n), "store fewer transformed parameters and generated quantities"); err != nil {
		return nil, err
	}
	settings := estimate.Settings{Optimizer: m.optimizer, Seed: spec.Seed}
	if len(job.init) > 0 {
		settings.Init = job.init[0]
	}
	find, objective, what := estimate.MAP, "log_posterior", "the posterior mode"
	if m.name == MLE {
		find, objective, what = estimate.MLE, "log_likelihood", "the maximum of the likelihood"
	}
	var target density.Target = job.model
	if job.generated != nil && job.generated.HasEffects() {
		marginal, err := job.generated.Marginal(ctx, m.name != MLE, settings.Init)
		if err != nil {
			return nil, err
		}
		target, settings.Init, what = marginal, make([]float64, marginal.Dim()), what+", with the group effects and smooths integrated out"
	}
	p, err := find(ctx, target, settings)
	if err == nil && job.present != nil {
		p, err = p.Derive(job.present)
	}
	if err != nil {
		return nil, err
	}
	f := &fit.Fit{Source: job.model.Program().Source(), Data: job.data}
	summary := &f.Summary
	summary.Metrics = map[string]fit.Number{objective: fit.Number(p.Objective), "objective": fit.Number(-p.Objective)}
	for i, v := range p.Variables {
		parameter := fit.PointParameter(v.Name, p.Values[i], p.SE[i])
		if parameter.Role = v.Role; math.IsInf(parameter.SE, 0) {
			parameter.SE = math.NaN()
		}
		summary.Parameters = append(summary.Parameters, parameter)
	}
	for _, problem := range p.Problems {
		summary.Fail(problem)
	}
	summary.Notes = append([]string{"the estimates are " + what + ", found by --sampler " + string(m.name)}, p.Notes...)
	summary.Warnings = append(summary.Warnings, job.model.Notes()...)
	return f, nil
}
