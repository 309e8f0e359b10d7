package syntax

import (
	"io/fs"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func withParts(_ *File, name string) (*File, error) {
	text, ok := map[string]string{"part.stan": "real  b; // included\n"}[name]
	if !ok {
		return nil, fs.ErrNotExist
	}
	return &File{name, text}, nil
}

func formatted(t *testing.T, text string, s Style) string {
	t.Helper()
	got, err := Format(&File{"m.stan", text}, withParts, s)
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return got
}

const untidy = `// head
functions{real f(data array[,] real x,tuple(real,int) t){return -x[1,1]+t.1;}}
data { int<lower=-1,upper=(1+1)> N; // rows
/* two
   lines */
#include part.stan
}


model { for(i in 1:N) if(!i) print("a  b",/* why */i); // odd
else if (i>1) {b~normal(((N))>0?1:2,([1,2]')[1])T[0,];} else target+=((b*b)-(b-(b^2)));
profile("p"){}
}`

func TestFormat(t *testing.T) {
	const head = `// head
functions {
  real f(data array[,] real x, tuple(real, int) t) {
    return -x[1, 1] + t.1;
  }
}
data {
`
	for _, c := range []struct {
		text  string
		style Style
		want  string
	}{
		{untidy, Style{}, head + `  int<lower=-1, upper=(1 + 1)> N; // rows
  /* two
     lines */
  #include part.stan
}

model {
  for (i in 1 : N)
    if (!i)
      print("a  b", /* why */ i); // odd
    else if (i > 1) {
      b ~ normal(((N)) > 0 ? 1 : 2, ([1, 2]')[1]) T[0, ];
    } else
      target += ((b * b) - (b - (b ^ 2)));
  profile("p") {
  }
}
`},
		{untidy, Style{Braces: true, Parentheses: true, Includes: true}, head + `  int<lower=-1, upper=(1 + 1)> N; // rows
  /* two
     lines */
  real b; // included
}

model {
  for (i in 1 : N) {
    if (!i) {
      print("a  b", /* why */ i); // odd
    } else if (i > 1) {
      b ~ normal(N > 0 ? 1 : 2, ([1, 2]')[1]) T[0, ];
    } else {
      target += (b * b) - (b - (b ^ 2));
    }
  }
  profile("p") {
  }
}
`},
		{"model { // a\r\n  // b\r\n  x = /* c */ 1; }", Style{StripComments: true}, "model {\n  x = 1;\n}\n"},
		{"model { x = first + f(second, third) * 2; }", Style{Width: 24}, "model {\n  x = first\n      + f(second, third)\n      * 2;\n}\n"},
		{"# old\nfunctions { real[,] f(int[] n); } model { real<lower=0> a[2], b, c[3]; b <- 1; increment_log_prob(b); }", Style{}, `// old
functions {
  array[,] real f(array[] int n);
}
model {
  array[2] real<lower=0> a;
  real<lower=0> b;
  array[3] real<lower=0> c;
  b = 1;
  target += b;
}
`},
	} {
		if got := formatted(t, c.text, c.style); got != c.want {
			t.Errorf("%+v gives\n%s\nwant\n%s", c.style, got, c.want)
		}
	}
}

func randomExpression(rng *rand.Rand, depth int) string {
	if depth == 0 {
		return []string{"a", "2", ".5", "t.1"}[rng.IntN(4)]
	}
	forms := []string{"( $ )", "( $ )", "( $ )", "- $", "! $", "( $ ) '", "( $ ) [ $ : ]", "$ ? $ : $", "f ( $ , $ )", "{ $ }",
		"$ + $", "$ - $", "$ * $", "$ ./ $", "$ ^ $", `$ \ $`, "$ < $", "$ == $", "$ || $"}
	words := strings.Fields(forms[rng.IntN(len(forms))])
	for i, w := range words {
		if w == "$" {
			words[i] = randomExpression(rng, rng.IntN(depth))
		}
	}
	return strings.Join(words, " ")
}

// Comments are strewn between the tokens of random programs.
func TestFormatKeepsCommentsAndMeaning(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 400 {
		e := randomExpression(rng, 5)
		var text strings.Builder
		var comments []string
		for w := range strings.FieldsSeq("model { x = " + e + " ; if ( a ) if ( b ) x = 1 ; else { } else while ( a ) real < lower = ( " + e + " ) > y ; }") {
			if text.WriteString(w + " "); rng.IntN(8) == 0 {
				comments = append(comments, "note"+strconv.Itoa(len(comments)))
				text.WriteString(strings.ReplaceAll([]string{"// $\n", "\n// $\n", "/* $ */", "\n\n/* $\n */\n", "# $\n"}[rng.IntN(5)], "$", comments[len(comments)-1]))
			}
		}
		s := Style{Width: 1 + rng.IntN(80), Braces: rng.IntN(2) == 0, Parentheses: rng.IntN(2) == 0}
		got := formatted(t, text.String(), s)
		if kept := slices.DeleteFunc(strings.Fields(got), func(w string) bool { return !strings.HasPrefix(w, "note") }); !slices.Equal(kept, comments) {
			t.Fatalf("the comments of\n%s\nare not those of\n%s", got, text.String())
		}
		value := func(text string) string {
			p, err := parse(text)
			if err != nil {
				t.Fatal(err)
			}
			return show(p.Blocks[ModelBlock][0].(*Assign).Value)
		}
		if value(got) != value(text.String()) {
			t.Fatalf("%s became\n%s", e, got)
		}
		if again := formatted(t, got, s); again != got {
			t.Fatalf("formatting again changes\n%s\nto\n%s", got, again)
		}
	}
}

func TestShapeSeesEveryChangeOfMeaning(t *testing.T) {
	var shapes []string
	for _, body := range []string{
		"x = a - b - c;", "x = a - (b - c);", "x = 1;", "x = 1.0;", "real x;", "{ real x; }", "real<lower=0> x;", "real<upper=0> x;",
		"if (a) { if (b) f(); } else g();", "if (a) if (b) f(); else g();", `profile("p") { f(); }`, "f();",
	} {
		p, err := parse("model { " + body + " }")
		if err != nil || slices.Contains(shapes, shape(p)) {
			t.Fatalf("%s is not told apart: %v", body, err)
		}
		shapes = append(shapes, shape(p))
	}
}
