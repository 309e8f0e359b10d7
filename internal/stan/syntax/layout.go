package syntax

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"
)

// A piece is a token or an aside, on its way into a line.
type piece struct {
	text  string
	space bool // before it
	// A line may be broken before a piece whose joint is above 0, and sooner the lower that is.
	joint int
	fresh bool // it must start a line
	nests int  // 1 if it opens a bracket, and -1 if it closes one
}

// A page is a program being laid out, in the style of Stan's own formatter.
type page struct {
	strings.Builder
	width  int
	line   []piece // a statement, or the head of a block
	indent int     // of that line, in levels
	ended  bool    // only a comment may still join it
	last   Span    // of the last piece
}

// breaks counts the line ends between two spans of a file.
func breaks(a, b Span) int {
	if a.File != b.File || a.End > b.Start {
		return 1
	}
	gap := a.File.Text[a.End:b.Start]
	return max(strings.Count(gap, "\n"), strings.Count(gap, "\r"))
}

// layOut prints the tokens and asides of the main file. Those of an included file only move the indentation.
func (p *parser) layOut(main *File, s Style) string {
	enters, leaves := map[int]bool{}, map[int]int{}
	for _, body := range p.bare {
		enters[body[0]] = true
		leaves[body[1]]++
	}
	g := &page{width: cmp.Or(s.Width, 78)}
	asides, indent, depth := p.asides, 0, 0
	var before lexeme
	for i, l := range p.tokens {
		if enters[i] {
			indent, g.ended = indent+1, true
		}
		for ; len(asides) > 0 && asides[0].next == i; asides = asides[1:] {
			if a := asides[0]; a.File == main && (!s.StripComments || isInclude(a.text())) {
				g.addAside(a.Span, indent)
			} else if a.File == main && breaks(g.last, a.Span) < 2 {
				g.last = a.Span
			}
		}
		nests := l.nests()
		if l.role == closesBlock {
			indent, g.ended, g.last = indent-1, true, Span{}
		}
		if l.text() == "else" && before.role == closesBlock && g.last == before.Span && g.indent == indent {
			g.ended = false
		}
		if l.File == main && l.kind != eof {
			next := piece{text: l.text(), space: spaced(before, l), nests: nests}
			if j := joint(before, l); j > 0 {
				next.joint = depth*(assigned+1) + j
			}
			g.add(next, l.Span, indent)
		}
		if depth += nests; l.role == opensBlock {
			indent++
		}
		g.ended = g.ended || l.kind == semicolon || l.role == opensBlock || l.role == closesBlock
		indent, before = indent-leaves[i], l
	}
	g.flush()
	return g.String()
}

func (l lexeme) nests() int {
	switch {
	case l.role == opensBlock || l.role == closesBlock:
		return 0
	case l.role == opensBounds || l.kind == LeftParen || l.kind == LeftBracket || l.kind == LeftBrace:
		return 1
	case l.role == closesBounds || l.kind == rightParen || l.kind == rightBracket || l.kind == rightBrace:
		return -1
	}
	return 0
}

// spaced reports whether a space stands between two tokens of a line.
func spaced(a, b lexeme) bool {
	operand := a.nests() < 0 || a.kind == Transpose || name <= a.kind && a.kind <= imagNumber
	if a.kind == name && slices.Contains([]string{"if", "else", "for", "in", "while", "return"}, a.text()) {
		operand = false
	}
	switch {
	case a.role == countsDimension:
		return false
	case b.kind == colon || a.kind == colon || a.kind == comma || a.kind == bar:
		return true
	case a.nests() > 0 || a.role == prefix || a.role == setsBound:
		return false
	case b.nests() < 0 || b.role == opensBounds || b.role == setsBound || b.kind == comma || b.kind == semicolon || b.kind == Transpose:
		return false
	case b.kind == LeftParen || b.kind == LeftBracket || b.kind == dotNumber:
		return !operand
	}
	return true
}

// assigned is the joint before an assigned value, which is the last resort.
const assigned = 10

