package regression

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// A frame is the coordinates in which a part's coefficients are sampled.
//
// The columns that have the default prior are centred and whitened, so one
// spherical prior on their coefficients depends on the space that they span, and
// not on how they are written. A column with a prior of its own keeps its
// coefficient, and loses what the whitened ones explain, which they then answer for.
type frame struct {
	x linalg.Matrix // the whitened columns, then the others
	// Of the whitened columns, those after the first rank are 0: the data say
	// nothing of them.
	whitened, rank int
	own            []int // the design's columns that the others stand for

	// b is back times the coefficients of x, plus constant times the level. With
	// nothing whitened, back is empty. constant is nil unless the formula has no
	// intercept, and its columns make one.
	back     linalg.Matrix
	constant []float64
	means    []float64 // the level is the intercept plus these times the coefficients of x
	sizes    []float64 // of the columns of x
}

// newFrame returns the frame of a design whose rows have weights w, which sum to 1.
func newFrame(x *mat.Dense, own []int, w []float64, intercept bool) frame {
	if x == nil {
		return frame{}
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
		return frame{x: s.x, own: own, means: s.means, sizes: s.sizes}
	}
	s := standardise(x, shared, w, true)
	directions, rank := s.whiten(w)
	implied := !intercept && s.takeConstant(directions, rank)
	if !intercept && !implied {
		s = standardise(x, shared, w, false)
		directions, rank = s.whiten(w)
	}
	k := len(shared) + len(own)
	f := frame{whitened: len(shared), rank: rank, own: own}
	if implied {
		f.whitened--
	}
	width := f.whitened + len(own)
	f.x, f.back, f.sizes = linalg.New(len(w), width), linalg.New(k, width), slices.Repeat([]float64{1}, f.whitened)
	linalg.AddABt(f.x.Slice(0, len(w), 0, rank), 1, s.x, directions.RowRange(0, rank))
	means := make([]float64, k)
	for j, column := range shared {
		means[column] = s.means[j]
		for c := range f.whitened {
			f.back.Set(column, c, directions.At(c, j)/s.sizes[j])
		}
	}
	f.addOwn(standardise(x, own, w, intercept || implied), w, means)
	f.means = make([]float64, width)
	linalg.AddAtx(f.means, f.back, means)
	if implied {
		f.constant = make([]float64, k)
		for j, column := range shared {
			f.constant[column] = directions.At(f.whitened, j) / s.sizes[j]
			simd.Axpy(f.back.Row(column), -f.constant[column], f.means)
		}
	}
	return f
}

// addOwn fills in the columns that have priors of their own, and stores their means.
func (f *frame) addOwn(s standardised, w, means []float64) {
	white, weighted := f.x.Slice(0, len(w), 0, f.rank), make([]float64, len(w))
	for j, column := range f.own {
		at, shares := f.whitened+j, make([]float64, f.rank)
		for i := range w {
			weighted[i] = w[i] * s.x.At(i, j) * s.sizes[j]
		}
		linalg.AddAtx(shares, white, weighted)
		left := 0.0
		for i := range w {
			v := s.x.At(i, j) - simd.Dot(white.Row(i), shares)/s.sizes[j]
			f.x.Set(i, at, v*s.sizes[j])
			left += w[i] * v * v
		}
		for row := range f.back.Rows {
			f.back.Set(row, at, -simd.Dot(f.back.Row(row)[:f.rank], shares))
		}
		f.back.Set(column, at, 1)
		if left < 1e-18 { // it repeats the whitened columns
			left = 1
		}
		means[column], f.sizes = s.means[j], append(f.sizes, s.sizes[j]*math.Sqrt(left))
	}
}

// turned returns the frame with its first whitened axes replaced by the rows of a
// matrix. One that is orthogonal leaves the spherical prior as it is.
func (f frame) turned(axes linalg.Matrix) frame {
	turn := func(m linalg.Matrix) linalg.Matrix {
		out := m.Clone()
		out.Slice(0, m.Rows, 0, axes.Rows).Copy(weighed(m.Slice(0, m.Rows, 0, axes.Rows), axes))
		return out
	}
	f.x, f.back, f.means = turn(f.x), turn(f.back), turn(linalg.Wrap(1, len(f.means), f.means)).Data
	return f
}

// A groupFrame is the columns of a group term as they are sampled. Under default
// priors each has lost what the earlier ones explain, so that a slope's origin
// does not matter.
type groupFrame struct {
	z     linalg.Matrix
	undo  linalg.Matrix // the effects as written are this times those of z; empty if they are the same
	reach []float64     // of each effect of z, what moves the predictor by about 1
}

func newGroupFrame(z *mat.Dense, w []float64, raw bool) groupFrame {
	g := groupFrame{z: linalg.Of(z)}
	if g.z.Cols == 1 {
		g.reach = []float64{1 / standardise(z, []int{0}, w, true).sizes[0]}
		return g
	}
	white, undo, sizes := orthogonalise(z, w)
	for k, size := range sizes {
		if g.reach = append(g.reach, 1/size); raw {
			g.reach[k] = floats.Norm(floats.DivTo(make([]float64, len(sizes)), undo.Row(k), sizes), 2)
		}
	}
	if !raw {
		g.z, g.undo = white, undo
	}
	return g
}
