package table_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	parquetgo "github.com/parquet-go/parquet-go"

	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/table"
	"github.com/occam-bayes/occam/table/parquet"
	"github.com/occam-bayes/occam/table/xlsx"
)

func numbersCSV(rows, columns int, verb string) []byte {
	rng, text := rand.New(rand.NewPCG(1, 1)), []byte("x0")
	for j := 1; j < columns; j++ {
		text = fmt.Appendf(text, ",x%d", j)
	}
	for k := range rows * columns {
		text = fmt.Appendf(append(text, "\n,"[min(k%columns, 1)]), verb, rng.NormFloat64())
	}
	return text
}

// sheetOf returns a workbook whose sheet has that XML, and whose styles 1, 2, … have those formats.
func sheetOf(sheet string, formats ...string) []byte {
	var codes, styles strings.Builder
	for k, code := range formats {
		fmt.Fprintf(&codes, `<numFmt numFmtId="%d" formatCode="%s"/>`, 164+k, strings.ReplaceAll(code, `"`, "&quot;"))
		fmt.Fprintf(&styles, `<xf numFmtId="%d"/>`, 164+k)
	}
	var b bytes.Buffer
	archive := zip.NewWriter(&b)
	for name, text := range map[string]string{
		"_rels/.rels":                `<R><Relationship Type="x/officeDocument" Target="xl/workbook.xml"/></R>`,
		"xl/workbook.xml":            `<workbook><sheets><sheet name="S" id="1"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels": `<R><Relationship Id="1" Type="x/worksheet" Target="s.xml"/><Relationship Id="2" Type="x/styles" Target="/xl/styles.xml"/></R>`,
		"xl/styles.xml":              "<s><numFmts>" + codes.String() + "</numFmts><cellXfs><xf/>" + styles.String() + "</cellXfs></s>",
		"xl/s.xml":                   "<worksheet>" + sheet + "</worksheet>",
	} {
		reftest.Must(io.WriteString(reftest.Must(archive.Create(name)), text))
	}
	reftest.Must(0, archive.Close())
	return b.Bytes()
}

// rowsOf returns a sheet's XML: names, and below them the XML of each row's cells.
func rowsOf(names []string, rows ...string) string {
	return `<row><c t="str"><v>` + strings.Join(names, `</v></c><c t="str"><v>`) + "</v></c></row><row>" + strings.Join(rows, "</row><row>") + "</row>"
}

func numbersFile(format string, rows, columns int) []byte {
	text := numbersCSV(rows, columns, "%.6f")
	t := reftest.Must(table.Read(bytes.NewReader(text), table.Settings{}))
	switch format {
	case "xlsx":
		lines := strings.Split(string(text), "\n")[1:]
		for i, line := range lines {
			lines[i] = "<c><v>" + strings.ReplaceAll(line, ",", "</v></c><c><v>") + "</v></c>"
		}
		return sheetOf(rowsOf(t.Names(), lines...))
	case "parquet":
		group := parquetgo.Group{}
		for _, name := range t.Names() {
			group[name] = parquetgo.Leaf(parquetgo.DoubleType)
		}
		var b bytes.Buffer
		w, all := parquetgo.NewWriter(&b, parquetgo.NewSchema("t", group), parquetgo.PageBufferSize(4096)), t.Columns()
		for i := range rows {
			row := make(parquetgo.Row, columns)
			for j, c := range all {
				row[j] = parquetgo.DoubleValue(reftest.Must(c.Numbers())[i]).Level(0, 0, j)
			}
			reftest.Must(w.WriteRows([]parquetgo.Row{row}))
		}
		reftest.Must(0, w.Close())
		return b.Bytes()
	}
	return text
}

func readFormat(format string, file []byte, s table.Settings) (*table.Table, error) {
	switch format {
	case "xlsx":
		return xlsx.Read(bytes.NewReader(file), "", s)
	case "parquet":
		t, err := parquet.Read(bytes.NewReader(file), int64(len(file)))
		if err != nil {
			return nil, err
		}
		return t.Declare(s)
	}
	return table.Read(bytes.NewReader(file), s)
}

// BenchmarkScaling has pairs of tables, with ten times the rows and ten times the
// columns. The larger should take at most twelve times the time and the bytes.
func BenchmarkScaling(b *testing.B) {
	for _, format := range []string{"csv", "xlsx", "parquet"} {
		for _, size := range [][2]int{{5000, 10}, {50000, 10}, {25, 1600}, {25, 16000}} {
			b.Run(fmt.Sprintf("%s/%dx%d", format, size[0], size[1]), func(b *testing.B) {
				file := numbersFile(format, size[0], size[1])
				b.ReportAllocs()
				for b.Loop() {
					reftest.Must(readFormat(format, file, table.Settings{}))
				}
			})
		}
	}
}

func BenchmarkNumbers(b *testing.B) {
	for _, verb := range []string{"%v", "%.6f", "%.1f", "%.3f", "%.18e"} {
		b.Run(verb[1:], func(b *testing.B) {
			text := numbersCSV(50000, 20, verb)
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				reftest.Must(table.Read(bytes.NewReader(text), table.Settings{}))
			}
		})
	}
}
