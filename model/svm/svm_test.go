package svm_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/internal/ml/merit"
	"github.com/occam-bayes/occam/internal/ml/mltest"
	"github.com/occam-bayes/occam/kernel"
	"github.com/occam-bayes/occam/model/svm"
)

func settings(expression string, c float64) svm.Settings {
	return svm.Settings{Kernel: kernel.MustParse(expression), C: c}
}

var hard = math.Inf(1)

func TestReference(t *testing.T) {
	cases := map[string]svm.Settings{
		"breast_cancer_linear":     settings("linear", 1),
		"breast_cancer_rbf":        settings("rbf(gamma=0.03)", 1),
		"breast_cancer_rbf_c100":   settings("rbf(gamma=0.01)", 100),
		"breast_cancer_polynomial": settings("polynomial(gamma=0.05)", 1),
		"iris_multiclass":          settings("rbf(gamma=0.25)", 1),
		"wine_multiclass":          settings("rbf(gamma=0.08)", 1),
		"digits_multiclass":        settings("rbf(gamma=0.001)", 10),
	}
	reftest.RunCases(t, "kernel.json", "svm_", func(t *testing.T, c reftest.Case) reftest.Values {
		if c.Name == "svm_iris_hard_margin" {
			tb := reftest.ReadTable(t, c.Data)
			labels, _ := tb.Labels("species")
			m := reftest.Must(svm.Classify(t.Context(), tb.Matrix("petal_length", "petal_width").Slice(0, 100, 0, 2), labels[:100], settings("linear", hard)))
			f := reftest.Must(m.Decisions(mat.NewDense(2, 2, []float64{1, 0, 0, 1}))).RawMatrix().Data
			floats.AddConst(-m.Biases[0], f)
			v := reftest.Values{"w": f, "bias": m.Biases, "margin": m.Margins, "dual_objective": {m.DualObjective}}
			for _, row := range m.Support {
				v["support_rows"] = append(v["support_rows"], float64(row+1))
			}
			return v
		}
		split := mltest.Load(t, c.Data, c.Data != "digits.csv")
		m := reftest.Must(svm.Classify(t.Context(), split.Train, split.TrainLabels, cases[strings.TrimPrefix(c.Name, "svm_")]))
		v := split.Score(reftest.Must(m.Predict(split.Test)))
		v["dual_objective"], v["bias"] = []float64{m.DualObjective}, m.Biases
		v["support_vectors"], v["at_bound"] = []float64{float64(len(m.Support))}, []float64{float64(m.AtBound)}
		v["decision_values"] = reftest.Must(m.Decisions(split.Test)).RawMatrix().Data[:10]
		return v
	})
	reftest.RunCases(t, "kernel.json", "svr_", func(t *testing.T, c reftest.Case) reftest.Values {
		tb, s := reftest.ReadTable(t, c.Data), settings("rbf(gamma=0.02)", 100)
		s.Epsilon = new(10.0)
		m := reftest.Must(svm.Regress(t.Context(), tb.Matrix("times"), tb.Numbers("accel"), s))
		return reftest.Values{
			"dual_objective": {m.DualObjective}, "bias": {m.Bias}, "support_vectors": {float64(len(m.Support))},
			"predictions": reftest.Must(m.Predict(mat.NewDense(6, 1, []float64{5, 15, 20, 30, 45, 70}))),
		}
	})
}

// sample returns normal rows, a noisy function of each, and its sign as a label.
func sample(n, p int, noise float64) (x *mat.Dense, y []float64, labels []int) {
	rng := seeded.Rand(1, 0)
	x, y, labels = mat.NewDense(n, p, nil), make([]float64, n), make([]int, n)
	x.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, x)
	for i := range n {
		if y[i] = x.At(i, 0)*x.At(i, 1) + x.At(i, 2) + noise*rng.NormFloat64(); y[i] > 0 {
			labels[i] = 1
		}
	}
	return x, y, labels
}

// The primal objective, computed from predictions alone, meets the dual only at
// the optimum. The tables are larger than a block, or badly scaled.
func TestDualityGapCloses(t *testing.T) {
	x, y, labels := sample(2500, 4, 0.5)
	cancer := mltest.Load(t, "breast_cancer.csv", false)
	for _, c := range []struct {
		x      *mat.Dense
		labels []int
		s      svm.Settings
	}{{x, labels, settings("rbf", 10)}, {x, labels, settings("linear", 5)}, {cancer.Train, cancer.TrainLabels, settings("linear", 10)}} {
		m := reftest.Must(svm.Classify(t.Context(), c.x, c.labels, c.s))
		primal := 2 / (m.Margins[0] * m.Margins[0])
		for i, f := range reftest.Must(m.Decisions(c.x)).RawMatrix().Data {
			primal += m.C * max(0, 1-float64(2*c.labels[i]-1)*f)
		}
		if reftest.Near(t, "the primal of "+c.s.Kernel.String(), primal, m.DualObjective, 1e-4); !m.Converged {
			t.Errorf("%s did not converge", c.s.Kernel)
		}
	}
	m := reftest.Must(svm.Regress(t.Context(), x, y, settings("matern52", 2)))
	w := mat.NewVecDense(len(m.Weights), m.Weights)
	primal := mat.Inner(w, reftest.Must(m.Kernel.Matrix(m.Vectors, m.Vectors)), w) / 2
	for i, f := range reftest.Must(m.Predict(x)) {
		primal += m.C * max(0, math.Abs(y[i]-f)-m.Epsilon)
	}
	reftest.Near(t, "the primal of a regression", primal, m.DualObjective, 1e-4)
}

