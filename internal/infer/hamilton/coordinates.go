package hamilton

import (
	"math"
	"slices"

	"github.com/occam-bayes/occam/internal/infer/warp"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/linalg"
)

// mend looks for new coordinates after a round of warm-up, if the posterior is not yet
// near to normal. It reports whether they are so much better that the draws before
// them cannot have seen enough.
func (w *warmup) mend(round int) (leapt bool) {
	const (
		tolerated = 0.03 // misfit of a coordinate
		mostFits  = 4
		trifle    = 2e6 // nanoseconds
	)
	misfits := slices.ContainsFunc(w.chains, func(c *chain) bool { return c.metric.misfit.worst > tolerated })
	// After two failures, only much longer rounds may show more.
	waiting := w.fits >= 2 && w.warp == nil && round%2 == 1
	if !w.chains[0].Shortcuts || w.fixed || w.fits == mostFits || waiting || !misfits && !w.leapt {
		return false
	}
	w.fits++
	before := w.price(w.drawCost())
	w.leapt = w.straighten(max(float64(w.job.Out.Len())*w.price(0)/2, trifle)) && w.price(w.drawCost()) < 0.7*before
	return w.leapt
}

// straighten looks in the chains' windows for coordinates that are nearer to normal,
// spending up to about so many nanoseconds. It reports whether it has taken any.
func (w *warmup) straighten(nanoseconds float64) bool {
	const fewest, most = 30, 300 // draws
	dim, budget := w.job.Dim, warp.Budget{Total: nanoseconds, Gradient: w.targetCost}
	if !budget.Allows(dim) {
		return false
	}
	var xs, gs []float64
	x, g, probe := make([]float64, dim), make([]float64, dim), w.chains[0].Eval.Probe
	for _, c := range w.chains {
		for i := 0; i < c.window.len(); i += 1 + c.window.len()*len(w.chains)/most {
			if finite.Is(probe(g, c.original(x, c.window.x[i*dim:]))) {
				xs, gs = append(xs, x...), append(gs, g...)
			}
		}
	}
	n := len(xs) / dim
	if n < fewest {
		return false
	}
	found := warp.Fit(probe, warp.Sample{X: linalg.Wrap(n, dim, xs), G: linalg.Wrap(n, dim, gs)}, budget, w.rng)
	return found != nil && w.try(found)
}

// try gives the chains other coordinates, or the target's own for nil, and a metric for
// them, if that promises cheaper draws. It reports whether it has.
func (w *warmup) try(found *warp.Warp) bool {
	trial := *w
	trial.chains = nil
	for _, c := range w.chains {
		twin := *c
		twin.system, twin.window = newSystem(c.density, c.rng, c.dim), window{dim: c.dim}
		twin.metric = c.metric
		copy(twin.current.x, c.current.x)
		trial.chains = append(trial.chains, &twin)
	}
	trial.adopt(found)
	x := make([]float64, w.job.Dim)
	for i, twin := range trial.chains {
		c := w.chains[i]
		for y := range slices.Chunk(c.window.x, c.dim) {
			twin.recall(c.original(x, y))
		}
		if !finite.Is(twin.current.logp) || !finite.All(twin.window.logp) || !finite.All(twin.window.g) {
			return false
		}
		twin.measure()
		if twin.climbing, twin.mass = false, twin.logMass(); c.warp == nil {
			twin.plain = c.metric
		}
	}
	trial.share(trial.chains)
	// Draws in the present coordinates have seen more of the tails than those that they were
	// fitted to. The windows have too few there to show what that gains.
	margin := 1.0
	if found != nil && w.leapt {
		margin = 1.1
	}
	if !(trial.price(w.drawCost()) < margin*w.price(w.drawCost())) {
		return false
	}
	w.warp, w.gradientCost = found, trial.gradientCost
	for i, twin := range trial.chains {
		*w.chains[i] = *twin
	}
	return true
}

// price is roughly the nanoseconds that an effective draw would take, given those that
// a draw takes beside its steps.
func (w *warmup) price(overhead float64) (worst float64) {
	for _, c := range w.chains {
		m := c.metric
		steps := math.Sqrt(1 + 10*m.misfit.total/math.Sqrt(float64(c.dim)))
		worst = max(worst, (steps*stepCost(w.gradientCost, c.dim, len(m.Variances))+overhead)*(1+m.misfit.worst))
	}
	return worst
}

// drawCost is roughly the nanoseconds that it takes to store and summarise a draw. It
// does not count the variables, so that generated quantities leave the draws alone.
func (w *warmup) drawCost() float64 { return 1500 + 140*float64(w.job.Dim) }

// adopt gives the chains other coordinates, and leaves them where they are.
func (w *warmup) adopt(found *warp.Warp) {
	w.warp, w.gradientCost = found, w.targetCost
	if found != nil {
		w.gradientCost += found.Cost()
	}
	for _, c := range w.chains {
		x := c.original(c.current.x[:c.dim], c.current.x)
		if c.warp, c.density = nil, c.Eval.Gradient; found != nil {
			c.warp = found.NewMap()
			c.warp.Invert(x)
			c.density = c.warp.Density(c.Eval.Gradient)
		}
		c.current.logp = c.density(c.current.force[:c.dim], x)
	}
}

// original stores in x, and returns, the target's own coordinates of the chain's y.
func (c *chain) original(x, y []float64) []float64 {
	if copy(x, y); c.warp != nil {
		c.warp.Apply(x, x)
	}
	return x
}

// recall adds to the window a point in the target's own coordinates.
func (c *chain) recall(x []float64) {
	t := c.take()
	if copy(t.x, x); c.warp != nil {
		c.warp.Invert(t.x[:c.dim])
	}
	t.logp = c.density(t.force[:c.dim], t.x[:c.dim])
	c.window.add(t)
	c.settle(c.current)
}
