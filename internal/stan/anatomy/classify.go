package anatomy

import (
	"slices"
	"strings"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/stan/check"
	"github.com/occam-bayes/occam/internal/stan/trace"
	"github.com/occam-bayes/occam/internal/stan/value"
)

// classify splits the terms into atoms. A density is sorted by its variate, and
// whatever else is added by the densities that it goes with.
func (a *Anatomy) classify() {
	for i := range a.rec.Uses {
		u := &a.rec.Uses[i]
		if u.Call.Form == check.LogDensity {
			a.classes[u] = a.variateClass(u)
		}
		// A user's function comes after the calls within it, and hides them.
		if !u.Value.IsConst() && !a.transparent(u) {
			a.useOf[u.Value] = u
		}
	}
	for i := range a.rec.Terms {
		a.split(&a.rec.Terms[i])
	}
	a.sortTails()
	a.sortRest()
}

// transparent reports whether a user's function is better read as the calls
// within it: it adds them up for many variates, or returns a censored datum's tail.
func (a *Anatomy) transparent(u *trace.Use) bool {
	if u.Call.User == nil || u.Call.Form != check.LogDensity {
		return false
	}
	if u.Args[0].IsScalar() {
		inner := a.useOf[u.Value]
		return inner != nil && inner.Call.Form != check.LogDensity
	}
	all := true
	a.b.Addends(u.Value, a.isUse, func(part graph.Val, _ float64) {
		all = all && len(a.reach(part)) > 0 && !slices.ContainsFunc(a.reach(part), func(inner *trace.Use) bool {
			return inner.Call.Form == check.LogDensity && a.classes[inner] == other
		})
	})
	return all
}

func (a *Anatomy) isUse(v graph.Val) bool { return a.useOf[v] != nil }

// reach returns the calls of distributions that v is computed from.
func (a *Anatomy) reach(v graph.Val) (uses []*trace.Use) {
	a.b.Walk(v, func(x graph.Val) bool {
		u := a.useOf[x]
		if u != nil {
			uses = append(uses, u)
		}
		return u == nil
	})
	return uses
}

// mixed is the class of a variate that is partly data and partly parameters.
const mixed = prior | likelihood

func (a *Anatomy) variateClass(u *trace.Use) (c class) {
	for _, v := range u.Args[0].Vals() {
		_, isParameter := a.scalars[v]
		switch {
		case isParameter:
			c |= prior
		case v.IsConst():
			c |= likelihood
		case len(a.sources.calls[u.Call].variate.all) > 0:
			return other
		default: // a function of parameters alone
			a.derived[u] = true
		}
	}
	switch {
	case a.derived[u]:
		return prior
	case c == 0:
		return likelihood
	case c == mixed && (strings.Contains(u.Family(), "corr") || strings.HasSuffix(u.Family(), "cholesky") && !strings.HasPrefix(u.Family(), "multi_")):
		return prior // the constants are a factor's zeros, or a correlation's ones
	}
	return c
}

// split adds the atoms of a term. Those that only their neighbours can sort have no class yet.
func (a *Anatomy) split(t *trace.Term) {
	whole := atom{term: t, value: t.Value, weight: 1}
	switch t.Kind {
	case trace.Transform:
		whole.class = jacobian
	case trace.Adjustment:
		whole.class = adjusted
	case trace.Truncation:
		last := a.atoms[len(a.atoms)-1]
		if last.use != nil && a.missing[last.use] {
			a.splitTruncation(t)
			return
		}
		whole.class = last.class
	default:
		var u *trace.Use
		if t.Kind == trace.Tilde && t.EndUse > t.FirstUse {
			u = &a.rec.Uses[t.EndUse-1]
		}
		if u == nil || u.Value != t.Value || !t.Value.IsConst() {
			a.splitSum(t)
			return
		}
		whole.use, whole.class = u, a.classes[u]
	}
	a.atoms = append(a.atoms, whole)
}

