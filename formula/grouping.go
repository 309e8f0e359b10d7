package formula

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/internal/base/expr"
	"github.com/occam-bayes/occam/table"
)

// A bar is a group term with one grouping, which may be an interaction.
type bar struct {
	effects     *model
	by          []*expr.Node // under mm(), the columns of the members
	independent bool         // written with ||
	id          string       // as [Group.Link]

	strata   *expr.Node // the by of gr()
	cov      string     // the name of its matrix
	multiple bool       // written with mm()
	weights  []*expr.Node
	unscaled bool
}

// labels returns what the bar evaluates beside its effects.
func (b bar) labels() []*expr.Node {
	nodes := slices.Concat(b.by, b.weights)
	if b.strata != nil {
		nodes = append(nodes, b.strata)
	}
	return nodes
}

// addBars adds a group term once for each grouping, so (1 | a/b) adds a and a:b.
func (m *model) addBars(n *expr.Node) (err error) {
	left, common := n.Args[0], bar{independent: n.Text == "||"}
	if isBar(left) {
		if id := left.Args[1]; isBar(left.Args[0]) || left.Text == "||" || common.independent || len(id.Args) > 0 {
			return fmt.Errorf("(%s): write a group term as (x | g), (x || g), or (x | ID | g) to correlate it with others of that ID", n)
		}
		left, common.id = left.Args[0], settingText(left.Args[1])
	}
	if common.effects, err = expand(left, m.dot); err != nil {
		return err
	}
	groupings, err := expand(n.Args[1], nil)
	switch {
	case err != nil:
		return err
	case common.effects.features() != 0 || groupings.features() != 0:
		return fmt.Errorf("(%s): a group term cannot hold s(), offset(), a special term or another group term", n)
	case len(groupings.terms) == 0:
		return fmt.Errorf("(%s) needs a column to group by after the bar", n)
	case !common.effects.intercept && len(common.effects.variables) == 0:
		return fmt.Errorf("(%s) has no effect before the bar", n)
	}
	for _, t := range groupings.terms {
		b := common
		for _, v := range t {
			b.by = append(b.by, groupings.variables[v])
		}
		if call := b.by[0]; len(t) == 1 && (call.Is(expr.Call, "gr") || call.Is(expr.Call, "mm")) {
			if err := b.readCall(call); err != nil {
				return fmt.Errorf("%s: %w", call, err)
			}
		}
		m.bars = append(m.bars, b)
	}
	return nil
}

func settingText(n *expr.Node) string {
	if n.Kind == expr.Number {
		return n.String()
	}
	return n.Text
}

// readCall takes the grouping and its settings from gr() or mm().
func (b *bar) readCall(call *expr.Node) error {
	b.by, b.multiple = nil, call.Text == "mm"
	for _, arg := range call.Args {
		is, logical := truth(arg, false)
		switch {
		case arg.Key == "":
			b.by = append(b.by, arg)
		case arg.Key == "id":
			b.id = settingText(arg)
		case arg.Key == "cor" && logical:
			b.independent = b.independent || !is
		case arg.Key == "dist" && arg.Text == "gaussian":
		case arg.Key == "cov" && arg.Kind == expr.Name && !b.multiple:
			b.cov = arg.Text
		case arg.Key == "by" && !b.multiple:
			b.strata = arg
		case arg.Key == "weights" && b.multiple && arg.Is(expr.Call, "cbind"):
			b.weights = arg.Args
		case arg.Key == "scale" && b.multiple && logical:
			b.unscaled = !is
		default:
			return fmt.Errorf("it cannot take %s = %s; the forms are gr(g, by = column, cov = MATRIX, cor = TRUE, id = ID) and mm(g1, g2, weights = cbind(w1, w2), scale = TRUE, cor = TRUE), and effects are Gaussian", arg.Key, arg)
		}
	}
	kinds := expr.Truth(b.id != "") + expr.Truth(b.cov != "") + expr.Truth(b.strata != nil) + expr.Truth(b.multiple)
	switch {
	case b.multiple && len(b.by) < 2 || !b.multiple && len(b.by) != 1:
		return fmt.Errorf("gr() takes one grouping, and mm() two or more")
	case b.weights != nil && len(b.weights) != len(b.by):
		return fmt.Errorf("it has %d members and %d weights", len(b.by), len(b.weights))
	case kinds > 1 || b.id != "" && b.independent:
		return fmt.Errorf("a group term takes only one of an ID, by, cov and mm(), and one with an ID is correlated")
	}
	for !b.multiple && b.by[0].Is(expr.Binary, ":") {
		b.by = slices.Concat(b.by[0].Args, b.by[1:])
	}
	return nil
}

// groupTerms adds the bars to p.
func (e *coder) groupTerms(p *Predictor, bars []bar) error {
	seen := map[[2]string]bool{}
	linked := map[[2]string][]column{} // the bars of one ID are one group
	for _, b := range bars {
		g, err := e.levelsOf(b, bars)
		if err != nil {
			return err
		}
		columns, err := e.columns(nil, b.effects)
		if err != nil {
			return err
		}
		if b.effects.intercept {
			columns = slices.Insert(columns, 0, column{name: "intercept"})
		}
		if err := claimEffects(seen, g.Name, columns); err != nil {
			return err
		}
		if key := [2]string{b.id, g.Name}; b.id != "" {
			p.Groups = slices.DeleteFunc(p.Groups, func(o Group) bool { return o.Link == b.id && o.Name == g.Name })
			linked[key] = append(linked[key], columns...)
			g.Link, columns = b.id, linked[key]
		}
		strata, err := e.stratify(b.strata, g.Group, columns)
		if err != nil {
			return err
		}
		size := max(1, len(columns))
		if b.independent {
			size = 1
		}
		for block := range slices.Chunk(strata, size) {
			if g.Z, g.Effects, err = e.matrix(block); err != nil {
				return err
			}
			if g.Members != nil {
				p.Structured = append(p.Structured, g)
			} else {
				p.Groups = append(p.Groups, g.Group)
			}
		}
	}
	return nil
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
	if b.multiple {
		return e.memberships(b)
	}
	if s.Group, err = e.grouping(b.by); err != nil || b.cov == "" {
		return s, err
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
	s.Levels, s.New, s.Members = l.Levels, unseen, []Member{{Index: s.Index, Weights: e.repeat(1)}}
	if slices.ContainsFunc(bars, func(o bar) bool { return o.cov != b.cov && fmt.Sprint(o.by) == fmt.Sprint(b.by) }) {
		s.Name = fmt.Sprintf("gr(%s,%s)", s.Name, b.cov) // beside another term of the same grouping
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
	s.Name = "mm(" + strings.Join(names, ",") + ")"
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
