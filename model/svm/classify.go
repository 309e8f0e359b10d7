package svm

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/base/memory"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/ml/covar"
	"github.com/occam-bayes/occam/internal/ml/partition"
	"github.com/occam-bayes/occam/internal/ml/vet"
	"github.com/occam-bayes/occam/internal/ml/weighting"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// A Classifier has a decision function for each pair of Classes, in the order
// (0, 1), (0, 2), …, (1, 2), …. A positive value is a vote for the later class.
type Classifier struct {
	Machine
	Classes []int `json:"classes"` // the labels that occur, in order
	// Support vector i is of Classes[Owners[i]]. Against Classes[j], its β is
	// Weights[i, j].
	Owners  []int      `json:"owners"`
	Weights *mat.Dense `json:"weights"`
	Biases  []float64  `json:"biases"`  // of each pair
	Margins []float64  `json:"margins"` // of each pair: the width 2/‖w‖
	// Calibration is nil, or has for each pair the slope and intercept that turn
	// its decision into the log odds of the later class.
	Calibration *mat.Dense `json:"calibration"`
}

// pairs yields the number of each pair of k classes, and the pair.
func pairs(k int) iter.Seq2[int, [2]int] {
	return func(yield func(int, [2]int) bool) {
		number := 0
		for a := range k {
			for b := a + 1; b < k; b++ {
				if !yield(number, [2]int{a, b}) {
					return
				}
				number++
			}
		}
	}
}

// Classify fits a machine for each pair of classes to rows whose labels are 0,
// 1, …. It minimises ‖f‖²/2 + C·Σ max(0, 1 − yᵢ·(f(xᵢ) + bias)), where y is ±1.
func Classify(ctx context.Context, x mat.Matrix, labels []int, s Settings) (*Classifier, error) {
	d, classes, err := vet.Classification(x, labels)
	if err != nil {
		return nil, err
	}
	if s.Epsilon != nil {
		return nil, errors.New("epsilon is for regression, and the response is a class; leave it out")
	}
	if err := memory.Afford(2*float64(len(labels))*float64(classes), fmt.Sprintf("a machine for %d classes", classes), "merge the rare ones"); err != nil {
		return nil, err
	}
	m := new(Classifier)
	p, err := m.setUp(ctx, s, problem{}, tuning{d, labels, 1, func(p problem, f partition.Fold) (errors float64, err error) {
		trained := Classifier{Machine: Machine{C: p.c}}
		if err := trained.train(ctx, p, subset.Rows(d, f.Train), subset.Pick(labels, f.Train), subset.Pick(s.Weights, f.Train), coarse, nil); err != nil {
			return 0, err
		}
		for i, label := range trained.vote(p.kernel, subset.Rows(d, f.Test), nil) {
			if label != labels[f.Test[i]] {
				errors += weighting.Weight(s.Weights, f.Test[i])
			}
		}
		return errors, nil
	}})
	if err != nil {
		return nil, err
	}
	var sigmoids []float64
	err = m.train(ctx, p, d, labels, s.Weights, tolerance(len(labels)), func(x *mat.Dense, y, weights []float64) error {
		if !s.Probabilities {
			return nil
		}
		slope, intercept, err := calibrate(ctx, p, x, y, weights, s.Seed)
		sigmoids = append(sigmoids, slope, intercept)
		return err
	})
	switch {
	case errors.Is(err, ErrNotSeparable):
		return nil, fmt.Errorf("%w with this kernel; use a soft margin (a finite c), or a more flexible kernel", err)
	case err != nil:
		return nil, err
	case s.Probabilities:
		m.Calibration = mat.NewDense(len(m.Biases), 2, sigmoids)
	}
	return m, nil
}

// train fits every pair, and then shows its rows to each, if that is not nil.
func (m *Classifier) train(ctx context.Context, p problem, x *mat.Dense, labels []int, costs []float64, tolerance float64, each func(x *mat.Dense, y, weights []float64) error) error {
	m.Classes = slices.Compact(slices.Sorted(slices.Values(labels)))
	owners, members := make([]int, len(labels)), make([][]int, len(m.Classes))
	for i, label := range labels {
		owners[i], _ = slices.BinarySearch(m.Classes, label)
		members[owners[i]] = append(members[owners[i]], i)
	}
	weights := mat.NewDense(len(labels), len(m.Classes), nil)
	for _, pair := range pairs(len(m.Classes)) {
		rows := slices.Concat(members[pair[0]], members[pair[1]])
		part, y := subset.Rows(x, rows), make([]float64, len(rows))
		simd.Fill(y, 1)
		simd.Fill(y[:len(members[pair[0]])], -1)
		s, err := p.solve(ctx, linalg.Of(part), y, subset.Pick(costs, rows), tolerance)
		if err == nil && each != nil {
			err = each(part, y, subset.Pick(costs, rows))
		}
		if err != nil {
			return err
		}
		m.add(s)
		m.Biases, m.Margins = append(m.Biases, s.bias), append(m.Margins, 2/math.Sqrt(max(0, s.norm)))
		for j, i := range rows {
			weights.Set(i, pair[0]+pair[1]-owners[i], s.beta[j])
		}
	}
	for i := range labels {
		if largest := floats.Norm(weights.RawRowView(i), math.Inf(1)); largest > 0 {
			if m.Support = append(m.Support, i); largest == m.C*weighting.Weight(costs, i) {
				m.AtBound++
			}
		}
	}
	if m.Support != nil {
		m.Vectors, m.Weights, m.Owners = subset.Rows(x, m.Support), subset.Rows(weights, m.Support), subset.Pick(owners, m.Support)
	}
	return nil
}

