package anatomy

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/stan/check"
	"github.com/occam-bayes/occam/internal/stan/syntax"
	"github.com/occam-bayes/occam/internal/stan/trace"
)

// A verdict says whether the likelihood is a probability of the data, with all its constants.
type verdict struct {
	err error
	// kernels holds what each call of a user's density lacks, and correction the sum of that.
	kernels    map[*check.Call]kernel
	correction float64
	notes      []string
	logged     bool // the variates are the logs of the response, whose Jacobian is added
}

// verify proves what the likelihood's terms only seem to be, and takes into it
// those others that it can prove to belong.
func (a *Anatomy) verify() *verdict {
	if a.verified != nil {
		return a.verified
	}
	v, response := &verdict{kernels: map[*check.Call]kernel{}}, a.findLatent().response
	a.verified = v
	a.adoptChances(response)
	if v.err = a.verifyMixtures(); v.err == nil {
		v.err = a.verifyKernels(v)
	}
	v.logged = a.adoptConstants(response)
	return v
}

// adoptChances takes for likelihood the log of a probability that is added only
// for some values of a discrete response, as log1m(theta) is in a zero-inflated model.
func (a *Anatomy) adoptChances(response set) {
	var chances []*atom
	for i := range a.atoms {
		at := &a.atoms[i]
		if at.class == likelihood && slices.ContainsFunc(at.densities(), func(u *trace.Use) bool { return !isMass(u) }) {
			return
		}
		from := a.sources.statements[at.term.At]
		if at.class == other && at.isPlain() && math.Abs(at.weight) == 1 && !at.value.IsConst() && from.conditions.meets(response) {
			chances = append(chances, at)
		}
	}
	if chances == nil {
		return
	}
	var values []graph.Val
	for _, at := range chances {
		values = append(values, at.value)
	}
	if !slices.ContainsFunc(slices.Concat(a.evaluate(slices.Concat(a.scattered(), a.Typical), values...)...), func(y float64) bool { return y > 0 }) {
		for _, at := range chances {
			at.class, at.part, at.weight = likelihood, at.value, 1
		}
	}
}

// isMass reports whether a density is of whole numbers.
func isMass(u *trace.Use) bool { return strings.HasSuffix(u.Call.Name, "pmf") }

// isChance reports whether a call is the probability of a component, such as
// bernoulli_lpmf(1 | theta), if it is not that of a datum written as a number.
func (a *Anatomy) isChance(u *trace.Use) bool {
	return u.Call.Form == check.LogDensity && isMass(u) && len(a.variateSources(u)) == 0
}

// ofData returns an atom's densities less its chances. Those include any call
// that runs through the values of a latent count, to sum it out.
func (a *Anatomy) ofData(at atom) []*trace.Use {
	uses := slices.DeleteFunc(at.densities(), a.isChance)
	if len(uses) < 4 {
		return uses
	}
	type run struct {
		length int
		values map[graph.Val]bool
	}
	runs := map[*check.Call]run{}
	for _, u := range uses {
		r := runs[u.Call]
		if r.length++; r.values == nil {
			r.values = map[graph.Val]bool{}
		}
		if isMass(u) && u.Args[0].IsScalar() {
			r.values[u.Args[0].X] = true
		}
		runs[u.Call] = r
	}
	return slices.DeleteFunc(uses, func(u *trace.Use) bool {
		r := runs[u.Call]
		return len(runs) > 1 && r.length > 1 && len(r.values) == r.length
	})
}

