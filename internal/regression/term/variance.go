package term

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// A pair is two effects of a new group that covary.
type pair struct {
	covariance []float64             // under each draw
	moment     func(row int) float64 // what multiplies it in a row
}

// pairs lists those of an effect of g and one of h, which is g or one of its kin. Each
// has its columns. Those of one group come once, and so count twice.
func (g *Group) pairs(h *Group, zg, zh *mat.Dense, d Draws) (all []pair) {
	first := 0
	for _, other := range g.kin {
		if other == h {
			break
		}
		first += len(other.Effects)
	}
	for k := range g.Effects {
		for j := 0; j < len(h.Effects) && (g != h || j <= k); j++ {
			x := make([]float64, d.Len)
			if simd.Mul(x, d.Column(g.SD+k), d.Column(h.SD+j)); g != h || j < k {
				simd.Mul(x, x, d.Column(g.Correlations(k)[first+j]))
			}
			if g == h && j < k {
				simd.Affine(x, 2, x, 0)
			}
			all = append(all, pair{x, func(i int) float64 { return zg.At(i, k) * zh.At(i, j) }})
		}
	}
	return all
}

// pairs lists those of a row's new levels. Its memberships of one level add up, and the others are independent.
func (s *Structured) pairs(rows formula.Structured, d Draws) []pair {
	all := s.Group.pairs(&s.Group, rows.Z, rows.Z, d)
	for k, one := range all {
		all[k].moment = func(i int) (sum float64) {
			for _, a := range rows.Members {
				for _, b := range rows.Members {
					if a.Index[i] == b.Index[i] {
						sum += a.Weights[i] * b.Weights[i]
					}
				}
			}
			return sum * s.Size * s.Size * one.moment(i)
		}
	}
	return all
}

// Covariance returns what stores the covariance that new groups give two parts in a row
// of a design, under each draw. They may be the same part.
func Covariance(a, b *Part, design *formula.Design, d Draws) func(dst []float64, row int) {
	var all []pair
	for m := range a.Groups {
		for n := range b.Groups {
			g, h, zg, zh := &a.Groups[m], &b.Groups[n], a.Of(design).Groups[m].Z, b.Of(design).Groups[n].Z
			if g == h || slices.Contains(g.kin, h) {
				all = append(all, g.pairs(h, zg, zh, d)...)
			} else if slices.Contains(h.kin, g) {
				all = append(all, h.pairs(g, zh, zg, d)...)
			}
		}
	}
	for n := 0; n < len(a.Structured) && a == b; n++ {
		all = append(all, a.Structured[n].pairs(a.Of(design).Structured[n], d)...)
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
		for _, pair := range p.Groups[n].pairs(&p.Groups[n], rows.Z, rows.Z, d) {
			var sum float64
			for i := range design.Rows {
				sum += pair.moment(i)
			}
			simd.Axpy(variances[at], sum/float64(len(design.Rows)), pair.covariance)
		}
	}
	return names, variances
}
