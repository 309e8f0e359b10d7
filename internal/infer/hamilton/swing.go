package hamilton

import (
	"math"
	"math/bits"

	"github.com/occam-bayes/occam/internal/num/finite"
)

const (
	// A swing turns a standard normal's orbit by this angle, 112°. Its draws are then worth
	// twice their number for a mean, all of it for a tail quantile, and three quarters for
	// a variance. A trajectory that runs to its U-turn takes longer and gives less of each.
	swingAngle = 1.96
	mostSwing  = 10 // steps
	// One transition in so many still runs to its U-turn, to reach what the metric does not fit.
	treeEvery = 16
	// A vault is tried from so many dimensions, where small misfits add up to shorten the steps.
	leastVaulted = 1000
)

// swing is one transition of plain HMC through an angle, in steps that are exact rotations.
func (s *system) swing(angle float64, steps int) {
	defer func(was float64) { s.exact = was }(s.exact)
	s.exact = 4
	step := 2 * math.Sin(angle/float64(2*steps))
	start := s.launch()
	s.trip.depth = bits.Len(uint(steps))
	end, spare := start, [2]*state{s.take(), s.take()}
	ok, halved := true, false
	for i := 0; i < steps && ok; i++ {
		split, reversible := s.advance(spare[i&1], end, step)
		end, halved = spare[i&1], halved || split
		ok = reversible && end.energy-start.energy <= maxEnergyError
	}
	s.finish(start, end, halved, ok)
}

// vault is a swing in two stages. They keep a standard normal's energy as rotations do, and also,
// to first order, that of a normal whose variances are a little off. So a posterior that is
// nearly normal needs no more of them as its dimension grows.
func (s *system) vault(angle float64) {
	// The middle kick times the drift is u, for which the error of the energy has a double root.
	cos, sin := math.Cos(angle), math.Sin(angle)
	u := 4 * (1 - cos) / (3 - cos + math.Sqrt((3-cos)*(3-cos)+16*cos))
	outer, drift := (1-u-cos)/sin, sin/(2-u)
	start, end := s.launch(), s.take()
	s.trip.depth = 2
	if s.stage(end, start, outer, drift, u/drift); finite.Is(end.energy) {
		s.stage(end, end, 0, drift, outer)
	}
	s.finish(start, end, false, end.energy-start.energy <= maxEnergyError)
}

// finish moves to the end of a swing by Metropolis's rule, if it is ok.
func (s *system) finish(start, end *state, halved, ok bool) {
	weight, _ := s.weigh(end, halved)
	if !ok {
		s.trip.accept, s.trip.symmetric = 0, 0
	} else if weight >= 1 || s.rng.Float64() < weight {
		start = end
	}
	s.settle(start)
}

// trySwings has the chains swing, if the posterior is near enough to normal for
// that to be quicker, in the number of steps that trial rounds show to be best.
func (w *warmup) trySwings(n int) error {
	const mostMisfit, mostRejected, trials = 1.0, 0.1, 3
	first, tree := w.chains[0], 0.0
	for _, c := range w.chains {
		if c.metric != first.metric || c.diverged > 0 || !(c.metric.misfit.worst < mostMisfit) {
			return nil
		}
		tree += float64(c.spent) / float64(n*len(w.chains))
	}
	each := stepCost(w.gradientCost, first.dim, len(first.metric.Variances))
	// price is the time for an effective draw, given the share of swings that are rejected.
	price := func(gradients, rejected float64) float64 {
		if rejected > mostRejected {
			return math.Inf(1)
		}
		// Rejections gather in the tails, and hold a chain there, so they count three times.
		correlation := 3*rejected + (1-3*rejected)*math.Cos(swingAngle)
		return (gradients*each + w.drawCost()) * (1 + correlation) / (1 - correlation)
	}
	// Rejections grow a little slower than the square of the kicks.
	kick := func(steps int) float64 { return math.Pow(math.Tan(swingAngle/float64(2*steps)), 1.5) }
	best, least := 0, tree*each+w.drawCost()
	steps := min(int(math.Ceil(swingAngle/first.step)), mostSwing)
	tried := map[int]bool{}
	for len(tried) < trials && !tried[steps] {
		tried[steps] = true
		gradients, rejected, err := w.trial(n, func(c *chain) { c.swing(swingAngle, steps) })
		if err != nil || math.IsInf(rejected, 1) {
			return err
		}
		if p := price(gradients, rejected); p < least {
			best, least = steps, p
		}
		from, hope := steps, 0.93*least
		for k := 1; k <= mostSwing; k++ {
			if p := price(float64(k), rejected*kick(k)/kick(from)); p < hope && !tried[k] {
				steps, hope = k, p
			}
		}
	}
	vaults := false
	if best > 2 && first.dim >= leastVaulted {
		gradients, rejected, err := w.trial(n, func(c *chain) { c.vault(swingAngle) })
		if err != nil {
			return err
		}
		vaults = price(gradients, rejected) < least
	}
	for _, c := range w.chains {
		c.swings, c.vaults = best, vaults
	}
	return nil
}

// trial makes a round of some swing, and returns the gradients of one and the share
// that are rejected, which is +Inf if any diverges.
func (w *warmup) trial(n int, swing func(*chain)) (gradients, rejected float64, err error) {
	err = w.round(n, func(c *chain, _ int) {
		swing(c)
		c.accepted += c.trip.symmetric
	})
	rejected = 1
	for _, c := range w.chains {
		if c.diverged > 0 {
			rejected = math.Inf(1)
		}
		rejected -= c.accepted / float64(n*len(w.chains))
		gradients += float64(c.spent) / float64(n*len(w.chains))
	}
	return gradients, rejected, err
}
