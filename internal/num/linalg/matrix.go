// Package linalg is the dense algebra for which gonum is too slow: products,
// the Cholesky factorisation, triangular solves and symmetric eigenproblems.
//
// Matrices are stored by rows, and triangular factors are upper: A = UᵀU. The
// same memory read by columns is the lower factor L of A = LLᵀ.
//
// Everything runs on the calling goroutine, works in the caller's memory and,
// once warm, does not allocate. An output must not overlap an input. Shapes
// that do not agree are a bug of the caller's, and panic.
package linalg

import (
	"fmt"

	"gonum.org/v1/gonum/mat"
)

// A Matrix is a view of memory whose element (i, j) is Data[i·Stride+j]. Either
// dimension may be zero.
type Matrix struct {
	Rows, Cols, Stride int
	Data               []float64
}

// New returns a matrix of zeros.
func New(rows, cols int) Matrix { return Wrap(rows, cols, make([]float64, rows*cols)) }

// Wrap views the start of data as a matrix.
func Wrap(rows, cols int, data []float64) Matrix {
	return Matrix{rows, cols, cols, data[:rows*cols]}
}

// Of views d's memory.
func Of(d *mat.Dense) Matrix {
	raw := d.RawMatrix()
	return Matrix{raw.Rows, raw.Cols, raw.Stride, raw.Data}
}

// Dense views m's memory as a gonum matrix.
func (m Matrix) Dense() *mat.Dense {
	var d mat.Dense
	raw := d.RawMatrix()
	raw.Rows, raw.Cols, raw.Stride, raw.Data = m.Rows, m.Cols, m.Stride, m.Data
	d.SetRawMatrix(raw)
	return &d
}

// At returns element (i, j).
func (m Matrix) At(i, j int) float64 { return m.Data[i*m.Stride+j] }

// Set sets element (i, j).
func (m Matrix) Set(i, j int, v float64) { m.Data[i*m.Stride+j] = v }

// Row views row i.
func (m Matrix) Row(i int) []float64 {
	if m.Cols == 0 {
		return nil
	}
	return m.Data[i*m.Stride:][:m.Cols:m.Cols]
}

// Slice views rows i0 to i1 and columns j0 to j1, the ends left out.
func (m Matrix) Slice(i0, i1, j0, j1 int) Matrix {
	if i0 == i1 || j0 == j1 {
		return Matrix{Rows: i1 - i0, Cols: j1 - j0}
	}
	return Matrix{i1 - i0, j1 - j0, m.Stride, m.Data[i0*m.Stride+j0 : (i1-1)*m.Stride+j1]}
}

// RowRange views rows i0 to i1, the end left out.
func (m Matrix) RowRange(i0, i1 int) Matrix { return m.Slice(i0, i1, 0, m.Cols) }

// Zero sets every element to 0.
func (m Matrix) Zero() {
	for i := range m.Rows {
		clear(m.Row(i))
	}
}

// AddDiagonal adds v to each element of the diagonal.
func (m Matrix) AddDiagonal(v float64) {
	for i := range min(m.Rows, m.Cols) {
		m.Data[i*m.Stride+i] += v
	}
}

// Copy sets m to src.
func (m Matrix) Copy(src Matrix) {
	agree(m.Rows, src.Rows)
	agree(m.Cols, src.Cols)
	for i := range m.Rows {
		copy(m.Row(i), src.Row(i))
	}
}

// Clone returns a contiguous copy of m.
func (m Matrix) Clone() Matrix {
	c := New(m.Rows, m.Cols)
	c.Copy(m)
	return c
}

// Transposed returns a contiguous copy of mᵀ.
func (m Matrix) Transposed() Matrix {
	t := New(m.Cols, m.Rows)
	Transpose(t, m)
	return t
}

// Transpose sets dst = aᵀ.
func Transpose(dst, a Matrix) {
	agree(dst.Rows, a.Cols)
	agree(dst.Cols, a.Rows)
	if a.Cols == 0 {
		return
	}
	i := 0
	for ; i+8 <= a.Rows; i += 8 { // eight rows fill a cache line of dst
		r0 := a.Row(i)
		n := len(r0)
		r1, r2, r3, r4 := a.Row(i + 1)[:n], a.Row(i + 2)[:n], a.Row(i + 3)[:n], a.Row(i + 4)[:n]
		r5, r6, r7 := a.Row(i + 5)[:n], a.Row(i + 6)[:n], a.Row(i + 7)[:n]
		for j, v := range r0 {
			d := (*[8]float64)(dst.Data[j*dst.Stride+i:])
			d[0], d[1], d[2], d[3], d[4], d[5], d[6], d[7] = v, r1[j], r2[j], r3[j], r4[j], r5[j], r6[j], r7[j]
		}
	}
	for ; i < a.Rows; i++ {
		for j, v := range a.Row(i) {
			dst.Data[j*dst.Stride+i] = v
		}
	}
}

// Mirror copies the upper triangle of a square matrix to the lower.
func Mirror(a Matrix) {
	agree(a.Rows, a.Cols)
	if a.Rows > 16 {
		a11, a12, a21, a22 := quarters(a)
		Mirror(a11)
		Transpose(a21, a12)
		Mirror(a22)
		return
	}
	for i := range a.Rows {
		for j := range i {
			a.Set(i, j, a.At(j, i))
		}
	}
}

// quarters cuts a square matrix of at least two rows near its middle, where it
// can at a multiple of the tile that the product's kernel holds in registers.
func quarters(a Matrix) (a11, a12, a21, a22 Matrix) {
	n := a.Rows
	h := n / 2
	switch {
	case n >= 160:
		h = (h + 48) / 96 * 96
	case n > 6:
		h = (h + 3) / 6 * 6
	}
	return a.Slice(0, h, 0, h), a.Slice(0, h, h, n), a.Slice(h, n, 0, h), a.Slice(h, n, h, n)
}

func agree(a, b int) {
	if a != b {
		mismatch(a, b)
	}
}

func mismatch(a, b int) { panic(fmt.Sprintf("linalg: dimensions %d and %d must be equal", a, b)) }