func TestHardMargin(t *testing.T) {
	iris := reftest.ReadTable(t, "iris.csv")
	flowers := iris.Matrix(iris.Others("species")...)
	species, _ := iris.Labels("species")
	x, _, labels := sample(1500, 3, 0)
	twins := mat.NewDense(3, 1, []float64{1, 1, 2})
	for name, c := range map[string]struct {
		x         *mat.Dense
		labels    []int
		kernel    string
		separable bool
	}{
		"iris, linear": {flowers, species, "linear", false}, "iris, rbf": {flowers, species, "rbf", true},
		"saddle, linear": {x, labels, "linear", false}, "saddle, quadratic": {x, labels, "polynomial(degree=2)", true},
		"equal rows": {twins, []int{0, 1, 1}, "rbf", false}, "zeros": {mat.NewDense(2, 1, nil), []int{0, 1}, "linear", false},
	} {
		m, err := svm.Classify(t.Context(), c.x, c.labels, settings(c.kernel, hard))
		if !c.separable {
			if reftest.Refused(t, err, "soft margin"); !errors.Is(err, svm.ErrNotSeparable) {
				t.Errorf("%s gave %v", name, err)
			}
		} else if err != nil || !m.Converged || merit.NewConfusion(c.labels, reftest.Must(m.Predict(c.x)), 3, nil).Accuracy() < 1 {
			t.Errorf("%s was not separated: %v", name, err)
		}
	}
}

func TestProbabilitiesBeatTheBaseRate(t *testing.T) {
	for _, file := range []string{"breast_cancer.csv", "iris.csv", "wine.csv"} {
		split := mltest.Load(t, file, true)
		m := reftest.Must(svm.Classify(t.Context(), split.Train, split.TrainLabels, svm.Settings{C: 1, Probabilities: true}))
		p := reftest.Must(m.Probabilities(split.Test))
		reftest.Near(t, "the total probability", mat.Sum(p), float64(len(split.TestLabels)), 1e-12)
		rates := make([]float64, len(split.Classes))
		for _, label := range split.TestLabels {
			rates[label] += 1 / float64(len(split.TestLabels))
		}
		loss, base := merit.LogLoss(split.TestLabels, p, nil), stat.Entropy(rates)
		if t.Logf("%s: log loss %.3f, base rate %.3f", file, loss, base); !(loss < base/3) {
			t.Errorf("%s: the log loss is %g, and the base rate's %g", file, loss, base)
		}
	}
}

func TestCrossValidationChooses(t *testing.T) {
	x, y, labels := sample(600, 3, 0.2)
	train, test := x.Slice(0, 200, 0, 3), x.Slice(200, 600, 0, 3)
	c := reftest.Must(svm.Classify(t.Context(), train, labels[:200], svm.Settings{}))
	if accuracy := merit.NewConfusion(labels[200:], reftest.Must(c.Predict(test)), 2, nil).Accuracy(); accuracy < 0.85 || c.Cs[floats.MinIdx(c.Losses)] != c.C {
		t.Errorf("c = %g of losses %g has accuracy %g", c.C, c.Losses, accuracy)
	}
	floats.Scale(1e6, y)
	r := reftest.Must(svm.Regress(t.Context(), train, y[:200], svm.Settings{}))
	if r2 := merit.R2(y[200:], reftest.Must(r.Predict(test)), nil); r2 < 0.9 {
		t.Errorf("c = %g has R² %g", r.C, r2)
	}
}

func TestEdges(t *testing.T) {
	x := mat.NewDense(3, 1, []float64{0, 1, 5})
	_, err := svm.Classify(t.Context(), x, []int{1, 1, 1}, svm.Settings{})
	reftest.Refused(t, err, "single class")
	// A class may be absent, or have one row.
	m := reftest.Must(svm.Classify(t.Context(), x, []int{0, 0, 2}, svm.Settings{Probabilities: true}))
	if p := reftest.Must(m.Probabilities(x)); p.RawMatrix().Cols != 3 || p.At(0, 1) != 0 {
		t.Errorf("the probabilities are %v", p)
	}
	r := reftest.Must(svm.Regress(t.Context(), x, []float64{7, 7, 7}, svm.Settings{}))
	reftest.Near(t, "a constant", reftest.Must(r.Predict(x))[0], 7, 1e-12)
	x.Set(0, 0, 1e100)
	_, err = svm.Classify(t.Context(), x, []int{0, 1, 0}, settings("polynomial(gamma=1)", 1))
	reftest.Refused(t, err, "overflows")
}

func ExampleClassify() {
	xor := mat.NewDense(4, 2, []float64{0, 0, 0, 1, 1, 0, 1, 1})
	m, err := svm.Classify(context.Background(), xor, []int{0, 1, 1, 0}, svm.Settings{C: 10})
	if err != nil {
		panic(err)
	}
	fmt.Println(m.Predict(mat.NewDense(2, 2, []float64{0.1, 0.9, 0.8, 0.9})))
	// Output: [1 0] <nil>
}

func BenchmarkClassify(b *testing.B) {
	x, _, labels := sample(20000, 20, 0.5)
	for _, s := range []svm.Settings{settings("rbf", 1), settings("rbf", 30), settings("linear", 1)} {
		b.Run(fmt.Sprint(s.Kernel, s.C), func(b *testing.B) {
			for b.Loop() {
				m := reftest.Must(svm.Classify(b.Context(), x, labels, s))
				b.ReportMetric(float64(len(m.Support)), "vectors")
				b.ReportMetric(m.DualObjective, "objective")
			}
		})
	}
}
