package anatomy

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/engine"
	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/stan/syntax"
	"github.com/occam-bayes/occam/internal/stan/trace"
	"github.com/occam-bayes/occam/internal/stan/value"
)

// A Remainder is the part of a prior that neither closed forms nor quadrature
// could integrate, as a target on some of the program's coordinates. It has no
// mixture and no hierarchy, so chains can be trusted to explore it.
type Remainder struct {
	Coordinates []int
	whole       density.Target
}

// Dim implements [density.Target].
func (r *Remainder) Dim() int { return len(r.Coordinates) }

// NewEvaluator implements [density.Target].
func (r *Remainder) NewEvaluator() density.Evaluator {
	n := r.whole.Dim()
	return &embedding{r.Coordinates, r.whole.NewEvaluator().(density.Gradienter), make([]float64, n), make([]float64, n)}
}

type embedding struct {
	coordinates []int
	whole       density.Gradienter
	x, gradient []float64
}

func (e *embedding) place(x []float64) []float64 {
	for i, c := range e.coordinates {
		e.x[c] = x[i]
	}
	return e.x
}

func (e *embedding) LogDensity(x []float64) (float64, error) { return e.whole.LogDensity(e.place(x)) }

func (e *embedding) Gradient(dst, x []float64) (float64, error) {
	logp, err := e.whole.Gradient(e.gradient, e.place(x))
	for i, c := range e.coordinates {
		dst[i] = e.gradient[c]
	}
	return logp, err
}

// A factor is an addend of the log prior, or a guard on it.
type factor struct {
	value       graph.Val
	guards      []graph.Guard
	coordinates []int
	hard        *trace.Term // if it is a mixture or a hierarchy, in which chains miss mass
}

// Limits on the numerical integration of a prior. The work is in the nanoseconds of [engine.Program.Cost].
const (
	maxSampledPrior = 500
	maxQuadrature   = 2e9
	maxFactorCost   = 5000 // of one that several coordinates share
)

// total returns the log integral of the prior. Parameters leave in closed form
// where they can, and then one coordinate at a time by quadrature.
func (p *proof) total() (float64, *Remainder, error) {
	cuts := p.cuts()
	if cuts != nil && p.sources.cuts.meets(p.latent.response) {
		return 0, nil, errors.New("a rejection or a constraint depends on the response, so the prior cannot be told from the likelihood; bound a parameter instead")
	}
	kept := p.open
	for _, g := range cuts {
		kept |= p.parents(g.Value())
	}
	kept = p.closure(kept)
	rest := p.closed(kept)
	if c, ok := p.constant(rest); ok {
		rest = graph.Const(c)
	} else {
		kept = p.closure(kept | p.parents(rest))
		rest = p.closed(kept)
		for i, masses := range p.masses {
			if !graph.AllConst(masses) {
				p.tangled |= bit(i)
			}
		}
	}
	p.tangled |= kept
	var coordinates []int
	for i, v := range p.rec.Parameters {
		if _, loose := p.latent.loose[i]; kept&bit(i) != 0 && loose {
			return 0, nil, fmt.Errorf("a bound of %s is part of the likelihood, and its prior has no constant in closed form; use a built-in distribution", v.Name)
		}
	}
	for _, v := range p.bound.Variables {
		for c := v.First; c < v.End && p.declared(&v.Span)&kept != 0; c++ {
			coordinates = append(coordinates, c)
		}
	}
	if coordinates == nil && rest.Float()-rest.Float() != 0 {
		return 0, nil, errors.New("the prior gives no mass to the parameters' bounds; widen one or the other")
	}
	logMass, factors := p.factors(kept, rest, cuts)
	return p.eliminate(logMass, factors, coordinates)
}

// declared returns the parameters of a declaration: one, or the fields of a tuple.
func (a *Anatomy) declared(at *syntax.Span) (m mask) {
	for i, v := range a.rec.Parameters {
		if &v.Span == at {
			m |= bit(i)
		}
	}
	return m
}

