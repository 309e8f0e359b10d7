package regression

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/bayes/mend"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/regression/family"
	"github.com/occam-bayes/occam/internal/regression/term"
)

// A grouping is the effects that one linear predictor has for the levels of a column.
type grouping struct {
	part    int
	groups  []*term.Group // several for (x || g)
	designs []*formula.Group
	members [][]int       // the rows of each level
	related *term.Related // nil if the levels are independent
}

func (r *Rows) groupings() (all []*grouping) {
	for k := range r.posterior.Parts {
		part := &r.posterior.Parts[k]
		for n := range part.Groups {
			if slices.Contains(r.model.Curve, part.Parameter) || part.Groups[n].Bent {
				continue // a line cannot follow the curve
			}
			d := &part.Of(r.model.design).Groups[n]
			at := slices.IndexFunc(all, func(g *grouping) bool {
				return g.part == k && d.Link+g.designs[0].Link == "" && slices.Equal(g.designs[0].Index, d.Index)
			})
			if at < 0 {

				at, all = len(all), append(all, &grouping{part: k, members: membersOf(d)})
			}
			all[at].groups, all[at].designs = append(all[at].groups, &part.Groups[n]), append(all[at].designs, d)
		}
		all = append(all, r.relatedGroupings(k)...)
	}
	return all
}

// z returns what multiplies the effects in row i.
func (g *grouping) z(i int) (z []float64) {
	for _, d := range g.designs {
		z = append(z, d.Z.RawRowView(i)...)
	}
	return z
}

// effects returns the draws of the effects of row i's level.
func (g *grouping) effects(p *Posterior, i int) (u []draws) {
	for _, group := range g.groups {
		for e := range group.Effects {
			u = append(u, p.column(group.R+e*group.Levels+g.designs[0].Index[i]))
		}
	}
	return u
}

// covariance returns the draws of the effects' prior covariance.
func (g *grouping) covariance(p *Posterior, size int) [][]draws {
	sigma, first := zeros(size, size, p.draws), 0
	for _, group := range g.groups {
		cor := group.Cor
		for k := range group.Effects {
			for j := range k + 1 {
				x := sigma[first+j][first+k]
				if simd.Mul(x, p.column(group.SD+j), p.column(group.SD+k)); j < k {
					simd.Mul(x, x, p.column(cor))
					sigma[first+k][first+j], cor = x, cor+1
				}
			}
		}
		first += len(group.Effects)
	}
	return sigma
}

// Integrals returns a function that lists the ways to score a row with its
// level's effects integrated out: first for the grouping that adds most to the
// row's uncertainty, and first with fewer draws.
func (r *Rows) Integrals() func(i int) []mend.Integral {
	const fewer, mostCells = 1000, 1 << 21 // of one level's rows × draws
	m, p := r.model, r.posterior
	if m.series() != nil {
		return nil // a row's effects reach the later rows
	} else if m.link != m.family.Links[0] && !m.link.CDF && !m.family.HasScale() {
		return nil // the link bounds the effects
	}
	groupings := sync.OnceValue(r.groupings)
	thinned := sync.OnceValue(func() *Rows { return &Rows{r.Counts, m, p.Thinned(fewer)} })
	return func(i int) []mend.Integral {
		variance := func(g *grouping) float64 { return stat.Variance(combine(g.z(i), g.effects(p, i)), nil) }
		first, later := r.latentIntegrals(i), []mend.Integral(nil)
		for _, g := range slices.SortedStableFunc(slices.Values(groupings()), func(a, b *grouping) int { return cmp.Compare(variance(b), variance(a)) }) {
			switch l := (line{Rows: r, grouping: g, row: i, members: g.members[g.designs[0].Index[i]]}); {
			case len(l.members)*p.draws > mostCells:
			case p.draws < 2*fewer:
				first = append(first, l.integral())
			default:
				later = append(later, l.integral())
				l.Rows = thinned()
				first = append(first, l.integral())
			}
		}
		return append(first, later...)
	}
}

func (l line) integral() mend.Integral {
	effects := float64(len(l.z(l.row)))
	each := (10 + effects*effects) * float64(len(l.members)+1) // nanoseconds, for one draw
	if !l.isNormal() {
		each += nodes * nodeCost
		c := l.model.newScorer(l.posterior)
		for _, i := range l.members {
			each += nodes * c.rowCost(i)
		}
	}
	return mend.Integral{LogLik: l.logLik, Cost: each * float64(l.posterior.draws)}
}

