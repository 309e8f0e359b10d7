package report

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/internal/show/chart"
	"github.com/occam-bayes/occam/posterior"
)

func drawable(x float64) bool { return math.Abs(x) < 1e150 } // its square is finite too

func finites(x []float64) []float64 {
	return slices.DeleteFunc(slices.Clone(x), func(x float64) bool { return !drawable(x) })
}

// evenly returns up to k of n indices.
func evenly(n, k int) []int {
	chosen := make([]int, min(n, k))
	for i := range chosen {
		chosen[i] = i * n / len(chosen)
	}
	return chosen
}

func grid(n int, low, high float64) []float64 { return floats.Span(make([]float64, n), low, high) }

// bulk returns the range of x but for far outliers. It is never empty.
func bulk(x []float64) (low, high float64) {
	if x = finites(x); len(x) == 0 {
		return 0, 1
	}
	q := posterior.Quantiles(x, 0, 0.02, 0.98, 1)
	if reach := (q[2] - q[1]) / 2; reach > 0 {
		q[0], q[3] = max(q[0], q[1]-reach), min(q[3], q[2]+reach)
	}
	if q[0] == q[3] {
		return q[0] - 0.5, q[0] + 0.5
	}
	return q[0], q[3]
}

func whole(x []float64) bool {
	return !slices.ContainsFunc(x, func(x float64) bool { return x != math.Trunc(x) })
}

// bars returns the density of x in about n bins from low to high. Whole numbers
// get bins of whole widths.
func bars(x []float64, n int, low, high float64) chart.Layer {
	width := (high - low) / float64(n) * (1 + 1e-9)
	if whole(x) {
		width, low = math.Ceil(width), math.Floor(low)-0.5
	}
	heights := make([]float64, min(n+1, int((high-low)/width))+1)
	for _, x := range x {
		if bin := (x - low) / width; bin >= 0 && bin < float64(len(heights)) {
			heights[int(bin)]++
		}
	}
	l := chart.Layer{Shape: chart.Boxes, Colour: chart.Faded(chart.Main, 0.55)}
	for i, count := range heights {
		l.Put(low+(float64(i)+0.04)*width, 0, low+(float64(i)+0.96)*width, count/width/float64(len(x)))
	}
	return l
}

// smooth returns a kernel density of x from low to high. It is reflected at the
// sample's ends, so that no mass leaks past a bound.
func smooth(x []float64, low, high float64) chart.Layer {
	var l chart.Layer
	if x = finites(x); len(x) < 2 {
		return l
	}
	slices.Sort(x)
	n, least, most := len(x), x[0], x[len(x)-1]
	spread := stat.StdDev(x, nil)
	if iqr := x[n*3/4] - x[n/4]; iqr > 0 {
		spread = min(spread, iqr/1.34)
	}
	width := 0.9 * spread * math.Pow(float64(n), -0.2)
	if low, high = max(low, least), min(high, most); !(width > 0 && low < high) {
		return l
	}
	width = max(width, (high-low)/150)
	for _, at := range grid(80, low, high) {
		sum := 0.0
		for _, centre := range [...]float64{at, 2*least - at, 2*most - at} {
			from, _ := slices.BinarySearch(x, centre-4*width)
			for _, x := range x[from:] {
				z := (x - centre) / width
				if z > 4 {
					break
				}
				sum += math.Exp(-z * z / 2)
			}
		}
		l.At(at, sum/(float64(n)*width*math.Sqrt(2*math.Pi)))
	}
	return l
}

// isoline returns the segments along which a square field equals level, by marching
// squares. place maps a fractional row and column to the panel.
func isoline(field [][]float64, level float64, place func(i, j float64) (x, y float64)) chart.Layer {
	l := chart.Layer{Shape: chart.Segments}
	for i := range len(field) - 1 {
		for j := range len(field) - 1 {
			corners := [...][2]int{{i, j}, {i + 1, j}, {i + 1, j + 1}, {i, j + 1}, {i, j}}
			var ends []float64
			for k, a := range corners[:4] {
				b := corners[k+1]
				if u, v := field[a[0]][a[1]], field[b[0]][b[1]]; u < level != (v < level) {
					t := (level - u) / (v - u)
					x, y := place(float64(a[0])+t*float64(b[0]-a[0]), float64(a[1])+t*float64(b[1]-a[1]))
					ends = append(ends, x, y)
				}
			}
			for e := range slices.Chunk(ends, 4) {
				l.Put(e[0], e[1], e[2], e[3])
			}
		}
	}
	return l
}

func rule(shape chart.Shape, at float64) chart.Layer {
	l := chart.Layer{Shape: shape, Colour: chart.Grey, Dashed: true}
	if shape == chart.Vertical {
		l.X = []float64{at}
	} else {
		l.Y = []float64{at}
	}
	return l
}

// diagonal is the line y = x over the range of x.
func diagonal(x []float64) chart.Layer {
	l := chart.Layer{Colour: chart.Grey, Dashed: true}
	if x = finites(x); len(x) > 0 {
		l.X = []float64{slices.Min(x), slices.Max(x)}
		l.Y = l.X
	}
	return l
}

func dots(x, y []float64) chart.Layer {
	return chart.Layer{Shape: chart.Points, X: x, Y: y, Colour: chart.Faded(chart.Main, 0.5), Role: "data"}
}
