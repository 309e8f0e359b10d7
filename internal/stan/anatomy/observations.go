package anatomy

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/stan/check"
	"github.com/occam-bayes/occam/internal/stan/trace"
)

// The sides on which the true value of a datum may lie, if it is not exact. A
// formula's censoring has the same codes.
const (
	Below   int8 = -1
	Above   int8 = 1
	Between int8 = 2
	// Atom is an exact value that has a probability, among others that have densities.
	Atom int8 = 3
)

// An observation is one row of the likelihood.
type observation struct {
	atom   *atom
	use    *trace.Use  // whose variate it is, or nil
	term   graph.Val   // its log likelihood, if its weight were 1
	values []graph.Val // or nil if the term does not say
	weight float64
	side   int8
	mass   bool // the term is a probability of the values, and not a density
}

// A census is the observations of a program.
type census struct {
	rows, auxiliary []observation
	// irregular says why rows are not the data, one by one, and unscored why
	// their terms are not whole.
	irregular, unscored error
	attached            int // where the rows of the last statement that gave any begin
}

// maxRepeated is the most rows that one censored term with a count stands for.
const maxRepeated = 1 << 20

func (a *Anatomy) census() *census {
	if a.counted != nil {
		return a.counted
	}
	c, v := &census{}, a.verify()
	expected := 0 // since growing would hold the rows twice
	for _, at := range a.atoms {
		if at.class == likelihood && at.use != nil {
			expected += len(at.use.Elements)
		}
	}
	c.rows = make([]observation, 0, expected)
	censored := map[*atom][]observation{}
	for _, o := range a.latent.censored {
		censored[o.atom] = append(censored[o.atom], o)
	}
	for atoms := range a.statements {
		first, t := len(c.rows), atoms[0].term
		from := a.sources.statements[t.At]
		var extras []*atom
		for i := range atoms {
			switch at := &atoms[i]; {
			case at.class == other && !at.value.IsConst() && t.Kind != trace.Truncation && (a.hasRows(from.read) || a.hasRows(from.conditions)):
				c.irregular = cmp.Or(c.irregular, fmt.Errorf("%s is not a density of one observation", where(t.At)))
			case at.class != likelihood:
				c.rows = append(c.rows, censored[at]...)
			case at.isPlain() && at.value.IsConst() && v.logged:
			case at.isPlain() || at.weight < 0 || at.use != nil && a.isChance(at.use):
				extras = append(extras, at)
			default:
				a.observe(c, at)
			}
		}
		for _, at := range extras {
			switch own := c.rows[first:]; {
			case len(own) > 0 && a.attach(own, at):
			case at.weight > 0 && t.Kind != trace.Truncation && !at.value.IsConst() || at.use != nil && a.isChance(at.use):
				a.observe(c, at)
			case len(own) > 0 || !a.attach(c.rows[c.attached:], at) && !a.attach(c.rows, at):
				c.unscored = cmp.Or(c.unscored, fmt.Errorf("occam cannot tell which observations %s belongs to", where(t.At)))
			}
		}
		if len(c.rows) > first {
			c.attached = first
		}
	}
	a.separateAuxiliary(c)
	a.align(c)
	a.counted = c
	return c
}

// observe adds the rows of an atom.
func (a *Anatomy) observe(c *census, at *atom) {
	from := a.sources.statements[at.term.At]
	densities := a.ofData(*at)
	o := observation{atom: at, term: at.part, weight: at.weight, mass: true}
	switch uses := at.uses(); {
	case len(densities) > 0:
		o.use, o.mass = densities[0], isMass(densities[0])
		if slices.ContainsFunc(densities, func(u *trace.Use) bool { return !slices.Equal(u.Args[0].Vals(), o.use.Args[0].Vals()) }) {
			c.irregular = cmp.Or(c.irregular, fmt.Errorf("%s does not add one density for each observation", where(at.term.At)))
		}
	case at.densities() != nil || at.isPlain():
		// Unless the response decides that it is added, its variate is a datum written as a number.
		if !at.isPlain() && !from.conditions.meets(a.latent.response) && !from.read.meets(a.latent.response) {
			o.use = at.densities()[0]
		}
	case len(uses) > 1 && uses[0].Args[0].At(0) != uses[1].Args[0].At(0):
		o.use, o.side = slices.MinFunc(uses, func(u, v *trace.Use) int { return cmp.Compare(u.Args[0].At(0).Float(), v.Args[0].At(0).Float()) }), Between
	case uses[0].Call.Form == check.LogCCDF:
		o.use, o.side = uses[0], Above
	default:
		o.use, o.side = uses[0], Below
	}
	terms := []graph.Val{at.part}
	if at.use != nil && len(at.use.Elements) > 0 {
		terms = at.use.Elements
	}
	var values []graph.Val
	if o.use != nil {
		if values = o.use.Args[0].Vals(); len(values) == 0 {
			return
		}
		if values = slices.DeleteFunc(slices.Clone(values), func(y graph.Val) bool { return !y.IsConst() }); len(values) < o.use.Args[0].Len() && o.side == 0 {
			c.unscored = cmp.Or(c.unscored, fmt.Errorf("%s is a density of both data and parameters", where(at.term.At)))
			terms = []graph.Val{at.part}
		}
		if k := a.verified.kernels[o.use.Call]; o.use.Call.User != nil && o.side == 0 {
			terms = []graph.Val{a.b.Shift(k.shift*float64(len(values)), at.part)}
			o.mass = o.mass || slices.Contains(k.atoms, values[0].Float())
		}
	}
	copies := 1
	if (o.side != 0 || o.use == nil) && len(terms) == 1 && o.weight == math.Trunc(o.weight) && o.weight <= maxRepeated && !a.hasRows(from.read) {
		copies, o.weight = int(o.weight), 1 // as in N_cens * normal_lccdf(U | mu, sigma)
	}
	for i, term := range terms {
		if o.term, o.values = term, values; len(values) >= len(terms) {
			o.values = values[i*len(values)/len(terms) : (i+1)*len(values)/len(terms)]
		}
		if a.verified.logged && o.side == 0 {
			o.term = a.b.Sub(term, a.b.Sum(o.values...))
		}
		for range copies {
			c.rows = append(c.rows, o)
		}
	}
}

