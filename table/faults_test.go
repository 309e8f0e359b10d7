package table_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/table"
)

// show gives a column's kind and its labels, or the values of numbers after a # in
// the name, or the error of asking for them.
func show(t *table.Table, name string) string {
	name, values := strings.CutPrefix(name, "#")
	c, err := t.Column(name)
	if err != nil {
		return err.Error()
	}
	return showColumn(c, values)
}

func showColumn(c *table.Column, values bool) string {
	if values {
		x, err := c.Numbers()
		if err != nil {
			return err.Error()
		}
		return fmt.Sprint(x)
	}
	labels := make([]string, c.Len())
	for i := range labels {
		labels[i] = c.Label(i)
	}
	return c.Kind().String() + ": " + strings.Join(labels, "|") + "."
}

func TestText(t *testing.T) {
	type s = table.Settings
	for _, c := range []struct {
		text, column, want string
		s
	}{
		{"a,b\n1.10,1\n1.1,1\n1E1,1\n10,1\n-0,1\n007,1\n+5,1\n6.,1\n.5,1\n0.000001,1\n", "a", "numbers: 1.10|1.1|1E1|10|-0|007|+5|6.|.5|0.000001.", s{}},
		{"a;b\n1,10;1\n1,1;1\n2,250;1\n", "a", "numbers: 1,10|1,1|2,250.", s{}},
		{"a\n" + strings.Repeat("1.50\n", 120) + strings.Repeat("p\nq\n", 70), "a", "1.50|p|q", s{}},
		{"a,b\n1,x\n-,y\n2.0,z\nNA,z\n", "a", "text: 1|-|2.0|.", s{Text: []string{"a"}}},
		{"a,b\n1,x\n-999.0,y\n", "#a", "[1 NaN]", s{NA: table.Marks{"-999"}}},
		{"a,b\n5%,x\n-9,y\n", "#a", "[0.05 NaN]", s{NA: table.Marks{"-9"}}},
		{"a,b\n1,NA\n2,\n3,M\n", "b", "text: NA||.", s{NA: table.Marks{"M"}}},
		{"a,b\n1,NA\n2,EU\n", "b", "text: NA|EU.", s{NA: table.Marks{}}},
		{"a,b\n1,\"NA\"\n2,NA\n3,\"EU\"\n", "b", "text: NA||EU.", s{}},
		{"\"a\",\"b\"\n\"1\",\"NA\"\n\"2\",\"EU\"\n", "b", "text: |EU.", s{}},
		{"a,b\n\"NA\",\"NA\"\n2,\"EU\"\n", "b", "text: |EU.", s{}},
		{"a,b\n1,lo\n2,hi\n", "b", `"hi" at row 2 (line 3), which is not among`, s{Levels: table.Orders{"b": {"lo", "high"}}}},

		{"a,b,n\n1,2,\"\n3,4,\"\n5,6,ok\n7,8,\"\n", "#a", "[1 3 5 7]", s{}},
		{"a,n,b\n1,\"big,2\n3,ok,NA\n5,6 in\",6\n", "#b", "[2 NaN 6]", s{}},
		{"a,n,b\n1,\"p, 5\nq, 6\",2\n3,\"r\ns\nt\",4\n", "#b", "[2 4]", s{}},
		{"a,n\n1,ok\n2,\"cut sho", "a", "never closed", s{}},
		{"a,n\n1,ok\n2,p\x00\x00\x00q\n", "a", "damaged", s{}},

		{"a\n1\n\"\"\n\n2\n", "#a", "[1 NaN 2]", s{}},
		{"1,NA,3\n4,5,6\n", "V1", "--no-header", s{}},
		{"Ann,1990,2010\nBo,1985,2015\n", "V1", "--header", s{}},
		{"title\n1,2\n3,5\n", "V1", "--header", s{Skip: 1}},
		{"p,u\nq,u\np,v\n", "V1", "--header", s{}},
		{"1,5;2,5\n3,5;4,5\n", "#V2", "[2.5 4.5]", s{NoHeader: true}},
		{"1,2,3\n4,5,6\n", "#2", "[5]", s{Header: true}},
		{"land,2019,2020\nPeru,4.5,5\n", "#2020", "[5]", s{}},
		{"\"y\" \"g\"\n\"1\" 2.5 \"p q\"\n\"2\" 3 \"r\"\n", "g", "text: p q|r.", s{}},
		{"y x\n1.5 2\n3 4\n", "#x", "[2 4]", s{}},
		{"Sample name\nPatient 1\nPatient 2\n", "Sample name", "Patient 1|Patient 2.", s{}},
		{"y,x\n1,5,3\n2,7,4\n", "y", "has 3 cells", s{}},
		{"Gr\xf6\xdfe,y\n1,2\n", "#y", "[2]", s{}},
		{"Gr\xf6\xdfe,y\n1,2\n", "Größe", "--encoding", s{}},

		{"a\nND\n1.5\n" + strings.Repeat("ND\n", 9) + "2\n3\n4\n5\n", "#a", `holds numbers, but row 1 (line 2) is "ND"`, s{}},
		{"a\n<5\n5-9\n10+\n", "a", "text", s{}},
		{"a\n1/15/24\n12/31/98\n", "a", "2024-01-15|1998-12-31.", s{}},
		{"a\n3/15/66\n", "#a", "--century", s{}},
		{"a\n3/15/70\n3/15/20\n", "#a", "--century", s{}},
		{"a\n3/15/50\n3/15/49\n", "a", "1950-03-15|2049-03-15.", s{Century: 1950}},
		{"a\n01.02.2024\n", "a", "2024-02-01.", s{}},
		{"a\n01.02.2024\n", "a", "2024-01-02.", s{Dates: "mdy"}},
		{"a\n\"Friday, March 15th, 2024\"\n15 MAR 24\n2024年3月15日\n3/15/2024 1:05 pm\n", "a", "2024-03-15|2024-03-15|2024-03-15|2024-03-15 13:05:00.", s{}},
		{"a\n15. März 2024\n1 janv. 2024\n", "#a", "looks like a date", s{}},
		{"a\n15-01-24\n16-01-24\n", "#a", "looks like a date", s{}},
	} {
		rows, err := read(c.text, c.s)
		got := fmt.Sprint(err)
		if err == nil {
			got = show(rows, c.column)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%.60q gives %.200q, want %q", c.text, got, c.want)
		}
	}
}

