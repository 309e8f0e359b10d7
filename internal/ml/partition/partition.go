// Package partition deals rows into the folds of a cross-validation.
package partition

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/occam-bayes/occam/internal/base/subset"
)

// A Fold divides rows, given in increasing order, into those to fit and those
// to score.
type Fold struct{ Train, Test []int }

// InnerFolds is how many folds a model uses to choose one of its own settings.
const InnerFolds = 5

// Folds deals n rows into min(k, n) folds: in turn if rng is nil, so that row i
// is scored in fold i mod k, and otherwise at random.
func Folds(n, k int, rng *rand.Rand) []Fold { return StratifiedFolds(make([]int, n), k, rng) }

// StratifiedFolds is Folds with each label spread evenly over the folds.
func StratifiedFolds(labels []int, k int, rng *rand.Rand) []Fold {
	order := permutation(len(labels), rng)
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(labels[a], labels[b]) })
	home := make([]int, len(labels))
	for turn, i := range order {
		home[i] = turn % k
	}
	return foldsOf(home, min(k, len(labels)))
}

// GroupedFolds keeps the rows of a group together, in at most k folds of sizes
// as even as dealing the largest groups first makes them. Groups are numbered
// from 0; rng, which may be nil, orders groups of equal size.
func GroupedFolds(groups []int, k int, rng *rand.Rand) []Fold {
	size := make([]int, slices.Max(groups)+1)
	for _, g := range groups {
		size[g]++
	}
	order := slices.DeleteFunc(permutation(len(size), rng), func(g int) bool { return size[g] == 0 })
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(size[b], size[a]) })
	load, foldOf := make([]int, min(k, len(order))), make([]int, len(size))
	for _, g := range order {
		foldOf[g] = slices.Index(load, slices.Min(load))
		load[foldOf[g]] += size[g]
	}
	home := make([]int, len(groups))
	for i, g := range groups {
		home[i] = foldOf[g]
	}
	return foldsOf(home, len(load))
}

// OrderedFolds cuts the distinct times into k+1 runs and scores each run but
// the first with a fit to all earlier ones. Rows of equal time stay together,
// so there are fewer than k folds when there are not k+1 distinct times.
func OrderedFolds(times []float64, k int) []Fold {
	distinct := slices.Compact(slices.Sorted(slices.Values(times)))
	k = min(k, len(distinct)-1)
	folds := make([]Fold, k)
	for i, t := range times {
		rank, _ := slices.BinarySearch(distinct, t)
		run := rank * (k + 1) / len(distinct)
		if run > 0 {
			folds[run-1].Test = append(folds[run-1].Test, i)
		}
		for f := run; f < k; f++ {
			folds[f].Train = append(folds[f].Train, i)
		}
	}
	return folds
}

func permutation(n int, rng *rand.Rand) []int {
	if rng != nil {
		return rng.Perm(n)
	}
	return subset.Sequence(n)
}

func foldsOf(home []int, k int) []Fold {
	folds := make([]Fold, k)
	for f := range folds {
		for i, h := range home {
			if h == f {
				folds[f].Test = append(folds[f].Test, i)
			} else {
				folds[f].Train = append(folds[f].Train, i)
			}
		}
	}
	return folds
}
