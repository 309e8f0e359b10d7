package table

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/internal/base/memory"
)

// The head of a file is what its layout is judged from.
const (
	headRows  = 100
	headBytes = 1 << 20
)

// A scanner splits text into records. Unlike encoding/csv it allocates nothing
// for a record, and takes a lone CR as the end of a line.
type scanner struct {
	head           [][]byte // lines read ahead
	rest           *bufio.Scanner
	separator      byte
	line           int
	width          int     // of the last record with more than one cell
	stray          int     // the line of a quote that opened no cell, or 0
	cost, afforded float64 // of the text so far, in bytes

	left    []byte // the line that offer left
	leftErr error
	isLeft  bool

	cells    [][]byte
	unquoted []byte
	ends     []int
	inQuotes []bool
	joined   [][]byte // the lines of a record that has several
}

func newScanner(r io.Reader, s Settings) (*scanner, error) {
	sc := &scanner{rest: bufio.NewScanner(filling{r})}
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

// filling reads until the buffer is full. A scanner searches a line from its start
// after each read, so short reads would make a long line cost its length squared.
type filling struct{ io.Reader }

func (f filling) Read(p []byte) (n int, err error) {
	for more := 1; n < len(p) && more > 0 && err == nil; n += more {
		more, err = f.Reader.Read(p[n:])
	}
	return n, err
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
	case sc.isLeft:
		sc.isLeft = false
		return sc.left, sc.leftErr
	case len(sc.head) > 0:
		line, sc.head = sc.head[0], sc.head[1:]
	case sc.rest == nil:
		return nil, io.EOF
	case sc.rest.Scan() && sc.rest.Err() == nil: // after an error, the line is cut short
		line = sc.rest.Bytes()
		// Blank lines and repeated labels fill no memory, but must end too.
		if sc.cost += float64(len(line) + rowCost); sc.cost > sc.afforded+MaxRow {
			sc.afforded = sc.cost
			if err := memory.Afford(sc.cost/8, fmt.Sprintf("a table of at least %d lines", sc.line), smaller); err != nil {
				return nil, err
			}
		}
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

// offer passes the next line, if it has no quote, to take. A line that is not
// taken comes again from next, as does an error.
func (sc *scanner) offer(take func(line []byte, number int) bool) bool {
	if len(sc.head) > 0 {
		return false
	}
	line, err := sc.readLine()
	if err == nil && bytes.IndexByte(line, '"') < 0 && take(line, sc.line) {
		return true
	}
	sc.left, sc.leftErr, sc.isLeft = line, err, true
	return false
}

func (sc *scanner) next() (record, error) {
	if len(sc.cells) > 1 {
		sc.width = len(sc.cells)
	}
	line, err := sc.readLine()
	if err != nil {
		return record{}, err
	}
	if bytes.IndexByte(line, '"') >= 0 {
		return sc.quoted(line)
	}
	if len(line) > MaxColumns {
		if width := 1 + bytes.Count(line, []byte{sc.separator}); width > MaxColumns+1 {
			return record{}, fmt.Errorf("line %d: %w", sc.line, tooWide(width))
		}
	}
	sc.cells = slices.AppendSeq(sc.cells[:0], bytes.SplitSeq(line, []byte{sc.separator}))
	return record{cells: sc.cells, line: sc.line}, nil
}

// all returns the records that are not blank, up to the first fault.
func (sc *scanner) all() (records []record) {
	for rec, err := sc.next(); err == nil; rec, err = sc.next() {
		if !rec.blank() {
			records = append(records, rec.clone())
		}
	}
	return records
}

// findSeparator returns the candidate that gives the most lines one width, the
// first in a tie. A
// decimal comma splits the data but not the header, so a header counts too.
func findSeparator(head [][]byte, s Settings) byte {
	best, bestScore := byte(0), 0.0
	for _, separator := range []byte("\t;,|") {
		records := (&scanner{head: head, separator: separator}).all()
		width, count := commonWidth(records, func(r record) int { return len(r.cells) })
		if width < 2 {
			continue
		}
		score := float64(count)
		if l, err := findLayout(records, s, separator); err != nil || !s.NoHeader && !l.rowNames && len(l.header.cells) != width {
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
	case spaced(head, s):
		return ' '
	}
	return ','
}

// spaced reports whether single spaces separate cells, as R and NumPy write them,
// rather than the words of one column's labels.
func spaced(head [][]byte, s Settings) bool {
	s.Header = !s.NoHeader // whether there is one is judged later
	l, err := findLayout((&scanner{head: head, separator: ' '}).all(), s, ' ')
	if err != nil || len(l.body) == 0 || l.rowNames {
		return l.rowNames
	}
	width, count := commonWidth(l.body, func(r record) int { return len(r.cells) })
	_, values := l.body[0].census()
	return width > 1 && count == len(l.body) && (s.NoHeader || len(l.header.cells) == width) &&
		(l.header.isQuoted(0) || values == width && !isValue(strings.Join(l.body[0].texts(), " ")))
}

// oneColumnWithCommas reports whether the lines are a name, then numbers with
// decimal commas.
func oneColumnWithCommas(head [][]byte) bool {
	if len(head) < 2 || bytes.ContainsAny(head[0], ",;") {
		return false
	}
	commas := false
	for _, line := range head[1:] {
		if cell := string(bytes.TrimSpace(line)); !missingAnywhere[cell] && !readNumber(cell).comma.ok {
			return false
		}
		commas = commas || bytes.IndexByte(line, ',') >= 0
	}
	return commas
}