func TestNumbersAreExactAndKeepTheirSpelling(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	cells := []string{"0.5"}
	for range 5000 {
		x := rng.NormFloat64() * []float64{1e-7, 1e-3, 1, 1e5}[rng.IntN(4)]
		cells = append(cells, strconv.FormatFloat(x, "feEg"[rng.IntN(4)], rng.IntN(10), 64), strconv.FormatFloat(x, 'f', -1, 64))
	}
	c := reftest.Must(read("x\n"+strings.Join(cells, "\n"), table.Settings{})).Columns()[0]
	for i, x := range reftest.Must(c.Numbers()) {
		if x != reftest.Must(strconv.ParseFloat(cells[i], 64)) || c.Label(i) != cells[i] {
			t.Errorf("%s has the value %v and the label %s", cells[i], x, c.Label(i))
		}
	}
}

func TestNewRowsAreReadAlike(t *testing.T) {
	for _, c := range []struct {
		fitted, fresh, want string
		s                   table.Settings
	}{
		{fitted: "a\n1.5%", fresh: "a\n20%", want: "[0.2]"},
		{fitted: "a\n1.5%", fresh: "a\n20", want: "was in percent"},
		{fitted: "a\n15", fresh: "a\n20%", want: "held plain numbers"},
		{fitted: "a\n$15", fresh: "a\n20", want: "[20]"},
		{fitted: "a\n$15", fresh: "a\n€20", want: "was in $"},
		{fitted: "a;b\n1,5;1", fresh: "a\n1.250", want: "[1250]"},
		{fitted: "a;b\n15;1,5", fresh: "a;b\n1,250;1", want: "[1.25]"},
		{fitted: "a;b\n1,5;1", fresh: "a\n1.25", want: "[1.25]"},
		{fitted: "a;b\n1,5;1", fresh: "a,b\n1.250,1", want: "--decimal"},
		{fitted: "a\n1.5", fresh: "a;b\n1,250;1", want: "[1250]"},
		{fitted: "a\n13/01/1970", fresh: "a\n02/01/1970", want: "[1]"},
		{fitted: "a\n01/13/1970", fresh: "a\n02/01/1970", want: "[31]"},
		{fitted: "a\n01/13/1970", fresh: "a\n02/01/1970\n14/01/1970", want: "--dates"},
		{fitted: "a\n1/13/50", fresh: "a\n1/1/24", want: "[-16802]", s: table.Settings{Century: 1900}},
		{fitted: "a\n1950-01-13", fresh: "a\n12/31/68", want: "[-366]"},
		{fitted: "a\n1930-01-13", fresh: "a\n12/31/24", want: "--century"},
		{fitted: "a\n1\nM", fresh: "a\n2\n-99\nM", want: "[2 NaN NaN]", s: table.Settings{NA: table.Marks{"M", "-99"}}},
		{fitted: "a\nEU\nNA", fresh: "a\nNA", want: "text: NA.", s: table.Settings{NA: table.Marks{}}},
		{fitted: "a,b\n\"NA\",1", fresh: "a\n\"NA\"\nNA", want: "text: NA|."},
		{fitted: "a\nY\ny\nmaybe", fresh: "a\nY\ny", want: "text: Y|y."},
		{fitted: "a\n1\nNone\nmany\nfew", fresh: "a\n1\nNone", want: "text: 1|None."},
	} {
		before, _ := reftest.Must(read(c.fitted, c.s)).Columns()[0].Reading()
		var r table.Reading
		reftest.Must(0, json.Unmarshal(reftest.Must(json.Marshal(before)), &r))
		fresh := reftest.Must(read(c.fresh, table.Settings{})).Columns()[0].ReadLike(r)
		if got := showColumn(fresh, r.Kind != table.Text); !strings.Contains(got, c.want) {
			t.Errorf("after %q, %q gives %q, want %q", c.fitted, c.fresh, got, c.want)
		}
	}
	built := table.Numbers("a", []float64{0.2}).ReadLike(table.Reading{Unit: table.Percent})
	if got := showColumn(built, true); got != "[0.2]" {
		t.Errorf("a program's own numbers give %s", got)
	}
}

