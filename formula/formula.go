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
	"slices"

	"github.com/occam-bayes/occam/internal/base/expr"
	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/table"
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
	text      string
	responses []*expr.Node
	additions map[string]*expr.Node // trials, weights, cens
	sides     []side                // the main one first
	features  Features

	events    bool       // the censoring is written as Surv() takes it
	weighting *expr.Node // the call of weights(), with its scale
	scale     *bool      // its argument, if that is given
}

// A side is the right-hand side of one formula.
type side struct {
	parameter string // "" for the main formula
	node      *expr.Node
}

// Features is a set of the things in a formula that not every model can use.
type Features uint16

// The features.
const (
	Weights          Features = 1 << iota // y | weights(w) ~
	Trials                                // y | trials(n) ~
	Censoring                             // y | cens(c) ~
	Offsets                               // offset(x)
	Groups                                // (x | g)
	Smooths                               // s(x)
	SeveralResponses                      // cbind(a, b) ~
	SecondFormulas                        // ; sigma ~ x
	Specials                              // a call that is a [Special]
)

var featureNames = []string{
	"weights()", "trials()", "cens()", "offset()", "group terms such as (1 | g)", "s()",
	"several responses", "a second formula", "special terms",
}

var additionFeatures = map[string]Features{"weights": Weights, "trials": Trials, "cens": Censoring}

// Parse reads a formula. The response may be left out, as in "~ a + b". Further
// formulas, each for a named parameter, follow after semicolons.
func Parse(text string) (*Formula, error) {
	f := &Formula{text: text, additions: map[string]*expr.Node{}}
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

func (f *Formula) parseLeft(n *expr.Node) error {
	if n.Is(expr.Binary, "|") {
		if err := f.parseAdditions(n.Args[1]); err != nil {
			return err
		}
		n = n.Args[0]
	}
	f.responses = []*expr.Node{n}
	switch {
	case n.Is(expr.Call, "Surv"):
		return f.parseSurv(n)
	case n.Is(expr.Call, "cbind") && len(n.Args) > 0:
		if f.responses = n.Args; len(n.Args) > 1 {
			f.features |= SeveralResponses
		}
	case n.Is(expr.Binary, "+"):
		return fmt.Errorf("the response %s could be a sum or several responses; write I(%[1]s), or cbind() with commas", n)
	}
	return nil
}

func (f *Formula) parseAdditions(n *expr.Node) error {
	if n.Is(expr.Binary, "+") {
		return errors.Join(f.parseAdditions(n.Args[0]), f.parseAdditions(n.Args[1]))
	}
	feature := additionFeatures[n.Text]
	switch {
	case n.Kind != expr.Call || feature == 0:
		if near := spell.Nearest(n.Text, []string{"trials", "weights", "cens"}); near != "" {
			return fmt.Errorf("%s cannot follow the response; did you mean %s()?", n, near)
		}
		return fmt.Errorf("%s cannot follow the response; only trials(), weights() and cens() can", n)
	case f.features&feature != 0:
		return fmt.Errorf("%s() is given twice", n.Text)
	case feature == Weights:
		return f.parseWeights(n)
	case len(n.Args) != 1:
		return fmt.Errorf("%s() takes one column", n.Text)
	}
	f.features |= feature
	f.additions[n.Text] = n.Args[0]
	return nil
}

func (f *Formula) parseWeights(n *expr.Node) error {
	args, err := arguments(n, "x scale?")
	if err != nil {
		return err
	}
	if scale, ok := truth(args[1], false); !ok {
		return fmt.Errorf("%s: scale is TRUE or FALSE", n)
	} else if args[1] != nil {
		f.scale = &scale
	}
	f.features |= Weights
	f.additions[n.Text], f.weighting = args[0], n
	return nil
}

// String returns the formula as it was typed.
func (f *Formula) String() string { return f.text }

// HasResponse reports whether anything stands before the ~.
func (f *Formula) HasResponse() bool { return len(f.responses) > 0 }

// WithoutResponse returns f and t as they are, unless a column of the response is
// absent or empty. Then both lose the response, and code the predictors and trials alone.
func (f *Formula) WithoutResponse(t *table.Table) (*Formula, *table.Table, error) {
	empty := slices.DeleteFunc(new(Coding).columnsOf(f.responses), func(name string) bool {
		c, err := t.Column(name)
		for i := 0; err == nil && i < c.Len(); i++ {
			if !c.Missing(i) {
				return true
			}
		}
		return false
	})
	if len(empty) == 0 {
		return f, t, nil
	}
	bare := *f
	bare.responses, bare.additions = nil, map[string]*expr.Node{"trials": f.additions["trials"]}
	if rest := slices.DeleteFunc(t.Names(), func(name string) bool { return slices.Contains(empty, name) }); len(rest) > 0 {
		t, err := t.Select(rest...)
		return &bare, t, err
	}
	return &bare, t, nil
}

// Has reports whether the formula has any of the given features.
func (f *Formula) Has(features Features) bool { return f.features&features != 0 }

// Allow returns an error if the formula has a feature other than those given.
// The error speaks of the model by the given name.
func (f *Formula) Allow(model string, features Features) error {
	for i, name := range featureNames {
		if f.Has(1 << i &^ features) {
			return fmt.Errorf("%s cannot use %s; take that out of the formula, or fit another kind of model", model, name)
		}
	}
	return nil
}
