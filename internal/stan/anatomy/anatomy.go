// Package anatomy sorts the terms of a Stan program's log density into prior,
// likelihood and Jacobian. From that it proves the prior's constant, which the
// evidence needs, and finds the pointwise terms, which cross-validation needs.
package anatomy

import (
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/graph"
	"github.com/occam-bayes/occam/internal/stan/check"
	"github.com/occam-bayes/occam/internal/stan/syntax"
	"github.com/occam-bayes/occam/internal/stan/trace"
)

// Of returns the anatomy of a *stan.Model. Package stan sets it, and so need
// not export the engine.
var Of func(ctx context.Context, model density.Target) (*Anatomy, error)

// Open returns the inside of a *stan.Model, and a function that binds its program
// to other data. Package stan sets it too.
var Open func(model density.Target) (*trace.Bound, Rebind)

// A Rebind returns a *stan.Model.
type Rebind func(ctx context.Context, data trace.Source, seed uint64) (density.Target, error)

// A class is what a term is part of. Several may be joined.
type class uint8

const (
	prior class = 1 << iota
	likelihood
	jacobian // of a declared constraint
	adjusted // by jacobian +=
	other
)

// An atom is an addend of the log density that is not split further.
type atom struct {
	term   *trace.Term
	value  graph.Val // with its weight
	class  class
	weight float64
	// use is the call that value is a multiple of, or nil. within are the calls
	// that it is some other function of.
	use    *trace.Use
	within []*trace.Use
}

// An Anatomy is a recording of a program with its terms sorted. It is not safe
// for concurrent use, but the targets that it compiles are.
type Anatomy struct {
	b      *graph.Builder
	bound  *trace.Bound
	rec    *trace.Recording
	point  []graph.Val
	guards []graph.Guard // of the program; the analysis records more
	// Compile turns a value and guards of the recording into a target. Package stan sets it.
	Compile func(graph.Val, []graph.Guard) density.Target

	atoms   []atom
	scalars map[graph.Val]place // of the parameters
	useOf   map[graph.Val]*trace.Use
	classes map[*trace.Use]class
	hash    func(graph.Val) uint64
	// priorKeys and dataKeys hold each distribution, with its parameters, that
	// a parameter or a datum is the variate of.
	priorKeys, dataKeys map[uint64]bool
	added               map[*trace.Use]bool // directly to the target
	inner               []bool              // by use: it is within a user's distribution
}

// A place is one scalar of a parameter.
type place struct{ parameter, element int }

// New sorts the terms of a recording of the model block that has origins.
func New(b *graph.Builder, bound *trace.Bound, point []graph.Val, rec *trace.Recording) *Anatomy {
	a := &Anatomy{point: point, guards: b.Guards(), b: b, bound: bound, rec: rec, scalars: map[graph.Val]place{}, useOf: map[graph.Val]*trace.Use{},
		classes: map[*trace.Use]class{}, priorKeys: map[uint64]bool{}, dataKeys: map[uint64]bool{}}
	for i, p := range rec.Parameters {
		for k, v := range p.Value.Vals() {
			if _, seen := a.scalars[v]; !seen && !v.IsConst() {
				a.scalars[v] = place{i, k}
			}
		}
	}
	a.classifyUses()
	for i := range rec.Terms {
		a.split(&rec.Terms[i])
	}
	return a
}

// key identifies the distribution of element i of a call.
func (a *Anatomy) key(u *trace.Use, i int) uint64 {
	if a.hash == nil {
		a.hash = a.b.Fingerprints()
	}
	var h uint64
	for _, c := range []byte(u.Family()) {
		h = graph.Mix(h, uint64(c))
	}
	for _, arg := range u.Args[1:] {
		if n := arg.Len(); n > 0 {
			h = graph.Mix(h, a.hash(arg.At(min(i, n-1))))
		}
	}
	return h
}

func (a *Anatomy) classifyUses() {
	tails := false
	for i := range a.rec.Uses {
		u := &a.rec.Uses[i]
		if !u.Value.IsConst() {
			a.useOf[u.Value] = u // a user's function comes after the calls within it
		}
		if u.Call.Form == check.LogDensity {
			a.classes[u] = a.variateClass(u)
		} else {
			tails = true
		}
	}
	if !tails {
		return
	}
	a.collectKeys()
	for i := range a.rec.Uses {
		u := &a.rec.Uses[i]
		if u.Call.Form == check.LogDensity {
			continue
		}
		// A tail either normalises a density that is cut, or is a censored datum.
		switch key := a.key(u, 0); {
		case a.priorKeys[key] && a.dataKeys[key]:
			a.classes[u] = other
		case a.priorKeys[key]:
			a.classes[u] = prior
		case a.dataKeys[key] || graph.AllConst(u.Args[0].Vals()):
			a.classes[u] = likelihood
		default:
			a.classes[u] = other
		}
	}
}

func (a *Anatomy) collectKeys() {
	if len(a.priorKeys)+len(a.dataKeys) > 0 {
		return
	}
	for i := range a.rec.Uses {
		u := &a.rec.Uses[i]
		keys := map[class]map[uint64]bool{prior: a.priorKeys, likelihood: a.dataKeys}[a.classes[u]]
		if keys == nil || u.Call.Form != check.LogDensity {
			continue
		}
		for k := range max(1, len(u.Elements)) {
			keys[a.key(u, k)] = true
		}
	}
}

