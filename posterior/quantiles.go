package posterior

import (
	"math"
	"slices"
	"sort"
)

// Quantiles returns the quantiles of x at the given probabilities, interpolated
// as R and NumPy do by default. They are NaN if x is empty or holds NaN, as is
// one whose probability is outside [0, 1].
func Quantiles(x []float64, probabilities ...float64) []float64 {
	q := slices.Repeat([]float64{math.NaN()}, len(probabilities))
	var (
		h  histogram
		at func(rank int) float64
	)
	if len(x) >= cells/4 && h.countWhole(x) {
		at = func(rank int) float64 { return float64(h.holding(rank)) }
	} else if e := scan(x); len(x) == 0 || e.nans > 0 {
		return q
	} else if h.lo, h.scale = e.lo, (cells-1)/(e.hi-e.lo); len(x) < cells/4 || !(h.scale > 0 && h.scale <= math.MaxFloat64) {
		sorted := slices.Clone(x)
		slices.Sort(sorted)
		at = func(rank int) float64 { return sorted[rank] }
	} else {
		kept := h.keep(x, probabilities)
		at = func(rank int) float64 {
			c := h.holding(rank)
			return kept[rank-h.below[c]+h.keptBelow[c]]
		}
	}
	for i, p := range probabilities {
		if p >= 0 && p <= 1 {
			q[i] = quantile(len(x), at, p)
		}
	}
	return q
}

const cells = 512

// A histogram finds order statistics by sorting only the cells that hold them.
type histogram struct {
	lo, scale        float64
	below, keptBelow [cells + 1]int // how many values the earlier cells have
}

func (h *histogram) cell(x float64) int { return int((x-h.lo)*h.scale) & (cells - 1) }

// holding returns the cell of the value of a rank.
func (h *histogram) holding(rank int) int { return sort.SearchInts(h.below[:], rank+1) - 1 }

// countWhole gives each count from 0 a cell, if x holds only those that there is room for.
func (h *histogram) countWhole(x []float64) bool {
	var counts [4][cells]int32 // several, so that a run of one value does not wait on one counter
	for i, v := range x {
		const units = 1 << 52 // beside which a whole number is the last bits
		c := math.Float64bits(v+units) - math.Float64bits(units)
		if c >= cells || v+units-units != v {
			return false
		}
		counts[i&3][c]++
	}
	for c := range cells {
		h.below[c+1] = h.below[c] + int(counts[0][c]+counts[1][c]+counts[2][c]+counts[3][c])
	}
	return true
}

// keep counts x, and returns in order the values of the cells that some quantiles need.
func (h *histogram) keep(x, probabilities []float64) []float64 {
	for _, v := range x {
		h.below[h.cell(v)+1]++
	}
	for c := range cells {
		h.below[c+1] += h.below[c]
	}
	var wanted [cells]bool
	for _, p := range probabilities {
		if p >= 0 && p <= 1 {
			rank := int(float64(len(x)-1) * p)
			wanted[h.holding(rank)], wanted[h.holding(min(rank+1, len(x)-1))] = true, true
		}
	}
	for c, keep := range wanted {
		if h.keptBelow[c+1] = h.keptBelow[c]; keep {
			h.keptBelow[c+1] += h.below[c+1] - h.below[c]
		}
	}
	kept, next := make([]float64, h.keptBelow[cells]), h.keptBelow
	for _, v := range x {
		if c := h.cell(v); wanted[c] {
			kept[next[c]] = v
			next[c]++
		}
	}
	for c, keep := range wanted {
		if keep {
			slices.Sort(kept[h.keptBelow[c]:next[c]])
		}
	}
	return kept
}
