package mcmc

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/infer/sampling"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/posterior"
)

// Ensemble is an affine-invariant ensemble of walkers, which steer each other
// by stretch moves (Goodman and Weare 2010) and by differential evolution (ter
// Braak 2006). It needs no gradient.
//
// Each chain is an ensemble of its own, and an iteration moves every walker. A
// chain's draws are the path of one walker, then of the next, so that their
// effective number is not overstated.
type Ensemble struct {
	Walkers int  // more than twice the dimension; 0 means four times, and at least 32
	Move    Move // "" means both
}

// A Move is a way in which walkers propose.
type Move string

// The moves of an [Ensemble].
const (
	Stretch   Move = "stretch"
	Evolution Move = "de"
)

const maxWalkers = 100_000

// Sample implements [Sampler].
func (e Ensemble) Sample(ctx context.Context, target density.Target, s Settings) (*posterior.Draws, error) {
	stretches, ok := map[Move]float64{"": 0.2, Stretch: 1, Evolution: 0}[e.Move]
	if !ok {
		return nil, fmt.Errorf("there is no move %q; choose stretch or de", e.Move)
	}
	return sampling.Run(ctx, "ensemble", target, s.plan(), func(j *sampling.Job) error {
		n, least := cmp.Or(e.Walkers, max(32, 4*j.Dim)), max(2*j.Dim, 4)
		if n < least {
			return fmt.Errorf("%d walkers are too few to span %d dimensions; give at least %d, or use the slice sampler", n, j.Dim, least)
		}
		err := cmp.Or(sampling.InRange("the number of walkers", n, min(least, maxWalkers), maxWalkers), j.Afford(float64(n+j.Draws)*float64(j.Dim+5), n, "walkers"))
		if err != nil {
			return err
		}
		// A path of 50 draws is long enough to show its own autocorrelation.
		shown := max(1, min(n, j.Draws/50))
		length := (j.Draws + shown - 1) / shown
		warmup, thin := j.WarmupOr(min(300+60*j.Dim, 10_000)), j.ThinOr(4+2*j.Dim)
		j.Expect(j.Chains * (warmup + length*thin))
		flocks := make([]*flock, j.Chains)
		err = j.Each(func(c *sampling.Chain) (err error) {
			flocks[c.Index], err = newFlock(c, n, stretches, warmup)
			return err
		})
		if err != nil {
			return err
		}
		j.Out.Stats.Accept = make([]float64, j.Out.Len())
		err = j.Persist(thin, sampling.Cures{}, func(c *sampling.Chain, thin int) error { return flocks[c.Index].sample(c, shown, length, thin) })
		return cmp.Or(err, j.ReportNaN())
	})
}

// A flock is the walkers of one chain. Its walk moves one at a time.
type flock struct {
	*walk
	points    [][]float64
	logps     []float64
	stretches float64 // their share of the moves
}

func newFlock(c *sampling.Chain, n int, stretches float64, warmup int) (*flock, error) {
	w, err := startWalk(c)
	if err != nil {
		return nil, err
	}
	// One point finds the scales, and then leaves the walkers along its way.
	const opening = 100
	f := &flock{walk: w, stretches: stretches}
	for i := 0; i < opening+n && c.Job.Err() == nil; i++ {
		w.tuning = gain(i / 8)
		for range 1 + min(max(i-opening+1, 0), 2) {
			w.sweep()
		}
		if i >= opening {
			f.points, f.logps = append(f.points, slices.Clone(w.x)), append(f.logps, w.logp)
		}
	}
	if err := repeat(c, warmup/2, f.move); err != nil || warmup < 2 {
		return f, cmp.Or(err, c.Job.Err())
	}
	// Walkers far below the rest would take an age to join them.
	floor := posterior.Quantiles(f.logps, 0.75)[0] - 20 - 5*math.Sqrt(float64(c.Job.Dim))
	for k := range f.points {
		for f.logps[k] < floor {
			if other := w.rng.IntN(n); f.logps[other] >= floor {
				copy(f.points[k], f.points[other])
				f.logps[k] = f.logps[other]
			}
		}
	}
	return f, repeat(c, warmup-warmup/2, f.move)
}

func (f *flock) move() {
	n, dim := len(f.points), float64(len(f.y))
	jump := 2.38 / math.Sqrt(2*dim)
	for k := range f.points {
		f.x, f.logp = f.points[k], f.logps[k]
		a := (k + 1 + f.rng.IntN(n-1)) % n
		if u := f.rng.Float64(); u < f.stretches {
			root := 1 + u/f.stretches
			z := root * root / 2
			simd.AddScaled(f.y, f.x, -1, f.points[a])
			simd.AddScaled(f.y, f.points[a], z, f.y)
			f.try((dim - 1) * simd.ScalarLog(z))
		} else {
			b := a
			for b == a {
				b = (k + 1 + f.rng.IntN(n-1)) % n
			}
			size := jump * (0.5 + f.rng.Float64())
			if u > 0.95 { // a whole difference carries a walker from one mode to another
				size = 1
			}
			simd.AddScaled(f.y, f.points[a], -1, f.points[b])
			simd.AddScaled(f.y, f.x, size, f.y)
			f.try(0)
		}
		f.points[k], f.logps[k] = f.x, f.logp
	}
}

func (f *flock) sample(c *sampling.Chain, shown, length, thin int) error {
	width := len(f.y) + 2
	kept := make([]float64, shown*length*width)
	f.acceptance()
	for t := range length {
		if err := repeat(c, thin, f.move); err != nil {
			return err
		}
		accept := f.acceptance()
		for k := range shown {
			row := kept[(k*length+t)*width:][:width]
			row[0], row[1] = f.logps[k], accept
			copy(row[2:], f.points[k])
		}
	}
	for row := range slices.Chunk(kept[:c.Job.Draws*width], width) {
		c.Job.Out.Stats.Accept[c.Keep(row[2:], row[0])] = row[1]
	}
	return nil
}