func (a *Anatomy) variateClass(u *trace.Use) (c class) {
	for _, v := range u.Args[0].Vals() {
		_, isParameter := a.scalars[v]
		switch {
		case isParameter:
			c |= prior
		case v.IsConst():
			c |= likelihood
		default:
			return other
		}
	}
	switch {
	case c == 0:
		return likelihood
	case c == prior|likelihood && (strings.Contains(u.Family(), "corr") || strings.HasSuffix(u.Family(), "cholesky") && !strings.HasPrefix(u.Family(), "multi_")):
		return prior // the constants are a factor's zeros, or a correlation's ones
	case c == prior|likelihood:
		return other
	}
	return c
}

// split adds the atoms of a term.
func (a *Anatomy) split(t *trace.Term) {
	uses := a.rec.Uses[t.FirstUse:t.EndUse]
	whole := atom{term: t, value: t.Value, weight: 1}
	switch t.Kind {
	case trace.Transform:
		whole.class = jacobian
	case trace.Adjustment:
		whole.class = adjusted
	case trace.Truncation:
		whole.class = a.atoms[len(a.atoms)-1].class
	case trace.Tilde:
		if len(uses) == 0 {
			whole.class = other
			break
		}
		u := &uses[len(uses)-1]
		if whole.class = a.classes[u]; u.Value == t.Value {
			whole.use = u
		} else {
			whole.within = []*trace.Use{u}
		}
	default:
		a.splitIncrement(t, uses)
		return
	}
	a.atoms = append(a.atoms, whole)
}

func (a *Anatomy) splitIncrement(t *trace.Term, uses []trace.Use) {
	var joint class
	constant := a.b.Addends(t.Value, func(v graph.Val) bool { return a.useOf[v] != nil }, func(part graph.Val, weight float64) {
		at := atom{term: t, value: a.b.Scale(weight, part), weight: weight, use: a.useOf[part]}
		if at.use == nil {
			at.within = a.reach(part)
			for _, u := range at.within {
				at.class |= a.classes[u]
			}
		} else {
			at.class = a.classes[at.use]
		}
		if at.class != prior && at.class != likelihood {
			at.class = other
		}
		joint |= at.class
		a.atoms = append(a.atoms, at)
	})
	// A constant goes with the densities of its statement or, if it has none,
	// with the calls that made it.
	var made class
	for i := range uses {
		if u := &uses[i]; u.Value.IsConst() && !u.Value.Is(0) {
			made |= a.classes[u]
		}
	}
	if constant == 0 {
		return
	}
	at := atom{term: t, value: graph.Const(constant), class: joint | made, weight: 1}
	if at.class != prior && at.class != likelihood {
		at.class = other
	}
	a.atoms = append(a.atoms, at)
}

// reach returns the calls of distributions that v is computed from.
func (a *Anatomy) reach(v graph.Val) (uses []*trace.Use) {
	seen, stack := map[graph.Val]bool{v: true}, []graph.Val{v}
	for len(stack) > 0 {
		v, stack = stack[len(stack)-1], stack[:len(stack)-1]
		if u := a.useOf[v]; u != nil {
			uses = append(uses, u)
			continue
		}
		for _, x := range a.b.Operands(v) {
			if !x.IsConst() && !seen[x] {
				seen[x], stack = true, append(stack, x)
			}
		}
	}
	return uses
}

func (a *Anatomy) sum(classes class) graph.Val {
	var values []graph.Val
	for _, at := range a.atoms {
		if at.class&classes != 0 {
			values = append(values, at.value)
		}
	}
	return a.b.Sum(values...)
}

// Sum adds up some parts. A term that is neither prior nor Jacobian counts as likelihood.
func (a *Anatomy) Sum(parts density.Parts) graph.Val {
	var classes class
	for part, c := range map[density.Parts]class{density.Prior: prior, density.Likelihood: likelihood | other, density.Jacobian: jacobian | adjusted} {
		if parts&part != 0 {
			classes |= c
		}
	}
	return a.sum(classes)
}

// Select returns the target of some parts, which rejects what the whole does.
func (a *Anatomy) Select(parts density.Parts) density.Target {
	return a.Compile(a.Sum(parts), a.guards)
}

// Batches returns up to n targets that share out the likelihood, and whose sum
// is the given parts.
func (a *Anatomy) Batches(parts density.Parts, n int) []density.Target {
	var shared, rows []graph.Val
	for _, at := range a.atoms {
		switch {
		case at.class&(likelihood|other) == 0 || parts&density.Likelihood == 0:
		case at.class == likelihood && at.use != nil && len(at.use.Elements) > 1:
			for _, element := range at.use.Elements {
				rows = append(rows, a.b.Scale(at.weight, element))
			}
		case at.class == likelihood && !at.value.IsConst():
			rows = append(rows, at.value)
		default:
			shared = append(shared, at.value)
		}
	}
	n = max(1, min(n, len(rows)))
	each := a.b.Scale(1/float64(n), a.b.Sum(append(shared, a.Sum(parts&^density.Likelihood))...))
	batches := make([]density.Target, n)
	for k := range batches {
		values := []graph.Val{each}
		for i := k; i < len(rows); i += n {
			values = append(values, rows[i])
		}
		batches[k] = a.Compile(a.b.Sum(values...), nil)
	}
	return batches
}

// where names a statement, with its text.
func where(at *syntax.Span) string {
	text := strings.Join(strings.Fields(at.Text()), " ")
	if runes := []rune(text); len(runes) > 60 {
		text = string(runes[:59]) + "…"
	}
	return fmt.Sprintf("%s (%s)", at, strings.TrimSuffix(text, ";"))
}

func near(x, y float64) bool { return math.Abs(x-y) <= 1e-7*max(1, math.Abs(x), math.Abs(y)) }
