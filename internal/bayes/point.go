package bayes

import (
	"context"
	"fmt"
	"math"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/estimate"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/memory"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/internal/infer/sampling"
)

// findPoint returns a fit that has a point estimate and no draws.
func findPoint(ctx context.Context, m Method, p Problem, run fitting.Run) (*fit.Fit, error) {
	n := p.Model.NumVariables()
	if err := memory.Afford(sampling.VariableCost*float64(n), fmt.Sprintf("estimating %d variables", n), "store fewer transformed parameters and generated quantities"); err != nil {
		return nil, err
	}
	settings := estimate.Settings{Optimizer: m.optimizer, Seed: run.Seed}
	if len(p.Init) > 0 {
		settings.Init = p.Init[0]
	}
	find, objective, what := estimate.MAP, "log_posterior", "the posterior mode"
	if m.IgnoresPrior {
		find, objective, what = estimate.MLE, "log_likelihood", "the maximum of the likelihood"
	}
	var target density.Target = p.Model
	if p.Generated != nil && p.Generated.HasEffects() {
		marginal, err := p.Generated.Marginal(ctx, !m.IgnoresPrior, settings.Init)
		if err != nil {
			return nil, err
		}
		target, settings.Init, what = marginal, make([]float64, marginal.Dim()), what+", with the group effects and smooths integrated out"
	}
	found, err := find(ctx, target, settings)
	if err == nil && p.Generated != nil {
		found, err = found.Derive(p.Generated.Present)
	}
	if err != nil {
		return nil, err
	}
	f := &fit.Fit{Source: p.Model.Program().Source(), Data: p.Data}
	summary := &f.Summary
	summary.Metrics = map[string]fit.Number{objective: fit.Number(found.Objective), "objective": fit.Number(-found.Objective)}
	for i, v := range found.Variables {
		parameter := fit.PointParameter(v.Name, found.Values[i], found.SE[i])
		if parameter.Role = v.Role; math.IsInf(parameter.SE, 0) {
			parameter.SE = math.NaN()
		}
		summary.Parameters = append(summary.Parameters, parameter)
	}
	for _, problem := range found.Problems {
		summary.Fail(problem)
	}
	summary.Notes = append([]string{"the estimates are " + what + ", found by --sampler " + string(m.Name)}, found.Notes...)
	summary.Warnings = append(summary.Warnings, p.Model.Notes()...)
	return f, nil
}
