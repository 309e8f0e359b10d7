package formula

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/internal/base/expr"
	"github.com/occam-bayes/occam/internal/num/finite"
)

const (
	defaultBasis = 20
	maxBasis     = 100
)

func init() { specials["s"] = special{parameters: "x k? by?", curves: (*coder).smooth, spans: true} }

// smooth codes s(x, k, by): for each curve a straight column and a [Smooth].
func (e *coder) smooth(n *expr.Node, args []*expr.Node) (lines []column, curves []Smooth, err error) {
	x, err := e.finite(args[0])
	if err != nil {
		return nil, nil, err
	}
	k, err := whole(n, args[1], "k, the size of the basis (a spline takes one column),", defaultBasis, 4, maxBasis)
	if err != nil {
		return nil, nil, err
	}
	parts := []column{{name: "s(" + args[0].String() + ")"}}
	if args[2] != nil {
		by, err := e.term(args[2])
		if err != nil {
			return nil, nil, err
		}
		if by.levels == nil {
			return nil, nil, fmt.Errorf("%s: by takes labels; write by = factor(%s)", n, args[2])
		}
		name := parts[0].name
		parts = by.expand(false)
		for i := range parts {
			parts[i].name = name + ":" + parts[i].name
		}
	}
	if err := checkCells(len(x), k*len(parts)); err != nil {
		return nil, nil, err
	}
	for _, part := range parts {
		in := part.compute(make([]float64, len(x)), 0)
		kept, err := e.recallNumbers(n.String()+" "+part.name, splineSize(k), func() ([]float64, error) {
			counts, err := e.counts()
			if err != nil {
				return nil, err
			}
			var own, weights []float64
			for i := range x {
				if in[i] != 0 && counts[i] > 0 {
					own, weights = append(own, x[i]), append(weights, counts[i])
				}
			}
			if count := countDistinct(own, 4); count < 4 {
				return nil, fmt.Errorf("%s needs at least 4 distinct values, and has %d; use a straight line or factor()", part.name, count)
			}
			return learnSpline(own, weights, k), nil
		})
		if err != nil {
			return nil, nil, err
		}
		line, z := spline{k, kept}.code(x, in)
		lines = append(lines, column{part.name, []piece{{values: line}}})
		curves = append(curves, Smooth{part.name, z})
	}
	return lines, curves, nil
}

// counts returns the observations that each row stands for, so that a spline is
// the same whether they are counted or written out.
func (e *coder) counts() ([]float64, error) {
	counts := e.repeat(1)
	for _, name := range []string{"weights", "trials"} {
		if n := e.coding.formula.additions[name]; n != nil {
			factor, err := e.finite(n)
			if err != nil {
				return nil, err
			}
			floats.Mul(counts, factor)
		}
	}
	return counts, nil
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

// code returns the straight and the penalised columns, 0 where in is.
func (s spline) code(x, in []float64) (line []float64, z *mat.Dense) {
	if len(x) == 0 {
		return x, nil
	}
	width := s.k - 2
	line, z = make([]float64, len(x)), mat.NewDense(len(x), width, nil)
	for i := range x {
		if in[i] == 0 {
			continue
		}
		line[i] = x[i] - s.numbers[2]
		first, b := s.basis(x[i])
		for j, weight := range b {
			floats.AddScaled(z.RawRowView(i), weight, s.numbers[3+(first+j)*width:][:width])
		}
	}
	return line, z
}

func learnSpline(x, counts []float64, k int) []float64 {
	floats.Scale(float64(len(x))/floats.Sum(counts), counts) // gonum takes 1 from their sum
	s := spline{k, make([]float64, splineSize(k))}
	low, high, centre := floats.Min(x), floats.Max(x), stat.Mean(x, counts)
	copy(s.numbers, []float64{low, high, centre})
	// Column j is the coefficients whose one second difference, the j-th, is 1.
	weights := mat.NewDense(k, k-2, s.numbers[3:])
	weights.Apply(func(i, j int, _ float64) float64 { return float64(max(0, i-j-1)) }, weights)

	// Take away each column's least-squares line, which B-splines reproduce from
	// its values at the knots.
	all := slices.Repeat([]float64{1}, len(x))
	line, z := s.code(x, all)
	for j := range k - 2 {
		level, slope := stat.LinearRegression(line, mat.Col(nil, j, z), counts, false)
		for i := range k {
			knot := low + float64(i-1)*(high-low)/float64(k-3)
			weights.Set(i, j, weights.At(i, j)-level-slope*(knot-centre))
		}
	}

	// A rotation leaves independent weights independent, so choose the one that
	// makes the columns orthogonal, the smoothest first.
	_, z = s.code(x, all)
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
