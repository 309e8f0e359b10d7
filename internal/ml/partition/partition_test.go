package partition

import (
	"slices"
	"testing"

	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/base/subset"
)

func TestFoldsScoreEachRowOnce(t *testing.T) {
	labels := []int{0, 0, 0, 0, 0, 0, 1, 1, 1, 2, 2, 2, 4}
	for name, folds := range map[string][]Fold{
		"plain":      Folds(len(labels), 3, seeded.Rand(1, 0)),
		"stratified": StratifiedFolds(labels, 3, seeded.Rand(1, 0)),
		"grouped":    GroupedFolds(labels, 3, seeded.Rand(1, 0)),
	} {
		var scored []int
		for _, f := range folds {
			scored = append(scored, f.Test...)
			if all := slices.Sorted(slices.Values(slices.Concat(f.Train, f.Test))); !slices.Equal(all, subset.Sequence(len(labels))) {
				t.Errorf("%s: a fold holds rows %v", name, all)
			}
			test := subset.Pick(labels, f.Test)
			if name == "stratified" && !slices.Equal(test[:4], []int{0, 0, 1, 2}) {
				t.Errorf("a stratified fold has labels %v", test)
			}
			for _, g := range subset.Pick(labels, f.Train) {
				if name == "grouped" && slices.Contains(test, g) {
					t.Errorf("group %d is on both sides", g)
				}
			}
		}
		if slices.Sort(scored); !slices.Equal(scored, subset.Sequence(len(labels))) {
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
		if slices.Max(subset.Pick(times, f.Train)) >= slices.Min(subset.Pick(times, f.Test)) {
			t.Errorf("fold %v trains on the future", f)
		}
	}
}
