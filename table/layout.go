package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
)

func (r record) clone() record {
	c := record{make([][]byte, len(r.cells)), slices.Clone(r.quoted), slices.Clone(r.typed), r.line}
	all := bytes.Join(r.cells, nil)
	for j, cell := range r.cells {
		c.cells[j], all = all[:len(cell)], all[len(cell):]
	}
	return c
}

func (r record) text(j int) string {
	if j < 0 || j >= len(r.cells) {
		return ""
	}
	return string(bytes.TrimSpace(r.cells[j]))
}

func (r record) isQuoted(j int) bool { return j < len(r.quoted) && r.quoted[j] }

// reach is the number of cells up to the last that is not empty.
func (r record) reach() int {
	j := len(r.cells)
	for j > 0 && len(bytes.TrimSpace(r.cells[j-1])) == 0 {
		j--
	}
	return j
}

// blank is false for a lone "", which is how a table of one column keeps a missing cell.
func (r record) blank() bool {
	return r.reach() == 0 && (len(r.cells) != 1 || !r.isQuoted(0) || r.typed != nil)
}

// census counts the cells that are not empty, and those that are numbers or dates.
func (r record) census() (filled, values int) {
	for j, raw := range r.cells {
		if _, _, _, ok := readPlain(raw); ok {
			filled, values = filled+1, values+1
		} else if cell := r.text(j); cell != "" {
			if filled++; isValue(cell) {
				values++
			}
		}
	}
	return filled, values
}

// A class is what one cell looks like.
type class uint8

const (
	blank class = iota
	numeral
	calendar
	word
)

func classOf(cell string) class {
	switch {
	case Marks(nil).missingValue(cell):
		return blank
	case readNumber(cell).ok():
		return numeral
	case looksLikeDate(cell):
		return calendar
	}
	return word
}

func isValue(cell string) bool {
	c := classOf(cell)
	return c == numeral || c == calendar
}

// readHead returns the first records that are not blank.
func readHead(next func() (record, error)) ([]record, error) {
	var head []record
	for cells := 0; len(head) < headRows && (cells < headBytes/8 || len(head) < 10); {
		rec, err := next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		if !rec.blank() {
			head, cells = append(head, rec.clone()), cells+len(rec.cells)
		}
	}
	return head, nil
}

// commonWidth returns the width that most records have, the greater in a tie.
func commonWidth(records []record, widthOf func(record) int) (width, count int) {
	counts := map[int]int{}
	for _, r := range records {
		w := widthOf(r)
		if counts[w]++; counts[w] > count || counts[w] == count && w > width {
			width, count = w, counts[w]
		}
	}
	return width, count
}

// A layout is a file's head, taken apart.
type layout struct {
	header   record // empty if there is none
	body     []record
	rowNames bool // each row starts with a cell that the header lacks
	notes    []string
}

func findLayout(head []record, s Settings, separator byte) (layout, error) {
	switch {
	case len(head) == 0:
		return layout{}, errors.New("the table is empty")
	case s.NoHeader:
		return layout{body: head}, nil
	case hasRowNames(head, separator):
		return layout{header: head[0], body: head[1:], rowNames: true,
			notes: []string{"left out the first cell of each row, which has no name in the header and so names the row, as in R"}}, nil
	}
	h := 0
	if s.Skip == 0 {
		h = findHeader(head)
	}
	l := layout{header: head[h], body: head[h+1:]}
	if h > 0 {
		l.notes = append(l.notes, fmt.Sprintf("took line %d as the header, and skipped what is above it (%.40q)", l.header.line, head[0].text(head[0].first())))
	}
	if !s.Header && l.headerLooksLikeData() {
		return l, fmt.Errorf("line %d should name the columns, but looks like data (%.40q); give --no-header if it is, to name them V1, V2, …, or --header if those are the names",
			l.header.line, strings.Join(l.header.texts(), " "))
	}
	return l, nil
}

// hasRowNames recognises R's write.table, whose header is one cell short. A lost
// name or a decimal comma gives that too, so the first cells must look like R's.
func hasRowNames(head []record, separator byte) bool {
	header, body := head[0], head[1:]
	width := len(header.cells) + 1
	if header.typed != nil || header.first() > 0 || header.reach() != width-1 || !slices.ContainsFunc(body, func(r record) bool { return r.reach() == width }) {
		return false
	}
	quoted := header.isQuoted(0) && body[0].isQuoted(0)
	_, values := body[0].census()
	_, valuesLast := body[len(body)-1].census()
	if values == 0 && (valuesLast > 0 || !quoted) || !quoted && (separator != '\t' || width < 3) {
		return false // a title above a header, or a fault
	}
	seen := map[string]bool{"": true}
	for i, r := range body {
		name := r.text(0)
		if len(r.cells) != width || seen[name] || !quoted && classOf(name) != word && name != strconv.Itoa(i+1) {
			return false
		}
		seen[name] = true
	}
	return true
}