func (a *Anatomy) splitSum(t *trace.Term) {
	first := len(a.atoms)
	constant := a.b.Addends(t.Value, a.isUse, func(part graph.Val, weight float64) {
		at := atom{term: t, part: part, value: a.b.Scale(weight, part), weight: weight, use: a.useOf[part]}
		if at.use == nil {
			at.within = a.reach(part)
		}
		for _, u := range at.densities() {
			at.class |= a.classes[u]
		}
		switch {
		case at.class == mixed && at.use != nil && a.splitMissing(at):
			return
		case at.class != 0 && (weight < 0 || at.class != prior && at.class != likelihood):
			at.class = other
		}
		a.atoms = append(a.atoms, at)
	})
	// Calls that depend on no parameter have folded into the constant.
	var folded []*trace.Use
	sum := 0.0
	for i := t.EndUse - 1; i >= t.FirstUse; i = a.rec.Uses[i].Inner - 1 {
		if u := &a.rec.Uses[i]; u.Value.IsConst() && a.classes[u] == likelihood && u.Args[0].Len() > 0 {
			folded, sum = append(folded, u), sum+u.Value.Float()
		}
	}
	slices.Reverse(folded)
	switch added := a.atoms[first:]; {
	case folded != nil && near(sum, constant):
		for _, u := range folded {
			a.atoms = append(a.atoms, atom{term: t, part: u.Value, value: u.Value, weight: 1, use: u, class: likelihood})
		}
	case len(folded) > 1 && constant == 0 && len(added) == 1 && added[0].isPlain() && added[0].weight > 0: // a mixture of known components
		added[0].within, added[0].class = folded, likelihood
	case len(folded) > 1 && len(added) == 0:
		a.atoms = append(a.atoms, atom{term: t, part: t.Value, value: t.Value, weight: 1, within: folded, class: likelihood})
	case constant != 0:
		a.atoms = append(a.atoms, atom{term: t, part: graph.Const(constant), value: graph.Const(constant), weight: 1})
	}
}

// splitMissing takes a density of data, some of which are missing and so are
// parameters, apart into a prior and a likelihood. A multivariate one stays whole.
func (a *Anatomy) splitMissing(at atom) bool {
	u := at.use
	if u.Call.User != nil || at.weight != 1 {
		return false
	}
	if strings.HasPrefix(u.Family(), "multi_") {
		for _, v := range u.Args[0].Vals() {
			if p, ok := a.scalars[v]; ok {
				a.imputed[p] = true
			}
		}
		a.classes[u], at.class = likelihood, likelihood
		a.atoms = append(a.atoms, at)
		return true
	}
	if !univariate(u) || len(u.Elements) != u.Args[0].Len() {
		return false
	}
	for _, at.class = range []class{likelihood, prior} {
		pick := func(x []graph.Val) []graph.Val { return among(x, u.Args[0].Vals(), at.class) }
		part := &trace.Use{Call: u.Call, Args: slices.Clone(u.Args), Elements: pick(u.Elements), Guards: u.Guards}
		for i, arg := range u.Args {
			if !arg.IsScalar() {
				chosen := pick(arg.Data)
				part.Args[i] = value.Of(value.Real, chosen, len(chosen))
			}
		}
		part.Value = a.b.Sum(part.Elements...)
		a.classes[part], a.missing[part] = at.class, at.class == prior
		at.use, at.part, at.value = part, part.Value, part.Value
		a.atoms = append(a.atoms, at)
	}
	return true
}

// among returns those of x whose variates are data, or else parameters.
func among(x, variates []graph.Val, c class) (chosen []graph.Val) {
	for i, y := range variates {
		if y.IsConst() == (c == likelihood) {
			chosen = append(chosen, x[i])
		}
	}
	return chosen
}

// splitTruncation shares a T[,] between the two atoms of [Anatomy.splitMissing].
func (a *Anatomy) splitTruncation(t *trace.Term) {
	n := len(a.atoms)
	variates := a.rec.Uses[a.atoms[n-1].term.EndUse-1].Args[0].Vals()
	if len(t.Elements) != len(variates) {
		a.atoms = append(a.atoms, atom{term: t, value: t.Value, weight: 1, class: other})
		return
	}
	share := func(c class) atom {
		part := *t
		part.Elements = among(t.Elements, variates, c)
		return atom{term: &part, value: a.b.Sum(part.Elements...), weight: 1, class: c}
	}
	a.atoms = append(slices.Insert(a.atoms, n-1, share(likelihood)), share(prior))
}

// statements returns the atoms of each term in turn.
func (a *Anatomy) statements(yield func([]atom) bool) {
	for from, to := 0, 0; from < len(a.atoms); from = to {
		for to < len(a.atoms) && a.atoms[to].term == a.atoms[from].term {
			to++
		}
		if !yield(a.atoms[from:to]) {
			return
		}
	}
}

// joint returns the one class of the atoms that have any, or 0, or other.
func joint(atoms []atom) (c class) {
	for _, at := range atoms {
		c |= at.class
	}
	if c != 0 && c != prior && c != likelihood {
		return other
	}
	return c
}

// kin holds the classes of the densities of each distribution, and of each kinship.
type kin struct {
	keys map[uint64]class
	kins map[kinship]class
}

func (a *Anatomy) relatives() kin {
	k := kin{map[uint64]class{}, map[kinship]class{}}
	for _, at := range a.atoms {
		for _, u := range at.densities() {
			k.add(a, u, at.class)
		}
	}
	return k
}

func (k kin) add(a *Anatomy, u *trace.Use, c class) {
	k.kins[kinship{u.Family(), a.argumentParents(u)}] |= c
	for i := range max(1, len(u.Elements)) {
		k.keys[a.key(u, i)] |= c
	}
}

