package anatomy

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/internal/engine"
	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/stan/library"
	"github.com/occam-bayes/occam/internal/stan/trace"
	"github.com/occam-bayes/occam/internal/stan/value"
)

// A Prior is the sum of a program's prior terms and Jacobian, which is proper
// as far as can be seen.
type Prior struct {
	density.Target
	// LogMass is the log of its integral, but for that of any Remainder.
	LogMass   float64
	Remainder *Remainder
	// Cut means that Target keeps within bounds that are part of the likelihood,
	// which LogMass does not. Imputed means that it leaves to the likelihood the
	// gaps in a multivariate datum.
	Cut, Imputed bool
	// Correction is the constant that the program's likelihood lacks. Notes say so.
	Correction float64
	Notes      []string
}

// A cover is a density's hold on one scalar of a parameter.
type cover struct {
	atom    *atom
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
	// masses sum to the log integral over each parameter, given the others,
	// unless it is open.
	masses [][]graph.Val
	open   mask
	at     int // the parameter in hand
	// components are the masses of the densities within mixtures.
	components map[*trace.Use]graph.Val
	adopted    map[*atom]bool
	data       map[kinship]bool // of the likelihood, once needed
	guards     []graph.Guard    // that may cut the prior in ways that masses omit
}

func (a *Anatomy) newProof() *proof {
	p := &proof{Anatomy: a, call: library.Call{Builder: a.b}, covers: map[place][]cover{}, guards: slices.Clone(a.rec.Cuts),
		masses: make([][]graph.Val, len(a.rec.Parameters)), components: map[*trace.Use]graph.Val{}, adopted: map[*atom]bool{}}
	p.collect()
	return p
}

func (p *proof) add(mass graph.Val) { p.masses[p.at] = append(p.masses[p.at], mass) }

// openIf notes that the parameter in hand has no integral in closed form.
func (p *proof) openIf(failed bool) {
	if failed {
		p.open |= bit(p.at)
	}
}

// recoverFault turns a failure of the library into an error.
func recoverFault(err *error) {
	if cause := recover(); cause != nil {
		fault, ok := cause.(*library.Error)
		if !ok {
			panic(cause)
		}
		*err = fmt.Errorf("the mass of a distribution cannot be computed: %w", fault)
	}
}

// Prior returns the prior, or an error if some parameter has none that is
// proper. If strict, it is an error too that the target may not be the whole prior.
// It leaves the integral to [Anatomy.Normalised].
func (a *Anatomy) Prior(strict bool) (_ *Prior, err error) {
	defer recoverFault(&err)
	p, err := a.prove(strict)
	if err != nil {
		return nil, err
	}
	result := p.prior()
	switch {
	case result.Imputed:
		return nil, errors.New("the gaps in a multivariate datum have no prior apart from the likelihood; give them one")
	case strict && result.Cut:
		return nil, errors.New("a parameter's bounds are data, so its prior cannot be drawn from alone")
	case strict:
		err = cmp.Or(a.unsorted(false), a.latent.err)
	}
	return result, err
}

// Normalised returns the prior with its integral, or an error unless every term
// is proved to be part of it, or of a likelihood that has all its constants.
func (a *Anatomy) Normalised() (_ *Prior, err error) {
	defer recoverFault(&err)
	p, err := a.prove(true)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(a.verified.err, a.unsorted(true), a.latent.err, p.swapped()); err != nil {
		return nil, err
	}
	result := p.prior()
	result.Correction, result.Notes = a.verified.correction, a.verified.notes
	result.LogMass, result.Remainder, err = p.total()
	return result, err
}

// unsorted names a term that is neither prior nor likelihood, if there is one.
func (a *Anatomy) unsorted(constants bool) error {
	for _, at := range a.atoms {
		if at.class == other && !at.value.Is(0) && (constants || !at.value.IsConst()) {
			return fmt.Errorf("%s is not a density of a parameter or of data, so the prior cannot be told from the likelihood", where(at.term.At))
		}
	}
	return nil
}

