// Package tablefile reads a table in any of the formats that the commands take.
package tablefile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/occam-bayes/occam/table"
	"github.com/occam-bayes/occam/table/parquet"
	"github.com/occam-bayes/occam/table/xlsx"
)

// Settings says what a file leaves open.
type Settings struct {
	Sheet string `json:"sheet,omitzero" help:"the ‹sheet› of a workbook, by name or number"`
	table.Settings
}

// Read reads a file, or standard input for "-". Its first bytes tell its format.
func Read(path string, s Settings) (*table.Table, error) {
	file, name := os.Stdin, "standard input"
	if path != "-" {
		var err error
		if file, err = os.Open(path); err != nil {
			return nil, err
		}
		defer func() { _ = file.Close() }()
		name = path
	}
	t, err := read(file, s)
	if _, named := errors.AsType[*os.PathError](err); err != nil && !named {
		err = fmt.Errorf("%s: %w", name, err)
	}
	if err == nil && path != "-" {
		t = t.From(table.Source{Path: path, Sheet: s.Sheet, Settings: s.Settings})
	}
	return t, err
}

func read(file *os.File, s Settings) (*table.Table, error) {
	var r io.Reader = file
	magic := make([]byte, 4)
	if _, err := file.ReadAt(magic, 0); err != nil { // a pipe, or too short to matter
		buffered := bufio.NewReader(file)
		magic, _ = buffered.Peek(4)
		r = buffered
	}
	switch string(magic) {
	case "PK\x03\x04":
		return xlsx.Read(r, s.Sheet, s.Settings)
	case "\xd0\xcf\x11\xe0":
		return nil, errors.New("it is an old .xls workbook, or has a password; save it as xlsx or CSV, with none")
	case "PAR1":
		if s != (Settings{}) {
			return nil, errors.New("a Parquet file states its own layout, so the flags for text and sheets do not apply")
		}
		all, err := io.ReadAll(r)
		if err != nil {
			return nil, err
		}
		return parquet.Read(bytes.NewReader(all), int64(len(all)))
	}
	if s.Sheet != "" {
		return nil, errors.New("--sheet applies to a workbook, and this is text")
	}
	return table.Read(r, s.Settings)
}
