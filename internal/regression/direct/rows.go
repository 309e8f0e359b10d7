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
	Chunks             Pieces
	Count, Auxiliaries int

	Offset  []float64 // or nil
	Columns Columns
	Smooths []linalg.Matrix // the design's own, since a copy would be most of a fit's memory
	Groups  []Group
}

// Cost implements [Likelihood].
func (r *Rows) Cost() float64 {
	c := r.Columns
	cost := denseCost*float64(len(c.Dense.Data)+c.Back.cells) + sparseCost*float64((len(c.layers)+len(r.Groups))*r.Count)
	for _, z := range r.Smooths {
		cost += denseCost * float64(len(z.Data))
	}
	return cost + r.Chunks.Cost()
}

type rowScorer struct {
	*Rows
	chunks              []*engine.Machine
	point, slope, spare []float64 // of a chunk
	b, db               []float64 // of the columns as they are written
	dense, dDense       []float64 // of those that are dense
}

// NewScorer implements [Likelihood].
func (r *Rows) NewScorer() Scorer {
	n, k := r.Chunks[0].Inputs(), r.Columns.Back.rows
	s := &rowScorer{Rows: r, chunks: r.Chunks.machines(), point: make([]float64, n), slope: make([]float64, n), spare: make([]float64, n), b: make([]float64, k), db: make([]float64, k)}
	s.dense, s.dDense = make([]float64, r.Columns.Dense.Rows), make([]float64, r.Columns.Dense.Rows)
	return s.score
}

func (s *rowScorer) score(grad, x []float64) (sum float64, _ error) {
	a, columns := s.Auxiliaries, &s.Columns
	k, written := columns.Dense.Rows, columns.Back.rows > 0
	if written {
		k = columns.Back.cols
	}
	level, c, effects := x[a], x[a+1:][:k], x[a+1+k:]
	if clear(s.dDense); written {
		clear(s.b)
		clear(s.db)
		columns.Back.addAx(s.b, c)
		simd.Gather(s.dense, s.b, columns.which)
		level -= simd.Dot(columns.Means, c)
	} else {
		copy(s.dense, c)
	}
	copy(s.point, x[:a])
	dLevel := 0.0
	for i, chunk := range s.chunks {
		n := s.Chunks[i].Inputs()
		point, slope := s.point[:n], s.slope[:n]
		s.predict(point[a:], i*ChunkRows, level, effects)
		if sum += run(chunk, slope, point, grad != nil); !finite.Is(sum) {
			return sum, nil
		}
		if grad != nil {
			simd.Axpy(grad[:a], 1, slope[:a])
			dLevel += simd.Sum(slope[a:])
			s.share(grad[a+1+k:], i*ChunkRows, slope[a:])
		}
	}
	if grad == nil {
		return sum, nil
	}
	dc := grad[a+1:][:k]
	if grad[a] += dLevel; written {
		simd.ScatterAdd(s.db, columns.which, s.dDense)
		columns.Back.addAtx(dc, s.db)
		simd.Axpy(dc, -dLevel, columns.Means)
	} else {
		simd.Axpy(dc, 1, s.dDense)
	}
	return sum, nil
}

// predict stores the predictors of the rows from first on.
func (s *rowScorer) predict(eta []float64, first int, level float64, effects []float64) {
	if simd.Fill(eta, level); s.Offset != nil {
		simd.Axpy(eta, 1, s.Offset[first:])
	}
	if x := s.Columns.Dense; x.Rows > 0 {
		simd.MatVecStride(eta, x.Data[first:], x.Cols, s.dense)
	}
	for _, layer := range s.Columns.layers {
		layer.predict(eta, first, s.b, s.spare)
	}
	for _, z := range s.Smooths {
		linalg.AddAx(eta, z.RowRange(first, first+len(eta)), effects[:z.Cols])
		effects = effects[z.Cols:]
	}
	for _, g := range s.Groups {
		g.predict(eta, first, effects, s.spare)
		effects = effects[g.Levels:]
	}
}

// share adds the slopes of those rows to the gradients of what predicts them.
func (s *rowScorer) share(dEffects []float64, first int, slope []float64) {
	if x := s.Columns.Dense; x.Rows > 0 {
		simd.MatTVecStride(s.dDense, x.Data[first:], x.Cols, slope)
	}
	for _, layer := range s.Columns.layers {
		layer.share(s.db, first, slope, s.spare)
	}
	for _, z := range s.Smooths {
		linalg.AddAtx(dEffects[:z.Cols], z.RowRange(first, first+len(slope)), slope)
		dEffects = dEffects[z.Cols:]
	}
	for _, g := range s.Groups {
		g.share(dEffects, first, slope, s.spare)
		dEffects = dEffects[g.Levels:]
	}
}
