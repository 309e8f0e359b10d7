package mirror

import (
	"cmp"
	"math"
	"slices"

	"github.com/occam-bayes/occam/internal/infer/sampling"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// A ray is a direction from the map's centre.
type ray struct {
	unit []float64
	tail float64 // roughly the share of the mass that is over 3.5 standard deviations out along it
}

// A prober measures the target along rays.
type prober struct {
	*transport
	eval *sampling.Evaluator
	z, x []float64
	top  float64 // the log density at the centre
}

// heaviestTail returns the greatest tail that it finds, along the axes and uphill from the heaviest
// of them. A shelf, as where a parameter ceases to matter, is too seldom proposed to show in the weights.
func (t *transport) heaviestTail(eval *sampling.Evaluator) (most float64) {
	const starts, turns = 3, 2
	dim := len(t.shift)
	p := prober{transport: t, eval: eval, z: make([]float64, dim), x: make([]float64, dim)}
	p.top = p.logDensity()
	rays := make([]ray, 2*dim)
	for i := range rays {
		unit := make([]float64, dim)
		unit[i/2] = float64(1 - i%2*2)
		rays[i] = p.along(unit)
	}
	slices.SortStableFunc(rays, func(a, b ray) int { return cmp.Compare(b.tail, a.tail) })
	for _, r := range rays[:min(starts, len(rays))] {
		most = max(most, r.tail)
		for range turns {
			r = p.turn(r)
			most = max(most, r.tail)
		}
	}
	return most
}

func (p prober) logDensity() float64 { return p.apply(p.x, p.z) + p.eval.Try(nil, p.x) - p.top }

func (p prober) along(unit []float64) ray {
	r := ray{unit: unit}
	for _, stretch := range []struct{ at, length float64 }{{4, 1}, {5, 1.5}, {7, 4}, {14, 10}, {28, 20}} {
		simd.Affine(p.z, stretch.at, unit, 0)
		r.tail += math.Exp(p.logDensity()) * stretch.length / math.Sqrt(2*math.Pi)
	}
	return r
}

// turn returns the direction in which the target gains fastest on a standard normal, far out on a ray.
func (p prober) turn(r ray) ray {
	const far, step = 4, 1e-3
	simd.Affine(p.z, far, r.unit, 0)
	here, slope := p.logDensity(), make([]float64, len(p.z))
	for k, v := range p.z {
		p.z[k] += step
		slope[k] = (p.logDensity()-here)/step + v + step/2
		p.z[k] = v
	}
	length := math.Sqrt(simd.Dot(slope, slope))
	if !(length > 0 && length < math.Inf(1)) {
		return r
	}
	simd.Affine(slope, 1/length, slope, 0)
	return p.along(slope)
}
