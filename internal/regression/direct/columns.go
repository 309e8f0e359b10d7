package direct

import (
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// Columns are a design: Dense and Layers, times Back, less Means. If most of its cells
// are 0 as it is written, whitening thus falls on the coefficients. If not, it is Dense alone.
type Columns struct {
	Dense linalg.Matrix // a row for each column
	Back  Strips
	Means []float64

	which  []int32 // the written columns that Dense holds
	layers []Group // the first other cell of each row, then the second, and so on
}

// Plain returns the columns of x, with its rows in a given order.
func Plain(x linalg.Matrix, order []int) Columns {
	dense := linalg.New(x.Cols, len(order))
	for i, row := range order {
		for j := range x.Cols {
			dense.Set(j, i, x.At(row, j))
		}
	}
	return Columns{Dense: dense}
}

// Written is [Plain] for the columns x·back less means.
func Written(x linalg.Matrix, order []int, back linalg.Matrix, means []float64) Columns {
	c, counts := Columns{Back: NewStrips(back), Means: means}, make([]int, x.Cols)
	for i := range x.Rows {
		for _, cell := range Cells(x.Row(i)) {
			counts[cell.Column]++
		}
	}
	isDense := func(j int) bool { return denseCost*float64(x.Rows) < sparseCost*float64(counts[j]) }
	for j := range counts {
		if isDense(j) {
			c.which = append(c.which, int32(j))
		}
	}
	c.Dense = linalg.New(len(c.which), x.Rows)
	for i, row := range order {
		for k, j := range c.which {
			c.Dense.Set(k, i, x.At(row, int(j)))
		}
		layer := 0
		for _, cell := range Cells(x.Row(row)) {
			if isDense(cell.Column) {
				continue
			}
			if layer == len(c.layers) {
				c.layers = append(c.layers, Group{Levels: x.Cols, Index: make([]int32, x.Rows), Z: make([]float64, x.Rows)})
			}
			c.layers[layer].Index[i], c.layers[layer].Z[i] = int32(cell.Column), cell.Value
			layer++
		}
	}
	return c
}

// A Group says which of some coefficients each row has.
type Group struct {
	Levels int
	Index  []int32
	Z      []float64 // what the coefficient is multiplied by, or nil for 1
}

// predict adds to the predictors of the rows from first on.
func (g Group) predict(eta []float64, first int, effects, spare []float64) {
	if simd.Gather(spare[:len(eta)], effects[:g.Levels], g.Index[first:]); g.Z == nil {
		simd.Axpy(eta, 1, spare)
	} else {
		simd.MulAdd(eta, spare, g.Z[first:], eta)
	}
}

// share adds the slopes of those rows to the gradient of the coefficients.
func (g Group) share(dEffects []float64, first int, slope, spare []float64) {
	if g.Z != nil {
		simd.Mul(spare[:len(slope)], slope, g.Z[first:])
		slope = spare[:len(slope)]
	}
	simd.ScatterAdd(dEffects[:g.Levels], g.Index[first:], slope)
}
