package anatomy

import (
	"math/rand/v2"

	"github.com/occam-bayes/occam/internal/engine"
	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/stan/trace"
)

// A mask is a set of parameters. Past 64 of them, several share a bit.
type mask uint64

func bit(parameter int) mask { return 1 << (parameter % 64) }

// parents returns the parameters that some values are computed from, without
// going on to those that their bounds are computed from.
func (a *Anatomy) parents(values ...graph.Val) (all mask) {
	for _, v := range values {
		if v.IsConst() {
			continue
		}
		// Operands come first, so one sweep serves every node up to v.
		for id := len(a.masks); id <= int(v.ID()); id++ {
			a.masks = append(a.masks, a.maskOf(a.b.Node(id)))
		}
		all |= a.masks[v.ID()]
	}
	return all
}

func (a *Anatomy) maskOf(v graph.Val) (m mask) {
	if at, ok := a.scalars[v]; ok {
		return bit(at.parameter)
	}
	for _, x := range a.b.Operands(v) {
		if !x.IsConst() {
			m |= a.masks[x.ID()]
		}
	}
	return m
}

// argumentParents returns the parents of all but the variate of a call.
func (a *Anatomy) argumentParents(u *trace.Use) (m mask) {
	for _, arg := range u.Args[1:] {
		m |= a.parents(arg.Vals()...)
	}
	return m
}

// A kinship is what the terms of one population have in common, though their
// predictors differ: a family, and the parameters that it depends on.
type kinship struct {
	family  string
	parents mask
}

// key identifies the distribution of element i of a call.
func (a *Anatomy) key(u *trace.Use, i int) uint64 {
	var h uint64
	for _, c := range []byte(u.Family()) {
		h = graph.Mix(h, uint64(c))
	}
	for _, arg := range u.Args[1:] {
		if n := arg.Len(); n > 0 {
			h = graph.Mix(h, a.fingerprint(arg.At(min(i, n-1))))
		}
	}
	return h
}

// fingerprint serves only the program's own nodes, and not those of the analysis.
func (a *Anatomy) fingerprint(v graph.Val) uint64 {
	if a.hash == nil {
		a.hash = a.b.Fingerprints()
	}
	return a.hash(v)
}

// probes returns a few points at which to compare functions of the parameters.
func (a *Anatomy) probes() [][]float64 {
	if a.Typical == nil {
		return a.scattered()
	}
	return a.Typical
}

// scattered returns a few points that differ in every coordinate by about 1.
func (a *Anatomy) scattered() [][]float64 {
	rng, points := rand.New(rand.NewPCG(2, 2)), make([][]float64, 3)
	for k := range points {
		points[k] = make([]float64, a.bound.Dim)
		for i := range points[k] {
			points[k][i] = 2*rng.Float64() - 1
		}
	}
	return points
}

// evaluate returns some values at each of some points.
func (a *Anatomy) evaluate(points [][]float64, values ...graph.Val) [][]float64 {
	machine, results := engine.Compile(a.b, graph.Spec{Outputs: values}).NewMachine(), make([][]float64, len(points))
	for k, x := range points {
		results[k] = make([]float64, len(values))
		machine.Forward(results[k], x)
	}
	return results
}

// spread returns up to n of some items, the first and last among them.
func spread[T any](items []T, n int) []T {
	if len(items) <= n {
		return items
	}
	chosen := make([]T, n)
	for i := range chosen {
		chosen[i] = items[i*(len(items)-1)/(n-1)]
	}
	return chosen
}
