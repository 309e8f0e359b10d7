package hamilton

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/occam-bayes/occam/internal/infer/sampling"
	"github.com/occam-bayes/occam/internal/infer/warp"
	"github.com/occam-bayes/occam/internal/num/simd"
	"gonum.org/v1/gonum/stat"
)

const (
	openingRound = 10  // iterations between looks at chains that are still climbing
	usualWarmup  = 150 // what progress is first measured against
	maxWarmup    = 1500
	maxWindow    = 2000 // draws kept of a round, however long a warm-up the user asks for
)

// A warmup runs the chains in rounds, between which they pool what they have
// learnt. It has three stages:
//
//  1. Each chain climbs to the bulk of the posterior on short trajectories,
//     rescaling its coordinates after every draw.
//  2. Rounds of growing length each end in a new metric, until the chains agree.
//     Some end in new coordinates as well.
//  3. The step size is tuned to the last metric, and swings are tried.
type warmup struct {
	job    *sampling.Job
	chains []*chain
	learner
	targetCost   float64    // of a gradient in the target's own coordinates, in nanoseconds
	warp, former *warp.Warp // that the chains move in, and that they did before a cure
	fits         int        // of warps so far
	leapt        bool       // the latest was far better than what went before

	done, expected int
	fixed          bool // the number of iterations is the user's
	halvings       int  // that the chains sample with
	moved          bool // a chain has been taken from a mode
	followed       bool // or from anywhere
	divided        int  // rounds in a row that found separate modes
}

func (w *warmup) run() error {
	j, chains := w.job, w.chains
	w.expected = j.WarmupOr(usualWarmup)
	j.Expect(j.Chains * w.expected)
	defer func() { j.Out.Run.Warmup = w.done }()
	if chains[0].StepSize > 0 {
		if !w.fixed {
			w.expect(1000)
		}
		return w.round(w.expected, func(c *chain, _ int) { c.move(math.MaxInt) })
	}
	// Fewer chains need longer to see as much.
	unit := max(100/min(len(chains), 4), 25)
	limit, closing := maxWarmup, unit
	if w.fixed {
		closing = min(w.expected, max(w.expected*15/100, min(unit, w.expected/3), 5))
		limit = w.expected - closing
	}
	if chains[0].Shape == KeptMetric {
		return w.close(w.expected)
	}
	if chains[0].Metrics == nil {
		if err := w.open(limit / 4); err != nil {
			return err
		}
	}
	if err := w.learn(unit*3/5, limit); err != nil {
		return err
	}
	if j.Out.Run.Improper {
		w.giveUp()
		return nil
	}
	if !w.fixed {
		w.expect(w.done + closing)
	}
	if err := w.close(w.expected - w.done); err != nil {
		return err
	}
	if first := chains[0]; first.Shortcuts && first.OpenTarget && !w.fixed && first.MaxDepth > bits.Len(mostSwing) {
		return w.trySwings(closing)
	}
	return nil
}

func (w *warmup) expect(iterations int) {
	w.job.Expect(len(w.chains) * (iterations - w.expected))
	w.expected = iterations
}

// round lets every chain take n iterations.
func (w *warmup) round(n int, iterate func(c *chain, i int)) error {
	w.done += n
	if w.done >= w.expected && !w.fixed && w.chains[0].StepSize == 0 {
		w.expect(w.done + n)
	}
	return w.job.Each(func(of *sampling.Chain) error {
		c := w.chains[of.Index]
		c.spent, c.diverged, c.accepted, c.logSteps, c.tuned = 0, 0, 0, 0, 0
		for i := range n {
			iterate(c, i)
			c.show()
			if c.spent += c.trip.gradients; c.trip.divergent {
				c.diverged++
			}
			if err := c.Tick(); err != nil {
				return err
			}
		}
		return nil
	})
}

func (w *warmup) open(limit int) error {
	const depth = 4
	for w.done < limit {
		err := w.round(min(openingRound, limit-w.done), func(c *chain, i int) {
			if i == 0 {
				c.approach()
			}
			c.move(depth)
			c.tune(c.trip.accept, 1.5)
			if c.trip.accept < 0.01 {
				c.step = c.findStep(c.step)
			}
			c.window.keep(min(c.window.len(), openingRound-1))
			c.window.add(c.current)
			if c.window.len() >= 3 && (w.done > openingRound || !c.cool()) {
				c.measure()
				scale := slices.Clone(c.metric.Scale)
				fisherScale(scale, c.draws.variance, c.gradients.variance)
				c.setMetric(diagonalMetric(scale))
			}
		})
		if err != nil {
			return err
		}
		if w.done >= 2*openingRound && (w.done >= 6*openingRound || !slices.ContainsFunc(w.chains, func(c *chain) bool { return c.climbing })) {
			break
		}
	}
	return nil
}

