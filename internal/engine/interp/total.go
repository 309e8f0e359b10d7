package interp

import (
	"github.com/occam-bayes/occam/internal/engine/backend"
	"github.com/occam-bayes/occam/internal/engine/plan"
	"github.com/occam-bayes/occam/internal/num/simd"
)

type sumStep plan.Sum

func (s *sumStep) Forward(f *backend.Frame) {
	v, sum := f.Values, s.C
	for _, t := range s.Rest {
		sum += t.Coef * v[t.Slot]
	}
	for _, r := range s.Runs {
		sum += simd.Dot(r.Coefs, r.In(v))
	}
	v[s.Dst] = sum
}

func (s *sumStep) Backward(f *backend.Frame) {
	adjoints := f.Adjoints
	g := adjoints[s.Dst]
	for _, t := range s.Rest {
		adjoints[t.Slot] += t.Coef * g
	}
	for _, r := range s.Runs {
		simd.Axpy(r.In(adjoints), g, r.Coefs)
	}
}

type dotStep plan.Dot

func (s *dotStep) Forward(f *backend.Frame) {
	var sum float64
	for i := range s.Parts {
		p := &s.Parts[i]
		x := load(&p.X, f.Values)
		if p.Square {
			sum += simd.Dot(x, x)
		} else {
			sum += simd.Dot(x, load(&p.Y, f.Values))
		}
	}
	f.Values[s.Dst] = sum
}

func (s *dotStep) Backward(f *backend.Frame) {
	v, g := f.Values, f.Adjoints[s.Of]
	for i := range s.Parts {
		if p := &s.Parts[i]; p.Square {
			addScaled(f, &p.X, 2*g, p.X.Values(v))
		} else {
			addScaled(f, &p.X, g, p.Y.Values(v))
			addScaled(f, &p.Y, g, p.X.Values(v))
		}
	}
}

type reduceStep plan.Reduce

func (s *reduceStep) Forward(f *backend.Frame) {
	var sum float64
	for i := range s.Parts {
		p := &s.Parts[i]
		x, slope := load(&p.X, f.Values), p.Slope.In(f.Values)
		if p.Coefs == nil {
			sum += s.Func.Reduce(slope, x)
			continue
		}
		simd.Mul(slope, p.Coefs, x)
		sum += s.Func.Reduce(slope, slope)
		simd.Mul(slope, slope, p.Coefs)
	}
	f.Values[s.Dst] = sum
}

func (s *reduceStep) Backward(f *backend.Frame) {
	for i := range s.Parts {
		p := &s.Parts[i]
		addScaled(f, &p.X, f.Adjoints[s.Of], p.Slope.In(f.Values))
	}
}
