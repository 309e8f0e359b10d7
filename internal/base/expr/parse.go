package expr

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Limits on the text that Parse takes.
const (
	MaxLength = 200_000 // bytes
	MaxKernel = 1 << 20 // bytes of a kernel, which may list a length for each column
	MaxDepth  = 100     // of parentheses, calls and signs
)

// A Dialect says what else than R's syntax is accepted.
type Dialect uint8

// The dialects.
const (
	Plain   Dialect = iota
	Indexed         // a name runs on through brackets, as in b[tension=high]
	Kernel          // [1, 2] is a List, and a leading ~ binds as tightly as a sign
)

// R's binding powers.
var powers = map[string]int{
	"~": 1, "|": 2, "||": 2, "&": 3, "&&": 3,
	"==": 5, "!=": 5, "<=": 5, ">=": 5, "<": 5, ">": 5,
	"+": 6, "-": 6, "*": 7, "/": 7, "%in%": 8, "%%": 8, ":": 9, "^": 11, "**": 11,
}

var prefixPowers = map[byte]int{'~': 1, '!': 4, '+': 10, '-': 10}

var (
	numberPattern = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?`)
	keyPattern    = regexp.MustCompile(`^([\w.]+)\s*=(?:[^=]|$)`)
	closers       = map[rune]rune{'`': '`', '"': '"', '\'': '\'', '“': '”', '‘': '’'}
)

// Parse reads expressions that are separated by semicolons. There is at least
// one, and in the Plain dialect the others may have a Key. The error names a position and shows the text there.
func Parse(text string, d Dialect) ([]*Node, error) {
	limit := MaxLength
	if d == Kernel {
		limit = MaxKernel
	}
	if len(text) > limit {
		return nil, fmt.Errorf("it is %d bytes long and the limit is %d", len(text), limit)
	}
	if !utf8.ValidString(text) {
		return nil, fmt.Errorf("it is not UTF-8 text")
	}
	p := &parser{text: text, dialect: d}
	var all []*Node
	for {
		key := ""
		if len(all) > 0 && d == Plain {
			key = p.key()
		}
		n, err := p.binary(0)
		if err != nil {
			return nil, err
		}
		n.Key, all = key, append(all, n)
		more := p.take(";")
		switch rest := p.rest(); {
		case rest == "":
			return all, nil
		case !more:
			return nil, p.unexpected()
		}
	}
}

type parser struct {
	text    string
	at      int
	depth   int
	dialect Dialect
}

// rest skips white space and returns the text not yet read.
func (p *parser) rest() string {
	rest := strings.TrimLeftFunc(p.text[p.at:], unicode.IsSpace)
	p.at = len(p.text) - len(rest)
	return rest
}

func (p *parser) take(token string) bool {
	ok := strings.HasPrefix(p.rest(), token)
	if ok {
		p.at += len(token)
	}
	return ok
}

func (p *parser) errorAt(at int, what string) error {
	return fmt.Errorf("at character %d (%.20q): %s", utf8.RuneCountInString(p.text[:at])+1, p.text[at:], what)
}

func (p *parser) unexpected() error {
	r, _ := utf8.DecodeRuneInString(p.rest())
	switch {
	case r == ')':
		return p.errorAt(p.at, "this parenthesis closes nothing")
	case p.dialect == Kernel:
		return p.errorAt(p.at, "+ or * should come here, or between arguments a comma")
	case r == '=':
		return p.errorAt(p.at, `"=" only names an argument; write ~ after a response, and == to compare`)
	case p.dialect == Indexed:
		return p.errorAt(p.at, "an operator should come here")
	}
	return p.errorAt(p.at, "an operator such as + should come here; put a column's name in backticks if it has spaces or signs, as in `dose (mg)`")
}

func (p *parser) operator() string {
	rest := p.rest()
	for n := min(4, len(rest)); n > 0; n-- {
		if powers[rest[:n]] > 0 {
			return rest[:n]
		}
	}
	return ""
}

// binary reads operands joined by operators that bind tighter than floor.
func (p *parser) binary(floor int) (*Node, error) {
	if p.depth++; p.depth > MaxDepth {
		return nil, p.errorAt(p.at, fmt.Sprintf("the limit on nesting is %d", MaxDepth))
	}
	defer func() { p.depth-- }()
	left, err := p.operand()
	for err == nil {
		op := p.operator()
		power := powers[op]
		if power <= floor {
			break
		}
		p.at += len(op)
		if power == powers["^"] { // binds to the right
			op, power = "^", power-1
		}
		var right *Node
		right, err = p.binary(power)
		left = &Node{Kind: Binary, Text: op, Args: []*Node{left, right}}
	}
	return left, err
}

func (p *parser) operand() (*Node, error) {
	rest := p.rest()
	start := p.at
	r, _ := utf8.DecodeRuneInString(rest)
	switch {
	case rest == "" && strings.TrimSpace(p.text) == "":
		return nil, fmt.Errorf("it is empty")
	case rest == "":
		done := []rune(strings.TrimSpace(p.text))
		return nil, fmt.Errorf("it ends after %q, where a term should follow", string(done[len(done)-1]))
	case prefixPowers[rest[0]] > 0:
		p.at++
		power := prefixPowers[rest[0]]
		if p.dialect == Kernel {
			power = prefixPowers['-']
		}
		arg, err := p.binary(power)
		return &Node{Kind: Unary, Text: rest[:1], Args: []*Node{arg}}, err
	case p.take("("):
		arg, err := p.binary(0)
		if err != nil {
			return nil, err
		}
		return &Node{Kind: Paren, Args: []*Node{arg}}, p.close(start)
	case p.dialect == Kernel && p.take("["):
		return p.list(start)
	case closers[r] != 0:
		return p.quoted()
	case startsNumber(rest):
		digits := numberPattern.FindString(rest)
		x, err := strconv.ParseFloat(digits, 64)
		if err != nil {
			return nil, p.errorAt(start, "this number is too large")
		}
		p.at += len(digits)
		return &Node{Kind: Number, Value: x}, nil
	case inName(r):
		return p.named()
	}
	return nil, p.errorAt(start, "a name or a number should come here")
}

func (p *parser) close(open int) error {
	switch {
	case p.take(")"):
		return nil
	case p.rest() == "":
		return p.errorAt(open, "this parenthesis is never closed")
	}
	return p.unexpected()
}

func (p *parser) list(open int) (*Node, error) {
	n := &Node{Kind: List}
	for more := true; more; more = p.take(",") {
		item, err := p.binary(0)
		if err != nil {
			return nil, err
		}
		n.Args = append(n.Args, item)
	}
	if !p.take("]") {
		return nil, p.errorAt(open, "this list needs commas between its numbers, and a ] after them")
	}
	return n, nil
}

func (p *parser) quoted() (*Node, error) {
	open, size := utf8.DecodeRuneInString(p.rest())
	var b strings.Builder
	escaped := false
	for i, r := range p.text[p.at+size:] {
		switch {
		case !escaped && r == closers[open]:
			p.at += size + i + utf8.RuneLen(r)
			if open == '`' {
				return &Node{Kind: Name, Text: b.String(), Quoted: true}, nil
			}
			return &Node{Kind: String, Text: b.String()}, nil
		case !escaped && r == '\\':
			escaped = true
		default:
			escaped = false
			b.WriteRune(r)
		}
	}
	return nil, p.errorAt(p.at, "this quote is never closed")
}

