package occam

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/memory"
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/bayes/sbc"
	"github.com/occam-bayes/occam/internal/stan/anatomy"
	"github.com/occam-bayes/occam/internal/stan/trace"
	"github.com/occam-bayes/occam/mcmc"
	"github.com/occam-bayes/occam/posterior"
	"github.com/occam-bayes/occam/stan"
	"github.com/occam-bayes/occam/table"
)

// A simulator makes the data sets of a calibration.
type simulator struct {
	Sampling
	title, note string
	// next returns simulation i, ready to fit, and the values that it came from.
	next func(ctx context.Context, i int, rng *rand.Rand) (bayesian, truth, error)
}

type truth = func(name string) (float64, bool)

// Calibration returns the batch that checks the inference of a [Regression] or a
// [Stan] program, for which t is nil. It draws parameters from the prior,
// simulates data, fits them, and tests that the true values' ranks are uniform.
// Zero simulations means 200. docs/scale.md says how a program's data are simulated.
func Calibration(ctx context.Context, t *table.Table, spec Spec, simulations int) (*Batch, error) {
	const least, most = 20, 1_000_000
	if simulations = cmp.Or(simulations, 200); simulations < least || simulations > most {
		return nil, fmt.Errorf("--simulations %d: give from %d to %d", simulations, least, most)
	}
	each, err := spec.forPart()
	if err != nil {
		return nil, err
	}
	var s simulator
	switch m := each.Model.(type) {
	case Regression:
		s, err = m.simulator(ctx, t, each, simulations)
	case Stan:
		s, err = m.simulator(ctx, each, simulations)
	default:
		err = fmt.Errorf("calibration needs a prior, so it is for formulas and Stan programs; score %s with occam cv", m.Kind().Name)
	}
	if err != nil {
		return nil, err
	}
	if method, _ := s.method(); method.sampler == nil {
		return nil, fmt.Errorf("calibration needs draws, and --sampler %s gives a point", method.name)
	}
	return newBatch("simulations", simulations, spec, func(ctx context.Context, i int) (sbc.Trial, error) {
		rng, own := seeded.Rand(spec.Seed, 0x5bc<<32+uint64(i)), each
		own.Seed = rng.Uint64()
		job, truth, err := s.next(ctx, i, rng)
		var f *fit.Fit
		if err == nil {
			f, err = s.infer(ctx, job, own)
		}
		if _, short := errors.AsType[*memory.Shortfall](err); short {
			return sbc.Trial{}, err
		} else if err != nil {
			cause, _, _ := strings.Cut(err.Error(), "\n")
			return sbc.Trial{Failure: cause}, ctx.Err()
		}
		if job.generated != nil {
			job.generated.Fold(f.Summary.Parameters)
		}
		return sbc.Rank(f, truth, rng), nil
	}, func(trials []sbc.Trial) (*fit.Fit, error) {
		f, err := sbc.Conclude(s.title, trials)
		if err == nil {
			note(f, "%s", s.note)
		}
		return f, err
	}), nil
}

// drawPrior returns at least n draws that are as good as independent.
func drawPrior(ctx context.Context, prior density.Target, init [][]float64, n int, seed uint64) (*posterior.Draws, error) {
	d, err := mcmc.Independent(ctx, prior, mcmc.Settings{Chains: 4, Draws: max(n, 500), Init: init, Seed: seed})
	if err != nil {
		return nil, fmt.Errorf("the prior cannot be drawn from: %w", err)
	}
	return d, nil
}

