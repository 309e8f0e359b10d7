package formula

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/occam-bayes/occam/internal/base/expr"
	"github.com/occam-bayes/occam/table"
)

// maxResponses is the most that one model has.
const maxResponses = 30

// Several is a formula of several responses, taken apart.
type Several struct {
	Responses []Single
	Bound     bool  // they are those of one mvbind()
	Rescor    *bool // brms's setting, if it is given
}

// A Single is the formula of one among several responses.
type Single struct {
	Name string // the response, without signs: log(y) is logy
	Text string // for [Parse], with the formulas of its parameters

	Imputed string // the column, if it is marked by | mi(), which Text leaves out
}

// Split takes a formula apart. A later formula is for another response if more than a
// name stands before its ~, or if isResponse says so, given the response before it.
// What is meant for one response stays whole in the only element.
func Split(text string, isResponse func(previous, name string) bool) (s Several, err error) {
	nodes, err := Statements(text)
	if err != nil || !nodes[0].Is(expr.Binary, "~") {
		return Several{Responses: []Single{{Text: text}}}, nil //nolint:nilerr // Parse says what is wrong
	}
	nonLinear := len(nodes) > 1 && nodes[len(nodes)-1].Key == "nl" && nodes[len(nodes)-1].Is(expr.Name, "TRUE")
	if nonLinear { // at the end it is for every formula that has such parameters
		nodes = nodes[:len(nodes)-1]
	}
	var main *expr.Node
	first, curved := 0, false // the first of the responses that main gave
	for _, n := range nodes {

		var names []string
		if n.Is(expr.Binary, "~") {
			names = parametersOf(n)
		}
		bends := nonLinear && main != nil && slices.ContainsFunc(names, func(name string) bool { return mentions(main, name) })
		switch {
		case n.Key == "rescor":
			is, ok := truth(n, false)
			if s.Rescor = &is; !ok {
				return s, errors.New("rescor is TRUE or FALSE")
			}
		case main == nil || n.Is(expr.Binary, "~") && (names == nil || len(names) == 1 && !bends && isResponse(s.Responses[first].Name, names[0])):
			s.Bound, main, first = main == nil, n.Args[1], len(s.Responses)
			if err := s.add(n); err != nil {
				return s, err
			}
		default:
			more := n.String()
			if n.Key != "" {
				more = n.Key + " = " + more
			}
			if curved = curved || bends; bends {
				more += "; nl = TRUE"
			}
			for k := range s.Responses[first:] {
				s.Responses[first+k].Text += "; " + more
			}
		}
	}
	switch {
	case len(s.Responses) > 1 && nonLinear && !curved:
		return s, errors.New("none of the formulas is non-linear; give each parameter a formula after that of its response")
	case len(s.Responses) > 1:
		return s, nil

	case s.Rescor != nil:
		return s, errors.New("rescor is for several responses, as in mvbind(u, v) ~ x")
	}
	return Several{Responses: []Single{{Text: text}}}, nil
}

// add takes the responses of one formula.
func (s *Several) add(n *expr.Node) (err error) {
	left, additions, imputed := n.Args[0], "", false
	if left.Is(expr.Binary, "|") {
		left.Args[1].Walk(func(n *expr.Node) { imputed = imputed || n.Is(expr.Call, "mi") })
		if only := left.Args[1]; !imputed {
			additions = " | " + only.String()
		} else if only.Kind != expr.Call || len(only.Args) > 0 {
			left.Args[1].Walk(func(n *expr.Node) { err = cmp.Or(err, checkLacking(n)) })
			return cmp.Or(err, fmt.Errorf("%s: occam lacks an argument of mi() there, and anything beside it; for a known error of measurement write me(x, sx) in a predictor, or se(s, sigma = TRUE) after a response", left))
		}
		left = left.Args[0]
	}
	responses := []*expr.Node{left}
	if left.Is(expr.Call, "mvbind") && len(left.Args) > 1 {
		responses = left.Args
	}
	for _, r := range responses {
		one := Single{Name: responseName(r), Text: r.String() + additions + " ~ " + n.Args[1].String()}
		switch {
		case imputed && r.Kind != expr.Name:
			return fmt.Errorf("mi() imputes a column as it stands, and %s is computed; put its values in the table", r)
		case len(s.Responses) == maxResponses:
			return fmt.Errorf("a model has at most %d responses", maxResponses)
		case slices.ContainsFunc(s.Responses, func(o Single) bool { return o.Name == one.Name }):
			return fmt.Errorf("%s has two formulas", one.Name)
		case imputed:
			one.Imputed = r.Text
		}
		s.Responses = append(s.Responses, one)
	}
	return nil
}

func responseName(n *expr.Node) string {
	if (n.Is(expr.Call, "Surv") || n.Is(expr.Call, "cbind")) && len(n.Args) > 0 {
		n = n.Args[0]
	}
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '.' || unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, n.String())
}

// Together returns formulas that each learn from the rows which suit them all.
// Their terms may have the imputed columns, as mi(w), and no gaps in them.
func Together(formulas []*Formula, imputed []string) (together []*Formula, _ error) {
	together = make([]*Formula, len(formulas))
	for k, f := range formulas {
		with := *f
		with.together, with.imputed, together[k] = together, imputed, &with
		if err := with.checkImputed(); err != nil {
			return nil, err
		}
	}
	return together, checkIDs(formulas...)
}

// Several reports whether the formula is one of [Together]'s.
func (f *Formula) Several() bool { return f.together != nil }

// join finds what the formulas that c's is fitted with read.
func (c *Coding) join(t *table.Table) error {
	for _, f := range c.formula.together {
		other, err := f.ownCoding(t)
		if err != nil {
			return err
		}
		c.joint, c.saved.Ones = append(c.joint, other.inputs(Use{Response: true})...), c.saved.Ones || other.saved.Ones
	}
	return nil
}

// needs returns the expressions without which a row is left out.
func (c *Coding) needs(use Use, learning bool) []*expr.Node {
	if learning && c.joint != nil {
		return c.joint
	}
	return c.inputs(use)
}
