// Package render words and rounds a fit for people: as text for a terminal, and
// as the sections that the report lays out.
package render

import (
	"math"
	"strconv"
	"strings"
	"unicode"
)

// absent stands for a number that is undefined.
const absent = "–"

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// Rounded writes x to the last digit that an error of that size leaves standing.
// With no error to go by, it is [Number].
func Rounded(x, err float64) string {
	if !finite(x) || !finite(err) || err <= 0 {
		return Number(x)
	}
	return atPlace(x, int(math.Floor(math.Log10(2*err))))
}

// atPlace writes x rounded to a multiple of 10^place.
func atPlace(x float64, place int) string {
	unit := math.Pow10(place)
	steps := math.Round(x / unit)
	if !finite(steps) || math.Abs(steps) > 1e15 {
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
	if !finite(x) {
		return Number(x)
	}
	return atPlace(x, -decimals)
}

// Count writes a number of things, such as "1 row" or "12,000 rows".
func Count(n int, thing string) string {
	text := strconv.Itoa(n)
	for i := len(text) - 3; i > 0 && n >= 10_000; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	if n != 1 {
		thing += "s"
	}
	return text + " " + thing
}

// Line returns users' text with nothing that could steer a terminal.
func Line(text string) string { return strings.ReplaceAll(Lines(text), "\n", " ") }

// Lines is [Line], but keeps line breaks.
func Lines(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\t':
			return ' '
		case r != '\n' && unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// Shorten returns text cut to n characters, with its start and its end, where
// labels tend to differ.
func Shorten(text string, n int) string {
	runes := []rune(Line(text))
	if len(runes) <= n {
		return string(runes)
	}
	tail := n / 3
	return string(runes[:n-tail-1]) + "…" + string(runes[len(runes)-tail:])
}