// A line scores one row with its level's effects u integrated out along u + t·d,
// all else staying as it was drawn. That is exact for any d that does not depend
// on u. With z the row's multipliers, Σ the prior covariance and A roughly the
// information of the level's rows,
//
//	d = (Σ⁻¹ + A)⁻¹ z
//
// leaves little of the row's influence in the other directions.
type line struct {
	*Rows
	*grouping
	row     int
	members []int // the rows of its level, itself included
	steps   *int  // that its lattices may still take
}

// A member is a row of the level, as it changes along the line.
type member struct {
	*scorer
	i         int
	all, kept float64 // its weight, with the line's row and without
	eta       draws   // the grouping's linear predictor at t = 0
	slope     draws   // of eta in t
	curvature draws   // minus the second derivative of its log likelihood in eta, roughly
}

// isNormal reports whether the integrands are normal in t.
func (l line) isNormal() bool {
	m := l.model
	return l.part == 0 && m.link == family.Identity && m.family.Normal &&
		!slices.ContainsFunc(l.members, func(i int) bool { return censored(m.design, i) })
}

// logLik returns the row's log density under each draw, given its level's other rows.
func (l line) logLik() draws {
	n, z := l.posterior.draws, l.z(l.row)
	members, information := make([]*member, len(l.members)), zeros(len(z), len(z), n)
	for k, i := range l.members {
		members[k] = l.newMember(i)
		x := l.z(i)
		for a := range x {
			for b := range x {
				simd.Axpy(information[a][b], members[k].all*x[a]*x[b], members[k].curvature)
			}
		}
	}
	// e is Σ⁻¹d. It solves (Σ + ΣAΣ) e = Σz, which needs no inverse of Σ.
	sigma, u := l.conditional(l.posterior, l.row)
	system, e, d := zeros(len(z), len(z), n), make([]draws, len(z)), make([]draws, len(z))
	for a := range z {
		pull := make([]draws, len(z))
		for b := range z {
			pull[b] = dot(information[b], sigma[a])
		}
		for b := range z {
			simd.AddScaled(system[a][b], sigma[a][b], 1, dot(sigma[b], pull))
		}
		e[a] = combine(z, sigma[a])
	}
	solve(system, e)
	for a := range z {
		d[a] = dot(sigma[a], e)
	}
	prior := parabola{slope: dot(e, u), precision: dot(e, d)}
	simd.Affine(prior.slope, -1, prior.slope, 0)
	for _, m := range members {
		m.slope = combine(l.z(m.i), d)
	}
	if l.isNormal() {
		return l.exactly(prior, members)
	}
	return l.onLattices(prior, members)
}

func (l line) newMember(i int) *member {
	n := l.posterior.draws
	m := &member{scorer: l.model.newScorer(l.posterior), i: i, curvature: make(draws, n)}
	var out float64
	if m.all, out = l.weight(i); i != l.row {
		out = 0
	}
	m.kept = m.all - out
	m.move(i)
	m.eta = slices.Clone(m.cursor.eta[l.part])
	if link := l.auxLink(); link != nil {
		for s, x := range m.eta {
			m.eta[s] = link.Apply(x)
		}
	}
	if l.part == 0 && m.link == family.Identity && m.family.HasScale() && !censored(m.design, i) {
		simd.Mul(m.curvature, m.rows.Parameters[0], m.rows.Parameters[0])
		simd.Inv(m.curvature, m.curvature)
		return m
	}
	// The second difference is taken about the mean of eta, so as not to depend on u.
	mean, sd := stat.MeanStdDev(m.eta, nil)
	eta, logLik := make(draws, n), make(draws, n)
	for k, factor := range []float64{-1, 2, -1} {
		simd.Fill(eta, mean+float64(k-1)*sd)
		l.at(m, logLik, 0, eta, 1)
		simd.Axpy(m.curvature, factor/(sd*sd), logLik)
	}
	for s, x := range m.curvature {
		if !(x > 0) {
			m.curvature[s] = 0
		}
	}
	return m
}

// auxLink returns the link of the auxiliary that the grouping predicts, or nil.
func (l line) auxLink() *family.Link {
	for _, a := range l.model.family.Parameters {
		if l.model.predicted(a) == l.part {
			return a.Link
		}
	}
	return nil
}

// at stores a member's weighted log likelihood under the draws that start at
// from, with eta as the grouping's linear predictor.
func (l line) at(m *member, dst []float64, from int, eta draws, weight float64) {
	place := m.cursor.eta[l.part][from:]
	copy(place, eta)
	if link := l.auxLink(); link != nil {
		for s, x := range eta {
			place[s] = link.Inverse(x)
		}
	}
	m.logLik(dst, from, m.i, weight)
}

// A parabola is slope·t − precision·t²/2, for each draw.
type parabola struct{ slope, precision draws }

