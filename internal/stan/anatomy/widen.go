package anatomy

import (
	"math"
	"slices"

	"github.com/occam-bayes/occam/internal/engine"
	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/stan/check"
	"github.com/occam-bayes/occam/internal/stan/library"
	"github.com/occam-bayes/occam/internal/stan/trace"
	"github.com/occam-bayes/occam/internal/stan/value"
)

// A width is the argument that sets a family's width, counting the variate, and
// the power of the width that it is.
type width struct {
	argument int
	power    float64
}

var widths = map[string]width{
	"normal": {2, 1}, "cauchy": {2, 1}, "logistic": {2, 1}, "double_exponential": {2, 1}, "gumbel": {2, 1}, "lognormal": {2, 1},
	"student_t": {3, 1}, "skew_normal": {2, 1}, "skew_double_exponential": {2, 1}, "weibull": {2, 1}, "frechet": {2, 1},
	"inv_gamma": {2, 1}, "rayleigh": {1, 1}, "pareto_type_2": {2, 1}, "loglogistic": {1, 1}, "exponential": {1, -1}, "gamma": {2, -1},
	"multi_normal": {2, 2}, "multi_normal_cholesky": {2, 1}, "multi_normal_prec": {2, -2},
	"multi_student_t": {3, 2}, "multi_student_t_cholesky": {3, 1},
}

// A Widening measures what becomes of the prior when its fixed scales are multiplied.
type Widening struct {
	// LogRatios stores, for each factor, how much the log of the normalised prior
	// rises at x. It is nil if no prior has a fixed scale.
	LogRatios func(dst, x []float64)
	// Left names the parameters whose priors stay as they are. A hierarchical
	// prior is not among them, since it widens with the prior of its scale.
	Left []string
}

// Widen multiplies by each factor in turn every prior scale that is fixed.
func (a *Anatomy) Widen(factors ...float64) (w Widening, err error) {
	defer recoverFault(&err)
	p, raw := a.newProof(), a.raw()
	changes, left := make([][]graph.Val, len(factors)), set{}
	leave := func(y []graph.Val) {
		for _, v := range y {
			a.b.Walk(v, func(x graph.Val) bool {
				at, ok := a.scalars[x]
				if ok && (x == v || p.covers[at] == nil) { // a function of parameters stands for those with no prior of their own
					left[at.parameter] = true
				}
				return !ok
			})
		}
	}
	for i, at := range a.atoms {
		if at.class == prior && at.isPlain() && !p.normalises(&a.atoms[i]) && a.parents(at.value)&a.tangled != 0 {
			leave([]graph.Val{at.value})
		}
		for _, u := range at.densities() {
			if at.class&(prior|other) == 0 || raw(u) {
				continue
			}
			for _, c := range p.coversOf(&a.atoms[i], u) {
				args := c.arguments()
				scale, ok := widths[c.family()]
				switch y := args[0].Vals(); {
				case u.Call.User == nil && ok && (!graph.AllConst(args[scale.argument].Vals()) || p.isDatum(y[0])):
				case !ok || !p.isAlone(c):
					leave(y)
				default:
					before := p.normalised(c, args)
					for k, factor := range factors {
						changes[k] = append(changes[k], p.normalised(c, p.scaled(args, scale, factor)), a.b.Neg(before))
					}
				}
			}
		}
	}
	for i, v := range a.rec.Parameters {
		_, constrained := library.ConstrainedKind(v.Constraint.Type)
		for k := range v.Value.Len() { // a flat prior has no scale either
			at := place{i, k}
			if (constrained || v.Constraint.Lower != nil && v.Constraint.Upper != nil) && a.scalars[v.Value.At(k)] == at && p.covers[at] == nil && !v.Value.At(k).IsConst() {
				left[i] = true
			}
		}
		if left[i] && !slices.Contains(w.Left, v.Name) {
			w.Left = append(w.Left, v.Name)
		}
	}
	if changes[0] == nil {
		return w, nil
	}
	var outputs []graph.Val
	for _, terms := range changes {
		outputs = append(outputs, a.b.Sum(terms...))
	}
	machine := engine.Compile(a.b, graph.Spec{Outputs: outputs}).NewMachine()
	w.LogRatios = func(dst, x []float64) { machine.Forward(dst, x) }
	return w, nil
}