// headerLooksLikeData reports whether nothing sets the header apart from the rows below.
func (l layout) headerLooksLikeData() bool {
	values, words, recurring := 0, 0, 0
	for j := range l.header.cells {
		name := l.header.text(j)
		own := classOf(name)
		switch {
		case own == blank:
			continue
		case !slices.ContainsFunc(l.body, func(r record) bool { return classOf(r.text(j)) == own }) &&
			slices.ContainsFunc(l.body, func(r record) bool { return classOf(r.text(j)) != blank }):
			return false
		case own != word:
			values++
			continue
		case slices.ContainsFunc(l.body, func(r record) bool { return r.text(j) == name }):
			recurring++
		}
		words++
	}
	if values == 0 { // a header that is repeated whole is another fault
		return words > 1 && recurring == words &&
			!slices.ContainsFunc(l.body, func(r record) bool { return slices.Equal(r.texts(), l.header.texts()) })
	}
	named := words > recurring || l.header.first() > 0
	return !named || !isSeries(l.header) || len(l.body) > 0 && isSeries(l.body[0])
}

// isSeries reports whether a row's numbers are rising years, or many equal steps
// as wavelengths are: the names of a wide table's columns.
func isSeries(r record) bool {
	x := r.numbers()
	if len(x) == 0 || len(x) > 1 && !ascending(r) {
		return false
	}
	years, even := true, len(x) >= 5
	for k := range x {
		years = years && x[k] >= 1800 && x[k] <= 2200 && x[k] == math.Floor(x[k])
		even = even && (k == 0 || math.Abs((x[k]-x[k-1])/(x[1]-x[0])-1) < 1e-6)
	}
	return years || even
}

func (r record) first() int {
	return slices.IndexFunc(r.cells, func(cell []byte) bool { return len(bytes.TrimSpace(cell)) > 0 })
}

// findHeader passes over titles and remarks: rows that fill at most half of
// the table's width, and rows of text that a better header follows.
func findHeader(head []record) int {
	width := 0 // what the last rows fill, which are data
	for _, r := range head[len(head)/2:] {
		filled, _ := r.census()
		width = max(width, filled)
	}
	wide := func(r record) bool {
		filled, _ := r.census()
		return 2*filled > width || filled == 1 && width == 2 && r.first() > 0 // pandas leaves its index unnamed
	}
	h := max(0, slices.IndexFunc(head, wide))
	if _, values := head[h].census(); values > 0 && h > 0 {
		// Data under a header that is too short: let the rows be found ragged.
		if filled, values := head[h-1].census(); filled > 1 && values == 0 && !ascending(head[h]) {
			return h - 1
		}
	}
	for k := h + 1; k < min(len(head)-1, h+20); k++ {
		filled, values := head[k].census()
		_, valuesBelow := head[k+1].census()
		if values > 0 || valuesBelow == 0 || !wide(head[k]) || hasMissing(head[k]) {
			continue
		}
		// Row k is all text, above numbers. Is what precedes it a preamble?
		above, valuesAbove := head[h].census()
		narrower := filled > above+min(1, head[h].first()) && k == h+1
		commented := strings.HasPrefix(head[h].text(0), "#") && strings.HasPrefix(head[k-1].text(0), "#")
		apart := head[k].line > head[k-1].line+1 || valuesAbove > 0 && !ascending(head[h])
		if !slices.Equal(head[k].texts(), head[h].texts()) && (narrower || commented || apart && filled >= max(2, width)) {
			return k
		}
		break
	}
	return h
}

func (r record) texts() []string {
	texts := make([]string, r.reach())
	for j := range texts {
		texts[j] = r.text(j)
	}
	return texts
}

func hasMissing(r record) bool {
	return slices.ContainsFunc(r.texts(), func(cell string) bool { return cell != "" && classOf(cell) == blank })
}

// ascending reports whether a row's numbers, of which it has two or more, rise
// as years or wavelengths do.
func ascending(r record) bool {
	x := r.numbers()
	return len(x) > 1 && slices.IsSorted(x) && len(slices.Compact(slices.Clone(x))) == len(x)
}

func (r record) numbers() (x []float64) {
	for _, cell := range r.texts() {
		if n := readNumber(cell); n.point.ok {
			x = append(x, n.point.value)
		}
	}
	return x
}