func TestMatch(t *testing.T) {
	known := []string{"1.1", "1.10", "6", "007", "2.5"}
	c := reftest.Must(table.Parse("", []string{"1.10", "1.1", "6.0", "7", "06", "2.50", ""}, table.Settings{}))
	for exact, want := range map[bool][]int{false: {1, 0, 2, 3, 5, 4, -1}, true: {1, 0, 2, 3, 5, 6, -1}} {
		if got, _ := c.Match(known, exact); !slices.Equal(got, want) {
			t.Errorf("exact %v: got %v, want %v", exact, got, want)
		}
	}
}

// The values are those that pandas reads, but for text that spells numbers.
func TestTypedFiles(t *testing.T) {
	want := map[string]map[string]string{
		"comma.xlsx":                     {"#n": "[1.234 2.345 3.125]"},
		"marks.xlsx":                     {"#score": "[70 71 ", "code": "text: 1.1|1.10|"},
		"millis.xlsx":                    {"v": "12:00:00|2020-01-01 12:00:00.1|2020-01-01 12:00:00.2|"},
		"merged.xlsx":                    {"g": "a|a|a|a|b|b|b|b|c|c|c|c."},
		"error_in_text.xlsx":             {"v": "text: a|b|a||"},
		"formulas_never_calculated.xlsx": {"price": "never calculated", "#sales": "[1700.48 "},
		"formats.xlsx":                   {},
		"dec38.parquet":                  {"d": "12345678901234567890|12345678901234567891."},
		"u64.parquet":                    {"id": ": 9223372036854775809|9223372036854775810|", "neg": ": -4611686018427387905|-4611686018427387906|", "f": ": 0.1|0.2|"},
		"uuid.parquet":                   {"v": ": 9e3779b9-7f4a-7c15-f39c-c0605cedc835|"},
		"indexed.parquet":                {"__index_level_0__": "there is no column"},
		"struct.parquet":                 {"#v.a": "[0 1 2 ", "#v.b": "[0 2 4 "},
	}
	numbers := strings.Fields("0.5 0.5 0.25 1.5 1234567 12345 5551234 12 12.25 203040 0.5 1234.5 1234.5 1.5 501 5 3.25")
	for j := range 39 {
		if want["formats.xlsx"][fmt.Sprint("c", j)] = "dates: 2024-03-15|"; j >= 22 {
			want["formats.xlsx"][fmt.Sprint("c", j)] = "numbers: " + numbers[j-22] + "|"
		}
	}
	for file, columns := range want {
		rows := reftest.Must(readFormat(filepath.Ext(file)[1:], reftest.Must(os.ReadFile(reftest.Path(t, "faults/tables/"+file))), table.Settings{}))
		for name, want := range columns {
			if got := show(rows, name); !strings.Contains(got, want) {
				t.Errorf("%s, %s: got %.100q, want %q", file, name, got, want)
			}
		}
	}
}