// concerns reports whether an atom is the prior or the Jacobian of a kept parameter.
func (p *proof) concerns(at *atom, kept mask) bool {
	switch {
	case at.class == jacobian:
		return p.declared(at.term.At)&kept != 0
	case at.class&(prior|adjusted) == 0 || p.normalises(at):
		return false
	case at.isPlain():
		return p.parents(at.value)&kept != 0
	}
	return slices.ContainsFunc(at.densities(), func(u *trace.Use) bool { return p.parents(u.Args[0].Vals()...)&kept != 0 })
}

// closure adds to some parameters all that their priors and bounds depend on.
func (p *proof) closure(kept mask) mask {
	for before := mask(0); kept != before; {
		before = kept
		for i, v := range p.rec.Parameters {
			if kept&bit(i) == 0 {
				continue
			}
			kept |= p.declared(&v.Span)
			for _, limit := range []*value.Value{v.Constraint.Lower, v.Constraint.Upper, v.Constraint.Offset, v.Constraint.Multiplier} {
				if limit != nil {
					kept |= p.parents(limit.Vals()...)
				}
			}
		}
		for i := range p.atoms {
			if at := &p.atoms[i]; p.concerns(at, kept) {
				kept |= p.parents(at.value)
			}
		}
	}
	return kept
}

// coordinates returns the inputs that v is computed from.
func (a *Anatomy) coordinates(v graph.Val) (inputs []int) {
	a.b.Walk(v, func(x graph.Val) bool {
		if i, ok := a.b.InputIndex(x); ok {
			inputs = append(inputs, i)
		}
		return true
	})
	return inputs
}

// factors splits the prior of the kept parameters, times the rest, into a constant and factors.
func (p *proof) factors(kept mask, rest graph.Val, guards []graph.Guard) (constant float64, factors []*factor) {
	add := func(v graph.Val, hard *trace.Term) {
		constant += p.b.Addends(v, func(x graph.Val) bool { _, ok := p.scalars[x]; return ok }, func(part graph.Val, weight float64) {
			factors = append(factors, &factor{value: p.b.Scale(weight, part), coordinates: p.coordinates(part), hard: hard})
		})
	}
	add(rest, nil)
	for i := range p.atoms {
		at := &p.atoms[i]
		if !p.concerns(at, kept) {
			continue
		}
		var hard *trace.Term
		fixed := at.use != nil && p.argumentParents(at.use) == 0
		if at.within != nil || at.class != jacobian && !fixed && bits.OnesCount64(uint64(p.parents(at.value))) > 1 {
			hard = at.term
		}
		if at.use != nil && len(at.use.Elements) > 0 {
			for _, element := range at.use.Elements {
				factors = append(factors, &factor{value: p.b.Scale(at.weight, element), coordinates: p.coordinates(element), hard: hard})
			}
		} else {
			add(at.value, hard)
		}
		if i+1 < len(p.atoms) {
			add(p.b.Sum(p.walls(i+1)...), nil)
		}
		for _, u := range at.uses() {
			guards = append(guards[:len(guards):len(guards)], u.Guards...)
		}
	}
	for _, g := range guards {
		factors = append(factors, &factor{guards: []graph.Guard{g}, coordinates: p.coordinates(g.Value())})
	}
	for _, f := range factors {
		if f.coordinates == nil {
			constant += f.value.Float()
		}
	}
	return constant, slices.DeleteFunc(factors, func(f *factor) bool { return f.coordinates == nil })
}

func (p *proof) product(factors []*factor) (graph.Val, []graph.Guard) {
	var values []graph.Val
	var guards []graph.Guard
	for _, f := range factors {
		values, guards = append(values, f.value), append(guards, f.guards...)
	}
	return p.b.Sum(values...), guards
}

