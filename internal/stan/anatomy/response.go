package anatomy

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/stan/syntax"
	"github.com/occam-bayes/occam/internal/stan/trace"
)

// A Measure says how the likelihood counts the observed values.
type Measure struct {
	Discrete bool // all have probabilities, and not densities
	// Weights and Sides have an element for each value.
	Weights []float64
	Sides   []int8
	// Auxiliary holds the measurements of predictors, which have densities too.
	Auxiliary []float64
}

// HasData reports whether any term may be of data.
func (a *Anatomy) HasData() bool {
	return slices.ContainsFunc(a.atoms, func(at atom) bool { return at.class&(likelihood|other) != 0 && !at.value.Is(0) }) ||
		a.latent != nil && a.latent.censored != nil
}

// Observed returns the data that the likelihood is of, or nil if it has none or
// occam cannot tell.
func (a *Anatomy) Observed() (values []float64, name string, m Measure) {
	c, err := a.safeCensus()
	if err != nil {
		return nil, "", m
	}
	var names []string
	m.Discrete = !slices.ContainsFunc(c.rows, func(o observation) bool { return !o.mass && o.side == 0 }) &&
		slices.ContainsFunc(c.rows, func(o observation) bool { return o.side == 0 })
	for i, o := range c.rows {
		if o.use != nil && o.side == 0 && len(names) < 4 && (i == 0 || o.use != c.rows[i-1].use) {
			if name := a.nameOf(o); !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
		if o.mass && o.side == 0 && !m.Discrete {
			o.side = Atom
		}
		if len(o.values) == 0 { // a standardised tail does not say where it starts
			o.values = []graph.Val{{}}
		}
		for _, y := range o.values {
			values, m.Weights, m.Sides = append(values, y.Float()), append(m.Weights, o.weight), append(m.Sides, o.side)
		}
	}
	for _, o := range c.auxiliary {
		m.Auxiliary = append(m.Auxiliary, o.values[0].Float())
	}
	if c.irregular != nil || a.repeats(c) != "" && slices.ContainsFunc(c.rows, func(o observation) bool { return o.atom.use == nil }) {
		values, m = a.wholeResponse(c, m)
	}
	return values, cmp.Or(strings.Join(names, ", "), "the censored data"), m
}

func (a *Anatomy) safeCensus() (c *census, err error) {
	defer recoverFault(&err)
	return a.census(), nil
}

func (a *Anatomy) nameOf(o observation) string {
	name, _, _ := strings.Cut(o.use.Call.Args[0].Where().Text(), "[")
	if slot := a.source(o); slot >= 0 && (a.verified.logged || !strings.ContainsAny(name, "()+-*/")) {
		return a.variableName(slot)
	}
	return name
}

func (a *Anatomy) variableName(slot int) string {
	blocks := &a.bound.Program().Blocks
	for _, d := range slices.Concat(blocks[syntax.DataBlock].Vars, blocks[syntax.TransformedDataBlock].Vars) {
		if d.Slot == slot {
			return d.Name
		}
	}
	return ""
}

// wholeResponse takes the variables of the response for the observed data, where
// the terms are not one for each. Their values must be the variates, and no others.
func (a *Anatomy) wholeResponse(c *census, m Measure) ([]float64, Measure) {
	if slices.ContainsFunc(c.rows, func(o observation) bool { return o.side != 0 || o.use != nil && o.weight != 1 }) {
		return nil, m
	}
	variates, chances := map[graph.Val]bool{}, false
	for i := range a.atoms {
		at := &a.atoms[i]
		if at.class != likelihood {
			continue
		}
		chances = chances || slices.ContainsFunc(at.densities(), a.isChance)
		for _, u := range a.ofData(*at) {
			for _, y := range u.Args[0].Vals() {
				variates[y] = true
			}
		}
	}
	var values []float64
	m.Weights, m.Sides = nil, nil
	unused := maps.Clone(variates)
	for _, slot := range slices.Sorted(maps.Keys(a.responses(c))) {
		for _, y := range a.bound.Datum(slot).Vals() {
			side := int8(0)
			switch delete(unused, y); {
			case !variates[y] && !chances:
				return nil, m
			case !variates[y] && !m.Discrete:
				side = Atom
			}
			values, m.Weights, m.Sides = append(values, y.Float()), append(m.Weights, 1), append(m.Sides, side)
		}
	}
	if len(unused) > 0 {
		return nil, m
	}
	return values, m
}

// repeats returns a variable that has fewer numbers than the rows take of it, or "".
func (a *Anatomy) repeats(c *census) string {
	taken := map[int]int{}
	for _, o := range c.rows {
		if slot := a.source(o); slot >= 0 && o.side == 0 {
			taken[slot] += len(o.values)
		}
	}
	for _, slot := range slices.Sorted(maps.Keys(taken)) {
		if taken[slot] > a.bound.DataLen(slot) {
			return a.variableName(slot)
		}
	}
	return ""
}

// Rows returns the pointwise log likelihood, if each observation has one term,
// and is an argument of none.
func (a *Anatomy) Rows() (*Rows, error) {
	if a.scored != nil {
		return a.scored, nil
	}
	c, err := a.safeCensus()
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(c.irregular, a.verified.err, c.unscored, a.latent.err); err != nil {
		return nil, err
	}
	switch {
	case len(c.rows) == 0 && a.HasData():
		return nil, errors.New("no term is a density of one observation")
	case len(c.rows) == 0:
		return nil, ErrNoData
	case a.latent.bounded != "":
		return nil, fmt.Errorf("a bound of %s comes from the response, so leaving out a term does not leave out its row", a.latent.bounded)
	case a.latent.entwined != "":
		return nil, fmt.Errorf("other terms depend on the censored values %s", a.latent.entwined)
	}
	rows, response, counted := &Rows{a: a}, a.responses(c), true
	for i, o := range c.rows {
		if i > 0 && o.atom == c.rows[i-1].atom {
			continue
		}
		for _, u := range o.atom.uses() {
			for _, slot := range slices.Sorted(maps.Keys(a.sources.calls[u.Call].arguments)) {
				if response[slot] {
					return nil, fmt.Errorf("%s is both observed and an argument of %s, as in a time series", a.variableName(slot), where(o.atom.term.At))
				}
			}
		}
		if u := o.atom.use; u != nil && u.Call.User != nil && len(o.values) > 1 && len(c.rows) == 1 {
			return nil, fmt.Errorf("%s does not add one density for each observation", where(o.atom.term.At))
		}
		counted = counted && o.weight == math.Trunc(o.weight)
	}
	if name := a.repeats(c); name != "" {
		return nil, fmt.Errorf("an element of %s may count in more than one term", name)
	}
	counted = counted && slices.ContainsFunc(c.rows, func(o observation) bool { return o.weight != 1 })
	for _, o := range c.rows {
		if counted {
			rows.terms, rows.counts = append(rows.terms, o.term), append(rows.counts, o.weight)
		} else {
			rows.terms = append(rows.terms, a.b.Scale(o.weight, o.term))
		}
	}
	// The census is full of pointers, which the collector would scan for as long as the rows live.
	a.scored, a.counted = rows, nil
	return rows, nil
}

// LacksConstants reports whether a user's density of the data lacks constants,
// which [Anatomy.Rows] restores. A log_lik that calls it would lack them too.
func (a *Anatomy) LacksConstants() bool {
	if !slices.ContainsFunc(a.rec.Uses, func(u trace.Use) bool { return u.Call.User != nil }) {
		return false
	}
	_, err := a.Rows()
	return err == nil && a.verified.correction != 0
}
