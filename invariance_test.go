package occam_test

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/model/linear"
	"github.com/occam-bayes/occam/table"
)

// A sheet is a random table: numbers a and b, a factor g, weights w, and as
// responses a number y and a class c. Its last rows are only predicted.
type sheet struct {
	a, b, w, y []float64
	g, c       []int
	levels     []string // of both g and c
	rows       []int    // that are fitted
	terms      string
	weighted   bool
	// The response was multiplied by unit, and then moved by origin.
	unit, origin float64
}

const sheetRows, sheetNew = 48, 8

func randomSheet(seed uint64) sheet {
	s, rng := sheet{levels: []string{"p", "q", "r"}, rows: subset.Sequence(sheetRows), terms: "a + b + g", unit: 1}, seeded.Rand(seed, 0)
	for i := range sheetRows + sheetNew {
		// Few values of b make ties of distance, and of splits.
		a, b, g := rng.NormFloat64(), float64(rng.IntN(4)), (i+rng.IntN(2))%3
		eta := a + math.Sin(2*a) + (b-1.5)/2 + float64(g-1)
		s.a, s.b, s.g, s.w = append(s.a, a), append(s.b, b), append(s.g, g), append(s.w, float64(1+rng.IntN(3)))
		s.y, s.c = append(s.y, eta+rng.NormFloat64()/2), append(s.c, int(min(max(eta/2+1.5+rng.NormFloat64(), 0), 2)))
	}
	return s
}

func (s sheet) table(rows []int) *table.Table {
	columns := []*table.Column{table.Numbers("a", s.a), table.Numbers("b", s.b), table.Strings("g", subset.Pick(s.levels, s.g)),
		table.Numbers("w", s.w), table.Numbers("y", s.y), table.Strings("c", subset.Pick(s.levels, s.c))}
	if s.terms[0] != 'a' {
		slices.Reverse(columns)
	}
	return must(table.New(columns...)).Subset(rows)
}

func affine(x []float64, unit, origin float64) []float64 {
	x = floats.ScaleTo(make([]float64, len(x)), unit, x)
	floats.AddConst(origin, x)
	return x
}

// changes makes two sheets of one, which a model should predict alike.
var changes = map[string]func(s, t *sheet){
	"row order":       func(_, t *sheet) { t.rows = seeded.Rand(9, 9).Perm(sheetRows) },
	"column order":    func(_, t *sheet) { t.terms = "g + b + a" },
	"column unit":     func(_, t *sheet) { t.a = affine(t.a, 3000, 0) },
	"column origin":   func(_, t *sheet) { t.b = affine(t.b, 1, 20000.1) },
	"response unit":   func(_, t *sheet) { t.y, t.unit = affine(t.y, 0.003, 0), 0.003 },
	"response origin": func(_, t *sheet) { t.y, t.origin = affine(t.y, 1, 1e5), 1e5 },
	"renamed levels":  func(_, t *sheet) { t.levels = []string{"z", "m", "k"} },
	"whole weights": func(s, t *sheet) {
		t.weighted, s.rows = true, nil
		for i, w := range s.w[:sheetRows] {
			s.rows = append(s.rows, slices.Repeat([]int{i}, int(w))...)
		}
	},
	"zero weights": func(s, t *sheet) {
		s.weighted, t.weighted, s.rows = true, true, s.rows[7:]
		t.w, t.a = append(make([]float64, 7), t.w[7:]...), append([]float64{1e6}, t.a[1:]...)
	},
}

// An invariant is a model, with the changes that it need not survive, and why.
type invariant struct {
	response  string
	model     occam.Model
	tolerance float64 // 0 means 1e-6; a search stops short of its optimum
	except    map[string]string
	// counted stands in for model beside whole weights. A setting that is chosen
	// from the rows depends on their number, which a weight does not raise.
	counted occam.Model
}

const (
	againstBaseline = "the penalty or prior draws each level towards the first"
	rawDistances    = "distances are in the columns' own units"
	randomStart     = "the random starting weights go by position"
	randomFolds     = "the folds that choose its settings are dealt class by class"
)

