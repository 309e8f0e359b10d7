// Package reftest gives tests the shared tables and reference values in the
// module's testdata folder.
package reftest

import (
	"encoding/csv"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"testing"
)

// Path returns the location of a file under the module's testdata folder, such
// as "data/iris.csv".
func Path(t testing.TB, name string) string {
	t.Helper()
	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	for {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return filepath.Join(dir, "testdata", filepath.FromSlash(name))
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			t.Fatal("the test runs outside the module")
		}
		dir = parent
	}
}

// Load decodes a JSON file of testdata/reference.
func Load[T any](t testing.TB, name string) T {
	t.Helper()
	text, err := os.ReadFile(Path(t, "reference/"+name))
	if err != nil {
		t.Fatal(err)
	}
	var v T
	if err := json.Unmarshal(text, &v); err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return v
}

// A Table is a clean CSV file of testdata/data.
type Table struct {
	t      testing.TB
	Header []string
	Rows   [][]string
}

// ReadTable reads a file of testdata/data, such as "iris.csv".
func ReadTable(t testing.TB, name string) Table {
	t.Helper()
	f, err := os.Open(Path(t, "data/"+name))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = f.Close() }()
	rows, err := csv.NewReader(f).ReadAll()
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return Table{t, rows[0], rows[1:]}
}

// Text returns a column's cells.
func (tb Table) Text(column string) []string {
	tb.t.Helper()
	for j, name := range tb.Header {
		if name == column {
			cells := make([]string, len(tb.Rows))
			for i, row := range tb.Rows {
				cells[i] = row[j]
			}
			return cells
		}
	}
	tb.t.Fatalf("no column %q among %q", column, tb.Header)
	return nil
}

// Numbers returns a numeric column.
func (tb Table) Numbers(column string) []float64 {
	tb.t.Helper()
	x := make([]float64, len(tb.Rows))
	for i, cell := range tb.Text(column) {
		var err error
		if x[i], err = strconv.ParseFloat(cell, 64); err != nil {
			tb.t.Fatal(err)
		}
	}
	return x
}

// Near fails the test unless got is within tol × max(1, |want|) of want. NaN is
// near nothing.
func Near(t testing.TB, what string, got, want, tol float64) {
	t.Helper()
	if got != want && (math.IsInf(want, 0) || !(math.Abs(got-want) <= tol*max(1, math.Abs(want)))) {
		t.Errorf("%s = %.15g, want %.15g within %g", what, got, want, tol)
	}
}