// of returns the classes of the densities that a tail is of.
func (k kin) of(a *Anatomy, u *trace.Use) class {
	if !graph.AllConst(u.Args[0].Vals()) { // it is standardised, so its own arguments say nothing
		return k.kins[kinship{strings.TrimPrefix(u.Family(), "std_"), a.parents(u.Value)}]
	}
	if c := k.keys[a.key(u, 0)]; c != 0 || u.Value.IsConst() {
		return c
	}
	return k.kins[kinship{u.Family(), a.argumentParents(u)}]
}

// sortTails sorts the atoms that are made of CDFs. One that is added is the
// probability of a censored datum. One that is subtracted goes with the density
// that it normalises.
func (a *Anatomy) sortTails() {
	if !slices.ContainsFunc(a.rec.Uses, func(u trace.Use) bool { return u.Call.Form != check.LogDensity }) {
		return
	}
	k := a.relatives()
	for i := range a.atoms {
		if at := &a.atoms[i]; at.class == 0 && !at.isPlain() && at.weight > 0 {
			if at.class = other; a.isCensored(*at, k) {
				at.class = likelihood
				k.add(a, at.uses()[0], likelihood)
			}
		}
	}
	for atoms := range a.statements {
		own := joint(atoms)
		for i := range atoms {
			at, t := &atoms[i], atoms[i].term
			switch {
			case at.class != 0:
			case at.isPlain():
				// A prior's tail at known arguments has folded into a constant.
				if own == 0 && at.value.IsConst() && t.EndUse > t.FirstUse && k.of(a, &a.rec.Uses[t.EndUse-1]) == prior {
					at.class = prior
				}
			case own == prior || own == likelihood:
				at.class = own
			default:
				if at.class = k.of(a, at.uses()[0]); at.class != prior && at.class != likelihood {
					at.class = other
				}
			}
		}
	}
}

func (a *Anatomy) isCensored(at atom, k kin) bool {
	u, from := at.uses()[0], a.sources.statements[at.term.At]
	related := k.of(a, u)
	switch {
	case at.use != nil && u.Call.Form == check.CDF:
		return false
	case graph.AllConst(u.Args[0].Vals()):
		return related == 0 || related&likelihood != 0
	case a.hasRows(from.conditions):
		return true
	}
	// A skewed prior looks the same, but is added once, and depends on one number.
	ofData := related&likelihood != 0 || a.hasRows(a.sources.calls[u.Call].variate.all)
	return ofData && (at.weight != 1 || len(a.coordinates(u.Args[0].At(0))) > 1)
}

// hasRows reports whether some of the sources are more than single numbers.
func (a *Anatomy) hasRows(sources set) bool {
	for slot := range sources {
		if a.bound.DataLen(slot) > 1 {
			return true
		}
	}
	return false
}

// sortRest sorts what calls no distribution. It is prior if it is the Jacobian or
// the kernel of parameters that have no density of their own, and owes nothing to
// the data. A constant goes with a prior of its statement. Whether the rest
// belongs to the likelihood is for [Anatomy.verify] to prove.
func (a *Anatomy) sortRest() {
	if !slices.ContainsFunc(a.atoms, func(at atom) bool { return at.class == 0 }) && len(a.derived) == 0 {
		return
	}
	var covered, transformed mask
	for i, at := range a.atoms {
		for _, u := range at.densities() {
			switch {
			case at.class != prior:
			case !a.derived[u]:
				covered |= a.parents(u.Args[0].Vals()...)
			case a.hasRows(a.sources.statements[at.term.At].conditions):
				a.atoms[i].class = other
			default:
				transformed |= a.parents(u.Args[0].Vals()...)
			}
		}
	}
	seen := map[[2]uint64]bool{} // a term that a loop repeats counts something
	for atoms := range a.statements {
		t := atoms[0].term
		from := a.sources.statements[t.At]
		for i := range atoms {
			if at := &atoms[i]; at.class == 0 && !at.value.IsConst() {
				m, id := a.parents(at.part), [2]uint64{uint64(t.At.Start), a.fingerprint(at.part)}
				if at.class = other; !seen[id] && m&covered == 0 && !a.hasRows(from.conditions) && (len(from.read) == 0 || m&^transformed == 0 && !a.hasRows(from.read)) {
					at.class = prior
				}
				seen[id] = true
			}
		}
		if last := &atoms[len(atoms)-1]; last.class == 0 {
			last.class = joint(atoms)
			for i := t.FirstUse; i < t.EndUse; i++ { // a flat prior has folded into the constant
				last.class |= a.classes[&a.rec.Uses[i]]
			}
			if last.class != prior {
				last.class = other
			}
		}
	}
}
