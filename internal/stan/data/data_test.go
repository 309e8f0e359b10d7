package data

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/occam-bayes/occam/internal/stan/value"
)

func decl(k value.Kind, shape ...int) Decl { return Decl{Kind: k, Shape: shape} }

func pairs(shape ...int) Decl {
	return Decl{value.Tuple, shape, []Decl{decl(value.Real), decl(value.Int, 2)}}
}

// flat lists a value's numbers in the order of its memory.
func flat(v value.Value) (x []float64) {
	if v.Kind == value.Tuple {
		for _, field := range v.Fields {
			x = append(x, flat(field)...)
		}
		return x
	}
	for _, val := range v.Vals() {
		x = append(x, val.Float())
	}
	return x
}

func utf16File(text string) string {
	file := []byte{0xFF, 0xFE}
	for _, u := range utf16.Encode([]rune(text)) {
		file = append(file, byte(u), byte(u>>8))
	}
	return string(file)
}

// Each case reads the variable y. It wants either the numbers or part of an error.
var cases = []struct {
	src  string
	decl Decl
	want string
}{
	{`{"y": 17}`, decl(value.Int), "[17]"},
	{`{"y": 1e3}`, decl(value.Int), "[1000]"},
	{`{"y": [3]}`, decl(value.Int), "[3]"},
	{`{"y": 3}`, decl(value.Vector, 1), "[3]"},
	{`{"y": [true, false]}`, decl(value.Int, 2), "[1 0]"},
	{`{"y": ["Inf", "-inf", "NaN", -Infinity, NaN, "+infinity", -2.5E-1]}`, decl(value.Vector, 7), "[+Inf -Inf NaN -Inf NaN +Inf -0.25]"},
	{`{"y": [[1,2,3],[4,5,6]]}`, decl(value.Matrix, 2, 3), "[1 4 2 5 3 6]"},
	{`{"y": [[1,2,3],[4,5,6]]}`, decl(value.Vector, 2, 3), "[1 2 3 4 5 6]"},
	{`{"y": [[[1,2],[3,4]],[[5,6],[7,8]]]}`, decl(value.Matrix, 2, 2, 2), "[1 3 2 4 5 7 6 8]"},
	{`{"y": [1, -2]}`, decl(value.Complex), "[1 -2]"},
	{`{"y": [[[1,2],[3,4]],[[5,6],[7,8]]]}`, decl(value.ComplexMatrix, 2, 2), "[1 2 5 6 3 4 7 8]"},
	{`{"y": {"2": [1, 2], "1": 0.5}}`, pairs(), "[0.5 1 2]"},
	{`{"y": [{"1": 0.5, "2": [1, 2]}, {"1": 3, "2": [4, 5]}]}`, pairs(2), "[0.5 1 2 3 4 5]"},
	{`{"y": []}`, decl(value.Matrix, 0, 3), "[]"},
	{`{"y": []}`, decl(value.Int, 0), "[]"},
	{`{"y": [[], []]}`, decl(value.Matrix, 2, 0), "[]"},
	{`{"y": []}`, pairs(0), "[]"},
	{`{}`, decl(value.Vector, 0), "[]"},
	{`{"note": ["a\"", null, [1]], "meta": {"by": "me"}, "\u0079": 2}`, decl(value.Real), "[2]"},
	{"\uFEFF{\r\n\"y\": 2\r\n}\r\n", decl(value.Real), "[2]"},
	{utf16File(`{"y": 2}`), decl(value.Real), "[2]"},

	{`{"y": []}`, decl(value.Real, 1, 1), "d: y is declared array[1, 1] real, but the file gives an empty array"},
	{`{"y": [1]}`, decl(value.Real, 0), "y is declared array[0] real, but the file gives an array of numbers with sizes [1]"},
	{`{"y": [[1,2,3],[4,5,6]]}`, decl(value.Matrix, 3, 2), "declared matrix[3, 2], but the file gives an array of numbers with sizes [2, 3]; transpose it"},
	{`{"y": [1, 2]}`, decl(value.Matrix, 2000000, 2000000), "declared matrix[2000000, 2000000]"},
	{`{"y": [[1, 2], [2.5, 3]]}`, decl(value.Int, 2, 2), "y[2, 1] is 2.5, but is declared int"},
	{`{"y": 1e16}`, decl(value.Int), "an int lies between"},
	{`{"y": "NaN"}`, decl(value.Int), "y is NaN, but is declared int"},
	{`{"y": [[1, 2], [3]]}`, decl(value.Real, 2, 2), "y[2] has 1 elements, but those before it have 2"},
	{`{"y": [[1, 2], 3]}`, decl(value.Real, 2, 2), "y[2] is a single value"},
	{`{"y": [[], 3]}`, decl(value.Real, 2, 0), "y[2] is a single value"},
	{`{"y": [1, [2]]}`, decl(value.Real, 2), "y[2] is a list"},
	{`{"y": [1, null]}`, decl(value.Real, 2), "y[2] is null; Stan has no missing values"},
	{`{"y": [1, "two"]}`, decl(value.Real, 2), `y[2] is the text "two"`},
	{`{"y": [1, {"1": 2}]}`, decl(value.Real, 2), "tuples and numbers are mixed"},
	{`{"y": 1, "y": 2}`, decl(value.Real), "y is given twice"},
	{`{"Y": 1}`, decl(value.Real), `y is missing, but the program declares real y; is it the file's "Y"?`},
	{`{"y": [1, 2, 3]}`, decl(value.ComplexVector, 3), "write a complex number as"},
	{`{"y": [{"1": 0.5}]}`, pairs(1), `y[1] is a tuple, so its keys must be "1" to "2"`},
	{`{"y": {"1": 0.5, "2": [1]}}`, pairs(), "y.2 is declared array[2] int"},
	{`{"y": [0.5, 1]}`, pairs(), "declared tuple(real, array[2] int)"},
	{"{\n \"y\": [1, 2,]}", decl(value.Real, 2), "d:2:13: expected a number"},
	{`{"y": [1 2]}`, decl(value.Real, 2), "expected ',' or ']'"},
	{`{"y": 1.5.2}`, decl(value.Real), `d:1:7: "1.5.2" is not a number`},
	{`{"y": [1, 2`, decl(value.Real, 2), "cut short"},
	{`{"y": 1} {"y": 2}`, decl(value.Real), "nothing after"},
	{`[1, 2]`, decl(value.Real), "one JSON object"},
	{`{"y": ` + strings.Repeat("[", 200), decl(value.Real), "nested more than 100 deep"},
	{"x,y\n1,2\n", decl(value.Real), "must be JSON"},

	{"# a comment\nn <- 2L; y<--1.5e+1", decl(value.Real), "[-15]"},
	{"\"y\" <-\nc(1, -Inf, 2:3, TRUE)", decl(value.Vector, 5), "[1 -Inf 2 3 1]"},
	{"y = 2:-1", decl(value.Int, 4), "[2 1 0 -1]"},
	{"y <- c(a = 1, `b c` = 2)", decl(value.Int, 2), "[1 2]"},
	{"y <- 5", decl(value.Int, 1), "[5]"},
	{"y <- integer(2)", decl(value.Int, 2), "[0 0]"},
	{"y <- structure(double(), .Dim = c(2, 0))", decl(value.Matrix, 2, 0), "[]"},
	{"y <- structure(1:6, .Dim = 2:3)", decl(value.Real, 2, 3), "[1 3 5 2 4 6]"},
	{"y <- structure(1:8, .Dim = c(2, 2, 2))", decl(value.Matrix, 2, 2, 2), "[1 3 5 7 2 4 6 8]"},
	{`y <- structure(c(1, 2), dim = c(1L, 2L), dimnames = list(NULL, c("a", "b")))`, decl(value.Matrix, 1, 2), "[1 2]"},
	{"y <- structure(1:5, .Dim = 2:3)", decl(value.Real, 2, 3), "y has 5 numbers, but its .Dim is [2, 3]"},
	{"y <- c(1, NA)", decl(value.Real, 2), "y has NA as its value number 2"},
	{"y <- rep(1, 2)", decl(value.Real, 2), `y calls "rep"`},
	{"y <- 1:2000000000", decl(value.Real, 2), "a sequence has length 2e+09"},
	{"y <- " + strings.Repeat("c(", 200), decl(value.Real), "nested more than 100 deep"},
}

