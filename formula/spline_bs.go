package formula

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/internal/base/expr"
)

func init() {
	functions["bs"] = function{parameters: "x df? knots? degree? intercept? Boundary.knots?", apply: (*coder).bSpline, spans: true}
}

// bSpline gives the columns of R's splines::bs. Beyond the boundary knots the outer polynomials run on.
func (e *coder) bSpline(n *expr.Node, args []*expr.Node) (value, error) {
	x, err := e.finite(args[0])
	if err != nil {
		return value{}, err
	}
	degree, err := whole(n, args[3], "the degree", 3, 1, 10)
	if err != nil {
		return value{}, err
	}
	knots, intercept, err := e.knots(n, x, degree, args[1], args[2], args[4], args[5])
	if err != nil {
		return value{}, err
	}
	low, high, first := knots[0], knots[len(knots)-1], 1-int(expr.Truth(intercept))
	padded := slices.Concat(slices.Repeat([]float64{low}, degree), knots, slices.Repeat([]float64{high}, degree))
	columns := make([][]float64, len(knots)+degree-1-first)
	for j := range columns {
		columns[j] = make([]float64, len(x))
	}
	for i, at := range x {
		inside := min(max(at, low), high)
		b, term := bSplines(padded, degree, inside, 0), 1.0
		for d := 1; d <= degree && at != inside; d++ {
			term *= (at - inside) / float64(d)
			floats.AddScaled(b, term, bSplines(padded, degree, inside, d))
		}
		for j, v := range b[first:] {
			columns[j][i] = v
		}
	}
	return value{wide: columns}, nil
}
