package interp

import (
	"github.com/occam-bayes/occam/internal/engine/backend"
	"github.com/occam-bayes/occam/internal/engine/plan"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// load returns the values, which stay available to Values.
func load(o *plan.Operand, v []float64) []float64 {
	x := o.Values(v)
	switch o.Access {
	case plan.Gathered:
		simd.Gather(x, v, o.Index)
	case plan.Repeated:
		simd.Fill(x, v[o.From])
	}
	return x
}

// addProduct adds g × d to the operand's adjoints.
func addProduct(f *backend.Frame, o *plan.Operand, g, d []float64) {
	switch {
	case f.Careful:
		t := f.Temp[:len(g)]
		for i := range t {
			t[i] = carefulProduct(g[i], d[i])
		}
		add(f, o, t)
	case o.Access == plan.Contiguous:
		adjoints := o.Values(f.Adjoints)
		simd.MulAdd(adjoints, g, d, adjoints)
	case o.Access == plan.Repeated:
		f.Adjoints[o.From] += simd.Dot(g, d)
	default:
		t := f.Temp[:len(g)]
		simd.Mul(t, g, d)
		add(f, o, t)
	}
}

// addScaled adds a × g to the operand's adjoints.
func addScaled(f *backend.Frame, o *plan.Operand, a float64, g []float64) {
	t := f.Temp[:len(g)]
	switch {
	case f.Careful:
		for i := range t {
			t[i] = carefulProduct(a, g[i])
		}
		add(f, o, t)
	case o.Access == plan.Contiguous:
		simd.Axpy(o.Values(f.Adjoints), a, g)
	case a == 1:
		add(f, o, g)
	default:
		simd.Affine(t, a, g, 0)
		add(f, o, t)
	}
}

func add(f *backend.Frame, o *plan.Operand, g []float64) {
	switch o.Access {
	case plan.Contiguous:
		simd.Axpy(o.Values(f.Adjoints), 1, g)
	case plan.Repeated:
		f.Adjoints[o.From] += simd.Sum(g)
	default:
		simd.ScatterAdd(f.Adjoints, o.Index, g)
	}
}

// carefulProduct is x × y, except that zero times anything is zero.
func carefulProduct(x, y float64) float64 {
	if x == 0 || y == 0 {
		return 0
	}
	return x * y
}
