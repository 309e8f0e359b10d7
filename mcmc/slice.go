package mcmc

import (
	"context"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/infer/sampling"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/posterior"
)

// Slice is the slice sampler with stepping out (Neal 2003). It moves along each
// of a set of directions in turn, which warm-up makes uncorrelated.
type Slice struct{}

// Sample implements [Sampler].
func (Slice) Sample(ctx context.Context, target density.Target, s Settings) (*posterior.Draws, error) {
	return sampling.Run(ctx, "slice", target, s.plan(), func(j *sampling.Job) error {
		return runWalks(j, min(600+20*j.Dim, 3000), sampling.Cures{}, func(c *sampling.Chain, w *walk, warmup int) (func(), error) {
			direction := make([]float64, j.Dim)
			move := func() {
				for k := range direction {
					clear(w.z)
					w.z[k] = sliceWidth
					w.shape.Stretch(direction, w.z)
					w.slice(direction)
				}
			}
			return move, w.learn(c, warmup, move)
		})
	})
}

const (
	sliceWidth = 3   // standard deviations
	sliceSteps = 100 // the most widths of an interval
)

// slice moves along a direction, whose length is the first interval's.
func (w *walk) slice(direction []float64) {
	level := w.logp - w.rng.ExpFloat64()
	at := func(t float64) float64 {
		simd.AddScaled(w.y, w.x, t, direction)
		return w.density(w.y)
	}
	// The interval and the limit on its growth are both placed at random, which makes the move reversible.
	low := -w.rng.Float64()
	high, down := low+1, w.rng.IntN(sliceSteps)
	for up := sliceSteps - 1 - down; up > 0 && at(high) > level; up-- {
		high++
	}
	for ; down > 0 && at(low) > level; down-- {
		low--
	}
	w.accepts, w.tries = w.accepts+1, w.tries+1
	for high-low > 1e-30 {
		t := low + (high-low)*w.rng.Float64()
		if logp := at(t); logp > level {
			w.x, w.y, w.logp = w.y, w.x, logp
			return
		}
		if t < 0 {
			low = t
		} else {
			high = t
		}
	}
}