func TestSheets(t *testing.T) {
	text := func(s string) string { return `<c t="inlineStr"><is><r><t>` + s + `</t></r></is></c>` }
	number := func(style int, x float64) string { return fmt.Sprintf(`<c s="%d"><v>%v</v></c>`, style, x) }
	one, names := number(0, 1), []string{"a", "b"}
	merge := func(ref string) string { return `<mergeCell ref="` + ref + `"/>` }
	for _, c := range []struct{ sheet, column, want string }{
		{rowsOf(names, one+text("1.5"), one+text("2.5")), "#b", "[1.5 2.5]"},
		{rowsOf(names, one+text("1"), one+text("1")), "b", "text: 1|1."},
		{rowsOf(names, text("1")+text("1"), text("2")+text("1")), "#b", "[1 1]"},
		{rowsOf(names, one+text("NA"), one+text("p_x0041_")), "b", "text: NA|pA."},
		{rowsOf(names, text("NA")+text("NA"), one+text("EU")), "b", "text: |EU."},
		{rowsOf(names, number(1, 45292), number(0, 45293), number(1, 45294)), "#a", `holds dates, but row 2 (line 3) is "45293"`},
		{rowsOf(names, number(1, 59), number(1, 61)), "a", "1900-02-28|1900-03-01."},
		{"<row>" + text("Title") + "</row>" + rowsOf(names, one+one, number(0, 7)) + merge("A1:B1") + merge("A4:B4"), "#b", "[1 7]"},
		{rowsOf(names, one+one) + `<row r="1048576"><c r="XFD1048576"><v>5</v></c></row>`, "#b", "[1 NaN]"},
		{rowsOf(names, one+one, `<c t="s"><v>3</v></c>`), "b", "damaged"},
		{rowsOf(names, one+one) + "<row>" + one, "b", "damaged"},
	} {
		rows, err := readFormat("xlsx", sheetOf(c.sheet, `d\.m\.yy`), table.Settings{})
		got := fmt.Sprint(err)
		if err == nil {
			got = show(rows, c.column)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s gives %q, want %q", c.sheet, got, c.want)
		}
	}
	rows := reftest.Must(readFormat("xlsx", sheetOf(rowsOf(names, number(1, 0.2)+number(2, 0.2)), "0.0%", `0"%"`), table.Settings{}))
	for j, want := range []table.Unit{table.Percent, ""} {
		if r, _ := rows.Columns()[j].Reading(); r.Unit != want {
			t.Errorf("column %d is in %q, want %q", j, r.Unit, want)
		}
	}
}

func TestFilesCutShortAreRefused(t *testing.T) {
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	reftest.Must(w.Write(numbersFile("csv", 300, 2)))
	reftest.Must(0, w.Close())
	for format, file := range map[string][]byte{"csv": zipped.Bytes(), "xlsx": numbersFile("xlsx", 300, 2), "parquet": numbersFile("parquet", 300, 2)} {
		for _, end := range []int{len(file) / 2, len(file) - 5} {
			_, err := readFormat(format, file[:end], table.Settings{})
			reftest.Refused(t, err, "damaged")
		}
	}
}

// endless repeats a text.
type endless struct {
	text string
	at   int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.at:])
	e.at = (e.at + n) % len(e.text)
	return n, nil
}

func TestEndlessStreamsAreRefused(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(64 << 20))
	for _, row := range []string{"1,2\n", "\n", "w"} {
		_, err := table.Read(io.MultiReader(strings.NewReader("a,b\n1,2\n"), &endless{text: strings.Repeat(row, 100)}), table.Settings{})
		if err == nil || !strings.Contains(err.Error(), "limit") {
			t.Errorf("%.10q: %v", row, err)
		}
	}
}

func TestBinaryKeepsAllButOtherRows(t *testing.T) {
	s := table.Settings{Levels: table.Orders{"g": {"lo", "secret", "hi"}}, NA: table.Marks{}, Missing: "drop"}
	part := reftest.Must(read("id,g,p\n1.10,hi,5%\n9.90,secret,6%\n\n1.1,lo,7%\n", s)).Subset([]int{2, 1, 0}).Subset([]int{2, 0})
	data := reftest.Must(part.MarshalBinary())
	var back table.Table
	reftest.Must(0, back.UnmarshalBinary(data))
	levels, _ := back.Columns()[1].Levels()
	r, _ := back.Columns()[2].Reading()
	got := fmt.Sprint(show(&back, "id"), levels, back.Columns()[1].Ordered(), r.Unit, r.NA != nil, back.Where(1), back.MayDrop())
	if want := "numbers: 1.10|1.1.[lo hi] true%truerow 3 (line 5)true"; got != want || bytes.Contains(data, []byte("secret")) || bytes.Contains(data, []byte("9.90")) {
		t.Errorf("got %q, want %q, and nothing of the second row", got, want)
	}
}
