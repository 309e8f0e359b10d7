package interp

import (
	"math"
	"slices"

	"github.com/occam-bayes/occam/internal/engine/backend"
	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/engine/plan"
	"github.com/occam-bayes/occam/internal/num/simd"
)

type scalarStep plan.Scalar

func (s *scalarStep) Forward(f *backend.Frame) {
	v, code := f.Values, s.Code
	for len(code) > 0 {
		if code[0].Code == plan.CodeProduct {
			code = runProducts(v, code)
			continue
		}
		in := &code[0]
		code = code[1:]
		switch in.Code {
		case plan.CodeExp:
			v[in.Dst] = simd.ScalarExp(v[in.A])
		case plan.CodeUnary:
			v[in.Dst], v[in.C] = s.Uses[in.B].Func.Unary(v[in.A])
		case plan.CodeLogSumExp:
			v[in.Dst], v[in.C], v[in.C+1] = graph.LogSumExp2(v[in.A], v[in.B])
		case plan.CodeFunc:
			use := &s.Uses[in.B]
			x := f.Temp[:len(use.Operands)]
			for i, slot := range use.Operands {
				x[i] = v[slot]
			}
			v[in.Dst] = use.Func.Eval(v[in.C:][:len(x)], x, use.Want)
		default:
			choices := s.Uses[in.B].Operands[1:]
			slopes := v[in.C+1:][:len(choices)]
			clear(slopes)
			v[in.Dst] = math.NaN()
			if i, ok := graph.Choice(v[in.A], len(choices)); ok {
				v[in.Dst], slopes[i] = v[choices[i]], 1
			}
		}
	}
}

// runProducts runs the products at the start of code and returns what follows.
// Having no calls, its loop keeps everything in registers.
func runProducts(v []float64, code []plan.Instruction) []plan.Instruction {
	for i := range code {
		in := &code[i]
		if in.Code != plan.CodeProduct {
			return code[i:]
		}
		v[in.Dst] = in.K*v[in.A]*v[in.B] + v[in.C]
	}
	return nil
}

func (s *scalarStep) Backward(f *backend.Frame) {
	v, adjoints, edges := f.Values, f.Adjoints, s.Edges
	for _, span := range s.Own {
		clear(span.In(adjoints))
	}
	if f.Careful {
		for _, e := range slices.Backward(edges) {
			adjoints[e.To] += carefulProduct(e.K*v[e.Slope], adjoints[e.From])
		}
		return
	}
	for i := len(edges) - 1; i >= 0; i-- {
		e := &edges[i]
		adjoints[e.To] += e.K * v[e.Slope] * adjoints[e.From]
	}
}