var invariants = []invariant{
	{response: "y", model: occam.Regression{Sampling: occam.Sampling{Sampler: occam.MLE}}, tolerance: 1e-4},
	{response: "y", model: occam.OLS{}},
	{response: "y", model: occam.OLS{AR1: new(0.5)}, except: map[string]string{
		"row order": "the rows are a series", "whole weights": "a repeated row is a further step of the series"}},
	{response: "y", model: occam.GLM{}},
	{response: "c", model: occam.GLM{}},
	{response: "I(y > 0)", model: occam.GLM{Balancing: occam.Balancing{ClassWeights: occam.Balanced}}},
	{response: "y", model: occam.Ridge{}, counted: occam.Ridge{Lambda: occam.Fixed(3.0)}, except: map[string]string{"renamed levels": againstBaseline}},
	{response: "y", model: occam.Lasso{}, counted: occam.Lasso{Lambda: occam.Fixed(0.1)}, except: map[string]string{"renamed levels": againstBaseline}},
	{response: "y", model: occam.Basis{}, tolerance: 1e-5, except: map[string]string{"renamed levels": againstBaseline}},
	{response: "y", model: occam.Basis{Basis: linear.Polynomial, Order: occam.Fixed(3)}, tolerance: 1e-5, except: map[string]string{"renamed levels": againstBaseline}},
	{response: "y", model: occam.KernelRidge{}, tolerance: 1e-4},
	{response: "y", model: occam.GP{Restarts: 1}, tolerance: 1e-4},
	{response: "y", model: occam.SVM{}, counted: occam.SVM{C: occam.Fixed(1.0)}, tolerance: 1e-3},
	{response: "c", model: occam.SVM{C: occam.Fixed(1.0), Probabilities: true}, counted: occam.SVM{C: occam.Fixed(1.0)}, tolerance: 1e-2, except: map[string]string{"renamed levels": randomFolds}},
	{response: "y", model: occam.KNN{}},
	{response: "c", model: occam.KNN{Balancing: occam.Balancing{ClassWeights: occam.Balanced}}},
	{response: "y", model: occam.Tree{}, counted: occam.Tree{MaxDepth: occam.Fixed(5)}},
	{response: "c", model: occam.Tree{}, counted: occam.Tree{MaxDepth: occam.Fixed(5)}},
	{response: "y", model: occam.MLP{Training: occam.Training{Hidden: []int{4}, Epochs: 10}}, except: map[string]string{
		"column order": randomStart, "renamed levels": randomStart, "whole weights": "repeated rows make more steps of the descent in an epoch"}},
	{response: "y", model: occam.RNN{Training: occam.Training{Hidden: []int{3}, Epochs: 2}}, except: map[string]string{
		"row order": "the rows are a series", "column order": randomStart, "renamed levels": randomStart}},
	{model: occam.PCA{}, except: map[string]string{"column unit": rawDistances}},
	{model: occam.PCA{Scaling: occam.Scaling{Standardize: new(true)}}},
	{model: occam.KMeans{}, except: map[string]string{"column unit": rawDistances}},
	{model: occam.KMeans{Scaling: occam.Scaling{Standardize: new(true)}}},
	{model: occam.Mixture{Components: occam.Fixed(1)}, tolerance: 1e-4},
	{model: occam.DBSCAN{MinPoints: 3}, except: map[string]string{"column unit": rawDistances}},
	{model: occam.HClust{}, except: map[string]string{"column unit": rawDistances}},
}

// weighing lists the kinds that take weights(). The others must refuse it.
var weighing = []string{"formula", "ols", "glm", "ridge", "lasso", "svm", "tree", "mlp"}

// outcome returns what a model fitted to a sheet predicts, in terms that no change affects.
func (v invariant) outcome(t *testing.T, m occam.Model, s sheet) (numbers []float64, err error) {
	response := v.response
	if s.weighted {
		response += " | weights(w, scale = FALSE)"
	}
	f, err := occam.Fit(t.Context(), s.table(s.rows), occam.Spec{Formula: response + " ~ " + s.terms, Model: m, Seed: 1})
	if err != nil {
		return nil, err
	}
	p := must(f.Predict(t.Context(), s.table(subset.Sequence(sheetRows + sheetNew)[sheetRows:]), fit.PredictSettings{}))
	if v.response == "y" {
		return affine(p.Value, 1/s.unit, -s.origin/s.unit), nil
	}
	for _, label := range p.Label {
		if v.response == "" { // a cluster is known by its first row
			numbers = append(numbers, float64(slices.Index(p.Label, label)))
		} else if p.Probabilities == nil { // else they say more, and may tie
			numbers = append(numbers, float64(slices.Index(s.levels, label)))
		}
	}
	for _, level := range s.levels {
		if c := slices.Index(p.Classes, level); c >= 0 {
			numbers = append(numbers, p.Probabilities[c]...)
		}
	}
	for _, c := range p.Extra {
		// A density has units, and a component has no sign of its own.
		x := slices.Clone(must(c.Numbers()))
		if c.Name() == fit.LogDensity {
			floats.AddConst(-x[0], x)
		}
		numbers = append(numbers, affine(x, math.Copysign(1, x[1]), 0)...)
	}
	return append(numbers, p.Value...), nil
}

func TestInvariancesOfEveryKind(t *testing.T) {
	for _, m := range occam.Models() {
		if kind := m.Kind(); kind.Input != occam.NoTable && !slices.ContainsFunc(invariants, func(v invariant) bool { return v.model.Kind() == kind }) {
			t.Errorf("%s is not among the invariants", kind.Name)
		}
	}
	for i, v := range invariants {
		t.Run(fmt.Sprintf("%d-%s", i, v.model.Kind().Name), func(t *testing.T) {
			t.Parallel()
			for name, change := range changes {
				if strings.HasPrefix(name, "response") && v.response != "y" || strings.HasSuffix(name, "weights") && v.response == "" {
					continue
				}
				v.check(t, name, change)
			}
		})
	}
}

func (v invariant) check(t *testing.T, name string, change func(s, t *sheet)) {
	m, worst := v.model, 0.0
	if name == "whole weights" && v.counted != nil {
		m = v.counted
	}
	for seed := range uint64(3) {
		before, after := randomSheet(seed), randomSheet(seed)
		change(&before, &after)
		got, err := v.outcome(t, m, after)
		if after.weighted && !slices.Contains(weighing, m.Kind().Name) {
			if err == nil || !strings.Contains(err.Error(), "cannot use weights()") {
				t.Errorf("%s: weights are neither honoured nor refused: %v", name, err)
			}
			return
		}
		want, wantErr := v.outcome(t, m, before)
		if err := cmp.Or(err, wantErr); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if len(got) != len(want) || floats.HasNaN(got) || floats.HasNaN(want) {
			worst = math.Inf(1)
		} else {
			worst = max(worst, floats.Distance(got, want, math.Inf(1)))
		}
	}
	if reason, same := v.except[name], worst <= cmp.Or(v.tolerance, 1e-6); same && reason != "" {
		t.Errorf("%s changes nothing, though %s", name, reason)
	} else if !same && reason == "" {
		t.Errorf("%s changes a prediction by %.3g", name, worst)
	}
}
