package syntax

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// A Token is a kind of lexical token.
type Token uint8

// The tokens. Keywords are names: the parser tells them by their place, since
// old programs use the newer keywords for variables.
const (
	eof Token = iota
	name
	intNumber
	realNumber
	dotNumber // .5: a real, or a field of a tuple
	imagNumber
	quoted

	// Symbols run from the longest to the shortest, the order in which the
	// scanner tries them.
	eltTimesAssign
	eltDivideAssign
	IntDivide
	plusAssign
	minusAssign
	timesAssign
	divideAssign
	EltTimes
	EltDivide
	EltPower
	Or
	And
	Equal
	NotEqual
	LessEqual
	GreaterEqual
	Less
	Greater
	Plus
	Minus
	Times
	Divide
	Modulo
	LeftDivide
	Power
	Not
	Transpose
	Equals
	LeftParen
	LeftBracket
	LeftBrace
	rightParen
	rightBracket
	rightBrace
	comma
	semicolon
	colon
	question
	bar
	tilde
	tokenCount
)

var spellings = [tokenCount]string{
	eltTimesAssign: ".*=", eltDivideAssign: "./=", IntDivide: "%/%",
	plusAssign: "+=", minusAssign: "-=", timesAssign: "*=", divideAssign: "/=",
	EltTimes: ".*", EltDivide: "./", EltPower: ".^", Or: "||", And: "&&",
	Equal: "==", NotEqual: "!=", LessEqual: "<=", GreaterEqual: ">=", Less: "<", Greater: ">",
	Plus: "+", Minus: "-", Times: "*", Divide: "/", Modulo: "%", LeftDivide: `\`, Power: "^",
	Not: "!", Transpose: "'", Equals: "=",
	LeftParen: "(", LeftBracket: "[", LeftBrace: "{", rightParen: ")", rightBracket: "]", rightBrace: "}",
	comma: ",", semicolon: ";", colon: ":", question: "?", bar: "|", tilde: "~",
}

// String returns the spelling of a symbol.
func (t Token) String() string { return spellings[t] }

type lexeme struct {
	Span
	kind Token
	role role
}

func (l lexeme) describe() string {
	if l.kind == eof {
		return "the end of the file"
	}
	return fmt.Sprintf("%q", l.Text())
}

// An Includer returns the file that an #include in another file names.
type Includer func(from *File, name string) (*File, error)

// scan appends the tokens of a file, with those of the files that it includes.
// chain names the files that led to it.
func (p *parser) scan(f *File, chain []string) {
	src := f.Text
	if p.size += len(src); p.size > MaxSource {
		p.abort(Span{File: f}, "the program is larger than the limit of %d MB; keep data in a data file", MaxSource>>20)
	}
	copied := 0 // how much of src is in p.source
	for i := 0; i < len(src); {
		rest := src[i:]
		span := func(n int) Span { return Span{f, int32(i), int32(i + n)} }
		kind, n := eof, 1 // eof stands for no token
		switch c := rest[0]; {
		case c == ' ' || '\t' <= c && c <= '\r':
		case isLetter(c):
			kind = name
			for n < len(rest) && (isLetter(rest[n]) || isDigit(rest[n]) || rest[n] == '_') {
				n++
			}
		case isDigit(c) || c == '.' && len(rest) > 1 && isDigit(rest[1]):
			kind, n = scanNumber(rest)
		case c == '"':
			kind = quoted
			if n = strings.IndexByte(rest[1:], '"') + 2; n == 1 || strings.ContainsAny(rest[:n], "\r\n") {
				p.abort(span(1), `this string has no closing " on its line`)
			}
		case strings.HasPrefix(rest, "//"):
			n = lineLength(rest)
			p.setAside(span(n))
		case strings.HasPrefix(rest, "/*"):
			if n = strings.Index(rest[2:], "*/") + 4; n == 3 {
				p.abort(span(2), "this comment has no closing */")
			}
			p.setAside(span(n))
		case isInclude(rest):
			var path string
			path, n = includedName(rest)
			p.source.WriteString(src[copied:i])
			copied = i + n
			p.setAside(span(n))
			p.scanIncluded(span(n), path, append(chain, f.Name))
			p.source.WriteByte('\n')
		case c == '#':
			n = lineLength(rest)
			p.program.Old.Add(span(1), "# comments (now //)")
			p.renew(span(1), "//")
		default:
			if kind = scanSymbol(rest); kind != eof {
				n = len(spellings[kind])
				break
			}
			var r rune
			if r, n = utf8.DecodeRuneInString(rest); r == utf8.RuneError || r == 0 {
				p.abort(span(n), "this is not text in UTF-8; a Stan program is a plain text file")
			}
			p.report(span(n), "the character %q (%U) may appear only in a comment or a string", r, r)
		}
		if kind != eof {
			p.tokens = append(p.tokens, lexeme{Span: span(n), kind: kind})
		}
		i += n
	}
	p.source.WriteString(src[copied:])
}