// joint ranks the place between two tokens for a break, within its brackets.
func joint(a, b lexeme) int {
	_, assigns := assignments[a.kind]
	switch {
	case b.nests() < 0 || a.role == countsDimension:
		return 0
	case a.kind == comma || a.kind == bar || a.kind == LeftParen:
		return 1
	case b.kind == question || b.role == orElse:
		return 2
	case precedence[b.kind] > 0 && b.role == 0:
		return 2 + precedence[b.kind]
	case assigns && a.role == 0 || a.kind == tilde:
		return assigned
	}
	return 0
}

// add appends a piece to the line, or starts the next with it. One empty line of the source is kept.
func (g *page) add(next piece, at Span, indent int) {
	if g.ended || len(g.line) == 0 {
		opened := len(g.line) == 0 || g.line[len(g.line)-1].text == "{"
		if g.flush(); !opened && breaks(g.last, at) > 1 {
			g.WriteByte('\n')
		}
		g.indent = indent
	} else if last := g.line[len(g.line)-1].text; strings.HasPrefix(last, "//") || isInclude(last) {
		next.fresh = true
	} else if strings.HasPrefix(last, "/*") {
		next.space = next.space || next.nests >= 0 && next.text != "," && next.text != ";"
	}
	g.line, g.last, g.ended = append(g.line, next), at, false
}

// addAside keeps a comment on the line that it ended, or else on one of its own.
func (g *page) addAside(at Span, indent int) {
	text := strings.TrimRight(strings.ReplaceAll(at.text(), "\r\n", "\n"), " \t")
	if strings.Contains(text, "\n") { // its other lines move with the first
		before, _ := at.around()
		lines := strings.Split(text, "\n")
		for i, line := range lines {
			lines[i] = line[min(len(line)-len(strings.TrimLeft(line, " \t")), utf8.RuneCountInString(before)):]
		}
		text = strings.Join(lines, "\n")
	}
	alone, between := isInclude(text) || breaks(g.last, at) > 0, g.ended || len(g.line) == 0
	g.ended = between && alone
	g.add(piece{text: text, space: true, fresh: alone && !between}, at, indent)
	g.ended = between
}

// flush writes the line. It breaks at a joint if all up to the next as low would not fit.
func (g *page) flush() {
	if len(g.line) == 0 {
		return
	}
	const step, hang = 2, 4
	column := step * g.indent
	margins := []int{column + hang}
	g.WriteString(strings.Repeat(" ", column))
	for i, p := range g.line {
		margin := margins[len(margins)-1]
		switch {
		case i == 0:
		case p.fresh || p.joint > 0 && (column > margin || column == margin && p.space) && g.overruns(i, column):
			g.WriteString("\n" + strings.Repeat(" ", margin))
			column = margin
		case p.space:
			g.WriteByte(' ')
			column++
		}
		if p.joint == assigned && column <= g.width/2 {
			margins[0] = column
		}
		for j, line := range strings.Split(p.text, "\n") {
			if j > 0 {
				g.WriteByte('\n')
			}
			if j > 0 && line != "" {
				g.WriteString(strings.Repeat(" ", column))
			}
			g.WriteString(line)
		}
		column += utf8.RuneCountInString(p.text)
		switch {
		case p.nests > 0 && column <= g.width/2:
			margins = append(margins, column)
		case p.nests > 0:
			margins = append(margins, min(margin+step, max(margins[0], g.width/2+step)))
		case p.nests < 0 && len(margins) > 1:
			margins = margins[:len(margins)-1]
		}
	}
	g.WriteByte('\n')
	g.line = g.line[:0]
}

func (g *page) overruns(from, column int) bool {
	joint := g.line[from].joint
	for i, p := range g.line[from:] {
		if i > 0 && (p.fresh || strings.HasPrefix(p.text, "//") || p.joint > 0 && (p.joint <= joint || joint == assigned)) {
			return false
		}
		if column += utf8.RuneCountInString(p.text); p.space {
			column++
		}
		if column > g.width {
			return true
		}
	}
	return false
}
