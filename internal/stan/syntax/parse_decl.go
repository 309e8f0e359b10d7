package syntax

import (
	"slices"
	"strings"
)

// A typeForm says how a type's name may be used.
type typeForm struct {
	minSizes, maxSizes int
	basic              bool // takes bounds, and may appear in a function's signature
}

var typeForms = map[string]typeForm{
	"int": {0, 0, true}, "real": {0, 0, true}, "complex": {0, 0, true},
	"vector": {1, 1, true}, "row_vector": {1, 1, true}, "matrix": {2, 2, true},
	"complex_vector": {1, 1, true}, "complex_row_vector": {1, 1, true}, "complex_matrix": {2, 2, true},
	"ordered": {1, 1, false}, "positive_ordered": {1, 1, false}, "simplex": {1, 1, false},
	"unit_vector": {1, 1, false}, "sum_to_zero_vector": {1, 1, false}, "sum_to_zero_matrix": {2, 2, false},
	"cholesky_factor_corr": {1, 1, false}, "cholesky_factor_cov": {1, 2, false},
	"corr_matrix": {1, 1, false}, "cov_matrix": {1, 1, false},
	"row_stochastic_matrix": {2, 2, false}, "column_stochastic_matrix": {2, 2, false},
}

var (
	keywords = strings.Fields(`for in while if else return break continue void target print reject
		functions data transformed parameters model generated quantities`)
	// newerKeywords were ordinary names in earlier versions of Stan.
	newerKeywords = strings.Fields(`array tuple complex profile lower upper offset multiplier fatal_error`)
)

func isTypeName(w string) bool {
	_, ok := typeForms[w]
	return ok || w == "array" || w == "tuple"
}

func isReserved(w string) bool {
	return slices.Contains(keywords, w) || isTypeName(w) && !slices.Contains(newerKeywords, w)
}

// newName parses the name of a variable or function that is being declared.
func (p *parser) newName() *Ident {
	w := p.word()
	switch {
	case w == "":
		p.unexpected("a name")
	case isReserved(w):
		p.fail(p.peek(), "%q is a reserved word; choose another name", w)
	case strings.HasSuffix(w, "__"):
		p.report(p.peek(), "a name may not end in two underscores")
	case slices.Contains(newerKeywords, w):
		p.freed[w] = true
		p.program.Old.Add(p.peek(), "a variable called "+w+" (now a reserved word)")
	}
	return &Ident{p.take().Span, w}
}

func (p *parser) atDeclaration() bool {
	w := p.word()
	return isTypeName(w) && (!p.freed[w] || p.ahead(1).kind == name)
}

const oldArrays = "real y[N] (now array[N] real y)"

func (p *parser) declaration() Stmt {
	d := new(Decl)
	t := p.sizedType()
	retyped := false // the variable before has old sizes, so this one needs a declaration of its own
	for more := true; more; more = p.accept(comma) {
		before := p.tokens[p.next-1]
		v, sizes := Declared{Name: p.newName(), Type: t}, ""
		if open := p.peek(); p.at(LeftBracket) {
			if t.Dims != nil {
				p.fail(p.peek(), "give all the sizes of an array before its type, as in array[2, 3] real x")
			}
			p.program.Old.Add(p.peek(), oldArrays)
			array := *t
			array.Dims = p.sizes()
			v.Type, sizes = &array, p.moveSizes(open)
		}
		if len(d.Vars) == 0 {
			p.renew(t.before(), sizes)
		} else if retyped || sizes != "" {
			p.renew(before.Span, "; "+sizes+t.text()+" ")
		}
		retyped = sizes != ""
		if p.accept(Equals) || p.acceptArrow() {
			v.Value = p.expression()
		}
		d.Vars = append(d.Vars, v)
	}
	d.Span = p.since(t)
	p.endStatement()
	return d
}

// sizes parses [a, b, …].
func (p *parser) sizes() []Expr {
	p.expect(LeftBracket)
	if p.at(rightBracket) {
		p.unexpected("a size")
	}
	return p.list(rightBracket)
}

