package occam_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	parquetgo "github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/table"
	"github.com/occam-bayes/occam/table/parquet"
	"github.com/occam-bayes/occam/table/xlsx"
)

// awkwardLabels are in families, so that a column may hold only numbers, truths or dates.
var awkwardLabels = [][]string{
	{"1.1", "1.10", "1.100", "1E1", "10", "1e1", "007", "7", "-0", "0", "+7", "9007199254740993", "9007199254740992", "-4611686018427387905", "-4611686018427387906"},
	{"1,5", "1,50", "1.5", "5%", "$5", "(5)", "5", "1 000", "1,000", "1.000"},
	{"NA", "N/A", "NaN", "NULL", "None", "-", ".", "?", "#N/A", "#DIV/0!"},
	{"TRUE", "true", "T", "F", "yes", "Y", "y", "no"},
	{"1/2/24", "01/02/24", "2024-01-02", "2024-1-2", "2 Jan 2024", "3/15/50"},
	{`5" nail`, `"`, `"a"`, "a,b", "a;b", "a\tb", "a\nb", "a\n\nb", "Zoë", "Zoe\u0308", "炊", "=1+1", "'a", "#a", "<5", "a|b", "low", "Low"},
}

type visit struct {
	Y    float64   `table:"y" parquet:"y"`
	X    *float64  `table:"x" parquet:"x,optional"`
	When time.Time `table:"when" parquet:"when,timestamp"`
	OK   bool      `table:"ok" parquet:"ok"`
	G    string    `table:"g" parquet:"g"`
}

// randomVisits also returns how many labels they have. With mixed, those are of all families.
func randomVisits(rng *rand.Rand, mixed bool) (visits []visit, labels int) {
	pool := map[string]bool{}
	family, labels := rng.IntN(len(awkwardLabels)), 2+rng.IntN(4)
	for len(pool) < labels {
		if mixed {
			family = rng.IntN(len(awkwardLabels))
		}
		label := awkwardLabels[family][rng.IntN(len(awkwardLabels[family]))]
		for i := 0; i < 6 && !pool[label]; i++ {
			v := visit{Y: float64(rng.IntN(1e9)) / 1e8, When: time.Unix(1.6e9+rng.Int64N(1e8), 0).UTC(), OK: i%2 == 0, G: label}
			if i > 0 || rng.IntN(2) == 0 {
				v.X = new(float64(rng.IntN(1e6)) / 1e3)
			}
			visits = append(visits, v)
		}
		pool[label] = true
	}
	rng.Shuffle(len(visits), reflect.Swapper(visits))
	return visits, labels
}

// delimited quotes text and leaves the rest bare, as R does.
func delimited(visits []visit, separator string) *strings.Reader {
	lines := []string{strings.Join([]string{"y", "x", "when", "ok", "g"}, separator)}
	for _, v := range visits {
		x := "NA"
		if v.X != nil {
			x = fmt.Sprint(*v.X)
		}
		cells := []string{fmt.Sprint(v.Y), x, v.When.Format(time.DateTime), strconv.FormatBool(v.OK), `"` + strings.ReplaceAll(v.G, `"`, `""`) + `"`}
		lines = append(lines, strings.Join(cells, separator))
	}
	return strings.NewReader(strings.Join(lines, "\n"))
}

func workbook(visits []visit) *bytes.Buffer {
	book := excelize.NewFile()
	must(0, book.SetSheetRow("Sheet1", "A1", &[]string{"y", "x", "when", "ok", "g"}))
	for i, v := range visits {
		cells := []any{v.Y, nil, v.When, v.OK, v.G}
		if v.X != nil {
			cells[1] = *v.X
		}
		must(0, book.SetSheetRow("Sheet1", fmt.Sprint("A", i+2), &cells))
	}
	return must(book.WriteToBuffer())
}

func TestFourFormatsGiveOneFit(t *testing.T) {
	for seed := range uint64(60) {
		visits, labels := randomVisits(rand.New(rand.NewPCG(seed, 4)), seed%3 == 0)
		var columnar bytes.Buffer
		must(0, parquetgo.Write(&columnar, visits))
		// Delimited text has no types, so only a setting can say that "T" and "yes" are two labels.
		text, book := table.Settings{Text: []string{"g"}}, workbook(visits).Bytes()
		tables := []*table.Table{
			must(table.FromStructs(visits)),
			must(table.Read(delimited(visits, ","), text)),
			must(table.Read(delimited(visits, "\t"), text)),
			must(xlsx.Read(bytes.NewReader(book), "", text)),
			must(parquet.Read(bytes.NewReader(columnar.Bytes()), int64(columnar.Len()))),
		}
		want := fitted(t, tables[0], "y ~ .", occam.OLS{})
		if got := len(want.Summary.Parameters); got < 3+labels {
			t.Fatalf("seed %d: %d parameters for %d labels", seed, got, labels)
		}
		unset := []*table.Table{must(table.Read(delimited(visits, ","), table.Settings{})), must(xlsx.Read(bytes.NewReader(book), "", table.Settings{}))}
		for k, format := range []string{"CSV", "TSV", "xlsx", "Parquet"} {
			got := fitted(t, tables[k+1], "y ~ .", occam.OLS{})
			if a, b := estimatesOf(got), estimatesOf(want); a != b {
				t.Fatalf("seed %d: %s gives\n%s, want\n%s", seed, format, a, b)
			}
			// A fit of each format predicts the same from another file, read with no setting.
			a, b := must(got.Predict(t.Context(), unset[k%2], fit.PredictSettings{})), must(got.Predict(t.Context(), tables[k+1], fit.PredictSettings{}))
			if fmt.Sprint(a.Value) != fmt.Sprint(b.Value) {
				t.Fatalf("seed %d: the fit of %s predicts %v, want %v", seed, format, a.Value, b.Value)
			}
		}
	}
}

func estimatesOf(f *fit.Fit) (text string) {
	for _, p := range f.Summary.Parameters {
		text += fmt.Sprintf("%q %v\n", p.Name, p.Estimate)
	}
	return text
}
