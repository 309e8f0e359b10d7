package cluster

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/ml/proximity"
	"github.com/occam-bayes/occam/internal/ml/standard"
	"github.com/occam-bayes/occam/internal/ml/vet"
	"github.com/occam-bayes/occam/internal/num/linalg"
)

// DBSCANSettings tunes [DBSCAN]. The zero value is ready to use.
type DBSCANSettings struct {
	// A core row has at least MinPoints rows, itself included, within Radius.
	Radius    float64 // 0 means one that makes nine rows in ten core
	MinPoints int     // 0 means 5
}

// DBSCAN joins core rows that are within the radius of each other, the largest
// cluster first (Ester, Kriegel, Sander and Xu 1996). Any other row joins its
// nearest core row within the radius, or is noise, so the order of the rows does
// not matter. It takes time up to the square of the rows, and little memory.
func DBSCAN(ctx context.Context, x mat.Matrix, s DBSCANSettings) (*Model, error) {
	d, err := vet.Matrix(x)
	if err != nil {
		return nil, err
	}
	if !(s.Radius >= 0) || s.MinPoints < 0 {
		return nil, errors.New("the radius and the number of points cannot be negative")
	}
	near, least := newSweep(d), cmp.Or(s.MinPoints, 5)
	n := len(near.order)
	m := &Model{Reach: s.Radius, Labels: slices.Repeat([]int{Noise}, n)}
	if s.Radius == 0 {
		m.Reach = near.usualRadius(min(least, n))
	}
	core, distance := make([]bool, n), slices.Repeat([]float64{math.Inf(1)}, n)
	for i := 0; i < n && ctx.Err() == nil; i++ {
		count := 0
		near.within(i, m.Reach, func(int, float64) { count++ })
		core[i] = count >= least
	}
	k := 0
	for first := range n {
		if !core[first] || m.Labels[first] != Noise {
			continue
		}
		m.Labels[first], distance[first] = k, 0
		for queue := []int{first}; len(queue) > 0 && ctx.Err() == nil; queue = queue[1:] {
			near.within(queue[0], m.Reach, func(j int, square float64) {
				if core[j] && m.Labels[j] == Noise {
					queue, square = append(queue, j), 0
				}
				if square < distance[j] {
					m.Labels[j], distance[j] = k, square
				}
			})
		}
		k++
	}
	m.renumber(k, nil)
	if anchors := slices.DeleteFunc(subset.Sequence(n), func(i int) bool { return !core[i] }); len(anchors) > 0 {
		m.Anchors, m.Owners = subset.Rows(d, anchors), subset.Pick(m.Labels, anchors)
	}
	return m, ctx.Err()
}

// A sweep holds rows in the order of their widest column, so that a search for neighbours reads few.
type sweep struct {
	x       *mat.Dense
	column  int
	order   []int
	tiles   []linalg.Matrix
	squares []float64
}

func newSweep(x *mat.Dense) *sweep {
	n := x.RawMatrix().Rows
	s := &sweep{x: x, column: floats.MaxIdx(standard.NewScaler(x).SD), order: subset.Sequence(n), squares: make([]float64, n)}
	slices.SortStableFunc(s.order, func(a, b int) int { return cmp.Compare(x.At(a, s.column), x.At(b, s.column)) })
	s.tiles = linalg.Tiles(linalg.Of(subset.Rows(x, s.order)))
	return s
}

func (s *sweep) within(i int, radius float64, visit func(row int, square float64)) {
	point, slack := s.x.RawRowView(i), radius*(1+1e-9)
	first := sort.Search(len(s.tiles), func(t int) bool { return s.tiles[t].At(s.column, s.tiles[t].Cols-1) >= point[s.column]-slack })
	for t := first; t < len(s.tiles) && s.tiles[t].At(s.column, 0) <= point[s.column]+slack; t++ {
		for j, square := range linalg.Distances(s.squares, s.tiles[t], point) {
			if square <= slack*slack && math.Sqrt(square) <= radius {
				visit(s.order[t*linalg.TileSize+j], square)
			}
		}
	}
}

// usualRadius returns the distance within which nine of ten rows have k rows.
func (s *sweep) usualRadius(k int) float64 {
	var radii []float64
	for i := 0; i < len(s.order); i += 1 + len(s.order)/500 {
		linalg.AllDistances(s.squares, s.tiles, s.x.RawRowView(s.order[i]))
		radii = append(radii, math.Sqrt(s.squares[proximity.Nearest(nil, s.squares, k)[k-1]]))
	}
	slices.Sort(radii)
	return radii[len(radii)*9/10]
}
