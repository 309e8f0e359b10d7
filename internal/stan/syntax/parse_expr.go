package syntax

import (
	"math"
	"strconv"
	"strings"
)

// precedence ranks the left-associative operators; 0 marks any other token.
var precedence = [tokenCount]int{
	Or: 1, And: 2, Equal: 3, NotEqual: 3, Less: 4, LessEqual: 4, Greater: 4, GreaterEqual: 4,
	Plus: 5, Minus: 5, Times: 6, Divide: 6, Modulo: 6, EltTimes: 6, EltDivide: 6, LeftDivide: 7, IntDivide: 7,
}

func (p *parser) expression() Expr {
	p.enter()
	defer p.leave()
	start := p.peek()
	cond := p.binary(1)
	if !p.accept(question) {
		return cond
	}
	e := &Conditional{Cond: cond, Then: p.expression()}
	p.expect(colon)
	p.mark(orElse)
	e.Else = p.expression()
	e.Span = p.since(start)
	return e
}

// operator takes an operator that deepens the tree without nesting the parser.
func (p *parser) operator() lexeme {
	if p.operators++; p.operators > MaxOperators {
		p.abort(p.peek(), "this statement has more operators than the limit of %d; split it", MaxOperators)
	}
	return p.take()
}

// binary parses operators of at least the given precedence.
func (p *parser) binary(least int) Expr {
	start := p.peek()
	x := p.unary()
	for precedence[p.peek().kind] >= least {
		op := p.operator()
		y := p.binary(precedence[op.kind] + 1)
		x = &Binary{p.since(start), op.kind, op.Span, x, y}
	}
	return x
}

// unary parses prefix operators and powers, which bind tighter: -y ^ 2 is
// -(y ^ 2).
func (p *parser) unary() Expr {
	start := p.peek()
	if p.at(Not) || p.at(Minus) || p.at(Plus) {
		p.enter()
		defer p.leave()
		p.take()
		p.mark(prefix)
		x := p.unary()
		return &Unary{p.since(start), start.kind, x}
	}
	x := p.postfix()
	if p.at(Power) || p.at(EltPower) {
		p.enter()
		defer p.leave()
		op := p.take()
		y := p.unary()
		return &Binary{p.since(start), op.kind, op.Span, x, y}
	}
	return x
}

func (p *parser) postfix() Expr {
	start := p.peek()
	x := p.primary()
	for {
		switch p.peek().kind {
		case Transpose:
			p.operator()
			x = &Unary{p.since(start), Transpose, x}
		case LeftBracket:
			p.operator()
			indexes := p.indexes()
			x = &Indexed{p.since(start), x, indexes}
		case dotNumber:
			field := p.integer(p.operator())
			x = &Projection{p.since(start), x, field}
		default:
			return x
		}
	}
}

func (p *parser) indexes() []Index {
	var indexes []Index
	ends := func() bool { return p.at(comma) || p.at(rightBracket) }
	for more := true; more; more = p.accept(comma) {
		var ix Index
		if !ends() && !p.at(colon) {
			ix.From = p.expression()
		}
		if ix.Range = p.accept(colon) || ix.From == nil; ix.Range && !ends() {
			ix.To = p.expression()
		}
		indexes = append(indexes, ix)
	}
	if !p.accept(rightBracket) {
		p.unexpected(`"," or "]"`)
	}
	return indexes
}

func (p *parser) primary() Expr {
	l := p.peek()
	switch l.kind {
	case name:
		w := l.text()
		if p.ahead(1).kind == LeftParen && (w == "target" || !isReserved(w)) {
			return p.call()
		}
		if w == "target" {
			p.fail(l, "write target() for the log density so far")
		}
		if !isReserved(w) {
			return &Ident{p.take().Span, w}
		}
	case intNumber:
		if text := l.text(); len(text) > 1 && text[0] == '0' {
			p.report(l, "an integer may not start with 0")
		}
		return &IntLit{l.Span, p.integer(p.take())}
	case realNumber, dotNumber, imagNumber:
		digits := strings.ReplaceAll(strings.TrimSuffix(p.take().text(), "i"), "_", "")
		x, err := strconv.ParseFloat(digits, 64)
		if err != nil {
			p.report(l, "this number is too large for a real; write positive_infinity() for infinity")
		}
		return &RealLit{l.Span, x, l.kind == imagNumber}
	case LeftBracket:
		p.take()
		items := p.list(rightBracket)
		return &List{p.since(l), LeftBracket, items}
	case LeftBrace:
		if p.take(); p.at(rightBrace) {
			p.fail(l, "an array needs at least one element; rep_array(0, 0) is an empty one")
		}
		items := p.list(rightBrace)
		return &List{p.since(l), LeftBrace, items}
	case LeftParen:
		open := p.next
		p.take()
		first := p.expression()
		if !p.accept(comma) {
			p.expect(rightParen)
			p.groups = append(p.groups, group{open, p.next - 1, first})
			return first
		}
		items := append([]Expr{first}, p.list(rightParen)...)
		return &List{p.since(l), LeftParen, items}
	case quoted:
		p.fail(l, "a string may appear only in print, reject and fatal_error")
	}
	p.unexpected("an expression")
	return nil
}

// integer returns the value of an integer, or of a tuple's field.
func (p *parser) integer(l lexeme) int {
	n, err := strconv.Atoi(strings.ReplaceAll(strings.TrimPrefix(l.text(), "."), "_", ""))
	if err != nil || n > math.MaxInt32 {
		p.report(l, "an integer is at most %d; add .0 to make this a real", math.MaxInt32)
	}
	return n
}

// list parses expressions between commas, and the token that closes them.
func (p *parser) list(closing Token) []Expr {
	var items []Expr
	for !p.accept(closing) {
		if len(items) > 0 && !p.accept(comma) {
			p.unexpected(`"," or "` + closing.String() + `"`)
		}
		items = append(items, p.expression())
	}
	return items
}

func (p *parser) call() *Call {
	l := p.take()
	c := &Call{Name: &Ident{l.Span, l.text()}}
	p.expect(LeftParen)
	if !p.accept(rightParen) {
		c.Args = []Expr{p.expression()}
		switch {
		case p.accept(bar):
			c.Bar = true
		case p.accept(comma):
			if p.at(rightParen) {
				p.unexpected("an expression")
			}
		case !p.at(rightParen):
			p.unexpected(`"," or ")"`)
		}
		c.Args = append(c.Args, p.list(rightParen)...)
	}
	c.Span = p.since(l)
	return c
}
