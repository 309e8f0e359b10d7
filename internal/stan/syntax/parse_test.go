package syntax

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"
)

func parse(text string) (*Program, error) { return Parse(&File{"m.stan", text}, nil) }

// show writes an expression with every operation in brackets.
func show(e Expr) string {
	join := func(es []Expr) string {
		parts := make([]string, len(es))
		for i, e := range es {
			parts[i] = show(e)
		}
		return strings.Join(parts, ",")
	}
	switch e := e.(type) {
	case nil:
		return ""
	case *Ident:
		return e.Name
	case *IntLit:
		return fmt.Sprint(e.Value)
	case *RealLit:
		if e.Imaginary {
			return fmt.Sprintf("%gi", e.Value)
		}
		return fmt.Sprintf("%gr", e.Value)
	case *Unary:
		return fmt.Sprintf("(%s%s)", e.Op, show(e.X))
	case *Binary:
		return fmt.Sprintf("(%s%s%s)", show(e.X), e.Op, show(e.Y))
	case *Conditional:
		return fmt.Sprintf("(%s?%s:%s)", show(e.Cond), show(e.Then), show(e.Else))
	case *Call:
		return fmt.Sprintf("%s(%s)", e.Name.Name, join(e.Args))
	case *Projection:
		return fmt.Sprintf("(%s.%d)", show(e.X), e.Field)
	case *List:
		return fmt.Sprintf("%s%s>", e.Open, join(e.Items))
	case *Indexed:
		s := show(e.X)
		for _, ix := range e.Indexes {
			if s += "[" + show(ix.From); ix.Range {
				s += ":" + show(ix.To)
			}
			s += "]"
		}
		return s
	}
	return "?"
}

func TestExpressions(t *testing.T) {
	for text, want := range map[string]string{
		"-y ^ 2":                   "(-(y^2))",
		"a ^ b ^ -c":               "(a^(b^(-c)))",
		"a - b - c * d":            "((a-b)-(c*d))",
		`a * b \ c .* d`:           `((a*(b\c)).*d)`,
		"a * b %/% c % d":          "((a*(b%/%c))%d)",
		"-u' * v .^ 2":             "((-('u))*(v.^2))",
		"a || b && c == d < e + f": "(a||(b&&(c==(d<(e+f)))))",
		"a ? b : c ? d : e":        "(a?b:(c?d:e))",
		"x<-1":                     "(x<(-1))",
		"x[, 2:, :n, a ? 1 : 2]":   "x[:][2:][:n][(a?1:2)]",
		"t.1.2[3] + .5":            "(((t.1).2)[3]+0.5r)",
		"1_000 + 2. * 1e-3 + 2.5i": "((1000+(2r*0.001r))+2.5i)",
		"(a, [1, 2], {b}, [])":     "(a,[1,2>,{b>,[>>",
		"std_normal_lpdf(y |)":     "std_normal_lpdf(y)",
	} {
		p, err := parse("model { target += " + text + "; }")
		if err != nil {
			t.Errorf("%s: %v", text, err)
		} else if got := show(p.Blocks[ModelBlock][0].(*Increment).Value); got != want {
			t.Errorf("%s parses as %s, want %s", text, got, want)
		}
	}
}

func TestStatementsThatStartOddly(t *testing.T) {
	for text, want := range map[string]string{
		"{4, 0, 2} ~ poisson(r);":    "*syntax.Tilde",
		"[1, 2]' ~ normal(0, s);":    "*syntax.Tilde",
		"-y ~ normal(0, 1) T[0, ];":  "*syntax.Tilde",
		"x<-1 ~ bernoulli(p);":       "*syntax.Tilde",
		"x<-1;":                      "*syntax.Assign",
		"(a, b[1]) = f();":           "*syntax.Assign",
		"{ } {1} ~ poisson(r);":      "*syntax.Block",
		`profile("a") { x .*= y; }`:  "*syntax.Block",
		"array[2] tuple(int, ) a;":   "*syntax.Decl",
		"increment_log_prob(-x^2);":  "*syntax.Increment",
		"if (a) ; else if (b) f(x);": "*syntax.If",
	} {
		p, err := parse("model { " + text + " }")
		if err != nil {
			t.Errorf("%s: %v", text, err)
		} else if got := fmt.Sprintf("%T", p.Blocks[ModelBlock][0]); got != want {
			t.Errorf("%s is a %s, want %s", text, got, want)
		}
	}
}

const oldProgram = `# a comment
functions { real f(real[] x, int[,] y) { return x[1]; } }
data { int N; real y[N], offset; int array[2]; }
model { real z; z <- y[1]; z <- array[1]; increment_log_prob(z); }`

func TestOldSyntaxGivesOneNote(t *testing.T) {
	p, err := parse(oldProgram)
	if err != nil {
		t.Fatal(err)
	}
	note := p.Old.Note()
	for _, form := range []string{"m.stan:1:", "# comments", "real y[N]", "<-", "increment_log_prob", "offset"} {
		if strings.Count(note, form) != 1 {
			t.Errorf("the note should name %s once: %s", form, note)
		}
	}
	if vars := p.Blocks[DataBlock][1].(*Decl).Vars; len(vars[0].Type.Dims) != 1 || vars[1].Type.Dims != nil {
		t.Error("sizes after a name belong to that name alone")
	}
}

