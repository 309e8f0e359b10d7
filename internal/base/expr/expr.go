// Package expr parses expressions in R's syntax, as formulas, priors,
// hypotheses and kernels are written.
package expr

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A Kind is a sort of node.
type Kind uint8

// The kinds of node.
const (
	Name   Kind = iota // Text is the name, without backticks
	Number             // Value
	String             // Text, without quotes
	Paren              // one argument
	Unary              // Text is the operator
	Binary
	Call // Text is the function
	List // in square brackets
)

// A Node is an expression.
type Node struct {
	Kind   Kind
	Text   string
	Value  float64
	Args   []*Node
	Key    string // the name before "=", if the node is a named argument
	Quoted bool   // a Name in backticks
}

// Is reports whether n is the given operator, function or name.
func (n *Node) Is(kind Kind, text string) bool { return n.Kind == kind && n.Text == text }

// Bare returns n without the parentheses around it.
func (n *Node) Bare() *Node {
	for n.Kind == Paren {
		n = n.Args[0]
	}
	return n
}

// Walk calls visit on n and all the nodes within it.
func (n *Node) Walk(visit func(*Node)) {
	visit(n)
	for _, a := range n.Args {
		a.Walk(visit)
	}
}

// Constant returns the value of a number, perhaps signed or in parentheses.
func (n *Node) Constant() (float64, bool) {
	switch n = n.Bare(); {
	case n.Is(Unary, "-"):
		x, ok := n.Args[0].Constant()
		return -x, ok
	case n.Is(Unary, "+"):
		return n.Args[0].Constant()
	}
	return n.Value, n.Kind == Number
}

// String spells n as R does, whatever spacing it was typed with. Saved codings
// are keyed by this spelling, so it cannot change.
func (n *Node) String() string {
	var b strings.Builder
	n.write(&b)
	return b.String()
}

func (n *Node) write(b *strings.Builder) {
	switch n.Kind {
	case Name:
		b.WriteString(Backtick(n.Text))
	case Number:
		b.WriteString(strconv.FormatFloat(n.Value, 'g', 15, 64))
	case String:
		b.WriteString(quote(n.Text, `"`))
	case Unary:
		b.WriteString(n.Text)
		n.Args[0].write(b)
	case Binary:
		n.Args[0].write(b)
		if slices.Contains([]string{"^", "/", ":", "%%"}, n.Text) {
			b.WriteString(n.Text)
		} else {
			b.WriteString(" " + n.Text + " ")
		}
		n.Args[1].write(b)
	case Paren, Call, List:
		open, shut := "(", ")"
		if n.Kind == List {
			open, shut = "[", "]"
		}
		b.WriteString(n.Text + open)
		for i, a := range n.Args {
			if i > 0 {
				b.WriteString(", ")
			}
			if a.Key != "" {
				b.WriteString(a.Key + " = ")
			}
			a.write(b)
		}
		b.WriteString(shut)
	}
}

// Backtick returns a name as it must be typed.
func Backtick(name string) string {
	if name != "" && !startsNumber(name) && !strings.ContainsFunc(name, func(r rune) bool { return !inName(r) }) {
		return name
	}
	return quote(name, "`")
}

func quote(text, mark string) string {
	return mark + strings.ReplaceAll(strings.ReplaceAll(text, `\`, `\\`), mark, `\`+mark) + mark
}

func inName(r rune) bool {
	return r == '_' || r == '.' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

func startsNumber(text string) bool {
	text = strings.TrimPrefix(text, ".")
	return text != "" && '0' <= text[0] && text[0] <= '9'
}

// Compares reports whether n is a comparison, such as a < b.
func (n *Node) Compares() bool { return n.Kind == Binary && powers[n.Text] == powers["<"] }

// Unchained returns a < b < c as a < b & b < c, and any other node as it is.
func (n *Node) Unchained() *Node {
	if !n.Compares() || !n.Args[0].Compares() {
		return n
	}
	last := &Node{Kind: Binary, Text: n.Text, Args: []*Node{n.Args[0].Args[1], n.Args[1]}}
	return &Node{Kind: Binary, Text: "&", Args: []*Node{n.Args[0].Unchained(), last}}
}
