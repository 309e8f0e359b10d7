package formula

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/internal/base/expr"
	"github.com/occam-bayes/occam/table"
)

// groupTerms adds the bars to p.
func (e *coder) groupTerms(p *Predictor, bars []bar) error {
	seen := map[[2]string]bool{}
	linked := map[[2]string][][]column{} // the bars of one ID are one group
	for _, b := range bars {
		g, err := e.levelsOf(b, bars)
		if err != nil {
			return err
		}
		members, err := e.effectColumns(p, b, g)
		if err != nil {
			return err
		}
		if b.specific {
			if g, members, err = e.byThreshold(g, members[0]); err != nil {
				return err
			}
		}
		if err := claimEffects(seen, g.Name, members[0]); err != nil {
			return err
		}
		if key := [2]string{b.id, g.Name}; b.id != "" {
			earlier := func(o Group) bool { return o.Name == g.Name && strings.HasPrefix(o.Link+" ", b.id+" ") }
			p.Groups, p.Structured = slices.DeleteFunc(p.Groups, earlier), slices.DeleteFunc(p.Structured, func(o Structured) bool { return earlier(o.Group) })
			for k, columns := range linked[key] {
				members[k] = slices.Concat(columns, members[k])
			}
			linked[key] = members
		}
		if err := e.addGroups(p, b, g, slices.Clone(members)); err != nil {
			return err
		}
	}
	return nil
}

// effectColumns returns those of a bar for each of its members, which differ only by mmc().
func (e *coder) effectColumns(p *Predictor, b bar, g Structured) (members [][]column, _ error) {
	for k := range max(len(g.Members), 1) {
		own := *e
		if b.multiple {
			own.which, own.members = k, len(g.Members)
		}
		columns, err := own.columns(nil, b.effects)
		if err != nil {
			return nil, err
		}
		for _, c := range columns {
			special := slices.ContainsFunc(b.effects.terms[c.pieces[0].term], func(v int) bool { _, is := specialOf(b.effects.variables[v]); return is })
			if special && (p.product(c.name) < 0 || g.Members != nil || b.strata != nil) {
				return nil, fmt.Errorf("%s can vary only in a plain group term, and if it is also a term outside that, spelt alike", c.name)
			}
		}
		if b.effects.intercept {
			columns = slices.Insert(columns, 0, column{name: "intercept"})
		}
		members = append(members, columns)
	}
	return members, nil
}

// addGroups adds to p a group for each set of a bar's effects that are correlated.
func (e *coder) addGroups(p *Predictor, b bar, g Structured, members [][]column) (err error) {
	size := max(1, len(members[0]))
	if b.independent {
		size = 1
	}
	if members[0], err = e.stratify(b.strata, g.Group, members[0]); err != nil {
		return err
	}
	for from := 0; from < len(members[0]); from += size {
		g.Members, g.Link, g.Products = slices.Clone(g.Members), b.id, nil
		if b.id != "" && b.strata != nil {
			g.Link += " " + strconv.Itoa(from/size+1)
		}
		for k, columns := range slices.Backward(members) {
			if g.Z, g.Effects, err = e.matrix(columns[from : from+size]); err != nil {
				return err
			} else if g.Members != nil {
				g.Members[k].Z = g.Z
			}
		}
		for effect, name := range g.Effects {
			if at := p.product(name); at >= 0 {
				g.Products = append(g.Products, Varying{effect, at})
			}
		}
		if g.Members != nil {
			p.Structured = append(p.Structured, g)
		} else {
			p.Groups = append(p.Groups, g.Group)
		}
	}
	return nil
}

// anyMembers stands for their count where calls are evaluated apart from their group terms.
const anyMembers = -1

// mmc() has a column for each member of mm().
func init() {
	functions["mmc"] = function{apply: func(e *coder, n *expr.Node, args []*expr.Node) (value, error) {
		if len(args) == 0 || len(args) != e.members && e.members != anyMembers {
			return value{}, fmt.Errorf("%s needs a column for each member of mm(), as in (1 + mmc(x1, x2) | mm(g1, g2))", n)
		}
		x, err := e.numbers(args[e.which])
		return numeric(n, x, false), err
	}}
}

// claimEffects refuses an effect that an earlier term gave the grouping.
func claimEffects(seen map[[2]string]bool, name string, columns []column) error {
	grouping := strings.Join(slices.Sorted(strings.SplitSeq(name, ":")), ":") // a:b is b:a
	for _, c := range columns {
		key := [2]string{grouping, c.name}
		switch {
		case seen[key] && c.pieces == nil:
			return fmt.Errorf("two group terms give %s an intercept, because each has one unless it starts with 0 +; write (a + b | %[1]s) for correlated effects, or (a | %[1]s) + (0 + b | %[1]s)", name)
		case seen[key]:
			return fmt.Errorf("two group terms let %s vary over %s; keep it in one", c.name, name)
		}
		seen[key] = true
	}
	return nil
}

