package hamilton

import (
	"math"

	"github.com/occam-bayes/occam/internal/num/simd"
)

// A tree is a stretch of a trajectory, from first to last in the order of
// integration. It is one holder of each of its three states.
type tree struct {
	first, last, pick *state
	weight            float64
}

// noUTurn is one transition of the multinomial no-U-turn sampler (Hoffman and
// Gelman 2014; Betancourt 2017, arXiv:1701.02434).
func (s *system) noUTurn(step float64, maxDepth int) {
	start := s.launch()
	start.holders = 3
	whole := tree{start, start, start, 1}
	for bits := s.rng.Uint64(); s.trip.depth < maxDepth; bits >>= 1 {
		if backward := bits&1 == 1; backward != (step < 0) {
			whole.first, whole.last, step = whole.last, whole.first, -step
		}
		half, ok := s.grow(whole.last, step, s.trip.depth)
		if !ok {
			break
		}
		// Favouring the new half moves the chain further.
		turned := s.join(&whole, half, step, s.trip.depth, whole.weight)
		if s.trip.depth++; turned {
			break
		}
	}
	s.settle(whole.pick)
}

// grow returns the 2^depth states after from, unless they turn or diverge.
func (s *system) grow(from *state, step float64, depth int) (tree, bool) {
	if depth == 0 {
		t := s.take()
		t.holders = 3
		halved, reversible := s.advance(t, from, step)
		weight, ok := s.weigh(t, halved)
		return tree{t, t, t, weight}, ok && reversible
	}
	a, ok := s.grow(from, step, depth-1)
	if !ok {
		return a, false
	}
	b, ok := s.grow(a.last, step, depth-1)
	if !ok {
		return a, false
	}
	turned := s.join(&a, b, step, depth-1, a.weight+b.weight)
	return a, !turned
}

// join appends b to a, both of the given depth, and takes b's pick with
// probability b.weight/against. It reports a U-turn of the whole, or of either
// half with one state of the other, which catches orbits that the ends miss.
func (s *system) join(a *tree, b tree, step float64, depth int, against float64) (turned bool) {
	turned = s.turned(a.first, b.last, step) ||
		depth > 0 && (s.turned(a.first, b.first, step) || s.turned(a.last, b.last, step))
	if b.weight >= against || s.rng.Float64()*against < b.weight {
		a.pick, b.pick = b.pick, a.pick
	}
	s.release(b.pick)
	s.release(b.first)
	s.release(a.last)
	a.last = b.last
	a.weight += b.weight
	return turned
}

// turned reports whether going on at either end would bring two states closer,
// as the metric measures distance.
func (s *system) turned(from, to *state, step float64) bool {
	simd.AddScaled(s.scratch, to.x, -1, from.x)
	return step*simd.Dot(s.scratch, from.motion) <= 0 || step*simd.Dot(s.scratch, to.motion) <= 0
}

// fixedLength is one transition of plain HMC (Neal 2011, arXiv:1206.1901).
func (s *system) fixedLength(step float64, steps int) {
	start, end := s.launch(), s.take()
	for from := start; s.trip.gradients < steps; from = end {
		if s.leapfrog(end, from, step); end.energy-start.energy > maxEnergyError {
			break
		}
	}
	if weight, _ := s.weigh(end, false); s.rng.Float64() < weight {
		start = end
	}
	s.settle(start)
}

// findStep doubles or halves a step size until single steps from the current
// state lose about a quarter of the density.
func (s *system) findStep(step float64) float64 {
	const tolerated = 0.3
	probe := s.take()
	short := func() bool {
		start := s.launch()
		s.leapfrog(probe, start, step)
		return math.Abs(probe.energy-start.energy) < tolerated
	}
	if short() {
		// A metric that fits has made the scale about 1.
		for step < 1 {
			if step *= 2; !short() {
				step /= 2
				break
			}
		}
	} else {
		for step /= 2; step > minStep && !short(); {
			step /= 2
		}
	}
	s.settle(s.current)
	return step
}
