package table

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits on what the readers take.
const (
	MaxCells = 500_000_000 // rows × columns
	MaxRow   = 16 << 20    // bytes of one row of text
)

// Settings says what a file leaves open. The zero value finds out all that can
// be known from the file; a column that stays ambiguous is [Doubtful].
type Settings struct {
	// Separator is one character, or "tab"; "" finds comma, semicolon, tab or bar.
	Separator string `json:"separator,omitzero" help:"the ‹character› between a table's cells, or tab (default: found)"`
	// Decimal is "point" or "comma"; "" goes by the numbers.
	Decimal string `json:"decimal,omitzero" help:"the table's decimal ‹mark›, point or comma (default: found)"`
	// Dates is "dmy" or "mdy", for dates such as 01/02/2024; "" goes by the dates.
	Dates string `json:"dates,omitzero" help:"the ‹order› of a date such as 01/02/2024, dmy or mdy (default: found)"`
	// Encoding is a name such as "windows-1252"; "" means UTF-8, or what a byte-order mark says.
	Encoding string `json:"encoding,omitzero" help:"the table's ‹encoding›, such as windows-1252 (default: UTF-8, or as its byte-order mark says)"`
	// Skip is the number of lines above the header; 0 finds the header.
	Skip int `json:"skip,omitzero" help:"lines to skip above the table's header (default: found)"`
	// NoHeader means that the first row is data, and the columns are named V1, V2, …
	NoHeader bool `json:"no-header,omitzero" help:"the table has no header; its columns are V1, V2 and so on"`
}

var (
	decimalMarks = map[string]byte{"": 0, "point": '.', ".": '.', "comma": ',', ",": ','}
	separators   = map[string]string{"tab": "\t", `\t`: "\t", "comma": ",", "semicolon": ";", "space": " "}
)

func (s *Settings) check() error {
	if named, ok := separators[s.Separator]; ok {
		s.Separator = named
	}
	_, knownMark := decimalMarks[s.Decimal]
	switch {
	case len(s.Separator) > 1 || strings.ContainsAny(s.Separator, "\"\r\n"):
		return fmt.Errorf("the separator %q cannot be used; give one ASCII character, or tab", s.Separator)
	case !knownMark:
		return fmt.Errorf("the decimal mark is point or comma, not %q", s.Decimal)
	case s.Dates != "" && s.Dates != "dmy" && s.Dates != "mdy":
		return fmt.Errorf("the order of dates is dmy or mdy, not %q", s.Dates)
	case s.Skip < 0:
		return fmt.Errorf("%d lines cannot be skipped", s.Skip)
	}
	return nil
}

// ReadFile is [Read] for a file. Its errors name the file.
func ReadFile(path string, s Settings) (*Table, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	t, err := Read(f, s)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return t.From(Source{Path: path, Settings: s}), nil
}

// Read reads delimited text, which may be gzipped, in one pass. It finds the
// separator and the header, passes over blank rows, and types each column.
func Read(r io.Reader, s Settings) (*Table, error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	var size int64
	if f, ok := r.(*os.File); ok {
		if info, err := f.Stat(); err == nil && info.Mode().IsRegular() {
			size = info.Size()
		}
	}
	text, err := decode(r, s.Encoding)
	if err != nil {
		return nil, err
	}
	sc, err := newScanner(text, s)
	if err != nil {
		return nil, err
	}
	return assemble(sc.next, s, source{separator: sc.separator, rows: sc.estimateRows(size)})
}

func decode(r io.Reader, encoding string) (io.Reader, error) {
	buffered := bufio.NewReader(r)
	r = buffered
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" { // an error shows at the next read
		var err error
		if r, err = gzip.NewReader(r); err != nil {
			return nil, fmt.Errorf("the gzip file is damaged: %w", err)
		}
	}
	var decoder transform.Transformer = transform.Nop
	if encoding != "" {
		e, err := htmlindex.Get(encoding)
		if err != nil {
			return nil, fmt.Errorf("there is no encoding %q; some are utf-8, utf-16le, windows-1252 and shift_jis", encoding)
		}
		decoder = e.NewDecoder()
	}
	return transform.NewReader(r, unicode.BOMOverride(decoder)), nil
}

// FromRecords makes a table of rows of text, such as a sheet's, as [Read] does.
// A row may leave out its last cells, and a point is the decimal mark unless the
// numbers show otherwise. Messages count the records from 1, as lines.
func FromRecords(records iter.Seq2[[]string, error], s Settings) (*Table, error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	pull, stop := iter.Pull2(records)
	defer stop()
	var rec record
	return assemble(func() (record, error) {
		for {
			cells, err, ok := pull()
			if !ok {
				return rec, io.EOF
			}
			rec.line++
			rec.cells = rec.cells[:0]
			for _, cell := range cells {
				rec.cells = append(rec.cells, []byte(cell))
			}
			if err != nil || rec.line > s.Skip {
				return rec, err
			}
		}
	}, s, source{separator: ',', short: true})
}

// Parse returns a column typed from the text of its cells, as [Read] would type it.
func Parse(name string, cells []string, s Settings) (*Column, error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	b := &builder{name: name, verbatim: true, mark: decimalMarks[s.Decimal]}
	for _, cell := range cells {
		b.add([]byte(cell))
	}
	columns, _, err := finish([]*builder{b}, s, ',', nil)
	if err != nil {
		return nil, err
	}
	return columns[0], nil
}

// A record is one row of a file. Its cells last until the next is read.
type record struct {
	cells [][]byte
	line  int
}

// source describes where records come from.
type source struct {
	separator byte
	rows      int  // an estimate, or 0
	short     bool // rows may stop early
}

// assemble finds the header among the first records, and types the rest.
func assemble(next func() (record, error), s Settings, from source) (*Table, error) {
	head, err := readHead(next)
	if err != nil {
		return nil, err
	}
	l, err := findLayout(head, s)
	if err != nil {
		return nil, err
	}
	a := newAssembler(l, s, from)
	for _, rec := range l.body {
		if err := a.add(rec); err != nil {
			return nil, err
		}
	}
	for {
		rec, err := next()
		if errors.Is(err, io.EOF) {
			return a.table(s)
		}
		if err == nil {
			err = a.add(rec)
		}
		if err != nil {
			return nil, err
		}
	}
}

func checkText(text string) error {
	if utf8.ValidString(text) && !strings.Contains(text, "\x00") {
		return nil
	}
	return fmt.Errorf("%.30q is not UTF-8 text; save the table as CSV UTF-8, or name its encoding, as in --encoding windows-1252 or utf-16le", text)
}
