package term

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/occam-bayes/occam/internal/regression/code"
)

// Groups that share an ID and a grouping, as (x | ID | g) gives, have one correlation
// matrix. Each keeps its own scales and effects. Given the effects of the earlier ones
// its own are normal, about a mean, so they are guided as any others are.

// A Partner is an earlier group that one is correlated with.
type Partner struct {
	Owner
	Effects []string `json:"effects"`
}

// LinkedTo reports whether two groups share an ID and a grouping.
func (g *Group) LinkedTo(other *Group) bool {
	return g.Link != "" && g.Link == other.Link && g.Name == other.Name
}

// AllGroups lists the part's groups, and then those that are structured.
func (p *Part) AllGroups() (all []*Group) {
	for n := range p.Groups {
		all = append(all, &p.Groups[n])
	}
	for n := range p.Structured {
		all = append(all, &p.Structured[n].Group)
	}
	return all
}

// linked visits the groups of some parts that have an ID.
func linked(parts []Part, visit func(p *Part, g *Group)) {
	for i := range parts {
		for _, g := range parts[i].AllGroups() {
			if g.Link != "" {
				visit(&parts[i], g)
			}
		}
	}
}

// Link tells each group of some parts of its partners, among them and the earlier responses'.
func Link(earlier, parts []Part) {
	linked(parts, func(_ *Part, g *Group) {
		done := false
		for _, some := range [][]Part{earlier, parts} {
			linked(some, func(p *Part, other *Group) {
				if done = done || other == g; !done && g.LinkedTo(other) {
					g.Partners = append(g.Partners, Partner{p.Owner, other.Effects})
				}
			})
		}
	})
}

// Relink lets the groups of one response find each other's draws. It reports whether they are as [Link] left them.
func Relink(parts []Part) (sound bool) {
	var seen []*Group
	sound = true
	linked(parts, func(_ *Part, g *Group) {
		g.kin = slices.DeleteFunc(slices.Clone(seen), func(other *Group) bool { return !g.LinkedTo(other) })
		seen = append(seen, g)
		sound = sound && len(g.kin) <= len(g.Partners) &&
			slices.EqualFunc(g.kin, g.Partners[len(g.Partners)-len(g.kin):], func(a *Group, b Partner) bool { return len(a.Effects) == len(b.Effects) })
	})
	return sound
}

// before is the number of the partners' effects.
func (g *Group) before() (n int) {
	for _, p := range g.Partners {
		n += len(p.Effects)
	}
	return n
}

// crossVariables adds the correlations of each effect with those of the partners.
func (g *Group) crossVariables(at Place, w *Walk) {
	g.cross = w.Next()
	w.Each(len(g.Effects), func(k int) {
		j := 0
		for _, p := range g.Partners {
			for _, effect := range p.Effects {
				w.Add("cor["+g.Name+":"+p.label(effect)+","+at.label(g.Effects[k])+"]", code.Indexed("cross"+at.ID, k, j))
				j++
			}
		}
	})
}

// label names an effect among those of several predictors.
func (o Owner) label(effect string) string {
	if o.Class != "" {
		effect = o.Class + ":" + effect
	}
	return o.All(effect)
}

// Correlations returns the positions of the correlations of effect k with each
// earlier one: those of its kin, and then its own.
func (g *Group) Correlations(k int) []int {
	own := 0
	for _, other := range g.kin {
		own += len(other.Effects)
	}
	return g.AllCorrelations(k)[g.before()-own:]
}

// AllCorrelations is [Group.Correlations] with those of the other responses first.
func (g *Group) AllCorrelations(k int) (at []int) {
	for j := range g.before() {
		at = append(at, g.cross+k*g.before()+j)
	}
	for j := range k {
		at = append(at, g.Cor+k*(k-1)/2+j)
	}
	return at
}

// Foreign reports whether the group is correlated with one of an earlier response.
func (g *Group) Foreign() bool { return len(g.Partners) > len(g.kin) }

// A Fitted is the linear predictors of a response, with their draws.
type Fitted struct {
	Parts []Part
	Draws Draws
}

// A link is the groups of one ID, as they are being fitted. The first has its prior and its Stan.
type link struct {
	members []*groupWriter
	size    int // of all their effects
}

