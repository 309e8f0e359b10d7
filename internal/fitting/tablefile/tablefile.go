// Package tablefile reads a table in any of the formats that the commands take.
package tablefile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/internal/base/memory"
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
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return nil, folder(path)
	}
	t, err := read(file, s)
	if _, named := errors.AsType[*os.PathError](err); err != nil && !named {
		err = fmt.Errorf("%s: %w", name, err)
	}
	// A stream cannot be read again, whatever it is called.
	if err == nil && info.Mode().IsRegular() && path != "-" && path != "/dev/stdin" && !strings.HasPrefix(path, "/dev/fd/") {
		t = t.From(table.Source{Path: path, Sheet: s.Sheet, Settings: s.Settings})
	}
	return t, err
}

func folder(path string) error {
	entries, _ := os.ReadDir(path) // if it cannot be listed, it is just a folder
	if slices.ContainsFunc(entries, func(e os.DirEntry) bool {
		return strings.HasSuffix(e.Name(), ".parquet") || e.IsDir() && strings.Contains(e.Name(), "=")
	}) {
		return fmt.Errorf("%s is a folder of Parquet parts, and occam reads one file; join them, as pandas.read_parquet(FOLDER).to_parquet(FILE) does", path)
	}
	return fmt.Errorf("%s is a folder; give one CSV, xlsx or Parquet file", path)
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
	}
	if s.Sheet != "" {
		return nil, errors.New("--sheet applies to a workbook, and this is none")
	}
	if string(magic) != "PAR1" {
		return table.Read(r, s.Settings)
	}
	all, err := memory.ReadAll(r, 3, "the Parquet file", "leave out the columns that are not needed")
	if err != nil {
		return nil, err
	}
	t, err := parquet.Read(bytes.NewReader(all), int64(len(all)))
	if err != nil {
		return nil, err
	}
	return t.Declare(s.Settings)
}