// vote returns each row's label, and shows its decisions to see, if that is not nil.
func (m *Classifier) vote(k *covar.Evaluator, x *mat.Dense, see func(row int, decisions []float64)) []int {
	rows, classes := linalg.Of(x), len(m.Classes)
	labels, votes := make([]int, rows.Rows), make([]float64, classes)
	decisions := linalg.New(len(m.Biases), min(linalg.TileSize, rows.Rows))
	own := make([]float64, len(m.Biases))
	for t, tile := range linalg.Tiles(rows) {
		for pair, bias := range m.Biases {
			simd.Fill(decisions.Row(pair), bias)
		}
		for i, owner := range m.Owners {
			values := k.Row(m.Vectors.RawRowView(i), tile)
			for other, w := range m.Weights.RawRowView(i) {
				if a, b := min(owner, other), max(owner, other); w != 0 && a != b {
					simd.Axpy(decisions.Row(a*(2*classes-a-1)/2 + b - a - 1)[:tile.Cols], w, values)
				}
			}
		}
		for j := range tile.Cols {
			clear(votes)
			for number, pair := range pairs(classes) {
				if own[number] = decisions.At(number, j); own[number] > 0 {
					votes[pair[1]]++
				} else {
					votes[pair[0]]++
				}
			}
			row := t*linalg.TileSize + j
			if labels[row] = m.Classes[floats.MaxIdx(votes)]; see != nil {
				see(row, own)
			}
		}
	}
	return labels
}

// Fits reports whether the parts of m, which may come from a file, agree with
// each other, with so many columns, and with labels below classes.
func (m *Classifier) Fits(columns, classes int) bool {
	k := len(m.Classes)
	return k >= 2 && slices.Min(m.Classes) >= 0 && slices.Max(m.Classes) < classes && len(m.Biases) == k*(k-1)/2 &&
		covar.Fits(m.Kernel.String(), m.Vectors, len(m.Owners), columns) && vet.Shaped(m.Weights, len(m.Owners), k) &&
		!slices.ContainsFunc(m.Owners, func(c int) bool { return c < 0 || c >= k }) &&
		(m.Calibration == nil || vet.Shaped(m.Calibration, len(m.Biases), 2))
}

// decide is vote after checking x and the model, which may come from a file.
func (m *Classifier) decide(x mat.Matrix, see func(row int, decisions []float64)) ([]int, error) {
	if m.Vectors == nil || !m.Fits(m.Vectors.RawMatrix().Cols, vet.MaxClasses) {
		return nil, errors.New("the parts of the classifier do not agree; fit it again")
	}
	d, err := vet.Inputs(x, m.Vectors.RawMatrix().Cols)
	if err != nil {
		return nil, err
	}
	k, err := covar.Ready(m.Kernel.String(), d.RawMatrix().Cols)
	if err != nil {
		return nil, err
	}
	labels := m.vote(k, d, func(row int, decisions []float64) {
		if !finite.All(decisions) {
			err = covar.ErrOverflow
		} else if see != nil && err == nil {
			see(row, decisions)
		}
	})
	if err != nil {
		return nil, err
	}
	return labels, nil
}

// Predict returns for each row the label with most votes, the first of equals.
func (m *Classifier) Predict(x mat.Matrix) ([]int, error) { return m.decide(x, nil) }

// Decisions returns the value of each pair's function, in a column, at each row.
func (m *Classifier) Decisions(x mat.Matrix) (*mat.Dense, error) {
	var values []float64
	labels, err := m.decide(x, func(_ int, decisions []float64) { values = append(values, decisions...) })
	if err != nil {
		return nil, err
	}
	return mat.NewDense(len(labels), len(m.Biases), values), nil
}
