package learn

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/dev/reftest"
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

func TestScalerSendsAConstantToZero(t *testing.T) {
	x := mat.NewDense(3, 2, []float64{0.1, 1e9 + 1, 0.1, 1e9 + 2, 0.1, 1e9 + 3})
	NewScaler(x).Apply(x)
	s := math.Sqrt(1.5)
	if want := mat.NewDense(3, 2, []float64{0, -s, 0, 0, 0, s}); !mat.EqualApprox(x, want, 1e-15) {
		t.Errorf("got %v", mat.Formatted(x))
	}
}

func TestFoldsScoreEachRowOnce(t *testing.T) {
	labels := []int{0, 0, 0, 0, 0, 0, 1, 1, 1, 2, 2, 2, 4}
	for name, folds := range map[string][]Fold{
		"plain":      Folds(len(labels), 3, Rand(1, 0)),
		"stratified": StratifiedFolds(labels, 3, Rand(1, 0)),
		"grouped":    GroupedFolds(labels, 3, Rand(1, 0)),
	} {
		var scored []int
		for _, f := range folds {
			scored = append(scored, f.Test...)
			if all := slices.Sorted(slices.Values(slices.Concat(f.Train, f.Test))); !slices.Equal(all, Sequence(len(labels))) {
				t.Errorf("%s: a fold holds rows %v", name, all)
			}
			test := Pick(labels, f.Test)
			if name == "stratified" && !slices.Equal(test[:4], []int{0, 0, 1, 2}) {
				t.Errorf("a stratified fold has labels %v", test)
			}
			for _, g := range Pick(labels, f.Train) {
				if name == "grouped" && slices.Contains(test, g) {
					t.Errorf("group %d is on both sides", g)
				}
			}
		}
		if slices.Sort(scored); !slices.Equal(scored, Sequence(len(labels))) {
			t.Errorf("%s scores rows %v", name, scored)
		}
	}
}

func TestOrderedFoldsNeverSeeTheFuture(t *testing.T) {
	times := []float64{5, 1, 3, 3, 2, 6, 4, 1}
	folds := OrderedFolds(times, 2)
	if len(folds) != 2 || len(folds[1].Train)+len(folds[1].Test) != len(times) {
		t.Fatalf("got %v", folds)
	}
	for _, f := range folds {
		if slices.Max(Pick(times, f.Train)) >= slices.Min(Pick(times, f.Test)) {
			t.Errorf("fold %v trains on the future", f)
		}
	}
}

func TestScores(t *testing.T) {
	// Of the six pairs, four are ordered rightly and one is tied.
	reftest.Near(t, "AUC", AUC([]int{0, 1, 0, 1, 0}, 1, []float64{0.1, 0.4, 0.4, 0.8, 0.6}, nil), 4.5/6, 1e-15)
	p := mat.NewDense(2, 2, []float64{0.5, 0.5, 0.75, 0.25})
	reftest.Near(t, "log loss", LogLoss([]int{0, 1}, p, nil), 1.5*math.Ln2, 1e-15)
	reftest.Near(t, "R²", R2([]float64{1, 2, 3}, []float64{1, 2, 4}, nil), 0.5, 1e-15)
}
