package cli

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"encoding/csv"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/internal/dev/reftest"
)

// Markers that no output may hold: words in a folder's name and in what the model
// does not use, and numbers in one row of what it does.
const (
	folderMarker = "Hidden Folder"
	unusedMarker = "UnusedMarker"
)

var cellMarkers = map[string]float64{"y": 8.1234567, "x": 2.7654321, "z": 0.2345678, "positive": 1.8765432, "share": 0.3456789, "w": 0.9876543}

// plant copies the inputs of the saved cases into a folder, with markers.
func plant(t *testing.T, folder string) {
	t.Helper()
	must(0, os.MkdirAll(folder, 0o777))
	for _, name := range caseInputs {
		text := string(caseInput(t, name))
		switch name {
		case "rows.csv", "narrow.csv":
			rows := must(csv.NewReader(strings.NewReader(text)).ReadAll())
			for j, column := range rows[0] {
				if x, ok := cellMarkers[column]; ok {
					rows[31][j] = strconv.FormatFloat(x, 'g', -1, 64)
				}
			}
			var marked strings.Builder
			for i, row := range rows {
				if name == "rows.csv" { // the dot would take it from the other
					row = append([]string{unusedMarker + strconv.Itoa(i)}, row...)
				}
				marked.WriteString(strings.Join(row, ",") + "\n")
			}
			text = marked.String()
		case "data.json":
			text = `{"N": 3, "x": [1, 2, 3], "y": [1.2, 8.1234567, 2.8], "` + unusedMarker + `": [1, 2]}`
		case "model.stan": // whose old syntax brings a warning, with a position
			text = strings.Replace(text, "array[N] real y_rep", "real y_rep[N]", 1)
		}
		must(0, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
}

// markersIn lists the markers that some output holds, as text or as 8 bytes.
func markersIn(output []byte) (words, cells []string) {
	for _, marker := range []string{folderMarker, unusedMarker} {
		if bytes.Contains(output, []byte(marker)) {
			words = append(words, marker)
		}
	}
	for column, x := range cellMarkers {
		if bytes.Contains(output, strconv.AppendFloat(nil, x, 'g', -1, 64)) || bytes.Contains(output, binary.LittleEndian.AppendUint64(nil, math.Float64bits(x))) {
			cells = append(cells, column)
		}
	}
	return words, cells
}

func TestOutputsHoldNoRowsOrFolders(t *testing.T) {
	top := filepath.Join(t.TempDir(), folderMarker)
	data, out := filepath.Join(top, "data"), filepath.Join(top, "out")
	plant(t, data)
	must(0, os.Mkdir(out, 0o777))
	locate := func(args []string) []string {
		for i, arg := range args {
			if slices.Contains(caseInputs, arg) {
				args[i] = filepath.Join(data, arg)
			} else if i > 0 && args[i-1] == "--matrix" {
				args[i] = strings.Replace(arg, "=", "="+data+string(filepath.Separator), 1)
			} else if i > 0 && args[i-1] == "-o" {
				args[i] = filepath.Join(out, arg)
			}
		}
		return args
	}
	paged := map[string]bool{} // a page for each kind is enough
	for _, c := range savedCases(t) {
		if strings.Contains(c.command, "--keep-data") {
			continue
		}
		printed, stderr, status := call(t, append(locate(c.args()), "--json")...)
		fits := c.fits(out)
		if status != 0 && status != exitUntrusted || fits == nil {
			t.Errorf("%s: %s", c.name, stderr)
			continue
		}
		summary, _, _ := call(t, "summary", fits[0], "--json")
		kind, _ := within(decoded(t, summary), "kind").(string)
		outputs := append(fits, must(filepath.Glob(filepath.Join(out, c.name, "*.[cj]s*")))...)
		if grouped := len(fits) > 1; !paged[kind] || grouped {
			page := filepath.Join(out, c.name+".html")
			if _, stderr, status := call(t, "report", fits[0], "-o", page); status != 0 || strings.Contains(stderr, "left out") {
				t.Errorf("%s has no whole page: %s", c.name, stderr)
			}
			paged[kind], outputs = true, append(outputs, page)
		}
		if strings.Contains(c.command, "--by") { // it prints where the results are
			printed = summary
		}
		madeOfRows := strings.Contains(summary, "made of rows")
		if kind != "tree" && madeOfRows != slices.Contains([]string{"knn", "gp", "kernel-ridge", "svm", "dbscan", "hclust", "rnn"}, kind) { // a tree is, if a leaf has one row
			t.Errorf("the summary of %s is wrong about whether it is made of rows", c.name)
		}
		check := func(what string, output []byte, mayHoldRows bool) {
			if words, cells := markersIn(output); words != nil || cells != nil && !mayHoldRows {
				t.Errorf("%s holds %q and the cells of %q", what, words, cells)
			}
		}
		check("the summary of "+c.name, []byte(printed), false)
		for _, path := range outputs {
			check(path, must(os.ReadFile(path)), madeOfRows && filepath.Ext(path) == ".occam")
			if mode := must(os.Stat(path)).Mode(); mode != fs.FileMode(0o600) && kind != "conjugate" && runtime.GOOS != "windows" {
				t.Errorf("%s has the mode %v, and its input has 600", path, mode)
			}
		}
	}

	// Asked for, the rows are there, which also shows that the search finds them.
	for _, command := range []string{"fit ols 'y ~ x' rows.csv", "fit ols 'y ~ 1' rows.csv", "fit model.stan data.json --draws 20"} {
		c := savedCase{"kept", command + " --keep-data"}
		_, stderr, _ := call(t, locate(c.args())...)
		if words, cells := markersIn(must(os.ReadFile(c.fits(out)[0]))); words != nil || !slices.Contains(cells, "y") || slices.Contains(cells, "z") {
			t.Errorf("%s holds %q and the cells of %q\n%s", c.command, words, cells, stderr)
		}
	}
}

func TestPageOfAnOldFitNamesNoFolder(t *testing.T) {
	file, path := unzip(reftest.Path(t, "fits/1/cases/stan.occam")), filepath.Join(t.TempDir(), "old.occam")
	folder := "/home/" + folderMarker + "/"
	file["manifest.json"] = []byte(strings.NewReplacer(
		`"file":"`, `"file":"`+folder, `"data-file":"`, `"data-file":"`+folder, `"fit","model.stan","`, `"fit","`+folder+`model.stan","`+folder,
		`"-o","`, `"--output=`+folder, `"warnings":[`, `"warnings":["`+folder+`model.stan:1:1: old syntax",`,
	).Replace(string(file["manifest.json"])))
	file.save(path, zip.Store)
	page, stderr, _ := call(t, "report", path, "-o", "-")
	if bytes.Count(file["manifest.json"], []byte(folderMarker)) != 6 || !strings.Contains(page, "occam fit model.stan data.json") {
		t.Fatalf("the fit or its page is not as expected: %s", stderr)
	}
	if strings.Contains(page+string(must(occam.Load(path)).Origin.Spec), folderMarker) {
		t.Error("the folder is named")
	}
}

func TestAFailedCheckNamesNoUnusedColumn(t *testing.T) {
	for column, want := range map[string]string{"date": "ar(date, p = 1)", unusedMarker + " visit": "ar(TIME, p = 1)"} {
		text, path := "y,"+column+"\n", filepath.Join(t.TempDir(), "rows.csv")
		for i := range 100 {
			at := i * 37 % 100
			text += fmt.Sprintf("%g,%d\n", math.Sin(float64(at)/5), at)
		}
		must(0, os.WriteFile(path, []byte(text), 0o600))
		if out, _, _ := call(t, "fit", "y ~ 1", path, "--no-evidence", "--no-loo"); !strings.Contains(out, want) || strings.Contains(out, unusedMarker) {
			t.Errorf("beside %q there should be %s, in\n%s", column, want, out)
		}
	}
}
