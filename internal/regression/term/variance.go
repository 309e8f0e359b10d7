package term

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// addVariance adds, in each draw, the sum of the covariances of every two effects j
// and k times moment(j, k). It overwrites product.
func (g *Group) addVariance(variance, product []float64, d Draws, moment func(j, k int) float64) {
	cor := g.Cor
	for k := range g.Effects {
		simd.Mul(product, d.Column(g.SD+k), d.Column(g.SD+k))
		simd.Axpy(variance, moment(k, k), product)
		for j := range k {
			simd.Mul(product, d.Column(g.SD+j), d.Column(g.SD+k))
			simd.Mul(product, product, d.Column(cor))
			simd.Axpy(variance, 2*moment(j, k), product)
			cor++
		}
	}
}

// Variance returns what stores the variance that new groups would add to the part in
// a row of a design, under each draw. It is nil if the part has no groups.
func (p *Part) Variance(design *formula.Design, d Draws) func(variance []float64, row int) {
	if len(p.Groups) == 0 {
		return nil
	}
	rows, product := p.Of(design).Groups, make([]float64, d.Len)
	return func(variance []float64, i int) {
		clear(variance)
		for n := range p.Groups {
			z := rows[n].Z.RawRowView(i)
			p.Groups[n].addVariance(variance, product, d, func(j, k int) float64 { return z[j] * z[k] })
		}
	}
}

// MeanVariances returns each grouping's share of [Part.Variance], averaged over the
// rows, as in Johnson (2014).
func (p *Part) MeanVariances(design *formula.Design, d Draws) (names []string, variances [][]float64) {
	for n, rows := range p.Of(design).Groups {
		at := slices.Index(names, rows.Name)
		if at < 0 {
			at, names, variances = len(names), append(names, rows.Name), append(variances, make([]float64, d.Len))
		}
		p.Groups[n].addVariance(variances[at], make([]float64, d.Len), d, func(j, k int) float64 {
			return mat.Dot(rows.Z.ColView(j), rows.Z.ColView(k)) / float64(len(design.Rows))
		})
	}
	return names, variances
}
