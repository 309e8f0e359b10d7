package library

import (
	"math"

	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/stan/value"
)

func init() { later(defineFourier) }

func defineFourier() {
	for name, inverse := range map[string]bool{"fft": false, "inv_fft": true} {
		columns := func(c *Call, v value.Value) value.Value {
			if len(v.Data) == 0 {
				return v
			}
			return value.Of(v.Kind, c.Run(fourierBlock{v.Rows(), v.Cols(), inverse}, len(v.Data), v.Data), v.Shape...)
		}
		transpose := func(v value.Value) value.Value { return cmatOf(v).t().as(v.Kind) }
		define(name, tComplexVector, params(tComplexVector), func(c *Call, a []value.Value) value.Value { return columns(c, a[0]) })
		define(name+"2", tComplexMatrix, params(tComplexMatrix), func(c *Call, a []value.Value) value.Value {
			return transpose(columns(c, transpose(columns(c, a[0]))))
		})
	}
}

// A fourierBlock transforms each column of a complex matrix.
type fourierBlock struct {
	rows, cols int
	inverse    bool
}

func (b fourierBlock) Cost() float64 {
	return 8 * float64(b.rows*b.cols) * math.Log2(float64(2*b.rows))
}

func (b fourierBlock) NewKernel() graph.Kernel {
	return &fourierKernel{b, fourier.NewCmplxFFT(b.rows), make([]complex128, b.rows)}
}

type fourierKernel struct {
	fourierBlock
	plan   *fourier.CmplxFFT
	column []complex128
}

func (k *fourierKernel) add(dst, src []float64, backwards bool) {
	scale := 1.0
	if k.inverse {
		scale /= float64(k.rows)
	}
	for ; len(src) > 0; dst, src = dst[2*k.rows:], src[2*k.rows:] {
		for i := range k.column {
			k.column[i] = complex(src[2*i], src[2*i+1])
		}
		if backwards {
			k.plan.Sequence(k.column, k.column)
		} else {
			k.plan.Coefficients(k.column, k.column)
		}
		for i, z := range k.column {
			dst[2*i] += scale * real(z)
			dst[2*i+1] += scale * imag(z)
		}
	}
}

func (k *fourierKernel) Forward(out, in []float64) error {
	clear(out)
	k.add(out, in, k.inverse)
	return nil
}

// Backward applies the conjugate transpose, which runs the other way.
func (k *fourierKernel) Backward(inAdj, outAdj, _, _ []float64) { k.add(inAdj, outAdj, !k.inverse) }
