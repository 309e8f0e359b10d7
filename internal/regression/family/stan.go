package family

import (
	"cmp"
	"fmt"
	"strings"
)

// A Form is a function of a distribution.
type Form uint8

// The forms. Only a family with [Family.Tails] has those of censored rows.
const (
	LogLik     Form = iota // the log density or mass at y
	LogBelow               // log P(Y ≤ y)
	LogAbove               // log P(Y > y)
	LogBetween             // log P(y < Y ≤ end)
	mean
	arguments // of the call
	random
)

// Variables are the Stan expressions that a family's text stands for.
type Variables struct {
	Y string
	// Row indexes the data of [Known], which have the names of [KnownNames].
	Row        string
	Eta        []string // one, or one for each class but the first
	Parameters []string // in the family's order
	Cuts       string   // "" means cuts
}

func (f *Family) replacer(l *Link, v Variables) *strings.Replacer {
	var pairs []string
	for k, p := range f.Parameters {
		pairs = append(pairs, "@"+p.Name, v.Parameters[k])
	}
	for k := range f.Components {
		pairs = append(pairs, fmt.Sprint("MEAN", k+1), l.Call(v.Eta[k]), fmt.Sprint("@mu", k+1), v.Eta[k])
	}
	for _, name := range KnownNames {
		pairs = append(pairs, "@"+name, name+v.Row)
	}
	return strings.NewReplacer(append(pairs, "@y", v.Y, "@cuts", cmp.Or(v.Cuts, "cuts"),
		"MEAN", l.Call(v.Eta[0]), "SCORES", "[0, "+strings.Join(v.Eta, ", ")+"]'", "@mu", v.Eta[0])...)
}

// Expression returns a form in Stan.
func (f *Family) Expression(form Form, l *Link, v Variables) string {
	return f.replacer(l, v).Replace(f.template(form, l))
}

func (f *Family) template(form Form, l *Link) string {
	from, to, less := "", "", ""
	if t := f.truncation; t != nil {
		from, to, less = t.start(), t.end(), " - "+t.mass()
	}
	switch form {
	case LogBelow:
		return f.between(from, "@y") + less
	case LogAbove:
		return f.between("@y", to) + less
	case LogBetween:
		return f.between("@y", "@end") + less
	}
	c, native := f.Native[l]
	if !native {
		c = f.Stan
	}
	return c.at(f.density(), "@y") + less
}

func (f *Family) density() string {
	if f.IsDiscrete() {
		return "lpmf"
	}
	return "lpdf"
}

// between returns log P(from < Y ≤ to) before any truncation. An end that is "" is open.
func (f *Family) between(from, to string) string {
	switch {
	case from == "":
		return f.Stan.at("lcdf", to)
	case to == "":
		return f.Stan.at("lccdf", from)
	}
	return fmt.Sprintf("log_diff_exp(%s, %s)", f.Stan.at("lcdf", to), f.Stan.at("lcdf", from))
}

func (c Call) at(suffix, y string) string {
	return fmt.Sprintf("%s_%s(%s | %s)", c.Name, suffix, y, strings.Join(c.Args, ", "))
}

func (f *Family) mean() string { return cmp.Or(f.Mean, "MEAN") }

// Definitions returns the Stan functions that the expressions call, or "".
func (f *Family) Definitions(l *Link) string {
	if _, native := f.Native[l]; f.Functions == nil || native && !f.Tails {
		return ""
	}
	return f.Functions(l)
}

// Vectorised reports whether one expression serves a vector of rows.
func (f *Family) Vectorised(l *Link) bool {
	return f.Definitions(l) == "" && f.truncation == nil && (f.Outcome.HasMean() || f.Outcome == Ordered && f.Parameters == nil)
}
