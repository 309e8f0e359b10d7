package formula

import (
	"fmt"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/internal/base/expr"
)

// A special is a call that is a term of its own, and gives more than columns.
type special struct {
	parameters string // as a function's
	// The parameters that take a grouping, and those that take a constant or a
	// name and read no column. The others take numbers or a factor.
	groupings, settings string
	spans               bool // as a function's

	// learn, if set, returns what is kept of the training rows as [Special.Learnt].
	learn func(s *Special) ([]float64, error)
	// curves, if set, codes the call as straight columns and penalised ones. Any
	// other call reaches the model as a [Special].
	curves func(e *coder, n *expr.Node, args []*expr.Node) ([]column, []Smooth, error)
}

// specials holds the special calls by name. The file that defines one adds it.
var specials = map[string]special{}

// A Special is a call that a model gives a meaning of its own, with its arguments evaluated.
type Special struct {
	Function  string              // the call's name
	Name      string              // the whole call, as R spells it
	Arguments map[string]Argument // by parameter, but for those left out
	Learnt    []float64           // from the rows that the coding was learnt from
}

// An Argument is numbers, labels or a setting.
type Argument struct {
	Text   string    // as written; a string has no quotes
	Values []float64 // one for each row, or those of a setting such as c(1, 2) or TRUE
	// These are as in a [Group]. A factor has no New: a level that it did not have
	// in training is an error, or under [Use.AverageUnseen] lies past Levels.
	Levels, New []string
	Index       []int
	Ordered     bool // as in a [Response]
}

func specialOf(n *expr.Node) (s special, ok bool) {
	s, ok = specials[n.Text]
	return s, ok && n.Kind == expr.Call
}

func (s special) feature() Features {
	if s.curves != nil {
		return Smooths
	}
	return Specials
}

func among(name, list string) bool { return slices.Contains(strings.Fields(list), name) }

// reads returns the parts of an expression in which names are columns.
func reads(n *expr.Node) (parts []*expr.Node) {
	s, ok := specialOf(n)
	if !ok {
		return []*expr.Node{n}
	}
	args, _ := arguments(n, s.parameters) // coding the call reports a misuse
	for i, arg := range args {
		if arg != nil && !among(parameterNames(s.parameters)[i], s.settings) {
			parts = append(parts, arg)
		}
	}
	return parts
}

// special adds a call to p, and returns the columns that it has in X.
func (e *coder) special(p *Predictor, n *expr.Node, s special) ([]column, error) {
	args, err := arguments(n, s.parameters)
	if err != nil {
		return nil, err
	}
	if s.curves != nil {
		lines, curves, err := s.curves(e, n, args)
		p.Smooths = append(p.Smooths, curves...)
		return lines, err
	}
	out := Special{Function: n.Text, Name: n.String(), Arguments: map[string]Argument{}}
	for i, name := range parameterNames(s.parameters) {
		if args[i] != nil {
			if out.Arguments[name], err = e.argument(args[i], s, name); err != nil {
				return nil, err
			}
		}
	}
	if s.learn != nil {
		l, err := e.recall(out.Name, func() (*learnt, error) {
			numbers, err := s.learn(&out)
			return &learnt{Numbers: numbers}, err
		})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", n, err)
		}
		out.Learnt = l.Numbers
	}
	p.Specials = append(p.Specials, out)
	return nil, nil
}

func (e *coder) argument(n *expr.Node, s special, parameter string) (Argument, error) {
	a := Argument{Text: nameOf(n)}
	switch {
	case among(parameter, s.settings):
		if a.Values, _ = constantList(n); n.Kind == expr.String {
			a.Text = n.Text
		}
		return a, nil
	case among(parameter, s.groupings):
		g, err := e.grouping([]*expr.Node{n})
		a.Levels, a.New, a.Index = g.Levels, g.New, g.Index
		return a, err
	}
	v, err := e.variable(n)
	if a.Levels, a.Index, a.Ordered = v.levels, v.index, v.ordered; v.wide {
		return a, errWide(n)
	} else if len(v.columns) > 0 {
		a.Values = v.columns[0]
	}
	return a, err
}

// constantList reads an argument that is a number, a truth, or c() of those.
func constantList(n *expr.Node) (x []float64, ok bool) {
	for _, item := range listed(n) {
		v, ok := item.Constant()
		if is, logical := truth(item, false); logical {
			v = expr.Truth(is)
		} else if !ok {
			return nil, false
		}
		x = append(x, v)
	}
	return x, true
}
