package mcmc

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/occam-bayes/occam/internal/infer/sampling"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// A walk is one point that moves by random-walk Metropolis steps, and learns
// their sizes. The samplers that need no gradient are made of it.
type walk struct {
	rng     *rand.Rand
	density func(x []float64) float64
	x, y, z []float64 // the point, and scratch
	logp    float64

	steps []float64 // of each coordinate alone
	shape *sampling.Shape
	scale float64 // of a joint step, in units of shape

	tuning         float64 // the gain of adaptation; 0 fixes the steps
	accepts, tries float64 // the sum and number of acceptance probabilities
}

// The acceptance rates at which a random walk is fastest on a normal target, in
// one dimension and in many (Roberts and Rosenthal 2001).
const bestAlone, bestJointly = 0.44, 0.234

func newWalk(rng *rand.Rand, density func([]float64) float64, x []float64) *walk {
	n := len(x)
	return &walk{rng: rng, density: density, x: slices.Clone(x), y: make([]float64, n), z: make([]float64, n), logp: density(x),
		steps: slices.Repeat([]float64{1}, n), scale: 2.38 / math.Sqrt(float64(n))}
}

// startWalk returns a walk on the chain's target, from where it is not far down.
func startWalk(c *sampling.Chain) (*walk, error) {
	x := make([]float64, c.Job.Dim)
	logp, err := c.Start(x, nil)
	if err != nil {
		return nil, err
	}
	if c.Job.Warmup >= 0 {
		c.Eval.Approach(x, nil, logp, nil)
	}
	c.Eval.Lenient = true // proposals overshoot to where any formula overflows
	c.Eval.ForgetNaN()
	return newWalk(c.Rand, c.Eval.LogDensity, x), nil
}

// try moves to w.y with the Metropolis-Hastings probability, which it returns.
func (w *walk) try(logHastings float64) float64 {
	logp := w.density(w.y)
	accept := 0.0
	if ratio := logp - w.logp + logHastings; ratio >= 0 {
		accept = 1
	} else if ratio > -700 {
		accept = simd.ScalarExp(ratio)
	}
	if accept == 1 || w.rng.Float64() < accept {
		w.x, w.y, w.logp = w.y, w.x, logp
	}
	w.accepts, w.tries = w.accepts+accept, w.tries+1
	return accept
}

func (w *walk) tune(size *float64, accept, target float64) {
	if w.tuning > 0 {
		*size = min(max(*size*math.Exp(w.tuning*(accept-target)), 1e-100), 1e100)
	}
}

// block steps in some coordinates together.
func (w *walk) block(coordinates ...int) {
	copy(w.y, w.x)
	for _, i := range coordinates {
		w.y[i] += w.steps[i] * w.rng.NormFloat64()
	}
	accept := w.try(0)
	for _, i := range coordinates {
		w.tune(&w.steps[i], accept, best(len(coordinates)))
	}
}

func best(dim int) float64 {
	if dim == 1 {
		return bestAlone
	}
	return bestJointly
}

// sweep steps in each coordinate in turn.
func (w *walk) sweep() {
	for i := range w.x {
		w.block(i)
	}
}

// leap steps in all coordinates, along the shape.
func (w *walk) leap(target float64) {
	for i := range w.z {
		w.z[i] = w.scale * w.rng.NormFloat64()
	}
	w.shape.Stretch(w.y, w.z)
	simd.Axpy(w.y, 1, w.x)
	w.tune(&w.scale, w.try(0), target)
}

// acceptance returns the mean acceptance probability since it was last called.
func (w *walk) acceptance() float64 {
	mean := w.accepts / max(w.tries, 1)
	w.accepts, w.tries = 0, 0
	return mean
}

// gain is the size of the i-th correction of a stochastic approximation.
func gain(i int) float64 { return 3 / math.Pow(float64(i+2), 0.6) }

// learn runs n iterations of warm-up. The first are sweeps, which find each
// coordinate's scale; the others are moves, in windows of doubling length that
// each end in a new shape.
func (w *walk) learn(c *sampling.Chain, n int, move func()) error {
	opening, closing := min(n/5, 200), n/8
	defer func() { w.tuning = 0 }()
	for i := range opening {
		w.tuning = max(gain(i), 2*(1-2*float64(i)/float64(opening)))
		if w.sweep(); c.Tick() != nil {
			return c.Job.Err()
		}
	}
	w.shape = sampling.DiagonalShape(w.steps, 1/2.38)
	left := n - opening - closing
	for length := max(left/31, 20); left > 0 || closing > 0; length *= 2 {
		last := left == 0
		if last {
			length, closing = closing, 0
		} else if left -= length; left < 2*length {
			length, left = length+left, 0
		}
		every := 1 + length/(200+40*len(w.x))
		var seen []float64
		for i := range length {
			w.tuning = gain(i + 3)
			if move(); c.Tick() != nil {
				return c.Job.Err()
			}
			if i%every == 0 {
				seen = append(seen, w.x...)
			}
		}
		if !last {
			// Random-walk draws are worth about 0.3/dim each.
			worth := min(float64(len(seen)/len(w.x)), 0.3*float64(length)/float64(len(w.x))*max(1, w.tries/float64(length)))
			w.shape = sampling.FitShape(linalg.Wrap(len(seen)/len(w.x), len(w.x), seen), worth, w.shape)
		}
		w.acceptance()
	}
	return nil
}

// runWalks warms up a walk for each chain, which prepare returns the move of,
// and keeps their draws.
func runWalks(j *sampling.Job, warmup int, cures sampling.Cures, prepare func(c *sampling.Chain, w *walk, warmup int) (move func(), err error)) error {
	warmup, thin := j.WarmupOr(warmup), j.ThinOr(1)
	j.Expect(j.Chains * (warmup + j.Draws*thin))
	walks, moves := make([]*walk, j.Chains), make([]func(), j.Chains)
	err := j.Each(func(c *sampling.Chain) (err error) {
		if walks[c.Index], err = startWalk(c); err == nil {
			moves[c.Index], err = prepare(c, walks[c.Index], warmup)
		}
		return err
	})
	if err != nil {
		return err
	}
	j.Out.Stats.Accept = make([]float64, j.Out.Len())
	err = j.Persist(thin, cures, func(c *sampling.Chain, thin int) error {
		w := walks[c.Index]
		w.acceptance()
		for range j.Draws {
			if err := repeat(c, thin, moves[c.Index]); err != nil {
				return err
			}
			j.Out.Stats.Accept[c.Keep(w.x, w.logp)] = w.acceptance()
		}
		return nil
	})
	if err != nil {
		return err
	}
	return j.ReportNaN()
}

// repeat makes n iterations.
func repeat(c *sampling.Chain, n int, move func()) error {
	for range n {
		move()
		if err := c.Tick(); err != nil {
			return err
		}
	}
	return nil
}
