// Package syntax parses Stan programs, in today's syntax and in the forms that
// Stan has since removed, and locates errors in their source.
package syntax

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A File is the text of a program, or of a file that it includes.
type File struct {
	Name string
	Text string
}

// A Span is a range of bytes in a file. The zero Span is nowhere.
type Span struct {
	File       *File
	Start, End int32
}

// Where returns s, so that a node which embeds a Span is a [Node].
func (s Span) Where() Span { return s }

// To returns the span from the start of s to the end of t.
func (s Span) To(t Span) Span {
	if s.File == t.File && t.End > s.End {
		s.End = t.End
	}
	return s
}

func (s Span) text() string { return s.File.Text[s.Start:s.End] }

// before and after return the empty spans at the ends of s.
func (s Span) before() Span { return Span{s.File, s.Start, s.Start} }
func (s Span) after() Span  { return Span{s.File, s.End, s.End} }

// Text returns the source of the span on one line, shortened if it is long.
func (s Span) Text() string {
	if s.File == nil {
		return ""
	}
	const most = 100
	text := []rune(strings.Join(strings.Fields(s.text()), " "))
	if len(text) > most {
		return string(text[:most]) + "…"
	}
	return string(text)
}

// Line returns the number of the line where s starts, from 1.
func (s Span) Line() int {
	before := s.File.Text[:s.Start]
	return 1 + strings.Count(before, "\n") + strings.Count(before, "\r") - strings.Count(before, "\r\n")
}

// around returns the line where s starts, cut in two at that place.
func (s Span) around() (before, after string) {
	before, after = s.File.Text[:s.Start], s.File.Text[s.Start:]
	before = before[strings.LastIndexAny(before, "\r\n")+1:]
	if end := strings.IndexAny(after, "\r\n"); end >= 0 {
		after = after[:end]
	}
	return before, after
}

// String returns file:line:column. Columns count characters, from 1.
func (s Span) String() string {
	if s.File == nil {
		return "program"
	}
	before, _ := s.around()
	return fmt.Sprintf("%s:%d:%d", s.File.Name, s.Line(), utf8.RuneCountInString(before)+1)
}

// excerpt returns the line where s starts and, below it, a caret.
func (s Span) excerpt() string {
	const margin = 70 // characters kept on each side of the caret
	b, a := s.around()
	before, after := []rune(strings.TrimLeft(b, " \t")), []rune(strings.TrimRight(a, " \t"))
	if len(before) > margin {
		before = append([]rune{'…'}, before[len(before)-margin:]...)
	}
	if len(after) > margin {
		after = append(after[:margin], '…')
	}
	line := strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, string(before)+string(after))
	return "    " + line + "\n    " + strings.Repeat(" ", len(before)) + "^"
}

// An Error is a fault at one place in a program.
type Error struct {
	At      Span
	Message string
}

// Errorf returns an Error at a node.
func Errorf(at Node, format string, args ...any) *Error {
	return &Error{at.Where(), fmt.Sprintf(format, args...)}
}

// Error gives the position and the message, then the line with a caret.
func (e *Error) Error() string {
	if e.At.File == nil {
		return e.Message
	}
	return fmt.Sprintf("%s: %s\n%s", e.At, e.Message, e.At.excerpt())
}

// MaxErrors is the most errors that one run reports.
const MaxErrors = 10

// Errors is every fault found in one run, in the order found.
type Errors []*Error

func (es Errors) Error() string {
	lines := make([]string, len(es))
	for i, e := range es {
		lines[i] = e.Error()
	}
	if len(es) >= MaxErrors {
		lines = append(lines, fmt.Sprintf("stopped after %d errors", len(es)))
	}
	return strings.Join(lines, "\n")
}

// Unwrap returns the single errors.
func (es Errors) Unwrap() []error {
	all := make([]error, len(es))
	for i, e := range es {
		all[i] = e
	}
	return all
}

// OldForms records the first use of each removed form of the language.
type OldForms struct {
	first Span
	forms []string
}

// Add records a use of form, which is described with its replacement.
func (o *OldForms) Add(at Node, form string) {
	if len(o.forms) == 0 {
		o.first = at.Where()
	}
	for _, f := range o.forms {
		if f == form {
			return
		}
	}
	o.forms = append(o.forms, form)
}

// Note returns one sentence about all the forms, or "" when there are none.
func (o *OldForms) Note() string {
	if len(o.forms) == 0 {
		return ""
	}
	return fmt.Sprintf("%s:%d: the program uses old syntax, which runs here but not in current Stan: %s",
		o.first.File.Name, o.first.Line(), strings.Join(o.forms, "; "))
}
