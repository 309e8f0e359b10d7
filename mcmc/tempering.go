package mcmc

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/infer/sampling"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/posterior"
)

// Tempering is parallel tempering, which finds and weighs separate modes. It
// needs no gradient.
//
// Each chain is a ladder of copies of the target, ever flatter, whose neighbours
// swap points in alternation. Warm-up spaces the rungs so that all swaps are
// equally likely (Syed, Bouchard-Côté, Deligiannidis and Doucet 2022). If the
// target is a [density.Splitter] with a proper prior, the last rung is that
// prior. Otherwise it is the whole density to the power 1e-5.
type Tempering struct {
	Temperatures int // rungs; 0 means 12 + 3√dimension
}

const flattest = 1e-5

// Sample implements [Sampler].
func (t Tempering) Sample(ctx context.Context, target density.Target, s Settings) (*posterior.Draws, error) {
	var prior density.Target
	tempered := target
	if splitter, ok := target.(density.Splitter); ok {
		if p, likelihood, err := splitter.Split(); err == nil {
			prior, tempered = p, likelihood
		}
	}
	return sampling.Run(ctx, "tempering", target, s.plan(), func(j *sampling.Job) error {
		j.Out.Run.Tempered = true
		const warmup = 1500
		rungs := cmp.Or(t.Temperatures, 12+int(3*math.Sqrt(float64(j.Dim))))
		if err := sampling.InRange("the number of temperatures", rungs, 2, 1000); err != nil {
			return err
		}
		// Each rung has a shape, and the points of up to half of the warm-up.
		if err := j.Afford(float64(rungs*j.Dim)*float64(2*min(j.Dim, 200)+j.WarmupOr(warmup)), rungs, "temperatures"); err != nil {
			return err
		}
		ladders := make([]*ladder, j.Chains)
		err := runWalks(j, warmup, sampling.Cures{Hops: true}, func(c *sampling.Chain, w *walk, warmup int) (func(), error) {
			l := &ladder{cold: w, power: make([]float64, rungs), refusals: make([]float64, rungs-1)}
			ladders[c.Index] = l
			l.build(newBlend(j, prior, tempered))
			return l.move, l.learn(c, warmup)
		})
		if err != nil {
			return err
		}
		for _, l := range ladders {
			if worst := slices.Max(l.refusals) / float64(l.moves/2); worst > 0.9 {
				j.Warn("neighbouring temperatures refuse %.0f%% of their swaps, so modes may be missed; use more temperatures", 100*worst)
				break
			}
		}
		return nil
	})
}

// A blend is prior × likelihood^power, for one goroutine.
type blend struct {
	prior, likelihood *sampling.Evaluator // prior may be nil
}

func newBlend(j *sampling.Job, prior, likelihood density.Target) blend {
	b := blend{likelihood: j.NewEvaluator(likelihood)}
	if prior != nil {
		b.prior = j.NewEvaluator(prior)
	}
	return b
}

// parts returns the two log densities. Flat copies stray to where formulas overflow.
func (b blend) parts(x []float64) (prior, likelihood float64) {
	if b.prior != nil {
		if prior = b.prior.Try(nil, x); math.IsInf(prior, -1) {
			return prior, prior
		}
	}
	return prior, b.likelihood.Try(nil, x)
}

func temper(prior, likelihood, power float64) float64 {
	if math.IsInf(likelihood, -1) {
		return likelihood
	}
	return prior + power*likelihood
}

type ladder struct {
	blend
	cold     *walk
	rungs    []*walk
	power    []float64
	refusals []float64 // summed, between each rung and the next
	moves    int
}

func (l *ladder) build(b blend) {
	l.blend, l.rungs = b, []*walk{l.cold}
	last := len(l.power) - 1
	for k := range l.power {
		if l.power[k] = math.Pow(flattest, float64(k)/float64(last)); k == last && b.prior != nil {
			l.power[k] = 0
		}
		if k > 0 {
			l.rungs = append(l.rungs, newWalk(l.cold.rng, func(x []float64) float64 {
				prior, likelihood := b.parts(x)
				return temper(prior, likelihood, l.power[k])
			}, l.cold.x))
		}
	}
}

func (l *ladder) move() {
	for _, w := range l.rungs {
		if w.sweep(); w.shape != nil {
			for range (len(w.x) + 1) / 2 {
				w.leap(bestJointly)
			}
		}
	}
	for k := l.moves % 2; k+1 < len(l.rungs); k += 2 {
		a, b := l.rungs[k], l.rungs[k+1]
		priorA, likelihoodA := l.parts(a.x)
		priorB, likelihoodB := l.parts(b.x)
		accept := math.Exp(min(0, (l.power[k]-l.power[k+1])*(likelihoodB-likelihoodA)))
		if a.rng.Float64() < accept {
			a.x, b.x = b.x, a.x
			a.logp, b.logp = temper(priorB, likelihoodB, l.power[k]), temper(priorA, likelihoodA, l.power[k+1])
		}
		if l.refusals[k]++; accept > 0 {
			l.refusals[k] -= accept
		}
	}
	l.moves++
}

// learn runs rounds of doubling length, and respaces the rungs after each but the last.
func (l *ladder) learn(c *sampling.Chain, left int) error {
	dim := len(l.cold.x)
	for length := max(left/63, 10); left > 0; length *= 2 {
		if left -= length; left < length {
			length, left = length+left, 0
		}
		seen := make([][]float64, len(l.rungs))
		for i := range length {
			for k, w := range l.rungs {
				if w.tuning = gain(i); dim > 1 && left > 0 {
					seen[k] = append(seen[k], w.x...)
				}
			}
			if l.move(); c.Tick() != nil {
				return c.Job.Err()
			}
		}
		if left > 0 {
			l.respace()
		}
		for k, w := range l.rungs {
			if w.tuning, w.logp = 0, w.density(w.x); seen[k] != nil {
				w.shape = sampling.FitShape(linalg.Wrap(length, dim, seen[k]), float64(length)/4, cmp.Or(w.shape, sampling.DiagonalShape(w.steps, 1)))
			}
		}
		clear(l.refusals)
		l.moves = 0
	}
	return nil
}

// respace places the rungs at equal steps of the cumulative rate of refusal.
func (l *ladder) respace() {
	last, old := len(l.power)-1, slices.Clone(l.power)
	cumulative := make([]float64, last+1)
	for k, r := range l.refusals {
		cumulative[k+1] = cumulative[k] + r + 0.01*float64(l.moves)
	}
	for k := 1; k < last; k++ {
		want := cumulative[last] * float64(k) / float64(last)
		above, _ := slices.BinarySearch(cumulative, want)
		share := (want - cumulative[above-1]) / (cumulative[above] - cumulative[above-1])
		l.power[k] = old[above-1] * math.Pow(cmp.Or(old[above], old[above-1]/100)/old[above-1], share)
	}
}