// cool reports whether the chain begins with the unit metric. It then settles
// its stiffest coordinates first, such as the scale of the noise, where the
// others move all at once. From like starts the two ways often end in different
// modes, as with a group's variance that may collapse.
func (c *chain) cool() bool { return c.Index%2 == 1 && len(c.Job.Init) == 0 }

func (w *warmup) learn(length, limit int) error {
	const shortest = 10
	adrift := 0 // rounds
	for round := 0; limit-w.done >= shortest; round++ {
		if limit-w.done < 2*length {
			length = limit - w.done
		}
		depth := 5 + round
		err := w.round(length, func(c *chain, i int) {
			if i == 0 {
				if c.climbing || c.step < 1e-3 {
					c.approach()
				}
				c.step = c.findStep(c.step)
				if c.climbing || round == 0 {
					c.window.keep(0)
				}
				c.window.keep(min(length, maxWindow) / 2)
			}
			c.move(depth)
			if c.climbing {
				c.tune(c.trip.accept, 1)
			} else {
				c.tune(c.trip.symmetric, gain(i))
			}
			if i%(1+length/maxWindow) == 0 {
				c.window.add(c.current)
			}
			if i == length-1 {
				c.measure()
			}
		})
		if err != nil {
			return err
		}
		if w.adrift() {
			adrift++
		}
		if adrift == 3 && !w.fixed {
			w.job.Out.Run.Improper = true
			break
		}
		settled, calm := w.pool()
		if calm && round >= 1 && w.mend(round) {
			settled = false
		}
		if settled && !w.fixed && round >= 1 {
			break
		}
		length += length / 2
	}
	return nil
}

// pool gives each group of like chains a new metric, and reports whether more
// rounds would gain little, and whether all chains have arrived in one mode.
func (w *warmup) pool() (settled, calm bool) {
	active, lost := w.triage()
	settled, steady := len(lost) == 0, true
	var windows []*window
	for _, c := range active {
		settled, steady = settled && !c.climbing, steady && disagreement([]*window{&c.window}) < 1
		windows = append(windows, &c.window)
	}
	apart := disagreement(windows)
	// Chains that each stay put, far apart, are in separate modes, and will never agree.
	if w.divided++; !settled || !steady || apart < 5 {
		w.divided = 0
	}
	w.share(active)
	for i, c := range lost {
		c.follow(active[i%len(active)])
		w.followed = true
	}
	return settled && apart < 0.3 || w.divided == 3, settled && w.divided == 0
}

// share fits one metric to the windows of each group of like chains.
func (w *warmup) share(chains []*chain) {
	var groups [][]*chain
	for _, c := range chains {
		if i := slices.IndexFunc(groups, func(group []*chain) bool { return group[0].resembles(c) }); i >= 0 {
			groups[i] = append(groups[i], c)
		} else {
			groups = append(groups, []*chain{c})
		}
	}
	for _, group := range groups {
		spent := 0
		for _, c := range group {
			spent += c.spent
		}
		m := w.fit(group, 0.5*float64(spent)*stepCost(w.gradientCost, w.job.Dim, len(group[0].metric.Variances)))
		if group[0].Shape == DiagonalMetric {
			m = diagonalMetric(m.Scale)
		}
		for _, c := range group {
			c.setMetric(m)
			c.halvings = fewHalvings
			if c.climbing {
				c.halvings = 0
			}
		}
	}
}

