package anatomy

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/graph"
	"github.com/occam-bayes/occam/internal/special"
	"github.com/occam-bayes/occam/internal/spell"
	"github.com/occam-bayes/occam/internal/stan/check"
	"github.com/occam-bayes/occam/internal/stan/library"
	"github.com/occam-bayes/occam/internal/stan/trace"
	"github.com/occam-bayes/occam/internal/stan/value"
)

// A Prior is the sum of a program's prior terms and Jacobian, which is proper
// as far as can be seen.
type Prior struct {
	density.Target
	// LogMass is the log of its integral, if that is Proved.
	LogMass float64
	Proved  bool
}

// A cover is a density's hold on one scalar of a parameter.
type cover struct {
	use     *trace.Use
	element int
	plain   bool // it is a built-in, added once to the target
	// lower and upper are the bounds of its T[,], or nil.
	lower, upper *value.Value
}

// A proof works out the integral of the prior.
type proof struct {
	*Anatomy
	call   library.Call
	covers map[place][]cover
	// masses sum to the log integral, if it is proved and their sum is constant.
	masses []graph.Val
	// missing is the constant that would normalise each parameter's prior.
	missing []float64
	guards  []graph.Guard // that may cut the prior in ways that masses omit
	failed  bool
	scaled  map[graph.Val]bool
}

// Prior returns the prior, or an error if some parameter has none that is
// proper. If strict, a term that is neither prior nor likelihood is an error too.
func (a *Anatomy) Prior(strict bool) (_ *Prior, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			fault, ok := cause.(*library.Error)
			if !ok {
				panic(cause)
			}
			err = fmt.Errorf("the mass of the prior cannot be computed: %w", fault)
		}
	}()
	p := &proof{Anatomy: a, call: library.Call{Builder: a.b}, covers: map[place][]cover{}, guards: slices.Clone(a.rec.Cuts)}
	p.collect()
	var bare []string
	for i := range a.rec.Parameters {
		first := len(p.masses)
		if name := p.integrate(i); name != "" {
			bare = append(bare, name)
		}
		p.missing = append(p.missing, -a.b.Sum(p.masses[first:]...).Float())
	}
	p.adoptConstants()
	unknown := slices.IndexFunc(a.atoms, func(at atom) bool { return at.class&(other|adjusted) != 0 && !at.value.Is(0) })
	switch {
	case bare != nil && unknown >= 0:
		return nil, fmt.Errorf("%s has no prior that occam can see to be proper, and %s is not a density of a parameter or of data", spell.List(bare), where(a.atoms[unknown].term.At))
	case len(bare) == 1:
		return nil, fmt.Errorf("%s has no proper prior; give it one", bare[0])
	case bare != nil:
		return nil, fmt.Errorf("%s have no proper priors; give each one", spell.List(bare))
	case strict && unknown >= 0:
		return nil, fmt.Errorf("%s is not a density of a parameter or of data, so the prior cannot be told from the likelihood", where(a.atoms[unknown].term.At))
	}
	if name := p.cycle(); name != "" {
		return nil, fmt.Errorf("the prior of %s depends on %[1]s itself, so it may not be proper", name)
	}
	guards := slices.Clone(p.guards)
	for i, at := range a.atoms {
		if at.class != prior {
			continue
		}
		if at.use == nil && at.within == nil || at.use != nil && at.use.Call.Form != check.LogDensity || a.atoms[i].term.Kind == trace.Truncation {
			p.masses = append(p.masses, at.value)
		} else if at.use == nil && !slices.ContainsFunc(at.within, func(u *trace.Use) bool { return u.Call.Form == check.LogDensity }) {
			p.masses = append(p.masses, at.value)
		}
		for _, u := range append([]*trace.Use{at.use}, at.within...) {
			if u != nil {
				guards = append(guards, u.Guards...)
			}
		}
	}
	result := &Prior{Target: a.Compile(p.truncated(a.sum(prior|jacobian)), guards)}
	if !p.failed {
		result.LogMass, result.Proved = p.constant(a.b.Sum(p.masses...))
	}
	if !result.Proved && strict {
		return result, p.latentData()
	}
	return result, nil
}

