package linalg

import "github.com/occam-bayes/occam/internal/num/simd"

// TileSize is the number of points in each tile but the last.
const TileSize = 128

// Tiles copies the rows of x into tiles that have a column for each point, so
// that one point is compared with a whole tile by vector instructions.
func Tiles(x Matrix) []Matrix {
	var tiles []Matrix
	memory := make([]float64, x.Rows*x.Cols)
	for i := 0; i < x.Rows; i += TileSize {
		rows := x.RowRange(i, min(i+TileSize, x.Rows))
		tile := Wrap(x.Cols, rows.Rows, memory[i*x.Cols:])
		Transpose(tile, rows)
		tiles = append(tiles, tile)
	}
	return tiles
}

// Distances stores the squared distance of each column of tile from the point at
// the start of dst, and returns that part. It subtracts before it squares, so
// points far from the origin lose no precision.
func Distances(dst []float64, tile Matrix, point []float64) []float64 {
	agree(tile.Rows, len(point))
	dst = dst[:tile.Cols]
	clear(dst)
	simd.AddDistances(dst, tile.Data, tile.Stride, point)
	return dst
}

// AllDistances is Distances for one tile after another.
func AllDistances(dst []float64, tiles []Matrix, point []float64) {
	for t, tile := range tiles {
		Distances(dst[t*TileSize:], tile, point)
	}
}