func TestErrorsShowTheLine(t *testing.T) {
	_, err := parse("data {\r\n\tint N\r\n  /* é */ real x = ;\r\n  foo y;\r\n}")
	want := `m.stan:2:7: expected ";" at the end of the statement
    int N
         ^
m.stan:3:20: expected an expression, found ";"
    /* é */ real x = ;
                     ^
m.stan:4:3: "foo" is not a type, such as real, int or vector[N]
    foo y;
    ^`
	if err == nil || err.Error() != want {
		t.Errorf("got\n%v\nwant\n%s", err, want)
	}
}

var refused = map[string]string{
	"model { x = " + strings.Repeat("(", 200_000):          "nested deeper",
	"model " + strings.Repeat("{", 200_000):                "nested deeper",
	"model { x = " + strings.Repeat("-", 200_000):          "nested deeper",
	"model { x = 1" + strings.Repeat("+1", 200_000) + ";}": "more operators",
	"model { x = y" + strings.Repeat("'", 200_000) + ";}":  "more operators",
	strings.Repeat(" ", MaxSource+1):                       "larger than the limit",
	"model { } data { }":                                   "must come before the model block",
	"model { } model { }":                                  "only one model block",
	"data { int N;\nmodel { }":                             `1:6: this "{" has no closing`,
	"model { /* x }":                                       "no closing */",
	`model { print("a); }`:                                 `no closing "`,
	"model { y ∼ normal(0, 1); }":                          "U+223C",
	"data { real for; }":                                   "reserved word",
	"data { vector[3]<lower=0> v; }":                       "bounds come before",
	"data { real<lower=0, offset=1> v; }":                  "not both",
	"data { matrix[3] v; }":                                "matrix[M, N]",
	"model { x = 3000000000; }":                            "add .0",
	"model { if (a = 1) x = 1; }":                          `compare with "=="`,
	"model { target = 1; }":                                "target +=",
	"#include a.stan":                                      "no folder",
}

func TestRefusals(t *testing.T) {
	for text, want := range refused {
		if _, err := parse(text); err == nil || !strings.Contains(err.Error(), want) || len(err.Error()) > 1000 {
			t.Errorf("%.40s: got %.1000v, want %q", text, err, want)
		}
	}
}

func TestIncludes(t *testing.T) {
	files := map[string]string{
		"a.stan": "real a; // no newline",
		"b.stan": `#include "a.stan"` + "\nreal b;",
		"c.stan": "#include <d.stan>", "d.stan": "#include c.stan",
		"e.stan": "\nreal;",
	}
	include := func(_ *File, name string) (*File, error) {
		if text, ok := files[name]; ok {
			return &File{name, text}, nil
		}
		return nil, fs.ErrNotExist
	}
	p, err := Parse(&File{"m.stan", "data {\n #include b.stan // why\n}"}, include)
	if err != nil {
		t.Fatal(err)
	}
	if again, err := parse(p.Source); err != nil || len(again.Blocks[DataBlock]) != 2 || p.Old.Note() != "" {
		t.Errorf("the expanded source should stand alone: %v\n%s", err, p.Source)
	}
	for name, want := range map[string]string{
		"c.stan": "c.stan includes itself", "e.stan": "e.stan:2:5:", "z.stan": `cannot include "z.stan"`,
	} {
		if _, err := Parse(&File{"m.stan", "data {\n#include " + name + "\n}"}, include); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
}

// FuzzParse holds that any text gives a program or located errors.
func FuzzParse(f *testing.F) {
	f.Add(oldProgram)
	f.Add(`functions { tuple(real, array[,] int) g(data vector x); void h_lp() { return; } }
transformed data { array[2] tuple(real<lower=0>, simplex[3]) t; complex z = 1 + 2i; t[1].1 = .5e3; }
parameters { matrix<offset=1, multiplier=2>[2, 2] m; }
model { for (i in 1:2) while (i) if (m[i, :]' .^ 2) break; else 1 ~ normal(0, 1) T[, 2]; {1} ~ f(); }
generated quantities { profile("p") { print("a", (1, [2])); reject(a ? b : c); } }`)
	f.Add("model {\n#include self\n}")
	for text := range refused {
		f.Add(text[:min(len(text), 80)])
	}
	f.Fuzz(func(t *testing.T, text string) {
		p, err := Parse(&File{"m.stan", text}, func(_ *File, name string) (*File, error) {
			return &File{name, text[len(text)/2:]}, nil
		})
		if err == nil {
			p.Old.Note()
			return
		}
		var list Errors
		if !errors.As(err, &list) || len(list) == 0 || len(list) > MaxErrors || !strings.Contains(err.Error(), "^") {
			t.Fatalf("not a list of located errors: %v", err)
		}
	})
}
