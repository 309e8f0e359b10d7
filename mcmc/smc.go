package mcmc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/infer/sampling"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/posterior"
)

// SMC is tempered sequential Monte Carlo (Del Moral, Doucet and Jasra 2006).
// Particles from the prior are reweighted, resampled and moved as the likelihood
// is turned up. It weighs separate modes, and sets [posterior.Run.Evidence] to
// the log of the likelihood's mean under the prior. The target must be a
// [density.Splitter] with a proper prior.
//
// Each chain is an independent population. Its draws keep relatives together,
// so that their effective number is not overstated.
type SMC struct {
	Particles int // of each chain; 0 means twice its draws, and at least 2000
}

const (
	keptShare = 0.8 // of the effective particles, at each stage
	maxStages = 2000
)

// Sample implements [Sampler].
func (m SMC) Sample(ctx context.Context, target density.Target, s Settings) (*posterior.Draws, error) {
	const instead = "use tempering, which needs none"
	splitter, ok := target.(density.Splitter)
	if !ok {
		return nil, errors.New("smc starts from the prior, which this target does not tell from its likelihood; write it as a density.Model, or " + instead)
	}
	prior, likelihood, err := splitter.Split()
	if err != nil {
		return nil, fmt.Errorf("smc starts from a proper prior: %w, or %s", err, instead)
	}
	return sampling.Run(ctx, "smc", target, s.plan(), func(j *sampling.Job) error {
		j.Out.Run.Tempered = true
		n := cmp.Or(m.Particles, max(2000, 2*j.Draws))
		if err := cmp.Or(j.NoChain("smc"), sampling.InRange("the number of particles", n, max(j.Draws, 50), sampling.MaxIterations), j.Afford(float64(n)*float64(3*j.Dim+8), n, "particles")); err != nil {
			return err
		}
		points, err := drawPrior(j, prior, n)
		if err != nil {
			return fmt.Errorf("smc cannot draw from the prior: %w; make it proper, or %s", err, instead)
		}
		j.Expect(j.Chains * 100)
		j.Out.Stats.Accept = make([]float64, j.Out.Len())
		logZ, variance := make([]float64, j.Chains), make([]float64, j.Chains)
		err = j.Each(func(c *sampling.Chain) error {
			p := &population{Chain: c, blend: newBlend(j, prior, likelihood), x: linalg.Wrap(n, j.Dim, points[c.Index*n*j.Dim:]), size: 0.5}
			err := p.run()
			logZ[c.Index], variance[c.Index] = p.logZ, p.variance
			return err
		})
		if err != nil {
			return err
		}
		// The weights' own variance assumes perfect moves; the spread of few chains is noisy.
		chains, spread := float64(j.Chains), stat.Mean(variance, nil)*2
		if j.Chains > 1 {
			spread = max(spread, stat.Variance(logZ, nil))
		}
		j.Out.Run.Evidence = &posterior.Evidence{Log: floats.LogSumExp(logZ) - math.Log(chains), Error: math.Sqrt(spread / chains)}
		return j.ReportNaN()
	})
}

// drawPrior returns n points for each chain: exact ones if it can, or else from Markov chains.
func drawPrior(j *sampling.Job, prior density.Target, n int) ([]float64, error) {
	if drawer, ok := prior.(density.Drawer); ok {
		points := make([]float64, j.Chains*n*j.Dim)
		return points, j.Each(func(c *sampling.Chain) error {
			for x := range slices.Chunk(points[c.Index*n*j.Dim:][:n*j.Dim], j.Dim) {
				if err := drawer.Draw(x, c.Rand); err != nil {
					return err
				}
			}
			return nil
		})
	}
	d, err := Independent(j.Context(), prior, Settings{Chains: j.Chains, Draws: n, Seed: j.SharedRand().Uint64(), Threads: j.Threads})
	if err != nil {
		return nil, err
	}
	j.Out.Run.Gradients, j.Out.Run.Evaluations = d.Run.Gradients, d.Run.Evaluations
	return d.Points, nil
}

// A population is the particles of one chain.
type population struct {
	*sampling.Chain
	blend
	x                linalg.Matrix
	logPrior, logLik []float64
	power            float64
	logZ, variance   float64

	shape        *sampling.Shape
	size, accept float64 // of the moves
}

func (p *population) run() error {
	n := p.x.Rows
	p.logPrior, p.logLik = make([]float64, n), make([]float64, n)
	p.Eval.Lenient = true
	for i := range n {
		p.Eval.LogDensity(p.x.Row(i)) // which notes any NaN
		p.logPrior[i], p.logLik[i] = p.parts(p.x.Row(i))
	}
	if math.IsInf(slices.Max(p.logLik), -1) {
		return cmp.Or(p.Job.Err(), errors.New("the likelihood is zero at every particle from the prior; narrow the prior, or use nuts"))
	}
	p.shape = sampling.DiagonalShape(slices.Repeat([]float64{1}, p.x.Cols), 1)
	for stage := 0; p.power < 1; stage++ {
		if stage == maxStages {
			return fmt.Errorf("after %d stages the likelihood is still at the power %.3g; narrow the prior, or use nuts", maxStages, p.power)
		}
		p.resample(p.reweigh())
		if err := p.mix(); err != nil {
			return err
		}
	}
	for k := range p.Job.Draws {
		i := k * n / p.Job.Draws
		p.Job.Out.Stats.Accept[p.Keep(p.x.Row(i), p.logPrior[i]+p.logLik[i])] = p.accept
	}
	return nil
}

