package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

func (r record) clone() record {
	c := record{make([][]byte, len(r.cells)), r.line}
	all := bytes.Join(r.cells, nil)
	for j, cell := range r.cells {
		c.cells[j], all = all[:len(cell)], all[len(cell):]
	}
	return c
}

func (r record) text(j int) string {
	if j >= len(r.cells) {
		return ""
	}
	return string(bytes.TrimSpace(r.cells[j]))
}

// reach is the number of cells up to the last that is not empty.
func (r record) reach() int {
	j := len(r.cells)
	for j > 0 && len(bytes.TrimSpace(r.cells[j-1])) == 0 {
		j--
	}
	return j
}

func (r record) blank() bool { return r.reach() == 0 }

// census counts the cells that are not empty, and those that are numbers or dates.
func (r record) census() (filled, values int) {
	for j := range r.cells {
		if cell := r.text(j); cell != "" {
			if filled++; isValue(cell) {
				values++
			}
		}
	}
	return filled, values
}

func isValue(cell string) bool { return readNumber(cell).ok() || looksLikeDate(cell) }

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
	header record // empty if there is none
	body   []record
	notes  []string
}

func findLayout(head []record, s Settings) (layout, error) {
	switch {
	case len(head) == 0:
		return layout{}, errors.New("the table is empty")
	case s.NoHeader:
		return layout{body: head}, nil
	case s.Skip > 0:
		return layout{header: head[0], body: head[1:]}, nil
	}
	h := findHeader(head)
	l := layout{header: head[h], body: head[h+1:]}
	if h > 0 {
		l.notes = append(l.notes, fmt.Sprintf("took line %d as the header, and skipped what is above it (%.40q)", l.header.line, head[0].text(head[0].first())))
	}
	if filled, values := l.header.census(); values == filled {
		if filled < 3 && l.header.text(l.header.first()) != "0" || !ascending(l.header) {
			return l, fmt.Errorf("line %d should name the columns, but holds numbers; add a header, or give --no-header to name them V1, V2, …", l.header.line)
		}
		l.notes = append(l.notes, fmt.Sprintf("took the numbers on line %d as the columns' names; if they are data, give --no-header", l.header.line))
	} else if values > 0 && len(l.body) > 0 && resembles(l.header, l.body[0]) && !ascending(l.header) {
		l.notes = append(l.notes, fmt.Sprintf("took line %d as the header, though it looks like data; if it is, give --no-header", l.header.line))
	}
	return l, nil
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
	return slices.ContainsFunc(r.texts(), func(cell string) bool { return cell != "" && (isMissing(cell) || missingNumber[cell]) })
}

// ascending reports whether a row's numbers, of which it has two or more, rise
// as years or wavelengths do.
func ascending(r record) bool {
	var last float64
	count := 0
	for _, cell := range r.texts() {
		if n := readNumber(cell); n.point.ok {
			if count++; count > 1 && n.point.value <= last {
				return false
			}
			last = n.point.value
		}
	}
	return count > 1
}

// resembles reports whether two rows have numbers in the same places.
func resembles(a, b record) bool {
	for j := range a.cells {
		if isValue(a.text(j)) != isValue(b.text(j)) {
			return false
		}
	}
	return true
}
