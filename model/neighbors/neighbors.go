// Package neighbors predicts a row from the k fitted rows nearest to it, by
// Euclidean distance. It does not scale the columns, which should be standardised.
//
// A prediction takes time in proportion to the rows fitted.
package neighbors

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/learn"
	"github.com/occam-bayes/occam/internal/linalg"
)

// Settings tunes [Classify] and [Regress]. The zero value is ready to use.
type Settings struct {
	K int // 0 means the number, up to 50, that best predicts left-out rows
}

// A Model is the fitted rows with their responses.
type Model struct {
	K       int        `json:"k"`
	X       *mat.Dense `json:"x"`
	Y       []float64  `json:"y"`       // numbers or labels
	Classes int        `json:"classes"` // 0 for numbers

	// If K was chosen, Losses has the leave-one-out mean squared error of 1, 2, …
	// neighbours: for classes that of the votes, which is the Brier score.
	Losses []float64 `json:"-"`
}

// Classify fits rows whose labels are 0, 1, ….
func Classify(ctx context.Context, x mat.Matrix, labels []int, s Settings) (*Model, error) {
	d, classes, err := learn.Classification(x, labels)
	if err != nil {
		return nil, err
	}
	m := &Model{K: s.K, X: mat.DenseCopyOf(d), Classes: classes}
	for _, label := range labels {
		m.Y = append(m.Y, float64(label))
	}
	return m, m.choose(ctx)
}

// Regress fits rows whose responses are numbers.
func Regress(ctx context.Context, x mat.Matrix, y []float64, s Settings) (*Model, error) {
	d, err := learn.Regression(x, y)
	if err != nil {
		return nil, err
	}
	m := &Model{K: s.K, X: mat.DenseCopyOf(d), Y: slices.Clone(y)}
	return m, m.choose(ctx)
}

// vote adds a fitted row's response, with a weight.
func (m *Model) vote(dst []float64, row int, weight float64) {
	if m.Classes == 0 {
		dst[0] += weight * m.Y[row]
	} else {
		dst[int(m.Y[row])] += weight
	}
}

func (m *Model) choose(ctx context.Context) error {
	const most, scored = 50, 2000
	n := len(m.Y)
	if m.K < 0 || m.K > n {
		return fmt.Errorf("%d rows cannot give %d neighbours; ask for fewer", n, m.K)
	} else if m.K > 0 || n == 1 {
		m.K = max(m.K, 1)
		return nil
	}
	m.Losses = make([]float64, min(most, n-1))
	rows := learn.Rand(0, 0).Perm(n)[:min(n, scored)]
	votes, gap := make([]float64, max(m.Classes, 1)), make([]float64, max(m.Classes, 1))
	err := m.search(ctx, learn.Rows(m.X, rows), len(m.Losses)+1, func(i int, nearest []int) {
		clear(votes)
		for k, row := range slices.DeleteFunc(nearest, func(row int) bool { return row == rows[i] })[:len(m.Losses)] {
			m.vote(votes, row, 1)
			m.vote(floats.ScaleTo(gap, 1/float64(k+1), votes), rows[i], -1)
			m.Losses[k] += floats.Dot(gap, gap) / float64(len(rows))
		}
	})
	m.K = 1 + floats.MinIdx(m.Losses)
	return err
}

func (m *Model) search(ctx context.Context, x *mat.Dense, k int, visit func(i int, nearest []int)) error {
	tiles, squares := linalg.Tiles(linalg.Of(m.X)), make([]float64, len(m.Y))
	var nearest []int
	for i := 0; i < x.RawMatrix().Rows && ctx.Err() == nil; i++ {
		linalg.AllDistances(squares, tiles, x.RawRowView(i))
		nearest = learn.Nearest(nearest, squares, k)
		visit(i, nearest)
	}
	return ctx.Err()
}

// Predict returns a row for each row of x: each class's share of the votes, or the neighbours' mean.
func (m *Model) Predict(ctx context.Context, x mat.Matrix) (*mat.Dense, error) {
	d, err := learn.Inputs(x, m.X.RawMatrix().Cols)
	if err != nil {
		return nil, err
	}
	out := mat.NewDense(d.RawMatrix().Rows, max(m.Classes, 1), nil)
	return out, m.search(ctx, d, m.K, func(i int, nearest []int) {
		votes := out.RawRowView(i)
		for _, row := range nearest {
			m.vote(votes, row, 1)
		}
		for c := range votes {
			votes[c] /= float64(m.K)
		}
	})
}
