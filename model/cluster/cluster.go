// Package cluster divides rows into groups by their Euclidean distances: by
// k-means, by merging, or by density. No function scales the columns.
package cluster

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/ml/vet"
	"github.com/occam-bayes/occam/internal/num/linalg"
)

// Noise is the label of a row that is in no cluster.
const Noise = -1

// A Model is a division into clusters, numbered from 0. A new row joins that of its nearest anchor.
type Model struct {
	// Anchors holds the centres of k-means, the rows of a hierarchy, or the core
	// rows of DBSCAN. It is nil if there are none.
	Anchors *mat.Dense `json:"anchors"`
	Owners  []int      `json:"owners"` // the cluster of each anchor
	Reach   float64    `json:"reach"`  // a row further from every anchor is Noise

	Labels []int `json:"-"` // of the rows fitted
	Sizes  []int `json:"-"`
	// Silhouettes has the mean silhouette of 2, 3, … clusters, if that chose their number.
	Silhouettes []float64 `json:"-"`
	// Inertia is the sum of squared distances from the centres of k-means.
	Inertia float64 `json:"-"`
	// Heights are those of a hierarchy's merges, lowest first.
	Heights []float64 `json:"-"`
}

// Predict returns each row's cluster, and its distance from the nearest anchor.
func (m *Model) Predict(x mat.Matrix) (labels []int, distances []float64, err error) {
	n, _ := x.Dims()
	if m.Anchors == nil {
		return slices.Repeat([]int{Noise}, n), slices.Repeat([]float64{math.Inf(1)}, n), nil
	}
	anchors := linalg.Of(m.Anchors)
	d, err := vet.Inputs(x, anchors.Cols)
	if err != nil {
		return nil, nil, err
	}
	tiles, squares := linalg.Tiles(anchors), make([]float64, anchors.Rows)
	for i := range n {
		linalg.AllDistances(squares, tiles, d.RawRowView(i))
		nearest := floats.MinIdx(squares)
		labels, distances = append(labels, m.Owners[nearest]), append(distances, math.Sqrt(squares[nearest]))
		if distances[i] > m.Reach {
			labels[i] = Noise
		}
	}
	return labels, distances, nil
}

// renumber orders the k clusters, the largest first unless compare is given, and counts them.
func (m *Model) renumber(k int, compare func(a, b int) int) (order []int) {
	sizes := make([]int, k)
	for _, label := range m.Labels {
		if label != Noise {
			sizes[label]++
		}
	}
	if order = subset.Sequence(k); compare == nil {
		compare = func(a, b int) int { return cmp.Compare(sizes[b], sizes[a]) }
	}
	slices.SortStableFunc(order, compare)
	rank := make([]int, k)
	for r, label := range order {
		rank[label] = r
	}
	for i, label := range m.Labels {
		if label != Noise {
			m.Labels[i] = rank[label]
		}
	}
	m.Sizes = subset.Pick(sizes, order)
	return order
}

// Silhouette returns the mean over the rows of (b − a) / max(a, b), where a is a
// row's mean distance within its cluster and b that to the nearest other cluster
// (Rousseeuw 1987). It takes a sample of over 2,000 rows, leaves out noise, and
// is NaN for one cluster.
func Silhouette(x mat.Matrix, labels []int) (float64, error) {
	const most = 2000
	d, err := vet.Matrix(x)
	if err != nil {
		return 0, err
	}
	if n := d.RawMatrix().Rows; len(labels) != n {
		return 0, fmt.Errorf("there are %d labels for %d rows", len(labels), n)
	}
	rows := slices.DeleteFunc(seeded.Rand(0, 0).Perm(len(labels)), func(i int) bool { return labels[i] < 0 })
	if rows = rows[:min(len(rows), most)]; len(rows) == 0 {
		return math.NaN(), nil
	}
	d, labels = subset.Rows(d, rows), subset.Pick(labels, rows)
	tiles, squares := linalg.Tiles(linalg.Of(d)), make([]float64, len(rows))
	sizes, sums, total := make([]float64, slices.Max(labels)+1), make([]float64, slices.Max(labels)+1), 0.0
	for _, label := range labels {
		sizes[label]++
	}
	for i, own := range labels {
		linalg.AllDistances(squares, tiles, d.RawRowView(i))
		clear(sums)
		for j, label := range labels {
			sums[label] += math.Sqrt(squares[j])
		}
		within, beyond := sums[own]/(sizes[own]-1), math.Inf(1)
		for label, size := range sizes {
			if label != own && size > 0 {
				beyond = min(beyond, sums[label]/size)
			}
		}
		if sizes[own] > 1 && beyond != within {
			total += (beyond - within) / max(beyond, within)
		}
	}
	return total / float64(len(rows)), nil
}

// choose returns the division into k clusters or, if k is 0, that of 2 to 10 with the best silhouette.
func choose(ctx context.Context, x *mat.Dense, k int, divide func(k int) (*Model, error)) (best *Model, err error) {
	n := x.RawMatrix().Rows
	switch {
	case k < 0 || k > n:
		return nil, fmt.Errorf("%d rows cannot form %d clusters; ask for fewer", n, k)
	case k > 0 || n < 3:
		return divide(max(k, 1))
	}
	var scores []float64
	for k := 2; k <= min(10, n-1); k++ {
		m, err := divide(k)
		if best != nil && err != nil && ctx.Err() == nil { // there are no more distinct rows
			break
		} else if err != nil {
			return nil, err
		}
		score, err := Silhouette(x, m.Labels)
		if err != nil {
			return nil, err
		}
		if scores = append(scores, score); floats.MaxIdx(scores) == len(scores)-1 {
			best = m
		}
	}
	best.Silhouettes = scores
	return best, nil
}
