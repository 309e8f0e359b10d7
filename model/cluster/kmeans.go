package cluster

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/base/memory"
	"github.com/occam-bayes/occam/internal/base/parallel"
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/ml/vet"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// KMeansSettings tunes [KMeans]. The zero value is ready to use.
type KMeansSettings struct {
	Clusters int // 0 means that the silhouette chooses
	Restarts int // the total number of starts; 0 means 10
	Seed     uint64
	Threads  int // 0 means GOMAXPROCS; it changes no result
}

// KMeans minimises the inertia by Lloyd's algorithm, from greedy k-means++
// starts (Arthur and Vassilvitskii 2007). The best of several then has centres
// moved from where they crowd to where they lack, while that helps. The clusters are in the order of their
// centres' first coordinate. A pass takes time rows × columns × clusters.
func KMeans(ctx context.Context, x mat.Matrix, s KMeansSettings) (*Model, error) {
	d, err := vet.Matrix(x)
	if err != nil {
		return nil, err
	}
	if err := vet.Restarts(s.Restarts); err != nil {
		return nil, err
	}
	points := linalg.Of(d)
	tiles := linalg.Tiles(points)
	return choose(ctx, d, s.Clusters, func(k int) (*Model, error) {
		starts := cmp.Or(s.Restarts, 10)
		if err := memory.Afford(float64(points.Cols)*(float64(starts)*float64(k)+2*float64(points.Rows)), fmt.Sprintf("%d starts of %d centres", starts, k), "use fewer restarts"); err != nil {
			return nil, err
		}
		centres, inertias := make([]linalg.Matrix, starts), make([]float64, starts)
		err := parallel.For(ctx, starts, s.Threads, func() func(int) error {
			l := newLloyd(points, tiles, k)
			return func(start int) error {
				if !l.seed(seeded.Rand(s.Seed, uint64(start))) {
					return fmt.Errorf("there are fewer than %d distinct rows; ask for fewer clusters", k)
				}
				inertias[start], centres[start] = l.run(ctx, roughly, 300), l.centres.Clone()
				return nil
			}
		})
		if err != nil {
			return nil, err
		}
		l := newLloyd(points, tiles, k)
		l.centres = centres[floats.MinIdx(inertias)]
		if starts > 1 && k > 2 {
			l.relocate(ctx)
		}
		m := &Model{Inertia: l.run(ctx, 0, 100), Labels: l.labels, Owners: subset.Sequence(k), Reach: math.Inf(1)}
		order := m.renumber(k, func(a, b int) int { return slices.Compare(l.centres.Row(a), l.centres.Row(b)) })
		m.Anchors = subset.Rows(l.centres.Dense(), order)
		return m, ctx.Err()
	})
}

// Starts are compared once a pass lowers their inertia by less than this share.
const roughly = 1e-4

type lloyd struct {
	points, centres, sums linalg.Matrix
	tiles                 []linalg.Matrix
	labels                []int
	counts, least         []float64   // least is each row's squared distance from its centre
	trials                [][]float64 // what least would be with each candidate for a centre
}

func newLloyd(points linalg.Matrix, tiles []linalg.Matrix, k int) *lloyd {
	n := points.Rows
	return &lloyd{points, linalg.New(k, points.Cols), linalg.New(k, points.Cols), tiles, make([]int, n), make([]float64, k), make([]float64, n),
		slices.Collect(slices.Chunk(make([]float64, trialsOf(k)*n), n))}
}

func trialsOf(k int) int { return 2 + int(math.Log(float64(k))) }

// seed picks each centre as the best of a few rows drawn in proportion to their squared distance.
func (l *lloyd) seed(rng *rand.Rand) bool {
	n, trials := len(l.least), trialsOf(l.centres.Rows)
	cumulative, rows, sums := make([]float64, n), make([]int, trials), make([]float64, trials)
	var squares, unused [linalg.TileSize]float64
	copy(l.centres.Row(0), l.points.Row(rng.IntN(n)))
	linalg.AllDistances(l.least, l.tiles, l.centres.Row(0))
	for c := 1; c < l.centres.Rows; c++ {
		total := floats.CumSum(cumulative, l.least)[n-1]
		if total == 0 {
			return false
		}
		for k := range rows {
			rows[k], _ = slices.BinarySearch(cumulative, total*(1-rng.Float64()))
		}
		for t, tile := range l.tiles { // all the trials, while it is in cache
			for k, row := range rows {
				least := l.trials[k][t*linalg.TileSize:][:tile.Cols]
				copy(least, l.least[t*linalg.TileSize:])
				simd.KeepLeast(least, unused[:tile.Cols], linalg.Distances(squares[:], tile, l.points.Row(row)), 0)
			}
		}
		for k, trial := range l.trials {
			sums[k] = simd.Sum(trial)
		}
		best := floats.MinIdx(sums)
		copy(l.centres.Row(c), l.points.Row(rows[best]))
		l.least, l.trials[best] = l.trials[best], l.least
	}
	return true
}