func (p *parser) sizedType() *Type {
	p.enter()
	defer p.leave()
	t := &Type{Span: p.peek().Span}
	if p.acceptWord("array") {
		t.Dims = p.sizes()
	}
	t.Name = p.word()
	form, ok := typeForms[t.Name]
	switch {
	case p.acceptWord("tuple"):
		t.Fields = p.fields(p.sizedType)
	case !ok:
		p.unexpected("a type, such as real, int or vector[N]")
	default:
		p.take()
		if p.at(Less) {
			if !form.basic {
				p.fail(p.peek(), "%s has its own constraint, and takes no other", t.Name)
			}
			p.bounds(t)
		}
		if form.maxSizes > 0 {
			example := t.Name + []string{"[N]", "[M, N]"}[form.minSizes-1]
			if !p.at(LeftBracket) {
				p.fail(p.peek(), "expected a size, as in %s", example)
			}
			if t.Sizes = p.sizes(); len(t.Sizes) < form.minSizes || len(t.Sizes) > form.maxSizes {
				p.report(t, "wrong number of sizes; write %s", example)
			}
		}
		if p.at(Less) && form.basic && form.maxSizes > 0 {
			p.fail(p.peek(), "bounds come before the sizes, as in vector<lower=0>[N]")
		}
		if p.at(LeftBracket) {
			p.fail(p.peek(), "an array is declared as array[N] %s x", t.Name)
		}
	}
	t.Span = p.since(t)
	return t
}

func (p *parser) fields(field func() *Type) []*Type {
	open := p.peek()
	p.expect(LeftParen)
	fields := []*Type{field()}
	if p.at(rightParen) {
		p.fail(open, "a tuple needs a comma, as in tuple(real, int)")
	}
	for p.accept(comma) && !p.at(rightParen) {
		fields = append(fields, field())
	}
	p.expect(rightParen)
	return fields
}

// bounds parses <lower=a, upper=b> or <offset=a, multiplier=b>.
func (p *parser) bounds(t *Type) {
	open := p.take()
	p.mark(opensBounds)
	slots := map[string]*Expr{"lower": &t.Lower, "upper": &t.Upper, "offset": &t.Offset, "multiplier": &t.Multiplier}
	for more := true; more; more = p.accept(comma) {
		slot := slots[p.word()]
		if slot == nil {
			p.unexpected("lower, upper, offset or multiplier")
		}
		if key := p.take(); *slot != nil {
			p.report(key, "%s is given twice", key.text())
		}
		p.expect(Equals)
		p.mark(setsBound)
		*slot = p.binary(precedence[Plus])
	}
	p.expect(Greater)
	p.mark(closesBounds)
	if affine := t.Offset != nil || t.Multiplier != nil; affine && t.Name == "int" {
		p.report(open, "an int cannot have an offset or a multiplier")
	} else if affine && (t.Lower != nil || t.Upper != nil) {
		p.report(open, "a variable can have bounds, or an offset and a multiplier, but not both")
	}
}

func (p *parser) unsizedType() *Type {
	p.enter()
	defer p.leave()
	t := &Type{Span: p.peek().Span}
	if p.acceptWord("array") {
		t.Dims = p.unsizedDims()
	}
	t.Name = p.word()
	switch {
	case p.acceptWord("tuple"):
		t.Fields = p.fields(p.unsizedType)
	case typeForms[t.Name].basic:
		p.take()
	default:
		p.unexpected("a type without sizes or constraints, such as real, vector or array[] int")
	}
	if p.at(Less) {
		p.fail(p.peek(), "the types in a function's signature take no bounds")
	}
	if p.at(LeftBracket) && t.Dims == nil {
		at := p.peek()
		t.Dims = p.unsizedDims()
		p.program.Old.Add(at, oldArrays)
		p.renew(t.before(), p.moveSizes(at))
	}
	t.Span = p.since(t)
	return t
}

func (p *parser) unsizedDims() []Expr {
	p.expect(LeftBracket)
	dims := []Expr{nil}
	for p.accept(comma) {
		p.mark(countsDimension)
		dims = append(dims, nil)
	}
	if !p.accept(rightBracket) {
		p.fail(p.peek(), "the types in a function's signature take no sizes")
	}
	return dims
}
