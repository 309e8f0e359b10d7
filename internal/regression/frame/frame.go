// Package frame finds the coordinates in which coefficients are sampled, and on which
// their default priors are spherical.
package frame

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// A Frame is the coordinates in which a part's coefficients are sampled.
//
// The columns that have the default prior are centred and whitened, so one
// spherical prior on their coefficients depends on the space that they span, and
// not on how they are written. A column with a prior of its own keeps its
// coefficient, and loses what the whitened ones explain, which they then answer for.
type Frame struct {
	X linalg.Matrix // the whitened columns, then the others
	// Of the whitened columns, those after the first Rank are 0: the data say
	// nothing of them.
	Whitened, Rank int
	Own            []int // the design's columns that the others stand for

	// b is Back times the coefficients of X, plus Constant times the level. With
	// nothing whitened, Back is empty. Constant is nil unless the formula has no
	// intercept, and its columns make one.
	Back     linalg.Matrix
	Constant []float64
	Means    []float64 // the level is the intercept plus these times the coefficients of X
	Sizes    []float64 // of the columns of X
}

// New returns the frame of a design whose rows have weights w, which sum to 1.
func New(x *mat.Dense, own []int, w []float64, intercept bool) Frame {
	if x == nil {
		return Frame{}
	}
	var shared []int
	for j := range x.RawMatrix().Cols {
		if _, found := slices.BinarySearch(own, j); !found {
			shared = append(shared, j)
		}
	}
	if shared == nil {
		s := standardise(x, own, w, intercept)
		for i := range w {
			floats.Mul(s.x.Row(i), s.sizes)
		}
		return Frame{X: s.x, Own: own, Means: s.means, Sizes: s.sizes}
	}
	s := standardise(x, shared, w, true)
	directions, rank := s.whiten(w)
	implied := !intercept && s.takeConstant(directions, rank)
	if !intercept && !implied {
		s = standardise(x, shared, w, false)
		directions, rank = s.whiten(w)
	}
	k := len(shared) + len(own)
	f := Frame{Whitened: len(shared), Rank: rank, Own: own}
	if implied {
		f.Whitened--
	}
	width := f.Whitened + len(own)
	f.X, f.Back, f.Sizes = linalg.New(len(w), width), linalg.New(k, width), slices.Repeat([]float64{1}, f.Whitened)
	linalg.AddABt(f.X.Slice(0, len(w), 0, rank), 1, s.x, directions.RowRange(0, rank))
	means := make([]float64, k)
	for j, column := range shared {
		means[column] = s.means[j]
		for c := range f.Whitened {
			f.Back.Set(column, c, directions.At(c, j)/s.sizes[j])
		}
	}
	f.addOwn(standardise(x, own, w, intercept || implied), w, means)
	f.Means = make([]float64, width)
	linalg.AddAtx(f.Means, f.Back, means)
	if implied {
		f.Constant = make([]float64, k)
		for j, column := range shared {
			f.Constant[column] = directions.At(f.Whitened, j) / s.sizes[j]
			simd.Axpy(f.Back.Row(column), -f.Constant[column], f.Means)
		}
	}
	return f
}

// addOwn fills in the columns that have priors of their own, and stores their means.
func (f *Frame) addOwn(s standardised, w, means []float64) {
	white, weighted := f.X.Slice(0, len(w), 0, f.Rank), make([]float64, len(w))
	for j, column := range f.Own {
		at, shares := f.Whitened+j, make([]float64, f.Rank)
		for i := range w {
			weighted[i] = w[i] * s.x.At(i, j) * s.sizes[j]
		}
		linalg.AddAtx(shares, white, weighted)
		left := 0.0
		for i := range w {
			v := s.x.At(i, j) - simd.Dot(white.Row(i), shares)/s.sizes[j]
			f.X.Set(i, at, v*s.sizes[j])
			left += w[i] * v * v
		}
		for row := range f.Back.Rows {
			f.Back.Set(row, at, -simd.Dot(f.Back.Row(row)[:f.Rank], shares))
		}
		f.Back.Set(column, at, 1)
		if left < 1e-18 { // it repeats the whitened columns
			left = 1
		}
		means[column], f.Sizes = s.means[j], append(f.Sizes, s.sizes[j]*math.Sqrt(left))
	}
}

// Turned returns the frame with its first whitened axes replaced by the rows of a
// matrix. One that is orthogonal leaves the spherical prior as it is.
func (f Frame) Turned(axes linalg.Matrix) Frame {
	turn := func(m linalg.Matrix) linalg.Matrix {
		out := m.Clone()
		first := out.Slice(0, m.Rows, 0, axes.Rows)
		first.Zero()
		linalg.AddABt(first, 1, m.Slice(0, m.Rows, 0, axes.Rows), axes)
		return out
	}
	f.X, f.Back, f.Means = turn(f.X), turn(f.Back), turn(linalg.Wrap(1, len(f.Means), f.Means)).Data
	return f
}

// Forth returns the matrix that takes b to the first Rank coefficients, and the means
// of the columns of x. Its arguments are those of [New].
func (f Frame) Forth(x *mat.Dense, w []float64, intercept bool) (forth linalg.Matrix, means []float64) {
	k := x.RawMatrix().Cols
	s := standardise(x, subset.Sequence(k), w, intercept)
	if f.Rank == 0 {
		return forth, s.means
	}
	for i, weight := range w {
		floats.Mul(s.x.Row(i), s.sizes)
		floats.Scale(weight, s.x.Row(i))
	}
	white := f.X.Slice(0, len(w), 0, f.Rank)
	forth = linalg.New(f.Rank, k)
	linalg.AddAtB(forth, 1, white, s.x)
	if g := Gram(white, w); linalg.Cholesky(g) {
		linalg.CholeskySolve(g, forth)
	}
	return forth, s.means
}

// A Group is the columns of a group term as they are sampled. Under default
// priors each has lost what the earlier ones explain, so that a slope's origin
// does not matter.
type Group struct {
	Z     linalg.Matrix
	Undo  linalg.Matrix // the effects as written are this times those of Z; empty if they are the same
	Reach []float64     // of each effect of Z, what moves the predictor by about 1
}

// NewGroup returns the frame of a group term, which keeps its columns if raw is set.
func NewGroup(z *mat.Dense, w []float64, raw bool) Group {
	g := Group{Z: linalg.Of(z)}
	if g.Z.Cols == 1 {
		g.Reach = []float64{1 / standardise(z, []int{0}, w, true).sizes[0]}
		return g
	}
	white, undo, sizes := orthogonalise(z, w)
	for k, size := range sizes {
		if g.Reach = append(g.Reach, 1/size); raw {
			g.Reach[k] = floats.Norm(floats.DivTo(make([]float64, len(sizes)), undo.Row(k), sizes), 2)
		}
	}
	if !raw {
		g.Z, g.Undo = white, undo
	}
	return g
}