// verifyMixtures checks each function of several densities of data. With every
// density at 1, a mixture is the sum of its weights. That may be under 1, since
// components that cannot give the datum are left out, but never over.
func (a *Anatomy) verifyMixtures() error {
	var order []*syntax.Span
	runs := map[*syntax.Span][][]atom{}
	for atoms := range a.statements {
		at := atoms[0].term.At
		if slices.ContainsFunc(atoms, a.isMixed) {
			if runs[at] == nil {
				order = append(order, at)
			}
			runs[at] = append(runs[at], atoms)
		}
	}
	for _, statement := range order {
		for _, atoms := range spread(runs[statement], 8) {
			var sums [3]graph.Val
			var constant, count float64
			if last := atoms[len(atoms)-1]; last.isPlain() && last.value.IsConst() {
				constant = last.value.Float()
			}
			mixtures := slices.DeleteFunc(slices.Clone(atoms), func(at atom) bool { return !a.isMixed(at) })
			checked := spread(mixtures, 8)
			for _, at := range checked {
				for k, level := range []float64{0, 60, 61} {
					sums[k] = a.b.Add(sums[k], a.levelled(at, level))
				}
			}
			for _, at := range mixtures {
				count += at.weight
			}
			for _, y := range a.evaluate(a.probes(), sums[:]...) {
				excess, degree := y[0]/float64(len(checked))+constant/count, y[2]-y[1]
				switch {
				case excess > 1e-6:
					return fmt.Errorf("the weights of the mixture in %s sum to %.3g, so it is not a density; make them sum to 1", where(statement), math.Exp(excess))
				case !(math.Abs(degree-math.Round(degree)) < 1e-6) || constant != 0 && excess < -1e-6:
					return fmt.Errorf("%s is a function of densities that occam cannot prove to be a density", where(statement))
				}
			}
		}
		for _, atoms := range runs[statement] {
			if last := &atoms[len(atoms)-1]; last.isPlain() && last.value.IsConst() {
				last.class = likelihood
			}
		}
	}
	return nil
}

func (a *Anatomy) isMixed(at atom) bool {
	return at.class == likelihood && at.use == nil && slices.ContainsFunc(at.densities(), func(u *trace.Use) bool { return !u.Value.IsConst() })
}

// levelled returns a mixture with every log density of a datum at one level.
func (a *Anatomy) levelled(at atom, level float64) graph.Val {
	values := map[graph.Val]graph.Val{}
	for _, u := range at.within {
		if u.Call.Form != check.LogDensity { // it truncates a component
			values[u.Value] = graph.Val{}
		}
	}
	for _, u := range a.ofData(at) {
		if !u.Value.IsConst() {
			values[u.Value] = graph.Const(level)
		}
	}
	return a.b.Substitute(at.part, values)
}

// adoptConstants takes for likelihood the constants that stand beside it or are
// made of the response, if they fold its densities at 0, or are the Jacobian of
// its logs. It reports whether they are the latter.
func (a *Anatomy) adoptConstants(response set) (logged bool) {
	var constants []*atom
	var total, count, sum float64
	var variates []graph.Val
	for atoms := range a.statements {
		last := &atoms[len(atoms)-1]
		if last.class == other && last.isPlain() && last.value.IsConst() &&
			(joint(atoms[:len(atoms)-1]) == likelihood || len(atoms) == 1 && a.sources.statements[last.term.At].read.meets(response)) {
			constants, total = append(constants, last), total+last.value.Float()
		}
	}
	if constants == nil {
		return false
	}
	for _, at := range a.atoms {
		if at.class == likelihood && at.use != nil && at.use.Call.Form == check.LogDensity {
			for _, y := range at.use.Args[0].Vals() {
				variates, count, sum = append(variates, y), count+at.weight, sum+at.weight*y.Float()
			}
		}
	}
	logged = near(total, -sum) && slices.EqualFunc(variates, a.only(response), func(log, y graph.Val) bool { return near(log.Float(), math.Log(y.Float())) })
	if logged || near(total, count*math.Ln2) && !slices.ContainsFunc(variates, func(y graph.Val) bool { return y.Float() < 0 }) {
		for _, at := range constants {
			at.class = likelihood
		}
	}
	return logged
}

// only returns the numbers of some data if they are one variable, or else nil.
func (a *Anatomy) only(slots set) []graph.Val {
	for slot := range slots {
		if len(slots) == 1 {
			return a.bound.Datum(slot).Vals()
		}
	}
	return nil
}
