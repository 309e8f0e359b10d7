package bayes

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/internal/stan/anatomy"
	"github.com/occam-bayes/occam/internal/stan/compiled"
	"github.com/occam-bayes/occam/internal/stan/trace"
	"github.com/occam-bayes/occam/stan"
)

// Simulator returns the maker of n data sets, from parameters that the prior gave.
func (m Program) Simulator(ctx context.Context, run fitting.Run, n int) (s Simulator, err error) {
	const cure = "simulate each observed variable y as y_sim in the generated quantities"
	model, _, err := m.bind(ctx, run)
	if err != nil {
		return s, err
	}
	s = Simulator{Title: "Stan program"}
	ready := func(again *compiled.Model, known map[string]float64, rng *rand.Rand, err error) (p Problem, _ Truth, _ error) {
		if err == nil {
			p.Model = (*stan.Model)(again)
			p.Init, err = m.starts(p.Model, rng.Uint64())
		}
		return p, func(name string) (float64, bool) { x, ok := known[name]; return x, ok }, err
	}
	inner := (*compiled.Model)(model)
	bound := inner.Bound()
	if len(bound.Truth()) > 0 {
		s.Note = "the program's transformed data drew the parameters and simulated the data"
		s.Next = func(ctx context.Context, _ int, rng *rand.Rand) (Problem, Truth, error) {
			again, err := inner.Program().Bind(ctx, bound.Data(), compiled.Settings{Seed: rng.Uint64()})
			if err != nil {
				return Problem{}, nil, err
			}
			return ready(again, again.Bound().Truth(), rng, nil)
		}
		return s, nil
	}
	parts, err := inner.Anatomy(ctx)
	var prior *anatomy.Prior
	if err == nil {
		prior, err = parts.Prior(true)
	}
	if err != nil {
		return s, fmt.Errorf("calibration draws from the prior, but %w; or draw each parameter theta as theta_sim in the transformed data, and the data from those", err)
	}
	draws, err := DrawPrior(ctx, prior.Target, nil, n, run.Seed)
	if err != nil {
		return s, err
	}
	observed, names, _ := parts.Observed()
	switch trial, err := bound.Simulate(ctx, draws.Point(0), seeded.Rand(run.Seed, 0)); {
	case err != nil && trial.Twins == nil && !trace.Rejects(err):
		return s, fmt.Errorf("%w\n%s", err, cure)
	case err == nil && (trial.Simulated < len(observed) || trial.Simulated == 0):
		return s, fmt.Errorf("occam cannot simulate all of %s from the model block; %s", cmp.Or(names, "the data"), cure)
	case trial.Twins != nil:
		s.Note = "the data were simulated by " + strings.Join(trial.Twins, ", ")
	default:
		s.Note = "the data were simulated from the model block, so this tests the sampler; to test the likelihood too, " + cure
	}
	variables := model.Variables()
	s.Next = func(ctx context.Context, i int, rng *rand.Rand) (Problem, Truth, error) {
		point, values, known := draws.Point(i*draws.Len()/n), make([]float64, len(variables)), map[string]float64{}
		if err := model.NewRecorder().Record(values, point, rng); err != nil {
			return Problem{}, nil, err
		}
		for j, v := range variables {
			if v.Role == density.Parameter {
				known[v.Name] = values[j]
			}
		}
		data, err := bound.Simulate(ctx, point, rng)
		if err != nil {
			return Problem{}, nil, err
		}
		again, err := inner.Program().Bind(ctx, data, compiled.Settings{Seed: run.Seed})
		return ready(again, known, rng, err)
	}
	return s, nil
}
