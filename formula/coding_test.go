package formula_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/table"
)

func rowsOf(text string) *table.Table {
	return reftest.Must(table.Read(strings.NewReader(text), table.Settings{Missing: "drop"}))
}

func describeDesign(d *formula.Design, err error) string {
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(d.Names, d.Rows, mat.Col(nil, 0, d.X))
}

// The names, the rows kept and the first column are those of R's model.matrix,
// but where the dot leaves out more, and for Intercept, which is as in brms.
func TestWhatAFormulaTakesOfATable(t *testing.T) {
	full := rowsOf("y,x,z,g\n1,1,2,3\n2,2,5,5\n4,3,3,7\n3,5,1,3\n5,8,9,5\n")
	gappy := rowsOf("y,x,z,g\n1,1,,a\n2,,5,b\n4,3,3,\n3,,,a\n")
	for _, c := range []struct {
		rows          *table.Table
		formula, want string
	}{
		{full, "y ~ . + (x | g)", "[x z]"},
		{full, "y | weights(z) ~ . + offset(log(g))", "[x]"},
		{full, "y ~ .; sigma ~ z + (1 | g)", "[x z]"},
		{full, "y ~ . + log(x) - g", "[x z log(x)]"},
		{full, "y ~ . + x:z", "[x z g x:z]"},
		{full, "y ~ .^2 + (1 | g)", "[x z x:z]"},
		{full, "y ~ . + factor(g)", "[x z factor(g)=5 factor(g)=7]"},
		{full, "y ~ relevel(factor(g), ref = 2)", "=3 relevel(factor(g), ref = 2)=7]"},
		{full, `y ~ relevel(factor(g), ref = "7")`, `=3 relevel(factor(g), ref = "7")=5]`},
		{full, "y ~ relevel(factor(g), ref = 7)", "a number is a position"},
		{full, "y ~ 0 + Intercept + factor(g)", "[Intercept factor(g)=5 factor(g)=7] [0 1 2 3 4] [1 1 1 1 1]"},
		{full, "y ~ Intercept + x", "write 0 + Intercept"},
		{rowsOf("y,Intercept\n1,2\n2,5\n"), "y ~ Intercept", "[2 5]"},
		{gappy, "y ~ is.na(x)", "[is.na(x)=TRUE] [0 1 2 3] [0 1 0 1]"},
		{gappy, "y ~ is.na(x) + z", "[1 2] [1 0]"},
		{gappy, "y ~ ifelse(is.na(x), 0, x) + is.na(x)", "[0 1 2 3] [1 0 3 0]"},
		{gappy, "y ~ scale(ifelse(is.na(x), z, x))", "[0 1 2] [-1 1 0]"},
		{gappy, "y ~ I(!is.na(x) & x > 2)", "[0 1 2 3] [0 0 1 0]"},
		{gappy, `y ~ I(is.na(g) | g == "b")`, "[0 1 2 3] [0 1 1 0]"},
		{gappy, `y ~ ifelse(is.na(g), "aa", g)`, "[0 1 2 3] [0 0 1 0]"},
		{rowsOf("y,id\n1,1.1\n2,1.10\n"), `y ~ I(id == "1.1")`, "[1 0]"},
	} {
		coding, d, err := reftest.Must(formula.Parse(c.formula)).Learn(c.rows)
		got := describeDesign(d, err)
		if !strings.Contains(got, c.want) {
			t.Errorf("%s gives %s, want %s", c.formula, got, c.want)
		}
		if err != nil {
			continue
		}
		var saved formula.Coding
		reftest.Must(0, json.Unmarshal(reftest.Must(json.Marshal(coding)), &saved))
		if again := describeDesign(saved.Design(c.rows, formula.Use{})); again != got {
			t.Errorf("%s gives %s once saved, and %s before", c.formula, again, got)
		}
	}
}

// Format 1 named a number's level by its value, and knew nothing of how it was read.
func TestFirstFormatFindsItsLevels(t *testing.T) {
	var c formula.Coding
	saved := `{"formula": "y ~ factor(g)", "learnt": {"levels factor(g)": {"levels": ["0.05", "1.5", "10"]}}}`
	reftest.Must(0, json.Unmarshal([]byte(saved), &c))
	for text, want := range map[string]string{"g\n1.50\n1E1\n.05\n": "[1 0 0]", "g;h\n10,0;1\n1,5;1\n": "[0 1]", "g\n5%\n150%\n": "[0 1]"} {
		if got := describeDesign(c.Design(rowsOf(text), formula.Use{})); !strings.HasSuffix(got, want) {
			t.Errorf("%q gives %s, want %s", text, got, want)
		}
	}
}
