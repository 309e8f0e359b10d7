package hamilton

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/posterior"
)

// In 3 dimensions two directions are multiplied out, and in 9 they are not.
func TestAMetricIsItsMatrix(t *testing.T) {
	for _, dim := range []int{3, 9} {
		u, v := make([]float64, dim), make([]float64, dim)
		u[0], u[1], v[2] = 0.6, 0.8, 1
		from := posterior.Metric{Scale: floats.Span(make([]float64, dim), 0.5, 3), Directions: [][]float64{u, v}, Variances: []float64{9, 0.25}}
		sigma := mat.NewDense(dim, dim, nil)
		sigma.Apply(func(i, j int, _ float64) float64 {
			inner := 8*u[i]*u[j] - 0.75*v[i]*v[j]
			if i == j {
				inner++
			}
			return from.Scale[i] * inner * from.Scale[j]
		}, sigma)

		m, n := newMetric(from), padded(dim)
		p, z, got, scratch := make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, n)
		m.drawMomentum(p, z, scratch, rand.New(rand.NewPCG(1, 0)))
		m.apply(got, p, scratch)
		var want mat.VecDense
		if want.MulVec(sigma, mat.NewVecDense(dim, p[:dim])); !floats.EqualApprox(got[:dim], want.RawVector().Data, 1e-12) {
			t.Errorf("in %d dimensions Σp is %v, want %v", dim, got, want.RawVector().Data)
		}
		reftest.Near(t, "pᵀΣp, which is that of the standard normal drawn", floats.Dot(p, got), floats.Dot(z, z), 1e-12)
	}
}

// oscillator is a system on a normal density of that precision, at x = 1 with a new momentum.
func oscillator(precision float64) (*system, *state) {
	s := newSystem(func(grad, x []float64) float64 {
		grad[0] = -precision * x[0]
		return grad[0] * x[0] / 2
	}, rand.New(rand.NewPCG(1, 0)), 1)
	s.current.x[0] = 1
	s.current.logp = s.density(s.current.force, s.current.x)
	s.setMetric(diagonalMetric([]float64{1}))
	return s, s.launch()
}

func TestLeapfrogFollowsTheOrbitAndComesBack(t *testing.T) {
	s, at := oscillator(1)
	p, energy := at.motion[0], at.energy
	for range 100 {
		s.leapfrog(at, at, 0.01)
	}
	reftest.Near(t, "the place at time 1", at.x[0], math.Cos(1)+p*math.Sin(1), 1e-4)
	reftest.Near(t, "the energy", at.energy, energy, 1e-4)
	for range 100 {
		s.leapfrog(at, at, -0.01)
	}
	reftest.Near(t, "the place on return", at.x[0], 1, 1e-13)
	reftest.Near(t, "the momentum on return", at.motion[0], p, 1e-13)
}

func TestAnUnstableStepDivergesUnlessItIsHalved(t *testing.T) {
	for _, halvings := range []int{0, 6} {
		s, from := oscillator(100) // which is stable at steps under 0.2
		s.halvings = halvings
		to := s.take()
		halved, _ := s.advance(to, from, 0.8)
		if _, ok := s.weigh(to, halved); ok != (halvings > 0) || halved != ok || s.trip.divergent == ok {
			t.Errorf("with %d halvings the energy rises by %g, and the trip is %+v", halvings, to.energy-from.energy, s.trip)
		}
	}
}

func TestTheFisherScaleOfANormalIsExactFromAnyDraws(t *testing.T) {
	x := []float64{0.1, 7, 0.4, 7, -2, 7} // the second coordinate has not moved
	g := slices.Clone(x)
	floats.Scale(-1./25, g)
	scale := []float64{1, 3}
	fisherScale(scale, momentsOf(x, 2).variance, momentsOf(g, 2).variance)
	if !floats.EqualApprox(scale, []float64{5, 3}, 1e-12) {
		t.Errorf("the scales are %v", scale)
	}
}

func TestDisagreementIsBetweenOverWithin(t *testing.T) {
	chain := func(x ...float64) *window { return &window{dim: 1, x: x, logp: x} }
	got := disagreement([]*window{chain(-1, 1, 0, 2), chain(4, 6, 1, 3)})
	reftest.Near(t, "the ratio", got, stat.Variance([]float64{0, 1, 5, 2}, nil), 1e-12)
	if got := disagreement([]*window{chain(1, 1, 1, 1)}); !math.IsInf(got, 1) {
		t.Errorf("a stuck chain has the ratio %g", got)
	}
}
