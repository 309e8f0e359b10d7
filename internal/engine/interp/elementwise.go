package interp

import (
	"github.com/occam-bayes/occam/internal/engine/backend"
	"github.com/occam-bayes/occam/internal/engine/plan"
	"github.com/occam-bayes/occam/internal/num/simd"
)

type mulStep plan.Mul

func (s *mulStep) Forward(f *backend.Frame) {
	v := f.Values
	if s.Y.Access == plan.Repeated {
		simd.Affine(s.Dst.In(v), v[s.Y.From], load(&s.X, v), 0)
	} else {
		simd.Mul(s.Dst.In(v), load(&s.X, v), load(&s.Y, v))
	}
}

func (s *mulStep) Backward(f *backend.Frame) {
	v, g := f.Values, s.Dst.In(f.Adjoints)
	if s.Y.Access == plan.Repeated {
		addScaled(f, &s.X, v[s.Y.From], g)
	} else {
		addProduct(f, &s.X, g, s.Y.Values(v))
	}
	addProduct(f, &s.Y, g, s.X.Values(v))
}

type squareStep plan.Square

func (s *squareStep) Forward(f *backend.Frame) {
	x := load(&s.X, f.Values)
	simd.Mul(s.Dst.In(f.Values), x, x)
}

func (s *squareStep) Backward(f *backend.Frame) {
	g := s.Dst.In(f.Adjoints) // no one reads these again
	simd.Affine(g, 2, g, 0)
	addProduct(f, &s.X, g, s.X.Values(f.Values))
}

type funcStep plan.Apply

func (s *funcStep) Forward(f *backend.Frame) {
	v, x := f.Values, &s.In[0]
	if len(s.In) == 1 {
		s.Func.Vector(s.Dst.In(v), x.Slope.In(v), load(&x.Operand, v))
		return
	}
	y := &s.In[1]
	s.Func.Binary(s.Dst.In(v), x.Slope.In(v), y.Slope.In(v), load(&x.Operand, v), load(&y.Operand, v))
}

func (s *funcStep) Backward(f *backend.Frame) {
	for i := range s.In {
		addProduct(f, &s.In[i].Operand, s.Dst.In(f.Adjoints), s.In[i].Slope.In(f.Values))
	}
}
