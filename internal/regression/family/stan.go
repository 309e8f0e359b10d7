package family

import (
	"fmt"
	"strings"
)

// A Form is a function of a distribution.
type Form uint8

// The forms. Only a family with [Family.Tails] has the two tails.
const (
	LogLik   Form = iota // the log density or mass at y
	LogBelow             // log P(Y ≤ y)
	LogAbove             // log P(Y > y)
	mean
	arguments // of the call
	random
)

// Variables are the Stan expressions that a family's text stands for.
type Variables struct {
	Y, Trials  string
	Eta        []string // one, or one for each class but the first
	Parameters []string // in the family's order
}

func (f *Family) replacer(l *Link, v Variables) *strings.Replacer {
	var pairs []string
	for k, p := range f.Parameters {
		pairs = append(pairs, "@"+p.Name, v.Parameters[k])
	}
	return strings.NewReplacer(append(pairs,
		"MEAN", l.Call(v.Eta[0]), "SCORES", "[0, "+strings.Join(v.Eta, ", ")+"]'", "@mu", v.Eta[0], "@trials", v.Trials)...)
}

// Expression returns a form in Stan.
func (f *Family) Expression(form Form, l *Link, v Variables) string {
	c, suffix := f.Stan, "lpdf"
	switch form {
	case LogBelow:
		suffix = "lcdf"
	case LogAbove:
		suffix = "lccdf"
	default:
		if native, ok := f.Native[l]; ok {
			c = native
		}
		if f.Outcome.IsDiscrete() {
			suffix = "lpmf"
		}
	}
	return fmt.Sprintf("%s_%s(%s | %s)", c.Name, suffix, v.Y, f.replacer(l, v).Replace(strings.Join(c.Args, ", ")))
}

// Definitions returns the Stan functions that the expressions call, or "".
func (f *Family) Definitions(l *Link) string {
	if _, native := f.Native[l]; f.Functions == nil || native && !f.Tails {
		return ""
	}
	return f.Functions(l)
}

// Vectorised reports whether one expression serves a vector of rows.
func (f *Family) Vectorised(l *Link) bool { return f.Definitions(l) == "" && f.Outcome != Unordered }
