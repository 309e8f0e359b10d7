package library

import (
	"errors"
	"fmt"
	"slices"

	"github.com/occam-bayes/occam/internal/engine"
	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/stan/value"
)

func init() { later(defineODEs) }

// stepControl bounds a solver's local error, and its steps between two outputs.
type stepControl struct{ relative, absolute, steps float64 }

// Stan's defaults.
var (
	looseControl = stepControl{1e-6, 1e-6, 1e6}
	tightControl = stepControl{1e-10, 1e-10, 1e8}
)

func (c *Call) stepControl(a []value.Value) stepControl {
	return stepControl{c.control("the relative tolerance", a[0].X), c.control("the absolute tolerance", a[1].X), c.control("the most steps", a[2].X)}
}

// An odeProblem is a call of a solver, in either interface.
type odeProblem struct {
	fn, initial  value.Value
	slope        *value.Value // the initial derivative, for a differential-algebraic system
	start, times value.Value
	extra        []value.Value
	control      stepControl
	stiff        bool
}

// defineODEs maps Stan's non-stiff solvers to Dormand–Prince and its stiff ones
// to backward differentiation. All carry forward sensitivities.
func defineODEs() {
	states, own, fixed := value.Vector.Array(1), params(tReal, tVector), params(tVector, tReal, tReals)
	oldResult := value.Real.Array(2)
	old := params(functionOf(tReals, tReal, tReals, tReals, tReals, tInts), tReals, tReal, tReals, tReals, tReals, tInts)
	for method, defaults := range map[string]stepControl{"rk45": looseControl, "ckrk": looseControl, "adams": tightControl, "bdf": tightControl} {
		solve := func(c *Call, a, extra []value.Value, control stepControl) value.Value {
			return c.solveODE(odeProblem{a[0], a[1], nil, a[2], a[3], extra, control, method == "bdf"})
		}
		plain := func(c *Call, a []value.Value) value.Value { return solve(c, a, a[4:], defaults) }
		defineGeneric("ode_"+method, matchCallback(states, tVector, own, fixed), plain)
		defineGeneric("ode_"+method+"_tol", matchCallback(states, tVector, own, slices.Concat(fixed, params(tReal, tReal, tInt))),
			func(c *Call, a []value.Value) value.Value { return solve(c, a, a[7:], c.stepControl(a[4:])) })
		if method == "ckrk" {
			continue
		}
		if method == "rk45" {
			define("integrate_ode", oldResult, old, plain)
		}
		define("integrate_ode_"+method, oldResult, old, plain)
		define("integrate_ode_"+method, oldResult, slices.Concat(old, params(tReal, tReal, tReal)),
			func(c *Call, a []value.Value) value.Value { return solve(c, a, a[4:7], c.stepControl(a[7:])) })
	}
	adjoint := params(tReal, tVector, tReal, tVector, tReal, tReal, tInt, tInt, tInt, tInt, tInt)
	defineGeneric("ode_adjoint_tol_ctl", matchCallback(states, tVector, own, slices.Concat(fixed, adjoint)), solveAdjoint)

	own, fixed = params(tReal, tVector, tVector), params(tVector, tVector, tReal, tReals)
	defineGeneric("dae", matchCallback(states, tVector, own, fixed), func(c *Call, a []value.Value) value.Value {
		return c.solveODE(odeProblem{a[0], a[1], &a[2], a[3], a[4], a[5:], tightControl, true})
	})
	defineGeneric("dae_tol", matchCallback(states, tVector, own, slices.Concat(fixed, params(tReal, tReal, tInt))), func(c *Call, a []value.Value) value.Value {
		return c.solveODE(odeProblem{a[0], a[1], &a[2], a[3], a[4], a[8:], c.stepControl(a[5:]), true})
	})
}

// solveAdjoint takes the tightest of the forward tolerances. With no backward
// solve, the other controls have nothing to govern.
func solveAdjoint(c *Call, a []value.Value) value.Value {
	const bdf = 2
	c.checkEqual("the number of absolute tolerances", a[5].Len(), "of states", a[1].Len())
	c.checkNotEmpty("the initial state", a[1].Len())
	absolute := a[5].Data[0]
	for _, x := range a[5].Data {
		absolute = c.Select(c.Less(x, absolute), x, absolute)
	}
	control := c.stepControl([]value.Value{a[4], value.OfReal(absolute), a[10]})
	c.Check("the forward solver", a[13].X, graph.Range{Lo: 1, Hi: bdf})
	return c.solveODE(odeProblem{a[0], a[1], nil, a[2], a[3], a[15:], control, c.Int(a[13]) == bdf})
}