func TestRead(t *testing.T) {
	for _, c := range cases {
		var v value.Value
		set, err := Parse("d", []byte(c.src))
		if err == nil {
			v, err = set.Read("y", c.decl)
		}
		if err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s as %v: %v, want %s", c.src, c.decl, err, c.want)
		} else if err == nil && fmt.Sprint(flat(v)) != c.want {
			t.Errorf("%s as %v = %v, want %s", c.src, c.decl, flat(v), c.want)
		}
	}
}

// fuzz checks that whatever parses is rectangular, and reads as anything without a panic.
func fuzz(f *testing.F, prefix string) {
	for _, c := range cases {
		if strings.HasPrefix(c.src, "{") == (prefix == "{") {
			f.Add(strings.TrimPrefix(c.src, prefix))
		}
	}
	f.Fuzz(func(t *testing.T, src string) {
		set, err := Parse("d", []byte(prefix+src))
		if err != nil {
			return
		}
		for name, a := range set.vars {
			for _, d := range []Decl{decl(value.Int, a.dims...), decl(value.Complex), decl(value.Matrix, 2, 3), pairs(a.dims...)} {
				_, _ = set.Read(name, d)
			}
			if a.fault != "" || a.tuples != nil {
				continue
			}
			v, err := set.Read(name, decl(value.Real, a.dims...))
			if err != nil || v.Len() != value.Count(a.dims) {
				t.Errorf("%s has sizes %v and %d numbers; error %v", name, a.dims, len(a.numbers), err)
			}
		}
	})
}

func FuzzJSON(f *testing.F) { fuzz(f, "{") }
func FuzzDump(f *testing.F) { fuzz(f, "") }

func BenchmarkJSON(b *testing.B) {
	row := "[" + strings.Repeat("-0.123456789012, ", 99) + "1]"
	src := []byte(`{"y": [` + strings.Repeat(row+",", 999) + row + "]}")
	b.SetBytes(int64(len(src)))
	for b.Loop() {
		set, err := Parse("d", src)
		if err == nil {
			_, err = set.Read("y", decl(value.Matrix, 1000, 100))
		}
		if err != nil {
			b.Fatal(err)
		}
	}
}
