package direct

import (
	"github.com/occam-bayes/occam/internal/engine"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// Pieces is the likelihood of any model whose rows add up. Each is that of some
// rows, with all the natural values for inputs.
type Pieces []*engine.Program

// Cost implements [Likelihood].
func (p Pieces) Cost() (cost float64) {
	for _, piece := range p {
		cost += piece.Cost()
	}
	return cost
}

// machines returns one for each piece. They share their memory.
func (p Pieces) machines() (all []*engine.Machine) {
	room := new(engine.Room)
	for i, piece := range p {
		if i > 0 && piece == p[i-1] {
			all = append(all, all[i-1])
		} else {
			all = append(all, room.NewMachine(piece))
		}
	}
	return all
}

// run returns a machine's value, and stores its gradient in slope if that is wanted.
func run(m *engine.Machine, slope, x []float64, wanted bool) float64 {
	if wanted {
		return m.Gradient(slope, x)
	}
	return m.Value(x)
}

// NewScorer implements [Likelihood].
func (p Pieces) NewScorer() Scorer {
	machines, slope := p.machines(), []float64(nil)
	return func(grad, x []float64) (sum float64, _ error) {
		if slope == nil {
			slope = make([]float64, len(x))
		}
		for _, m := range machines {
			if sum += run(m, slope, x, grad != nil); !finite.Is(sum) {
				break
			}
			simd.Axpy(grad, 1, slope)
		}
		return sum, nil
	}
}
