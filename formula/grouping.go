package formula

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/occam-bayes/occam/internal/base/expr"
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
	student  bool
	specific bool // its effects are within cs()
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
	if left.Is(expr.Call, "cs") && len(left.Args) == 1 {
		left, common.specific = left.Args[0].Bare(), true
	}
	if common.effects, err = expand(left, m.dot); err != nil {
		return err
	}
	groupings, err := expand(n.Args[1], nil)
	switch {
	case err != nil:
		return err
	case common.effects.features()&^Specials != 0 || groupings.features() != 0 ||
		slices.ContainsFunc(common.effects.variables, func(v *expr.Node) bool { _, is := apart(v); return is }):
		return fmt.Errorf("(%s): a group term cannot hold s(), offset(), another group term, or any special term but mo(), me(), and a cs() around all its effects", n)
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
		if b.specific && (b.multiple || b.strata != nil || b.id != "" || b.independent) {
			return fmt.Errorf("(%s): occam lacks cs() beside mm(), by, || or an ID", n)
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
		case arg.Key == "dist" && among(arg.Text, "gaussian student"):
			b.student = arg.Text == "student"
		case arg.Key == "cov" && arg.Kind == expr.Name && !b.multiple:
			b.cov = arg.Text
		case arg.Key == "by" && !b.multiple:
			b.strata = arg
		case arg.Key == "weights" && b.multiple && arg.Is(expr.Call, "cbind"):
			b.weights = arg.Args
		case arg.Key == "scale" && b.multiple && logical:
			b.unscaled = !is
		default:
			return fmt.Errorf("it cannot take %s = %s; the forms are gr(g, by = column, cov = MATRIX, cor = TRUE, id = ID, dist = \"student\") and mm(g1, g2, weights = cbind(w1, w2), scale = TRUE, cor = TRUE)", arg.Key, arg)
		}
	}

	switch {
	case b.multiple && len(b.by) < 2 || !b.multiple && len(b.by) != 1:
		return fmt.Errorf("gr() takes one grouping, and mm() two or more")
	case b.weights != nil && len(b.weights) != len(b.by):
		return fmt.Errorf("it has %d members and %d weights", len(b.by), len(b.weights))
	case b.id != "" && b.independent:
		return errors.New("a group term with an ID is correlated")
	case b.cov != "" && b.strata != nil, b.student && (b.id != "" || b.cov != "" || b.strata != nil || b.independent):
		return errors.New("occam lacks by beside cov, and Student-t effects beside an ID, by, cov or ||")
	}
	if !b.multiple {
		b.by = factorsOf(b.by[0])
	}
	return nil
}

// factorsOf returns those of a grouping such as a:b.
func factorsOf(n *expr.Node) []*expr.Node {
	if n.Is(expr.Binary, ":") {
		return append(factorsOf(n.Args[0]), n.Args[1])
	}
	return []*expr.Node{n}
}

// checkIDs refuses terms that share an ID and a grouping, and structure its levels in different ways.
func checkIDs(formulas ...*Formula) error {
	seen := map[string]string{}
	for _, f := range formulas {
		for _, s := range f.sides {
			m, _ := s.expand(nil) // it has parsed
			for _, b := range m.bars {
				key, structure := fmt.Sprint(b.id, b.by), fmt.Sprint(b.cov, b.strata, b.beside(m.bars))
				if b.id != "" && cmp.Or(seen[key], structure) != structure {
					return fmt.Errorf("the group terms of the ID %s must have the same by and cov; if one with cov stands beside a plain term of its grouping, give that a copy of the column", b.id)
				}
				seen[key] = structure
			}
		}
	}
	return nil
}

// beside reports whether the bar has a known covariance, and another has its grouping without that.
func (b bar) beside(bars []bar) bool {
	return b.cov != "" && slices.ContainsFunc(bars, func(o bar) bool { return o.cov != b.cov && fmt.Sprint(o.by) == fmt.Sprint(b.by) })
}
