package formula_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/internal/regression/frame"
	"github.com/occam-bayes/occam/table"
)

type referenceCase struct {
	Formula, Data   string
	NRows           int `json:"n_rows"`
	Columns         []string
	Rank            int
	ResponseSum     float64     `json:"response_sum"`
	FirstRows       [][]float64 `json:"first_rows"`
	ColumnSums      []float64   `json:"column_sums"`
	RowWeightedSums []float64   `json:"row_weighted_sums"`
	OffsetSum       float64     `json:"offset_sum"`
	DroppedRows     []int       `json:"dropped_rows"`
	NewData         *struct {
		CSV    []string
		Rows   [][]float64
		Offset []float64
	} `json:"new_data"`
	Blocks []struct {
		Group   string
		NLevels int `json:"n_levels"`
		Columns []string
	}
}

type reference struct {
	InlineData    map[string][]string `json:"inline_data"`
	Cases, Errors []referenceCase
	GroupCases    []referenceCase `json:"group_cases"`
}

func lines(t testing.TB, lines ...string) *table.Table {
	t.Helper()
	tb, err := table.Read(strings.NewReader(strings.Join(lines, "\n")), table.Settings{Missing: "drop"})
	if err != nil {
		t.Fatal(err)
	}
	return tb
}

func (r reference) table(t testing.TB, name string) *table.Table {
	t.Helper()
	if inline, ok := r.InlineData[name]; ok {
		return lines(t, inline...)
	}
	tb, err := table.ReadFile(reftest.Path(t, "data/"+name), table.Settings{Missing: "drop"})
	if err != nil {
		t.Fatal(err)
	}
	return tb
}

// learn returns the coding as it is after saving and loading.
func learn(text string, tb *table.Table) (*formula.Coding, *formula.Design, error) {
	f, err := formula.Parse(text)
	if err != nil {
		return nil, nil, err
	}
	c, d, err := f.Learn(tb)
	if err != nil {
		return nil, nil, err
	}
	saved, err := json.Marshal(c)
	if err != nil {
		panic(err)
	}
	loaded := new(formula.Coding)
	if err := json.Unmarshal(saved, loaded); err != nil {
		panic(err)
	}
	return loaded, d, nil
}

func mustLearn(t testing.TB, text string, tb *table.Table) (*formula.Coding, *formula.Design) {
	t.Helper()
	c, d, err := learn(text, tb)
	if err != nil {
		t.Fatal(err)
	}
	return c, d
}

// row returns a row of the design as R has it, with the intercept.
func row(d *formula.Design, i int) (x []float64) {
	if d.Intercept {
		x = append(x, 1)
	}
	if d.X != nil {
		x = append(x, d.X.RawRowView(i)...)
	}
	return x
}

// spelling removes the differences between R's names and ours.
func spelling(intercept bool, names []string) string {
	if intercept {
		names = append([]string{"intercept"}, names...)
	}
	return strings.NewReplacer("(Intercept)", "intercept", "=", "", "`", "").Replace(strings.Join(names, "; "))
}

func near(t *testing.T, what string, got, want []float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s = %v, want %v", what, got, want)
	}
	for j := range want {
		reftest.Near(t, fmt.Sprintf("%s[%d]", what, j), got[j], want[j], 1e-9)
	}
}

func TestDesignsEqualRs(t *testing.T) {
	r := reftest.Load[reference](t, "formula.json")
	for _, c := range r.Cases {
		t.Run(c.Formula, func(t *testing.T) {
			tb := r.table(t, c.Data)
			coding, d := mustLearn(t, c.Formula, tb)
			if got, want := spelling(d.Intercept, d.Names), spelling(false, c.Columns); got != want {
				t.Fatalf("columns %s, want %s", got, want)
			}
			if len(d.Rows) != c.NRows || slices.ContainsFunc(c.DroppedRows, func(i int) bool { return slices.Contains(d.Rows, i-1) }) {
				t.Fatalf("kept rows %v, want all but %v", d.Rows, c.DroppedRows)
			}
			if (len(d.Notes) > 0) != (len(c.DroppedRows) > 0) {
				t.Errorf("notes %q with dropped rows %v", d.Notes, c.DroppedRows)
			}
			if rank := len(c.Columns) - len(frame.Collinear(&d.Predictor)); rank != c.Rank {
				t.Errorf("rank %d, want %d", rank, c.Rank)
			}
			sums, weighted := make([]float64, len(c.Columns)), make([]float64, len(c.Columns))
			for i := range d.Rows {
				floats.Add(sums, row(d, i))
				floats.AddScaled(weighted, float64(i+1), row(d, i))
			}
			near(t, "column sums", sums, c.ColumnSums)
			near(t, "weighted sums", weighted, c.RowWeightedSums)
			near(t, "response and offset", []float64{floats.Sum(d.Responses[0].Values), floats.Sum(d.Offset)}, []float64{c.ResponseSum, c.OffsetSum})
			for i, want := range c.FirstRows {
				near(t, "first rows", row(d, i), want)
			}
			if c.NewData == nil {
				return
			}
			d, err := coding.Design(lines(t, c.NewData.CSV...), formula.Use{})
			if err != nil {
				t.Fatal(err)
			}
			for i, want := range c.NewData.Rows {
				near(t, "new rows", row(d, i), want)
			}
			near(t, "new offset", d.Offset, c.NewData.Offset)
		})
	}
}

func TestGroupsEqualLme4s(t *testing.T) {
	r := reftest.Load[reference](t, "formula.json")
	block := func(group string, levels int, columns []string) string {
		return fmt.Sprint(slices.Sorted(strings.SplitSeq(group, ":")), levels, spelling(false, columns))
	}
	for _, c := range r.GroupCases {
		_, d := mustLearn(t, c.Formula, r.table(t, c.Data))
		got, want := []string{spelling(d.Intercept, d.Names)}, []string{spelling(false, c.Columns)}
		for _, g := range d.Groups {
			got = append(got, block(g.Name, len(g.Levels), g.Effects))
		}
		for _, b := range c.Blocks {
			want = append(want, block(b.Group, b.NLevels, b.Columns))
		}
		slices.Sort(got)
		if slices.Sort(want); !slices.Equal(got, want) {
			t.Errorf("%s: %q, want %q", c.Formula, got, want)
		}
	}
}

func TestReferenceErrors(t *testing.T) {
	r := reftest.Load[reference](t, "formula.json")
	want := []string{
		`no column "weight"`, `ends after "+"`, "never closed", "cyl has 3", `column "wool" holds text`,
		`column "tension" is "extreme" at row 1 (line 2), which is not among the levels that the model knows: "high", "low"`, `no column "hp"`,
	}
	for i, c := range r.Errors {
		coding, _, err := learn(c.Formula, r.table(t, c.Data))
		if err == nil && c.NewData != nil {
			_, err = coding.Design(lines(t, c.NewData.CSV...), formula.Use{})
		}
		if err == nil || !strings.Contains(err.Error(), want[i]) {
			t.Errorf("%s: error %v, want %s", c.Formula, err, want[i])
		}
	}
}
