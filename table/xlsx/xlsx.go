// Package xlsx reads a table from a sheet of an Excel workbook.
package xlsx

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/occam-bayes/occam/internal/spell"
	"github.com/occam-bayes/occam/table"
)

// maxUnzipped is the most bytes that a workbook may hold once unpacked.
const maxUnzipped = 2 << 30

// Read reads the sheet of that name, or of that number from 1. With "" the
// workbook must have one visible sheet with anything on it.
//
// A number is read at full precision, however it is displayed, and a formula
// by the result that was saved with it.
func Read(r io.Reader, sheet string, s table.Settings) (t *table.Table, err error) {
	defer func() {
		if cause := recover(); cause != nil { // the decoder trusts its input in places
			t, err = nil, fmt.Errorf("the workbook is damaged (%v); save it again", cause)
		}
	}()
	book, err := excelize.OpenReader(r, excelize.Options{UnzipSizeLimit: maxUnzipped})
	if err != nil {
		return nil, fmt.Errorf("it cannot be opened as an xlsx workbook: %w; save it again as xlsx or CSV, with no password", err)
	}
	defer func() { _ = book.Close() }()
	if sheet, err = choose(book, sheet); err != nil {
		return nil, err
	}
	// A cell's meaning shows only in its stored and displayed forms together.
	var passes [2]*excelize.Rows
	for i := range passes {
		if passes[i], err = book.Rows(sheet); err != nil {
			return nil, err
		}
		defer func() { _ = passes[i].Close() }()
	}
	properties, _ := book.GetWorkbookProps()
	from1904 := properties.Date1904 != nil && *properties.Date1904
	return table.FromRecords(func(yield func([]string, error) bool) {
		for passes[0].Next() && passes[1].Next() {
			cells, err := passes[0].Columns(excelize.Options{RawCellValue: true})
			shown, _ := passes[1].Columns()
			for j := range min(len(cells), len(shown)) {
				cells[j] = meaning(cells[j], shown[j], from1904)
			}
			if !yield(cells, err) {
				return
			}
		}
		if err := passes[0].Error(); err != nil {
			yield(nil, err)
		}
	}, s)
}

func choose(book *excelize.File, sheet string) (string, error) {
	all := book.GetSheetList()
	if i := slices.IndexFunc(all, func(name string) bool { return strings.EqualFold(name, sheet) }); i >= 0 {
		return all[i], nil
	}
	if n, err := strconv.Atoi(sheet); err == nil && n >= 1 && n <= len(all) {
		return all[n-1], nil
	}
	if sheet != "" {
		return "", fmt.Errorf("the workbook has no sheet %q; it has %s", sheet, spell.List(all))
	}
	used := slices.DeleteFunc(all, func(name string) bool {
		visible, _ := book.GetSheetVisible(name)
		rows, err := book.Rows(name)
		if err != nil {
			return true
		}
		defer func() { _ = rows.Close() }()
		for visible && rows.Next() {
			if cells, _ := rows.Columns(); len(cells) > 0 {
				return false
			}
		}
		return true
	})
	switch len(used) {
	case 0:
		return "", fmt.Errorf("the workbook has no visible sheet with anything on it")
	case 1:
		return used[0], nil
	}
	return "", fmt.Errorf("the workbook has several sheets (%s); choose one with --sheet", spell.List(used))
}

var dateShown = regexp.MustCompile(`(?i)\d+[-/.]\d+[-/.]\d+|^\d{1,4}[-/]\d{1,4}$|\d年|\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)`)

// meaning returns a cell as text that the table reader cannot mistake.
func meaning(stored, shown string, from1904 bool) string {
	x, err := strconv.ParseFloat(stored, 64)
	switch {
	case shown == "TRUE" || shown == "FALSE":
		return shown
	case err != nil || stored == shown:
		return stored
	case dateShown.MatchString(shown):
		if date, err := excelize.ExcelDateToTime(x, from1904); err == nil {
			return date.Round(time.Millisecond).Format(time.RFC3339Nano)
		}
	}
	return stored
}
