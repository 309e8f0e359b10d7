package hamilton

import (
	"fmt"
	"math"

	"github.com/occam-bayes/occam/internal/infer/sampling"
)

// review fills the windows with some of the latest draws, which have seen more of
// the posterior than any round, and learns the metric anew from them.
func (w *warmup) review() error {
	const seen = 250 // of each chain
	out := w.job.Out
	err := w.job.Each(func(of *sampling.Chain) error {
		c, n := w.chains[of.Index], min(seen, out.PerChain)
		c.window.keep(0)
		for k := range n {
			i := c.Index*out.PerChain + k*out.PerChain/n
			c.recall(out.Point(i))
			c.spent += int(out.Stats.Leapfrogs[i])
		}
		c.measure()
		c.swings = 0
		return nil
	})
	if err == nil {
		w.share(w.chains)
	}
	return err
}

// reshape is the cure for funnels. It reports whether it has given the chains new
// coordinates. Either way they must be retuned before they draw again.
func (w *warmup) reshape() bool {
	if w.fixed || w.review() != nil { // which the next check of the job reports
		return false
	}
	w.former, w.leapt = w.warp, false
	spent := 0.0
	for _, c := range w.chains {
		gradients, _ := c.Eval.Counts()
		spent += float64(gradients) * stepCost(w.gradientCost, c.dim, 0)
	}
	plain := w.warp != nil && w.try(nil)
	return w.straighten(spent) || plain
}

// restore takes back the coordinates from before [warmup.reshape]. A warp that was given up
// must earn its return, since draws that missed a tail may have flattered its ESS.
func (w *warmup) restore() {
	if w.warp != nil {
		w.adopt(w.former)
	} else if w.review() == nil {
		w.try(w.former)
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

// retune learns the metric anew from the draws so far, and tunes the step size to it. No chain is moved.
func (w *warmup) retune() (gradients float64, err error) {
	const closing = 100
	if err := w.review(); err != nil {
		return 0, err
	}
	w.expect(w.done + closing)
	if err := w.close(closing); err != nil {
		return 0, err
	}
	w.job.Out.Run.Warmup += closing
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
