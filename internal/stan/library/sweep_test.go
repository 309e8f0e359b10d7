package library_test

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/stan"
)

const recordedSweep = "testdata/sweep/recorded.json"

var sweepFile = flag.String("sweep", recordedSweep, "a `file` that testdata/sweep/record.py wrote")

// An extreme is a statement of the reals x and the counts n, with its value and gradient from mpmath.
type extreme struct {
	Statement       string
	N, At, Gradient []float64
	Value           float64
	// Slack is how far the value, and then each derivative, moves when x is rounded.
	Slack []float64
}

// hold checks a program that runs the statement for each of so many copies of x.
func (e extreme) hold(t *testing.T, form, blocks string, copies int) {
	t.Helper()
	source := fmt.Sprintf("data { array[%d] int n; vector[%d] given; } ", len(e.N), len(e.At)) + blocks
	m, err := stan.Compile(t.Context(), source, stan.Values{"n": stan.Reals(e.N), "given": stan.Reals(e.At)})
	if err != nil {
		t.Errorf("%s %s at %v %v: %v", form, e.Statement, e.N, e.At, err)
		return
	}
	gradient := make([]float64, m.Dim())
	value, err := m.NewEvaluator().(density.Gradienter).Gradient(gradient, slices.Repeat(e.At, copies)[:m.Dim()])
	value /= float64(copies)
	// Some roundings are of logarithms, which are up to a hundred times as coarse.
	const roundings = 100
	if !(math.Abs(value-e.Value) <= 1e-8+1e-9*math.Abs(e.Value)+roundings*e.Slack[0]) {
		t.Errorf("%s %s at %v %v = %.15g (%v), want %.15g", form, e.Statement, e.N, e.At, value, err, e.Value)
		return
	}
	for i, got := range gradient {
		i %= len(e.At)
		// On the scale of log x, a derivative is held as the value is: both are sums of the same terms.
		floor := (1e-8 + roundings*e.Slack[0]) / cmp.Or(math.Abs(e.At[i]), e.least())
		if want := e.Gradient[i]; !(math.Abs(got-want) <= floor+1e-7*math.Abs(want)+roundings*e.Slack[1+i]) {
			t.Errorf("%s %s at %v %v has the derivative %.10g for x[%d], want %.10g", form, e.Statement, e.N, e.At, got, i+1, want)
			return
		}
	}
}

// least is the scale of a location of 0.
func (e extreme) least() float64 { return max(math.Abs(e.At[0]), math.Abs(e.At[len(e.At)-1])) }

func TestSweepOfTailsAndShapes(t *testing.T) {
	var all []extreme
	reftest.Must(0, json.Unmarshal(reftest.Must(os.ReadFile(*sweepFile)), &all))
	var statements strings.Builder
	for _, e := range all {
		statements.WriteString(e.Statement)
		vector := fmt.Sprintf("vector[%d]", len(e.At))
		e.hold(t, "scalar", "parameters { "+vector+" x; } model { "+e.Statement+" }", 1)
		e.hold(t, "batched", "parameters { array[9] "+vector+" rows; } model { for (x in rows) "+e.Statement+" }", 9)
		if !strings.Contains(e.Statement, "Phi(") { // which is rounded if it is a constant
			e.hold(t, "folded", "model { "+vector+" x = given; "+e.Statement+" }", 1)
		}
	}
	for name := range univariate {
		if !strings.Contains(statements.String(), " "+name+"_lp") && *sweepFile == recordedSweep {
			t.Errorf("the sweep lacks %s", name)
		}
	}
}
