// Package sampling is what all samplers share: checked settings, random
// streams, chains on threads, guarded evaluation, starting points and the
// storing of draws.
package sampling

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"sync"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/base/memory"
	"github.com/occam-bayes/occam/internal/base/parallel"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/posterior"
)

// Limits on the size of a run.
const (
	MaxChains     = 1024
	MaxIterations = 1 << 30 // of one chain
	// VariableCost is the room, in numbers, of a variable's name, summary and line of output.
	VariableCost = 100
)

// A Plan is the part of mcmc.Settings that every sampler reads.
type Plan struct {
	Chains, Draws, Warmup, Thin, Threads int

	Seed     uint64
	Init     [][]float64
	Progress func(done, total int)
	Judge    func(*posterior.Draws) (posterior.Verdict, error)
}

// A Job is one run of a sampler. Its Plan has the defaults filled in, but for
// Warmup and Thin, which are the sampler's to choose.
type Job struct {
	Plan
	Target density.Target
	Dim    int
	Out    *posterior.Draws
	Chain  []*Chain

	ctx    context.Context
	cancel context.CancelCauseFunc

	treatment treatment

	mutex       sync.Mutex // guards what follows
	evaluators  []*Evaluator
	done, total int
}

// Run checks the plan, lets sample fill the chains of a job, and returns their
// draws.
func Run(ctx context.Context, name string, target density.Target, plan Plan, sample func(*Job) error) (*posterior.Draws, error) {
	if target == nil {
		return nil, errors.New("there is no target to sample")
	}
	if err := plan.resolve(target.Dim(), NumVariables(target)); err != nil {
		return nil, err
	}
	variables := Variables(target)
	j := &Job{Plan: plan, Target: target, Dim: target.Dim()}
	j.ctx, j.cancel = context.WithCancelCause(ctx)
	defer j.cancel(nil)
	n := j.Chains * j.Draws
	j.Out = &posterior.Draws{
		Chains: j.Chains, PerChain: j.Draws, Dim: j.Dim, Variables: variables,
		Values: make([]float64, n*len(variables)), Points: make([]float64, n*j.Dim), LogDensity: make([]float64, n),
	}
	if j.Dim == 0 {
		sample = generateOnly
	}
	err := errAfresh
	for errors.Is(err, errAfresh) {
		j.begin(name)
		err = sample(j)
	}
	if err := cmp.Or(err, j.Err()); err != nil {
		// The failure of one chain is the cause of the others' cancellation.
		return nil, cmp.Or(ctx.Err(), j.Err(), err)
	}
	for _, e := range j.evaluators {
		j.Out.Run.Gradients += e.gradients
		j.Out.Run.Evaluations += e.evaluations
	}
	if j.Progress != nil {
		j.Progress(max(j.total, 1), max(j.total, 1))
	}
	return j.Out, nil
}

// begin gives the job new chains, whose random numbers depend on the seed alone.
func (j *Job) begin(name string) {
	j.Out.Run, j.Chain = posterior.Run{Sampler: name, Seed: j.Seed, Thin: 1}, nil
	for c := range j.Chains {
		j.Chain = append(j.Chain, &Chain{Job: j, Index: c, Rand: Stream(j.Seed, chainStreams+c), Eval: j.NewEvaluator(j.Target)})
		if e, ok := j.Chain[c].Eval.values.(interface{ Share(threads int) }); ok {
			e.Share(j.Threads / j.Chains) // the cores that the chains leave spare
		}
	}
}

// generateOnly serves a target with no parameters, which may still generate
// quantities at random.
func generateOnly(j *Job) error {
	j.Expect(j.Chains * j.Draws)
	return j.Each(func(c *Chain) error {
		logp := c.Eval.LogDensity(nil)
		if !finite.Is(logp) {
			return c.Eval.NoStart(nil, 1)
		}
		for range j.Draws {
			c.Keep(nil, logp)
			if err := c.Tick(); err != nil {
				return err
			}
		}
		return nil
	})
}

func (p *Plan) resolve(dim, variables int) error {
	p.Chains, p.Draws = cmp.Or(p.Chains, 4), cmp.Or(p.Draws, 1000)
	p.Threads = cmp.Or(p.Threads, runtime.GOMAXPROCS(0))
	err := cmp.Or(
		InRange("chains", p.Chains, 1, MaxChains),
		InRange("draws", p.Draws, 1, MaxIterations),
		InRange("warm-up iterations", max(p.Warmup, 0), 0, MaxIterations),
		InRange("thin", cmp.Or(p.Thin, 1), 1, MaxIterations/max(p.Draws, 1)),
	)
	if err != nil {
		return err
	}
	if p.Warmup < -1 || p.Threads < 0 {
		return errors.New("the numbers of warm-up iterations and of threads cannot be negative")
	}
	if err := AffordDraws(p.Chains, p.Draws, dim+variables, p.Threads); err != nil {
		return err
	}
	if len(p.Init) > 1 && len(p.Init) != p.Chains {
		return fmt.Errorf("%d starting points are given for %d chains; give one, or one for each", len(p.Init), p.Chains)
	}
	for _, x := range p.Init {
		if len(x) != dim {
			return fmt.Errorf("a starting point has %d coordinates, and the target has %d", len(x), dim)
		}
	}
	return nil
}

