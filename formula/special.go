package formula

import (
	"errors"
	"fmt"
	"maps"
	"math"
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
	terms               bool // its one argument is a right-hand side
	// idle lists the parameters whose columns have no effect of their own to report.
	idle       string
	positional int // if it is set, only so many arguments may lack their names

	// finish, if set, checks the evaluated call and fills in what it learns. It returns
	// the terms that the call stands for.
	finish func(e *coder, s Special) ([]Special, error)
	// column, if set, makes the call a column of X, which may enter interactions. The
	// model corrects the columns that it enters: see [Product].
	column func(e *coder, s *Special) ([]float64, error)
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
	Fitted    bool                // these are those rows

	Terms *Predictor // of a call such as cs(a + b), in place of Arguments

	// The Function "products" gathers a predictor's calls that are columns.
	Calls    []Special
	Products []Product
	Column   []float64 // what stands for such a call in X
	// AsTrue means that measurements are to be taken as the true values.
	AsTrue bool
	// Uncorrelated means that those of several measurements are, as mecor = FALSE asks.
	Uncorrelated bool

	node *expr.Node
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
func reads(n *expr.Node) []*expr.Node {
	if s, ok := specialOf(n); ok {
		return s.given(n, s.settings)
	}
	return []*expr.Node{n}
}

// arguments returns those of a call. As in brms, NA leaves out one that may be.
func (s special) arguments(n *expr.Node) ([]*expr.Node, error) {
	args, err := arguments(n, s.parameters)
	for i, arg := range args {
		if arg != nil && arg.Is(expr.Name, "NA") && !arg.Quoted && strings.HasSuffix(strings.Fields(s.parameters)[i], "?") {
			args[i] = nil
		}
	}
	return args, err
}

// given returns a call's arguments, but for those of some parameters.
func (s special) given(n *expr.Node, but string) (parts []*expr.Node) {
	args, _ := s.arguments(n) // coding the call reports a misuse
	for i, arg := range args {
		if arg != nil && !among(parameterNames(s.parameters)[i], but) {
			parts = append(parts, arg)
		}
	}
	return parts
}

// apart is specialOf for a call that is no column, and so cannot enter an interaction.
func apart(n *expr.Node) (special, bool) {
	s, ok := specialOf(n)
	return s, ok && s.column == nil
}

// special adds a call to p, and returns the columns that it has in X.
func (e *coder) special(p *Predictor, n *expr.Node, s special) ([]column, error) {
	if s.curves != nil {
		args, err := arguments(n, s.parameters)
		if err != nil {
			return nil, err
		}
		lines, curves, err := s.curves(e, n, args)
		p.Smooths = append(p.Smooths, curves...)
		return lines, err
	}
	call, err := e.evaluate(n, s)
	if err != nil {
		return nil, err
	}
	calls := []Special{call}
	if s.finish != nil {
		if calls, err = s.finish(e, call); err != nil {
			return nil, fmt.Errorf("%s: %w", n, err)
		}
	}
	p.Specials = append(p.Specials, calls...)
	return nil, nil
}

func compact(n *expr.Node) string { return strings.ReplaceAll(n.String(), ", ", ",") }

func (e *coder) evaluate(n *expr.Node, s special) (Special, error) {
	out := Special{Function: n.Text, Name: compact(n), Arguments: map[string]Argument{}, Fitted: e.learning, node: n}
	args, err := s.arguments(n)
	if err != nil {
		return out, err
	}
	if s.terms {
		if out.Terms, err = e.ownTerms(args[0]); err != nil {
			err = fmt.Errorf("%s: %w", n, err)
		}
		return out, err
	}
	for i, name := range parameterNames(s.parameters) {
		if args[i] == nil {
			continue
		} else if s.positional > 0 && i >= s.positional && args[i].Key == "" {
			return out, fmt.Errorf("%s takes at most %d arguments without their names", n, s.positional)
		}
		if out.Arguments[name], err = e.argument(args[i], s, name); err != nil {
			return out, err
		}
	}
	if s.column != nil {
		if out.Column, err = s.column(e, &out); err != nil {
			err = fmt.Errorf("%s: %w", n, err)
		}
	}
	return out, err
}

// inWhole evaluates a call in all the complete rows that a fold was taken from.
func (e *coder) inWhole(s Special) (*coder, Special, error) {
	c := *e.coding
	c.saved.Learnt, c.saved.Read = map[string]*learnt{}, maps.Clone(c.saved.Read)
	rows, _, err := c.complete(e.table.Whole(), c.inputs(Use{Response: true}), true)
	if err != nil {
		return nil, s, err
	}
	whole := &coder{coding: &c, table: e.table.Whole().Subset(rows), learning: true, notes: new([]string)}
	s, err = whole.evaluate(s.node, specials[s.Function])
	return whole, s, err
}

// predicting returns the parts of a term whose columns have effects to report.
func predicting(n *expr.Node) []*expr.Node {
	if s, ok := specialOf(n); ok {
		return s.given(n, s.settings+" "+s.idle)
	}
	return []*expr.Node{n}
}

// Number returns a setting that is one number, and NaN if it is anything else. A truth is 0 or 1.
func (s Special) Number(name string, absent float64) float64 {
	a, given := s.Arguments[name]
	switch {
	case !given:
		return absent
	case len(a.Values) != 1:
		return math.NaN()
	}
	return a.Values[0]
}

// checkWhole refuses any of some settings that is given, and is no whole number from low to high.
func (s Special) checkWhole(low, high float64, names ...string) error {
	for _, name := range names {
		switch x := s.Number(name, low); {
		case x >= low && x <= high && x == math.Floor(x):
		case high == 1:
			return fmt.Errorf("%s is TRUE or FALSE", name)
		default:
			return fmt.Errorf("%s must be a whole number from %g to %g", name, low, high)
		}
	}
	return nil
}

// checkNumbers refuses any of some arguments that holds labels.
func (s Special) checkNumbers(names ...string) error {
	for _, name := range names {
		if a := s.Arguments[name]; a.Levels != nil {
			return fmt.Errorf("%s holds labels, such as %q, where numbers are needed", a.Text, a.Levels[0])
		}
	}
	return nil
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
		g, err := e.grouping(factorsOf(n))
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

// constantList reads an argument that is arithmetic on numbers, a truth, or c() of those.
func constantList(n *expr.Node) (x []float64, ok bool) {
	for _, item := range listed(n) {
		v, err := item.Evaluate(func(name string) (float64, error) { return 0, errors.New(name) })
		if is, logical := truth(item, false); logical {
			v = expr.Truth(is)
		} else if err != nil {
			return nil, false
		}
		x = append(x, v)
	}
	return x, true
}
