package regression

import (
	"slices"
	"sync"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/bayes/mend"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/regression/family"
	"github.com/occam-bayes/occam/internal/regression/term"
)

// A jointRows scores the rows of several responses with group effects integrated out. A response
// that nothing ties to the others has its own integrals. Normal ones that a residual correlation
// or an ID ties have theirs together, in closed form.
type jointRows struct {
	*joint
	posteriors []*Posterior
	coupling   *coupling
	own        []func(i int) []mend.Integral // nil for a response that is tied
	shared     []*sharedGrouping             // those with the most levels first
}

// A sharedGrouping is all the effects that tied responses have for the levels of a column.
type sharedGrouping struct {
	members   [][]int
	effects   []sharedEffect
	moved     []int     // those that are integrated out
	precision [][]draws // of all, in the prior
}

type sharedEffect struct {
	response, column int
	group            *term.Group
	rows             *formula.Group
}

// integrals is as [Rows.Integrals].
func (j *joint) integrals(values []float64) func(i int) []mend.Integral {
	if j.design().Weights != nil || slices.ContainsFunc(j.gaps, func(g *gaps) bool { return g != nil }) {
		return nil // the closed form takes each row once, and whole
	}
	rows := sync.OnceValue(func() *jointRows {
		const fewer = 1500
		return j.newRows((&Posterior{draws: j.draws(values).Len, values: values}).Thinned(fewer).values)
	})
	return func(i int) (all []mend.Integral) {
		r := rows()
		for _, g := range r.shared {
			all = append(all, r.integral(g, i))
		}
		if all == nil && slices.ContainsFunc(r.own, func(own func(int) []mend.Integral) bool { return own != nil && own(i) != nil }) {
			all = append(all, r.integral(nil, i))
		}
		return all
	}
}

func (j *joint) newRows(values []float64) *jointRows {
	r := &jointRows{joint: j, posteriors: j.posteriors(values), coupling: j.coupling(values), own: make([]func(int) []mend.Integral, len(j.models))}
	normal := func(m *Model) bool {
		return m.family.Elliptical() && !m.family.HeavyTails && m.link == family.Identity && m.design.Censored == nil && !m.curved() && m.series() == nil
	}
	named := map[string]*sharedGrouping{}
	for k, m := range j.models {
		if !j.isTied(k) {
			r.own[k] = m.Rows(r.posteriors[k]).Integrals()
			continue
		}
		for part := range m.Parts {
			for n := range m.Parts[part].Groups {
				group, rows := &m.Parts[part].Groups[n], &m.Parts[part].Of(m.design).Groups[n]
				g := named[group.Name]
				if g == nil {
					g = &sharedGrouping{members: membersOf(rows)}
					named[group.Name], r.shared = g, append(r.shared, g)
				}
				for e := range group.Effects {
					if part == 0 && normal(m) && !group.Bent {
						g.moved = append(g.moved, len(g.effects))
					}
					g.effects = append(g.effects, sharedEffect{k, e, group, rows})
				}
			}
		}
	}
	r.shared = slices.DeleteFunc(r.shared, func(g *sharedGrouping) bool { return g.moved == nil })
	slices.SortStableFunc(r.shared, func(a, b *sharedGrouping) int { return len(b.members) - len(a.members) })
	for _, g := range r.shared {
		g.precision = r.precision(g.effects)
	}
	return r
}

// isTied reports whether the k-th response's residuals or effects are correlated with another's.
func (j *joint) isTied(k int) bool {
	for _, m := range j.models {
		for _, part := range m.Parts {
			for _, g := range part.AllGroups() {
				if m == j.models[k] && g.Foreign() || m != j.models[k] && slices.ContainsFunc(g.Partners, func(p term.Partner) bool { return p.Response == j.models[k].Response }) {
					return true
				}
			}
		}
	}
	return j.rescor != nil
}

// precision returns the inverse of the effects' prior covariance.
func (r *jointRows) precision(effects []sharedEffect) [][]draws {
	size, n := len(effects), r.posteriors[0].draws
	sd := func(e sharedEffect) draws { return r.posteriors[e.response].column(e.group.SD + e.column) }
	covariance, inverse := zeros(size, size, n), zeros(size, size, n)
	for a, e := range effects {
		simd.Mul(covariance[a][a], sd(e), sd(e))
		correlations := e.group.AllCorrelations(e.column)
		for b, other := range effects[:a] {
			if other.group == e.group || e.group.LinkedTo(other.group) {
				simd.Mul(covariance[a][b], sd(e), sd(other))
				simd.Mul(covariance[a][b], covariance[a][b], r.posteriors[e.response].column(correlations[0]))
				covariance[b][a], correlations = covariance[a][b], correlations[1:]
			}
		}
	}
	for a := range inverse {
		simd.Fill(inverse[a][a], 1)
		solve(cloned(covariance), inverse[a])
	}
	return inverse
}