// reweigh raises the power as far as leaves enough effective particles, and returns their weights.
func (p *population) reweigh() []float64 {
	n, top := float64(len(p.logLik)), slices.Max(p.logLik)
	weights := make([]float64, len(p.logLik))
	share := func(step float64) float64 {
		for i, l := range p.logLik {
			weights[i] = math.Exp(step * (l - top))
		}
		sum := simd.Sum(weights)
		return sum * sum / simd.Dot(weights, weights) / n
	}
	// Particles of no likelihood are lost at any step, so they set no limit.
	wanted, step := keptShare*share(math.SmallestNonzeroFloat64), 1-p.power
	if share(step) < wanted {
		low, high := -700.0, math.Log(step)
		for high-low > 1e-3 {
			if middle := (low + high) / 2; share(math.Exp(middle)) < wanted {
				high = middle
			} else {
				low = middle
			}
		}
		step = math.Exp(low)
		p.power += step
	} else {
		p.power = 1
	}
	p.variance += (1/share(step) - 1) / n
	p.logZ += step*top + math.Log(simd.Sum(weights)/n)
	return weights
}

func (p *population) resample(weights []float64) {
	x, logPrior, logLik := p.x.Clone(), slices.Clone(p.logPrior), slices.Clone(p.logLik)
	for i, parent := range sampling.Resample(weights, len(weights), p.Rand) {
		copy(p.x.Row(i), x.Row(parent))
		p.logPrior[i], p.logLik[i] = logPrior[parent], logLik[parent]
	}
}

// mix moves the particles until they have forgotten where they were, or as far as they will.
func (p *population) mix() error {
	n, dim := p.x.Rows, p.x.Cols
	p.shape = sampling.FitShape(p.x.Clone(), float64(n)/4, p.shape)
	move, target, steps := p.stepper(), best(dim), 2+dim
	if p.prior.HasGradient() && p.likelihood.HasGradient() {
		move, target, steps = p.glider(), 0.7, 1
	}
	before, memory := p.x.Transposed(), 1.0
	for range 60 {
		p.accept = 0
		for i := range n {
			for range steps {
				p.accept += move(i) / float64(n*steps)
			}
		}
		if err := p.Tick(); err != nil {
			return err
		}
		p.size = min(p.size*math.Exp(2*(p.accept-target)), 2)
		after, worst := p.x.Transposed(), 0.0
		for k := range dim {
			worst = max(worst, stat.Correlation(before.Row(k), after.Row(k), nil))
		}
		if worst < 0.2 || worst > 0.98*memory && p.accept > target/2 {
			break
		}
		memory = worst
	}
	return nil
}

// settle accepts y for particle i, or not, and returns the chance.
func (p *population) settle(i int, y []float64, prior, likelihood, logHastings float64) float64 {
	accept := math.Exp(min(0, temper(prior, likelihood, p.power)-temper(p.logPrior[i], p.logLik[i], p.power)+logHastings))
	if !(accept > 0) {
		return 0
	}
	if p.Rand.Float64() < accept {
		copy(p.x.Row(i), y)
		p.logPrior[i], p.logLik[i] = prior, likelihood
	}
	return accept
}

// jitter varies the size of a move, as no one size suits all of a population.
func (p *population) jitter() float64 { return p.size * math.Exp(2*p.Rand.Float64()-1.5) }

// stepper returns a random-walk move.
func (p *population) stepper() func(i int) float64 {
	y, z := make([]float64, p.x.Cols), make([]float64, p.x.Cols)
	return func(i int) float64 {
		size := 3 * p.jitter()
		for k := range z {
			z[k] = size * p.Rand.NormFloat64()
		}
		p.shape.Stretch(y, z)
		simd.Axpy(y, 1, p.x.Row(i))
		prior, likelihood := p.parts(y)
		return p.settle(i, y, prior, likelihood, 0)
	}
}

// glider returns a Hamiltonian move.
func (p *population) glider() func(i int) float64 {
	dim := p.x.Cols
	memory := slices.Collect(slices.Chunk(make([]float64, 5*dim), dim))
	y, momentum, force, g, h := memory[0], memory[1], memory[2], memory[3], memory[4]
	return func(i int) float64 {
		var prior, likelihood float64
		kick := func(time float64) bool {
			prior, likelihood = p.prior.Try(g, y), p.likelihood.Try(h, y)
			simd.Axpy(g, p.power, h)
			p.shape.Slope(force, g)
			simd.Axpy(momentum, time, force)
			return finite.Is(prior + likelihood)
		}
		copy(y, p.x.Row(i))
		for k := range momentum {
			momentum[k] = p.Rand.NormFloat64()
		}
		energy, size := simd.Dot(momentum, momentum)/2, p.jitter()
		steps := min(12, int(math.Ceil(1.5/size)))
		for s := 0; s <= steps; s++ {
			time := size
			if s == 0 || s == steps {
				time /= 2
			}
			if !kick(time) {
				return 0
			}
			if s < steps {
				p.shape.Stretch(g, momentum)
				simd.Axpy(y, size, g)
			}
		}
		return p.settle(i, y, prior, likelihood, energy-simd.Dot(momentum, momentum)/2)
	}
}
