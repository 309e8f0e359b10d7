package anatomy

import (
	"slices"

	"github.com/occam-bayes/occam/internal/graph"
	"github.com/occam-bayes/occam/internal/stan/check"
	"github.com/occam-bayes/occam/internal/stan/library"
	"github.com/occam-bayes/occam/internal/stan/trace"
	"github.com/occam-bayes/occam/internal/stan/value"
)

// scaleArgument gives the position of the argument that sets a family's width,
// counting the variate. It is negative for a rate.
var scaleArgument = map[string]int{
	"normal": 2, "cauchy": 2, "logistic": 2, "double_exponential": 2, "gumbel": 2, "lognormal": 2, "student_t": 3,
	"weibull": 2, "inv_gamma": 2, "rayleigh": 1, "exponential": -1, "gamma": -2,
}

// Widened returns a function of a point: how much the log of the normalised prior
// rises there when every prior with a fixed scale has it multiplied by factor.
// It returns nil if there is no such prior. A standard normal on a vector stays,
// since it is the raw part of some hierarchical prior.
func (a *Anatomy) Widened(factor float64) func(x []float64) float64 {
	p := &proof{Anatomy: a, call: library.Call{Builder: a.b}, covers: map[place][]cover{}}
	p.collect()
	var changes []graph.Val
	for index, v := range a.rec.Parameters {
		for k := range v.Value.Len() {
			covers := p.covers[place{index, k}]
			if len(covers) != 1 || !covers[0].plain {
				continue
			}
			lower, upper := limit(v.Constraint.Lower, k, -1), limit(v.Constraint.Upper, k, 1)
			if _, ok := library.ConstrainedKind(v.Constraint.Type); ok && v.Constraint.Type != "ordered" {
				continue
			}
			if c := covers[0]; scaleArgument[c.use.Family()] != 0 && (v.Constraint.Type != "ordered" || a.key(c.use, 0) == a.key(c.use, c.element) && len(c.use.Elements) == v.Value.Len()) {
				changes = append(changes, p.change(c, factor, lower, upper)...)
			}
		}
	}
	if changes == nil {
		return nil
	}
	return a.b.Compile(graph.Spec{Outputs: []graph.Val{a.b.Sum(changes...)}}).NewMachine().Value
}

// change returns the terms by which one scalar's normalised log prior rises.
func (p *proof) change(c cover, factor float64, lower, upper graph.Val) []graph.Val {
	args, types := make([]value.Value, len(c.use.Args)), make([]value.Type, len(c.use.Args))
	for i, arg := range c.use.Args {
		args[i], types[i] = value.OfReal(arg.At(c.element)), value.Real.Type()
	}
	at := scaleArgument[c.use.Family()]
	if at < 0 {
		at, factor = -at, 1/factor
	}
	raw := c.use.Family() == "normal" && args[1].X.Is(0) && args[2].X.Is(1) && c.use.Args[0].Len() > 1 && p.isScaled(args[0].X)
	if raw || slices.ContainsFunc(args[1:], func(v value.Value) bool { return !v.X.IsConst() }) {
		return nil
	}
	density, _ := library.Resolve(c.use.Family()+"_lpdf", types)
	normalised := func() graph.Val {
		c.use, c.element = &trace.Use{Call: &check.Call{Name: c.use.Call.Name}, Args: args}, 0
		return p.b.Sub(density.Eval(&p.call, args).X, p.mass(c, lower, upper))
	}
	before := normalised()
	args[at].X = p.b.Scale(factor, args[at].X)
	return []graph.Val{normalised(), p.b.Neg(before)}
}

// isScaled reports whether v is multiplied by another parameter somewhere.
func (p *proof) isScaled(v graph.Val) bool {
	if p.scaled == nil {
		p.scaled = p.b.Factors()
	}
	return p.scaled[v]
}
