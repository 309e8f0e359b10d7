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

// transpose stores the product of the dense columns with g.
func (s *linearStep) transpose(f *backend.Frame, g []float64) {
	if s.X.N > 0 {
		adjoints := s.XAdj.In(f.Values)
		clear(adjoints)
		simd.MatTVec(adjoints, s.Dense, g)
	}
}

// spread passes on adjoints of scale × g, whose transpose has been stored.
func (s *linearStep) spread(f *backend.Frame, scale float64, g []float64) {
	if s.X.N == 1 {
		f.Adjoints[s.X.From] += scale * f.Values[s.XAdj.At]
	} else if s.X.N > 0 {
		addScaled(f, &s.X, scale, s.XAdj.In(f.Values))
	}
	for i := range s.Layers {
		switch l := &s.Layers[i]; {
		case l.Coefs == nil:
			addScaled(f, &l.Operand, scale*l.Coef, g)
		case scale == 1:
			addProduct(f, &l.Operand, g, l.Coefs)
		default:
			t := f.Temp[:len(g)]
			simd.Affine(t, scale, g, 0)
			addProduct(f, &l.Operand, t, l.Coefs)
		}
	}
	for _, t := range s.Sparse {
		f.Adjoints[t.Slot] += scale * t.Coef * g[t.Row]
	}
}

// prepare is the part of backward that writes only to the step's own memory.
func (s *linearStep) prepare(f *backend.Frame) { s.transpose(f, s.Dst.In(f.Adjoints)) }

func (s *linearStep) finish(f *backend.Frame) { s.spread(f, 1, s.Dst.In(f.Adjoints)) }

func (s *linearStep) Backward(f *backend.Frame) {
	s.prepare(f)
	s.finish(f)
}
