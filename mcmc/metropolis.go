package mcmc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/infer/sampling"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/posterior"
)

// Metropolis is the Metropolis-Hastings sampler. By default it is a random walk
// whose normal steps learn their covariance and size in warm-up.
type Metropolis struct {
	// Propose, if set, stores in dst a proposal from x, both on the arguments'
	// own scale, and returns log q(x | dst) − log q(dst | x). Chains call it at once.
	Propose func(dst, x []float64, rng *rand.Rand) (logHastings float64)
	// StepSize, if set, is the standard deviation of each unconstrained
	// coordinate's step, and nothing is adapted.
	StepSize     float64
	TargetAccept float64 // 0 means 0.44 in one dimension and 0.234 in more
}

// Sample implements [Sampler].
func (m Metropolis) Sample(ctx context.Context, target density.Target, s Settings) (*posterior.Draws, error) {
	fixed := m.Propose != nil || m.StepSize != 0
	if fixed && m.TargetAccept != 0 || m.Propose != nil && m.StepSize != 0 {
		return nil, errors.New("give Metropolis only one of a proposal, a step size and a target acceptance")
	}
	err := cmp.Or(sampling.InRange("the step size", m.StepSize, 0, math.MaxFloat64), sampling.InRange("the target acceptance", m.TargetAccept, 0, 0.99))
	if err != nil {
		return nil, err
	}
	return sampling.Run(ctx, "metropolis", target, s.plan(), func(j *sampling.Job) error {
		accept, warmup := cmp.Or(m.TargetAccept, best(j.Dim)), min(2000+150*j.Dim*j.Dim, 400_000)
		if fixed {
			warmup = 1000
		}
		return runWalks(j, warmup, sampling.Cures{Steady: fixed}, func(c *sampling.Chain, w *walk, warmup int) (func(), error) {
			move := func() { w.leap(accept) }
			if !fixed {
				return move, w.learn(c, warmup, move)
			}
			if w.shape, w.scale = sampling.DiagonalShape(w.steps, 1), m.StepSize; m.Propose != nil {
				move = m.move(w, sampling.Arguments(target))
			}
			return move, repeat(c, warmup, move)
		})
	})
}

func (m Metropolis) move(w *walk, args density.Args) func() {
	return func() {
		args.Constrain(w.z, w.x)
		logHastings := m.Propose(w.y, w.z, w.rng)
		if args.Unconstrain(w.y, w.y); finite.All(w.y) {
			w.try(logHastings + args.LogJacobian(w.x) - args.LogJacobian(w.y))
		} else {
			w.tries++
		}
	}
}

// Gibbs updates one block of arguments at a time, given the others. An argument
// in no block is a block of its own.
type Gibbs struct {
	Blocks []Block
}

// A Block is some arguments that [Gibbs] updates together.
type Block struct {
	Arguments []int // counted from 0
	// Draw, if set, replaces the block's elements of x, which holds all the
	// arguments on their own scale, by a draw from their conditional distribution.
	// Chains call it at once. Nil means a Metropolis step of adapted size.
	Draw func(x []float64, rng *rand.Rand)
}

// Sample implements [Sampler].
func (g Gibbs) Sample(ctx context.Context, target density.Target, s Settings) (*posterior.Draws, error) {
	return sampling.Run(ctx, "gibbs", target, s.plan(), func(j *sampling.Job) error {
		blocks, taken := slices.Clone(g.Blocks), make([]bool, j.Dim)
		for _, b := range blocks {
			for _, i := range b.Arguments {
				if err := sampling.InRange("an argument of a block", i, 0, j.Dim-1); err != nil {
					return err
				}
				taken[i] = true
			}
		}
		for i := range j.Dim {
			if !taken[i] {
				blocks = append(blocks, Block{Arguments: []int{i}})
			}
		}
		args := sampling.Arguments(target)
		return runWalks(j, 1000, sampling.Cures{}, func(c *sampling.Chain, w *walk, warmup int) (func(), error) {
			move := func() {
				for _, b := range blocks {
					if b.Draw == nil {
						w.block(b.Arguments...)
					} else if !w.conditional(b, args) {
						j.Fail(fmt.Errorf("the block of arguments %v drew %s, where the density is zero; check its conditional distribution", b.Arguments, sampling.Describe(target, w.x)))
					}
				}
			}
			i := 0
			defer func() { w.tuning = 0 }()
			return move, repeat(c, warmup, func() {
				w.tuning, i = gain(i/4), i+1
				move()
			})
		})
	})
}

// conditional makes an exact update, and reports whether it stays in the support.
func (w *walk) conditional(b Block, args density.Args) bool {
	args.Constrain(w.y, w.x)
	b.Draw(w.y, w.rng)
	args.Unconstrain(w.y, w.y)
	for _, i := range b.Arguments {
		w.x[i] = w.y[i]
	}
	w.logp, w.accepts, w.tries = w.density(w.x), w.accepts+1, w.tries+1
	return finite.Is(w.logp)
}