// triage sorts the chains by the mass around them, greatest first. Those lost
// are in a mode with no mass to speak of, or far behind on their way.
func (w *warmup) triage() (active, lost []*chain) {
	// A chain that still gains may be on its way to another mode. It is given so
	// many iterations, unless it lags by more nats than remote.
	const patience, remote = 400, 1000
	sorted, rising := slices.Clone(w.chains), make([]bool, len(w.chains))
	for i, c := range w.chains {
		mass := c.logMass()
		c.mass, rising[i] = mass, c.climbing || mass > c.mass+3+math.Sqrt(float64(c.dim))
	}
	slices.SortStableFunc(sorted, func(a, b *chain) int { return cmp.Compare(b.mass, a.mass) })
	// The margin covers the error of a volume taken from a few draws.
	best, margin := sorted[0], 20+float64(w.job.Dim)/2
	for _, c := range sorted {
		gap := best.mass - c.mass
		if !(gap > margin) || best.climbing || rising[c.Index] && (w.done < usualWarmup || w.done < patience && gap < remote) {
			active = append(active, c)
			continue
		}
		if lost = append(lost, c); !rising[c.Index] && gap < remote && !w.moved {
			w.moved = true
			w.job.Note("in warm-up chain %d stalled, perhaps in a lesser mode, with about e^-%.0f of the mass that another saw; it was moved there", c.Index+1, gap)
		}
	}
	return active, lost
}

func (w *warmup) close(n int) error {
	err := w.round(n, func(c *chain, i int) {
		if i == 0 {
			c.step = c.findStep(c.step)
		}
		c.halvings = w.halvings
		c.move(math.MaxInt)
		c.tune(c.trip.symmetric, gain(i))
		if i >= n/4 {
			c.logSteps += math.Log(c.step)
			c.tuned++
		}
	})
	if err != nil || n == 0 {
		return err
	}
	steps := make([]float64, len(w.chains))
	for i, c := range w.chains {
		sum, count := 0.0, 0.0
		for _, other := range w.chains {
			if other.metric == c.metric {
				sum, count = sum+other.logSteps, count+other.tuned
			}
		}
		steps[i] = math.Exp(sum / count)
	}
	diverged := 0
	for _, c := range w.chains {
		diverged += c.diverged
	}
	if 4*diverged > n*len(w.chains) {
		w.halvings = fewHalvings
	}
	for i, c := range w.chains {
		c.step, c.halvings = steps[i], w.halvings
	}
	return nil
}

// gain is the size of the i-th correction of a stochastic approximation.
func gain(i int) float64 { return 2 / math.Pow(float64(i+3), 0.6) }

// tune moves the step size towards the target acceptance, given the latest
// trip's sum of acceptances.
func (c *chain) tune(accept, gain float64) {
	// The rejection rate goes as the square of the step, so a higher target needs a higher gain.
	gap := (accept/float64(c.trip.steps) - c.TargetAccept) * max(0.2/(1-c.TargetAccept), 1)
	c.step = min(max(c.step*math.Exp(gain*max(gap, -1)), minStep), maxStep)
}

// measure takes the moments of the window, and sees whether the density has
// risen through it by more than it varies at equilibrium, which is √(dim/2).
func (c *chain) measure() {
	c.draws, c.gradients = momentsOf(c.window.x, c.dim), momentsOf(c.window.g, c.dim)
	logp := c.window.logp
	third := max(len(logp)/3, 1)
	rise := stat.Mean(logp[len(logp)-third:], nil) - stat.Mean(logp[:third], nil)
	c.climbing = rise > 3+5*math.Sqrt(float64(c.dim)/2)
}

// logMass estimates the log of the posterior mass around the chain, up to a
// constant, as its mean log density plus its log volume.
func (c *chain) logMass() float64 {
	scale := slices.Clone(c.metric.Scale)
	fisherScale(scale, c.draws.variance, c.gradients.variance)
	simd.Log(scale, scale)
	return stat.Mean(c.window.logp, nil) + simd.Sum(scale)
}

// resembles reports whether two chains see curvatures alike enough to share a
// metric.
func (c *chain) resembles(other *chain) bool {
	const ratio = 100
	for i, a := range c.gradients.variance {
		if b := other.gradients.variance[i]; a > ratio*b || b > ratio*a {
			return false
		}
	}
	return true
}

// follow moves the chain to where another is. Their own random numbers soon
// part them.
func (c *chain) follow(leader *chain) {
	copy(c.current.x, leader.current.x)
	copy(c.current.force, leader.current.force)
	c.current.logp, c.step, c.climbing, c.halvings = leader.current.logp, leader.step, leader.climbing, leader.halvings
	c.setMetric(leader.metric)
	c.window.keep(0)
}

// approach takes a chain that is very far from the posterior most of the way.
func (c *chain) approach() {
	t := c.current
	if logp := c.Eval.Approach(t.x[:c.dim], t.force[:c.dim], t.logp, c.metric.Scale); logp != t.logp {
		t.logp, c.climbing = logp, true
		c.setMetric(c.metric)
		c.step = c.findStep(c.step)
		c.window.keep(0)
	}
}
