package syntax

import (
	"strings"
)

// Limits on a program's text, far above those of real programs.
const (
	MaxSource       = 4 << 20 // bytes, with all includes
	MaxNesting      = 1000    // brackets, statements and prefix operators
	MaxOperators    = 20_000  // in one statement
	MaxIncludeDepth = 32
	MaxIncludes     = 1000
)

// Parse parses a program. include may be nil, and then #include is an error.
// The error is an [Errors].
func Parse(f *File, include Includer) (*Program, error) {
	p, err := read(f, include)
	if err != nil {
		return nil, err
	}
	return p.program, nil
}

func read(f *File, include Includer) (p *parser, err error) {
	p = &parser{program: new(Program), include: include, freed: map[string]bool{}}
	defer func() {
		if r := recover(); r != nil && r != abortAll && r != abortStatement {
			panic(r)
		}
		if len(p.errors) > 0 {
			err = p.errors
		}
	}()
	p.scan(f, nil)
	if len(p.errors) > 0 {
		return p, p.errors
	}
	end := int32(len(strings.TrimRight(f.Text, " \t\r\n")))
	p.tokens = append(p.tokens, lexeme{Span: Span{f, end, end}, kind: eof})
	p.program.Source = p.source.String()
	p.blocks()
	return p, nil
}

type parser struct {
	program *Program
	errors  Errors

	include  Includer
	includes int
	size     int
	source   strings.Builder

	tokens    []lexeme
	next      int
	depth     int
	operators int             // in the current statement
	freed     map[string]bool // newer keywords that the program uses as variables

	surface
}

// An unwinding is the panic with which the parser leaves what it cannot parse.
type unwinding uint8

const (
	abortStatement unwinding = iota
	abortAll
)

// report records an error and goes on.
func (p *parser) report(at Node, format string, args ...any) {
	if n := len(p.errors); n == 0 || p.errors[n-1].At != at.Where() {
		p.errors = append(p.errors, Errorf(at, format, args...))
	}
	if len(p.errors) >= MaxErrors {
		panic(abortAll)
	}
}

// fail records an error and gives up the current statement.
func (p *parser) fail(at Node, format string, args ...any) {
	p.report(at, format, args...)
	panic(abortStatement)
}

// abort records an error and gives up the program.
func (p *parser) abort(at Node, format string, args ...any) {
	p.report(at, format, args...)
	panic(abortAll)
}

func (p *parser) unexpected(want string) {
	p.fail(p.peek(), "expected %s, found %s", want, p.peek().describe())
}

func (p *parser) peek() lexeme       { return p.tokens[p.next] }
func (p *parser) ahead(n int) lexeme { return p.tokens[min(p.next+n, len(p.tokens)-1)] }
func (p *parser) at(t Token) bool    { return p.peek().kind == t }

// word returns the next token's text if it is a name, and otherwise "".
func (p *parser) word() string {
	if !p.at(name) {
		return ""
	}
	return p.peek().text()
}

func (p *parser) take() lexeme {
	l := p.peek()
	if l.kind != eof {
		p.next++
	}
	return l
}

func (p *parser) accept(t Token) bool {
	if !p.at(t) {
		return false
	}
	p.next++
	return true
}

func (p *parser) acceptWord(w string) bool { return p.word() == w && p.accept(name) }

func (p *parser) expect(t Token) {
	if !p.accept(t) {
		p.unexpected(`"` + t.String() + `"`)
	}
}

// since returns the span from start to the last token taken.
func (p *parser) since(start Node) Span { return start.Where().To(p.tokens[p.next-1].Span) }

// endStatement takes a semicolon. One that is missing at the end of a line is
// reported there, and parsing goes on as if it were present.
func (p *parser) endStatement() {
	if p.accept(semicolon) {
		return
	}
	if last := p.tokens[p.next-1]; p.at(rightBrace) || p.at(eof) || p.endsLine(p.next-1) {
		p.report(Span{last.File, last.End, last.End}, `expected ";" at the end of the statement`)
		return
	}
	p.unexpected(`";"`)
}