// Join links the groups of the sums of every response, in order, before they take their priors.
func Join(sums []*Sum) {
	var links []*link
	for _, s := range sums {
		for _, w := range s.others {
			g, ok := w.(*groupWriter)
			if u, unguided := w.(unguidedWriter); unguided {
				g, ok = u.s.groupWriter, true
			}
			if !ok || g.group.Link == "" {
				continue
			}
			at := slices.IndexFunc(links, func(l *link) bool { return l.members[0].group.LinkedTo(g.group) })
			if at < 0 {
				at, links = len(links), append(links, &link{})
			}
			links[at].members, links[at].size = append(links[at].members, g), links[at].size+len(g.sd)
		}
	}
	for _, l := range links {
		if len(l.members) > 1 {
			cor := Correlation("cor["+l.members[0].group.Name+"]", "cor")
			for _, g := range l.members {
				g.link, g.cor = l, cor
			}
		}
	}
}

// from returns a variable of the group as another group's Stan must name it.
func (g *groupWriter) from(other *groupWriter, name string) string {
	if g.at.Response == other.at.Response {
		return name
	}
	return g.at.Scope + name
}

// linkedFactor returns some columns of g's rows of the joint Cholesky factor, in the Stan of user.
func (g *groupWriter) linkedFactor(user *groupWriter, columns string) string {
	first, from := g.link.members[0], g.group.before()
	return fmt.Sprintf("diag_pre_multiply(%s, %s[%d:%d, %s])", g.from(user, g.sampled("sd")), first.from(user, "L"+first.at.ID), from+1, from+len(g.sd), columns)
}

// stacked joins some Stan of each partner, by append_row or append_col.
func (g *groupWriter) stacked(join string, of func(partner *groupWriter) string) (all string) {
	for i, partner := range g.link.members[:len(g.group.Partners)] {
		if i == 0 {
			all = of(partner)
		} else {
			all = fmt.Sprintf("%s(%s, %s)", join, all, of(partner))
		}
	}
	return all
}

// condition gives e the distribution of the effects given the partners'.
func (g *groupWriter) condition(e *Effects) {
	before := g.group.before()
	if e.Factor = g.linkedFactor(g, fmt.Sprintf("%d:%d", before+1, before+len(g.sd))); len(g.sd) == 1 {
		e.Factor += "[1, 1]"
	}
	if before > 0 {
		columns := "1:" + strconv.Itoa(before)
		e.Mean = fmt.Sprintf("%s * mdivide_right_tri_low(%s,\n  %s)'",
			g.stacked("append_col", func(p *groupWriter) string { return p.from(g, p.sampled("r")) }), g.linkedFactor(g, columns),
			g.stacked("append_row", func(p *groupWriter) string { return p.linkedFactor(g, columns) }))
	}
}

// writeLinked writes what the group shows: root is its rows of the joint factor, for the columns as written.
func (g *groupWriter) writeLinked(p *code.Program) {
	id, q, root := g.at.ID, len(g.sd), g.linkedFactor(g, ":")
	if g == g.link.members[0] {
		WriteFactor(p, "L"+id, g.link.size, g.cor)
	}
	if g.Undo.Rows > 0 {
		root = "undo" + id + " * " + root
	}
	p.Generated.Add("matrix[%d, %d] root%s = %s;", q, g.link.size, id, root)
	if g.Undo.Rows > 0 {
		p.Generated.Add("vector[%d] sd%s = sqrt(rows_dot_self(root%[2]s));", q, id)
	}
	p.Generated.Add("matrix[%d, %d] unit%s = diag_pre_multiply(inv(sd%[3]s), root%[3]s);", q, g.link.size, id)
	p.Generated.Add("matrix[%d, %[1]d] cor%s = tcrossprod(unit%[2]s);", q, id)
	if before := g.group.before(); before > 0 {
		p.Generated.Add("matrix[%d, %d] cross%s = unit%[3]s * %s'; // with the other formulas' effects", q, before, id,
			g.stacked("append_row", func(p *groupWriter) string { return p.from(g, "unit"+p.at.ID) }))
	}
}
