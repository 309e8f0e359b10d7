package library

import (
	"math"
	"slices"

	"github.com/occam-bayes/occam/internal/engine"
	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// The Runge–Kutta pair of orders 5 and 4 of Dormand and Prince (1980), with
// Shampine's interpolant; see Hairer, Nørsett and Wanner, "Solving Ordinary
// Differential Equations I", II.5 and II.6. The last stage is at the new state.
var (
	stageTimes   = [7]float64{0, 1.0 / 5, 3.0 / 10, 4.0 / 5, 8.0 / 9, 1, 1}
	stageWeights = [7][7]float64{
		{},
		{1.0 / 5},
		{3.0 / 40, 9.0 / 40},
		{44.0 / 45, -56.0 / 15, 32.0 / 9},
		{19372.0 / 6561, -25360.0 / 2187, 64448.0 / 6561, -212.0 / 729},
		{9017.0 / 3168, -355.0 / 33, 46732.0 / 5247, 49.0 / 176, -5103.0 / 18656},
		{35.0 / 384, 0, 500.0 / 1113, 125.0 / 192, -2187.0 / 6784, 11.0 / 84},
	}
	errorWeights = [7]float64{71.0 / 57600, 0, -71.0 / 16695, 71.0 / 1920, -17253.0 / 339200, 22.0 / 525, -1.0 / 40}
	denseWeights = [7]float64{-12715105075.0 / 11282082432, 0, 87487479700.0 / 32700410799, -10690763975.0 / 1880347072,
		701980252875.0 / 199316789632, -1453857185.0 / 822651844, 69997945.0 / 29380423}
)

// firstStep is as in Stan, so that a program's early features are not skipped.
const firstStep = 0.1

// maxFusedRates is the cost, in nanoseconds, of rates so slow that calling them once for each stage adds little.
const maxFusedRates = 300

// compileStep makes one program of a whole step. It takes t, h, the parameters,
// the state and its rates, and gives the rates at the later stages and the new state.
func (b *odeBlock) compileStep() {
	if b.stiff || b.augmented == nil || b.augmented.Cost() > maxFusedRates {
		return
	}
	g := graph.NewBuilder()
	t, h, parameters, y := g.Input(), g.Input(), g.Inputs(len(b.f.parameters)), g.Inputs(b.width)
	rates, state := [][]graph.Val{g.Inputs(b.width)}, make([]graph.Val, b.width)
	for stage := 1; stage < 7; stage++ {
		for i := range state {
			var mixture graph.Val
			for j, rate := range rates {
				mixture = g.Add(mixture, g.Scale(stageWeights[stage][j], rate[i]))
			}
			state[i] = g.Add(y[i], g.Mul(h, mixture))
		}
		rate, ok := b.recordRates(g, g.Add(t, g.Scale(stageTimes[stage], h)), state, parameters)
		if !ok {
			return
		}
		rates = append(rates, rate)
	}
	b.step = engine.Compile(g, graph.Spec{Outputs: slices.Concat(append(rates[1:], state)...), Guards: g.Guards()})
}

type dormandPrince struct {
	*odeKernel
	stepper *engine.Machine // may be nil
	inputs  []float64       // the stepper's, which end with the first two columns
	stages  []float64       // columns: the state, the rates at each stage, and the stepper's new state
	errors  []float64
	weights [8]float64
}

func newDormandPrince(k *odeKernel) *dormandPrince {
	lead := 2 + len(k.f.parameters)
	memory := make([]float64, lead+9*k.width)
	s := &dormandPrince{odeKernel: k, inputs: memory[:lead+2*k.width], stages: memory[lead:], errors: make([]float64, k.width)}
	if k.step != nil {
		s.stepper = k.step.NewMachine()
	}
	return s
}

func (s *dormandPrince) column(j int) []float64 { return s.stages[j*s.width:][:s.width] }

// combine stores the state plus h times a mixture of the first stages.
func (s *dormandPrince) combine(dst []float64, h float64, mixture []float64) {
	w := s.weights[:len(mixture)]
	for i, m := range mixture {
		w[i] = h * m
	}
	copy(dst, s.stages)
	simd.MatVec(dst, s.stages[s.width:], w)
}

func (s *dormandPrince) solve(t float64, times []float64) error {
	y, rate, path := s.column(0), s.column(1), s.path
	copy(s.inputs[2:], s.x[1+s.width:])
	copy(y, s.initial)
	copy(s.state, y)
	if err := s.rates(rate, t); err != nil {
		return err
	}
	end, h, steps, growth := times[len(times)-1], firstStep, 0.0, 5.0
	for len(times) > 0 {
		next := t + h
		if next >= end {
			h, next = end-t, end
		}
		if next == t {
			return errStepSize
		}
		excess, err := s.try(t, h)
		if err != nil {
			return err
		}
		factor := 0.9 * simd.ScalarExp(-0.2*simd.ScalarLog(excess))
		if excess > 1 {
			h, growth = h*max(factor, 0.2), 1
			continue
		}
		if steps++; steps > s.control.steps {
			return s.control.tooManySteps()
		}
		for ; len(times) > 0 && times[0] <= next; times, path, steps = times[1:], path[s.width:], 0 {
			s.interpolate(path[:s.width], h, (times[0]-t)/h)
		}
		copy(y, s.state)
		copy(rate, s.column(7))
		t, h, growth = next, h*min(factor, growth), 5
	}
	return nil
}

// advance computes the stages, and leaves the new state in s.state.
func (s *dormandPrince) advance(t, h float64) error {
	if out := s.stages[2*s.width:]; s.stepper != nil {
		s.inputs[0], s.inputs[1] = t, h
		if s.stepper.Forward(out, s.inputs) && graph.NotNaN.ContainsAll(out) {
			copy(s.state, s.column(8))
			return nil
		}
	}
	for i := 1; i < 7; i++ {
		s.combine(s.state, h, stageWeights[i][:i])
		if err := s.rates(s.column(1+i), t+h*stageTimes[i]); err != nil {
			return err
		}
	}
	return nil
}

// try takes a step, and returns its error over the tolerance.
func (s *dormandPrince) try(t, h float64) (excess float64, err error) {
	if err := s.advance(t, h); err != nil {
		return 0, err
	}
	clear(s.errors)
	simd.MatVec(s.errors, s.stages[s.width:], errorWeights[:])
	y, rate, control := s.column(0), s.column(1), s.control
	for i, e := range s.errors {
		ratio := math.Abs(e) / (control.absolute + control.relative*(math.Abs(y[i])+h*math.Abs(rate[i])))
		if ratio > excess {
			excess = ratio
		} else if ratio != ratio {
			return math.Inf(1), nil
		}
	}
	return h * excess, nil
}

// interpolate stores the state a fraction u of the way through the step: the
// cubic through both ends and their rates, with a quartic correction.
func (s *dormandPrince) interpolate(dst []float64, h, u float64) {
	var mixture [7]float64
	v := 1 - u
	for i := range mixture {
		mixture[i] = u * u * ((3-2*u)*stageWeights[6][i] + v*v*denseWeights[i])
	}
	mixture[0] += u * v * v
	mixture[6] -= u * u * v
	s.combine(dst, h, mixture[:])
}
