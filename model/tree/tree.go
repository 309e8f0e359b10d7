// Package tree grows decision trees for classes and numbers, by greedy binary
// splits (Breiman, Friedman, Olshen and Stone 1984).
//
// Each level takes time in proportion to rows × columns, after one sort of each column.
package tree

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/base/memory"
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/ml/partition"
	"github.com/occam-bayes/occam/internal/ml/vet"
	"github.com/occam-bayes/occam/internal/ml/weighting"
)

// Settings tunes [Classify] and [Regress]. The zero value is ready to use.
type Settings struct {
	MaxDepth  int // 0 means that cross-validation chooses, up to 20
	MinLeaf   int // the fewest rows of a leaf; 0 means 1
	Criterion Criterion
	Weights   []float64 // of the rows; nil means 1
	Seed      uint64
}

// A Criterion is the impurity of classes. That of numbers is their variance.
type Criterion string

// The criteria. The zero value is Gini.
const (
	Gini    Criterion = "gini"
	Entropy Criterion = "entropy" // in bits
)

// A Model is a tree. Its slices have an element for each node, and the root is first.
type Model struct {
	Inputs  int `json:"inputs"`
	Classes int `json:"classes"` // 0 for numbers
	// A row goes to node Left if its Column is at most Threshold, and else to the
	// node after that. A leaf's Left is 0.
	Column    []int      `json:"column"`
	Threshold []float64  `json:"threshold"`
	Left      []int      `json:"left"`
	Rows      []int      `json:"rows"`
	Mass      []float64  `json:"mass,omitzero"` // the weight of those rows; empty means their number
	Impurity  []float64  `json:"impurity"`
	Values    *mat.Dense `json:"values"` // each class's share of the node's rows, or their mean
	Depth     int        `json:"depth"`

	// If the depth was chosen, Losses has the cross-validated mean squared error
	// of depths 1, 2, …: for classes that of the shares, which is the Brier score.
	Losses []float64 `json:"-"`
}

// Classify fits rows whose labels are 0, 1, ….
func Classify(ctx context.Context, x mat.Matrix, labels []int, s Settings) (*Model, error) {
	d, classes, err := vet.Classification(x, labels)
	if err != nil {
		return nil, err
	}
	if s.Criterion != "" && s.Criterion != Gini && s.Criterion != Entropy {
		return nil, fmt.Errorf("there is no criterion %q; choose gini or entropy", s.Criterion)
	}
	y := make([]float64, len(labels))
	for i, label := range labels {
		y[i] = float64(label)
	}
	return fit(ctx, d, y, classes, s)
}

// Regress fits rows whose responses are numbers.
func Regress(ctx context.Context, x mat.Matrix, y []float64, s Settings) (*Model, error) {
	d, err := vet.Regression(x, y)
	if err != nil {
		return nil, err
	}
	if s.Criterion != "" {
		return nil, errors.New("a criterion is for classes; numbers are split by their variance")
	}
	return fit(ctx, d, y, 0, s)
}

