package posterior

import (
	"cmp"
	"math"
	"slices"
)

// A ranked is a draw with its position in the chains.
type ranked struct {
	value float64
	at    int32
	key   uint32 // the value's cell among 2^(2·radixBits) equal ones
}

const (
	radixBits = 10
	radixMask = 1<<radixBits - 1
	// Below this many draws, clearing the counts costs more than comparing.
	radixLeast = 96
	// Each level narrows the range a millionfold, so only values spread over
	// many orders of magnitude go deeper.
	radixLevels = 3
)

// sortRanked sorts a, whose values lie in [lo, hi] and are not NaN, with tmp as
// scratch. It is a radix sort on the values rounded to a million cells, which
// then sorts the few cells that hold several.
func sortRanked(a, tmp []ranked, lo, hi float64, level int) {
	scale := (1<<(2*radixBits) - 1) / (hi - lo)
	if len(a) < radixLeast || level == radixLevels || !(scale > 0 && scale <= math.MaxFloat64) {
		slices.SortFunc(a, func(p, q ranked) int { return cmp.Compare(p.value, q.value) })
		return
	}
	var low, high [1 << radixBits]int32
	for i := range a {
		key := uint32(int32((a[i].value - lo) * scale))
		a[i].key = key
		low[key&radixMask]++
		high[key>>radixBits&radixMask]++
	}
	var lowSum, highSum int32
	for k := range low {
		low[k], lowSum = lowSum, lowSum+low[k]
		high[k], highSum = highSum, highSum+high[k]
	}
	tmp = tmp[:len(a)]
	for _, r := range a {
		slot := &low[r.key&radixMask]
		tmp[*slot] = r
		*slot++
	}
	for _, r := range tmp {
		slot := &high[r.key>>radixBits&radixMask]
		a[*slot] = r
		*slot++
	}
	for i := 1; i < len(a); i++ {
		if a[i].value >= a[i-1].value {
			continue
		}
		// Values out of order share a cell.
		key := a[i].key
		start, end := i-1, i+1
		for start > 0 && a[start-1].key == key {
			start--
		}
		for end < len(a) && a[end].key == key {
			end++
		}
		lo, hi := a[i].value, a[i].value
		for _, r := range a[start:end] {
			lo, hi = min(lo, r.value), max(hi, r.value)
		}
		sortRanked(a[start:end], tmp, lo, hi, level+1)
		i = end
	}
}

// quantile interpolates linearly between order statistics, as R's type 7 does.
func quantile(n int, at func(i int) float64, p float64) float64 {
	whole, part := math.Modf(float64(n-1) * p)
	below := at(int(whole))
	if part == 0 {
		return below
	}
	above := at(int(whole) + 1)
	if above == below {
		return below
	}
	return float64((1-part)*below) + float64(part*above)
}
