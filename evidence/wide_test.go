package evidence_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/evidence"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/posterior"
)

// standard is exp(−|x|²/2) in so many dimensions, and claims to be dear.
type standard int

func (s standard) Dim() int                              { return int(s) }
func (standard) Cost() float64                           { return 1e6 }
func (s standard) NewEvaluator() density.Evaluator       { return s }
func (standard) LogDensity(x []float64) (float64, error) { return -simd.Dot(x, x) / 2, nil }

func (s standard) Gradient(dst, x []float64) (float64, error) {
	simd.Affine(dst, -1, x, 0)
	return s.LogDensity(x)
}

// Among thousands of coordinates, some have a small variance in a few draws, as if by a wall.
func TestBridgeIsPreciseInManyDimensions(t *testing.T) {
	const dim, draws = 6000, 800
	rng, d := rand.New(rand.NewPCG(1, 2)), &posterior.Draws{Chains: 1, PerChain: draws, Dim: dim, Points: make([]float64, dim*draws)}
	for i := range d.Points {
		d.Points[i] = rng.NormFloat64()
	}
	for i := range draws {
		d.LogDensity = append(d.LogDensity, reftest.Must(standard(dim).LogDensity(d.Point(i))))
	}
	e := reftest.Must(evidence.Bridge(t.Context(), standard(dim), d, evidence.Settings{}))
	if gap := e.Log - dim*math.Log(2*math.Pi)/2; !(math.Abs(gap) < 1e-3 && e.Error < 1e-3) {
		t.Errorf("the log integral is off by %g, with an error of %g", gap, e.Error)
	}
}
