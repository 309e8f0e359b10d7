package sampling

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/internal/num/linalg"
)

// normal has its peak at (1, −2), and the precision [[2, 1], [1, 3]].
var normal = density.Func{Args: density.Vector("x", 2), Gradient: func(dst, x []float64) float64 {
	a, b := x[0]-1, x[1]+2
	dst[0], dst[1] = -2*a-b, -a-3*b
	return (a*dst[0] + b*dst[1]) / 2
}}

func TestResamplingGivesEachItsShareInOrder(t *testing.T) {
	for seed := range uint64(20) {
		if got := Resample([]float64{0, 2, 0, 6, 2, 0}, 5, Stream(seed, 0)); !slices.Equal(got, []int{1, 3, 3, 3, 4}) {
			t.Errorf("seed %d picks %v", seed, got)
		}
	}
}

func TestClimbingFindsThePeakAndItsVolume(t *testing.T) {
	eval, stop := NewEvaluator(t.Context(), normal, normal)
	defer stop()
	peak := reftest.Must(eval.Climb([]float64{30, 30}))
	if !floats.EqualApprox(peak.X, []float64{1, -2}, 1e-6) {
		t.Errorf("the peak is at %v", peak.X)
	}
	reftest.Near(t, "the log integral", peak.LogIntegral(), math.Log(2*math.Pi/math.Sqrt(5)), 1e-6)
	x := make([]float64, 2)
	peak.Colour(x, []float64{3, 4})
	reftest.Near(t, "the log density 5 sd away", eval.LogDensity(x), -12.5, 1e-5)
}

func TestNaNStopsAnEvaluatorUnlessItOnlyTries(t *testing.T) {
	root := density.Func{Args: density.Vector("x", 1), Value: func(x []float64) float64 { return math.Sqrt(x[0]) }}
	eval, stop := NewEvaluator(t.Context(), root, root)
	defer stop()
	if v := eval.Try(nil, []float64{-1}); !math.IsInf(v, -1) || eval.Err() != nil {
		t.Errorf("a try gives %g and the error %v", v, eval.Err())
	}
	eval.LogDensity([]float64{-1})
	reftest.Refused(t, eval.Err(), "NaN")
	if v := eval.LogDensity([]float64{4}); !math.IsInf(v, -1) {
		t.Errorf("after a failure it gives %g", v)
	}
}

func TestAShapeHasThePointsCovariance(t *testing.T) {
	points := linalg.New(4, 2) // of mean (10, 0) and covariance [[2, 1], [1, 1]]
	for i, row := range [][]float64{{12, 1}, {10, 1}, {10, -1}, {8, -1}} {
		copy(points.Row(i), row)
	}
	s := FitShape(points, 1e15, DiagonalShape([]float64{1, 1}, 1))
	reftest.Near(t, "the log volume", s.LogVolume(), 0, 1e-12)
	z, back := make([]float64, 2), make([]float64, 2)
	s.Standardise(z, []float64{13, 1})
	reftest.Near(t, "the squared distance", floats.Dot(z, z), 9-2*3+2, 1e-12)
	if s.Stretch(back, z); !floats.EqualApprox(back, []float64{3, 1}, 1e-12) {
		t.Errorf("stretched back, the offset is %v", back)
	}
}

// keepStarts keeps each chain's start as its one draw.
func keepStarts(j *Job) error {
	return j.Each(func(c *Chain) error {
		x := make([]float64, j.Dim)
		logp, err := c.Start(x, nil)
		c.Keep(x, logp)
		return errors.Join(err, c.Tick())
	})
}

func TestStartsAreALatinHypercubeOnAnyThreads(t *testing.T) {
	d := reftest.Must(Run(t.Context(), "starts", normal, Plan{Chains: 4, Draws: 1, Threads: 1}, keepStarts))
	for k := range 2 {
		for i, x := range slices.Sorted(slices.Values(d.Column(k))) {
			if math.Floor(x) != float64(i-2) {
				t.Errorf("coordinate %d starts at %v", k, d.Column(k))
			}
		}
	}
	if again := reftest.Must(Run(t.Context(), "starts", normal, Plan{Chains: 4, Draws: 1, Threads: 3}, keepStarts)); !slices.Equal(again.Values, d.Values) {
		t.Errorf("three threads give %v, and one %v", again.Values, d.Values)
	}
}

func TestARunEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Run(ctx, "starts", normal, Plan{Draws: 1}, keepStarts); !errors.Is(err, context.Canceled) {
		t.Errorf("the error is %v", err)
	}
}
