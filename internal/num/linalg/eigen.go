package linalg

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// An Eigen is the decomposition A = Vᵀ·diag(Values)·V of a symmetric matrix.
// Its zero value is ready, and each factorisation reuses the last one's memory.
type Eigen struct {
	Values  []float64 // largest first
	Vectors Matrix    // V: row i is the unit eigenvector of Values[i]

	memory    []float64
	wanted    int       // of the vectors
	few       bool      // so few that they are found afterwards
	rotations []float64 // cosines and sines not yet applied to Vectors
	sweeps    []sweep
}

// A sweep is a chain of rotations of the rows from first to last.
type sweep struct{ first, last int }

// Factorize decomposes A, of which it reads the upper triangle and changes
// nothing. It reports false if A is not finite.
func (e *Eigen) Factorize(a Matrix) bool { return e.decompose(a, a.Rows) }

// FactorizeValues is Factorize without Vectors, at a fifth of the cost.
func (e *Eigen) FactorizeValues(a Matrix) bool { return e.decompose(a, 0) }

// FactorizeLeading is Factorize with only the first k of Vectors, which for a few costs little more than none.
func (e *Eigen) FactorizeLeading(a Matrix, k int) bool { return e.decompose(a, min(k, a.Rows)) }

// decompose reduces A to tridiagonal form by reflections, and that to diagonal
// form by implicit QR steps (Golub and Van Loan, Matrix Computations, 8.3).
func (e *Eigen) decompose(a Matrix, wanted int) bool {
	agree(a.Rows, a.Cols)
	n, vectorCols := a.Rows, a.Rows
	if e.few = 8*wanted < n; e.few {
		vectorCols = 0
	}
	e.memory = slices.Grow(e.memory[:0], n*(n+max(vectorCols, wanted)+6))
	all := e.memory[:n*(n+max(vectorCols, wanted)+6)]
	work, vectors, rest := Wrap(n, n, all), all[n*n:], all[len(all)-6*n:]
	e.Vectors, e.wanted = Wrap(n, vectorCols, vectors), wanted
	e.Values = rest[:n:n]
	off, tau, scratch := rest[n:2*n], rest[2*n:3*n], rest[3*n:]

	var largest float64
	for i := range n {
		for _, v := range a.Row(i)[i:] {
			largest = max(largest, math.Abs(v))
		}
	}
	if finite.Not(largest) {
		return false
	}
	// Scaling by a power of two is exact, and keeps squares in range.
	_, exponent := math.Frexp(largest)
	scale := math.Ldexp(1, -min(max(exponent, -1000), 1000))
	for i := range n {
		simd.Affine(work.Row(i)[i:], scale, a.Row(i)[i:], 0)
	}

	tridiagonalize(work, e.Values, off, tau, scratch)
	if vectorCols > 0 {
		e.Vectors.Zero()
		e.Vectors.AddDiagonal(1)
		reflect(e.Vectors, work, tau, true)
	}
	if !e.diagonalize(off) {
		return false
	}
	leading := Wrap(wanted, n, vectors)
	if e.few && wanted > 0 {
		e.traceBack(leading, scratch[:n])
		reflect(leading, work, tau, false)
	}
	simd.Affine(e.Values, 1/scale, e.Values, 0)
	e.sort(scratch[:vectorCols])
	e.Vectors = leading
	return true
}

// traceBack sets the rows of v to the leading eigenvectors of the tridiagonal
// matrix, by taking unit vectors through all the rotations from the last to the first.
func (e *Eigen) traceBack(v Matrix, unused []float64) {
	v.Zero()
	copy(unused, e.Values)
	for i := range v.Rows {
		top := floats.MaxIdx(unused)
		unused[top] = math.Inf(-1)
		row, rest := v.Row(i), e.rotations
		row[top] = 1
		for _, s := range slices.Backward(e.sweeps) {
			for k := s.last - 1; k >= s.first; k-- {
				cos, sin := rest[len(rest)-2], rest[len(rest)-1]
				row[k], row[k+1], rest = cos*row[k]-sin*row[k+1], sin*row[k]+cos*row[k+1], rest[:len(rest)-2]
			}
		}
	}
}

// negligible is far below rounding error in a matrix scaled to size 1, yet its
// square does not underflow.
const negligible = 0x1p-400

// tridiagonalize finds the diagonals of QᵀAQ. Q is the product of reflections
// I − tau[k]·vvᵀ, whose v is left to the right of the diagonal in row k of A.
// One pass over the triangle applies a reflection and multiplies by the next.
func tridiagonalize(a Matrix, diagonal, off, tau, scratch []float64) {
	n := a.Rows
	clear(scratch)
	// The update still owed to A is −vwᵀ − wvᵀ.
	v, w, p := scratch[:n], scratch[n:2*n], scratch[2*n:3*n]
	update := func(i int) []float64 {
		row := a.Row(i)[i:]
		factors := [2]float64{-w[i], -v[i]}
		simd.MatVecStride(row, scratch[i:], n, factors[:])
		return row
	}
	for k := range n {
		row := update(k)
		diagonal[k] = row[0]
		if k == n-1 {
			break
		}
		next := row[1:]
		off[k], tau[k] = reflection(next)
		q := p[k+1:]
		clear(q)
		for i, x := range next {
			row := update(k + 1 + i)
			q[i] += simd.Dot(row, next[i:])
			simd.Axpy(q[i+1:], x, row[1:])
		}
		simd.Affine(q, tau[k], q, 0)
		simd.AddScaled(w[k+1:], q, -tau[k]/2*simd.Dot(q, next), next)
		copy(v[k+1:], next)
	}
}

