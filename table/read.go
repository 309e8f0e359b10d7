package table

import (
	"bufio"
	"compress/gzip"
	"fmt"
	"io"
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
	file := &gauge{Reader: r}
	if f, ok := r.(*os.File); ok {
		if info, err := f.Stat(); err == nil && info.Mode().IsRegular() {
			file.size = info.Size()
		}
	}
	text, err := decode(file, s.Encoding)
	if err != nil {
		return nil, err
	}
	sc, err := newScanner(text, s)
	if err != nil {
		return nil, err
	}
	t, err := assemble(sc.next, s, source{separator: sc.separator, rows: sc.estimateRows(file.size), file: file, lines: sc})
	if err == nil && sc.stray > 0 {
		t.notes = append(t.notes, fmt.Sprintf("the quote on line %d was read as text, because the lines after it are rows, not the rest of its cell", sc.stray))
	}
	return t, err
}

func decode(r io.Reader, encoding string) (io.Reader, error) {
	buffered := bufio.NewReaderSize(r, 64<<10)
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

// Parse returns a column typed from the text of its cells, as [Read] would type it.
func Parse(name string, cells []string, s Settings) (*Column, error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	b := newBuilder(name, s)
	b.verbatim = true
	for _, cell := range cells {
		b.add([]byte(cell), false)
	}
	c := finish([]*builder{b}, s, source{separator: ','}, nil)[0]
	if c.fault != nil {
		return nil, c.fault
	}
	return c.without(s.NA), nil
}

// A record is one row of a file. Its cells last until the next is read.
type record struct {
	cells  [][]byte
	quoted []bool // nil if none is; in a sheet, the cells of text
	typed  []Cell // of a sheet
	line   int
}

// source describes where records come from.
type source struct {
	separator byte
	rows      int      // an estimate, or 0
	file      *gauge   // nil for a sheet
	lines     *scanner // likewise
	sheet     bool
	bare      bool // some cell of data is not quoted, so quotes say that a cell is text
}

// assemble finds the header among the first records, and types the rest.
func assemble(next func() (record, error), s Settings, from source) (*Table, error) {
	head, err := readHead(next)
	if err != nil {
		return nil, err
	}
	l, err := findLayout(head, s, from.separator)
	if err != nil {
		return nil, err
	}
	a := newAssembler(l, s, from)
	for _, rec := range l.body {
		if err := a.add(rec); err != nil {
			return nil, err
		}
	}
	if err := a.addAll(next); err != nil {
		return nil, err
	}
	return a.table(s)
}

// unreadable stands for bytes that are not text.
const unreadable = "\ufffd"

func checkText(text string) error {
	if utf8.ValidString(text) && !strings.Contains(text, "\x00") {
		return nil
	}
	return fmt.Errorf("%.30q is not UTF-8 text; save the table as CSV UTF-8, or name its encoding, as in --encoding windows-1252 or utf-16le", text)
}
