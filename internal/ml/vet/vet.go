// Package vet checks what a model is given, and names the fault.
package vet

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/num/finite"
)

// Name returns what a message calls column j: its quoted name where names has
// one, and otherwise its number counted from 1.
func Name(names []string, j int) string {
	if j < len(names) {
		return fmt.Sprintf("%q", names[j])
	}
	return fmt.Sprint(j + 1)
}

// Matrix checks that x has rows, columns and only finite cells, and returns it
// as a dense matrix. The result may share x's storage, so it must not be changed.
func Matrix(x mat.Matrix) (*mat.Dense, error) {
	d, dense := x.(*mat.Dense)
	if x == nil || dense && d == nil {
		return nil, errors.New("the matrix is nil; give it a row for each observation")
	}
	n, p := x.Dims()
	if n == 0 || p == 0 {
		return nil, fmt.Errorf("the matrix is %d × %d; it needs at least one row and one column", n, p)
	}
	if !dense {
		d = mat.DenseCopyOf(x)
	}
	for i := range n {
		if j := firstNotFinite(d.RawRowView(i)); j >= 0 {
			return nil, fmt.Errorf("row %d, column %d is %v; drop the row or fill the cell", i+1, j+1, d.At(i, j))
		}
	}
	return d, nil
}

// Inputs is Matrix for the rows to be predicted by a model of p columns.
func Inputs(x mat.Matrix, p int) (*mat.Dense, error) {
	d, err := Matrix(x)
	if err != nil {
		return nil, err
	}
	if _, got := d.Dims(); got != p {
		return nil, fmt.Errorf("the matrix has %d columns, but the model was fitted to %d", got, p)
	}
	return d, nil
}

// Vector checks that v, which messages call what, holds a finite number for
// each of n rows.
func Vector(what string, v []float64, n int) error {
	if len(v) != n {
		return fmt.Errorf("the %s has %d values for %d rows; give one for each row", what, len(v), n)
	}
	if i := firstNotFinite(v); i >= 0 {
		return fmt.Errorf("row %d of the %s is %v; drop the row or fill the cell", i+1, what, v[i])
	}
	return nil
}

// Weights checks that w is nil, or holds a positive number for each of n rows.
func Weights(w []float64, n int) error {
	if w == nil {
		return nil
	}
	if err := Vector("weights", w, n); err != nil {
		return err
	}
	if i := slices.IndexFunc(w, func(v float64) bool { return v <= 0 }); i >= 0 {
		return fmt.Errorf("the weight of row %d is %g; weights must be positive, so drop the row instead", i+1, w[i])
	}
	return nil
}

// MaxRestarts is the most starts that a search takes.
const MaxRestarts = 10_000

// Restarts checks a number of starts, of which 0 means the default.
func Restarts(starts int) error {
	if starts < 0 || starts > MaxRestarts {
		return fmt.Errorf("restarts is %d, and the limit is %d; give a number of starts from 1 to that", starts, MaxRestarts)
	}
	return nil
}

// Shaped reports whether x has the given shape, in which −1 is any size.
func Shaped(x *mat.Dense, rows, columns int) bool {
	if x == nil {
		return false
	}
	n, p := x.Dims()
	return (rows < 0 || n == rows) && (columns < 0 || p == columns)
}

// Regression is Matrix and Vector for a design and its response.
func Regression(x mat.Matrix, y []float64) (*mat.Dense, error) {
	d, err := Matrix(x)
	if err != nil {
		return nil, err
	}
	return d, Vector("response", y, d.RawMatrix().Rows)
}

// MaxClasses is the most classes that a classifier takes.
const MaxClasses = 1000

// Classification is Matrix for a design whose rows have labels 0, 1, …, at
// least two of which must occur. It also returns the largest label plus one.
func Classification(x mat.Matrix, labels []int) (d *mat.Dense, classes int, err error) {
	if d, err = Matrix(x); err != nil {
		return nil, 0, err
	}
	classes, err = Labels(labels, d.RawMatrix().Rows)
	return d, classes, err
}

// Labels is the part of Classification that checks the labels of n rows.
func Labels(labels []int, n int) (classes int, err error) {
	if len(labels) != n {
		return 0, fmt.Errorf("there are %d labels for %d rows; give one for each row", len(labels), n)
	}
	for i, c := range labels {
		if c < 0 || c >= MaxClasses {
			return 0, fmt.Errorf("the label of row %d is %d; number the classes from 0 to at most %d", i+1, c, MaxClasses-1)
		}
	}
	last := slices.Max(labels)
	if slices.Min(labels) == last {
		return 0, errors.New("every row is of a single class; a classifier needs rows of at least two")
	}
	return last + 1, nil
}

func firstNotFinite(v []float64) int {
	if finite.All(v) {
		return -1
	}
	return slices.IndexFunc(v, finite.Not)
}
