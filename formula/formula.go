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
	fixed    map[string]float64
}

// A side is the right-hand side of one formula.
type side struct {
	parameter string // "" for the main formula
	node      *expr.Node
}

// Parse reads a formula. The response may be left out, as in "~ a + b". Further
// formulas, each for a named parameter, follow after semicolons, as do fixed
// values such as "quantile = 0.25".
func Parse(text string) (*Formula, error) {
	f := &Formula{text: text, fixed: map[string]float64{}, leftSide: leftSide{additions: map[string]*expr.Node{}}}
	if err := f.parse(); err != nil {
		return nil, fmt.Errorf("formula %.80q: %w", text, err)
	}
	return f, nil
}

func (f *Formula) parse() error {
	nodes, err := expr.Parse(f.text, expr.Plain)
	if err != nil {
		return err
	}
	if len(nodes) == 1 && nodes[0].Is(expr.Call, "bf") && len(nodes[0].Args) > 0 { // as brms joins formulas
		nodes = nodes[0].Args
	}
	for i, n := range nodes {
		if n.Key != "" && i > 0 {
			if err := f.parseSetting(n); err != nil {
				return err
			}
			continue
		}
		if n.Text != "~" || n.Kind != expr.Binary && n.Kind != expr.Unary {
			return errors.New("it has no ~; write the response, ~ and the predictors, as in 'y ~ a + b'")
		}
		s := side{node: n.Args[len(n.Args)-1]}
		switch {
		case n.Args[0].Is(expr.Binary, "~") || n.Args[0].Is(expr.Unary, "~"):
			return errors.New("it has two ~; put a semicolon before a second formula, as in 'y ~ x; sigma ~ x'")
		case i > 0:
			s.parameter = n.Args[0].Text
			if n.Kind != expr.Binary || n.Args[0].Kind != expr.Name || s.parameter == "" {
				return errors.New("a second formula starts with a parameter's name, as in 'y ~ x; sigma ~ x'")
			}
			if slices.ContainsFunc(f.sides, func(o side) bool { return o.parameter == s.parameter }) {
				return fmt.Errorf("%s has two formulas", s.parameter)
			}
			f.features |= SecondFormulas
		case n.Kind == expr.Binary:
			if err := f.parseLeft(n.Args[0]); err != nil {
				return err
			}
		}
		// The columns that "." stands for are not known yet, but all other faults show.
		m, err := expand(s.node, nil)
		if err != nil {
			return err
		}
		f.features |= m.features()
		f.sides = append(f.sides, s)
	}
	return nil
}

// String returns the formula as it was typed.
func (f *Formula) String() string { return f.text }

// parseSetting reads a parameter's fixed value.
func (f *Formula) parseSetting(n *expr.Node) error {
	x, err := n.Evaluate(func(name string) (float64, error) { return 0, fmt.Errorf("%s is no number", name) })
	switch _, twice := f.fixed[n.Key]; {
	case err != nil || finite.Not(x):
		return fmt.Errorf("%s = must be followed by the number that it is fixed at; to predict it, write %[1]s ~ %s", n.Key, n)
	case twice:
		return fmt.Errorf("%s is fixed twice", n.Key)
	}
	f.fixed[n.Key] = x
	f.features |= SecondFormulas
	return nil
}

// right returns all that follows the left side, spelt out.
func (f *Formula) right() string {
	var parts []string
	for _, s := range f.sides {
		parts = append(parts, s.parameter+" ~ "+s.node.String())
	}
	for _, name := range slices.Sorted(maps.Keys(f.fixed)) {
		parts = append(parts, fmt.Sprintf("%s = %v", name, f.fixed[name]))
	}
	return strings.Join(parts, "; ")
}