func (m Regression) simulator(ctx context.Context, t *table.Table, spec Spec, n int) (s simulator, err error) {
	if t == nil || m.PriorOnly {
		return s, errors.New("calibrating a formula needs a table, and no --prior-only")
	}
	r, err := m.build(ctx, t, spec)
	if err != nil {
		return s, err
	}
	if r.design.Weights != nil || r.design.Censored != nil {
		return s, errors.New("weights() and cens() do not say how data arise, so they cannot be simulated; calibrate the model without them")
	}
	m.PriorOnly = true
	prior, err := m.build(ctx, t, spec)
	if err != nil {
		return s, err
	}
	job, err := prior.job(ctx, m.rows(), Sampling{}, spec.Seed)
	if err != nil {
		return s, err
	}
	draws, err := drawPrior(ctx, job.model, job.init, n, spec.Seed)
	if err == nil {
		draws, err = prior.Present(draws)
	}
	if err != nil {
		return s, err
	}
	s = simulator{Sampling: m.Sampling, title: r.Title(), note: "each simulation keeps the table's predictors, and the priors that its own response gave"}
	s.next = func(ctx context.Context, i int, rng *rand.Rand) (bayesian, truth, error) {
		at, own := i*draws.Len()/n, r
		y := r.Simulate(r.Posterior(draws.Values), at, rng)
		if y == nil {
			return bayesian{}, nil, errors.New("the prior gave a response beyond the family's range")
		}
		own.Model = r.WithResponse(y)
		job, err := own.job(ctx, nil, m.Sampling, rng.Uint64())
		job.generated = &generated{readied: own}
		return job, func(name string) (float64, bool) {
			if j := draws.Index(name); j >= 0 {
				return draws.Column(j)[at], true
			}
			return 0, false
		}, err
	}
	return s, nil
}

func (m Stan) simulator(ctx context.Context, spec Spec, n int) (s simulator, err error) {
	const cure = "simulate each observed variable y as y_sim in the generated quantities"
	model, _, err := m.bind(ctx, spec)
	if err != nil {
		return s, err
	}
	s = simulator{Sampling: m.Sampling, title: "Stan program"}
	ready := func(target density.Target, known map[string]float64, rng *rand.Rand, err error) (job bayesian, _ truth, _ error) {
		if err == nil {
			job.model = target.(*stan.Model)
			job.init, err = m.starts(job.model, rng.Uint64())
		}
		return job, func(name string) (float64, bool) { x, ok := known[name]; return x, ok }, err
	}
	bound, rebind := anatomy.Open(model)
	if len(bound.Truth()) > 0 {
		s.note = "the program's transformed data drew the parameters and simulated the data"
		s.next = func(ctx context.Context, _ int, rng *rand.Rand) (bayesian, truth, error) {
			again, err := rebind(ctx, bound.Data(), rng.Uint64())
			if err != nil {
				return bayesian{}, nil, err
			}
			own, _ := anatomy.Open(again)
			return ready(again, own.Truth(), rng, nil)
		}
		return s, nil
	}
	parts, err := anatomy.Of(ctx, model)
	var prior *anatomy.Prior
	if err == nil {
		prior, err = parts.Prior(true)
	}
	if err != nil {
		return s, fmt.Errorf("calibration draws from the prior, but %w; or draw each parameter theta as theta_sim in the transformed data, and the data from those", err)
	}
	draws, err := drawPrior(ctx, prior.Target, nil, n, spec.Seed)
	if err != nil {
		return s, err
	}
	observed, names, _ := parts.Observed()
	switch trial, err := bound.Simulate(ctx, draws.Point(0), seeded.Rand(spec.Seed, 0)); {
	case err != nil && trial.Twins == nil && !trace.Rejects(err):
		return s, fmt.Errorf("%w\n%s", err, cure)
	case err == nil && (trial.Simulated < len(observed) || trial.Simulated == 0):
		return s, fmt.Errorf("occam cannot simulate all of %s from the model block; %s", cmp.Or(names, "the data"), cure)
	case trial.Twins != nil:
		s.note = "the data were simulated by " + strings.Join(trial.Twins, ", ")
	default:
		s.note = "the data were simulated from the model block, so this tests the sampler; to test the likelihood too, " + cure
	}
	variables := model.Variables()
	s.next = func(ctx context.Context, i int, rng *rand.Rand) (bayesian, truth, error) {
		point, values, known := draws.Point(i*draws.Len()/n), make([]float64, len(variables)), map[string]float64{}
		if err := model.NewRecorder().Record(values, point, rng); err != nil {
			return bayesian{}, nil, err
		}
		for j, v := range variables {
			if v.Role == density.Parameter {
				known[v.Name] = values[j]
			}
		}
		data, err := bound.Simulate(ctx, point, rng)
		if err != nil {
			return bayesian{}, nil, err
		}
		again, err := rebind(ctx, data, spec.Seed)
		return ready(again, known, rng, err)
	}
	return s, nil
}
