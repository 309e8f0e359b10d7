package syntax

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// A Style says how to format. The zero value changes only space and old syntax.
type Style struct {
	Width         int  // of a line, where it can be broken; 0 means 78
	Braces        bool // put them round every body
	Parentheses   bool // drop needless ones
	Includes      bool // replace each by its file
	StripComments bool
}

// Format returns a program laid out anew, in today's syntax and with its comments.
// It may replace the only copy, so it is first parsed again, and must give the same tree.
func Format(f *File, include Includer, s Style) (string, error) {
	p, err := read(f, include)
	if err != nil {
		return "", err
	}
	want := shape(p.program)
	// Each step works on the parse of the one before, so that no two edits overlap.
	for _, step := range []struct {
		wanted  bool
		rewrite func() string
	}{
		{s.Includes, func() string { return p.program.Source }},
		{true, func() string { return edited(f, p.renewals) }},
		{s.Braces, func() string { return edited(f, p.addedBraces()) }},
		{s.Parentheses, func() string { return edited(f, p.idleParentheses()) }},
		{true, func() string { return p.layOut(f, s) }},
	} {
		if !step.wanted {
			continue
		}
		f = &File{f.Name, step.rewrite()}
		if p, err = read(f, include); err != nil || shape(p.program) != want {
			return "", errors.New(f.Name + " cannot be formatted so without changing its meaning; if a statement runs across an #include, move it into one file")
		}
	}
	return f.Text, nil
}

// edited returns a file's text after those of the edits that are to it.
func edited(f *File, edits []edit) string {
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Compare(a.at.Start, b.at.Start) })
	var text strings.Builder
	var done int32
	for _, e := range edits {
		if e.at.File == f && e.at.Start >= done {
			text.WriteString(f.Text[done:e.at.Start] + e.with)
			done = e.at.End
		}
	}
	return text.String() + f.Text[done:]
}

func (p *parser) addedBraces() (edits []edit) {
	for _, body := range p.bare {
		head, last := p.tokens[body[0]-1], p.tokens[body[1]]
		if head.File != last.File {
			continue
		}
		// The comments that end the last line stay on it.
		end := last.Span
		for i, _ := slices.BinarySearchFunc(p.asides, body[1]+1, func(a aside, next int) int { return a.next - next }); i < len(p.asides); i++ {
			if a := p.asides[i]; a.next != body[1]+1 || breaks(end, a.Span) > 0 || isInclude(a.text()) {
				break
			}
			end = p.asides[i].Span
		}
		edits = append(edits, edit{head.after(), " {"}, edit{end.after(), "\n}"})
	}
	return edits
}

// binds reports whether an expression beside the token is an operand of it.
func (l lexeme) binds() bool {
	return precedence[l.kind] > 0 || l.role == prefix || l.role == setsBound ||
		slices.Contains([]Token{Power, EltPower, Transpose, question, colon}, l.kind)
}

// idleParentheses drops them, except round an operation that is an operand. There they help the reader, if no more.
func (p *parser) idleParentheses() (edits []edit) {
	for _, g := range p.groups {
		open, shut, next := p.tokens[g.open], p.tokens[g.shut], p.tokens[g.shut+1]
		switch g.inner.(type) {
		case *Unary, *Binary, *Conditional:
			if p.tokens[g.open-1].binds() || next.binds() || next.kind == LeftBracket || next.kind == dotNumber {
				continue
			}
		}
		if open.File == shut.File {
			edits = append(edits, edit{open.Span, " "}, edit{shut.Span, " "})
		}
	}
	return edits
}

// shape spells out a program's tree. It leaves out places, the braces round a
// body of one statement, and which variables share a declaration.
func shape(p *Program) string {
	var text strings.Builder
	var walk func(v reflect.Value)
	walk = func(v reflect.Value) {
		switch v.Kind() {
		case reflect.Pointer, reflect.Interface:
			if v.IsNil() {
				text.WriteString("nil ")
			} else if d, ok := v.Interface().(*Decl); ok {
				for _, declared := range d.Vars {
					walk(reflect.ValueOf(declared))
				}
			} else {
				walk(v.Elem())
			}
		case reflect.Struct:
			if v.Type() != reflect.TypeFor[Span]() {
				text.WriteString(v.Type().Name() + "(")
				for i := range v.NumField() {
					if b, ok := v.Field(i).Interface().(*Block); ok && b.Profile == nil && len(b.Stmts) == 1 {
						walk(reflect.ValueOf(b.Stmts[0]))
					} else {
						walk(v.Field(i))
					}
				}
				text.WriteString(")")
			}
		case reflect.Slice, reflect.Array:
			text.WriteString("[")
			for i := range v.Len() {
				walk(v.Index(i))
			}
			text.WriteString("]")
		default:
			fmt.Fprintf(&text, "%#v ", v)
		}
	}
	walk(reflect.ValueOf(p.Functions))
	walk(reflect.ValueOf(p.Blocks))
	return text.String()
}
