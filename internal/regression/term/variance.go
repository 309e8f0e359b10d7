package term

import (
	"slices"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// A pair is two effects of a new group that covary.
type pair struct {
	covariance []float64             // under each draw
	moment     func(row int) float64 // what multiplies it in a row
}

// A membered is a group with the levels that each row of a design belongs to.
type membered struct {
	*Group
	members []formula.Member // whose Weights may be nil
	size    float64
}

func (p *Part) membered(design *formula.Design) (all []membered) {
	for n, rows := range p.Of(design).Groups {
		all = append(all, membered{&p.Groups[n], []formula.Member{{Index: rows.Index, Z: rows.Z}}, 1})
	}
	for n, rows := range p.Of(design).Structured {
		all = append(all, membered{&p.Structured[n].Group, rows.Members, p.Structured[n].Size})
	}
	return all
}

// pairs lists those of an effect of g and one of h, which is g or one of its kin. A row's
// memberships of one level add up, and the others are independent.
func (g membered) pairs(h membered, d Draws) (all []pair) {
	first := 0
	for _, other := range g.kin {
		if other == h.Group {
			break
		}
		first += len(other.Effects)
	}
	cell := func(m formula.Member, i, k int) float64 {
		if m.Weights == nil {
			return m.Z.At(i, k)
		}
		return m.Weights[i] * m.Z.At(i, k)
	}
	for k := range g.Effects {
		for j := 0; j < len(h.Effects) && (g.Group != h.Group || j <= k); j++ {
			x, times := make([]float64, d.Len), g.size*h.size
			if simd.Mul(x, d.Column(g.SD+k), d.Column(h.SD+j)); g.Group != h.Group || j < k {
				simd.Mul(x, x, d.Column(g.Correlations(k)[first+j]))
			}
			if g.Group == h.Group && j < k { // it stands for its mirror too
				times *= 2
			}
			all = append(all, pair{x, func(i int) (sum float64) {
				for _, a := range g.members {
					for _, b := range h.members {
						if a.Index[i] == b.Index[i] {
							sum += times * cell(a, i, k) * cell(b, i, j)
						}
					}
				}
				return sum
			}})
		}
	}
	return all
}

// Normal reports whether new groups add to the part the normal that [Covariance] gives, and move nothing else.
func (p *Part) Normal() bool {
	return !p.Bent() && !slices.ContainsFunc(p.Structured, func(s Structured) bool { return s.Student || s.Thresholds > 0 })
}

// Covariance returns what stores the covariance that new groups give two parts in a row
// of a design, under each draw. They may be the same part.
func Covariance(a, b *Part, design *formula.Design, d Draws) func(dst []float64, row int) {
	var all []pair
	for _, g := range a.membered(design) {
		for _, h := range b.membered(design) {
			if g.Group == h.Group || slices.Contains(g.kin, h.Group) {
				all = append(all, g.pairs(h, d)...)
			} else if slices.Contains(h.kin, g.Group) {
				all = append(all, h.pairs(g, d)...)
			}
		}
	}
	return func(dst []float64, row int) {
		clear(dst)
		for _, p := range all {
			simd.Axpy(dst, p.moment(row), p.covariance)
		}
	}
}

// MeanVariances returns each grouping's share of the part's variance, averaged over the
// rows, as in Johnson (2014).
func (p *Part) MeanVariances(design *formula.Design, d Draws) (names []string, variances [][]float64) {
	for n, rows := range p.Of(design).Groups {
		at := slices.Index(names, rows.Name)
		if at < 0 {
			at, names, variances = len(names), append(names, rows.Name), append(variances, make([]float64, d.Len))
		}
		g := p.membered(design)[n]
		for _, pair := range g.pairs(g, d) {
			var sum float64
			for i := range design.Rows {
				sum += pair.moment(i)
			}
			simd.Axpy(variances[at], sum/float64(len(design.Rows)), pair.covariance)
		}
	}
	return names, variances
}
