// Package anatomy sorts the terms of a Stan program's log density into prior,
// likelihood and Jacobian. From that it finds the prior's constant and checks the
// likelihood's, which the evidence needs, and finds the observations, which
// cross-validation and comparison need. docs/evidence.md gives the rules.
package anatomy

import (
	"fmt"
	"math"
	"strings"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/stan/check"
	"github.com/occam-bayes/occam/internal/stan/syntax"
	"github.com/occam-bayes/occam/internal/stan/trace"
)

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
	term        *trace.Term
	value, part graph.Val // value is weight × part
	weight      float64
	class       class
	// use is the call that part is the value of, or nil. within are the calls
	// that it is some other function of.
	use    *trace.Use
	within []*trace.Use
}

func (at atom) uses() []*trace.Use {
	if at.use != nil {
		return []*trace.Use{at.use}
	}
	return at.within
}

// densities returns the uses that are not tails.
func (at atom) densities() (uses []*trace.Use) {
	for _, u := range at.uses() {
		if u.Call.Form == check.LogDensity {
			uses = append(uses, u)
		}
	}
	return uses
}

// isPlain reports whether the atom calls no distribution.
func (at atom) isPlain() bool { return at.use == nil && at.within == nil }

// An Anatomy is a recording of a program with its terms sorted. It is not safe
// for concurrent use, but the targets that it compiles are.
type Anatomy struct {
	// Compile turns a value and guards of the recording into a target. Package compiled sets it.
	Compile func(graph.Val, []graph.Guard) density.Target
	// Typical holds a few draws of the posterior, if there are any, at which to check densities.
	Typical [][]float64

	b       *graph.Builder
	bound   *trace.Bound
	sources *Sources
	rec     *trace.Recording
	point   []graph.Val
	guards  []graph.Guard // of the program; the analysis records more

	atoms   []atom
	scalars map[graph.Val]place // of the parameters
	useOf   map[graph.Val]*trace.Use
	classes map[*trace.Use]class // of densities
	derived map[*trace.Use]bool  // its variate is a function of parameters
	missing map[*trace.Use]bool  // its variates are the gaps in some data
	imputed map[place]bool       // it is a gap in a multivariate datum
	hash    func(graph.Val) uint64
	masks   []mask // by node, as far as was needed

	latent   *latent  // once it is needed
	verified *verdict // likewise
	counted  *census  // likewise
	scored   *Rows    // likewise
	tangled  mask     // the priors whose constants were not found in closed form
}

// A place is one scalar of a parameter.
type place struct{ parameter, element int }

// New sorts the terms of a recording of the model block that has origins.
func New(b *graph.Builder, bound *trace.Bound, sources *Sources, point []graph.Val, rec *trace.Recording) *Anatomy {
	a := &Anatomy{point: point, guards: b.Guards(), b: b, bound: bound, sources: sources, rec: rec,
		scalars: map[graph.Val]place{}, useOf: map[graph.Val]*trace.Use{}, classes: map[*trace.Use]class{},
		derived: map[*trace.Use]bool{}, missing: map[*trace.Use]bool{}, imputed: map[place]bool{}}
	for i, p := range rec.Parameters {
		for k, v := range p.Value.Vals() {
			if _, seen := a.scalars[v]; !seen && !v.IsConst() {
				a.scalars[v] = place{i, k}
			}
		}
	}
	a.classify()
	return a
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
