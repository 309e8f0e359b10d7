package interp

import (
	"github.com/occam-bayes/occam/internal/engine/backend"
	"github.com/occam-bayes/occam/internal/engine/plan"
	"github.com/occam-bayes/occam/internal/num/simd"
)

type linearStep plan.Linear

func (s *linearStep) Forward(f *backend.Frame) {
	v := f.Values
	dst, sum := s.Dst.In(v), s.Offset
	for i := range s.Layers {
		if l := &s.Layers[i]; l.Coefs == nil {
			simd.AddScaled(dst, sum, l.Coef, load(&l.Operand, v))
		} else {
			simd.MulAdd(dst, l.Coefs, load(&l.Operand, v), sum)
		}
		sum = dst
	}
	if s.X.N == 1 {
		simd.AddScaled(dst, sum, v[s.X.From], s.Dense)
	} else {
		if len(s.Layers) == 0 {
			copy(dst, sum)
		}
		if s.X.N > 0 {
			simd.MatVec(dst, s.Dense, load(&s.X, v))
		}
	}
	for _, t := range s.Sparse {
		dst[t.Row] += t.Coef * v[t.Slot]
	}
}

// prepare is the part of backward that writes only to the step's own memory.
func (s *linearStep) prepare(f *backend.Frame) {
	if s.X.N > 0 {
		adjoints := s.XAdj.In(f.Values)
		clear(adjoints)
		simd.MatTVec(adjoints, s.Dense, s.Dst.In(f.Adjoints))
	}
}

func (s *linearStep) finish(f *backend.Frame) {
	g := s.Dst.In(f.Adjoints)
	if s.X.N == 1 {
		f.Adjoints[s.X.From] += f.Values[s.XAdj.At]
	} else if s.X.N > 0 {
		add(f, &s.X, s.XAdj.In(f.Values))
	}
	for i := range s.Layers {
		if l := &s.Layers[i]; l.Coefs == nil {
			addScaled(f, &l.Operand, l.Coef, g)
		} else {
			addProduct(f, &l.Operand, g, l.Coefs)
		}
	}
	for _, t := range s.Sparse {
		f.Adjoints[t.Slot] += t.Coef * g[t.Row]
	}
}

func (s *linearStep) Backward(f *backend.Frame) {
	s.prepare(f)
	s.finish(f)
}
