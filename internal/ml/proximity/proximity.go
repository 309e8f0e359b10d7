// Package proximity finds the least of many distances.
package proximity

import (
	"slices"
	"sort"
)

// Nearest returns the positions of the k least distances, the least first and
// the earlier of equals before the later. It reuses the memory of dst.
func Nearest(dst []int, distances []float64, k int) []int {
	dst = dst[:0]
	for i, d := range distances {
		if len(dst) == k {
			if d >= distances[dst[k-1]] {
				continue
			}
			dst = dst[:k-1]
		}
		dst = slices.Insert(dst, sort.Search(len(dst), func(j int) bool { return distances[dst[j]] > d }), i)
	}
	return dst
}
