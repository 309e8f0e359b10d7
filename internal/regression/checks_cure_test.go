package regression

import "testing"

func TestACurveIsWrittenIntoTheFormula(t *testing.T) {
	for _, c := range []struct {
		formula, column string
		values          int
		want            string
	}{
		{"y ~ log(x) + z + (x | g); sigma ~ z", "x", 50, "'y ~ s(x) + z + (x | g); sigma ~ z'"},
		{"y ~ 0 + x + I(x^2) + offset(x)", "x", 50, "'y ~ 0 + s(x) + offset(x)'"},
		{"y ~ s(x)", "x", 50, "'y ~ s(x, k = 30)'"},
		{"y ~ dose", "dose", 4, "'y ~ factor(dose)'"},
		{"y ~ x * g", "x", 50, "'y ~ x * g + I(x^2)'"},
		{"y ~ . + I(x^2)", "x", 50, "'y ~ . + I(x^2) + I(x^3)'"},
		{"y ~ `it's`", "it's", 50, "'y ~ s(`it'\\''s`)'"},
	} {
		if got := (amender{own: c.formula}).curved(c.column, c.values); got != c.want {
			t.Errorf("%s became %s, want %s", c.formula, got, c.want)
		}
	}
}

func TestAParameterIsFreedAmongOtherFormulas(t *testing.T) {
	for _, c := range []struct {
		amender
		want string
	}{
		{amender{own: "y ~ x; sigma = 1; nu = 4"}, "'y ~ x; nu = 4; sigma ~ x'"},
		{amender{own: "bf(y ~ x) + lf(sigma ~ z)"}, "'y ~ x; sigma ~ z + x'"},
		{amender{"v ~ x", []string{"u ~ x"}, []string{"rescor = TRUE"}}, "'u ~ x; v ~ x; sigma ~ x; rescor = TRUE'"},
	} {
		if got := c.predicting("sigma", false, "x"); got != c.want {
			t.Errorf("%s became %s, want %s", c.own, got, c.want)
		}
	}
}
