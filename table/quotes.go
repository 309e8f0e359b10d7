package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
)

// quoted splits a record that has quotes, and may run over several lines. If
// those lines are rows in their own right, the quote that joined them is a
// stray, such as a ditto mark, and from then on no quote joins lines.
func (sc *scanner) quoted(line []byte) (record, error) {
	sc.joined = sc.joined[:0]
	first := sc.line
	rec, err := sc.splitQuoted(line)
	if _, open := errors.AsType[unclosed](err); (err == nil || open) && len(sc.joined) > 1 && sc.joinedAreRows() {
		sc.head, sc.line, sc.stray = slices.Concat(sc.joined, sc.head), first-1, first
		sc.cells = sc.cells[:0]
		return sc.next()
	}
	return rec, err
}

// splitQuoted takes a quote that does not open a cell as text, as in 5" nail.
func (sc *scanner) splitQuoted(line []byte) (record, error) {
	first, whole := sc.line, line
	sc.unquoted, sc.ends, sc.inQuotes = sc.unquoted[:0], sc.ends[:0], sc.inQuotes[:0]
	for more := true; more; {
		opened := sc.line
		inside, quoted := bytes.CutPrefix(bytes.TrimLeft(line, " "), []byte{'"'})
		if quoted = quoted && (sc.stray == 0 || sc.closes(inside)); quoted {
			var err error
			if line, err = sc.toClosingQuote(inside, whole); err != nil {
				return record{}, err
			}
		}
		var tail []byte
		tail, line, more = bytes.Cut(line, []byte{sc.separator})
		if sc.line > opened && len(bytes.TrimSpace(tail)) > 0 {
			return record{}, unclosed(opened)
		}
		sc.unquoted, sc.inQuotes = append(sc.unquoted, tail...), append(sc.inQuotes, quoted)
		if sc.ends = append(sc.ends, len(sc.unquoted)); len(sc.ends) > MaxColumns+1 {
			return record{}, fmt.Errorf("line %d: %w", first, tooWide(len(sc.ends)+bytes.Count(line, []byte{sc.separator})))
		}
	}
	sc.cells = sc.cells[:0]
	start := 0
	for _, end := range sc.ends {
		sc.cells, start = append(sc.cells, sc.unquoted[start:end]), end
	}
	return record{cells: sc.cells, quoted: sc.inQuotes, line: first}, nil
}

// closes reports whether a quote closes at the end of a cell of this line.
func (sc *scanner) closes(inside []byte) bool {
	for {
		_, rest, found := bytes.Cut(inside, []byte{'"'})
		if !bytes.HasPrefix(rest, []byte{'"'}) {
			tail, _, _ := bytes.Cut(rest, []byte{sc.separator})
			return found && len(bytes.TrimSpace(tail)) == 0
		}
		inside = rest[1:]
	}
}

// toClosingQuote takes in a quoted cell of the record that starts with the line
// whole, and returns what follows it.
func (sc *scanner) toClosingQuote(line, whole []byte) ([]byte, error) {
	opened := sc.line
	for {
		text, rest, found := bytes.Cut(line, []byte{'"'})
		sc.unquoted = append(sc.unquoted, text...)
		switch {
		case found && len(rest) > 0 && rest[0] == '"':
			sc.unquoted, line = append(sc.unquoted, '"'), rest[1:]
		case found:
			return rest, nil
		default:
			if len(sc.joined) == 0 {
				sc.joined = append(sc.joined, bytes.Clone(whole))
			}
			var err error
			if len(sc.unquoted) > MaxRow || len(sc.joined) > MaxRow/16 {
				return nil, unclosed(opened)
			} else if line, err = sc.readLine(); errors.Is(err, io.EOF) {
				return nil, unclosed(opened)
			} else if err != nil {
				return nil, err
			}
			sc.unquoted, sc.joined = append(sc.unquoted, '\n'), append(sc.joined, bytes.Clone(line))
		}
	}
}

// joinedAreRows reports whether most of the joined lines, each taken alone, have
// the table's width and numbers where the first has them.
func (sc *scanner) joinedAreRows() bool {
	if !slices.ContainsFunc(sc.joined[1:], func(line []byte) bool { return bytes.IndexByte(line, sc.separator) >= 0 }) {
		return false
	}
	alone := &scanner{head: sc.joined[:min(len(sc.joined), headRows)], separator: sc.separator, stray: 1}
	lines := alone.all()
	if len(lines) < 2 || sc.width < 2 || len(lines[0].cells) != sc.width {
		return false
	}
	first, alike := lines[0], 0
	for _, r := range lines[1:] {
		if len(r.cells) == sc.width && r.hasValuesOf(first) {
			alike++
		}
	}
	opening := slices.IndexFunc(first.cells, func(cell []byte) bool { return bytes.HasPrefix(bytes.TrimSpace(cell), []byte{'"'}) })
	switch _, values := first.census(); {
	case values == 0:
		return alike == len(lines)-1 && alike > 1
	case len(lines) == 2 && opening >= 0 && first.text(opening) != `"`: // a cell of two lines may hold numbers itself
		_, before := record{cells: first.cells[:opening]}.census()
		return alike == 1 && before > 0
	}
	return 2*alike > len(lines)-1
}

// hasValuesOf reports whether r has no word where other has a number or a date.
func (r record) hasValuesOf(other record) bool {
	for j := range other.cells {
		if isValue(other.text(j)) && classOf(r.text(j)) == word {
			return false
		}
	}
	return true
}

// unclosed is the error of a quote that opens on that line.
type unclosed int

func (line unclosed) Error() string {
	return fmt.Sprintf(`line %d opens a quote that is never closed; close it, and write a quote within a cell as ""`, int(line))
}
