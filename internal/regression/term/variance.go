package term

import (
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// Variance returns what stores the variance that new groups would add to the part in
// a row of a design, under each draw. It is nil if the part has no groups.
func (p *Part) Variance(design *formula.Design, d Draws) func(variance []float64, row int) {
	if len(p.Groups) == 0 {
		return nil
	}
	rows, product := p.Of(design).Groups, make([]float64, d.Len)
	return func(variance []float64, i int) {
		clear(variance)
		for n, g := range p.Groups {
			z, cor := rows[n].Z.RawRowView(i), g.Cor
			for k := range z {
				simd.Mul(product, d.Column(g.SD+k), d.Column(g.SD+k))
				simd.Axpy(variance, z[k]*z[k], product)
				for j := range k {
					simd.Mul(product, d.Column(g.SD+j), d.Column(g.SD+k))
					simd.Mul(product, product, d.Column(cor))
					simd.Axpy(variance, 2*z[j]*z[k], product)
					cor++
				}
			}
		}
	}
}
