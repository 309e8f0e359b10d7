package hamilton

import (
	"fmt"
	"math"

	"github.com/occam-bayes/occam/internal/infer/sampling"
	"github.com/occam-bayes/occam/internal/infer/warp"
	"github.com/occam-bayes/occam/internal/num/linalg"
)

// seen is how many draws of each chain a cure learns from.
const seen = 250

// glance returns the positions of those draws.
func (c *chain) glance() (places []int) {
	each := c.Job.Out.PerChain
	for k := range min(seen, each) {
		places = append(places, c.Index*each+k*each/min(seen, each))
	}
	return places
}

// reshape is the cure for funnels. It reports whether it has found any, and so
// given the chains new coordinates, to which they must then be retuned.
func (w *warmup) reshape() bool {
	const trifle = 1e8 // nanoseconds
	j, spent := w.job, 0.0
	var draws []float64
	for _, c := range w.chains {
		gradients, _ := c.Eval.Counts()
		spent += float64(gradients) * stepCost(w.gradientCost, j.Dim, 0)
	}
	if w.fixed || warp.Cost(j.Dim) > max(spent, trifle) {
		return false
	}
	for _, c := range w.chains {
		for _, i := range c.glance() {
			draws = append(draws, j.Out.Point(i)...)
		}
	}
	found := warp.Fit(w.chains[0].Eval.Try, linalg.Wrap(len(draws)/j.Dim, j.Dim, draws))
	if found != nil {
		w.adopt(found)
	}
	return found != nil
}

// adopt gives the chains other coordinates, and leaves them where they are.
func (w *warmup) adopt(found warp.Warp) {
	for _, c := range w.chains {
		x := c.current.x[:c.dim]
		c.warp.Apply(x)
		found.Invert(x)
		c.warp, c.density = found, found.Density(c.Eval.Gradient)
		c.current.logp = c.density(c.current.force[:c.dim], x)
	}
}

// shorten is the cure for divergences. It raises the target acceptance, unless
// the user has set it or the warm-up, and lets a step be halved more often.
func (w *warmup) shorten() string {
	const highest = 0.99
	target := w.chains[0].TargetAccept
	switch {
	case w.fixed || w.halvings == fewHalvings:
		return ""
	case w.chains[0].OpenTarget && target < highest:
		target = min(1-(1-target)/4, highest)
	case w.halvings == mostHalvings:
		return ""
	}
	w.halvings = mostHalvings
	for _, c := range w.chains {
		c.TargetAccept = target
	}
	return fmt.Sprintf("shorter steps (target acceptance %.4g, each halved up to %d times)", target, mostHalvings)
}

// retune learns the metric anew from the draws so far, which have seen more of
// the posterior than any window, and tunes the step size to it. No chain is moved.
func (w *warmup) retune() (gradients float64, err error) {
	const closing = 100
	out := w.job.Out
	err = w.job.Each(func(of *sampling.Chain) error {
		c := w.chains[of.Index]
		t := c.take()
		for _, i := range c.glance() {
			copy(t.x, out.Point(i))
			c.warp.Invert(t.x[:c.dim])
			t.logp = c.density(t.force[:c.dim], t.x[:c.dim])
			c.window.add(t)
			c.spent += int(out.Stats.Leapfrogs[i])
		}
		c.settle(c.current)
		c.measure()
		return nil
	})
	if err != nil {
		return 0, err
	}
	w.share(w.chains)
	w.expect(w.done + closing)
	if err := w.close(closing); err != nil {
		return 0, err
	}
	out.Run.Warmup += closing
	for _, c := range w.chains {
		gradients += float64(c.spent) / closing
	}
	return gradients, nil
}

// adrift reports whether some coordinate of half the chains wanders over a vast range
// in a way that no proper density allows. Under one, Cov(x, ∂log p/∂x) = −1, so
// the product of their deviations is at least 1, and passes 1e6 only on a ridge
// that is too thin for float64.
func (w *warmup) adrift() bool {
	const vast, thinnest = 1e7, 1e6
	count := 0
	for _, c := range w.chains {
		lost := false
		for i, variance := range c.draws.variance {
			product := math.Sqrt(variance) * math.Sqrt(c.gradients.variance[i])
			lost = lost || variance > vast*vast && !(product > 1e-3 && product < thinnest)
		}
		if lost && !c.climbing {
			count++
		}
	}
	return 2*count >= len(w.chains)
}

// giveUp has the chains fill their draws at the least cost.
func (w *warmup) giveUp() {
	const depth = 3
	for _, c := range w.chains {
		c.MaxDepth, c.halvings = min(c.MaxDepth, depth), 0
	}
}
