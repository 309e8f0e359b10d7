package regression

import (
	"slices"

	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/regression/term"
)

// conditional returns the prior covariance of the effects of row i's level, and the
// effects less their prior mean, given those in other formulas that they are correlated with.
func (g *grouping) conditional(p *Posterior, i int) (sigma [][]draws, u []draws) {
	own, q := g.groups[0], len(g.z(i))
	if own.Link == "" {
		return g.covariance(p, q), g.effects(p, i)
	}
	var sd []draws
	var correlations [][]int
	first := 0 // of its own among all the effects
	for k := range p.Parts {
		for n := range p.Parts[k].Groups {
			if other := &p.Parts[k].Groups[n]; own.LinkedTo(other) {
				if other == own {
					first = len(sd)
				}
				u = append(u, (&grouping{groups: []*term.Group{other}, designs: g.designs}).effects(p, i)...)
				for e := range other.Effects {
					sd, correlations = append(sd, p.column(other.SD+e)), append(correlations, other.Correlations(e))
				}
			}
		}
	}
	sigma = zeros(len(sd), len(sd), p.draws)
	for a := range sd {
		u[a] = slices.Clone(u[a])
		simd.Mul(sigma[a][a], sd[a], sd[a])
		for b, at := range correlations[a] {
			simd.Mul(sigma[a][b], sd[a], sd[b])
			simd.Mul(sigma[a][b], sigma[a][b], p.column(at))
			copy(sigma[b][a], sigma[a][b])
		}
	}
	// Each other effect in turn is regressed out of the rest.
	slope := make(draws, p.draws)
	for k := range sd {
		for a := range sd {
			if mine := first <= a && a < first+q; (k < first || k >= first+q) && (a > k || mine) {
				simd.Div(slope, sigma[a][k], sigma[k][k])
				simd.Affine(slope, -1, slope, 0)
				simd.MulAdd(u[a], slope, u[k], u[a])
				for b := range sd {
					simd.MulAdd(sigma[a][b], slope, sigma[k][b], sigma[a][b])
				}
			}
		}
	}
	sigma = sigma[first : first+q]
	for a := range sigma {
		sigma[a] = sigma[a][first : first+q]
	}
	return sigma, u[first : first+q]
}
