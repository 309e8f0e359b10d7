package spell

import (
	"strconv"
	"strings"
	"unicode"
)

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

// Base returns the variable that a scalar is part of: b for b[days].
func Base(name string) string {
	base, _, _ := strings.Cut(name, "[")
	return base
}
