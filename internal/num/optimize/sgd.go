package optimize

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"

	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// A BatchFunc returns the mean loss of some items at x, with any penalty, and
// overwrites grad with its gradient.
type BatchFunc func(grad, x []float64, items []int) float64

// A Rule turns gradients into steps.
type Rule uint8

// The rules of [SGD].
const (
	Adam     Rule = iota // Kingma and Ba (2015), with β₂ = 0.999
	Momentum             // the heavy ball
	Plain                // the gradient times the rate
)

// A Schedule lowers the learning rate as the run goes on.
type Schedule uint8

// The schedules of [SGD], for the share u of the run and the t epochs done.
const (
	Constant    Schedule = iota
	Cosine               // (1 + cos πu) / 2
	InverseTime          // 1 / (1 + t/10)
	Exponential          // 1000^−u
)

func (s Schedule) factor(epochsDone float64, epochs int) float64 {
	share := epochsDone / float64(epochs)
	switch s {
	case Cosine:
		return (1 + math.Cos(math.Pi*share)) / 2
	case InverseTime:
		return 1 / (1 + epochsDone/10)
	case Exponential:
		return math.Pow(1000, -share)
	}
	return 1
}

// ErrDiverged is returned when the loss or its gradient stops being finite.
var ErrDiverged = errors.New("gradient descent diverged; lower the learning rate, or standardise the inputs")

// SGD is stochastic gradient descent on shuffled mini-batches. The zero value
// is ready to use.
type SGD struct {
	Rule      Rule
	Schedule  Schedule
	Rate      float64 // 0 means 0.001
	Momentum  float64 // the decay of past gradients, which is Adam's β₁; 0 means 0.9
	BatchSize int     // 0 means 32
	Epochs    int     // 0 means 200
	MaxNorm   float64 // longer gradients are cut to this length; 0 means none is

	// AfterEpoch, if set, sees the mean loss of each epoch, counted from 0, and
	// returns false to stop.
	AfterEpoch func(epoch int, x []float64, loss float64) bool
}

// Minimize moves x down the mean loss of items 0 to n−1. The result's value is
// the mean loss during the last epoch, and its iterations are epochs.
func (o SGD) Minimize(ctx context.Context, f BatchFunc, x []float64, n int, rng *rand.Rand) (Result, error) {
	epochs, size := cmp.Or(o.Epochs, 200), cmp.Or(o.BatchSize, 32)
	order, grad := rng.Perm(n), make([]float64, len(x))
	s := stepper{SGD: o, first: make([]float64, len(x)), second: make([]float64, len(x))}
	s.Momentum = cmp.Or(o.Momentum, 0.9)
	var r Result
	for r.Iterations < epochs {
		r.Value = 0
		for from := 0; from < n; from += size {
			if err := ctx.Err(); err != nil {
				return r, err
			}
			batch := order[from:min(from+size, n)]
			loss := f(grad, x, batch)
			norm := math.Sqrt(simd.Dot(grad, grad))
			if !finite.Is(loss) || !finite.Is(norm) {
				return r, cmp.Or(ctx.Err(), ErrDiverged)
			}
			if o.MaxNorm > 0 && norm > o.MaxNorm {
				simd.Affine(grad, o.MaxNorm/norm, grad, 0)
			}
			r.Value += loss * float64(len(batch)) / float64(n)
			s.step(x, grad, cmp.Or(o.Rate, 0.001)*o.Schedule.factor(float64(r.Iterations)+float64(from)/float64(n), epochs))
		}
		if r.Iterations++; o.AfterEpoch != nil && !o.AfterEpoch(r.Iterations-1, x, r.Value) {
			break
		}
		rng.Shuffle(n, func(i, j int) { order[i], order[j] = order[j], order[i] })
	}
	return r, nil
}

type stepper struct {
	SGD
	first, second []float64 // running means of the gradient and its square
	steps         float64
}

// step uses grad as scratch.
func (s *stepper) step(x, grad []float64, rate float64) {
	// What has decayed to subnormal numbers would be slow to compute with.
	const floor = 1e-100
	switch s.Rule {
	case Plain:
		simd.Axpy(x, -rate, grad)
	case Momentum:
		simd.Affine(s.first, s.Momentum, s.first, floor)
		simd.Axpy(s.first, 1, grad)
		simd.Axpy(x, -rate, s.first)
	case Adam:
		const decay, epsilon = 0.999, 1e-8
		s.steps++
		simd.Affine(s.first, s.Momentum, s.first, floor)
		simd.Axpy(s.first, 1-s.Momentum, grad)
		simd.Mul(grad, grad, grad)
		simd.Affine(s.second, decay, s.second, floor)
		simd.Axpy(s.second, 1-decay, grad)
		simd.Sqrt(grad, s.second)
		simd.Affine(grad, 1/math.Sqrt(1-math.Pow(decay, s.steps)), grad, epsilon)
		simd.Div(grad, s.first, grad)
		simd.Axpy(x, -rate/(1-math.Pow(s.Momentum, s.steps)), grad)
	}
}