// run iterates, and returns the inertia of the last centres.
func (l *lloyd) run(ctx context.Context, tolerance float64, passes int) float64 {
	l.sums.Zero()
	clear(l.counts)
	for i := range l.labels {
		l.labels[i] = Noise
	}
	for before := math.Inf(1); l.assign() > 0 && passes > 0 && ctx.Err() == nil; passes-- {
		inertia := simd.Sum(l.least)
		if before-inertia < tolerance*inertia && !slices.Contains(l.counts, 0) {
			break
		}
		before = inertia
		for c, count := range l.counts {
			centre := l.centres.Row(c)
			if count == 0 { // an empty cluster takes the row that is worst served
				worst := floats.MaxIdx(l.least)
				copy(centre, l.points.Row(worst))
				l.least[worst] = 0
				continue
			}
			for j, sum := range l.sums.Row(c) {
				centre[j] = sum / count
			}
		}
	}
	return simd.Sum(l.least)
}

// relocate mends the usual local minimum, in which two centres share one cluster
// and one centre spans two: it merges the cheapest pair, and splits the widest.
func (l *lloyd) relocate(ctx context.Context) {
	k, inertia := l.centres.Rows, l.run(ctx, roughly, 300)
	for range k {
		kept, cheapest, a, b := l.centres.Clone(), math.Inf(1), 0, 1
		for i := range k {
			for j := range i {
				gap := floats.Distance(kept.Row(i), kept.Row(j), 2)
				if cost := gap * gap / (1/l.counts[i] + 1/l.counts[j]); cost < cheapest {
					cheapest, a, b = cost, i, j
				}
			}
		}
		squares, furthest := make([]float64, k), slices.Repeat([]int{-1}, k)
		for i, c := range l.labels {
			if squares[c] += l.least[i]; furthest[c] < 0 || l.least[i] > l.least[furthest[c]] {
				furthest[c] = i
			}
		}
		squares[a], squares[b] = 0, 0
		wide := floats.MaxIdx(squares)
		if squares[wide] <= cheapest { // not even a perfect split would pay
			return
		}
		between := func(dst, from, to []float64, share float64) {
			simd.Affine(dst, 1-share, from, 0)
			simd.Axpy(dst, share, to)
		}
		between(l.centres.Row(a), kept.Row(a), kept.Row(b), l.counts[b]/(l.counts[a]+l.counts[b]))
		between(l.centres.Row(b), kept.Row(wide), l.points.Row(furthest[wide]), 0.01)
		after := l.run(ctx, roughly, 300)
		if !(after < inertia*(1-1e-9)) {
			l.centres = kept
			return
		}
		inertia = after
	}
}

// assign moves each row to its nearest centre, and returns how many moved.
func (l *lloyd) assign() (moved int) {
	var squares, nearest [linalg.TileSize]float64
	for t, tile := range l.tiles {
		first := t * linalg.TileSize
		least := l.least[first:][:tile.Cols]
		simd.Fill(least, math.Inf(1))
		for c := range l.centres.Rows {
			simd.KeepLeast(least, nearest[:tile.Cols], linalg.Distances(squares[:], tile, l.centres.Row(c)), float64(c))
		}
		for i, label := range nearest[:tile.Cols] {
			from, to := l.labels[first+i], int(label)
			if from == to {
				continue
			}
			if from != Noise {
				simd.Axpy(l.sums.Row(from), -1, l.points.Row(first+i))
				l.counts[from]--
			}
			simd.Axpy(l.sums.Row(to), 1, l.points.Row(first+i))
			l.counts[to]++
			l.labels[first+i] = to
			moved++
		}
	}
	return moved
}
