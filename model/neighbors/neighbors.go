// Package neighbors predicts a row from the k fitted rows nearest to it, by
// Euclidean distance. It does not scale the columns, which should be standardised.
// All rows at the k-th distance share the votes that nearer ones leave, so the
// order of the rows does not matter.
//
// A prediction takes time in proportion to the rows fitted.
package neighbors

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/base/memory"
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/ml/proximity"
	"github.com/occam-bayes/occam/internal/ml/vet"
	"github.com/occam-bayes/occam/internal/ml/weighting"
	"github.com/occam-bayes/occam/internal/num/linalg"
)

// Settings tunes [Classify] and [Regress]. The zero value is ready to use.
type Settings struct {
	K int // 0 means the number, up to 50, that best predicts left-out rows
	// Balanced, for classes, weighs each vote by the rarity of its class.
	Balanced bool
}

// A Model is the fitted rows with their responses.
type Model struct {
	K       int        `json:"k"`
	X       *mat.Dense `json:"x"`
	Y       []float64  `json:"y"`       // numbers or labels
	Classes int        `json:"classes"` // 0 for numbers
	// ClassWeights is empty, or has the weight of each class's votes.
	ClassWeights []float64 `json:"class_weights,omitzero"`
	// ShareTies is false in a model of file format 1, where the earlier of equally
	// near rows vote.
	ShareTies bool `json:"share_ties,omitzero"`

	// If K was chosen, Losses has the leave-one-out mean squared error of 1, 2, …
	// neighbours: for classes that of the votes, which is the Brier score.
	Losses []float64 `json:"-"`
}

// Classify fits rows whose labels are 0, 1, ….
func Classify(ctx context.Context, x mat.Matrix, labels []int, s Settings) (*Model, error) {
	d, classes, err := vet.Classification(x, labels)
	if err != nil {
		return nil, err
	}
	m := &Model{K: s.K, X: mat.DenseCopyOf(d), Classes: classes, ShareTies: true}
	if s.Balanced {
		m.ClassWeights = weighting.Balance(labels, classes, nil)
	}
	for _, label := range labels {
		m.Y = append(m.Y, float64(label))
	}
	return m, m.choose(ctx)
}

// Regress fits rows whose responses are numbers.
func Regress(ctx context.Context, x mat.Matrix, y []float64, s Settings) (*Model, error) {
	d, err := vet.Regression(x, y)
	if err != nil {
		return nil, err
	}
	if s.Balanced {
		return nil, errors.New("only classes can be balanced, and the response is a number")
	}
	m := &Model{K: s.K, X: mat.DenseCopyOf(d), Y: slices.Clone(y), ShareTies: true}
	return m, m.choose(ctx)
}

func (m *Model) weight(row int) float64 {
	if len(m.ClassWeights) == 0 {
		return 1
	}
	return m.ClassWeights[int(m.Y[row])]
}

// vote adds a multiple of a fitted row's response.
func (m *Model) vote(dst []float64, row int, times float64) {
	if m.Classes == 0 {
		dst[0] += times * m.Y[row]
	} else {
		dst[int(m.Y[row])] += times
	}
}

func (m *Model) choose(ctx context.Context) error {
	const most, scored = 50, 2000
	n, p := m.X.Dims()
	if err := memory.Afford(3*float64(n)*float64(p), fmt.Sprintf("searching %d rows × %d columns", n, p), "use fewer columns, or a sample of the rows"); err != nil {
		return err
	}
	if m.K < 0 || m.K > n {
		return fmt.Errorf("%d rows cannot give %d neighbours; ask for fewer", n, m.K)
	} else if m.K > 0 || n == 1 {
		m.K = max(m.K, 1)
		return nil
	}
	m.Losses = make([]float64, min(most, n-1))
	rows := seeded.Rand(0, 0).Perm(n)[:min(n, scored)]
	s, total := m.newSearch(), 0.0
	for _, row := range rows {
		if err := ctx.Err(); err != nil {
			return err
		}
		total += m.weight(row)
		s.poll(m.X.RawRowView(row), row, len(m.Losses), func(k int, gap []float64) {
			m.vote(gap, row, -1)
			m.Losses[k-1] += m.weight(row) * floats.Dot(gap, gap)
		})
	}
	floats.Scale(1/total, m.Losses)
	// Ties of distance make runs of equal losses, which rounding must not settle.
	least := slices.Min(m.Losses)
	m.K = 1 + max(0, slices.IndexFunc(m.Losses, func(loss float64) bool { return loss <= least*(1+sameDistance) }))
	return nil
}

// sameDistance is the share by which equal squared distances may differ through
// the rounding of their cells.
const sameDistance = 1e-9

// A search polls the neighbours of one point after another.
type search struct {
	*Model
	tiles   []linalg.Matrix
	squares []float64
	nearest []int
	// Each holds the votes, and then their total weight.
	nearer, tied, outcome []float64
}

func (m *Model) newSearch() *search {
	votes := func() []float64 { return make([]float64, max(m.Classes, 1)+1) }
	return &search{m, linalg.Tiles(linalg.Of(m.X)), make([]float64, len(m.Y)), nil, votes(), votes(), votes()}
}

// poll visits the prediction of the nearest k = 1, 2, …, most rows, which visit
// may change. The row skip, unless it is −1, has no vote.
func (s *search) poll(point []float64, skip, most int, visit func(k int, prediction []float64)) {
	if linalg.AllDistances(s.squares, s.tiles, point); skip >= 0 {
		s.squares[skip] = math.Inf(1)
	}
	s.nearest = proximity.Nearest(s.nearest, s.squares, most+1)
	last := len(s.tied) - 1
	clear(s.nearer)
	for k := 0; k < most; {
		tied := s.equals(k)
		clear(s.tied)
		for _, row := range tied {
			s.vote(s.tied, row, s.weight(row))
			s.tied[last] += s.weight(row)
		}
		for taken := 1; taken <= len(tied) && k < most; taken++ {
			floats.AddScaledTo(s.outcome, s.nearer, float64(taken)/float64(len(tied)), s.tied)
			for c := range last {
				s.outcome[c] /= s.outcome[last]
			}
			k++
			visit(k, s.outcome[:last])
		}
		floats.Add(s.nearer, s.tied)
	}
}

// equals returns the rows that are as near as the one of that rank, from it on.
func (s *search) equals(rank int) []int {
	low := s.squares[s.nearest[rank]]
	end, high := rank+1, low*(1+sameDistance)
	for s.ShareTies && end < len(s.nearest) && s.squares[s.nearest[end]] <= high {
		end++
	}
	if !s.ShareTies || end < len(s.nearest) {
		return s.nearest[rank:end]
	}
	s.nearest = s.nearest[:rank]
	for row, square := range s.squares {
		if !(square < low || square > high) {
			s.nearest = append(s.nearest, row)
		}
	}
	return s.nearest[rank:]
}

// Predict returns a row for each row of x: each class's share of the votes, or the neighbours' mean.
func (m *Model) Predict(ctx context.Context, x mat.Matrix) (*mat.Dense, error) {
	d, err := vet.Inputs(x, m.X.RawMatrix().Cols)
	if err != nil {
		return nil, err
	}
	s, out := m.newSearch(), mat.NewDense(d.RawMatrix().Rows, max(m.Classes, 1), nil)
	for i := 0; i < d.RawMatrix().Rows && ctx.Err() == nil; i++ {
		s.poll(d.RawRowView(i), -1, m.K, func(_ int, prediction []float64) { out.SetRow(i, prediction) })
	}
	return out, ctx.Err()
}
