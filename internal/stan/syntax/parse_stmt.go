package syntax

var messageKinds = map[string]MessageKind{"print": Print, "reject": Reject, "fatal_error": FatalError}

// assignments maps each assignment to the operator that it applies.
var assignments = map[Token]Token{
	Equals: Equals, plusAssign: Plus, minusAssign: Minus, timesAssign: Times, divideAssign: Divide,
	eltTimesAssign: EltTimes, eltDivideAssign: EltDivide,
}

func (p *parser) statement() Stmt {
	p.enter()
	defer p.leave()
	p.operators = 0
	start, w := p.peek(), p.word()
	switch {
	case p.accept(semicolon):
		return &Block{Span: start.Span}
	case p.at(LeftBrace) && !p.atArrayLiteral():
		return p.block()
	case p.atDeclaration():
		return p.declaration()
	case p.acceptWord("if"):
		s := &If{Cond: p.condition()}
		s.Span = p.since(start)
		s.Then = p.body()
		if p.acceptWord("else") {
			s.Else = p.body()
		}
		return s
	case p.acceptWord("while"):
		s := &While{Cond: p.condition()}
		s.Span = p.since(start)
		s.Body = p.body()
		return s
	case p.acceptWord("for"):
		return p.forLoop(start)
	case w == "profile" && p.ahead(1).kind == LeftParen && p.ahead(2).kind == quoted:
		p.next += 2
		name := p.stringLit()
		p.expect(rightParen)
		b := p.block()
		b.Profile = name
		return b
	}
	s := p.simpleStatement()
	p.endStatement()
	return s
}

// atArrayLiteral reports whether the brace that starts a statement opens an
// array, as in {4, 0, 2} ~ poisson(r). A block that holds anything holds a
// semicolon or an empty pair of braces, and an array holds neither.
func (p *parser) atArrayLiteral() bool {
	open := 0
	for i := p.next; i-p.next < 2*MaxOperators; i++ {
		switch p.tokens[i].kind {
		case semicolon, eof:
			return false
		case LeftBrace:
			if open++; p.tokens[i+1].kind == rightBrace || open > MaxNesting {
				return false
			}
		case rightBrace:
			if open--; open == 0 {
				after := p.tokens[i+1].kind
				return after == tilde || after == LeftBracket
			}
		}
	}
	return false
}

// body parses what a function, a branch or a loop runs.
func (p *parser) body() Stmt {
	first, elseIf := p.next, p.tokens[p.next-1].text() == "else" && p.word() == "if"
	s := p.statement()
	if p.tokens[first].role != opensBlock && !elseIf {
		p.bare = append(p.bare, [2]int{first, p.next - 1})
	}
	return s
}

func (p *parser) block() *Block {
	b := &Block{Span: p.peek().Span}
	p.braces(func() { b.Stmts = append(b.Stmts, p.statement()) })
	return b
}

func (p *parser) condition() Expr {
	p.expect(LeftParen)
	e := p.expression()
	if p.at(Equals) {
		p.fail(p.peek(), `"=" assigns; compare with "=="`)
	}
	p.expect(rightParen)
	return e
}

func (p *parser) forLoop(start lexeme) Stmt {
	p.expect(LeftParen)
	s := &For{Var: p.newName()}
	if !p.acceptWord("in") {
		p.unexpected(`"in", as in for (n in 1:N)`)
	}
	s.From = p.expression()
	if p.accept(colon) {
		s.To = p.expression()
	}
	p.expect(rightParen)
	s.Span = p.since(start)
	s.Body = p.body()
	return s
}

// simpleStatement parses a statement that ends in a semicolon, up to it.
func (p *parser) simpleStatement() Stmt {
	start, w, second := p.peek(), p.word(), p.ahead(1)
	if kind, ok := messageKinds[w]; ok && second.kind == LeftParen {
		p.next += 2
		items := p.printables()
		return &Message{p.since(start), kind, items}
	}
	switch {
	case w == "break" || w == "continue":
		return &Jump{p.take().Span, w == "break"}
	case p.acceptWord("return"):
		if p.at(semicolon) {
			return &Return{Span: start.Span}
		}
		value := p.expression()
		return &Return{p.since(start), value}
	case (w == "target" || w == "jacobian") && second.kind == plusAssign:
		p.next += 2
		value := p.expression()
		return &Increment{p.since(start), w == "jacobian", value}
	case w == "target" && second.kind != LeftParen:
		p.fail(second, `the log density can only be added to, with "target +="`)
	case w == "increment_log_prob" && second.kind == LeftParen:
		p.renew(start.Span, "target += ")
		p.program.Old.Add(p.take(), "increment_log_prob(x) (now target += x)")
		value := p.condition()
		p.renew(second.Span, "")
		p.renew(p.tokens[p.next-1].Span, "")
		return &Increment{p.since(start), false, value}
	case w == "else":
		p.fail(start, `this "else" follows no "if"`)
	case w != "" && second.kind == name && !isReserved(w) && !p.endsLine(p.next):
		p.fail(start, "%q is not a type, such as real, int or vector[N]", w)
	}

	// What starts like a variable may be assigned to; if it is not, it is read
	// again as the start of an expression.
	if first := p.next; p.at(name) || p.at(LeftParen) {
		target := p.postfix()
		op, assigns := assignments[p.peek().kind]
		if assigns {
			p.take()
		} else if p.acceptArrow() {
			op, assigns = Equals, true
		}
		if assigns {
			value := p.expression()
			return &Assign{p.since(start), op, target, value}
		}
		p.next, p.operators = first, 0
	}
	left := p.expression()
	if p.accept(tilde) {
		return p.distribution(left)
	}
	call, ok := left.(*Call)
	if !ok {
		p.unexpected(`"=" or "~"`)
	}
	return &CallStmt{call.Span, call}
}

// acceptArrow takes the old assignment <-. It is two tokens, since in an
// expression x<-1 compares.
func (p *parser) acceptArrow() bool {
	if minus := p.ahead(1); !p.at(Less) || minus.kind != Minus || minus.Start != p.peek().End {
		return false
	}
	for _, l := range p.tokens[p.next:] {
		if l.kind == tilde {
			return false
		}
		if l.kind == semicolon {
			break
		}
	}
	p.program.Old.Add(p.peek(), "<- (now =)")
	p.renew(p.peek().To(p.ahead(1).Span), "=")
	p.next += 2
	return true
}

func (p *parser) distribution(variate Expr) Stmt {
	if !p.at(name) || p.ahead(1).kind != LeftParen {
		p.unexpected("a distribution, such as normal(0, 1)")
	}
	s := &Tilde{Variate: variate, Dist: p.call()}
	if s.Dist.Bar {
		p.report(s.Dist, `after "~", separate the arguments with commas, not "|"`)
	}
	if p.word() == "T" && p.ahead(1).kind == LeftBracket {
		p.next += 2
		if !p.at(comma) {
			s.Lower = p.expression()
		}
		p.expect(comma)
		if !p.at(rightBracket) {
			s.Upper = p.expression()
		}
		p.expect(rightBracket)
	}
	s.Span = p.since(variate)
	return s
}

func (p *parser) stringLit() *StringLit {
	l := p.take()
	return &StringLit{l.Span, l.File.Text[l.Start+1 : l.End-1]}
}

func (p *parser) printables() []Expr {
	var items []Expr
	for more := true; more; more = p.accept(comma) {
		if p.at(quoted) {
			items = append(items, p.stringLit())
		} else {
			items = append(items, p.expression())
		}
	}
	p.expect(rightParen)
	return items
}