// named reads a name or a call.
func (p *parser) named() (*Node, error) {
	start := p.at
	for {
		p.at = len(p.text) - len(strings.TrimLeftFunc(p.text[p.at:], inName))
		if p.dialect != Indexed || !strings.HasPrefix(p.text[p.at:], "[") {
			break
		}
		if err := p.brackets(); err != nil {
			return nil, err
		}
	}
	if slices.Contains([]string{"splines", "mgcv", "brms", "stats", "survival"}, p.text[start:p.at]) && p.take("::") { // R's package of a function
		start = p.at
		p.at = len(p.text) - len(strings.TrimLeftFunc(p.text[p.at:], inName))
	}
	n := &Node{Kind: Name, Text: p.text[start:p.at]}
	if !p.take("(") {
		return n, nil
	}
	n.Kind = Call
	open := p.at - 1
	if p.take(")") {
		return n, nil
	}
	for more := true; more; more = p.take(",") {
		key := p.key()
		arg, err := p.binary(0)
		if err != nil {
			return nil, err
		}
		arg.Key = key
		n.Args = append(n.Args, arg)
	}
	return n, p.close(open)
}

// key reads the name and "=" before a value, if they are there.
func (p *parser) key() string {
	m := keyPattern.FindStringSubmatch(p.rest())
	if m == nil {
		return ""
	}
	p.at += len(m[1])
	p.take("=")
	return m[1]
}

func (p *parser) brackets() error {
	depth := 0
	for i := p.at; i < len(p.text); i++ {
		switch p.text[i] {
		case '[':
			depth++
		case ']':
			if depth--; depth == 0 {
				p.at = i + 1
				return nil
			}
		}
	}
	return p.errorAt(p.at, "this bracket is never closed")
}
