package library

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/stan/value"
)

func init() { later(defineAlgebra) }

// defineAlgebra maps all of Stan's root finders to one. It always iterates to the
// limit of precision, so the tolerance on steps has nothing to govern.
func defineAlgebra() {
	old := params(functionOf(tVector, tVector, tVector, tReals, tInts), tVector, tVector, tReals, tInts)
	for _, s := range []struct {
		name, oldName string
		steps         float64
	}{{"solve_newton", "algebra_solver_newton", 200}, {"solve_powell", "algebra_solver", 1000}} {
		plain := func(c *Call, a []value.Value) value.Value { return c.findRoot(a[0], a[1], a[2:], 1e-6, s.steps) }
		controlled := func(c *Call, a, controls, extra []value.Value) value.Value {
			return c.findRoot(a[0], a[1], extra, c.control("the function tolerance", controls[1].X), c.control("the most steps", controls[2].X))
		}
		defineGeneric(s.name, matchCallback(tVector, tVector, params(tVector), params(tVector)), plain)
		defineGeneric(s.name+"_tol", matchCallback(tVector, tVector, params(tVector), params(tVector, tReal, tReal, tInt)),
			func(c *Call, a []value.Value) value.Value { return controlled(c, a, a[2:], a[5:]) })
		define(s.oldName, tVector, old, plain)
		define(s.oldName, tVector, slices.Concat(old, params(tReal, tReal, tReal)),
			func(c *Call, a []value.Value) value.Value { return controlled(c, a, a[5:], a[2:5]) })
	}
}

func (c *Call) findRoot(fn, guess value.Value, extra []value.Value, tolerance, steps float64) value.Value {
	n := guess.Len()
	c.checkNotEmpty("the initial guess", n)
	c.CheckAll("the initial guess", guess, graph.Finite)
	f := c.bind(fn, signature{0, n, n, func(x []graph.Val) []value.Value { return []value.Value{value.Of(value.Vector, x, n)} }}, extra)
	return value.Of(value.Vector, c.Run(&rootBlock{f, tolerance, steps}, n, slices.Concat(guess.Data, f.parameters)), n)
}

// A rootBlock solves f(y, θ) = 0. Its operands are a guess and θ.
type rootBlock struct {
	f                *callback
	tolerance, steps float64
}

func (b *rootBlock) Cost() float64 { return 10 * (b.f.cost() + solveBlock{b.f.outputs, 1}.Cost()) }

func (b *rootBlock) NewKernel() graph.Kernel {
	n := b.f.outputs
	return &rootKernel{rootBlock: b, e: b.f.newEvaluation(), lu: newLU(n), step: make([]float64, n), residual: make([]float64, n)}
}

type rootKernel struct {
	*rootBlock
	*lu
	e              *evaluation
	step, residual []float64
}

var errRootStart = errors.New("the function is not finite at the initial guess")

// Forward takes Newton's step, halved until the residual falls. Where no such
// step helps, as at a singular Jacobian, it tries those of Levenberg and Marquardt.
func (k *rootKernel) Forward(y, in []float64) error {
	e := k.e
	copy(y, in)
	copy(e.x, in)
	var squared float64
	for steps, settled := 0.0, false; ; steps++ {
		copy(e.x, y)
		if err := e.differentiate(); err != nil {
			return err
		}
		copy(k.residual, e.out)
		if squared = simd.Dot(e.out, e.out); finite.Not(squared) {
			return errRootStart
		}
		if settled || squared == 0 || steps >= k.steps || !k.improve(y, squared) {
			break
		}
		settled = true
		for i := range y {
			settled = settled && math.Abs(e.x[i]-y[i]) <= 1e-12*math.Abs(y[i])
			y[i] = e.x[i]
		}
	}
	if norm := math.Sqrt(squared); norm > k.tolerance {
		return fmt.Errorf("no root was found: the function's norm stopped at %.3g; try a better guess, more steps or a larger tolerance", norm)
	}
	return nil
}

// improve reports whether it has left a better point than y in e.x.
func (k *rootKernel) improve(y []float64, squared float64) bool {
	n, e := k.n, k.e
	jacobian := e.partials[:n*n]
	better := func(length float64) bool {
		simd.AddScaled(e.x[:n], y, -length, k.step)
		return e.run() == nil && simd.Dot(e.out, e.out) < (1-1e-4*length)*squared
	}
	copy(k.a, jacobian)
	copy(k.step, k.residual)
	k.factorize()
	k.solve(k.step)
	if squared < 1e-8*k.tolerance*k.tolerance { // only rounding is left to hinder a full step
		return better(1)
	}
	for length := 1.0; length > 1e-6; length /= 2 {
		if better(length) {
			return true
		}
	}
	for damping := 1e-8; damping < 1e8; damping *= 10 {
		setIdentity(k.a, n)
		simd.Affine(k.a, damping*simd.Dot(jacobian, jacobian), k.a, 0)
		addTProduct(k.a, 1, jacobian, jacobian, n, n, n)
		clear(k.step)
		simd.MatTVec(k.step, jacobian, k.residual)
		k.factorize()
		if k.solve(k.step); better(1) {
			return true
		}
	}
	return false
}

// Backward uses the implicit function theorem: θ̄ = −f_θᵀ f_y⁻ᵀ ȳ.
func (k *rootKernel) Backward(inAdj, outAdj, _, _ []float64) {
	n := k.n
	copy(k.a, k.e.partials)
	k.factorize()
	simd.Affine(k.step, -1, outAdj, 0)
	k.solveT(k.step)
	simd.MatTVec(inAdj[n:], k.e.partials[n*n:], k.step)
}
