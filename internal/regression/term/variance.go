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
	factors    []factor              // as do these, under each draw
}

// A factor returns its draws in a row. They last until its next use.
type factor func(row int) []float64

// A membered is a group with the levels that each row of a design belongs to.
type membered struct {
	*Group
	members []formula.Member // whose Weights may be nil
	size    float64
	bent    map[int]factor // by effect: the true value that Z has a stand-in for
}

// A Target is what groups move: a part's predictor or, counting from 1, one of its thresholds.
type Target struct {
	Part      *Part
	Threshold int
}

// Targets lists what the part's groups move, its predictor last.
func (p *Part) Targets() (all []Target) {
	thresholds, predictor := 0, len(p.Groups) > 0
	for _, s := range p.Structured {
		thresholds, predictor = max(thresholds, s.Thresholds), predictor || s.Thresholds == 0
	}
	for k := range thresholds {
		all = append(all, Target{p, k + 1})
	}
	if predictor {
		all = append(all, Target{p, 0})
	}
	return all
}

// HasStudent reports whether any of the part's groups has Student-t effects.
func (p *Part) HasStudent() bool {
	return slices.ContainsFunc(p.Structured, func(s Structured) bool { return s.Student })
}

func (t Target) membered(design *formula.Design, d Draws) (all []membered) {
	p, rows := t.Part, t.Part.Of(design)
	for n, g := range rows.Groups {
		if t.Threshold == 0 {
			all = append(all, membered{&p.Groups[n], []formula.Member{{Index: g.Index, Z: g.Z}}, 1, p.bentValues(rows, g, d)})
		}
	}
	for n, g := range rows.Structured {
		if s := &p.Structured[n]; t.Threshold == 0 && s.Thresholds == 0 {
			all = append(all, membered{&s.Group, g.Members, s.Size, nil})
		} else if t.Threshold > 0 && t.Threshold <= s.Thresholds {
			all = append(all, membered{&s.Group, g.Members[t.Threshold-1:][:1], s.Size, nil})
		}
	}
	return all
}

// cell returns what multiplies an effect of a member in a row, beside any factor.
func (g *membered) cell(m *formula.Member, row, effect int) float64 {
	if g.bent != nil && g.bent[effect] != nil {
		return 1
	} else if m.Weights == nil {
		return m.Z.At(row, effect)
	}
	return m.Weights[row] * m.Z.At(row, effect)
}

// pairs lists those of an effect of g and one of h, which is g or one of its kin, in the level of
// one member. A row's memberships of one level add up, in the first of them, and the others are independent.
func (g *membered) pairs(h *membered, member int, d Draws) (all []pair) {
	first := 0
	for _, other := range g.kin {
		if other == h.Group {
			break
		}
		first += len(other.Effects)
	}
	total := func(of *membered, row, effect int) (sum float64) {
		for n := range of.members {
			if m := &of.members[n]; of == g && n == member || m.Index[row] == g.members[member].Index[row] {
				sum += of.cell(m, row, effect)
			}
		}
		return sum * of.size
	}
	for k := range g.Effects {
		for j := 0; j < len(h.Effects) && (g.Group != h.Group || j <= k); j++ {
			x, mirrored := make([]float64, d.Len), g.Group == h.Group && j < k
			if simd.Mul(x, d.Column(g.SD+k), d.Column(h.SD+j)); g.Group != h.Group || j < k {
				simd.Mul(x, x, d.Column(g.Correlations(k)[first+j]))
			}
			all = append(all, pair{x, func(i int) float64 {
				for _, earlier := range g.members[:member] {
					if earlier.Index[i] == g.members[member].Index[i] {
						return 0
					}
				}
				moment := total(g, i, k) * total(h, i, j)
				if mirrored {
					moment += total(g, i, j) * total(h, i, k)
				}
				return moment
			}, slices.DeleteFunc([]factor{g.bent[k], h.bent[j]}, func(f factor) bool { return f == nil })})
		}
	}
	return all
}

// Newcomers are the new groups of a design's rows. Given their Stretches, what they add to any targets is normal.
type Newcomers struct {
	Design    *formula.Design
	Draws     Draws
	Stretches []Stretch // [Newcomers.Covariance] adds those that it reads
}

// A Stretch multiplies the covariance of a level's Student-t effects. It is DF over a
// chi-square of so many degrees of freedom. The caller sets its Value, which starts at 1.
type Stretch struct {
	DF, Value []float64 // under each draw

	group  *Group
	member int
}

func (n *Newcomers) stretch(g *Group, member int) factor {
	at := slices.IndexFunc(n.Stretches, func(s Stretch) bool { return s.group == g && s.member == member })
	if at < 0 {
		at, n.Stretches = len(n.Stretches), append(n.Stretches, Stretch{n.Draws.Column(g.df), slices.Repeat([]float64{1}, n.Draws.Len), g, member})
	}
	return func(int) []float64 { return n.Stretches[at].Value }
}

// Covariance returns what stores that of two targets in a row, under each draw. They may be the same.
func (n *Newcomers) Covariance(a, b Target) func(dst []float64, row int) {
	var all []pair
	add := func(g, h membered) {
		for member := range g.members {
			for _, p := range g.pairs(&h, member, n.Draws) {
				if g.Student {
					p.factors = append(p.factors, n.stretch(g.Group, member))
				}
				all = append(all, p)
			}
		}
	}
	for _, g := range a.membered(n.Design, n.Draws) {
		for _, h := range b.membered(n.Design, n.Draws) {
			if g.Group == h.Group || slices.Contains(g.kin, h.Group) {
				add(g, h)
			} else if slices.Contains(h.kin, g.Group) {
				add(h, g)
			}
		}
	}
	product := make([]float64, n.Draws.Len)
	return func(dst []float64, row int) {
		clear(dst)
		for _, p := range all {
			x := p.covariance
			for _, f := range p.factors {
				simd.Mul(product, x, f(row))
				x = product
			}
			simd.Axpy(dst, p.moment(row), x)
		}
	}
}

// MeanVariances returns each grouping's share of the part's variance, averaged over the
// rows, as in Johnson (2014). The part must not be [Part.Bent].
func (p *Part) MeanVariances(design *formula.Design, d Draws) (names []string, variances [][]float64) {
	for n, rows := range p.Of(design).Groups {
		at := slices.Index(names, rows.Name)
		if at < 0 {
			at, names, variances = len(names), append(names, rows.Name), append(variances, make([]float64, d.Len))
		}
		g := Target{Part: p}.membered(design, d)[n]
		for _, pair := range g.pairs(&g, 0, d) {
			var sum float64
			for i := range design.Rows {
				sum += pair.moment(i)
			}
			simd.Axpy(variances[at], sum/float64(len(design.Rows)), pair.covariance)
		}
	}
	return names, variances
}
