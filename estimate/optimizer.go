package estimate

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/infer/sampling"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/optimize"
)

// An Optimizer is [LBFGS], [SGD] or [Anneal].
type Optimizer interface {
	climb(context.Context, *search) error
}

// A search holds the best point so far.
type search struct {
	objective, whole density.Target
	eval             *sampling.Evaluator
	rng              *rand.Rand
	x                []float64
	given            bool // the start was the user's
	rough            bool // x is to be reported as it is, unpolished
	notes            []string
}

func (s *search) start(init []float64) error {
	if s.given = init != nil; !s.given {
		_, err := s.eval.RandomStart(s.x, nil, s.rng)
		return err
	}
	if copy(s.x, init); !finite.Is(s.eval.Try(nil, s.x)) {
		return s.eval.NoStart(s.x, 1)
	}
	return nil
}

// LBFGS is the limited-memory quasi-Newton method, finished by Newton steps. If
// the target has no gradient, it is taken by differences.
type LBFGS struct {
	Starts int // how many, of which the best is kept; 0 means 4, or 1 from Settings.Init
}

func (o LBFGS) climb(ctx context.Context, s *search) error {
	starts := cmp.Or(o.Starts, 4)
	if s.given {
		starts = cmp.Or(o.Starts, 1)
	}
	if err := sampling.InRange("the number of starts", starts, 1, 1_000_000); err != nil {
		return err
	}
	best, worst := math.Inf(1), math.Inf(-1)
	var failure error
	x := append([]float64(nil), s.x...)
	for i := range starts {
		if i > 0 {
			if _, err := s.eval.RandomStart(x, nil, s.rng); err != nil {
				break
			}
		}
		result, err := optimize.LBFGS{}.Minimize(ctx, s.eval.Objective(), x)
		if failure = err; err != nil {
			continue
		}
		if result.Value < best {
			best = result.Value
			copy(s.x, x)
		}
		if result.Converged {
			worst = max(worst, result.Value)
		}
	}
	if math.IsInf(best, 1) {
		return failure
	}
	if worst-best > 0.01+1e-8*math.Abs(best) {
		s.notes = append(s.notes, fmt.Sprintf("the %d starts ended at different heights, so there may be a higher mode; try more with --restarts, or --sampler anneal", starts))
	}
	return s.eval.Err()
}

// Anneal is simulated annealing, which can leave a lower mode for a higher one
// and needs no gradient. Its best point is finished as by [LBFGS].
type Anneal struct {
	Sweeps    int     // over all coordinates; 0 means 10,000
	Hot, Cold float64 // the first and last temperatures; 0 means 100 and 1e-4
}

func (o Anneal) climb(ctx context.Context, s *search) error {
	err := cmp.Or(
		sampling.InRange("the number of sweeps", o.Sweeps, 0, sampling.MaxIterations),
		sampling.InRange("the first temperature", o.Hot, 0, math.MaxFloat64),
		sampling.InRange("the last temperature", cmp.Or(o.Cold, 1e-4), 0, cmp.Or(o.Hot, 100)),
	)
	if err == nil {
		_, err = optimize.Anneal(o).Minimize(ctx, func(x []float64) float64 { return -s.eval.Try(nil, x) }, s.x, s.rng)
	}
	return err
}