// eliminate integrates out each coordinate whose integral does not depend on the others.
func (p *proof) eliminate(logMass float64, factors []*factor, coordinates []int) (float64, *Remainder, error) {
	work, points, tried := 0.0, p.scattered(), map[int]int{}
	for before := 0; len(coordinates) != before && work < maxQuadrature; {
		before = len(coordinates)
		for i := before - 1; i >= 0 && work < maxQuadrature; i-- { // children are mostly declared last
			c := coordinates[i]
			owns := func(f *factor) bool { return slices.Contains(f.coordinates, c) }
			own := slices.DeleteFunc(slices.Clone(factors), func(f *factor) bool { return !owns(f) })
			if tried[c] == len(own)+1 {
				continue
			}
			tried[c] = len(own) + 1
			switch mass := p.along(c, own, points, &work); {
			case math.IsInf(mass, 1):
				return 0, nil, p.improper(c)
			case finite.Is(mass):
				logMass, factors, coordinates = logMass+mass, slices.DeleteFunc(factors, owns), slices.Delete(coordinates, i, i+1)
			}
		}
	}
	if len(coordinates) == 0 {
		return logMass, nil, nil
	}
	if i := slices.IndexFunc(factors, func(f *factor) bool { return f.hard != nil }); i >= 0 {
		return 0, nil, fmt.Errorf("the constant of the prior has no closed form, and cannot be sampled with trust because of %s; give each parameter one built-in density, cut by T[,] if need be", where(factors[i].hard.At))
	}
	if len(coordinates) > maxSampledPrior {
		return 0, nil, fmt.Errorf("the constant of the prior has no closed form, in over %d dimensions; give each parameter one built-in density, cut by T[,] if need be", maxSampledPrior)
	}
	return logMass, &Remainder{coordinates, p.Compile(p.product(factors))}, nil
}

// along returns the log integral of some factors along coordinate c, or NaN if
// that differs between the points.
func (p *proof) along(c int, own []*factor, points [][]float64, work *float64) float64 {
	v, guards := p.product(own)
	program := engine.Compile(p.b, graph.Spec{Outputs: []graph.Val{v}, Guards: guards})
	machine, cost := program.NewMachine(), program.Cost()+float64(p.bound.Dim)/4+50
	*work += 5 * float64(p.b.Len())
	if !slices.ContainsFunc(own, func(f *factor) bool { return len(f.coordinates) > 1 }) {
		points = points[:1]
	} else if program.Cost() > maxFactorCost {
		return math.NaN()
	}
	// A spike lies at some number that the prior names. Bounds put a coordinate
	// on a log scale, where 300 is as far as a square stays finite.
	reach, edge, free := farthest, farthest/1000, p.isFree(c)
	if !free {
		reach, edge = 300, 30
	}
	var hints []float64
	p.b.Walk(v, func(x graph.Val) bool {
		if y := math.Abs(x.Float()); x.IsConst() && y > 0 && len(hints) < 24 {
			if hints = append(hints, math.Log(y)); free {
				hints = append(hints[:len(hints)-1], y, -y)
			}
		}
		return true
	})
	var first float64
	for k, point := range points {
		x := slices.Clone(point)
		mass := logIntegral(func(t float64) float64 {
			x[c], *work = t, *work+cost
			return machine.Value(x)
		}, -reach, reach, edge, hints)
		if k == 0 || math.IsInf(mass, 1) {
			first = mass
		}
		if !finite.Is(mass) {
			return mass
		} else if math.Abs(mass-first) > 1e-5 {
			return math.NaN()
		}
	}
	return first
}

func (a *Anatomy) variableAt(c int) trace.Variable {
	return a.bound.Variables[slices.IndexFunc(a.bound.Variables, func(v trace.Variable) bool { return c < v.End })]
}

// isFree reports whether coordinate c is that of a parameter without bounds.
func (p *proof) isFree(c int) bool {
	_, ok := p.scalars[p.point[c]]
	return ok || p.variableAt(c).Type.Multiplier != nil || p.variableAt(c).Type.Offset != nil
}

func (p *proof) improper(c int) error {
	cure := "give it a proper one"
	if slices.ContainsFunc(p.rec.Parameters, func(v trace.Parameter) bool { return v.Constraint.Type == "sum_to_zero_vector" }) {
		cure = "a sum_to_zero_vector with a normal prior of scale s needs target += log(s)"
	}
	return fmt.Errorf("the prior as written has no finite integral over %s, so it is improper; %s", p.variableAt(c).Name, cure)
}
