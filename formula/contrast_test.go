package formula_test

import (
	"slices"
	"testing"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/dev/reftest"
)

// The values are R's contr.sum(3) and contr.helmert(3).
func TestContrasts(t *testing.T) {
	for terms, want := range map[string][]float64{
		`C(g, "contr.sum")`: {1, 0, 0, 1, -1, -1},
		`C(g, "helmert")`:   {-1, -1, 1, -1, 0, 2},
		`C(g)`:              {0, 0, 1, 0, 0, 1},
		`0 + C(g, "sum")`:   {1, 0, 0, 0, 1, 0, 0, 0, 1},
		`x + x:C(g, "sum")`: {2, 2, 0, 3, 0, 3, 5, -5, -5},
	} {
		_, d, err := reftest.Must(formula.Parse("~ " + terms)).Learn(rowsOf("g,x\na,2\nb,3\nc,5\n"))
		if err != nil || !slices.Equal(d.X.RawMatrix().Data, want) {
			t.Errorf("%s gives %v, %v; want %v", terms, d, err, want)
		}
	}
	_, _, err := reftest.Must(formula.Parse(`~ C(g, "poly")`)).Learn(rowsOf("g\na\nb\n"))
	reftest.Refused(t, err, "sum, helmert")
}