// attach adds to some rows a term that completes them, such as their truncation.
// It reports whether the term has one part for each.
func (a *Anatomy) attach(rows []observation, at *atom) bool {
	elements, total := at.term.Elements, 0.0
	if at.term.Kind != trace.Truncation {
		if elements = nil; at.use != nil {
			elements = at.use.Elements
		}
	}
	for _, o := range rows {
		total += o.weight
	}
	sign := math.Copysign(1, at.weight)
	switch each := at.value; {
	case len(rows) == 0:
		return false
	case len(elements) == len(rows) && !slices.ContainsFunc(rows, func(o observation) bool { return !near(o.weight, sign*at.weight) }):
		for i := range rows {
			rows[i].term = a.b.Add(rows[i].term, a.b.Scale(sign, elements[i]))
		}
	case each.IsConst() || len(elements) <= 1 && near(total, sign*at.weight) || len(elements) == 0 && len(rows) == 1 && at.term.Kind == trace.Truncation:
		each = a.b.Scale(1/total, each)
		for i := range rows {
			rows[i].term = a.b.Add(rows[i].term, each)
		}
	default:
		return false
	}
	return true
}

// source returns the one variable of the data that a row's variate is made of, or −1.
func (a *Anatomy) source(o observation) int {
	if o.use != nil {
		if sources := a.variateSources(o.use); len(sources) == 1 {
			for slot := range sources {
				return slot
			}
		}
	}
	return -1
}

// separateAuxiliary sets aside the measurements of predictors: data that are
// each centred on a value of their own, from which the mean of a response is computed.
func (a *Anatomy) separateAuxiliary(c *census) {
	if len(a.latent.response) < 2 {
		return
	}
	centres, count := map[graph.Val]int{}, map[int]int{}
	for i, o := range c.rows {
		if slot := a.source(o); slot >= 0 && o.side == 0 && o.use.Call.User == nil && o.use.Family() == "normal" && o.atom.use != nil {
			for k := 0; k < o.use.Args[1].Len() && (i == 0 || o.use != c.rows[i-1].use); k++ {
				centres[o.use.Args[1].At(k)] = slot
			}
			count[slot]++
		}
	}
	for _, slot := range centres {
		count[slot]--
	}
	feeds, seen := set{}, map[graph.Val]bool{}
	done := map[*trace.Use]bool{}
	for _, o := range c.rows {
		if o.use == nil || done[o.use] {
			continue
		}
		done[o.use] = true
		for _, arg := range o.use.Args[1:] {
			for _, root := range arg.Vals() {
				a.b.Walk(root, func(x graph.Val) bool {
					if slot, ok := centres[x]; ok && x != root && !x.IsConst() && slot != a.source(o) && count[slot] == 0 {
						feeds[slot] = true
					}
					fresh := !seen[x]
					seen[x] = true
					return fresh
				})
			}
		}
	}
	if len(feeds) == len(a.latent.response) {
		return
	}
	c.rows = slices.DeleteFunc(c.rows, func(o observation) bool {
		if feeds[a.source(o)] {
			c.auxiliary = append(c.auxiliary, o)
		}
		return feeds[a.source(o)]
	})
}

// responses returns the data that the rows are of.
func (a *Anatomy) responses(c *census) set {
	slots := union(a.latent.response)
	for _, o := range c.auxiliary {
		delete(slots, a.source(o))
	}
	return slots
}

// align matches the rows with the response, if they are censored or do not all
// say their values. They then have its order, however the program takes them.
func (a *Anatomy) align(c *census) {
	response := a.only(a.responses(c))
	if a.verified.logged && len(response) == len(c.rows) {
		for i := range c.rows {
			c.rows[i].values = response[i : i+1]
		}
	}
	if !slices.ContainsFunc(c.rows, func(o observation) bool { return o.side != 0 || o.use == nil }) {
		return
	}
	if len(response) != len(c.rows) || slices.ContainsFunc(c.rows, func(o observation) bool { return len(o.values) > 1 }) {
		if i := slices.IndexFunc(c.rows, func(o observation) bool { return o.use == nil && o.side == 0 }); i >= 0 {
			c.irregular = cmp.Or(c.irregular, fmt.Errorf("occam cannot tell which observations %s belongs to", where(c.rows[i].atom.term.At)))
		}
		return
	}
	places := map[graph.Val][]int{}
	ordered := true
	for i, y := range response {
		o := c.rows[i]
		places[y], ordered = append(places[y], i), ordered && (len(o.values) == 0 || o.side != 0 || o.values[0] == y)
	}
	if !ordered {
		sorted, spare := make([]observation, len(c.rows)), []observation{}
		for _, o := range c.rows {
			if len(o.values) == 0 || len(places[o.values[0]]) == 0 {
				if spare = append(spare, o); len(o.values) > 0 && o.side == 0 {
					return // the variates are not the response itself
				}
				continue
			}
			y := o.values[0]
			sorted[places[y][0]], places[y] = o, places[y][1:]
		}
		for i := range sorted {
			if sorted[i].atom == nil {
				sorted[i], spare = spare[0], spare[1:]
			}
		}
		c.rows = sorted
	}
	for i := range c.rows {
		if len(c.rows[i].values) == 0 {
			c.rows[i].values = response[i : i+1]
		}
	}
}