func fit(ctx context.Context, x *mat.Dense, y []float64, classes int, s Settings) (*Model, error) {
	const deepest = 20
	if s.MaxDepth < 0 || s.MinLeaf < 0 {
		return nil, errors.New("the depth and the size of a leaf cannot be negative")
	}
	if err := vet.Weights(s.Weights, len(y)); err != nil {
		return nil, err
	}
	// The design, a fold of it, that transposed, and each column's order.
	if err := memory.Afford(3.5*float64(len(y))*float64(x.RawMatrix().Cols), fmt.Sprintf("a tree of %d rows × %d columns", len(y), x.RawMatrix().Cols), "use fewer columns, or a sample of the rows"); err != nil {
		return nil, err
	}
	var losses []float64
	if s.MaxDepth == 0 && len(y) > 1 {
		losses, s.MaxDepth = make([]float64, deepest), deepest
		reached, gap, total := 1, make([]float64, max(classes, 1)), weighting.TotalWeight(s.Weights, len(y))
		for _, fold := range partition.Folds(len(y), partition.InnerFolds, seeded.Rand(s.Seed, 0)) {
			inner := s
			inner.Weights = subset.Pick(s.Weights, fold.Train)
			m := grow(ctx, subset.Rows(x, fold.Train), subset.Pick(y, fold.Train), classes, inner)
			reached = max(reached, m.Depth)
			for _, i := range fold.Test {
				for depth, node := 0, 0; depth < deepest; depth++ {
					node = m.step(node, x.RawRowView(i))
					if copy(gap, m.Values.RawRowView(node)); classes == 0 {
						gap[0] -= y[i]
					} else {
						gap[int(y[i])]--
					}
					losses[depth] += weighting.Weight(s.Weights, i) * floats.Dot(gap, gap) / total
				}
			}
		}
		losses = losses[:reached]
		s.MaxDepth = 1 + floats.MinIdx(losses)
	}
	m := grow(ctx, x, y, classes, s)
	m.Losses = losses
	return m, ctx.Err()
}

// step returns the child that a row goes to, or a leaf itself.
func (m *Model) step(node int, row []float64) int {
	switch {
	case m.Left[node] == 0:
		return node
	case row[m.Column[node]] <= m.Threshold[node]:
		return m.Left[node]
	}
	return m.Left[node] + 1
}

// Predict returns the Values of each row's leaf.
func (m *Model) Predict(x mat.Matrix) (*mat.Dense, error) {
	d, err := vet.Inputs(x, m.Inputs)
	if err != nil {
		return nil, err
	}
	leaves := make([]int, d.RawMatrix().Rows)
	for i := range leaves {
		for m.Left[leaves[i]] != 0 {
			leaves[i] = m.step(leaves[i], d.RawRowView(i))
		}
	}
	return subset.Rows(m.Values, leaves), nil
}

func (m *Model) mass(node int) float64 {
	if len(m.Mass) == 0 {
		return float64(m.Rows[node])
	}
	return m.Mass[node]
}

// Importance returns each column's share of the fall in impurity.
func (m *Model) Importance() []float64 {
	shares := make([]float64, m.Inputs)
	total := func(node int) float64 { return m.mass(node) * m.Impurity[node] }
	for node, left := range m.Left {
		if left != 0 {
			shares[m.Column[node]] += total(node) - total(left) - total(left+1)
		}
	}
	floats.Scale(1/max(floats.Sum(shares), math.SmallestNonzeroFloat64*1e20), shares)
	return shares
}

// Rules returns the tree as indented lines, given the names of its columns and classes.
func (m *Model) Rules(columns, classes []string) (lines []string) {
	outcome := func(node int) string {
		values := m.Values.RawRowView(node)
		if m.Classes == 0 {
			return fmt.Sprintf("%.4g (%d rows)", values[0], m.Rows[node])
		}
		best := floats.MaxIdx(values)
		if m.mass(node) != float64(m.Rows[node]) {
			return fmt.Sprintf("%s (%.0f%% of the weight of %d rows)", classes[best], 100*values[best], m.Rows[node])
		}
		return fmt.Sprintf("%s (%.0f of %d rows)", classes[best], values[best]*float64(m.Rows[node]), m.Rows[node])
	}
	var write func(node, depth int)
	write = func(node, depth int) {
		threshold, _ := strconv.ParseFloat(strconv.FormatFloat(m.Threshold[node], 'g', 10, 64), 64)
		for side, relation := range []string{"≤", ">"} {
			line, child := fmt.Sprintf("%sif %s %s %g:", strings.Repeat("|  ", depth), columns[m.Column[node]], relation, threshold), m.Left[node]+side
			if m.Left[child] == 0 {
				lines = append(lines, line+" "+outcome(child))
			} else {
				lines = append(lines, line)
				write(child, depth+1)
			}
		}
	}
	if m.Left[0] == 0 {
		return []string{"always " + outcome(0)}
	}
	write(0, 0)
	return slices.Clip(lines)
}
