package covar

import (
	"errors"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/ml/vet"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
)

const tileSize = linalg.TileSize

// ErrOverflow is the error for a kernel whose values are not finite.
var ErrOverflow = errors.New("the kernel overflows on these rows; standardise the columns, or lower the kernel's degree or gamma")

// Cross sets dst to the kernel of each row of x with each point of the tiles.
func (v *Evaluator) Cross(dst, x linalg.Matrix, tiles []linalg.Matrix) {
	for t, tile := range tiles {
		for i := range x.Rows {
			copy(dst.Row(i)[t*tileSize:], v.Row(x.Row(i), tile))
		}
	}
}

// Upper is Cross for the tiles of x itself, and may skip cells below the diagonal.
func (v *Evaluator) Upper(dst, x linalg.Matrix, tiles []linalg.Matrix) {
	for i := range x.Rows {
		row := dst.Row(i)
		for t := i / tileSize; t < len(tiles); t++ {
			copy(row[t*tileSize:], v.Row(x.Row(i), tiles[t]))
		}
	}
}

// DifferentiateCross is Differentiate for Σ weights·Cross.
func (v *Evaluator) DifferentiateCross(gradient []float64, weights, x linalg.Matrix, tiles []linalg.Matrix) {
	for t, tile := range tiles {
		for i := range x.Rows {
			v.Row(x.Row(i), tile)
			v.Differentiate(gradient, weights.Row(i)[t*tileSize:][:tile.Cols])
		}
	}
}

// DifferentiateUpper is Differentiate for ½ Σ weights·Cross, where the tiles are
// those of x and the weights are symmetric. It spoils the weights.
func (v *Evaluator) DifferentiateUpper(gradient []float64, weights, x linalg.Matrix, tiles []linalg.Matrix) {
	for i := range x.Rows {
		row, first := weights.Row(i), i/tileSize
		clear(row[first*tileSize : i])
		row[i] /= 2
		v.DifferentiateCross(gradient, linalg.Wrap(1, x.Rows-first*tileSize, row[first*tileSize:]), x.RowRange(i, i+1), tiles[first:])
	}
}

// Expand adds Σⱼ weights[j]·k(centres[j], ·) to dst at each point of the tiles.
func (v *Evaluator) Expand(dst []float64, tiles []linalg.Matrix, centres linalg.Matrix, weights []float64) {
	if v.Family == Linear { // one centre will do
		slopes := linalg.New(1, centres.Cols)
		linalg.AddAtx(slopes.Data, centres, weights)
		centres, weights = slopes, []float64{1}
	}
	for t, tile := range tiles {
		sums := dst[t*tileSize:][:tile.Cols]
		for j, w := range weights {
			simd.Axpy(sums, w, v.Row(centres.Row(j), tile))
		}
	}
}

// Fits reports whether a kernel is ready for so many centres of so many columns.
func Fits(kernel string, centres *mat.Dense, rows, columns int) bool {
	_, err := Ready(kernel, columns)
	return err == nil && vet.Shaped(centres, rows, columns)
}

// Expansion returns Σ weights[j]·k(centres[j], ·) at each row of x, after checking
// all its arguments, which may come from a file.
func Expansion(kernel string, centres *mat.Dense, weights []float64, x mat.Matrix) ([]float64, error) {
	if centres == nil || centres.RawMatrix().Rows != len(weights) {
		return nil, errors.New("the model does not have a weight for each of its centres; fit it again")
	}
	d, err := vet.Inputs(x, centres.RawMatrix().Cols)
	if err != nil {
		return nil, err
	}
	k, err := Ready(kernel, d.RawMatrix().Cols)
	if err != nil {
		return nil, err
	}
	sums := make([]float64, d.RawMatrix().Rows)
	if k.Expand(sums, linalg.Tiles(linalg.Of(d)), linalg.Of(centres), weights); !finite.All(sums) {
		return nil, ErrOverflow
	}
	return sums, nil
}
