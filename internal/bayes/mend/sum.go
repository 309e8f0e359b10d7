package mend

import (
	"math"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/infer/sampling"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// A Sum is a target whose log density is a weighted sum of others', which have
// gradients. It rejects what any of them does.
type Sum []Addend

// An Addend is one part of a [Sum].
type Addend struct {
	Weight float64
	density.Target
}

// Dim implements [density.Target].
func (s Sum) Dim() int { return s[0].Dim() }

// Cost implements [density.Coster].
func (s Sum) Cost() (cost float64) {
	for _, a := range s {
		cost += sampling.Cost(a.Target)
	}
	return cost
}

// NewEvaluator implements [density.Target].
func (s Sum) NewEvaluator() density.Evaluator {
	e := &sumEvaluator{sum: s, gradient: make([]float64, s.Dim())}
	for _, a := range s {
		e.parts = append(e.parts, a.NewEvaluator().(density.Gradienter))
	}
	return e
}

type sumEvaluator struct {
	sum      Sum
	parts    []density.Gradienter
	gradient []float64
}

func (e *sumEvaluator) LogDensity(x []float64) (float64, error) { return e.Gradient(nil, x) }

func (e *sumEvaluator) Gradient(dst, x []float64) (total float64, err error) {
	clear(dst)
	for k, part := range e.parts {
		var logp float64
		if dst == nil {
			logp, err = part.LogDensity(x)
		} else {
			logp, err = part.Gradient(e.gradient, x)
		}
		if err != nil || math.IsInf(logp, -1) {
			return logp, err
		}
		total += e.sum[k].Weight * logp
		simd.Axpy(dst, e.sum[k].Weight, e.gradient)
	}
	return total, nil
}