// truncated returns the density, or −∞ outside the bounds of a prior's T[,].
func (p *proof) truncated(logp graph.Val) graph.Val {
	inside := graph.One
	for i, at := range p.atoms {
		if at.class != prior || at.term.Kind != trace.Truncation || p.atoms[i-1].use == nil {
			continue
		}
		for _, y := range p.atoms[i-1].use.Args[0].Vals() {
			if at.term.Lower != nil {
				inside = p.b.And(inside, p.b.LessEqual(at.term.Lower.X, y))
			}
			if at.term.Upper != nil {
				inside = p.b.And(inside, p.b.LessEqual(y, at.term.Upper.X))
			}
		}
	}
	return p.b.Select(inside, logp, graph.Const(math.Inf(-1)))
}

// collect finds the densities that each scalar is a variate of.
func (p *proof) collect() {
	for i, at := range p.atoms {
		if at.class != prior || at.term.Kind == trace.Truncation {
			continue
		}
		c := cover{plain: at.use != nil && at.weight == 1 && at.use.Call.User == nil}
		if i+1 < len(p.atoms) && p.atoms[i+1].term.Kind == trace.Truncation {
			c.lower, c.upper = p.atoms[i+1].term.Lower, p.atoms[i+1].term.Upper
		}
		for _, u := range append([]*trace.Use{at.use}, at.within...) {
			if u == nil || u.Call.Form != check.LogDensity {
				continue
			}
			c.use = u
			if p.failed = p.failed || !c.plain; !univariate(u) && len(u.Elements) > max(1, variates(u)) {
				p.failed = true // one variate of several densities
			}
			if slices.ContainsFunc(u.Args[1:], func(arg value.Value) bool { return !graph.AllConst(arg.Vals()) }) && univariate(u) {
				p.guards = append(p.guards, u.Guards...)
			}
			n := u.Args[0].Len()
			if univariate(u) {
				n = max(n, len(u.Elements))
			}
			for c.element = range n {
				if at, ok := p.scalars[u.Args[0].At(c.element)]; ok && at.parameter >= 0 {
					if own := p.covers[at]; univariate(u) || len(own) == 0 || own[len(own)-1].use != u {
						p.covers[at] = append(own, c)
					}
				}
			}
		}
	}
}

// univariate reports whether a call is of a built-in family of scalars. A user's
// function may overload such a family's name.
func univariate(u *trace.Use) bool { return u.Call.User == nil && library.IsUnivariate(u.Family()) }

// variates counts the vectors or matrices that a multivariate density is taken of.
func variates(u *trace.Use) int {
	y := u.Args[0]
	if y.IsScalar() {
		return 1
	}
	return value.Count(y.Shape[:y.Dims()])
}

// wholes lists the distributions that are normalised over a constrained type.
var wholes = map[string][]string{
	"simplex":              {"dirichlet"},
	"corr_matrix":          {"lkj_corr"},
	"cholesky_factor_corr": {"lkj_corr_cholesky"},
	"cov_matrix":           {"wishart", "inv_wishart"},
	"cholesky_factor_cov":  {"wishart_cholesky", "inv_wishart_cholesky"},
}

// integrate adds the masses of one parameter, or returns the name of a part of
// it that has no prior.
func (p *proof) integrate(index int) (bare string) {
	v := p.rec.Parameters[index]
	if _, ok := library.ConstrainedKind(v.Constraint.Type); !ok {
		for k := range v.Value.Len() {
			if !p.integrateScalar(place{index, k}) && bare == "" {
				bare = p.name(place{index, k})
			}
		}
		return bare
	}
	size := value.Count(v.Value.Shape[v.Value.Dims():])
	for first := 0; first < v.Value.Len(); first += size {
		var own [][]cover
		for k, x := range v.Value.Data[first : first+size] {
			if p.scalars[x] == (place{index, first + k}) && !x.IsConst() {
				own = append(own, p.covers[place{index, first + k}])
			}
		}
		if !p.integrateWhole(v, own) {
			return v.Name
		}
	}
	return ""
}

// name names a scalar if others of its parameter have priors, and else the parameter.
func (p *proof) name(at place) string {
	v := p.rec.Parameters[at.parameter]
	for k := range v.Value.Len() {
		if len(p.covers[place{at.parameter, k}]) > 0 && len(v.Value.Shape) == 1 {
			return fmt.Sprintf("%s[%d]", v.Name, at.element+1)
		}
	}
	return v.Name
}

func limit(bound *value.Value, k int, sign int) graph.Val {
	if bound == nil {
		return graph.Const(math.Inf(sign))
	}
	return bound.At(k % bound.Len())
}

func infinite(v graph.Val) bool { return math.IsInf(v.Float(), 0) }