func (c *Call) solveODE(p odeProblem) value.Value {
	n, count := p.initial.Len(), p.times.Len()
	c.checkNotEmpty("the initial state", n)
	c.checkNotEmpty("the array of times", count)
	c.CheckAll("the initial state", p.initial, graph.Finite)
	c.CheckAll("the initial time", p.start, graph.Finite)
	c.CheckAll("the times", p.times, graph.Finite)
	result := c.New(max(p.initial.Kind, value.Real), count, n)

	b := &odeBlock{n: n, parts: 1, count: count, control: p.control, stiff: p.stiff, movingTimes: !graph.AllConst(p.times.Data)}
	in := slices.Concat(p.initial.Data, p.start.Vals(), p.times.Data)
	for i, v := range in[:n+1] {
		if !v.IsConst() {
			b.starts = append(b.starts, i)
		}
	}
	if p.slope != nil {
		c.checkEqual("the size of the initial derivative", p.slope.Len(), "of the initial state", n)
		if b.movingTimes || !p.start.X.IsConst() {
			c.Fail("the times must be data")
		}
		b.parts = 2
	}
	b.f = c.bind(p.fn, signature{1, 1 + b.parts*n, n, func(x []graph.Val) []value.Value {
		args := []value.Value{value.OfReal(x[0])}
		for part := range slices.Chunk(x[1:], n) {
			args = append(args, value.Of(result.Kind, part, n))
		}
		return args
	}}, p.extra)
	in = append(in, b.f.parameters...)
	if p.slope != nil {
		in = append(in, p.slope.Data...)
	}
	b.width = n * (1 + len(b.f.parameters) + len(b.starts))
	c.New(value.Real, b.width, count) // for its limit on size
	b.compileAugmented()
	if slices.ContainsFunc(in, func(v graph.Val) bool { _, known := c.Known(v); return !known }) { // else it runs only once
		b.compileStep()
	}
	result.Data = c.Run(b, count*n, in)
	return result
}

// An odeBlock solves y′ = f(t, y) or, with two parts, 0 = f(t, y, y′). Its
// operands are the initial state and time, the times, the parameters and any
// initial derivative.
//
// It integrates an augmented state: y and then its derivative for each parameter
// and for each of starts. Errors are controlled over all of it, as in Stan.
type odeBlock struct {
	f                      *callback
	n, parts, count, width int
	starts                 []int // the initial operands that vary; n is the time
	control                stepControl
	stiff, movingTimes     bool
	augmented              *engine.Program // from t, the augmented parts and the parameters; may be nil
	step                   *engine.Program // all the stages of an explicit step; may be nil
}

func (b *odeBlock) compileAugmented() {
	if b.f.jacobian == nil || b.n*b.width > maxTangentWork {
		return
	}
	g := graph.NewBuilder()
	if out, ok := b.recordRates(g, g.Input(), g.Inputs(b.parts*b.width), g.Inputs(len(b.f.parameters))); ok {
		b.augmented = engine.Compile(g, graph.Spec{Outputs: out, Guards: g.Guards()})
	}
}

// recordRates records the augmented function. Its arguments must be distinct nodes.
func (b *odeBlock) recordRates(g *graph.Builder, t graph.Val, state, parameters []graph.Val) ([]graph.Val, bool) {
	n, f := b.n, b.f
	column := func(d int) (u []graph.Val) {
		for part := range slices.Chunk(state, b.width) {
			u = append(u, part[d*n:][:n]...)
		}
		return u
	}
	x := slices.Concat([]graph.Val{t}, column(0), parameters)
	out := slices.Clone(f.record(g, x))
	columns, ok := jacobianColumns(g, out, x[1:])
	if !ok {
		return nil, false
	}
	rows := mat{n, b.parts * n, slices.Concat(columns[:b.parts*n]...)}.t()
	for d := 1; d < b.width/n; d++ {
		u := column(d)
		for i := range n {
			rate := g.Dot(rows.col(i), u)
			if d <= len(f.parameters) {
				rate = g.Add(rate, columns[b.parts*n+d-1][i])
			}
			out = append(out, rate)
		}
	}
	return out, true
}

func (b *odeBlock) Cost() float64 { return 300 * (b.f.cost() + 5*float64(b.width)) }

