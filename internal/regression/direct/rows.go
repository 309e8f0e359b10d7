package direct

import (
	"github.com/occam-bayes/occam/internal/engine"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// ChunkRows is how many rows are taken at a time, so that their predictors stay in cache.
const ChunkRows = 2048

// Rows is the likelihood of any family.
type Rows struct {
	// Chunks are the likelihoods of the rows in order, as densities of the auxiliaries
	// and then of their predictors.
	Chunks      Pieces
	Auxiliaries int

	Offset  []float64 // or nil
	Columns Columns
	Groups  []Group
}

// Columns are a design. If most of its cells are 0 as it is written, they are
// Written·Back less Means, so that whitening falls on the coefficients.
type Columns struct {
	Dense linalg.Matrix // a row for each column

	Written []Sparse // of each chunk, or nil
	Back    Strips
	Means   []float64
}

// A Group says which effect of a block each row has.
type Group struct {
	Levels int
	Index  []int32
	Z      []float64 // what the effect is multiplied by, or nil for 1
}

// Cost implements [Likelihood].
func (r *Rows) Cost() float64 {
	c := r.Columns
	cost := denseCost * float64(len(c.Dense.Data)+c.Back.cells)
	for _, x := range c.Written {
		cost += sparseCost * float64(x.cells)
	}
	for _, g := range r.Groups {
		cost += sparseCost * float64(len(g.Index))
	}
	return cost + r.Chunks.Cost()
}

type rowScorer struct {
	*Rows
	chunks              []*engine.Machine
	point, slope, spare []float64 // of a chunk
	b, db               []float64 // of the columns as they are written
}

// NewScorer implements [Likelihood].
func (r *Rows) NewScorer() Scorer {
	n, k := r.Chunks[0].Inputs(), r.Columns.Back.rows
	s := &rowScorer{Rows: r, chunks: r.Chunks.machines(), point: make([]float64, n), slope: make([]float64, n), spare: make([]float64, n), b: make([]float64, k), db: make([]float64, k)}
	return s.score
}

func (s *rowScorer) score(grad, x []float64) (sum float64, _ error) {
	a, columns := s.Auxiliaries, &s.Columns
	k := columns.Dense.Rows + columns.Back.cols
	level, c, effects := x[a], x[a+1:][:k], x[a+1+k:]
	if columns.Written != nil {
		clear(s.b)
		clear(s.db)
		columns.Back.addAx(s.b, c)
		level -= simd.Dot(columns.Means, c)
	}
	copy(s.point, x[:a])
	dLevel := 0.0
	for i, chunk := range s.chunks {
		n := s.Chunks[i].Inputs()
		point, slope := s.point[:n], s.slope[:n]
		s.predict(point[a:], i, level, c, effects)
		if sum += run(chunk, slope, point, grad != nil); !finite.Is(sum) {
			return sum, nil
		}
		if grad != nil {
			simd.Axpy(grad[:a], 1, slope[:a])
			dLevel += simd.Sum(slope[a:])
			s.share(grad[a+1:][:k], grad[a+1+k:], i, slope[a:])
		}
	}
	if grad != nil {
		if grad[a] += dLevel; columns.Written != nil {
			columns.Back.addAtx(grad[a+1:][:k], s.db)
			simd.Axpy(grad[a+1:][:k], -dLevel, columns.Means)
		}
	}
	return sum, nil
}

// predict stores the predictors of a chunk.
func (s *rowScorer) predict(eta []float64, chunk int, level float64, c, effects []float64) {
	n, first := len(eta), chunk*ChunkRows
	if simd.Fill(eta, level); s.Offset != nil {
		simd.Axpy(eta, 1, s.Offset[first:][:n])
	}
	if x := s.Columns; x.Written != nil {
		x.Written[chunk].addAx(eta, 1, s.b)
	} else if len(c) > 0 {
		simd.MatVecStride(eta, x.Dense.Data[first:], x.Dense.Cols, c)
	}
	for _, g := range s.Groups {
		if simd.Gather(s.spare[:n], effects[:g.Levels], g.Index[first:][:n]); g.Z == nil {
			simd.Axpy(eta, 1, s.spare[:n])
		} else {
			simd.MulAdd(eta, s.spare[:n], g.Z[first:][:n], eta)
		}
		effects = effects[g.Levels:]
	}
}

// share adds the slopes of a chunk to the gradients of what predicts them.
func (s *rowScorer) share(dc, dEffects []float64, chunk int, slope []float64) {
	n, first := len(slope), chunk*ChunkRows
	if x := s.Columns; x.Written != nil {
		x.Written[chunk].addAtx(s.db, 1, slope)
	} else if len(dc) > 0 {
		simd.MatTVecStride(dc, x.Dense.Data[first:], x.Dense.Cols, slope)
	}
	for _, g := range s.Groups {
		each := slope
		if g.Z != nil {
			each = s.spare[:n]
			simd.Mul(each, slope, g.Z[first:][:n])
		}
		simd.ScatterAdd(dEffects[:g.Levels], g.Index[first:][:n], each)
		dEffects = dEffects[g.Levels:]
	}
}
