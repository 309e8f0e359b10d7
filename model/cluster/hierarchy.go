package cluster

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/base/memory"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/ml/vet"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// A Linkage is the distance between two clusters.
type Linkage string

// The linkages. The zero value is Ward.
const (
	Ward     Linkage = "ward"     // √(2 × the rise in the sum of squares)
	Single   Linkage = "single"   // of their nearest rows
	Complete Linkage = "complete" // of their furthest
	Average  Linkage = "average"
)

// updates gives the distance from a cluster of size nk to the union of two
// others, from its distances to each and theirs to each other (Lance and Williams 1967).
var updates = map[Linkage]func(da, db, dab, na, nb, nk float64) float64{
	Single:   func(da, db, _, _, _, _ float64) float64 { return min(da, db) },
	Complete: func(da, db, _, _, _, _ float64) float64 { return max(da, db) },
	Average:  func(da, db, _, na, nb, _ float64) float64 { return (na*da + nb*db) / (na + nb) },
	Ward: func(da, db, dab, na, nb, nk float64) float64 {
		return math.Sqrt(max(0, (na+nk)*da*da+(nb+nk)*db*db-nk*dab*dab) / (na + nb + nk))
	},
}

// HierarchySettings tunes [Hierarchy]. The zero value is ready to use.
type HierarchySettings struct {
	Clusters int // 0 means that the silhouette chooses
	Linkage  Linkage
}

type merge struct {
	a, b   int // a row of each
	height float64
}

// Hierarchy merges the nearest clusters until few enough are left, the largest
// first. It takes time and memory in the square of the rows.
func Hierarchy(ctx context.Context, x mat.Matrix, s HierarchySettings) (*Model, error) {
	d, err := vet.Matrix(x)
	if err != nil {
		return nil, err
	}
	update, n := updates[cmp.Or(s.Linkage, Ward)], d.RawMatrix().Rows
	if update == nil {
		return nil, fmt.Errorf("there is no linkage %q; choose ward, single, complete or average", s.Linkage)
	}
	if err := memory.Afford(float64(n)*float64(n)/2, fmt.Sprintf("a hierarchy of %d rows", n), "use kmeans, or a sample of the rows"); err != nil {
		return nil, err
	}
	merges := mergeAll(ctx, linalg.Of(d), update)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return choose(ctx, d, s.Clusters, func(k int) (*Model, error) {
		m, parent := &Model{Anchors: mat.DenseCopyOf(d), Reach: math.Inf(1)}, subset.Sequence(n)
		root := func(i int) int {
			for ; parent[i] != i; i = parent[i] {
				parent[i] = parent[parent[i]]
			}
			return i
		}
		for i, step := range merges {
			if m.Heights = append(m.Heights, step.height); i < n-k {
				parent[root(step.a)] = root(step.b)
			}
		}
		numbers := map[int]int{}
		for i := range n {
			if _, ok := numbers[root(i)]; !ok {
				numbers[root(i)] = len(numbers)
			}
			m.Labels = append(m.Labels, numbers[root(i)])
		}
		m.renumber(k, nil)
		m.Owners = m.Labels
		return m, nil
	})
}

// mergeAll follows chains of nearest neighbours (Müllner 2011, arXiv:1109.2378).
func mergeAll(ctx context.Context, x linalg.Matrix, update func(da, db, dab, na, nb, nk float64) float64) (merges []merge) {
	n, tiles := x.Rows, linalg.Tiles(x)
	distances, squares := make([]float64, n*(n-1)/2), make([]float64, n)
	at := func(i, j int) *float64 { return &distances[max(i, j)*(max(i, j)-1)/2+min(i, j)] }
	for i := 1; i < n && ctx.Err() == nil; i++ {
		linalg.AllDistances(squares, tiles[:i/linalg.TileSize+1], x.Row(i))
		simd.Sqrt(distances[i*(i-1)/2:][:i], squares)
	}
	active, sizes := subset.Sequence(n), slices.Repeat([]float64{1}, n)
	var chain []int
	for len(active) > 1 && ctx.Err() == nil {
		if len(chain) == 0 {
			chain = append(chain, active[0])
		}
		a, b, least := chain[len(chain)-1], -1, math.Inf(1)
		if len(chain) > 1 { // a tie goes back along the chain, which so ends
			b = chain[len(chain)-2]
			least = *at(a, b)
		}
		for _, k := range active {
			if k != a && (*at(a, k) < least || b < 0) {
				b, least = k, *at(a, k)
			}
		}
		if len(chain) == 1 || b != chain[len(chain)-2] {
			chain = append(chain, b)
			continue
		}
		a, b = min(a, b), max(a, b)
		chain, merges = chain[:len(chain)-2], append(merges, merge{a, b, least})
		active = slices.DeleteFunc(active, func(k int) bool { return k == a })
		for _, k := range active {
			if k != b {
				*at(b, k) = update(*at(a, k), *at(b, k), least, sizes[a], sizes[b], sizes[k])
			}
		}
		sizes[b] += sizes[a]
	}
	slices.SortStableFunc(merges, func(p, q merge) int { return cmp.Compare(p.height, q.height) })
	return merges
}