// levelsOf codes the grouping of one of some bars. It has no members if it is a plain one.
func (e *coder) levelsOf(b bar, bars []bar) (s Structured, err error) {
	if s.Student = b.student; b.multiple {
		return e.memberships(b)
	}
	if s.Group, err = e.grouping(b.by); err != nil {
		return s, err
	} else if b.student || b.specific || b.cov != "" {
		s.Members = []Member{{Index: s.Index, Weights: e.repeat(1)}}
	}
	if b.cov == "" {
		return s, nil
	}
	// The levels are the matrix's, so that one with no rows is predicted from its relatives.
	l, err := e.recall("related "+b.cov, func() (*learnt, error) {
		square, err := e.square(b.cov)
		return &learnt{Levels: square.Labels, Exact: spellingMatters(table.Strings("", square.Labels))}, err
	})
	if err != nil {
		return s, err
	}
	if e.learning {
		square, _ := e.square(b.cov)
		s.Covariance = square.Values
	}
	labels := slices.Concat(s.Levels, s.New)
	places, unseen := match(table.Strings("", labels), l)
	if e.learning && len(unseen) > 0 {
		return s, fmt.Errorf("%s has the level %q, which is not in the header of the matrix %s; spell them alike, or add its row and column", s.Name, unseen[0], b.cov)
	}
	for i, k := range s.Index {
		s.Index[i] = places[k]
	}
	if s.Levels, s.New = l.Levels, unseen; b.beside(bars) {
		s.Name = fmt.Sprintf("gr(%s,%s)", s.Name, b.cov)
	}
	return s, checkCells(len(s.Index), len(s.Levels))
}

// memberships codes the columns of mm(), which share one set of levels.
func (e *coder) memberships(b bar) (s Structured, err error) {
	var names, cells []string
	for _, n := range b.by {
		c, err := e.labels(n)
		if err != nil {
			return s, err
		}
		names = append(names, nameOf(n))
		for i := range c.Len() {
			cells = append(cells, c.Label(i))
		}
	}
	s.Name, s.Student = "mm("+strings.Join(names, ",")+")", b.student
	all, rows := table.Strings(s.Name, cells), e.table.Len()
	l, err := e.recall("groups "+s.Name, func() (*learnt, error) { return e.learnLevels(b.by[0], value{column: all}) })
	if err != nil {
		return s, err
	}
	index, unseen := match(all, l)
	s.Levels, s.New = l.Levels, unseen
	total := e.repeat(0)
	for k := range b.by {
		m := Member{Index: index[k*rows:][:rows], Weights: e.repeat(1 / float64(len(b.by)))}
		if b.weights != nil {
			w, err := e.checked(b.weights[k], "a member's weight cannot be negative", func(x float64) bool { return x >= 0 || b.unscaled })
			if err != nil {
				return s, err
			}
			copy(m.Weights, w)
		}
		floats.Add(total, m.Weights)
		s.Members = append(s.Members, m)
	}
	if i := slices.IndexFunc(total, func(x float64) bool { return x == 0 || math.IsInf(x, 0) }); i >= 0 && !b.unscaled {
		return s, fmt.Errorf("the weights of %s sum to %g at %s, so they cannot be scaled to 1", s.Name, total[i], e.table.Where(i))
	}
	for _, m := range s.Members {
		if !b.unscaled {
			floats.Div(m.Weights, total)
		}
	}
	return s, nil
}

// stratify repeats the columns for each level of gr()'s by, outside which they are 0.
func (e *coder) stratify(by *expr.Node, g Group, columns []column) ([]column, error) {
	if by == nil {
		return columns, nil
	}
	v, err := e.term(&expr.Node{Kind: expr.Call, Text: "factor", Args: []*expr.Node{{Kind: expr.Paren, Args: []*expr.Node{by}}}})
	if err != nil {
		return nil, err
	}
	first := map[int]int{}
	for i, level := range g.Index {
		if j, met := first[level]; !met {
			first[level] = i
		} else if e.learning && v.index[j] != v.index[i] {
			return nil, fmt.Errorf("in gr(%s, by = %s) each level must lie within one of %[2]s, but %q is in two, at %s and %s; for an effect in each, write (0 + %[2]s | %[1]s)",
				g.Name, by, g.Levels[level], e.table.Where(j), e.table.Where(i))
		}
	}
	var all []column
	for k, level := range v.levels {
		for _, c := range columns {
			all = append(all, column{name: c.name + ":" + nameOf(by) + "=" + level, pieces: append(slices.Clone(c.pieces), piece{index: v.index, level: k})})
		}
	}
	return all, nil
}
