package term

import (
	"math/rand/v2"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/regression/code"
	"github.com/occam-bayes/occam/internal/regression/prior"
)

// An offset is the sum of the offset() terms, if there are any. It has no parameters.
type offset struct {
	name   string
	values []float64
}

func (offset) Variables(Place, *Walk) {}

func (offset) Declare(at Place, rows *formula.Predictor) Writer {
	return offset{"offsets" + at.DataID, rows.Offset}
}

func (offset) Bind(_ Place, rows *formula.Predictor, _ Draws) (add Adder, _ error) {
	if rows.Offset != nil {
		add = func(eta []float64, i int) { simd.Affine(eta, 1, eta, rows.Offset[i]) }
	}
	return add, nil
}

func (o offset) Write(p *code.Program) []string {
	if o.values == nil {
		return nil
	}
	return []string{p.Column(o.name, o.values, "")}
}

func (offset) Slots() []*prior.Slot                       { return nil }
func (offset) Defaults(Scale)                             {}
func (offset) Start(Start)                                {}
func (offset) DrawPrior(map[string][]float64, *rand.Rand) {}
