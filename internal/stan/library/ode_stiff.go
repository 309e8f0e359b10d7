package library

import (
	"math"

	"github.com/occam-bayes/occam/internal/num/simd"
)

const maxOrder = 5

var harmonic = [maxOrder + 1]float64{0, 1, 3.0 / 2, 11.0 / 6, 25.0 / 12, 137.0 / 60}

// A bdf solves by backward differentiation formulas of orders 1 to 5, keeping
// backward differences at a step that changes only now and then; see Shampine
// and Reichelt (1997), "The MATLAB ODE Suite". The state and its sensitivities
// are corrected together, with one Newton matrix of the state's order.
type bdf struct {
	*odeKernel
	differences []float64 // columns: the state and its backward differences
	t, h        float64
	order       int
	equalSteps  int // since the step or order changed

	newton *lu
	age    int     // steps since newton was made; negative if it must be made again
	rate   float64 // at which Newton's corrections shrink

	correction, derivative, residual, weight []float64
	basis                                    [maxOrder + 1]float64
}

func newBDF(k *odeKernel) *bdf {
	vector := func() []float64 { return make([]float64, k.width) }
	s := &bdf{odeKernel: k, differences: make([]float64, (maxOrder+3)*k.width), newton: newLU(k.n),
		correction: vector(), derivative: vector(), residual: vector(), weight: vector()}
	if k.parts == 2 {
		s.derivative = k.x[1+k.width:][:k.width]
	}
	return s
}

func (s *bdf) column(j int) []float64 { return s.differences[j*s.width:][:s.width] }

// basisAt returns the weights of the differences in the state u steps ahead.
func (s *bdf) basisAt(u float64) []float64 {
	s.basis[0] = 1
	for j := range s.order {
		s.basis[j+1] = s.basis[j] * (u + float64(j)) / float64(j+1)
	}
	return s.basis[:s.order+1]
}

func (s *bdf) interpolate(dst []float64, u float64) {
	clear(dst)
	simd.MatVec(dst, s.differences, s.basisAt(u))
}

// resize multiplies the step, taking differences of the same polynomial anew.
func (s *bdf) resize(factor float64) {
	var table [maxOrder + 1][maxOrder + 1]float64
	for back := range s.order + 1 {
		copy(table[back][:], s.basisAt(-factor*float64(back)))
	}
	for m := 1; m <= s.order; m++ {
		for back := range s.order + 1 - m {
			for j := range table[back] {
				table[back][j] -= table[back+1][j]
			}
		}
		simd.Affine(s.column(m), table[0][m], s.column(m), 0)
		for j := m + 1; j <= s.order; j++ {
			simd.Axpy(s.column(m), table[0][j], s.column(j))
		}
	}
	s.h, s.equalSteps, s.age = s.h*factor, 0, -1
}

// norm is the largest of x's elements over their tolerances, or +Inf for NaN.
func (s *bdf) norm(x []float64) (largest float64) {
	for i, w := range s.weight {
		if ratio := math.Abs(x[i]) * w; ratio > largest {
			largest = ratio
		} else if ratio != ratio {
			return math.Inf(1)
		}
	}
	return largest
}

func (s *bdf) factorize(t, alpha float64) error {
	s.load(t)
	if err := s.e.differentiate(); err != nil {
		return err
	}
	n, a, partials := s.n, s.newton.a, s.e.partials
	copy(a, partials)
	if s.parts == 2 {
		simd.Axpy(a, alpha, partials[n*n:])
	} else {
		for i := range n {
			a[i*n+i] -= alpha
		}
	}
	s.newton.factorize()
	s.age, s.rate = 0, 1
	return nil
}

// correct predicts the state at t, one step on, and corrects it by Newton's method.
func (s *bdf) correct(t float64, iterations int) (converged bool, err error) {
	for i, y := range s.column(0) {
		s.weight[i] = 1 / (s.control.absolute + s.control.relative*math.Abs(y))
	}
	s.interpolate(s.state, 1)
	for j := range s.order + 1 {
		s.basis[j] = harmonic[j] / s.h
	}
	clear(s.derivative)
	simd.MatVec(s.derivative, s.differences, s.basis[:s.order+1])
	clear(s.correction)
	alpha := harmonic[s.order] / s.h
	if s.age < 0 || s.age >= 20 {
		if err := s.factorize(t, alpha); err != nil {
			return false, err
		}
	}
	var last float64
	for i := range iterations {
		if err := s.rates(s.residual, t); err != nil {
			return false, err
		}
		if s.parts == 1 {
			simd.Axpy(s.residual, -1, s.derivative)
		}
		s.newton.solve(s.residual)
		simd.Axpy(s.state, -1, s.residual)
		simd.Axpy(s.correction, -1, s.residual)
		simd.Axpy(s.derivative, -alpha, s.residual)
		size := s.norm(s.residual)
		if i > 0 {
			s.rate = max(0.3*s.rate, size/last)
		}
		if size*min(1, s.rate) <= 0.1 {
			return true, nil
		}
		if math.IsInf(size, 1) || i > 1 && size > 2*last {
			break
		}
		last = size
	}
	return false, nil
}

