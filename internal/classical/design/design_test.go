package design

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/table"
)

func csv(text string) *table.Table {
	return reftest.Must(table.Read(strings.NewReader(text), table.Settings{Missing: "drop"}))
}

func coded(t *testing.T, rows, text string, want Demand) (*Design, error) {
	return New(t.Context(), csv(rows), reftest.Must(formula.Parse(text)), want, nil)
}

func equal(t *testing.T, what string, got []float64, want ...float64) {
	if t.Helper(); len(got) != len(want) || !floats.EqualApprox(got, want, 1e-12) {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

const sheet = "y,x,g,w\n9,3,a,1\n5,1,b,2\n0,99,c,0\n8,3,a,1\n"

func TestRowsOfNoWeightLendNothing(t *testing.T) {
	d := reftest.Must(coded(t, sheet, "y | weights(w, scale = FALSE) ~ x + g", Demand{Features: formula.Weights, Units: Standardised, Sorted: true}))
	if !slices.Equal(d.Rows, []int{1, 3, 0}) || len(d.Names) != 2 {
		t.Errorf("the rows are %v, and the columns %v", d.Rows, d.Names)
	}
	equal(t, "x, of weighted mean 2 and sd 1", mat.Col(nil, 0, d.X), -1, 1, 1)
	equal(t, "the response", d.Y(), 5, 8, 9)
	q := reftest.Must(d.Code(csv("x,g,w\n4,a,4\n,a,1\n2,b,0\n"), false))
	equal(t, "new x", mat.Col(nil, 0, q.X), 2, 0)
	equal(t, "the noises", reftest.Must(d.Noises(q)), 0.25, 2.5/3)
	if rows, columns := reftest.Must(d.Code(csv(sheet).Subset([]int{}), false)).X.Dims(); rows != 0 || columns != 2 {
		t.Errorf("no rows are coded as %d × %d", rows, columns)
	}
}

func TestOffsetsLeaveTheResponseUnlessThereIsALink(t *testing.T) {
	for link, want := range map[bool][]float64{false: {8, 3, 0, 7}, true: {9, 5, 0, 8}} {
		equal(t, "the response", reftest.Must(coded(t, sheet, "y ~ x + offset(w)", Demand{Features: formula.Offsets, Link: link})).Y(), want...)
	}
}

func TestColumnsAreNotCentredWithoutAnIntercept(t *testing.T) {
	d := reftest.Must(coded(t, "y,x\n2,1\n3,5\n", "y ~ 0 + x", Demand{Intercept: Optional, Units: Standardised}))
	equal(t, "x", mat.Col(nil, 0, d.X), 0.5, 2.5)
}

func TestAnyTwoLevelsAreEquallyFarApart(t *testing.T) {
	d := reftest.Must(coded(t, sheet, "y ~ g", Demand{Levels: EveryLevel, Units: Standardised}))
	apart := func(a, b int) float64 { return floats.Distance(d.X.RawRowView(a), d.X.RawRowView(b), 2) }
	want := math.Sqrt(2 / (1 - 0.25 - 2.0/16)) // the factor's variance is its Gini impurity
	equal(t, "the distances", []float64{apart(0, 1), apart(0, 2), apart(1, 2)}, want, want, want)
}

func TestBalancedClassesWeighTheSame(t *testing.T) {
	equal(t, "the weights", reftest.Must(coded(t, sheet, "g ~ x", Demand{ClassWeights: Balanced})).Balanced, 2.0/3, 4.0/3, 4.0/3, 2.0/3)
}

func TestNoiseFadesOverAGap(t *testing.T) {
	equal(t, "the correlations", reftest.Must(coded(t, "y,x\n2,1\n3,2\n,3\n5,4\n", "y ~ x", Demand{})).Correlations(0.5), 0, 0.5, 0.25)
}

func TestAnEmptyCellHasNoAnswer(t *testing.T) {
	d := reftest.Must(coded(t, "a,b,y\np,u,1\np,v,4\nq,u,9\nq,u,8\n", "y ~ a * b", Demand{Levels: Estimable}))
	rows := csv("a,b\nq,v\np,v\n")
	strict, lenient := reftest.Must(d.Code(rows, false)), reftest.Must(d.Code(rows, true))
	if len(d.Names) != 2 || !slices.Equal(strict.Rows, []int{-1, 1}) || !slices.Equal(lenient.Rows, []int{0, 1}) || !slices.Equal(lenient.Averaged, []int{0}) {
		t.Errorf("the columns %v answer %+v, or for every row %+v", d.Names, strict, lenient)
	}
}

func TestWhatAKindCannotHonourIsRefused(t *testing.T) {
	for _, c := range []struct {
		formula, says string
		want          Demand
	}{
		{"y | weights(w) ~ x", "cannot use weights()", Demand{}},
		{"y ~ 1", "at least one column", Demand{}},
		{"y ~ 0 + x", "always has an intercept", Demand{Intercept: BuiltIn}},
		{"g ~ x", "needs numbers", Demand{Task: fit.Regression}},
		{"g ~ x + offset(w)", "offset() for classes", Demand{Features: formula.Offsets}},
		{"y ~ x", "response of numbers", Demand{ClassWeights: Balanced}},
		{"g ~ x", "the only choice is balanced", Demand{ClassWeights: "even"}},
	} {
		_, err := coded(t, sheet, c.formula, c.want)
		reftest.Refused(t, err, c.says)
	}
}