// AffordDraws refuses draws of so many numbers each that would not fit in memory,
// with the sampler's statistics and the scratch of their summary.
func AffordDraws(chains, draws, width, threads int) error {
	const statistics, scratch = 8, 16
	n := float64(chains) * float64(draws)
	what := fmt.Sprintf("keeping %d × %d draws of %d numbers", chains, draws, width)
	if n > math.MaxInt32 {
		return fmt.Errorf("%s is over the limit of %d draws in all; keep fewer", what, math.MaxInt32)
	}
	return memory.Afford(n*float64(width+statistics+scratch*min(threads, width))+VariableCost*float64(width), what,
		"keep fewer, with --thin if need be, or store fewer transformed parameters and generated quantities")
}

// Afford refuses a job whose chains each need so many numbers, beside its draws,
// for n things such as walkers.
func (j *Job) Afford(numbers float64, n int, things string) error {
	stored := float64(len(j.Out.Values) + len(j.Out.Points))
	return memory.Afford(stored+float64(j.Chains)*numbers,
		fmt.Sprintf("running %d chains of %d %s in %d dimensions", j.Chains, n, things, j.Dim), "give fewer "+things+" or chains, or use nuts")
}

// InRange returns an error unless a setting is from lo to hi.
func InRange[T int | float64](setting string, value, lo, hi T) error {
	if lo <= value && value <= hi {
		return nil
	}
	return fmt.Errorf("%s must be from %v to %v, not %v", setting, lo, hi, value)
}

// The streams of one seed.
const (
	sharedStream  = 0
	startStream   = 1
	chainStreams  = 2
	recordStreams = chainStreams + MaxChains
)

// Stream returns the generator that a seed gives for one purpose. Nearby seeds
// and purposes give unrelated numbers.
func Stream(seed uint64, purpose int) *rand.Rand {
	mix := func(z uint64) uint64 { // the finaliser of SplitMix64
		z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
		z = (z ^ z>>27) * 0x94d049bb133111eb
		return z ^ z>>31
	}
	const golden = 0x9e3779b97f4a7c15
	high := mix(seed + golden)
	// Padding keeps the states of two threads off one cache line.
	source := &struct {
		rand.PCG
		_ [112]byte
	}{}
	source.Seed(high, mix(high+golden*uint64(purpose+1)))
	return rand.New(&source.PCG)
}

// SharedRand returns a generator for work that belongs to no chain.
func (j *Job) SharedRand() *rand.Rand { return Stream(j.Seed, sharedStream) }

// Context is done once the job has failed or been cancelled.
func (j *Job) Context() context.Context { return j.ctx }

// Err returns why the job must stop, or nil.
func (j *Job) Err() error {
	if j.ctx.Err() == nil {
		return nil
	}
	return context.Cause(j.ctx)
}

// NewEvaluator returns an evaluator of the job's target, or of a part of it,
// whose calls are counted and whose failure stops the job.
func (j *Job) NewEvaluator(target density.Target) *Evaluator {
	e := newEvaluator(j.ctx, j.cancel, target, j.Target)
	j.mutex.Lock()
	defer j.mutex.Unlock()
	j.evaluators = append(j.evaluators, e)
	return e
}

// Each calls f for every chain, on the job's threads, and waits. The first
// error stops the others.
func (j *Job) Each(f func(*Chain) error) error {
	_ = parallel.Each(j.ctx, j.Chains, j.Threads, func(c int) error {
		if err := f(j.Chain[c]); err != nil {
			j.cancel(err)
		}
		return nil
	})
	return j.Err()
}

// Expect adds to the number of iterations that progress is measured against.
func (j *Job) Expect(iterations int) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	j.total += iterations
}

func (j *Job) advance(iterations int) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	j.done += iterations
	j.total = max(j.total, j.done+1)
	j.Progress(j.done, j.total)
}

// Warn adds a warning to the draws. It is not for concurrent use.
func (j *Job) Warn(format string, args ...any) {
	j.Out.Run.Warnings = append(j.Out.Run.Warnings, fmt.Sprintf(format, args...))
}

// Note is like Warn, for what gives no cause for doubt.
func (j *Job) Note(format string, args ...any) {
	j.Out.Run.Notes = append(j.Out.Run.Notes, fmt.Sprintf(format, args...))
}

// WarmupOr returns the number of warm-up iterations, given the sampler's
// default, and records it.
func (j *Job) WarmupOr(usual int) int {
	j.Out.Run.Warmup = max(cmp.Or(j.Warmup, usual), 0)
	return j.Out.Run.Warmup
}

// ThinOr returns the iterations for each draw, given the sampler's default, and
// records them.
func (j *Job) ThinOr(usual int) int {
	j.Out.Run.Thin = cmp.Or(j.Thin, max(usual, j.treatment.thin, 1))
	return j.Out.Run.Thin
}

// Fail stops the job.
func (j *Job) Fail(err error) { j.cancel(err) }

// NoChain returns an error if a method that runs no chain was given the settings of one.
func (j *Job) NoChain(method string) error {
	if j.Warmup > 0 || j.Thin > 1 {
		return fmt.Errorf("%s has no warm-up and no thinning", method)
	}
	return nil
}