// prove finds what it can of the prior's integral in closed form.
func (a *Anatomy) prove(verify bool) (*proof, error) {
	p, latent := a.newProof(), a.findLatent()
	var bare []string
	for p.at = range a.rec.Parameters {
		if name := p.integrate(); name != "" {
			bare = append(bare, name)
		}
	}
	if verify {
		a.verify()
	}
	p.adopt()
	switch unsorted := a.unsorted(false); {
	case bare != nil && unsorted != nil:
		return nil, fmt.Errorf("%s has no prior that occam can see to be proper, and %w", spell.List(bare), unsorted)
	case bare != nil && latent.bounded != "":
		return nil, fmt.Errorf("a bound of %s comes from the response, so it is part of the likelihood, and %s has no proper prior; give it one", latent.bounded, spell.List(bare))
	case len(bare) == 1:
		return nil, fmt.Errorf("%s has no proper prior; give it one", bare[0])
	case bare != nil:
		return nil, fmt.Errorf("%s have no proper priors; give each one", spell.List(bare))
	}
	if name := p.cycle(); name != "" {
		return nil, fmt.Errorf("the prior of %s depends on %[1]s itself, so it may not be proper", name)
	}
	return p, nil
}

func (p *proof) prior() *Prior {
	guards, terms := slices.Clone(p.guards), []graph.Val{p.sum(prior | jacobian | adjusted)}
	for i, at := range p.atoms {
		if at.class != prior {
			continue
		}
		terms = append(terms, p.walls(i)...)
		for _, u := range at.uses() {
			guards = append(guards, u.Guards...)
		}
	}
	return &Prior{Target: p.Compile(p.b.Sum(terms...), guards), Cut: len(p.latent.loose) > 0, Imputed: len(p.imputed) > 0}
}

// walls returns terms that are −∞ outside the bounds of atom i, if it is a T[,].
func (p *proof) walls(i int) (terms []graph.Val) {
	t := p.atoms[i].term
	if t.Kind != trace.Truncation || p.atoms[i-1].use == nil {
		return nil
	}
	for _, y := range p.atoms[i-1].use.Args[0].Vals() {
		inside := p.b.And(p.b.LessEqual(limit(t.Lower, 0, -1), y), p.b.LessEqual(y, limit(t.Upper, 0, 1)))
		terms = append(terms, p.b.Select(inside, graph.Val{}, graph.Const(math.Inf(-1))))
	}
	return terms
}

// normalises reports whether an atom is a constant of a prior, given its parameters.
func (p *proof) normalises(at *atom) bool {
	return at.class&(prior|adjusted) != 0 && at.densities() == nil && (!at.isPlain() || at.value.IsConst() || at.term.Kind == trace.Truncation || p.adopted[at])
}

// collect finds the densities that each scalar is a variate of.
func (p *proof) collect() {
	for i := range p.atoms {
		at := &p.atoms[i]
		if at.class&(prior|adjusted) == 0 || p.normalises(at) {
			continue
		}
		if at.isPlain() {
			p.open |= p.parents(at.value)
		}
		c := cover{atom: at}
		if i+1 < len(p.atoms) && p.atoms[i+1].term.Kind == trace.Truncation {
			c.lower, c.upper = p.atoms[i+1].term.Lower, p.atoms[i+1].term.Upper
		}
		for _, u := range at.densities() {
			if p.derived[u] {
				p.open |= p.parents(u.Args[0].Vals()...)
				continue
			}
			n := u.Args[0].Len()
			if univariate(u) {
				if n = max(n, len(u.Elements)); p.argumentParents(u) != 0 {
					p.guards = append(p.guards, u.Guards...)
				}
			}
			// A multivariate call may take one variate with several densities.
			c.use, c.plain = u, at.use != nil && at.weight == 1 && u.Call.User == nil && (univariate(u) || len(u.Elements) <= max(1, variates(u)))
			for c.element = range n {
				if at, ok := p.scalars[u.Args[0].At(c.element)]; ok {
					if own := p.covers[at]; univariate(u) || len(own) == 0 || own[len(own)-1].use != u {
						p.covers[at] = append(own, c)
					}
				}
			}
		}
	}
}

// swapped refuses a second prior whose arguments are rows of data. It may be
// their likelihood, written with the variate and the mean exchanged.
func (p *proof) swapped() error {
	for i, v := range p.rec.Parameters {
		for k := range v.Value.Len() {
			covers := p.covers[place{i, k}]
			if len(covers) < 2 || p.isMixture(covers) {
				continue
			}
			for _, c := range covers {
				if p.hasRows(p.sources.calls[c.use.Call].arguments) {
					return fmt.Errorf("%s has several densities, and %s may be a likelihood in reverse; put the data before the ~", v.Name, where(c.atom.term.At))
				}
			}
		}
	}
	return nil
}

