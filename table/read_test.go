package table_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	parquetgo "github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/unicode"

	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/table"
	"github.com/occam-bayes/occam/table/parquet"
	"github.com/occam-bayes/occam/table/xlsx"
)

const clean = "name,dose,given,when\nAnn,1.5,true,2024-01-31\n\"Bo, Jr\",-2000.25,false,2024-02-13\nZoë,,true,\n"

func read(text string, s table.Settings) (*table.Table, error) {
	return table.Read(strings.NewReader(text), s)
}

// written gives each column's kind, and then the table.
func written(t *table.Table) string {
	var text strings.Builder
	for _, c := range t.Columns() {
		fmt.Fprint(&text, c.Kind(), "; ")
	}
	values := t.Map(func(c *table.Column) *table.Column { // a number's label is as the file wrote it
		if c.Kind() == table.Number {
			return table.Numbers(c.Name(), reftest.Must(c.Numbers()))
		}
		return c
	})
	reftest.Must(0, values.WriteCSV(&text))
	// Truth values keep the file's spelling, so that a fit speaks the user's words.
	return strings.NewReplacer("TRUE", "true", "FALSE", "false", "Yes", "true", ",no,", ",false,").Replace(text.String())
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	semicolons := "name;dose;given;when\nAnn;1,5;true;31.01.2024\nBo, Jr;-2.000,25;false;13.02.2024\nZoë;;true;\n"
	tabs := "name\tdose\tgiven\twhen\nAnn\t1.5\tTRUE\t1/31/2024\nBo, Jr\t-2,000.25\tFALSE\t2/13/2024\nZoë\t#N/A\tTRUE\t\n"
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	reftest.Must(io.WriteString(w, clean))
	reftest.Must(0, w.Close())
	change := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	want := written(reftest.Must(read(clean, table.Settings{})))
	if !strings.HasSuffix(want, clean) {
		t.Fatalf("the clean file reads as\n%s", want)
	}
	for name, text := range map[string]string{
		"semicolons": semicolons, "tabs": tabs, "gzip": zipped.String(), "BOM": "\ufeff" + clean, "sep line": "sep=;\n" + semicolons,
		"UTF-16": reftest.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(tabs)),
		"CRLF":   change("\n", "\r\n"), "no last newline": strings.TrimSpace(clean), "blank rows": change("\n", "\n\n,,,\n"),
		"title": "Trial results\nSpring 2024,,,\n\n" + clean, "NA": change("Zoë,,true,", "Zoë,NA,true,NA"), "n/a": change("Zoë,,", "Zoë,n/a,"),
		"quotes": change("1.5", `"1.5"`, "dose", `"dose"`), "spaces": change("1.5", " 1.5 ", "dose", " dose"),
		"yes and no": change("true", "Yes", "false", "no"), "exponent": change("1.5", "15E-1"), "empty last column": change("\n", ",\n"),
	} {
		if got, err := read(text, table.Settings{}); err != nil {
			t.Errorf("%s: %v", name, err)
		} else if written(got) != want {
			t.Errorf("%s reads as\n%s", name, written(got))
		}
	}
}

func TestFaultsAreNamed(t *testing.T) {
	for text, phrases := range map[string][]string{
		"a,b\n1,2\n3,4,5\n6,7\n":      {"line 3"},
		"a,a\n1,2\n":                  {`"a"`},
		"a,b\n1,2\na,b\n3,4\n":        {"line 3", "header"},
		"":                            {"empty"},
		"a,b\n1,2\n1.5.2,3\n4,5\n":    {"1.5.2", "row 2"},
		"a;b\n1,234;1\n5,678;2\n":     {"1,234", "--decimal"},
		"a\n01/02/2024\n03/04/2024\n": {"01/02/2024", "--dates"},
		"a,b\ncaf\xe9,1\n":            {"--encoding"},
	} {
		rows, err := read(text, table.Settings{})
		if err == nil {
			_, err = rows.Columns()[0].Numbers()
		}
		reftest.Refused(t, err, phrases...)
	}
	for mark, want := range map[string]float64{"comma": 1.234, "point": 1234} {
		rows := reftest.Must(read("a;b\n1,234;1\n", table.Settings{Decimal: mark}))
		reftest.Near(t, mark, reftest.Must(rows.Columns()[0].Numbers())[0], want, 0)
	}
	_, err := reftest.Must(read(clean, table.Settings{})).Column("does")
	reftest.Refused(t, err, `"dose"`)
	_, err = read(strings.Repeat("a,", table.MaxColumns+5)+"a\n", table.Settings{})
	reftest.Refused(t, err, "columns")
}

