package table

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// randomCell is mostly a number with that many decimals, and otherwise nearly one.
func randomCell(rng *rand.Rand, places int) string {
	digits := func(n int) (text string) {
		for range n {
			text += string("00000001234567899"[rng.IntN(17)])
		}
		return text
	}
	cell := []string{"", "-"}[rng.IntN(2)] + digits([]int{1, 1, 2, rng.IntN(17)}[rng.IntN(4)])
	if rng.IntN(20) == 0 {
		places = rng.IntN(10)
	}
	if places > 0 {
		cell += "." + digits(places)
	}
	if rng.IntN(10) == 0 {
		at := rng.IntN(len(cell) + 1)
		cell = cell[:at] + []string{" ", "e", "-", ".", ",", "/", ":", "\xb5", "\x00"}[rng.IntN(9)] + cell[min(at+rng.IntN(2), len(cell)):]
	}
	return cell
}

func TestBatchGivesWhatSingleCellsDo(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, width := range []int{1, 2, 9, 40} {
		var rows batch
		rows.reset()
		single, short := make([]*builder, width), 0
		for j := range single {
			single[j] = newBuilder("", Settings{})
		}
		for range 40_000 / width {
			cells := make([]string, width)
			for j, b := range single {
				cells[j] = randomCell(rng, j%9)
				b.add([]byte(cells[j]), false)
			}
			line := strings.Join(cells, ";")
			if rows.addLine([]byte(line+";"), ';', width) || rows.addLine([]byte(line), ';', width+1) || !rows.addLine([]byte(line), ';', width) {
				t.Fatalf("%q was not found to have %d cells", line, width)
			}
		}
		for j, want := range single {
			got := newBuilder("", Settings{})
			got.addColumn(&rows, j, width)
			if !slices.EqualFunc(got.values, want.values, func(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) }) ||
				!slices.Equal(got.codes, want.codes) || !slices.Equal(got.spelt.log, want.spelt.log) || got.mark != want.mark {
				t.Errorf("column %d of %d differs", j, width)
			}
			for k := j; k < rows.cells(); k += width {
				var alone [1]float64
				own := shapeOf(rows.cell(k), '.')
				if own.scale == nil {
					continue
				}
				n, _ := own.read(alone[:], &rows, k, width)
				short += n
				if x, err := strconv.ParseFloat(string(rows.cell(k)), 64); n == 1 && (err != nil || x != alone[0]) {
					t.Fatalf("%q was read as %v", rows.cell(k), alone[0])
				}
			}
		}
		if short < 5000 {
			t.Errorf("only %d cells took the short way", short)
		}
	}
}

func TestManyBatchesOnAnyThreads(t *testing.T) {
	const rows = 40_000
	var text strings.Builder
	text.WriteString("x,label,n\n")
	for i := range rows {
		fmt.Fprintf(&text, []string{"%d.25,g%d,%d\n", "%d.25,\"g%d\",%d\r\n", "%d.25,g%d,%d,\n,,\n"}[i%7%3], i, i%11, -i)
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, threads := range []int{1, 4} {
		runtime.GOMAXPROCS(threads)
		table, err := Read(strings.NewReader(text.String()), Settings{})
		if err != nil || table.Len() != rows {
			t.Fatal(table, err)
		}
		c := table.Columns()
		for i := range rows {
			if c[0].values[i] != float64(i)+0.25 || c[1].Label(i) != fmt.Sprint("g", i%11) || c[2].values[i] != float64(-i) {
				t.Fatalf("on %d threads, row %d is %s, %s, %s", threads, i, c[0].Label(i), c[1].Label(i), c[2].Label(i))
			}
		}
		lines := strings.Count(text.String(), "\n")
		for last, want := range map[string]string{"1,g\n": "has 2 cells", "x,label,n\n": "repeats the header"} {
			_, err = Read(strings.NewReader(text.String()+last), Settings{})
			if want = fmt.Sprintf("(line %d) %s", lines+1, want); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %s", err, want)
			}
		}
	}
}
