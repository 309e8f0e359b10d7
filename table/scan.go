package table

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
)

// The head of a file is what its layout is judged from.
const (
	headRows  = 100
	headBytes = 1 << 20
)

// A scanner splits text into records. Unlike encoding/csv it allocates nothing
// for a record, and takes a lone CR as the end of a line.
type scanner struct {
	head      [][]byte // lines read ahead
	rest      *bufio.Scanner
	separator byte
	line      int

	cells    [][]byte
	unquoted []byte
	ends     []int
}

func newScanner(r io.Reader, s Settings) (*scanner, error) {
	sc := &scanner{rest: bufio.NewScanner(r)}
	sc.rest.Buffer(make([]byte, 64<<10), MaxRow)
	sc.rest.Split(splitLines)
	var head [][]byte
	for size := 0; len(head) < headRows && (size < headBytes || len(head) < 10); {
		line, err := sc.readLine()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		if sc.line > s.Skip && (len(head) > 0 || len(line) > 0) {
			head, size = append(head, bytes.Clone(line)), size+len(line)
		}
	}
	if len(head) > 0 && bytes.IndexByte(head[0], 0) >= 0 {
		return nil, errors.New("this is not a text table; save it as CSV, xlsx or Parquet, or name its encoding, as in --encoding utf-16le")
	}
	sc.head, sc.line = head, sc.line-len(head)
	if s.Separator != "" {
		sc.separator = s.Separator[0]
	} else {
		sc.separator = findSeparator(head, s)
	}
	return sc, nil
}

func splitLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	end := bytes.IndexByte(data, '\n')
	if end < 0 {
		end = len(data)
	}
	cr := bytes.IndexByte(data[:end], '\r')
	switch {
	case cr >= 0 && cr < end-1 && (cr != end-2 || data[end-1] != '\r'): // CR CR LF is one end, twice translated
		return cr + 1, data[:cr], nil
	case len(data) == 0 || end == len(data) && !atEOF:
		return 0, nil, nil
	case cr >= 0:
		return min(end+1, len(data)), data[:cr], nil
	}
	return min(end+1, len(data)), data[:end], nil
}

func (sc *scanner) readLine() (line []byte, err error) {
	switch {
	case len(sc.head) > 0:
		line, sc.head = sc.head[0], sc.head[1:]
	case sc.rest == nil:
		return nil, io.EOF
	case sc.rest.Scan() && sc.rest.Err() == nil: // after an error, the line is cut short
		line = sc.rest.Bytes()
	case errors.Is(sc.rest.Err(), bufio.ErrTooLong):
		return nil, fmt.Errorf("line %d is longer than the limit of %d MB", sc.line+1, MaxRow>>20)
	case sc.rest.Err() != nil:
		return nil, fmt.Errorf("the file cannot be read to its end, and may be cut short or damaged: %w", sc.rest.Err())
	default:
		return nil, io.EOF
	}
	sc.line++
	return line, nil
}

// estimateRows guesses from the head, a little high, how many rows size bytes hold.
func (sc *scanner) estimateRows(size int64) int {
	sample, total := sc.head[len(sc.head)/2:], 1
	for _, line := range sample {
		total += len(line) + 1
	}
	return int(1.05 * float64(size) * float64(len(sample)) / float64(total))
}

func (sc *scanner) next() (record, error) {
	line, err := sc.readLine()
	if err != nil {
		return record{}, err
	}
	if bytes.IndexByte(line, '"') >= 0 {
		return sc.quoted(line)
	}
	cells := sc.cells[:0]
	for len(cells) <= MaxColumns {
		end := bytes.IndexByte(line, sc.separator)
		if end < 0 {
			sc.cells = append(cells, line)
			return record{sc.cells, sc.line}, nil
		}
		cells, line = append(cells, line[:end]), line[end+1:]
	}
	return record{}, fmt.Errorf("line %d: %w", sc.line, tooWide(len(cells)+1+bytes.Count(line, []byte{sc.separator})))
}

// quoted splits a record that has quotes, and may run over several lines. A
// quote that does not open a cell is text, as in 5" nail.
func (sc *scanner) quoted(line []byte) (record, error) {
	first := sc.line
	sc.unquoted, sc.ends = sc.unquoted[:0], sc.ends[:0]
	for more := true; more; {
		opened := sc.line
		if inside, ok := bytes.CutPrefix(bytes.TrimLeft(line, " "), []byte{'"'}); ok {
			var err error
			if line, err = sc.toClosingQuote(inside); err != nil {
				return record{}, err
			}
		}
		var tail []byte
		tail, line, more = bytes.Cut(line, []byte{sc.separator})
		if sc.line > opened && len(bytes.TrimSpace(tail)) > 0 {
			return record{}, unclosed(opened)
		}
		sc.unquoted = append(sc.unquoted, tail...)
		if sc.ends = append(sc.ends, len(sc.unquoted)); len(sc.ends) > MaxColumns+1 {
			return record{}, fmt.Errorf("line %d: %w", first, tooWide(len(sc.ends)+bytes.Count(line, []byte{sc.separator})))
		}
	}
	sc.cells = sc.cells[:0]
	start := 0
	for _, end := range sc.ends {
		sc.cells, start = append(sc.cells, sc.unquoted[start:end]), end
	}
	return record{sc.cells, first}, nil
}

// toClosingQuote takes in a quoted cell, and returns what follows it.
func (sc *scanner) toClosingQuote(line []byte) ([]byte, error) {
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
			var err error
			if line, err = sc.readLine(); errors.Is(err, io.EOF) || len(sc.unquoted) > MaxRow {
				return nil, unclosed(opened)
			} else if err != nil {
				return nil, err
			}
			sc.unquoted = append(sc.unquoted, '\n')
		}
	}
}

func unclosed(line int) error {
	return fmt.Errorf(`line %d opens a quote that is never closed; close it, and write a quote within a cell as ""`, line)
}

// findSeparator returns the candidate that gives the most lines one width. A
// decimal comma splits the data but not the header, so a header counts too.
func findSeparator(head [][]byte, s Settings) byte {
	best, bestScore := byte(0), 0.0
	for _, separator := range []byte("\t;,|") {
		sc := &scanner{head: head, separator: separator}
		var records []record
		for rec, err := sc.next(); err == nil; rec, err = sc.next() {
			if !rec.blank() {
				records = append(records, rec.clone())
			}
		}
		width, count := commonWidth(records, func(r record) int { return len(r.cells) })
		if width < 2 {
			continue
		}
		score := float64(count) + float64(width)/MaxColumns
		if l, err := findLayout(records, s); err != nil || !s.NoHeader && len(l.header.cells) != width {
			score /= 4
			if separator == ',' && s.Decimal != "point" && oneColumnWithCommas(head) {
				continue
			}
		}
		if score > bestScore {
			best, bestScore = separator, score
		}
	}
	switch {
	case best != 0:
		return best
	case oneColumnWithCommas(head):
		return ';'
	}
	return ','
}

// oneColumnWithCommas reports whether the lines are a name, then numbers with
// decimal commas.
func oneColumnWithCommas(head [][]byte) bool {
	if len(head) < 2 || bytes.ContainsAny(head[0], ",;") {
		return false
	}
	commas := false
	for _, line := range head[1:] {
		if cell := string(bytes.TrimSpace(line)); !isMissing(cell) && !readNumber(cell).comma.ok {
			return false
		}
		commas = commas || bytes.IndexByte(line, ',') >= 0
	}
	return commas
}