// closed returns the log integral over the parameters that are not kept.
func (p *proof) closed(kept mask) graph.Val {
	var terms []graph.Val
	for i, masses := range p.masses {
		if kept&bit(i) == 0 {
			terms = append(terms, masses...)
		}
	}
	for i := range p.atoms {
		if p.normalises(&p.atoms[i]) {
			terms = append(terms, p.atoms[i].value)
		}
	}
	return p.b.Sum(terms...)
}

// adopt takes for part of the prior any terms that are just what some priors
// lack, as target += log(2) is for a half-normal.
func (p *proof) adopt() {
	var missing []float64
	for _, masses := range p.masses {
		if m := -p.b.Sum(masses...).Float(); m == m && m != 0 {
			missing = append(missing, m)
		}
	}
	missing = append(missing, floats.Sum(missing))
	var strays []*atom
	var terms []graph.Val
	for i := range p.atoms {
		switch at := &p.atoms[i]; {
		case at.class != other || at.densities() != nil:
		case !at.value.IsConst():
			strays, terms = append(strays, at), append(terms, at.value)
		case slices.ContainsFunc(missing, func(m float64) bool { return near(m, at.value.Float()) }):
			at.class = prior
		}
	}
	if strays == nil {
		return
	}
	if _, ok := p.constant(p.b.Sum(append(terms, p.closed(p.open))...)); ok {
		for _, at := range strays {
			at.class, p.adopted[at] = prior, true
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
				for _, v := range p.causes(top.v, at, isScalar) {
					stack = append(stack, visit{v: v})
				}
			}
		}
	}
	return ""
}

// causes returns what a value is computed from or, for a scalar of a
// parameter, the arguments of its first prior.
func (p *proof) causes(v graph.Val, at place, isScalar bool) (parents []graph.Val) {
	if !isScalar {
		return p.b.Operands(v)
	}
	if len(p.covers[at]) == 0 {
		return nil
	}
	covers := p.covers[at]
	if !p.isMixture(covers) {
		covers = covers[:1]
	}
	for _, c := range covers {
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
	}
	return parents
}

// tries yields n points, near and far. From the 64th on, some are very far.
func (p *proof) tries(n int) iter.Seq[[]float64] {
	return func(yield func([]float64) bool) {
		rng, x := rand.New(rand.NewPCG(1, 1)), make([]float64, p.bound.Dim)
		for try := range n {
			radius := []float64{0.3, 1, 2, 5}[try%4]
			for i := range x {
				x[i] = radius * (2*rng.Float64() - 1)
			}
			if try >= 64 {
				p.stretch(x, try, rng)
			}
			if !yield(x) {
				return
			}
		}
	}
}

// constant returns the value of v if it is the same at points near and far. A
// smooth function that is constant at random points is constant.
func (p *proof) constant(v graph.Val) (float64, bool) {
	if v.IsConst() {
		return v.Float(), v.Float()-v.Float() == 0
	}
	machine := engine.Compile(p.b, graph.Spec{Outputs: []graph.Val{v}}).NewMachine()
	first := machine.Value(make([]float64, p.bound.Dim))
	for x := range p.tries(64) {
		if !near(machine.Value(x), first) {
			return 0, false
		}
	}
	return first, true
}

// cuts returns the guards if any rejects part of the prior. A value that only
// overflows or underflows cuts nothing from the model.
func (p *proof) cuts() []graph.Guard {
	values := make([]graph.Val, len(p.guards))
	for i, g := range p.guards {
		values[i] = g.Value()
	}
	if len(values) == 0 {
		return nil
	}
	machine, y := engine.Compile(p.b, graph.Spec{Outputs: values}).NewMachine(), make([]float64, len(values))
	for x := range p.tries(256) {
		machine.Forward(y, x)
		for i, g := range p.guards {
			if r := g.Range(); !r.Contains(y[i]) && !math.IsInf(y[i], 0) && (y[i] != 0 || r.Lo != math.SmallestNonzeroFloat64) {
				return p.guards
			}
		}
	}
	return nil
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

// Rest returns the target of all that [Anatomy.Prior] leaves out.
func (a *Anatomy) Rest() density.Target {
	return a.Compile(a.sum(likelihood|other), a.guards)
}
