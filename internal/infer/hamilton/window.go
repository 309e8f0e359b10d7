package hamilton

import (
	"math"

	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// A window holds a chain's latest draws and their gradients, row after row.
type window struct {
	dim        int
	x, g, logp []float64
}

func (w *window) len() int { return len(w.logp) }

func (w *window) add(t *state) {
	w.x, w.g, w.logp = append(w.x, t.x[:w.dim]...), append(w.g, t.force[:w.dim]...), append(w.logp, t.logp)
}

// keep drops all but the last n draws.
func (w *window) keep(n int) {
	drop := max(w.len()-n, 0)
	w.x, w.g = append(w.x[:0], w.x[drop*w.dim:]...), append(w.g[:0], w.g[drop*w.dim:]...)
	w.logp = append(w.logp[:0], w.logp[drop:]...)
}

// moments are the mean and variance of each column of some rows.
type moments struct{ mean, variance []float64 }

func momentsOf(rows []float64, dim int) moments {
	memory := make([]float64, 3*dim)
	m, deviation := moments{memory[:dim], memory[dim : 2*dim]}, memory[2*dim:]
	share := float64(dim) / float64(len(rows))
	// Summing about the first row leaves a constant column no variance at all.
	for i := 0; i < len(rows); i += dim {
		simd.AddScaled(deviation, rows[i:], -1, rows)
		simd.Axpy(m.mean, share, deviation)
	}
	simd.Axpy(m.mean, 1, rows)
	for i := 0; i < len(rows); i += dim {
		simd.AddScaled(deviation, rows[i:], -1, m.mean)
		simd.MulAdd(m.variance, deviation, deviation, m.variance)
	}
	simd.Affine(m.variance, share, m.variance, 0)
	return m
}

// Scales are kept where their fourth powers are finite.
const minScale, maxScale = 1e-60, 1e60

// fisherScale sets the scale that brings each coordinate closest to a standard
// normal in Fisher divergence, given the variances of draws and of gradients:
//
//	σ = (Var[x] / Var[∂log p/∂x])^(1/4)
//
// See Seyboldt, Carlson and Carpenter (2026), arXiv:2603.18845. A coordinate
// that has not moved keeps its scale, and one with a constant gradient gets
// its standard deviation.
func fisherScale(scale, varX, varG []float64) {
	for i := range scale {
		square := math.Sqrt(varX[i] / varG[i])
		if varG[i] == 0 {
			square = max(varX[i], scale[i]*scale[i])
		}
		if square > 0 && finite.Is(square) {
			scale[i] = min(max(math.Sqrt(square), minScale), maxScale)
		}
	}
}

// disagreement returns the greatest ratio, over the coordinates, of the variance
// between the halves of the windows to that within them. It is about R-hat² − 1.
func disagreement(windows []*window) float64 {
	dim := windows[0].dim
	var means []float64
	within := make([]float64, dim)
	for _, w := range windows {
		middle := w.len() / 2 * dim
		for _, half := range [][]float64{w.x[:middle], w.x[middle:]} {
			m := momentsOf(half, dim)
			means = append(means, m.mean...)
			simd.Axpy(within, 1, m.variance)
		}
	}
	halves, worst := float64(2*len(windows)), 0.0
	for i, between := range momentsOf(means, dim).variance {
		if !(within[i] > 0) {
			return math.Inf(1)
		}
		worst = max(worst, between*halves/(halves-1)/(within[i]/halves))
	}
	return worst
}
