// Package xlsx reads a table from a sheet of an Excel workbook.
//
// It decodes the workbook's XML itself, because the row reader of excelize gives
// neither a cell's type nor its format, and takes broken XML for a sheet's end.
package xlsx

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/occam-bayes/occam/internal/base/memory"
	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/table"
)

// maxUnzipped is the most bytes that a part of a workbook may hold once unpacked.
const maxUnzipped = 2 << 30

const asCSV = "save the sheet as CSV, with only the columns that are needed"

// Read reads the sheet of that name, or of that number from 1. With "" the
// workbook must have one visible sheet with anything on it.
//
// A cell keeps its type. A number is read at full precision, however it is
// displayed, a formula by the result that was saved with it, and an error as
// missing. A merged cell's value fills its range.
func Read(r io.Reader, sheet string, s table.Settings) (*table.Table, error) {
	all, err := memory.ReadAll(r, 3, "the workbook", asCSV)
	if err != nil {
		return nil, err
	}
	archive, err := zip.NewReader(bytes.NewReader(all), int64(len(all)))
	if err != nil {
		return nil, damaged(err)
	}
	b := &book{archive: archive}
	if err := b.open(); err != nil {
		return nil, err
	}
	part, err := b.choose(sheet)
	if err != nil {
		return nil, err
	}
	g, err := b.readSheet(part, false)
	if err != nil {
		return nil, err
	}
	rows, err := g.rows()
	if err != nil {
		return nil, err
	}
	return table.FromCells(rows, s)
}

func damaged(cause error) error {
	return fmt.Errorf("the workbook is damaged (%w); save it again, as xlsx or CSV", cause)
}

// A book is what the sheets of a workbook share.
type book struct {
	archive  *zip.Reader
	sheets   []sheet
	from1904 bool
	texts    []string
	styles   []style
}

type sheet struct {
	Name  string `xml:"name,attr"`
	State string `xml:"state,attr"`
	ID    string `xml:"id,attr"`
	part  string
}

type relationship struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:",attr"`
	Target string `xml:",attr"`
}

// stream decodes a part of the archive, which needs cost bytes of memory for each
// of its own. It reads to the end, where the checksum is.
func (b *book) stream(part string, cost float64, decode func(*xml.Decoder) error) error {
	i := slices.IndexFunc(b.archive.File, func(f *zip.File) bool { return strings.EqualFold(f.Name, part) })
	if i < 0 {
		return fmt.Errorf("it is a zip file without %s, so no whole xlsx workbook; save the table as xlsx or CSV, or unzip it", part)
	}
	size := float64(b.archive.File[i].UncompressedSize64) // which the reader holds it to
	if size > maxUnzipped {
		return fmt.Errorf("the workbook unpacks to %s and the limit is %s; %s", memory.Size(size), memory.Size(maxUnzipped), asCSV)
	}
	if err := memory.Afford(size*cost/8, "a workbook that unpacks to "+memory.Size(size), asCSV); err != nil {
		return err
	}
	r, err := b.archive.File[i].Open()
	if err != nil {
		return damaged(err)
	}
	defer func() { _ = r.Close() }()
	if err = decode(xml.NewDecoder(r)); errors.Is(err, errEnough) {
		return nil
	} else if err == nil {
		_, err = io.Copy(io.Discard, r)
	}
	if err != nil {
		return damaged(fmt.Errorf("%s: %w", part, err))
	}
	return nil
}

var errEnough = errors.New("the rest is not needed")

func unmarshal[T any](b *book, part string, v *T) error {
	return b.stream(part, 8, func(d *xml.Decoder) error { return d.Decode(v) })
}

// related lists the parts that a part refers to, with paths from the archive's root.
func (b *book) related(part string) ([]relationship, error) {
	var list struct{ Relationship []relationship }
	folder, name := path.Split(part)
	err := unmarshal(b, folder+"_rels/"+name+".rels", &list)
	for i, r := range list.Relationship {
		target, absolute := strings.CutPrefix(r.Target, "/")
		if !absolute {
			target = path.Join(folder, target)
		}
		list.Relationship[i].Type, list.Relationship[i].Target = path.Base(r.Type), target
	}
	return list.Relationship, err
}

func (b *book) open() error {
	roots, err := b.related("")
	if err != nil {
		return err
	}
	i := slices.IndexFunc(roots, func(r relationship) bool { return r.Type == "officeDocument" })
	if i < 0 || !strings.HasSuffix(roots[i].Target, ".xml") {
		return errors.New("it is no xlsx workbook; save it as xlsx or CSV")
	}
	var workbook struct {
		Properties struct {
			From1904 bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Sheets []sheet `xml:"sheets>sheet"`
	}
	if err := unmarshal(b, roots[i].Target, &workbook); err != nil {
		return err
	}
	b.sheets, b.from1904 = workbook.Sheets, workbook.Properties.From1904
	parts, err := b.related(roots[i].Target)
	for _, part := range parts {
		switch k := slices.IndexFunc(b.sheets, func(s sheet) bool { return s.ID == part.ID }); {
		case err != nil:
		case k >= 0:
			b.sheets[k].part = part.Target
		case part.Type == "sharedStrings":
			err = b.readTexts(part.Target)
		case part.Type == "styles":
			err = b.readStyles(part.Target)
		}
	}
	return err
}

// choose returns the part that holds a sheet.
func (b *book) choose(name string) (string, error) {
	var names, used []string
	for _, s := range b.sheets {
		if names = append(names, s.Name); strings.EqualFold(s.Name, name) {
			return s.part, nil
		}
	}
	if n, err := strconv.Atoi(name); err == nil && n >= 1 && n <= len(names) {
		return b.sheets[n-1].part, nil
	}
	if name != "" {
		return "", fmt.Errorf("the workbook has no sheet %q; it has %s", name, spell.List(names))
	}
	part := ""
	for _, s := range b.sheets {
		if s.State != "" && s.State != "visible" {
			continue
		}
		g, err := b.readSheet(s.part, true)
		if err != nil {
			return "", err
		}
		if len(g.cells) > 0 {
			part, used = s.part, append(used, s.Name)
		}
	}
	switch len(used) {
	case 0:
		return "", errors.New("the workbook has no visible sheet with anything on it")
	case 1:
		return part, nil
	}
	return "", fmt.Errorf("the workbook has several sheets (%s); choose one with --sheet", spell.List(used))
}
