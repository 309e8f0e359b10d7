package regression

import (
	"slices"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/regression/term"
)

// conditional returns the prior covariance of the effects of row i's level, and the
// effects less their prior mean, given those of other formulas or levels that they are correlated with.
func (g *grouping) conditional(p *Posterior, i int) (sigma [][]draws, u []draws) {
	own, q := g.groups[0], len(g.z(i))
	if g.related != nil {
		u, left := g.related.Given(p.seeded(0), g.designs[0].Index[i])
		sigma = g.covariance(p, q)
		for a := range sigma {
			for _, x := range sigma[a][:a+1] { // the others are these again
				simd.Mul(x, x, left)
			}
		}
		return sigma, u
	} else if own.Link == "" {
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

// relatedGroupings returns those of a part whose levels are correlated.
func (r *Rows) relatedGroupings(part int) (all []*grouping) {
	p := &r.posterior.Parts[part]
	if slices.Contains(r.model.Curve, p.Parameter) {
		return nil
	}
	for _, related := range p.Related(r.model.design) {
		all = append(all, &grouping{part: part, groups: []*term.Group{related.Group}, designs: []*formula.Group{related.Rows}, members: membersOf(related.Rows), related: &related})
	}
	return all
}

// membersOf returns the rows of each level.
func membersOf(g *formula.Group) [][]int {
	members := make([][]int, len(g.Levels))
	for i, level := range g.Index {
		members[level] = append(members[level], i)
	}
	return members
}
