package formula

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/internal/num/finite"
)

func pSpline(k int) basis {
	return basis{[]string{""}, []string{""}, splineSize(k), 4,
		func(x [][]float64, counts []float64) []float64 { return learnSpline(x[0], counts, k) },
		func(learnt []float64, x [][]float64) ([][]float64, []*mat.Dense) {
			line, z := spline{k, learnt}.code(x[0])
			return [][]float64{line}, []*mat.Dense{z}
		}}
}

// A spline is a cubic P-spline (Eilers and Marx 1996): k B-splines on even knots
// whose second differences are penalised, written as a mixed model. Beyond the
// training range it runs straight on.
//
// Its numbers are the least, greatest and mean x; then k rows of k − 2 weights,
// which turn the B-splines into the penalised columns.
type spline struct {
	k       int
	numbers []float64
}

func splineSize(k int) int { return 3 + k*(k-2) }

// basis returns the four B-splines that are not 0 at x, and the first one's index.
func (s spline) basis(x float64) (first int, b [4]float64) {
	low, high, spans := s.numbers[0], s.numbers[1], float64(s.k-3)
	u := (x - low) / (high - low) * spans
	inside := min(max(u, 0), spans)
	if math.IsNaN(inside) {
		inside = 0
	}
	first = min(int(inside), s.k-4)
	t := inside - float64(first)
	r, beyond := 1-t, u-inside
	return first, [4]float64{
		r*r*r/6 - beyond*r*r/2,
		(3*t*t*t-6*t*t+4)/6 + beyond*(3*t*t-4*t)/2,
		(3*r*r*r-6*r*r+4)/6 - beyond*(3*r*r-4*r)/2,
		t*t*t/6 + beyond*t*t/2,
	}
}

// code returns the straight and the penalised columns.
func (s spline) code(x []float64) (line []float64, z *mat.Dense) {
	width := s.k - 2
	line, z = make([]float64, len(x)), mat.NewDense(len(x), width, nil)
	for i := range x {
		line[i] = x[i] - s.numbers[2]
		first, b := s.basis(x[i])
		for j, weight := range b {
			floats.AddScaled(z.RawRowView(i), weight, s.numbers[3+(first+j)*width:][:width])
		}
	}
	return line, z
}

func learnSpline(x, counts []float64, k int) []float64 {
	s := spline{k, make([]float64, splineSize(k))}
	low, high, centre := floats.Min(x), floats.Max(x), stat.Mean(x, counts)
	copy(s.numbers, []float64{low, high, centre})
	// Column j is the coefficients whose one second difference, the j-th, is 1.
	weights := mat.NewDense(k, k-2, s.numbers[3:])
	weights.Apply(func(i, j int, _ float64) float64 { return float64(max(0, i-j-1)) }, weights)

	// Take away each column's least-squares line, which B-splines reproduce from
	// its values at the knots.
	line, z := s.code(x)
	for j := range k - 2 {
		level, slope := stat.LinearRegression(line, mat.Col(nil, j, z), counts, false)
		for i := range k {
			knot := low + float64(i-1)*(high-low)/float64(k-3)
			weights.Set(i, j, weights.At(i, j)-level-slope*(knot-centre))
		}
	}

	// A rotation leaves independent weights independent, so choose the one that
	// makes the columns orthogonal, the smoothest first.
	_, z = s.code(x)
	for i, count := range counts {
		floats.Scale(math.Sqrt(count), z.RawRowView(i))
	}
	var gram mat.SymDense
	gram.SymOuterK(1/floats.Sum(counts), z.T())
	var svd mat.SVD
	if size := mat.Trace(&gram); !finite.Not(size) && svd.Factorize(&gram, mat.SVDThin) {
		var rotation, rotated mat.Dense
		svd.UTo(&rotation)
		rotated.Mul(weights, &rotation)
		weights.Scale(1/math.Sqrt(size), &rotated)
	}
	return s.numbers
}
