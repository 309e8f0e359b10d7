// Package hamilton is Hamiltonian Monte Carlo: the leapfrog integrator, the
// no-U-turn and fixed-length transitions, and a warm-up in which the chains
// learn one metric together.
package hamilton

import (
	"math"
	"math/rand/v2"

	"github.com/occam-bayes/occam/internal/infer/warp"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// A state is a point in phase space. It carries Σ times its momentum and its
// gradient, so that a step applies the metric only once.
type state struct {
	x      []float64
	motion []float64 // the momentum p, then the velocity Σp
	force  []float64 // the gradient g, then the acceleration Σg

	logp, energy float64
	holders      int
}

// A system moves one chain through phase space. It allocates only while its
// pool of states grows to what the deepest tree needs.
type system struct {
	density warp.Func
	rng     *rand.Rand
	metric  *metric
	dim, n  int // n is dim, padded

	current    *state
	all, free  []*state
	z, scratch []float64

	halvings int     // how often a step may be halved
	exact    float64 // the square of the longest step that is an exact rotation
	trip     trip
}

// A trip is what is known of the latest transition.
type trip struct {
	energy        float64 // at its start
	steps, halved int
	gradients     int
	depth         int
	divergent     bool

	// Sums over the steps: of the acceptance probability, and of the same for
	// whole steps only, counting a fall in energy like a rise. The second has
	// the same mean at equilibrium, and less variance.
	accept, symmetric float64
}

func newSystem(density warp.Func, rng *rand.Rand, dim int) *system {
	n := padded(dim)
	s := &system{density: density, rng: rng, dim: dim, n: n, z: make([]float64, n), scratch: make([]float64, n)}
	s.current = s.take()
	return s
}

func (s *system) take() *state {
	if last := len(s.free) - 1; last >= 0 {
		t := s.free[last]
		s.free = s.free[:last]
		return t
	}
	n := s.n
	memory := make([]float64, 5*n)
	t := &state{x: memory[:n:n], motion: memory[n : 3*n : 3*n], force: memory[3*n:]}
	s.all = append(s.all, t)
	return t
}

func (s *system) release(t *state) {
	if t.holders--; t.holders <= 0 {
		s.free = append(s.free, t)
	}
}

// settle makes t the current state, and frees all others.
func (s *system) settle(t *state) {
	s.current, s.free = t, s.free[:0]
	for i := len(s.all) - 1; i >= 0; i-- {
		if s.all[i] != t {
			s.free = append(s.free, s.all[i])
		}
	}
}

func (s *system) setMetric(m *metric) {
	if s.metric, s.exact = m, 0; m.normal {
		s.exact = maxTurn
	}
	m.apply(s.current.force[s.n:], s.current.force, s.scratch)
}

// launch gives the current state a new momentum, and begins a trip.
func (s *system) launch() *state {
	t := s.current
	p, v := t.motion[:s.n], t.motion[s.n:]
	s.metric.drawMomentum(p, s.z, s.scratch, s.rng)
	s.metric.apply(v, p, s.scratch)
	t.energy = simd.Dot(p, v)/2 - t.logp
	s.trip = trip{energy: t.energy}
	return t
}

// maxTurn is the square of the longest step that is an exact rotation, of 70°. Three of
// them make a U-turn. Longer ones would mostly mirror a draw, and so mix the tails badly.
const maxTurn = 1.3

// leapfrog takes one step to a state that may be the one it starts from. Where
// the density or its gradient is not finite, the energy is +Inf.
func (s *system) leapfrog(to, from *state, step float64) {
	kick, drift := step/2, step
	if s.exact > 0 {
		// These make the step a rotation, which keeps a standard normal's energy exactly,
		// so it need not shrink as the dimension grows.
		r := math.Sqrt(1 - min(step*step, s.exact)/4)
		kick, drift = kick/r, drift*r
	}
	s.stage(to, from, kick, drift, kick)
}

// stage kicks, drifts and kicks again.
func (s *system) stage(to, from *state, first, drift, last float64) {
	n := s.n
	s.trip.gradients++
	simd.AddScaled(to.motion, from.motion, first, from.force)
	simd.AddScaled(to.x, from.x, drift, to.motion[n:])
	to.logp = s.density(to.force[:s.dim], to.x[:s.dim])
	s.metric.apply(to.force[n:], to.force, s.scratch)
	simd.Axpy(to.motion, last, to.force)
	to.energy = simd.Dot(to.motion[:n], to.motion[n:])/2 - to.logp
	if !finite.Is(to.energy) {
		to.energy = math.Inf(1)
		// NaN may have reached the padding, which must be zero when the state is reused.
		clear(to.force)
	}
}

const (
	// maxEnergyError makes a trajectory divergent, as in Stan.
	maxEnergyError = 1000
	// maxStepError is the change of energy in one step at which the step is
	// halved. A step tuned to a normal distribution seldom reaches it.
	maxStepError = 3
)

// cross covers one step in 2^level leapfrogs, and reports whether they keep the
// energy.
func (s *system) cross(to, from *state, step float64, level int) bool {
	energy := from.energy
	for range 1 << level {
		s.leapfrog(to, from, step/float64(int(1)<<level))
		if from = to; to.energy-energy > maxEnergyError {
			return false
		}
	}
	return math.Abs(to.energy-energy) <= maxStepError
}

// advance takes one step. Where the density curves too sharply for it, it is
// covered by 2, 4, 8, … shorter ones: the fewest that keep the energy. The
// step is reversible only if the way back would choose as many; see Bou-Rabee,
// Carpenter, Kleppe and Liu (2025), arXiv:2506.18746.
func (s *system) advance(to, from *state, step float64) (halved, reversible bool) {
	s.leapfrog(to, from, step)
	if s.halvings == 0 || math.Abs(to.energy-from.energy) <= maxStepError {
		return false, true
	}
	level := 1
	for !s.cross(to, from, step, level) && level < s.halvings {
		level++
	}
	if to.energy-from.energy > maxEnergyError {
		return true, false
	}
	back := s.take()
	reversible = true
	for coarser := 0; coarser < level && reversible; coarser++ {
		reversible = !s.cross(back, to, -step, coarser)
	}
	s.free = append(s.free, back)
	return true, reversible
}

// weigh counts a step of the trip, and returns the density of its end relative
// to the trip's start, or false if the trip has diverged.
func (s *system) weigh(t *state, halved bool) (weight float64, ok bool) {
	s.trip.steps++
	if halved {
		s.trip.halved++
	}
	rise := t.energy - s.trip.energy
	if rise > maxEnergyError {
		s.trip.divergent = true
		return 0, false
	}
	// The cap keeps sums finite. At equilibrium it is reached with probability e⁻⁶⁰⁰.
	weight = simd.ScalarExp(min(-rise, 600))
	accept := min(weight, 1)
	s.trip.accept += accept
	if !halved {
		s.trip.symmetric += 2 * accept / (1 + weight)
	}
	return weight, true
}
