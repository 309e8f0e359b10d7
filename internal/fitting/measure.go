package fitting

import (
	"math"
	"slices"
)

// Measure returns a digest of how the values of a response count: with what
// weights, and which are not exact, as a censored one is not. A side of 0 is
// exact. Weights and sides may be nil, and the order of the rows does not matter.
func Measure(values, weights []float64, sides []int8) string {
	var marked [][3]uint64
	for i, y := range values {
		weight, side := 1.0, int8(0)
		if weights != nil {
			weight = weights[i]
		}
		if sides != nil {
			side = sides[i]
		}
		if weight != 1 || side != 0 {
			marked = append(marked, [3]uint64{math.Float64bits(y + 0), math.Float64bits(weight), uint64(uint8(side))})
		}
	}
	slices.SortFunc(marked, func(a, b [3]uint64) int { return slices.Compare(a[:], b[:]) })
	return digest(nil, 3*len(marked), func(i int) uint64 { return marked[i/3][i%3] })
}
