package anatomy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/internal/graph"
	"github.com/occam-bayes/occam/internal/stan/check"
	"github.com/occam-bayes/occam/internal/stan/syntax"
	"github.com/occam-bayes/occam/internal/stan/trace"
)

// Rows returns the pointwise log likelihood, if each observation is the variate
// of one term that is added directly to the target, and is an argument of none.
func (a *Anatomy) Rows() (*Rows, error) {
	rows, flows := &Rows{a: a}, newSources(a.bound.Program())
	variates, arguments := map[int]int{}, map[int]*trace.Term{}
	read := map[*check.Call][2]set{}
	literals, last := 0, 0
	for _, at := range a.atoms {
		switch {
		case at.class == other && at.use == nil && !at.value.IsConst() && !a.isDensityOfParameters(at):
			return nil, fmt.Errorf("%s is not a density of one observation", where(at.term.At))
		case at.class != likelihood:
			continue
		case at.term.Kind == trace.Truncation && len(at.term.Elements) == len(rows.terms)-last:
			for i, element := range at.term.Elements {
				rows.terms[last+i] = a.b.Add(rows.terms[last+i], element)
			}
			continue
		case at.use == nil || at.weight <= 0 || at.use.Call.User != nil && !at.use.Args[0].IsScalar() || at.use.Call.Form == check.CDF:
			return nil, fmt.Errorf("%s does not add one density for each observation", where(at.term.At))
		case !flows.calls[at.use.Call]:
			return nil, fmt.Errorf("%s is within a function", where(&at.use.Call.Span))
		}
		u := at.use
		last = len(rows.terms)
		elements := u.Elements
		if u.Call.User != nil || len(elements) == 0 {
			elements = []graph.Val{u.Value}
		}
		for _, element := range elements {
			rows.terms = append(rows.terms, a.b.Scale(at.weight, element))
		}
		flow, ok := read[u.Call]
		if !ok {
			flow = [2]set{flows.read(false, u.Call.Args[0]), flows.read(true, u.Call.Args[1:]...)}
			read[u.Call] = flow
		}
		if len(flow[0]) == 0 {
			literals++
		}
		for slot := range flow[0] {
			if u.Call.Form == check.LogDensity {
				variates[slot] += len(elements)
			}
		}
		for slot := range flow[1] {
			arguments[slot] = at.term
		}
	}
	if len(rows.terms) == 0 {
		return nil, ErrNoData
	}
	return rows, a.independent(variates, arguments, literals)
}

// isDensityOfParameters reports whether an atom that is neither prior nor
// likelihood reads no observation, as a Jacobian written by hand does not.
func (a *Anatomy) isDensityOfParameters(at atom) bool {
	return at.term.Kind == trace.Truncation || at.term.Kind == trace.Tilde && len(at.within) == 1
}

// independent checks the count of terms that each data variable is the variate
// of, against the statements that it is an argument of.
func (a *Anatomy) independent(variates map[int]int, arguments map[int]*trace.Term, literals int) error {
	largest := 0
	for slot := range variates {
		largest = max(largest, a.bound.DataLen(slot))
	}
	for _, d := range a.bound.Program().Blocks[syntax.DataBlock].Vars {
		switch n, size := variates[d.Slot], a.bound.DataLen(d.Slot); {
		case n == 0 || size == 1 && largest > 1: // a constant in the variate's formula
		case arguments[d.Slot] != nil:
			return fmt.Errorf("%s is both observed and an argument of %s, as in a time series", d.Name, where(arguments[d.Slot].At))
		case n > size || literals > 0:
			return fmt.Errorf("an element of %s may count in more than one term", d.Name)
		}
	}
	return nil
}

// Observed returns the data that are variates, in the order of their first
// terms, and whether the likelihood is a mass and not a density.
func (a *Anatomy) Observed() (values []float64, name string, discrete bool) {
	var names []string
	// The components of a mixture repeat their variate.
	var previous []graph.Val
	discrete = true
	for i := range a.rec.Uses {
		u := &a.rec.Uses[i]
		if a.classes[u] != likelihood || u.Call.Form != check.LogDensity || !a.isOutermost(i) {
			continue
		}
		if variate := u.Args[0].Vals(); a.isAdded(u) || !slices.Equal(variate, previous) {
			previous = variate
			for _, v := range variate {
				values = append(values, v.Float())
			}
		}
		discrete = discrete && (strings.HasSuffix(u.Call.Name, "pmf") || u.Call.Args[0].Info().Type.Kind.String() == "int" && u.Call.User != nil)
		if name, _, _ := strings.Cut(u.Call.Args[0].Where().Text(), "["); len(names) < 4 && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return values, strings.Join(names, ", "), discrete
}

func (a *Anatomy) isAdded(u *trace.Use) bool {
	if a.added == nil {
		a.added = map[*trace.Use]bool{}
		for _, at := range a.atoms {
			a.added[at.use] = true
		}
	}
	return a.added[u]
}

// isOutermost reports whether use i was not made within a user's distribution.
func (a *Anatomy) isOutermost(i int) bool {
	if a.inner == nil {
		a.inner = make([]bool, len(a.rec.Uses))
		for k, u := range a.rec.Uses {
			for j := u.Inner; j < k; j++ {
				a.inner[j] = true
			}
		}
	}
	return !a.inner[i]
}