// endsLine reports whether token i is the last on its line.
func (p *parser) endsLine(i int) bool {
	l, next := p.tokens[i], p.tokens[i+1]
	return l.File != next.File || l.End > next.Start || strings.ContainsAny(l.File.Text[l.End:next.Start], "\r\n")
}

// enter counts a level of nesting, which leave undoes.
func (p *parser) enter() {
	if p.depth++; p.depth > MaxNesting {
		p.abort(p.peek(), "the program is nested deeper than the limit of %d levels", MaxNesting)
	}
}

func (p *parser) leave() { p.depth-- }

func (p *parser) blocks() {
	earliest := FunctionsBlock
	for !p.at(eof) {
		start := p.peek()
		kind := p.blockName()
		if kind+1 == earliest {
			p.report(start, "a program has only one %s block; merge the two", kind)
		} else if kind < earliest {
			p.report(start, "the %s block must come before the %s block", kind, earliest-1)
		}
		earliest = max(earliest, kind+1)
		p.braces(func() {
			if kind == FunctionsBlock {
				p.program.Functions = append(p.program.Functions, p.function())
			} else if !p.accept(semicolon) {
				p.program.Blocks[kind] = append(p.program.Blocks[kind], p.statement())
			}
		})
	}
}

// peekBlock returns the block whose name starts at the next token, and the
// number of words in that name, or 0.
func (p *parser) peekBlock() (BlockKind, int) {
	for kind, full := range blockNames {
		first, second, two := strings.Cut(full, " ")
		switch {
		case p.word() != first:
		case !two:
			return BlockKind(kind), 1
		case p.ahead(1).text() == second:
			return BlockKind(kind), 2
		}
	}
	return 0, 0
}

func (p *parser) blockName() BlockKind {
	kind, words := p.peekBlock()
	if words == 0 {
		p.unexpected("a block (" + strings.Join(blockNames[:], ", ") + ")")
	}
	p.next += words
	return kind
}

// braces parses { item… }, and resumes after an item that fails.
func (p *parser) braces(item func()) {
	open := p.peek()
	p.expect(LeftBrace)
	for p.mark(opensBlock); !p.accept(rightBrace); {
		if _, words := p.peekBlock(); p.at(eof) || words > 0 && p.ahead(words).kind == LeftBrace {
			p.abort(open, `this "{" has no closing "}" before %s`, p.peek().describe())
		}
		p.recovering(item)
	}
	p.mark(closesBlock)
}

func (p *parser) recovering(item func()) {
	start, depth := p.next, p.depth
	defer func() {
		switch r := recover(); r {
		case nil:
		case abortStatement:
			p.depth = depth
			p.skipStatement(start)
		default:
			panic(r)
		}
	}()
	item()
}

// skipStatement moves past the statement that begins at token start.
func (p *parser) skipStatement(start int) {
	failed := p.next
	open := 0
	for p.next = start; !p.at(eof); p.next++ {
		switch p.peek().kind {
		case LeftBrace:
			open++
		case rightBrace:
			if open == 0 {
				return
			}
			// A statement ends with its braces; an array literal is followed
			// by more of its expression.
			after := p.ahead(1)
			if open--; open == 0 && p.next >= failed && after.kind == name && after.text() != "else" {
				p.next++
				return
			}
		case semicolon:
			if open == 0 && p.next >= failed && p.ahead(1).text() != "else" {
				p.next++
				return
			}
		}
	}
	panic(abortAll)
}

func (p *parser) function() *Function {
	f := new(Function)
	if !p.acceptWord("void") {
		f.Result = p.unsizedType()
	}
	f.Name = p.newName()
	p.expect(LeftParen)
	for !p.accept(rightParen) {
		if len(f.Params) > 0 && !p.accept(comma) {
			p.unexpected(`"," or ")"`)
		}
		dataOnly := p.acceptWord("data")
		t := p.unsizedType()
		f.Params = append(f.Params, Param{p.newName(), t, dataOnly})
	}
	if !p.accept(semicolon) {
		f.Body = p.body()
	}
	return f
}
