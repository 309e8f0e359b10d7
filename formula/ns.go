package formula

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/internal/base/expr"
	"github.com/occam-bayes/occam/posterior"
)

func init() {
	functions["ns"] = function{parameters: "x df? knots? intercept? Boundary.knots?", apply: (*coder).natural, spans: true}
}

// natural gives the columns of R's splines::ns: cubic splines that run straight on
// beyond the boundary knots.
func (e *coder) natural(n *expr.Node, args []*expr.Node) (value, error) {
	x, err := e.finite(args[0])
	if err != nil {
		return value{}, err
	}
	knots, intercept, err := e.knots(n, x, 1, args[1], args[2], args[3], args[4])
	if err != nil {
		return value{}, err
	}
	return value{wide: naturalBasis(x, knots, intercept)}, nil
}

// knots reads the arguments that R's splines share, for one that has least columns
// without inner knots or an intercept. It learns all the knots, ascending.
func (e *coder) knots(n *expr.Node, x []float64, least int, size, given, constant, boundary *expr.Node) (knots []float64, intercept bool, err error) {
	intercept, ok := truth(constant, false)
	if !ok {
		return nil, false, fmt.Errorf("%s: intercept is TRUE or FALSE", n)
	}
	least += int(expr.Truth(intercept))
	df, err := whole(n, size, "df", least, least, maxBasis)
	if err != nil {
		return nil, false, err
	}
	var inner, ends []float64
	if given != nil { // as in R, they overrule df
		if inner, ok = constantList(given); !ok || len(inner) >= maxBasis {
			return nil, false, fmt.Errorf("%s: knots takes fewer than %d numbers, as in c(2, 5)", n, maxBasis)
		}
		df = least + len(inner)
	}
	if boundary != nil {
		if ends, _ = constantList(boundary); len(ends) != 2 {
			return nil, false, fmt.Errorf("%s: Boundary.knots takes two numbers, as in c(0, 10)", n)
		}
	}
	knots, err = e.recallNumbers(n.String(), df-least+2, func() ([]float64, error) {
		if ends == nil {
			ends = x
		}
		low, high := floats.Min(ends), floats.Max(ends)
		if inner == nil {
			inner = quantileKnots(x, df-least, low, high)
		}
		knots := slices.Concat([]float64{low}, slices.Sorted(slices.Values(inner)), []float64{high})
		if len(inner) < df-least || !(knots[1] > low && knots[len(knots)-2] < high) {
			return nil, fmt.Errorf("%s needs distinct boundary knots with its other knots between them, and has %g; lower df, or give knots among the column's values", n, knots)
		}
		return knots, nil
	})
	return knots, intercept, err
}

// quantileKnots returns knots at even quantiles of the x within two bounds. As in R,
// one that ties put on a bound moves in by an eighth of the way to the nearest other.
func quantileKnots(x []float64, count int, low, high float64) []float64 {
	x = slices.DeleteFunc(slices.Clone(x), func(x float64) bool { return x < low || x > high })
	if count == 0 || len(x) == 0 {
		return nil
	}
	knots := posterior.Quantiles(x, floats.Span(make([]float64, count+2), 0, 1)[1:count+1]...)
	for _, bound := range []float64{low, high} {
		if tied := slices.Index(knots, bound); tied >= 0 {
			others := slices.DeleteFunc(slices.Clone(knots), func(k float64) bool { return k == bound })
			for i := tied; len(others) > 0 && i < count && knots[i] == bound; i++ {
				knots[i] += (others[floats.NearestIdx(others, bound)] - bound) / 8
			}
		}
	}
	return knots
}

// naturalBasis combines the B-splines so that none bends at a boundary. The columns
// are R's because the same two Householder reflections find the combinations.
func naturalBasis(x, knots []float64, intercept bool) [][]float64 {
	low, high := knots[0], knots[len(knots)-1]
	padded, first := slices.Concat([]float64{low, low, low}, knots, []float64{high, high, high}), 1-int(expr.Truth(intercept))
	var mirrors [][]float64
	reflect := func(b []float64) []float64 {
		b = b[first:]
		for _, v := range mirrors {
			floats.AddScaled(b, -floats.Dot(v, b)/v[0], v)
			b = b[1:]
		}
		return b
	}
	for _, end := range []float64{low, high} {
		v := reflect(bSplines(padded, 3, end, 2))
		size := floats.Norm(v, 2)
		if v[0] < 0 {
			size = -size
		}
		floats.Scale(1/size, v)
		v[0]++
		mirrors = append(mirrors, v)
	}
	columns := make([][]float64, len(knots)-first)
	for j := range columns {
		columns[j] = make([]float64, len(x))
	}
	for i, at := range x {
		inside := math.Min(math.Max(at, low), high)
		b := bSplines(padded, 3, inside, 0)
		if at != inside {
			floats.AddScaled(b, at-inside, bSplines(padded, 3, inside, 1))
		}
		for j, v := range reflect(b) {
			columns[j][i] = v
		}
	}
	return columns
}

// bSplines returns a derivative of each B-spline of some degree at an x within
// the knots, by the recurrence of Cox and de Boor.
func bSplines(knots []float64, degree int, x float64, derivative int) []float64 {
	b, last := make([]float64, len(knots)-1), knots[len(knots)-1]
	b[max(slices.IndexFunc(knots, func(k float64) bool { return k > x || k == last }), 1)-1] = 1
	for d := 1; d <= degree; d++ {
		for j := range b { // each of degree d − 1 gives to two of degree d
			var rise, fall float64
			if width := knots[j+d] - knots[j]; width > 0 && d > degree-derivative {
				rise, fall = float64(d)/width, -float64(d)/width
			} else if width > 0 {
				rise, fall = (x-knots[j])/width, (knots[j+d]-x)/width
			}
			if j > 0 {
				b[j-1] += fall * b[j]
			}
			b[j] *= rise
		}
		b = b[:len(b)-1]
	}
	return b
}
