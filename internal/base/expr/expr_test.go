package expr

import (
	"strings"
	"testing"

	"github.com/occam-bayes/occam/internal/dev/reftest"
)

func TestValuesAreThoseOfR(t *testing.T) {
	for text, want := range map[string]float64{
		"-2^2": -4, "2^3^2": 512, "2**-1": 0.5, "1 - 2 - 3": -4, "12 / 2 * 3": 18, "-7 %% x": 2, "1 + 2 * x": 7,
		"!x == 1": 1, "1 | 0 & 0": 1, "round(2.5) + sign(-.5e1)": 1, "exp(log(`x`))": 3,
	} {
		got, err := reftest.Must(Parse(text, Plain))[0].Evaluate(func(string) (float64, error) { return 3, nil })
		reftest.Near(t, text, reftest.Must(got, err), want, 1e-15)
	}
}

func TestSpelling(t *testing.T) {
	for _, c := range []struct {
		dialect    Dialect
		text, want string
	}{
		{Plain, "y~s(x,k=5)+a : `b c`+I(x ** 2)", "y ~ s(x, k = 5) + a:`b c` + I(x^2)"},
		{Plain, "g==“a”", `g == "a"`},
		{Indexed, "b[g=a[1]]>0", "`b[g=a[1]]` > 0"},
		{Kernel, "rbf(length~[1,2.50])", "rbf(length ~ [1, 2.5])"},
	} {
		if got := reftest.Must(Parse(c.text, c.dialect))[0].String(); got != c.want {
			t.Errorf("%s is spelt %s, want %s", c.text, got, c.want)
		}
	}
	for dialect, want := range map[Dialect]string{Plain: "~", Kernel: "+"} {
		if got := reftest.Must(Parse("~a + b", dialect))[0].Text; got != want {
			t.Errorf("in dialect %d the outer operator is %s, want %s", dialect, got, want)
		}
	}
	if got := reftest.Must(Parse("a < b <= c", Plain))[0].Unchained().String(); got != "a < b & b <= c" {
		t.Errorf("a chain of comparisons is %s", got)
	}
}

func TestErrorsNameThePlace(t *testing.T) {
	for text, want := range map[string]string{
		" ": "empty", "a +": `ends after "+"`, "é + (b": `character 5 ("(b"): this parenthesis is never closed`, "a)": "closes nothing",
		"y = x": "write ~", "dose mg": "backticks", "'a": "quote is never closed", "1e999": "too large", "[1]": "a name or a number", "\xff": "UTF-8",
		strings.Repeat("-", MaxDepth) + "1": "limit on nesting", strings.Repeat("a", MaxLength+1): "limit is",
	} {
		_, err := Parse(text, Plain)
		reftest.Refused(t, err, want)
	}
}