// accept moves the differences one step on, to the time t.
func (s *bdf) accept(t float64) {
	k := s.order
	simd.AddScaled(s.column(k+2), s.correction, -1, s.column(k+1))
	copy(s.column(k+1), s.correction)
	for j := k; j >= 0; j-- {
		simd.Axpy(s.column(j), 1, s.column(j+1))
	}
	s.t, s.equalSteps, s.age = t, s.equalSteps+1, s.age+1
}

// growth is the factor of the step that suits an order, given the next difference.
func (s *bdf) growth(order int, difference []float64) float64 {
	// The local error aims at a sixth of the tolerance, as errors add up over steps.
	return simd.ScalarExp(-simd.ScalarLog(6*s.norm(difference)/float64(order+1)) / float64(order+1))
}

// adapt picks the order and step, once the differences at this step allow.
func (s *bdf) adapt() {
	if s.equalSteps <= s.order {
		return
	}
	best, factor := s.order, 0.0
	for order := max(1, s.order-1); order <= min(maxOrder, s.order+1); order++ {
		if f := s.growth(order, s.column(order+1)); f > factor {
			best, factor = order, f
		}
	}
	if factor > 1.3 || factor < 0.9 {
		s.order = best
		s.resize(min(max(factor, 0.2), 10))
	}
}

func (s *bdf) begin(t, first float64) error {
	clear(s.differences)
	copy(s.column(0), s.initial)
	s.t, s.h, s.order, s.equalSteps, s.age = t, max(1e-7*(first-t), 1e-14*math.Abs(t)), 1, 0, -1
	if s.parts == 1 {
		copy(s.state, s.initial)
		err := s.rates(s.column(1), t)
		simd.Affine(s.column(1), s.h, s.column(1), 0)
		return err
	}
	// Two tiny steps with no test of error make the algebraic variables'
	// sensitivities, and then their derivatives, consistent.
	s.h = max(1e-10*(first-t), 1e-14*math.Abs(t))
	simd.Affine(s.column(1), s.h, s.slope, 0)
	for range 2 {
		if converged, err := s.correct(s.t+s.h, 20); err != nil {
			return err
		} else if !converged {
			return errInconsistent
		}
		s.accept(s.t + s.h)
		s.equalSteps, s.age = 0, -1
	}
	return nil
}

// step takes one step that meets the tolerance and does not pass end.
func (s *bdf) step(end float64) error {
	for {
		next := s.t + s.h
		if next >= end {
			next = end
			s.resize((end - s.t) / s.h)
		}
		if next == s.t {
			return errStepSize
		}
		converged, err := s.correct(next, 4)
		switch {
		case err != nil:
			return err
		case !converged && s.age > 0:
			s.age = -1
		case !converged:
			s.resize(0.25)
		case s.norm(s.correction) > float64(s.order+1):
			factor := s.growth(s.order, s.correction)
			if s.equalSteps == 0 && factor < 0.5 { // a kink, which a high order fits badly
				s.order = max(1, s.order-1)
			}
			s.resize(max(factor, 0.1))
		default:
			s.accept(next)
			return nil
		}
	}
}

func (s *bdf) solve(t float64, times []float64) error {
	if err := s.begin(t, times[0]); err != nil {
		return err
	}
	path, steps := s.path, 0.0
	for len(times) > 0 {
		if steps++; steps > s.control.steps {
			return s.control.tooManySteps()
		}
		if err := s.step(times[len(times)-1]); err != nil {
			return err
		}
		for ; len(times) > 0 && times[0] <= s.t; times, path, steps = times[1:], path[s.width:], 0 {
			s.interpolate(path[:s.width], (times[0]-s.t)/s.h)
		}
		s.adapt()
	}
	return nil
}