func (b *odeBlock) NewKernel() graph.Kernel {
	k := &odeKernel{odeBlock: b, e: b.f.newEvaluation(), x: make([]float64, 1+b.parts*b.width+len(b.f.parameters)),
		initial: make([]float64, b.width), slope: make([]float64, b.width), path: make([]float64, b.count*b.width)}
	k.state = k.x[1:][:b.width]
	if b.augmented != nil {
		k.machine = b.augmented.NewMachine()
	}
	if b.stiff {
		k.solve = newBDF(k).solve
	} else {
		k.solve = newDormandPrince(k).solve
	}
	return k
}

type odeKernel struct {
	*odeBlock
	e       *evaluation
	machine *engine.Machine
	solve   func(start float64, times []float64) error // from initial and slope to path

	x, state       []float64 // the inputs of rates, and the first part among them
	initial, slope []float64
	path           []float64 // the augmented state at each time
}

// load hands the callback the time and the states without their sensitivities.
func (k *odeKernel) load(t float64) {
	k.e.x[0] = t
	for part := range k.parts {
		copy(k.e.x[1+part*k.n:], k.x[1+part*k.width:][:k.n])
	}
}

// rates stores the augmented function of the parts in k.x.
func (k *odeKernel) rates(dst []float64, t float64) error {
	if k.machine != nil {
		k.x[0] = t
		if !k.machine.Forward(dst, k.x) {
			return errCallback
		}
		// Only sensitivities that are NaN beside a sound state are worth the slow way.
		if simd.InRange(dst, graph.NotNaN.Lo, graph.NotNaN.Hi) || hasNaN(dst[:k.n]) {
			return nil
		}
	}
	k.load(t)
	n, e := k.n, k.e
	if k.width == n {
		err := e.run()
		copy(dst, e.out)
		return err
	}
	if err := e.differentiate(); err != nil {
		return err
	}
	clear(dst)
	copy(dst, e.out)
	copy(dst[n:], e.partials[k.parts*n*n:])
	for part := range k.parts {
		addProduct(dst[n:], 1, e.partials[part*n*n:][:n*n], k.x[1+part*k.width+n:], n, n, k.width/n-1)
	}
	return nil
}

var (
	errTimes        = errors.New("the times must be in order, and after the initial time")
	errStepSize     = errors.New("the solver's step shrank to nothing; the solution may be unbounded or not a number")
	errInconsistent = errors.New("the initial state and derivative do not satisfy the equations, or the system is not of index 1")
)

func (s stepControl) tooManySteps() error {
	return fmt.Errorf("the solver took %.0f steps without reaching the next time; allow more, or try a stiff solver", s.steps)
}

func (k *odeKernel) Forward(out, in []float64) error {
	n, p := k.n, len(k.f.parameters)
	start, times, parameters := in[n], in[n+1:][:k.count], in[n+1+k.count:][:p]
	if !(start < times[0]) || !slices.IsSorted(times) || !finite.All(in[:n+1+k.count]) {
		return errTimes
	}
	copy(k.x[len(k.x)-p:], parameters)
	copy(k.e.x[len(k.e.x)-p:], parameters)
	clear(k.initial)
	copy(k.initial, in[:n])
	copy(k.slope, in[n+1+k.count+p:])
	for d, i := range k.starts {
		column := k.initial[(1+p+d)*n:][:n]
		if i < n {
			column[i] = 1
			continue
		}
		if err := k.plainRates(start, in[:n]); err != nil {
			return err
		}
		simd.Affine(column, -1, k.e.out, 0)
	}
	if err := k.solve(start, times); err != nil {
		return err
	}
	for i := range times {
		copy(out[i*n:], k.path[i*k.width:][:n])
	}
	return nil
}

func (k *odeKernel) plainRates(t float64, y []float64) error {
	k.e.x[0] = t
	copy(k.e.x[1:], y)
	return k.e.run()
}

func (k *odeKernel) Backward(inAdj, outAdj, in, out []float64) {
	n, p := k.n, len(k.f.parameters)
	total := k.state[:k.width/n-1]
	clear(total)
	for i := range k.count {
		adj := outAdj[i*n:][:n]
		simd.MatTVec(total, k.path[i*k.width+n:], adj)
		if k.movingTimes && k.plainRates(in[n+1+i], out[i*n:][:n]) == nil {
			inAdj[n+1+i] += simd.Dot(adj, k.e.out)
		}
	}
	simd.Axpy(inAdj[n+1+k.count:][:p], 1, total)
	for d, i := range k.starts {
		inAdj[i] += total[p+d]
	}
}
