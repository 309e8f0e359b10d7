package interp

import (
	"github.com/occam-bayes/occam/internal/engine/backend"
	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/engine/plan"
)

type callStep plan.Call

func (s *callStep) Forward(f *backend.Frame) {
	err := s.Run(f.Kernels[s.Kernel], (*plan.Call)(s).Out(f.Values), load(&s.In, f.Values), f.Rand)
	f.Values[s.OK] = graph.Bool(err == nil).Float()
}

func (s *callStep) Backward(f *backend.Frame) {
	v, outAdj := f.Values, (*plan.Call)(s).Out(f.Adjoints)
	if s.Block == nil || v[s.OK] == 0 || graph.AllZero(outAdj) {
		return
	}
	kernel, in, out := f.Kernels[s.Kernel], s.In.Values(v), (*plan.Call)(s).Out(v)
	if s.In.Access == plan.Contiguous {
		kernel.Backward(s.In.Values(f.Adjoints), outAdj, in, out)
		return
	}
	inAdj := s.InAdj.In(v)
	clear(inAdj)
	kernel.Backward(inAdj, outAdj, in, out)
	add(f, &s.In, inAdj)
}
