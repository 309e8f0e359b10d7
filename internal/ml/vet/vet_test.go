package vet

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func TestChecksNameTheFault(t *testing.T) {
	good := mat.NewDense(2, 2, []float64{1, 2, 3, 4})
	_, nan := Matrix(mat.NewDense(2, 2, []float64{1, 2, math.NaN(), 4}))
	_, empty := Matrix(&mat.Dense{})
	_, width := Inputs(good, 3)
	_, short := Regression(good, []float64{1})
	_, inf := Regression(good, []float64{1, math.Inf(1)})
	_, _, single := Classification(good, []int{1, 1})
	_, _, negative := Classification(good, []int{0, -1})
	for want, err := range map[string]error{
		"row 2, column 1 is NaN":        nan,
		"0 × 0":                         empty,
		"2 columns":                     width,
		"1 values for 2 rows":           short,
		"row 2 of the response is +Inf": inf,
		"single class":                  single,
		"label of row 2 is -1":          negative,
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