// raw returns a test for the standard part of a hierarchical prior: a vector
// whose prior is standard, and which is multiplied by a scale that is learnt.
func (a *Anatomy) raw() func(*trace.Use) bool {
	var scales mask
	for i, v := range a.rec.Parameters {
		if _, constrained := library.ConstrainedKind(v.Constraint.Type); constrained || v.Constraint.Lower != nil {
			scales |= bit(i)
		}
	}
	scaled := map[graph.Val]bool{}
	a.b.Products(func(x, y graph.Val) {
		for range 2 {
			if a.parents(y)&scales != 0 {
				scaled[x] = true
			}
			x, y = y, x
		}
	})
	return func(u *trace.Use) bool {
		family, y := u.Family(), u.Args[0].Vals()
		standard := family == "std_normal" || u.Call.User == nil && (family == "normal" || family == "student_t") &&
			u.Args[len(u.Args)-2].At(0).Is(0) && u.Args[len(u.Args)-1].At(0).Is(1)
		if len(y) == 0 {
			return true
		}
		at, isScalar := a.scalars[y[0]]
		return standard && (!isScalar || scales&bit(at.parameter) == 0 && a.rec.Parameters[at.parameter].Value.Len() > 1) &&
			slices.ContainsFunc(y, func(x graph.Val) bool { return scaled[x] })
	}
}

// coversOf returns a call's hold on each of its variates, or on all if it is multivariate.
func (p *proof) coversOf(at *atom, u *trace.Use) (covers []cover) {
	n := 1
	if univariate(u) {
		n = max(u.Args[0].Len(), len(u.Elements))
	}
	for k := range n {
		c := cover{atom: at, use: u, element: k}
		if own := p.covers[p.scalars[u.Args[0].At(k)]]; len(own) == 1 && own[0].use == u {
			c.plain, c.lower, c.upper = own[0].plain, own[0].lower, own[0].upper
		}
		covers = append(covers, c)
	}
	return covers
}

func (c cover) family() string {
	if c.use.Family() == "std_normal" {
		return "normal"
	}
	return c.use.Family()
}

// arguments returns those of the cover's own element.
func (c cover) arguments() []value.Value {
	if !univariate(c.use) {
		return c.use.Args
	}
	var args []value.Value
	for _, arg := range c.use.Args {
		args = append(args, value.OfReal(arg.At(c.element)))
	}
	if c.use.Family() == "std_normal" {
		args = append(args, value.OfReal(graph.Val{}), value.OfReal(graph.One))
	}
	return args
}

// isDatum reports whether a parameter stands for a missing or censored datum,
// whose density is the likelihood's.
func (p *proof) isDatum(y graph.Val) bool {
	at, ok := p.scalars[y]
	if !ok || len(p.covers[at]) != 1 {
		return false
	}
	c := p.covers[at][0]
	if p.data == nil {
		p.data = map[kinship]bool{}
		for _, at := range p.atoms {
			if at.class == likelihood && at.use != nil {
				p.data[kinship{at.use.Family(), p.argumentParents(at.use)}] = true
			}
		}
	}
	m := p.argumentParents(c.use)
	return p.missing[c.use] || m != 0 && p.data[kinship{c.use.Family(), m}]
}

// isAlone reports whether a cover's constant is known apart from all other priors.
func (p *proof) isAlone(c cover) bool {
	at := p.scalars[c.use.Args[0].At(c.element)]
	if !c.plain || p.derived[c.use] || p.tangled&bit(at.parameter) != 0 {
		return false
	}
	kind := p.rec.Parameters[at.parameter].Constraint.Type
	_, constrained := library.ConstrainedKind(kind)
	return !constrained || kind == "ordered" || kind == "positive_ordered"
}

func (p *proof) scaled(args []value.Value, w width, factor float64) []value.Value {
	args = slices.Clone(args)
	old := args[w.argument]
	data := make([]graph.Val, old.Len())
	for i := range data {
		data[i] = p.b.Scale(math.Pow(factor, w.power), old.At(i))
	}
	if args[w.argument] = value.OfReal(data[0]); !old.IsScalar() {
		args[w.argument] = value.Of(old.Kind, data, old.Shape...)
	}
	return args
}

// normalised returns the log density of a cover, with other arguments, over its mass within its bounds.
func (p *proof) normalised(c cover, args []value.Value) graph.Val {
	types := make([]value.Type, len(args))
	for i, arg := range args {
		types[i] = value.Type{Kind: arg.Kind, Dims: arg.Dims()}
	}
	name := c.family() + "_lpdf"
	density, _ := library.Resolve(name, types)
	logp := density.Eval(&p.call, args).X
	if !univariate(c.use) {
		return logp
	}
	at := p.scalars[args[0].X]
	lower, upper := p.bounds(at)
	if p.rec.Parameters[at.parameter].Constraint.Type == "positive_ordered" {
		lower = graph.Val{}
	}
	c.use, c.element = &trace.Use{Call: &check.Call{Name: name}, Args: args}, 0
	return p.b.Sub(logp, p.mass(c, lower, upper))
}
