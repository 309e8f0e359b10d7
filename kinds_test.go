package occam_test

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/internal/ml/merit"
	"github.com/occam-bayes/occam/model/linear"
	"github.com/occam-bayes/occam/model/mixture"
	"github.com/occam-bayes/occam/table"
)

// A sampleFit is a small fit of one kind. Its table has the column hole.
type sampleFit struct {
	file, formula, hole string
	model               occam.Model
}

var sampleFits = []sampleFit{
	{"sleepstudy.csv", "reaction ~ s(days) + (days | subject)", "days", occam.Regression{Sampling: occam.Sampling{Chains: 2, Draws: 20}}},
	{"", "", "", occam.Stan{Source: "parameters { simplex[3] p; } model { {2, 1, 1} ~ multinomial(p); }", Sampling: occam.Sampling{Chains: 2, Draws: 20}}},
	{"mtcars.csv", "mpg ~ scale(wt) + poly(hp, 2)", "wt", occam.OLS{}},
	{"warpbreaks.csv", "breaks ~ wool + tension", "breaks", occam.GLM{Family: occam.Poisson}},
	{"mtcars.csv", "mpg ~ wt + hp + factor(cyl)", "wt", occam.Ridge{}},
	{"mtcars.csv", "mpg ~ wt + hp + qsec", "wt", occam.Lasso{}},
	{"trees.csv", "volume ~ girth", "girth", occam.Basis{Basis: linear.Polynomial}},
	{"trees.csv", "volume ~ girth", "girth", occam.KernelRidge{}},
	{"trees.csv", "volume ~ girth", "girth", occam.GP{}},
	{"iris.csv", "species ~ .", "petal_width", occam.SVM{Probabilities: true}},
	{"iris.csv", "species ~ .", "petal_width", occam.KNN{}},
	{"iris.csv", "species ~ .", "petal_width", occam.Tree{}},
	{"iris.csv", "species ~ .", "petal_width", occam.MLP{Training: occam.Training{Hidden: []int{5}, Epochs: 20, Dropout: new(0.1)}}},
	{"sunspots.csv", "sunspots ~ 1", "sunspots", occam.RNN{Training: occam.Training{Hidden: []int{4}, Epochs: 5}}},
	{"iris.csv", "~ . - species", "petal_width", occam.PCA{}},
	{"faithful.csv", "~ .", "waiting", occam.KMeans{}},
	{"faithful.csv", "~ .", "waiting", occam.Mixture{Components: occam.Fixed(2), Sampler: mixture.Gibbs, Chains: 2, Draws: 20}},
	{"iris.csv", "~ . - species", "petal_width", occam.DBSCAN{}},
	{"iris.csv", "~ . - species", "petal_width", occam.HClust{}},
}

func (s sampleFit) table(t testing.TB) *table.Table {
	if s.file == "" {
		return nil
	}
	return data(t, s.file)
}

func predicted(t testing.TB, f *fit.Fit, rows *table.Table) string {
	return asCSV(must(must(f.Force().Predict(t.Context(), rows, fit.PredictSettings{})).Table()))
}

// spoil returns the table with one cell of a column replaced.
func spoil(rows *table.Table, name string, row int, value float64) *table.Table {
	columns := slices.Clone(rows.Columns())
	at := slices.Index(rows.Names(), name)
	values := slices.Clone(must(columns[at].Numbers()))
	values[row] = value
	columns[at] = table.Numbers(name, values)
	return must(table.New(columns...))
}

func TestContractOfEveryKind(t *testing.T) {
	for i, m := range occam.Models() {
		s := sampleFits[i]
		if s.model.Kind() != m.Kind() {
			t.Fatalf("%s has no sample fit", m.Kind().Name)
		}
		t.Run(m.Kind().Name, func(t *testing.T) {
			t.Parallel()
			rows := s.table(t)
			on := func(rows *table.Table, threads int) (*fit.Fit, error) {
				return occam.Fit(t.Context(), rows, occam.Spec{Formula: s.formula, Model: s.model, Seed: 7, Threads: threads})
			}
			f := must(on(rows, 1))
			if !bytes.Equal(saved(f), saved(must(on(rows, 2)))) || !bytes.Equal(saved(f), saved(reloaded(f))) {
				t.Error("the fit changes with the threads, or by saving")
			}
			if rows == nil {
				return
			}
			all := predicted(t, f, rows)
			if all != predicted(t, reloaded(f), rows) {
				t.Error("the predictions change by saving")
			}
			if asCSV(rows) != asCSV(s.table(t)) {
				t.Error("the table was changed")
			}
			if !m.Kind().Traits.Series {
				alone, lines := predicted(t, f, rows.Subset([]int{20})), strings.Split(all, "\n")
				sameCells(t, alone, lines[0]+"\n"+lines[21]+"\n")
			}
			// A service reads the same columns whether or not any row can be predicted.
			header, _, _ := strings.Cut(all, "\n")
			for _, few := range []*table.Table{rows.Subset([]int{}), spoil(rows.Subset([]int{20}), s.hole, 0, math.NaN())} {
				p := must(f.Force().Predict(t.Context(), few, fit.PredictSettings{}))
				if got := must(p.Table()); !strings.HasPrefix(asCSV(got), header+"\n") || got.Len() != few.Len() {
					t.Errorf("%d rows give %q, and all have the header %q", few.Len(), asCSV(got), header)
				}
			}
			_, err := on(spoil(rows, s.hole, 4, math.Inf(1)), 1)
			reftest.Refused(t, err, s.hole, "row 5")
			// In a table NaN is a missing cell.
			if f, err := on(spoil(rows, s.hole, 4, math.NaN()), 1); err != nil {
				reftest.Refused(t, err, s.hole, "row 5")
			} else {
				says(t, f.Summary.Warnings, s.hole)
				says(t, f.Summary.Warnings, "row 5")
			}
		})
	}
}

// sameCells compares CSV text, allowing for the rounding of other kernels.
func sameCells(t *testing.T, got, want string) {
	t.Helper()
	cells := func(text string) []string { return strings.Split(strings.ReplaceAll(text, "\n", ","), ",") }
	if !slices.EqualFunc(cells(got), cells(want), func(a, b string) bool {
		x, err := strconv.ParseFloat(a, 64)
		y, _ := strconv.ParseFloat(b, 64)
		return a == b || err == nil && math.Abs(x-y) <= 1e-7*max(1, math.Abs(y))
	}) {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestRecurrentNetworkBeatsLastYear(t *testing.T) {
	rows := data(t, "sunspots.csv")
	y, all := must(must(rows.Column("sunspots")).Numbers()), subset.Sequence(rows.Len())
	split := slices.Index(must(must(rows.Column("year")).Numbers()), 1921)
	p := must(fitted(t, rows.Subset(all[:split]), "sunspots ~ 1", occam.RNN{}).Predict(t.Context(), rows.Subset(all[split:]), fit.PredictSettings{}))
	ours, naive := math.Sqrt(merit.MSE(y[split:], p.Value)), math.Sqrt(merit.MSE(y[split:], y[split-1:len(y)-1]))
	if t.Logf("rmse %.1f, and %.1f for last year's value", ours, naive); !(ours < naive) {
		t.Fail()
	}
}