func (p *proof) integrateScalar(at place) (proper bool) {
	constraint, covers := p.rec.Parameters[at.parameter].Constraint, p.covers[at]
	lower, upper := limit(constraint.Lower, at.element, -1), limit(constraint.Upper, at.element, 1)
	switch {
	case len(covers) == 0 && (infinite(lower) || infinite(upper)):
		return false
	case len(covers) == 0:
		p.masses = append(p.masses, p.b.Log(p.b.Sub(upper, lower)))
	case len(covers) > 1 || !covers[0].plain:
		p.failed = true
	case univariate(covers[0].use):
		p.masses = append(p.masses, p.mass(covers[0], lower, upper))
	default:
		// The multivariate families on the whole space.
		family := covers[0].use.Family()
		p.failed = p.failed || !infinite(lower) || !infinite(upper) || !strings.HasPrefix(family, "multi_") && family != "matrix_normal_prec"
	}
	return true
}

// mass returns the log probability that a univariate cover gives to an interval.
func (p *proof) mass(c cover, lower, upper graph.Val) graph.Val {
	if c.lower != nil {
		lower = p.b.Select(p.b.Less(lower, c.lower.X), c.lower.X, lower)
	}
	if c.upper != nil {
		upper = p.b.Select(p.b.Less(c.upper.X, upper), c.upper.X, upper)
	}
	var params []graph.Val
	for _, arg := range c.use.Args[1:] {
		params = append(params, arg.At(c.element))
	}
	if c.use.Family() == "von_mises" { // which is periodic
		p.failed = p.failed || !near(upper.Float()-lower.Float(), 2*math.Pi)
		return graph.Val{}
	}
	mass, ok := p.call.LogMass(c.use.Family(), lower, upper, params)
	p.failed = p.failed || !ok
	return mass
}

// integrateWhole takes one vector or matrix of a constrained type, with the
// covers of each of its scalars.
func (p *proof) integrateWhole(v trace.Parameter, own [][]cover) (proper bool) {
	if len(own) == 0 {
		return true
	}
	kind, k := v.Constraint.Type, float64(v.Value.Shape[len(v.Value.Shape)-1])
	all := func(test func([]cover) bool) bool {
		return !slices.ContainsFunc(own, func(c []cover) bool { return !test(c) })
	}
	once := all(func(c []cover) bool { return len(c) == 1 && c[0].plain })
	flat := all(func(c []cover) bool { return len(c) == 0 })
	compact := slices.Contains([]string{"simplex", "unit_vector", "corr_matrix", "cholesky_factor_corr"}, kind) || strings.HasSuffix(kind, "stochastic_matrix")
	add := func(x float64) { p.masses = append(p.masses, graph.Const(x)) }
	switch {
	case once && all(func(c []cover) bool { return c[0].use == own[0][0].use }) && slices.Contains(wholes[kind], own[0][0].use.Family()):
	case flat && kind == "simplex":
		add(-special.LogFactorial(k - 1))
	case flat && kind == "unit_vector": // its Jacobian term is a standard normal's kernel
		add(k * special.LogSqrt2Pi)
	case flat && kind == "corr_matrix": // the volume, by Lewandowski, Kurowicka and Joe (2009)
		for i := 1.0; i < k; i++ {
			add(i*i*math.Ln2 + i*special.LogBeta((i+1)/2, (i+1)/2))
		}
	case once && strings.HasSuffix(kind, "ordered") && univariate(own[0][0].use) && all(func(c []cover) bool {
		return p.key(c[0].use, c[0].element) == p.key(own[0][0].use, own[0][0].element) && c[0].lower == own[0][0].lower && c[0].upper == own[0][0].upper
	}):
		lower := math.Inf(-1)
		if kind == "positive_ordered" {
			lower = 0
		}
		p.masses = append(p.masses, p.b.Scale(k, p.mass(own[0][0], graph.Const(lower), graph.Const(math.Inf(1)))))
		add(-special.LogFactorial(k))
	case strings.HasSuffix(kind, "ordered"): // the ends hold the rest
		p.failed = true
		return len(own[len(own)-1]) > 0 && (kind == "positive_ordered" || len(own[0]) > 0)
	default:
		p.failed = true
		return compact || all(func(c []cover) bool { return len(c) > 0 })
	}
	return true
}