// reflection replaces x with the v for which (I − tau·vvᵀ)·x is (head, 0, 0, …).
func reflection(x []float64) (head, tau float64) {
	first, tail := x[0], simd.Dot(x[1:], x[1:])
	if tail < negligible*negligible {
		return first, 0
	}
	head = -math.Copysign(math.Sqrt(first*first+tail), first)
	simd.Affine(x, 1/(first-head), x, 0)
	x[0] = 1
	return head, (head - first) / head
}

// reflect multiplies qt by Qᵀ, a few rows at a time so that they stay in cache.
// The later reflections leave a row of the identity as it is.
func reflect(qt, reflections Matrix, tau []float64, identity bool) {
	n := qt.Cols
	var buffer [12]float64
	for i := 0; i < qt.Rows; i += len(buffer) {
		end, last := min(i+len(buffer), qt.Rows), n-2
		if identity {
			last = end - 2
		}
		dots := buffer[:end-i]
		for k := last; k >= 0; k-- {
			v, rows := reflections.Row(k)[k+1:], qt.Slice(i, end, k+1, n)
			clear(dots)
			AddAx(dots, rows, v)
			for r, dot := range dots {
				simd.Axpy(rows.Row(r), -tau[k]*dot, v)
			}
		}
	}
}

// diagonalize drives off to zero by QR steps with Wilkinson's shift.
func (e *Eigen) diagonalize(off []float64) bool {
	d := e.Values
	n := len(d)
	e.rotations, e.sweeps = e.rotations[:0], e.sweeps[:0]
	if e.few && e.wanted > 0 { // all are kept, and there are about n² of them
		e.rotations = slices.Grow(e.rotations, 5*n*n/2)
	}
	splits := func(i int) bool {
		return math.Abs(off[i]) <= 0x1p-53*(math.Abs(d[i])+math.Abs(d[i+1]))+negligible
	}
	for last, steps := n-1, 0; last > 0; {
		if splits(last - 1) {
			last--
			continue
		}
		if steps++; steps > 50*n {
			return false
		}
		first := last - 1
		for first > 0 && !splits(first-1) {
			first--
		}
		half, b := (d[last-1]-d[last])/2, off[last-1]
		shift := d[last] - b*b/(half+math.Copysign(math.Sqrt(half*half+b*b), half))
		x, bulge := d[first]-shift, off[first]
		for k := first; k < last; k++ {
			r := math.Sqrt(x*x + bulge*bulge)
			if r < negligible {
				r = math.Hypot(x, bulge)
			}
			c, s := 1.0, 0.0
			if r > 0 {
				c, s = x/r, bulge/r
			}
			if k > first {
				off[k-1] = r
			}
			t := s*(d[k+1]-d[k]) + 2*c*off[k]
			d[k], d[k+1] = d[k]+s*t, d[k+1]-s*t
			x = c*t - off[k]
			off[k] = x
			if k+1 < last {
				bulge, off[k+1] = s*off[k+1], c*off[k+1]
			}
			e.rotations = append(e.rotations, c, s)
		}
		if e.sweeps = append(e.sweeps, sweep{first, last}); len(e.sweeps) == 32 {
			e.rotate()
		}
	}
	e.rotate()
	return true
}

// rotate applies the waiting sweeps to one strip of columns after another.
func (e *Eigen) rotate() {
	if e.few && e.wanted > 0 {
		return // traceBack needs them all
	}
	v := e.Vectors
	for j := 0; j < v.Cols; j += simd.RotateWidth {
		rest := e.rotations
		for _, s := range e.sweeps {
			count := 2 * (s.last - s.first)
			simd.Rotate(v.Data[s.first*v.Stride+j:], v.Stride, min(simd.RotateWidth, v.Cols-j), rest[:count])
			rest = rest[count:]
		}
	}
	e.rotations, e.sweeps = e.rotations[:0], e.sweeps[:0]
}

// sort is a selection sort, which moves each vector at most once into place.
func (e *Eigen) sort(spare []float64) {
	d := e.Values
	for i := range d {
		top := i
		for j := i + 1; j < len(d); j++ {
			if d[j] > d[top] {
				top = j
			}
		}
		d[i], d[top] = d[top], d[i]
		copy(spare, e.Vectors.Row(i))
		copy(e.Vectors.Row(i), e.Vectors.Row(top))
		copy(e.Vectors.Row(top), spare)
	}
}
