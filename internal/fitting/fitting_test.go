package fitting

import (
	"slices"
	"strings"
	"testing"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/table"
)

func TestAMeasureIgnoresOrderAndPlainRows(t *testing.T) {
	weighted := Measure([]float64{1, 2, 3}, []float64{1, 2, 5}, nil)
	switch {
	case weighted != Measure([]float64{3, 9, 2}, []float64{5, 1, 2}, []int8{0, 0, 0}):
		t.Error("the order, or a row of weight 1, changes the measure")
	case weighted == Measure([]float64{1, 2, 3}, []float64{1, 5, 2}, nil):
		t.Error("other weights give the same measure")
	case weighted == Measure([]float64{1, 2, 3}, []float64{1, 2, 5}, []int8{1, 0, 0}):
		t.Error("censoring leaves the measure alone")
	}
}

func TestOnlyTheCellsThatWereFittedAreHashed(t *testing.T) {
	hash := func(text string) string {
		rows, d := reftest.Must(table.Read(strings.NewReader(text), table.Settings{})), &fit.Data{Inputs: []string{"x"}}
		if err := Describe(d, rows, []int{0, 2}, nil); err != nil || !slices.Equal(d.Omitted, []int{1}) {
			t.Fatalf("rows %v are omitted: %v", d.Omitted, err)
		}
		return hashRows(d)
	}
	first := hash("x,z\n1,a\n2,b\n3,c\n")
	if first != hash("z,x\nq,1.0\nq,7\nq,3\n") {
		t.Error("an omitted row or an unused column changes the hash")
	}
	if first == hash("x,z\n1,a\n2,b\n4,c\n") {
		t.Error("a fitted cell does not change the hash")
	}
}

func TestALongVectorCrowdsOutNoScalar(t *testing.T) {
	all := []fit.Parameter{{Name: "a[1]"}, {Name: "a[2]"}, {Name: "a[3]"}, {Name: "z", Folded: true}, {Name: "sigma"}}
	var names []string
	for _, p := range Leading(all, 3) {
		names = append(names, p.Name)
	}
	if want := []string{"a[1]", "a[2]", "sigma"}; !slices.Equal(names, want) {
		t.Errorf("%v lead, want %v", names, want)
	}
}