// with adds the members' curvatures, each times a weight, and if they are normal their slopes.
func (p parabola) with(members []*member, normal bool, weight func(*member) float64) parabola {
	sum, pull, residual := parabola{slices.Clone(p.slope), slices.Clone(p.precision)}, make(draws, len(p.slope)), make(draws, len(p.slope))
	for _, m := range members {
		simd.Affine(pull, weight(m), m.curvature, 0)
		simd.Mul(pull, pull, m.slope)
		simd.MulAdd(sum.precision, pull, m.slope, sum.precision)
		if y := m.y[m.i]; normal {
			if m.family.Outcome == family.Logged {
				y = math.Log(y)
			}
			simd.Affine(residual, -1, m.eta, y)
			simd.MulAdd(sum.slope, pull, residual, sum.slope)
		}
	}
	return sum
}

func (m *member) weightWith() float64    { return m.all }
func (m *member) weightWithout() float64 { return m.kept }

func (l line) exactly(prior parabola, members []*member) draws {
	dst, own := make(draws, l.posterior.draws), members[slices.Index(l.members, l.row)]
	own.logLik(dst, 0, l.row, own.all-own.kept)
	for sign, p := range []parabola{prior.with(members, true, (*member).weightWith), prior.with(members, true, (*member).weightWithout)} {
		// The log integral is (slope²/precision − log precision)/2, and a constant.
		simd.Mul(p.slope, p.slope, p.slope)
		simd.Div(p.slope, p.slope, p.precision)
		simd.Log(p.precision, p.precision)
		simd.Axpy(p.slope, -1, p.precision)
		simd.Axpy(dst, 0.5-float64(sign), p.slope)
	}
	return dst
}

// The two lattices of a draw have about this many points, each of that many
// nanoseconds beside its rows.
const nodes, nodeCost = 40, 6

// onLattices replaces the integrals with and without the row by sums over evenly
// spaced points. The first lattice passes through the draw itself, and the second
// is shifted at random. Then the mean ratio over the draws is exact whatever the
// spacing, and a coarse one only adds noise, which the Pareto k sees.
func (l line) onLattices(prior parabola, members []*member) draws {
	const chunk = 125 // draws that walk in step
	with, without := prior.with(members, false, (*member).weightWith), prior.with(members, false, (*member).weightWithout)
	dst, shift, none := make(draws, l.posterior.draws), make(draws, chunk), make(draws, chunk)
	l.steps = new(4 * nodes * (len(dst)/chunk + 1))
	for from := 0; from < len(dst); from += chunk {
		part := dst[from:min(from+chunk, len(dst))]
		for s := range part {
			_, shift[s] = math.Modf(float64(from+s) * math.Phi)
		}
		copy(part, l.lattice(from, none[:len(part)], with.precision, prior, members, (*member).weightWith))
		simd.Axpy(part, -1, l.lattice(from, shift[:len(part)], without.precision, prior, members, (*member).weightWithout))
	}
	return dst
}

// lattice returns the log integral along the line for some draws, by walking
// each way until the terms are negligible. It is NaN if the steps run out.
func (l line) lattice(from int, shift, precision draws, prior parabola, members []*member, weight func(*member) float64) draws {
	const spacing, negligible = 1.25, -9
	n := len(shift)
	work := zeros(1, 7, n)[0]
	step, t, term, eta, logLik, sum, other := work[0], work[1], work[2], work[3], work[4], work[5], work[6]
	simd.Sqrt(step, precision[from:])
	simd.Inv(step, step)
	simd.Affine(step, spacing, step, 0)
	simd.Fill(sum, math.Inf(-1))
	for _, way := range []float64{1, -1} {
		for k := min(way, 0); ; k += way {
			simd.Affine(t, 1, shift, k)
			simd.Mul(t, t, step)
			simd.Mul(term, t, prior.precision[from:])
			simd.AddScaled(term, prior.slope[from:], -0.5, term)
			simd.Mul(term, term, t)
			for _, m := range members {
				simd.MulAdd(eta, t, m.slope[from:], m.eta[from:])
				l.at(m, logLik, from, eta, weight(m))
				simd.Axpy(term, 1, logLik)
			}
			for s, x := range term {
				if !(x > -math.MaxFloat64) { // far out, a density may overflow to NaN
					term[s] = -math.MaxFloat64
				}
			}
			simd.LogSumExp2(sum, other, logLik, sum, term) // logLik is now the term's share of the sum
			if simd.InRange(logLik, 0, math.Exp(negligible)) {
				break
			}
			if *l.steps--; *l.steps < 0 {
				simd.Fill(sum, math.NaN())
				return sum
			}
		}
	}
	simd.Log(step, step)
	simd.Axpy(sum, 1, step)
	return sum
}
