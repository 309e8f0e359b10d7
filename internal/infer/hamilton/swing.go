package hamilton

import (
	"math"
	"math/bits"
)

const (
	// A swing turns a standard normal's orbit by this angle, 112°. Its draws are then worth
	// twice their number for a mean, all of it for a tail quantile, and three quarters for
	// a variance. A trajectory that runs to its U-turn takes longer and gives less of each.
	swingAngle = 1.96
	mostSwing  = 10 // steps
	// One transition in so many still runs to its U-turn, to reach what the metric does not fit.
	treeEvery = 16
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
		if err := w.round(n, func(c *chain, _ int) {
			c.swing(swingAngle, steps)
			c.accepted += c.trip.symmetric
		}); err != nil {
			return err
		}
		rejected, gradients := 1.0, 0.0
		for _, c := range w.chains {
			if c.diverged > 0 {
				return nil
			}
			rejected -= c.accepted / float64(n*len(w.chains))
			gradients += float64(c.spent) / float64(n*len(w.chains))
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
	for _, c := range w.chains {
		c.swings = best
	}
	return nil
}
