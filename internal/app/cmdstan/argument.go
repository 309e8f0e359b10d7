package cmdstan

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
)

type kind uint8

const (
	groupKind  kind = iota
	choiceKind      // its value names one of its parts
	textKind
	booleanKind // its value is 0 or 1, the only form that RStan reads
	wholeKind
	realKind
)

// An argument is a node of CmdStan's nested command line.
type argument struct {
	name, value string
	kind        kind
	least, most float64
	parts       []*argument
	given       bool
	tunes       bool // it only tunes CmdStan's own algorithm
	silent      bool // it is a choice that CmdStan does not echo on a line of its own
}

func group(name string, parts ...*argument) *argument { return &argument{name: name, parts: parts} }

func option(name string) *argument { return &argument{name: name, silent: true} }

func choice(name, value string, parts ...*argument) *argument {
	return &argument{name: name, value: value, kind: choiceKind, parts: parts}
}

func text(name, value string) *argument { return &argument{name: name, value: value, kind: textKind} }

func boolean(name string, on bool) *argument {
	return &argument{name: name, value: bits[strconv.FormatBool(on)], kind: booleanKind}
}

var bits = map[string]string{"0": "0", "1": "1", "false": "0", "true": "1"}

func whole(name, value string, least float64) *argument {
	return &argument{name: name, value: value, kind: wholeKind, least: least, most: math.MaxInt32}
}

func within(name, value string, least, most float64) *argument {
	return &argument{name: name, value: value, kind: realKind, least: least, most: most}
}

func nonNegative(name, value string) *argument { return within(name, value, 0, math.MaxFloat64) }

func positive(name, value string) *argument {
	return within(name, value, math.SmallestNonzeroFloat64, math.MaxFloat64)
}

func (a *argument) tuning() *argument {
	a.tunes = true
	return a
}

func (a *argument) part(name string) *argument {
	if i := slices.IndexFunc(a.parts, func(p *argument) bool { return p.name == name }); i >= 0 {
		return a.parts[i]
	}
	return nil
}

// chosen returns the group that a choice selects.
func (a *argument) chosen() *argument { return a.part(a.value) }

func (a *argument) on() bool { return a.value == "1" }
func (a *argument) int() int { return int(a.real()) }

func (a *argument) real() float64 {
	x, _ := strconv.ParseFloat(a.value, 64) // set has checked it
	return x
}

// ifGiven is the user's number, or 0 so that occam's default applies.
func (a *argument) ifGiven() float64 {
	if a == nil || !a.given {
		return 0
	}
	return a.real()
}

func (a *argument) set(value string) error {
	valid, clean := true, value
	switch a.kind {
	case groupKind:
		valid = value == ""
	case choiceKind:
		valid = a.part(value) != nil
	case textKind:
		valid = !strings.ContainsAny(value, "\r\n") // it is echoed in a comment
	case booleanKind:
		clean, valid = bits[value]
	case wholeKind, realKind:
		x, err := strconv.ParseFloat(value, 64)
		valid = err == nil && a.least <= x && x <= a.most && (a.kind == realKind || x == math.Trunc(x))
		if clean = strconv.FormatFloat(x, 'g', -1, 64); a.kind == wholeKind {
			clean = strconv.FormatFloat(x, 'f', 0, 64)
		}
	}
	if !valid {
		return fmt.Errorf("%s is not a valid value for %q; it takes %s", value, a.name, a.valid())
	}
	a.value, a.given = clean, true
	return nil
}

func (a *argument) valid() string {
	switch {
	case a.kind == groupKind:
		return "no value"
	case a.kind == choiceKind:
		var names []string
		for _, p := range a.parts {
			names = append(names, p.name)
		}
		return "one of " + strings.Join(names, ", ")
	case a.kind == textKind:
		return "a line of text"
	case a.kind == booleanKind:
		return "0, 1, false or true"
	case a.kind == wholeKind:
		return fmt.Sprintf("a whole number from %.0f to %.0f", a.least, a.most)
	case a.most < math.MaxFloat64:
		return fmt.Sprintf("a number from %g to %g", a.least, a.most)
	case a.least > 0:
		return "a positive number"
	}
	return "a number that is not negative"
}

// parseArguments reads a command line. A word belongs to the innermost open group
// that has its name, and closes those within. At a word for help it returns the
// open group to describe.
func parseArguments(words []string) (root, help *argument, err error) {
	root = grammar()
	open, method := []*argument{root}, root.part("method")
	for _, word := range words {
		if word == "help" || word == "help-all" {
			return root, open[len(open)-1], nil
		}
		if method.part(word) != nil {
			word = "method=" + word
		}
		name, value, _ := strings.Cut(word, "=")
		for len(open) > 0 && open[len(open)-1].part(name) == nil {
			open = open[:len(open)-1]
		}
		if len(open) == 0 {
			return nil, nil, fmt.Errorf("%s is either mistyped or misplaced. The argument help lists them all", word)
		}
		a := open[len(open)-1].part(name)
		if err := a.set(value); err != nil {
			return nil, nil, err
		}
		if a.kind == choiceKind {
			a = a.chosen()
		}
		if a.kind == groupKind {
			open = append(open, a)
		}
	}
	if !method.given {
		return nil, nil, errors.New("a method must be specified: " + method.valid())
	}
	return root, nil, nil
}

// all yields the arguments below a with their depths. Unless every is set, it
// leaves out the groups that were not chosen, and the silent ones.
func (a *argument) all(every bool) iter.Seq2[int, *argument] {
	return func(yield func(int, *argument) bool) {
		for _, p := range a.parts {
			if !every && a.kind == choiceKind && (p.name != a.value || p.silent) {
				continue
			}
			if !yield(0, p) {
				return
			}
			for depth, q := range p.all(every) {
				if !yield(depth+1, q) {
					return
				}
			}
		}
	}
}

// echo returns the arguments in force, as CmdStan prints them.
func (a *argument) echo() (lines []string) {
	for depth, p := range a.all(false) {
		line := strings.Repeat("  ", depth) + p.name
		if p.kind != groupKind {
			if line += " = " + p.value; !p.given {
				line += " (Default)"
			}
		}
		lines = append(lines, line)
	}
	return lines
}

func (a *argument) help(c Console) {
	for depth, p := range a.all(true) {
		line := strings.Repeat("  ", depth) + p.name
		if p.kind != groupKind {
			line += fmt.Sprintf("=%s    %s", p.value, p.valid())
		}
		if p.tunes {
			line += "; occam tunes itself, and does not use it"
		}
		c.say("%s", line)
	}
}

// json returns the argument as save_cmdstan_config writes it.
func (a *argument) json() any {
	switch a.kind {
	case textKind:
		return a.value
	case booleanKind:
		return a.on()
	case wholeKind, realKind:
		return a.real()
	case choiceKind:
		return object{{"value", a.value}, {a.value, a.chosen().json()}}
	default:
		var o object
		for _, p := range a.parts {
			o.add(p.name, p.json())
		}
		return o
	}
}