// adoptConstants takes a bare constant for part of the prior if it is what some
// parameters' priors lack, as target += log(2) is for a half-normal.
func (p *proof) adoptConstants() {
	total := 0.0
	for _, m := range p.missing {
		if m == m {
			total += m
		}
	}
	for i := range p.atoms {
		at := &p.atoms[i]
		c := at.value.Float()
		if at.class == other && at.value.IsConst() && (near(c, total) || slices.ContainsFunc(p.missing, func(m float64) bool { return m != 0 && near(m, c) })) {
			at.class = prior
		}
	}
}

// cycle returns a parameter whose prior's arguments lead back to it, or "".
func (p *proof) cycle() string {
	const open, closed = 1, 2
	type visit struct {
		v    graph.Val
		done bool
	}
	state := map[graph.Val]uint8{}
	for _, parameter := range p.rec.Parameters {
		var stack []visit
		for _, v := range parameter.Value.Vals() {
			stack = append(stack, visit{v: v})
		}
		for len(stack) > 0 {
			top := stack[len(stack)-1]
			stack = stack[:len(stack)-1]
			switch at, isScalar := p.scalars[top.v]; {
			case top.done:
				state[top.v] = closed
			case top.v.IsConst() || state[top.v] == closed:
			case state[top.v] == open:
				return parameter.Name
			default:
				state[top.v], stack = open, append(stack, visit{top.v, true})
				for _, v := range p.parents(top.v, at, isScalar) {
					stack = append(stack, visit{v: v})
				}
			}
		}
	}
	return ""
}

// parents returns what a value is computed from or, for a scalar of a
// parameter, the arguments of its first prior.
func (p *proof) parents(v graph.Val, at place, isScalar bool) (parents []graph.Val) {
	if !isScalar {
		return p.b.Operands(v)
	}
	if len(p.covers[at]) == 0 {
		return nil
	}
	c := p.covers[at][0]
	if !univariate(c.use) && c.element > 0 { // its first scalar stands for all
		return c.use.Args[0].Vals()[:1]
	}
	for _, arg := range c.use.Args[1:] {
		if univariate(c.use) {
			parents = append(parents, arg.At(c.element))
		} else {
			parents = append(parents, arg.Vals()...)
		}
	}
	return parents
}

// constant returns the value of v if it is the same at points near and far, and
// no guard of the proof's rejects any. A smooth function that is constant at
// random points is constant.
func (p *proof) constant(v graph.Val) (float64, bool) {
	if v.IsConst() && len(p.guards) == 0 {
		return v.Float(), v.Float()-v.Float() == 0
	}
	machine := p.b.Compile(graph.Spec{Outputs: []graph.Val{v}, Guards: p.guards}).NewMachine()
	rng, x := rand.New(rand.NewPCG(1, 1)), make([]float64, p.bound.Dim)
	first := machine.Value(x)
	for try := range 256 {
		radius := []float64{0.3, 1, 2, 5}[try%4]
		for i := range x {
			x[i] = radius * (2*rng.Float64() - 1)
		}
		if try >= 64 {
			p.stretch(x, try, rng)
		}
		// Far out, only the guards are judged: the masses may round away.
		if y := machine.Value(x); try < 64 && !near(y, first) || math.IsInf(y, -1) && (try < 64 || v.IsConst()) {
			return 0, false
		}
	}
	return first, first-first == 0
}

// stretch sends the parameters with no constraint far out, where a wide prior may be cut.
func (p *proof) stretch(x []float64, try int, rng *rand.Rand) {
	for _, v := range p.bound.Variables {
		for i := v.First; i < v.End; i++ {
			if !v.Type.Constrained() {
				x[i] *= math.Pow(10, float64(try%3)+rng.Float64())
			} else if v.Type.Lower != nil || v.Type.Upper != nil {
				x[i] *= 3
			}
		}
	}
}

// latentData refuses a bounded parameter that has the distribution of some data.
// It is a censored datum, so its bound is evidence and not a cut of the prior.
func (p *proof) latentData() error {
	p.collectKeys()
	for at, covers := range p.covers {
		v := p.rec.Parameters[at.parameter]
		if (v.Constraint.Lower != nil || v.Constraint.Upper != nil) && p.dataKeys[p.key(covers[0].use, covers[0].element)] {
			return errors.New("a bounded parameter has the distribution of some data, as a censored datum does; integrate it out with an _lcdf or _lccdf term")
		}
	}
	return nil
}

// Rest returns the target of all that [Anatomy.Prior] leaves out.
func (a *Anatomy) Rest() density.Target {
	return a.Compile(a.sum(likelihood|other|adjusted), a.guards)
}
