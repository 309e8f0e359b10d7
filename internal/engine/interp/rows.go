package interp

import (
	"github.com/occam-bayes/occam/internal/engine/backend"
	"github.com/occam-bayes/occam/internal/engine/plan"
	"github.com/occam-bayes/occam/internal/num/simd"
)

type rowsStep plan.Rows

func (s *rowsStep) Forward(f *backend.Frame) {
	for _, part := range s.Parts {
		(*linearStep)(part).Forward(f)
	}
	if x := s.Span.In(f.Values); s.Func == nil {
		f.Values[s.Dst] = simd.Dot(x, x)
	} else {
		f.Values[s.Dst] = s.Func.Reduce(x, x)
	}
	if f.Eager { // the columns are still in cache
		s.transpose(f)
	}
}

func (s *rowsStep) transpose(f *backend.Frame) {
	for _, part := range s.Parts {
		(*linearStep)(part).transpose(f, part.Dst.In(f.Values))
	}
}

func (s *rowsStep) Backward(f *backend.Frame) {
	g := f.Adjoints[s.Of]
	if g == 0 {
		return
	} else if s.Func == nil {
		g *= 2
	}
	if !f.Eager {
		s.transpose(f)
	}
	for _, part := range s.Parts {
		(*linearStep)(part).spread(f, g, part.Dst.In(f.Values))
	}
}