func cloned(a [][]draws) (b [][]draws) {
	for _, row := range a {
		b = append(b, nil)
		for _, x := range row {
			b[len(b)-1] = append(b[len(b)-1], slices.Clone(x))
		}
	}
	return b
}

// integral scores row i without the effects that the untied responses choose, nor any of g.
func (r *jointRows) integral(g *sharedGrouping, i int) mend.Integral {
	n, cost := r.posteriors[0].draws, 0.0
	own := make([]mend.Integral, len(r.models))
	for k, list := range r.own {
		if list != nil && list(i) != nil {
			own[k] = list(i)[0]
			cost += own[k].Cost
		}
	}
	if g != nil {
		cost += float64(n * (len(g.members[g.effects[0].rows.Index[i]]) + len(g.moved)) * (10*len(r.models) + len(g.moved)*len(g.moved)))
	}
	return mend.Integral{Cost: cost, LogLik: func() []float64 {
		var scorers []*scorer
		sum, each := make(draws, n), make(draws, n)
		for k, m := range r.models {
			if scorers = append(scorers, m.newScorer(r.posteriors[k])); own[k].LogLik != nil {
				simd.Axpy(sum, 1, own[k].LogLik())
			} else if r.coupling == nil {
				scorers[k].move(i)
				scorers[k].logLik(each, 0, i, 1)
				simd.Axpy(sum, 1, each)
			}
		}
		if r.coupling != nil {
			r.coupling.logLik(sum, scorers, i)
		}
		if g != nil {
			r.addLogRatio(sum, g, scorers, i)
		}
		return sum
	}}
}

// addLogRatio adds the log of the ratio of two integrals over a change in the effects of row i's level:
// with the row, and without. Each integrand is exp(slope·t − t·curvature·t / 2).
func (r *jointRows) addLogRatio(dst draws, g *sharedGrouping, scorers []*scorer, i int) {
	level, n := g.effects[0].rows.Index[i], len(dst)
	var u, slope []draws
	for _, e := range g.effects {
		u = append(u, r.posteriors[e.response].column(e.group.R+e.column*e.group.Levels+level))
	}
	curvature := zeros(len(g.moved), len(g.moved), n)
	for a, at := range g.moved {
		slope = append(slope, dot(g.precision[at], u))
		simd.Affine(slope[a], -1, slope[a], 0)
		for b, other := range g.moved {
			copy(curvature[a][b], g.precision[at][other])
		}
	}
	addRow := func(row int) {
		z, scales, x := make([]draws, len(scorers)), make([]draws, len(scorers)), make([]draws, len(g.moved))
		for k, s := range scorers {
			if s.family.Elliptical() {
				z[k], scales[k], _ = s.standardised(row)
			}
		}
		for a, at := range g.moved { // how far each effect moves its response's standardised mean
			e := g.effects[at]
			x[a] = slices.Repeat([]float64{e.rows.Z.At(row, e.column)}, n)
			simd.Div(x[a], x[a], scales[e.response])
		}
		product := make(draws, n)
		for a, at := range g.moved {
			k := g.effects[at].response
			pull := z[k]
			if r.coupling != nil {
				pull = dot(r.coupling.inverse[k], z)
			}
			simd.MulAdd(slope[a], x[a], pull, slope[a])
			for b, other := range g.moved {
				simd.Mul(product, x[a], x[b])
				if l := g.effects[other].response; r.coupling != nil {
					simd.MulAdd(curvature[a][b], product, r.coupling.inverse[k][l], curvature[a][b])
				} else if k == l {
					simd.Axpy(curvature[a][b], 1, product)
				}
			}
		}
	}
	addLog := func(sign float64) {
		pivots, step := cloned(curvature), cloned([][]draws{slope})[0]
		solve(pivots, step)
		simd.Axpy(dst, sign/2, dot(slope, step))
		for a := range pivots {
			simd.Log(pivots[a][a], pivots[a][a])
			simd.Axpy(dst, -sign/2, pivots[a][a])
		}
	}
	for _, row := range g.members[level] {
		if row != i {
			addRow(row)
		}
	}
	addLog(-1)
	addRow(i)
	addLog(1)
}