func (p *parser) scanIncluded(at Span, path string, chain []string) {
	switch {
	case path == "":
		p.abort(at, "#include needs the name of a file")
	case p.include == nil:
		p.abort(at, "cannot include %q: the program was given as text, with no folder to look in", path)
	case len(chain) > MaxIncludeDepth:
		p.abort(at, "includes are nested deeper than the limit of %d", MaxIncludeDepth)
	}
	if p.includes++; p.includes > MaxIncludes {
		p.abort(at, "the program has more includes than the limit of %d", MaxIncludes)
	}
	f, err := p.include(at.File, path)
	if err != nil {
		p.abort(at, "cannot include %q: %v", path, err)
	}
	if slices.Contains(chain, f.Name) {
		p.abort(at, "%s includes itself: %s", f.Name, strings.Join(append(chain, f.Name), " → "))
	}
	p.scan(f, chain)
}

func isInclude(s string) bool {
	rest, ok := strings.CutPrefix(s, "#include")
	return ok && (rest == "" || !isLetter(rest[0]))
}

// includedName reads #include NAME, "NAME" or <NAME>, and returns its length.
func includedName(s string) (path string, n int) {
	line := s[:lineLength(s)]
	rest := strings.TrimLeft(line[len("#include"):], " \t")
	start := len(line) - len(rest)
	if rest != "" && (rest[0] == '"' || rest[0] == '<') {
		end := strings.IndexAny(rest[1:], `">`)
		if end < 0 {
			return "", len(line)
		}
		return rest[1 : 1+end], start + end + 2
	}
	if end := strings.IndexAny(rest, " \t"); end >= 0 {
		rest = rest[:end]
	}
	return rest, start + len(rest)
}

func scanSymbol(s string) Token {
	for t := eltTimesAssign; t < tokenCount; t++ {
		if spellings[t][0] == s[0] && strings.HasPrefix(s, spellings[t]) {
			return t
		}
	}
	return eof
}

func scanNumber(s string) (Token, int) {
	at := func(i int) byte {
		if i < len(s) {
			return s[i]
		}
		return 0
	}
	digits := func(i int) int {
		for start := i; isDigit(at(i)) || i > start && at(i) == '_' && isDigit(at(i+1)); {
			i++
		}
		return i
	}
	kind, n := intNumber, digits(0)
	if at(n) == '.' {
		if kind = realNumber; n == 0 {
			kind = dotNumber
		}
		n = digits(n + 1)
	}
	if at(n) == 'e' || at(n) == 'E' {
		i := n + 1
		if at(i) == '+' || at(i) == '-' {
			i++
		}
		if isDigit(at(i)) {
			kind, n = realNumber, digits(i)
		}
	}
	if at(n) == 'i' {
		return imagNumber, n + 1
	}
	return kind, n
}

func lineLength(s string) int {
	if n := strings.IndexAny(s, "\r\n"); n >= 0 {
		return n
	}
	return len(s)
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
