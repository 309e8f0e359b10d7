package warp

import (
	"cmp"
	"math"
	"slices"

	"github.com/occam-bayes/occam/internal/num/simd"
)

// A hub is a coordinate h that enters a basis as u = tanh(rate·(h − centre)). Where
// h is a log scale, the powers of u level off as the scale's own do, so a
// polynomial that fits the draws still holds deep in a funnel's neck.
type hub struct {
	at           int
	centre, rate float64
	reach        float64 // from 0 to 1: roughly by how much each further power matters less
}

// A basis is functions of the hubs: 1, monomials in their u, and then two ramps
// for each, atanh u and log cosh atanh u, which go on where the monomials level off.
type basis struct {
	hubs  []hub
	terms []term // the first is the constant
}

// A term is an earlier one times the u of a hub.
type term struct {
	of, hub int
	weight  float64 // the product of its factors' reaches
}

// newBasis returns a basis of up to n monomials: the first powers, and those that matter most.
func newBasis(hubs []hub, n int) basis {
	const negligible = 0.004
	b := basis{hubs, []term{{weight: 1}}}
	var open []term
	add := func(t term) {
		for k := t.hub; k < len(hubs); k++ {
			open = append(open, term{len(b.terms), k, t.weight * hubs[k].reach})
		}
		b.terms = append(b.terms, t)
	}
	for k, h := range hubs {
		add(term{0, k, h.reach})
	}
	for len(b.terms) < n {
		slices.SortStableFunc(open, func(a, b term) int { return cmp.Compare(b.weight, a.weight) })
		best := open[0]
		if best.weight < negligible {
			break
		}
		open = open[1:]
		add(best)
	}
	return b
}

func (b basis) size() int { return len(b.terms) + 2*len(b.hubs) }

// evaluate stores the functions at x in values. The first powers follow the constant.
func (b basis) evaluate(values, x []float64) {
	values[0] = 1
	ramps := values[len(b.terms):]
	for k, h := range b.hubs {
		a := h.rate * (x[h.at] - h.centre)
		e := simd.ScalarExp(-2 * math.Abs(a))
		values[1+k], ramps[2*k], ramps[2*k+1] = math.Copysign((1-e)/(1+e), a), a, math.Abs(a)+simd.ScalarLog((1+e)/2)
	}
	for i := 1 + len(b.hubs); i < len(b.terms); i++ {
		values[i] = values[b.terms[i].of] * values[1+b.terms[i].hub]
	}
}

// pull adds to grad what follows from the slopes in the values, and spoils those.
func (b basis) pull(grad, slopes, values []float64) {
	for i := len(b.terms) - 1; i > len(b.hubs); i-- {
		t := b.terms[i]
		slopes[t.of] += slopes[i] * values[1+t.hub]
		slopes[1+t.hub] += slopes[i] * values[t.of]
	}
	ramps := slopes[len(b.terms):]
	for k, h := range b.hubs {
		u := values[1+k]
		grad[h.at] += h.rate * (slopes[1+k]*(1-u*u) + ramps[2*k] + ramps[2*k+1]*u)
	}
}
