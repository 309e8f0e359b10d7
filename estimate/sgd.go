package estimate

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/infer/sampling"
	"github.com/occam-bayes/occam/internal/num/optimize"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// SGD is stochastic gradient descent, on mini-batches if the objective is a
// [density.Batcher]. It needs a gradient.
//
// It runs in rounds. Each rescales the coordinates by the curvature at its start
// and lets the rate fall by its schedule.
type SGD struct {
	Rule     Rule
	Schedule Schedule
	// Rate is the size of a round's first steps, in the rescaled coordinates. 0
	// means one that is raised after a round that gains and cut after one that
	// loses.
	Rate    float64
	Batches int // that the data are divided into; 0 means 16
	Epochs  int // in all; 0 means until rounds gain no more, or 20,000
}

// A Rule turns gradients into steps.
type Rule string

// The rules of [SGD]. The zero value means Adam.
const (
	Adam     Rule = "adam"
	Momentum Rule = "momentum" // the heavy ball, with 0.9 of each step carried on
	Plain    Rule = "plain"
)

// A Schedule lowers the learning rate through a round.
type Schedule string

// The schedules of [SGD]. The zero value means Cosine.
const (
	Cosine      Schedule = "cosine"
	Constant    Schedule = "constant"
	InverseTime Schedule = "inverse-time"
	Exponential Schedule = "exponential"
)

func (o SGD) descent() (optimize.SGD, error) {
	rule, ok := map[Rule]optimize.Rule{Adam: optimize.Adam, Momentum: optimize.Momentum, Plain: optimize.Plain}[cmp.Or(o.Rule, Adam)]
	if !ok {
		return optimize.SGD{}, fmt.Errorf("there is no rule %q; choose adam, momentum or plain", o.Rule)
	}
	schedule, ok := map[Schedule]optimize.Schedule{
		Cosine: optimize.Cosine, Constant: optimize.Constant, InverseTime: optimize.InverseTime, Exponential: optimize.Exponential,
	}[cmp.Or(o.Schedule, Cosine)]
	if !ok {
		return optimize.SGD{}, fmt.Errorf("there is no schedule %q; choose cosine, constant, inverse-time or exponential", o.Schedule)
	}
	return optimize.SGD{Rule: rule, Schedule: schedule, Rate: cmp.Or(o.Rate, 0.05), BatchSize: 1}, cmp.Or(
		sampling.InRange("the learning rate", o.Rate, 0, math.MaxFloat64),
		sampling.InRange("the number of batches", o.Batches, 0, 10_000),
		sampling.InRange("the number of epochs", o.Epochs, 0, sampling.MaxIterations),
	)
}

func (o SGD) climb(ctx context.Context, s *search) error {
	const roundEpochs, patience = 100, 6
	descent, err := o.descent()
	if err = cmp.Or(err, s.eval.NeedGradient("sgd", "L-BFGS or annealing")); err != nil {
		return err
	}
	batches, err := o.batches(s)
	if err != nil {
		return err
	}
	evals := make([]*sampling.Evaluator, len(batches))
	for i, batch := range batches {
		var stop func()
		evals[i], stop = sampling.NewEvaluator(ctx, batch, s.whole)
		defer stop()
	}
	s.rough = true
	dim, n := len(s.x), float64(len(batches))
	scale, z, x := make([]float64, dim), make([]float64, dim), make([]float64, dim)
	loss := func(grad, z []float64, items []int) float64 {
		simd.MulAdd(x, scale, z, s.x)
		logp := evals[items[0]].Try(grad, x)
		simd.Mul(grad, grad, scale)
		simd.Affine(grad, -n, grad, 0)
		return -n * logp
	}
	best, idle := s.eval.Try(nil, s.x), 0
	for left := cmp.Or(o.Epochs, 20_000); left > 0 && (idle < patience || o.Epochs > 0); left -= roundEpochs {
		s.curvatureScale(scale)
		clear(z)
		descent.Epochs = min(left, roundEpochs)
		_, err := descent.Minimize(ctx, loss, z, len(batches), s.rng)
		for _, e := range evals {
			if err := e.Err(); err != nil {
				return err
			}
		}
		if err != nil && o.Rate > 0 {
			return err
		}
		simd.MulAdd(x, scale, z, s.x)
		gain := s.eval.Try(nil, x) - best
		if err != nil {
			gain = math.Inf(-1)
		}
		if gain > 0 {
			best += gain
			copy(s.x, x)
		}
		if idle++; math.Abs(gain) > 1e-3 && (gain > 0 || o.Rate == 0) {
			idle = 0
		}
		if o.Rate == 0 && gain > 1e-3 {
			descent.Rate *= 2
		} else if o.Rate == 0 {
			descent.Rate /= 3
		}
	}
	return nil
}

func (o SGD) batches(s *search) ([]density.Target, error) {
	if batcher, ok := s.objective.(density.Batcher); ok {
		return batcher.Batches(cmp.Or(o.Batches, 16))
	}
	s.notes = append(s.notes, "the data cannot be divided into batches, so every step used all of them")
	return []density.Target{s.objective}, nil
}

// curvatureScale stores for each coordinate the step over which the objective
// bends by about 1, and no more than the coordinate's own size allows.
func (s *search) curvatureScale(scale []float64) {
	x := slices.Clone(s.x)
	centre := s.eval.Try(nil, x)
	for i, at := range s.x {
		scale[i] = max(math.Abs(at), 1)
		for range 60 {
			x[i] = at + scale[i]
			bend := s.eval.Try(nil, x) - 2*centre
			x[i] = at - scale[i]
			if math.Abs(bend+s.eval.Try(nil, x)) < 2 {
				break
			}
			scale[i] /= 2
		}
		x[i] = at
	}
}
