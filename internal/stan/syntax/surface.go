package syntax

// A surface is what [Format] needs of a program's text, and its tree does not hold.
type surface struct {
	asides   []aside
	groups   []group
	bare     [][2]int // the first and last tokens of each body that has no braces
	renewals []edit   // from old syntax to today's
}

// An aside is a comment or an #include.
type aside struct {
	Span
	next int // the token after it
}

// A group is an expression in parentheses, with the places of those tokens.
type group struct {
	open, shut int
	inner      Expr
}

// An edit replaces some text.
type edit struct {
	at   Span
	with string
}

// A role tells apart the uses of a symbol that has several.
type role uint8

const (
	opensBlock role = iota + 1
	closesBlock
	opensBounds
	setsBound
	closesBounds
	prefix
	countsDimension // a comma of array[,]
	orElse          // the colon of a conditional
)

// mark gives a role to the last token taken.
func (p *parser) mark(r role) { p.tokens[p.next-1].role = r }

func (p *parser) setAside(s Span) { p.asides = append(p.asides, aside{s, len(p.tokens)}) }

func (p *parser) renew(at Span, with string) {
	if with != "" || at.End > at.Start {
		p.renewals = append(p.renewals, edit{at, with})
	}
}

// moveSizes removes the old sizes of an array, which were just parsed, and returns today's form of them.
func (p *parser) moveSizes(open lexeme) string {
	sizes := p.since(open)
	p.renew(sizes, " ")
	return "array" + sizes.text() + " "
}
