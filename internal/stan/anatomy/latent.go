package anatomy

import (
	"fmt"
	"math"
	"slices"

	"github.com/occam-bayes/occam/internal/engine"
	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/stan/check"
	"github.com/occam-bayes/occam/internal/stan/trace"
)

// latent holds the bounds of parameters that are part of the likelihood. Either
// a bound is computed from the response, or the parameter is a censored datum.
type latent struct {
	response set             // the data that are variates
	loose    map[int][2]bool // by parameter: its lower and its upper bound
	bounded  string          // a parameter that the response bounds
	censored []observation
	entwined string // a censored parameter that other terms depend on
	err      error  // if a bound may be either
}

func (a *Anatomy) findLatent() *latent {
	if a.latent != nil {
		return a.latent
	}
	l := &latent{response: set{}, loose: map[int][2]bool{}}
	calls := map[*check.Call]bool{}
	for _, at := range a.atoms {
		for _, u := range at.densities() {
			if at.class == likelihood && !calls[u.Call] {
				calls[u.Call], l.response = true, union(l.response, a.variateSources(u))
			}
		}
	}
	p, ends := a.newProof(), a.extremes(l.response)
	for i, v := range a.rec.Parameters {
		if v.Constraint.Lower == nil && v.Constraint.Upper == nil || v.Value.Len() == 0 || p.censor(l, i) {
			continue
		}
		var loose [2]bool
		for k := range v.Value.Len() {
			lower, upper := a.bounds(place{i, k})
			for side, bound := range []graph.Val{lower, upper} {
				from, x := a.sources.bounds[v.Declare][side], bound.Float()
				passedIn := (len(from) > 0 || x != math.Trunc(x)) && slices.Contains(ends[side], x)
				loose[side] = loose[side] || passedIn || from.meets(l.response)
			}
		}
		if loose[0] || loose[1] {
			l.loose[i], l.bounded = loose, v.Name
		}
	}
	a.latent = l
	return l
}

// variateSources returns the data in a variate, but for any single numbers that
// rows are shifted or scaled by.
func (a *Anatomy) variateSources(u *trace.Use) set {
	numbers := a.sources.calls[u.Call].variate.numbers
	if len(numbers) < 2 || !a.hasRows(numbers) {
		return numbers
	}
	rows := set{}
	for slot := range numbers {
		if a.bound.DataLen(slot) > 1 {
			rows[slot] = true
		}
	}
	return rows
}

// extremes returns the greatest and the least value of each of some data that
// vary. A lower bound at the one, or an upper bound at the other, is no accident.
func (a *Anatomy) extremes(data set) (ends [2][]float64) {
	for slot := range data {
		least, most := math.Inf(1), math.Inf(-1)
		for _, y := range a.bound.Datum(slot).Vals() {
			least, most = min(least, y.Float()), max(most, y.Float())
		}
		if least < most {
			ends[0], ends[1] = append(ends[0], most), append(ends[1], least)
		}
	}
	return ends
}

// censor reports whether a bounded parameter stands for censored data, and if so
// records them. It does if it fills gaps in some data, or shows two of three signs:
// some data have its distribution, its bounds are data, and nothing depends on it.
func (p *proof) censor(l *latent, index int) bool {
	v := p.rec.Parameters[index]
	var cut []observation
	var first *trace.Use
	for k := range v.Value.Len() {
		covers := p.covers[place{index, k}]
		if len(covers) != 1 || !covers[0].plain || !univariate(covers[0].use) || p.argumentParents(covers[0].use)&^bit(index) == 0 {
			return false
		}
		c := covers[0]
		lower, upper := p.bounds(place{index, k})
		if !lower.IsConst() || !upper.IsConst() {
			return false
		}
		from, to := limit(c.lower, 0, -1), limit(c.upper, 0, 1)
		o := observation{atom: c.atom, values: []graph.Val{lower}, weight: 1}
		// A bound that the support or a T[,] already sets says nothing.
		binds := func(mass graph.Val) bool { return !mass.Is(0) }
		free := cover{use: c.use, element: c.element}
		above := !(lower.Float() <= from.Float()) && binds(p.mass(free, lower, limit(nil, 0, 1)))
		below := !(upper.Float() >= to.Float()) && binds(p.mass(free, limit(nil, 0, -1), upper))
		switch first = c.use; {
		case above && below:
			o.side = Between
		case above:
			o.side = Above
		case below:
			o.side, o.values[0] = Below, upper
		default:
			continue
		}
		o.term = p.b.Sub(p.mass(c, lower, upper), p.mass(c, from, to))
		cut = append(cut, o)
	}
	if cut == nil {
		return false
	}
	sibling, leaf, own := false, true, kinship{first.Family(), p.argumentParents(first) &^ bit(index)}
	for _, at := range p.atoms {
		if at.class == jacobian || at.term.Kind == trace.Truncation {
			continue
		}
		if u := at.use; u == nil || p.derived[u] || at.class == other {
			leaf = leaf && p.parents(at.value)&bit(index) == 0
		} else {
			m := p.argumentParents(u)
			leaf, sibling = leaf && m&bit(index) == 0, sibling || at.class == likelihood && kinship{u.Family(), m &^ bit(index)} == own
		}
	}
	sources := union(p.sources.bounds[v.Declare][0], p.sources.bounds[v.Declare][1])
	switch {
	case p.missing[first] || sibling && leaf || (sibling || leaf) && len(sources) > 0:
		l.loose[index], l.censored = [2]bool{true, true}, append(l.censored, cut...)
		if !leaf {
			l.entwined = v.Name
		}
		return true
	case sibling || leaf && len(l.response) > 0 || p.hasRows(sources):
		l.err = fmt.Errorf("the bounds of %s may cut its prior, or may be censored data; write a cut with T[,], or censoring with _lcdf and _lccdf terms", v.Name)
	}
	return false
}

// Censored returns the log likelihood of the censored data that are parameters,
// with those integrated out, or nil if there are none.
func (a *Anatomy) Censored() func(x []float64) float64 {
	if a.latent == nil || a.latent.censored == nil {
		return nil
	}
	var terms []graph.Val
	for _, o := range a.latent.censored {
		terms = append(terms, o.term)
	}
	return engine.Compile(a.b, graph.Spec{Outputs: []graph.Val{a.b.Sum(terms...)}}).NewMachine().Value
}
