package formula

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/internal/base/expr"
)

func init() {
	functions["poly"] = function{parameters: "x degree? raw?", apply: (*coder).poly, spans: true}
}

const maxDegree = 25

// poly gives the polynomials that are orthonormal over the training rows, by
// their recurrence βⱼpⱼ = (x − αⱼ)pⱼ₋₁ − βⱼ₋₁pⱼ₋₂. It learns p₀, α₁, β₁, α₂, β₂, ….
func (e *coder) poly(n *expr.Node, args []*expr.Node) (value, error) {
	x, err := e.finite(args[0])
	if err != nil {
		return value{}, err
	}
	degree, err := whole(n, args[1], "the degree", 1, 1, maxDegree)
	if err != nil {
		return value{}, err
	}
	raw, ok := truth(args[2], false)
	if !ok {
		return value{}, fmt.Errorf("%s: raw is TRUE or FALSE", n)
	}
	// recur runs the recurrence, and learns its coefficients if told to.
	recur := func(c []float64, learn bool) [][]float64 {
		p := [][]float64{e.repeat(0), e.repeat(c[0])}
		for j := 1; j <= degree; j++ {
			before, last, next := p[j-1], p[j], make([]float64, len(x))
			if learn {
				c[2*j-1] = floats.Dot(floats.MulTo(next, x, last), last)
			}
			for i := range next {
				next[i] = (x[i]-c[2*j-1])*last[i] - c[2*j-2]*before[i]
			}
			if learn {
				c[2*j] = floats.Norm(next, 2)
			}
			floats.Scale(1/c[2*j], next)
			p = append(p, next)
		}
		return p[2:]
	}
	if raw {
		powers := [][]float64{x}
		for len(powers) < degree {
			powers = append(powers, floats.MulTo(make([]float64, len(x)), x, powers[len(powers)-1]))
		}
		return value{wide: powers}, nil
	}
	kept, err := e.recallNumbers(n.String(), 1+2*degree, func() ([]float64, error) {
		if count := countDistinct(x, degree+1); count <= degree {
			return nil, fmt.Errorf("%s needs more than %d distinct values, and %s has %d; lower the degree", n, degree, args[0], count)
		}
		c := make([]float64, 1+2*degree)
		c[0] = 1 / math.Sqrt(float64(len(x)))
		recur(c, true)
		return c, nil
	})
	if err != nil {
		return value{}, err
	}
	return value{wide: recur(kept, false)}, nil
}
