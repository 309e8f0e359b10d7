package formula

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/table"
)

func TestASpecialCallKeepsItsArgumentsAndWhatItLearnt(t *testing.T) {
	specials["lag"] = special{parameters: "x g? p? of?", groupings: "g", settings: "p of",
		finish: func(e *coder, s Special) (_ []Special, err error) {
			s.Learnt, err = e.recallNumbers(s.Name, 1, func() ([]float64, error) { return []float64{slices.Max(s.Arguments["x"].Values)}, nil })
			return []Special{s}, err
		}}
	defer delete(specials, "lag")
	read := func(text string) *table.Table {
		return reftest.Must(table.Read(strings.NewReader(text), table.Settings{}))
	}
	f := reftest.Must(Parse("y ~ lag(2 * x, g, of = A, p = c(1, TRUE))"))
	learnt, _, err := f.Learn(read("y,x,g\n1,4,7\n2,5,8\n"))
	if err != nil {
		t.Fatal(err)
	}
	var c Coding
	if err := json.Unmarshal(reftest.Must(json.Marshal(learnt)), &c); err != nil {
		t.Fatal(err)
	}
	s := reftest.Must(c.Design(read("x,g\n9,8\n1,3\n"), Use{})).Specials[0]
	a := s.Arguments
	got := fmt.Sprint(s.Function, s.Learnt, a["x"].Values, a["g"].Levels, a["g"].New, a["g"].Index, a["p"].Values, a["of"].Text)
	if want := "lag[10] [18 2] [7 8] [3] [1 2] [1 1]A"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if f.Allow("ols", ^Specials) == nil {
		t.Error("a model that knows no special terms took one")
	}
	for _, text := range []string{"y ~ z:lag(x)", "y ~ (lag(x) | g)"} {
		if _, err := Parse(text); err == nil {
			t.Errorf("%s was accepted", text)
		}
	}
}
