// Package mltest prepares the shared tables as the reference cases of the
// classifiers do.
package mltest

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/internal/ml/merit"
	"github.com/occam-bayes/occam/internal/ml/partition"
	"github.com/occam-bayes/occam/internal/ml/standard"
)

var labelColumns = map[string]string{
	"iris.csv": "species", "wine.csv": "cultivar", "breast_cancer.csv": "diagnosis", "digits.csv": "digit",
}

// A Split is a labelled table with every fifth row held out.
type Split struct {
	Names, Classes          []string
	Train, Test             *mat.Dense
	TrainLabels, TestLabels []int
}

// Load splits a table, standardising by the training rows if asked.
func Load(t testing.TB, file string, standardize bool) Split {
	t.Helper()
	tb := reftest.ReadTable(t, file)
	names := tb.Others(labelColumns[file])
	x := tb.Matrix(names...)
	labels, classes := tb.Labels(labelColumns[file])
	f := partition.Folds(len(labels), 5, nil)[4]
	s := Split{names, classes, subset.Rows(x, f.Train), subset.Rows(x, f.Test), subset.Pick(labels, f.Train), subset.Pick(labels, f.Test)}
	if standardize {
		scaler := standard.NewScaler(s.Train)
		scaler.Apply(s.Train)
		scaler.Apply(s.Test)
	}
	return s
}

// Score returns the reference cases' measures of predictions of the test rows.
func (s Split) Score(predicted []int) reftest.Values {
	c := merit.NewConfusion(s.TestLabels, predicted, len(s.Classes), nil)
	v := reftest.Values{"n_test": {float64(len(predicted))}, "accuracy": {c.Accuracy()}, "correct": {0}}
	v["confusion"] = slices.Concat(c...)
	for k := range c {
		precision, recall, f1 := c.Rates(k)
		v["correct"][0] += c[k][k]
		v["precision"], v["recall"], v["f1"] = append(v["precision"], precision), append(v["recall"], recall), append(v["f1"], f1)
	}
	return v
}

// Features returns the columns of an unsupervised case, scaled as its setup says.
func Features(t testing.TB, c reftest.Case) *mat.Dense {
	t.Helper()
	tb := reftest.ReadTable(t, c.Data)
	x := tb.Matrix(tb.Others(cmp.Or(labelColumns[c.Data], "progression"))...)
	switch {
	case strings.Contains(c.Setup, "waiting column only"):
		x = tb.Matrix("waiting")
	case strings.Contains(c.Setup, "velocity/1000"):
		x.Scale(1e-3, x)
	case strings.Contains(c.Setup, "divided by its standard deviation"):
		standard.NewScaler(x).Apply(x)
	}
	return x
}

// Likeliest returns the first column that holds each row's largest value.
func Likeliest(scores *mat.Dense) (labels []int) {
	for i := range scores.RawMatrix().Rows {
		labels = append(labels, floats.MaxIdx(scores.RawRowView(i)))
	}
	return labels
}

// Floats returns counts as numbers.
func Floats(counts ...int) (x []float64) {
	for _, n := range counts {
		x = append(x, float64(n))
	}
	return x
}

// Suffix returns the number that ends a case's name after mark, as 5 in "knn_k5".
func Suffix(name, mark string) float64 {
	return reftest.Must(strconv.ParseFloat(name[strings.LastIndex(name, mark)+len(mark):], 64))
}
