package sampling

import (
	"fmt"
	"math/rand/v2"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/num/finite"
)

// A Chain is one thread's share of a job.
type Chain struct {
	Job   *Job
	Index int
	Rand  *rand.Rand
	Eval  *Evaluator

	ticks, kept int
	recorder    density.Recorder
	recordRand  *rand.Rand // apart, so that generated quantities leave the draws alone
	block       []float64
}

const (
	ticksPerReport = 16
	// Variables are stored a block of draws at a time, since their columns are
	// too far apart to share cache lines or pages.
	recordBlock = 64
)

// Tick counts an iteration, and returns an error if the chain must stop.
func (c *Chain) Tick() error {
	if c.ticks++; c.ticks%ticksPerReport == 0 && c.Job.Progress != nil {
		c.Job.advance(ticksPerReport)
	}
	return c.Job.Err()
}

// Keep stores the chain's next draw, and returns its position among all draws.
func (c *Chain) Keep(x []float64, logDensity float64) int {
	out := c.Job.Out
	i := c.Index*out.PerChain + c.kept
	copy(out.Point(i), x)
	out.LogDensity[i] = logDensity
	if c.kept++; c.kept%recordBlock == 0 || c.kept == out.PerChain {
		c.record(i-(c.kept-1)%recordBlock, i+1)
	}
	return i
}

func (c *Chain) record(from, to int) {
	out := c.Job.Out
	width := len(out.Variables)
	if c.recorder == nil {
		c.recorder, c.recordRand = NewRecorder(c.Job.Target), Stream(c.Job.Seed, recordStreams+c.Index)
		c.block = make([]float64, min(recordBlock, out.PerChain)*width)
	}
	for i := from; i < to && c.Job.Err() == nil; i++ {
		if err := c.recorder.Record(c.block[(i-from)*width:][:width], out.Point(i), c.recordRand); err != nil {
			c.Job.cancel(fmt.Errorf("draw %d of chain %d: %w", i%out.PerChain+1, c.Index+1, err))
		}
	}
	for v := range width {
		column, at := out.Column(v)[from:to], v
		for i := range column {
			column[i] = c.block[at]
			at += width
		}
	}
	if c.kept == out.PerChain {
		c.recorder, c.block = nil, nil
	}
}

// Variables returns the variables of a target: its own, or x[1] to x[n].
func Variables(target density.Target) []density.Variable {
	return reporter(target).Variables()
}

// NumVariables counts the [Variables] of a target, if it can without naming them.
func NumVariables(target density.Target) int {
	if counter, ok := target.(interface{ NumVariables() int }); ok {
		return counter.NumVariables()
	}
	return len(Variables(target))
}

// NewRecorder returns what turns a target's points into its [Variables].
func NewRecorder(target density.Target) density.Recorder { return reporter(target).NewRecorder() }

// Arguments returns what a user's functions take a target's coordinates for.
func Arguments(target density.Target) density.Args {
	if b, ok := target.(density.Bounded); ok {
		return b.Arguments()
	}
	return make(density.Args, target.Dim())
}

func reporter(target density.Target) density.Reporter {
	if r, ok := target.(density.Reporter); ok {
		return r
	}
	return density.Func{Args: make(density.Args, target.Dim())}
}

const (
	startTries  = 100
	startRadius = 2
)

// Start stores in x a point where the density is finite, and its gradient in
// grad unless that is nil. It returns the log density.
//
// The first points that the chains try are a Latin hypercube on (−2, 2)ⁿ: they
// lie on both sides in every coordinate, so separate modes are more often seen.
func (c *Chain) Start(x, grad []float64) (float64, error) {
	j := c.Job
	if len(j.Init) > 0 {
		copy(x, j.Init[c.Index%len(j.Init)])
		if logp := c.Eval.Try(grad, x); finite.Is(logp) {
			return logp, nil
		}
		return 0, c.Eval.NoStart(x, 1)
	}
	shared := Stream(j.Seed, startStream)
	strata := shared.Perm(j.Chains)
	for i := range x {
		shared.Shuffle(len(strata), func(a, b int) { strata[a], strata[b] = strata[b], strata[a] })
		x[i] = startRadius * (2*(float64(strata[c.Index])+c.Rand.Float64())/float64(j.Chains) - 1)
	}
	if logp := c.Eval.Try(grad, x); finite.Is(logp) {
		return logp, nil
	}
	return c.Eval.RandomStart(x, grad, c.Rand)
}

// RandomStart is like [Chain.Start] for independent points. If the usual range
// has none, it tries narrower and wider ones, for supports that are not declared.
func (e *Evaluator) RandomStart(x, grad []float64, rng *rand.Rand) (float64, error) {
	var typical []float64
	tries := 0
	for _, radius := range []float64{startRadius, 0.5, 0.05, 10, 100, 1e3, 1e4, 1e5, 1e6} {
		for range startTries {
			for i := range x {
				x[i] = radius * (2*rng.Float64() - 1)
			}
			if logp := e.Try(grad, x); finite.Is(logp) {
				return logp, nil
			}
			if err := e.Err(); err != nil {
				return 0, err
			}
			if tries++; typical == nil {
				typical = append(typical, x...)
			}
		}
	}
	return 0, e.NoStart(typical, tries)
}
