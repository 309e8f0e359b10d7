package sampling

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/optimize"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/num/special"
)

// A Peak is a local maximum of a log density, with its curvature.
type Peak struct {
	X          []float64
	LogDensity float64
	Factor     linalg.Matrix // U, where UᵀU is minus the Hessian
}

// maxCurved is the most dimensions in which a Hessian is taken.
const maxCurved = 3000

// ErrNoPeak means that a search ended where the density does not curve down.
var ErrNoPeak = errors.New("the density has no strict maximum, as many hierarchical models do not")

// Climb returns the peak that a search from start reaches.
func (e *Evaluator) Climb(start []float64) (*Peak, error) {
	if dim := e.whole.Dim(); len(start) != dim {
		return nil, fmt.Errorf("the starting point has %d coordinates, and the target has %d", len(start), dim)
	} else if dim > maxCurved {
		return nil, fmt.Errorf("the curvature is taken in at most %d dimensions, and there are %d", maxCurved, dim)
	}
	x := slices.Clone(start)
	_, err := optimize.LBFGS{}.Minimize(e.ctx, e.Objective(), x)
	var basin optimize.Basin
	if err == nil {
		basin, err = optimize.Polish(e.ctx, e.Objective(), x)
	}
	if err := cmp.Or(e.Err(), err); err != nil && !errors.Is(err, optimize.ErrStart) {
		return nil, err
	}
	if !basin.Strict || basin.Gap > 1e-3 {
		return nil, ErrNoPeak
	}
	return &Peak{x, -basin.Value, basin.Factor}, nil
}

// LogIntegral is Laplace's approximation to the log of the density's integral.
func (p *Peak) LogIntegral() float64 {
	return p.LogDensity + float64(len(p.X))*special.LogSqrt2Pi - linalg.LogDet(p.Factor)/2
}

// Colour stores in x the point that lies z standard deviations from the peak.
func (p *Peak) Colour(x, z []float64) {
	copy(x, z)
	linalg.SolveUVec(p.Factor, x)
	simd.Axpy(x, 1, p.X)
}