func TestLabelsCannotBecomeFormulas(t *testing.T) {
	got := written(reftest.Must(table.New(table.Strings("=head", []string{"=1+1", "@a", "-b", "+c"}), table.Numbers("x", []float64{-1, 2, 3, 4}))))
	if !strings.HasSuffix(got, "'=head,x\n'=1+1,-1\n'@a,2\n'-b,3\n'+c,4\n") {
		t.Error(got)
	}
}

type patient struct {
	Name  string     `table:"name" parquet:"name"`
	Dose  *float64   `table:"dose" parquet:"dose,optional"`
	Given bool       `table:"given" parquet:"given"`
	When  *time.Time `table:"when" parquet:"when,optional,timestamp"`
}

func TestEveryFormatGivesOneTable(t *testing.T) {
	patients := []patient{
		{"Ann", new(1.5), true, new(time.Date(2024, 1, 31, 0, 0, 0, 0, time.UTC))},
		{"Bo, Jr", new(-2000.25), false, new(time.Date(2024, 2, 13, 0, 0, 0, 0, time.UTC))},
		{"Zoë", nil, true, nil},
	}
	var columnar bytes.Buffer
	reftest.Must(0, parquetgo.Write(&columnar, patients))
	book := excelize.NewFile()
	reftest.Must(book.NewSheet("Trial"))
	reftest.Must(0, book.SetSheetRow("Trial", "B1", &[]string{"Trial results"}))
	reftest.Must(0, book.SetSheetRow("Trial", "B3", &[]string{"name", "dose", "given", "when"}))
	for i, p := range patients {
		cells := []any{p.Name, nil, p.Given}
		if p.Dose != nil {
			cells = []any{p.Name, *p.Dose, p.Given, *p.When}
		}
		reftest.Must(0, book.SetSheetRow("Trial", fmt.Sprint("B", 4+i), &cells))
	}
	// A cell's format must not round its value.
	reftest.Must(0, book.SetCellStyle("Trial", "C4", "C5", reftest.Must(book.NewStyle(&excelize.Style{NumFmt: 3}))))
	want := written(reftest.Must(read(clean, table.Settings{})))
	for name, got := range map[string]*table.Table{
		"structs": reftest.Must(table.FromStructs(patients)),
		"Parquet": reftest.Must(parquet.Read(bytes.NewReader(columnar.Bytes()), int64(columnar.Len()))),
		"xlsx":    reftest.Must(xlsx.Read(reftest.Must(book.WriteToBuffer()), "Trial", table.Settings{})),
	} {
		if written(got) != want {
			t.Errorf("%s reads as\n%s", name, written(got))
		}
	}
	_, err := xlsx.Read(reftest.Must(book.WriteToBuffer()), "Trail", table.Settings{})
	reftest.Refused(t, err, "Trial")
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{clean, "a;b\n1,5;2\n", "t\n\nx\ty\n1\t\"q\"\"\n", "\xff\xfea\x00", "sep=|\na|b\n1|2", "\"a\" \"b\"\n\"r\" 1/2/66 \"NA\"\n", "a,b\n1.250,\"\n5%,\"\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		rows, err := read(text, table.Settings{})
		if err != nil {
			return
		}
		for _, c := range rows.Columns() {
			for _, r := range []table.Reading{{Decimal: "comma", Unit: table.Percent}, {Kind: table.Text, Quoted: true}, {Kind: table.Date, Dates: "dmy", Decade: 1950, NA: table.Marks{"1"}}} {
				if _, codes := c.ReadLike(r).Levels(); len(codes) != rows.Len() {
					t.Fatalf("read again, %q has %d of %d cells", c.Name(), len(codes), rows.Len())
				}
			}
			if _, codes := c.Levels(); len(codes) != rows.Len() {
				t.Fatalf("%q has %d of %d cells", c.Name(), len(codes), rows.Len())
			}
		}
	})
}
