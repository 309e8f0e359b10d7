// Package render words and rounds a fit for people: as text for a terminal, and
// as the sections that the report lays out.
package render

import (
	"math"
	"strconv"

	"github.com/occam-bayes/occam/internal/num/finite"
)

// absent stands for a number that is undefined.
const absent = "–"

// Rounded writes x to the last digit that an error of that size leaves standing.
// With no error to go by, it is [Number].
func Rounded(x, err float64) string {
	if !finite.Is(x) || !finite.Is(err) || err <= 0 {
		return Number(x)
	}
	return atPlace(x, int(math.Floor(math.Log10(2*err))))
}

// atPlace writes x rounded to a multiple of 10^place.
func atPlace(x float64, place int) string {
	unit := math.Pow10(place)
	steps := math.Round(x / unit)
	if !finite.Is(steps) || math.Abs(steps) > 1e15 {
		return strconv.FormatFloat(x, 'g', -1, 64)
	}
	if steps == 0 {
		if place < -6 {
			return "0"
		}
		return strconv.FormatFloat(0, 'f', max(0, -place), 64)
	}
	x = steps * unit
	if size := math.Abs(x); size >= 1e9 || place < -6 && size < 1e-3 {
		return strconv.FormatFloat(x, 'e', int(math.Log10(math.Abs(steps))), 64)
	}
	return strconv.FormatFloat(x, 'f', max(0, -place), 64)
}

// Number writes x to four significant digits, but keeps all of its whole part.
func Number(x float64) string { return digits(x, 4) }

func digits(x float64, n int) string {
	switch size := math.Abs(x); {
	case math.IsNaN(x):
		return absent
	case x == 0:
		return "0"
	case size >= 1e12 || size < 1e-4:
		return strconv.FormatFloat(x, 'g', n, 64)
	case x == math.Trunc(x):
		return strconv.FormatFloat(x, 'f', 0, 64)
	default:
		text := strconv.FormatFloat(x, 'f', max(0, n-1-int(math.Floor(math.Log10(size)))), 64)
		if exact := strconv.FormatFloat(x, 'f', -1, 64); len(exact) < len(text) {
			return exact
		}
		return text
	}
}

// Fixed writes x with that many decimals.
func Fixed(x float64, decimals int) string {
	if !finite.Is(x) {
		return Number(x)
	}
	return atPlace(x, -decimals)
}
