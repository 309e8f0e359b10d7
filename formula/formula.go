// Package formula turns a table into design matrices, by a formula with the
// meaning that it has in R, lme4 and brms:
//
//	reaction ~ days + (days | subject)
//	deaths | trials(n) ~ scale(dose) * sex
//	accel ~ s(times); sigma ~ s(times)
//
// [Formula.Learn] fixes whatever depends on the data, such as a factor's levels
// or the centre of scale(), in a [Coding], which codes new rows the same way.
package formula

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/internal/base/expr"
	"github.com/occam-bayes/occam/internal/num/finite"
)

// Limits, past which a formula is refused before its design is built.
const (
	maxLevels      = 2_000       // of a factor among the predictors
	maxGroupLevels = 200_000     // of a grouping
	maxColumns     = 20_000      // of a design matrix
	maxCells       = 250_000_000 // rows × columns of a design matrix: 2 GB
)

// A Formula is a parsed formula. It is immutable.
type Formula struct {
	text string
	leftSide
	sides    []side // the main one first
	features Features
	together []*Formula // see [Together]
	imputed  []string
	squares  map[string]Square
	fixed    map[string]float64
	tied     map[string]string

	uncorrelated bool // the true values of me() are
}

// A side is the right-hand side of one formula.
type side struct {
	parameter string // "" for the main formula
	node      *expr.Node
	curve     *curve // if the node is arithmetic
}

// Parse reads a formula. The response may be left out, as in "~ a + b". Further
// formulas, each for a named parameter, follow after semicolons, as do fixed
// values such as "quantile = 0.25".
func Parse(text string) (*Formula, error) {
	f := &Formula{text: text, fixed: map[string]float64{}, tied: map[string]string{}, leftSide: leftSide{additions: map[string]*expr.Node{}}}
	if err := f.parse(); err != nil {
		return nil, fmt.Errorf("formula %.80q: %w", text, err)
	}
	return f, nil
}

func (f *Formula) parse() error {
	nodes, err := Statements(f.text)
	if err != nil {
		return err
	}
	nonLinear, defined := false, map[string]*expr.Node{}
	for i, n := range nodes {
		n.Walk(quoteContrasts)
		switch {
		case i == 0:
			err = f.parseSide(n)
		case n.Key == "nl":
			var ok bool
			if nonLinear, ok = truth(n, false); !ok {
				err = errors.New("nl is TRUE or FALSE")
			}
		case among(n.Key, "center decomp sparse cmc loop"):
			err = fmt.Errorf("leave out %s; occam chooses how the columns are computed, and a prior on intercept is at predictors of zero", n.Key)
		case n.Key == "mecor":
			correlated, ok := truth(n, false)
			if f.uncorrelated = !correlated; !ok {
				err = errors.New("mecor is TRUE or FALSE")
			}
		case n.Key == "family" || n.Kind == expr.Call && n.Text != "nlf" && n.Key == "":
			err = fmt.Errorf("%s is no formula; a family goes after --family, and that of one among several responses as --family y=poisson", n)
		case n.Key != "":
			err = f.parseSetting(n)
		case n.Is(expr.Call, "nlf") && len(n.Args) == 1 && n.Args[0].Is(expr.Binary, "~") && n.Args[0].Args[0].Kind == expr.Name:
			defined[n.Args[0].Args[0].Text] = n.Args[0].Args[1]
		default:
			err = f.parseSide(n)
		}
		if err != nil {
			return err
		}
	}
	if nonLinear || len(defined) > 0 {
		if err := f.parseCurves(nonLinear, defined); err != nil {
			return err
		}
	}
	for i, s := range f.sides {
		// The columns that "." stands for are not known yet, but all other faults show.
		m, err := s.expand(nil)
		if err != nil && i == 0 && slices.ContainsFunc(f.sides[1:], func(o side) bool { return mentions(s.node, o.parameter) }) {
			return fmt.Errorf("%w; for a non-linear formula, give --nonlinear", err)
		} else if err != nil {
			return err
		}
		f.features |= m.features()
	}
	return checkIDs(f)
}

func isFormula(n *expr.Node) bool { return n.Is(expr.Binary, "~") || n.Is(expr.Unary, "~") }

func (f *Formula) parseSide(n *expr.Node) error {
	switch {
	case !isFormula(n):
		return errors.New("it has no ~; write the response, ~ and the predictors, as in 'y ~ a + b'")
	case isFormula(n.Args[0]):
		return errors.New("it has two ~; put a semicolon before a second formula, as in 'y ~ x; sigma ~ x'")
	case len(f.sides) == 0:
		if f.sides = []side{{node: n.Args[len(n.Args)-1]}}; n.Kind == expr.Binary {
			return f.parseLeft(n.Args[0])
		}
		return nil
	}
	names := parametersOf(n)
	if names == nil {
		return errors.New("a second formula starts with a parameter's name, as in 'y ~ x; sigma ~ x'")
	}
	for _, name := range names {
		if slices.ContainsFunc(f.sides, func(o side) bool { return o.parameter == name }) {
			return fmt.Errorf("%s has two formulas", name)
		}
		f.sides = append(f.sides, side{parameter: name, node: n.Args[1]})
	}
	f.features |= SecondFormulas
	return nil
}

// parametersOf returns the names before the ~ of a + b ~ x, or nil if more stands there.
func parametersOf(n *expr.Node) (names []string) {
	plain := n.Kind == expr.Binary
	n.Args[0].Walk(func(n *expr.Node) {
		if n.Kind == expr.Name && n.Text != "" {
			names = append(names, n.Text)
		} else {
			plain = plain && n.Is(expr.Binary, "+")
		}
	})
	if !plain {
		return nil
	}
	return names
}

// String returns the formula as it was typed.
func (f *Formula) String() string { return f.text }

// parseSetting reads a parameter's fixed value.
func (f *Formula) parseSetting(n *expr.Node) error {
	x, err := n.Evaluate(func(name string) (float64, error) { return 0, fmt.Errorf("%s is no number", name) })
	switch _, twice := f.fixed[n.Key]; {
	case twice || f.tied[n.Key] != "":
		return fmt.Errorf("%s is fixed twice", n.Key)
	case n.Kind == expr.String && n.Text != "":
		f.tied[n.Key] = n.Text
	case err != nil || finite.Not(x):
		return fmt.Errorf("%s = must be followed by the number that it is fixed at; to predict it, write %[1]s ~ %s", n.Key, n)
	default:
		f.fixed[n.Key] = x
	}
	f.features |= SecondFormulas
	return nil
}

// right returns all that follows the left side, spelt out.
func (f *Formula) right() string {
	var parts []string
	for i, s := range f.sides {
		if parts = append(parts, s.parameter+" ~ "+s.node.String()); i > 0 && s.curve != nil {
			parts[i] = "nlf(" + parts[i] + ")"
		}
	}
	if f.sides[0].curve != nil {
		parts = append(parts, "nl = TRUE")
	}
	if f.uncorrelated {
		parts = append(parts, "mecor = FALSE")
	}
	for _, name := range slices.Sorted(maps.Keys(f.fixed)) {
		parts = append(parts, fmt.Sprintf("%s = %v", name, f.fixed[name]))
	}
	for _, name := range slices.Sorted(maps.Keys(f.tied)) {
		parts = append(parts, fmt.Sprintf("%s = %q", name, f.tied[name]))
	}
	return strings.Join(parts, "; ")
}
