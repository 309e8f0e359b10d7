package reftest

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
)

// A Case is one entry of a reference file that lists expected values with their
// tolerances.
type Case struct {
	Name        string
	Data, Setup string
	Expect      map[string]json.RawMessage
	Tolerance   struct {
		tolerance
		Fields map[string]tolerance
	}
}

type tolerance struct {
	Rule     string
	Rel, Abs float64
}

// Values are computed results under the keys of a case's expected values.
// Matrices are given row by row, as one slice.
type Values map[string][]float64

// RunCases runs a subtest for each case of the file whose name starts with
// prefix, and holds what compute returns against every expected number.
func RunCases(t *testing.T, file, prefix string, compute func(t *testing.T, c Case) Values) {
	t.Helper()
	cases := slices.DeleteFunc(Load[[]Case](t, file), func(c Case) bool { return !strings.HasPrefix(c.Name, prefix) })
	if len(cases) == 0 {
		t.Fatalf("%s has no case named %s…", file, prefix)
	}
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) { c.check(t, compute(t, c)) })
	}
}

func (c Case) check(t *testing.T, values Values) {
	for key := range c.Expect {
		want, got := c.Numbers(t, key), values[key]
		if len(got) != len(want) {
			t.Errorf("%s has %d numbers, want %d", key, len(got), len(want))
			continue
		}
		tol, ok := c.Tolerance.Fields[key]
		if !ok {
			tol = c.Tolerance.tolerance
		}
		for i, w := range want {
			gap := math.Abs(got[i] - w)
			if strings.HasPrefix(tol.Rule, "got >=") {
				gap = w - got[i]
			} else if strings.HasPrefix(tol.Rule, "got <=") {
				gap = got[i] - w
			}
			if !math.IsNaN(w) && !(gap <= tol.Abs+tol.Rel*math.Abs(w)) {
				t.Errorf("%s[%d] = %.15g, want %.15g", key, i, got[i], w)
			}
		}
	}
}

// Numbers returns the numbers expected under a key, flattened, with NaN for
// null. Text holds none.
func (c Case) Numbers(t testing.TB, key string) []float64 {
	t.Helper()
	var root any
	if err := json.Unmarshal(c.Expect[key], &root); err != nil {
		t.Fatalf("%s: %v", key, err)
	}
	var numbers []float64
	var walk func(any)
	walk = func(v any) {
		switch v := v.(type) {
		case nil:
			numbers = append(numbers, math.NaN())
		case float64:
			numbers = append(numbers, v)
		case []any:
			for _, e := range v {
				walk(e)
			}
		}
	}
	walk(root)
	return numbers
}

// Matrix returns numeric columns side by side.
func (tb Table) Matrix(columns ...string) *mat.Dense {
	tb.t.Helper()
	x := mat.NewDense(len(tb.Rows), len(columns), nil)
	for j, name := range columns {
		x.SetCol(j, tb.Numbers(name))
	}
	return x
}

// Others returns the names of all columns but one.
func (tb Table) Others(column string) []string {
	return slices.DeleteFunc(slices.Clone(tb.Header), func(name string) bool { return name == column })
}

// Labels numbers a column's distinct cells in alphabetical order.
func (tb Table) Labels(column string) (labels []int, classes []string) {
	tb.t.Helper()
	cells := tb.Text(column)
	classes = slices.Compact(slices.Sorted(slices.Values(cells)))
	for _, cell := range cells {
		labels = append(labels, slices.Index(classes, cell))
	}
	return labels, classes
}
