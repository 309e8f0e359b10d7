package mirror

import (
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/internal/infer/sampling"
	"github.com/occam-bayes/occam/posterior"
)

// A formula is a log density, whose gradient is by differences.
type formula struct {
	dim int
	at  func(x []float64) float64
}

func (f formula) Dim() int                                { return f.dim }
func (f formula) NewEvaluator() density.Evaluator         { return f }
func (f formula) LogDensity(x []float64) (float64, error) { return f.at(x), nil }

func (f formula) Gradient(dst, x []float64) (float64, error) {
	fd.Gradient(dst, f.at, x, &fd.Settings{Formula: fd.Central})
	return f.at(x), nil
}

const shape = 15

// skewed has a precision exp(x₀) that is gamma(shape, 1), and two correlated normals of that precision.
var skewed = formula{3, func(x []float64) float64 {
	return (shape+1)*x[0] - math.Exp(x[0])*(1+(x[1]*x[1]+(x[2]-2*x[1]-5)*(x[2]-2*x[1]-5))/2)
}}

func sample(t *testing.T, f formula, p sampling.Plan) (*posterior.Draws, error) {
	return sampling.Run(t.Context(), "mirror", f, p, Sample)
}

func TestDrawsHaveTheTargetsQuantiles(t *testing.T) {
	d := reftest.Must(sample(t, skewed, sampling.Plan{Draws: 20_000}))
	student := distuv.StudentsT{Nu: 2 * shape, Sigma: 1 / math.Sqrt(shape)}
	for k, cdf := range []func(float64) float64{
		func(x float64) float64 { return distuv.Gamma{Alpha: shape, Beta: 1}.CDF(math.Exp(x)) },
		student.CDF,
		func(x float64) float64 { return student.CDF((x - 5) / math.Sqrt(5)) },
	} {
		for _, p := range []float64{0.002, 0.05, 0.3, 0.5, 0.8, 0.95, 0.998} {
			below := make([]float64, d.Len())
			for i, x := range d.Column(k) {
				if cdf(x) < p {
					below[i] = 1
				}
			}
			reftest.Near(t, "the share below a quantile", stat.Mean(below, nil), p, 4*math.Sqrt(p*(1-p)/posterior.ESS(below, d.Chains)))
		}
		if ess := posterior.ESS(d.Column(k), d.Chains); ess < 1.3*float64(d.Len()) {
			t.Errorf("%d draws of coordinate %d are worth %.0f", d.Len(), k, ess)
		}
	}
}

func TestTheJacobianIsTheMaps(t *testing.T) {
	eval, stop := sampling.NewEvaluator(t.Context(), skewed, skewed)
	defer stop()
	m := newTransport(reftest.Must(eval.Climb(make([]float64, 3))))
	m.bend(eval)
	m.adjust(m.try(eval, sampling.Stream(1, 0), 100))
	var gaps []float64
	for _, z := range [][]float64{{0, 0, 0}, {3, -2, 1}, {-9, 4, 7}} {
		slopes := mat.NewDense(3, 3, nil)
		fd.Jacobian(slopes, func(x, z []float64) { m.apply(x, z) }, z, &fd.JacobianSettings{Formula: fd.Central})
		gaps = append(gaps, math.Log(mat.Det(slopes))-m.apply(make([]float64, 3), z))
	}
	reftest.Near(t, "the constant", slices.Max(gaps), slices.Min(gaps), 1e-6)
}

func TestTargetsFarFromNormalAreRefused(t *testing.T) {
	normal := func(x, sd float64) float64 { return math.Exp(-x*x/(2*sd*sd)) / sd }
	for name, at := range map[string]func([]float64) float64{
		"two modes": func(x []float64) float64 { return math.Log(normal(x[0]-1, 0.1)+normal(x[0]+1, 0.1)) - x[1]*x[1] },
		"a plateau": func(x []float64) float64 { return math.Log(normal(x[0], 1)+0.1*normal(x[0], 15)) - x[1]*x[1] },
		"a funnel":  func(x []float64) float64 { return -x[0]*x[0]/18 - x[0]/2 - x[1]*x[1]*math.Exp(-x[0])/2 },
		"Cauchy":    func(x []float64) float64 { return -math.Log1p(x[0]*x[0]) - x[1]*x[1] },
	} {
		for seed := range uint64(5) {
			if _, err := sample(t, formula{2, at}, sampling.Plan{Seed: seed}); !errors.Is(err, ErrUnsuited) {
				t.Errorf("%s, seed %d: got %v", name, seed, err)
			}
		}
	}
}

// Whether a run is kept depends on what it proposed, so those kept may be the ones that missed a tail.
func TestTheRunsThatAreKeptDoNotUnderstateATail(t *testing.T) {
	const weight, width, far, runs = 0.02, 3.0, 4.0, 60
	normal := func(x, sd float64) float64 { return math.Exp(-x*x/(2*sd*sd)) / sd }
	for name, along := range map[string][]float64{
		"along an axis": {1, 0, 0, 0, 0, 0}, "between two axes": {1, 1, 0, 0, 0, 0}, "far from every axis": {1, -1, 1, 1, -1, 1},
	} {
		position := func(x []float64) float64 { return floats.Dot(along, x) / floats.Norm(along, 2) }
		shelf := formula{6, func(x []float64) float64 {
			u := position(x)
			return math.Log((1-weight)*normal(u, 1)+weight*normal(u-width, width)) + (u*u-floats.Dot(x, x))/2
		}}
		want := (1-weight)*distuv.UnitNormal.Survival(far) + weight*distuv.UnitNormal.Survival(far/width-1)
		var shares []float64
		for seed := range uint64(runs) {
			d, err := sample(t, shelf, sampling.Plan{Seed: seed})
			if errors.Is(err, ErrUnsuited) {
				continue
			}
			share := 0.0
			for i := range reftest.Must(d, err).Len() {
				if position(d.Point(i)) > far {
					share += 1 / float64(d.Len())
				}
			}
			shares = append(shares, share)
		}
		// Refusing nearly always is right too.
		if len(shares) > runs/20 {
			reftest.Near(t, name, stat.Mean(shares, nil), want, 3*stat.StdDev(shares, nil)/math.Sqrt(float64(len(shares))))
		}
	}
}
