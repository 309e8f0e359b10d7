package warp

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// A fitter fits funnels with certain hubs.
type fitter struct {
	*pattern   // without the hubs
	hubs       []hub
	centre, sd []float64 // of the draws
	updates    int       // that a factorisation may take
}

// A survey is the normal approximations of a density at several values of its hubs.
type survey struct {
	*curvature               // factored
	means      linalg.Matrix // a row for each value of the hubs, which it holds too
	weights    []float64     // 0 where there is no approximation, and its numbers mean nothing
	exact      bool          // the density is normal given the hubs
}

// approximate factors the curvature at some points, and returns the Newton steps from
// them, a row for each. It returns nil if the density is not concave at most of them.
func (t fitter) approximate(c *curvature, at Sample) (s *survey, steps linalg.Matrix) {
	s = &survey{curvature: c, means: at.X, weights: slices.Repeat([]float64{1}, at.X.Rows)}
	if !s.factor(t.updates) {
		return nil, steps
	}
	for _, j := range t.order {
		for i, d := range s.diagonal.Row(j) {
			if !(d > 0) {
				s.weights[i] = 0
			}
		}
	}
	if simd.Sum(s.weights) < 0.6*float64(len(s.weights)) {
		return nil, steps
	}
	return s, t.newton(s.curvature, at.G)
}

func (t fitter) newton(c *curvature, g linalg.Matrix) linalg.Matrix {
	steps := g.Transposed()
	for _, h := range t.hubs {
		clear(steps.Row(h.at))
	}
	c.solve(steps)
	return steps.Transposed()
}

// glance returns a noisy survey at some draws, given their whole curvature and the rows x
// of all draws' coordinates. Where the density is not concave given the hubs, some may
// have been missed, and it adds them. It returns nil if that does not help.
func (t *fitter) glance(whole *curvature, draws Sample, x linalg.Matrix) (best *survey) {
	const mostMissed, ample = 4, 0.95
	concave, trial := 0.0, *t
	for most := min(len(t.hubs)+mostMissed, maxHubs, x.Rows-1); ; {
		if s, steps := trial.approximate(whole.within(trial.pattern), draws); s != nil {
			if share := simd.Sum(s.weights) / float64(len(s.weights)); share > concave+0.1 || share > ample {
				*t, best, concave = trial, s.moved(steps), share
			}
		}
		if concave > ample || len(trial.hubs) >= most {
			return best
		}
		j := whole.wayward(trial.pattern, t.sd)
		trial.hubs = append(slices.Clip(trial.hubs), newHub(j, x.Row(j)))
		trial.pattern = whole.without(trial.hubs)
	}
}

// apart is like glance, from the diagonal of the curvature alone, and so suits any density.
func (t fitter) apart(whole *curvature, draws Sample) *survey {
	c := &curvature{t.pattern, whole.diagonal.Clone(), make([][]entry, draws.X.Cols)}
	for _, j := range t.order {
		for i, d := range c.diagonal.Row(j) {
			// The mean curvature is the variance of the gradient, or 1/width².
			c.diagonal.Set(j, i, max(math.Abs(d), 0.1/(t.width[j]*t.width[j])))
		}
	}
	return (&survey{curvature: c, means: draws.X, weights: slices.Repeat([]float64{1}, draws.X.Rows)}).moved(t.newton(c, draws.G))
}

// moved adds the survey's points to some steps, and takes the sums as its means.
func (s *survey) moved(steps linalg.Matrix) *survey {
	simd.Axpy(steps.Data, 1, s.means.Data)
	s.means = steps
	return s
}

// spread returns points whose hubs are spread more widely than those of some draws, and
// whose other coordinates are at their means by a rough funnel.
func (t fitter) spread(rough *funnel, draws linalg.Matrix) linalg.Matrix {
	var points []float64
	add := func(place func(h hub) float64) {
		row := make([]float64, draws.Cols)
		for _, h := range t.hubs {
			row[h.at] = h.centre + place(h)
		}
		points = append(points, row...)
	}
	for i := range draws.Rows {
		add(func(h hub) float64 { return (1 + 0.4*float64(i%3)) * (draws.At(i, h.at) - h.centre) })
	}
	for _, far := range t.hubs {
		distances := []float64{-4 * t.sd[far.at], 4 * t.sd[far.at]}
		if unit := 1 / (2 * far.rate); unit > 0.8 { // a neck may lie far beyond what the draws have seen
			distances = append(distances, -9*unit, -6*unit, -4*unit, -3*unit, -2*unit, 2*unit, 4*unit, 7*unit)
		}
		for _, distance := range distances {
			add(func(h hub) float64 {
				if h == far {
					return distance
				}
				return 0
			})
		}
	}
	section := rough.newSection()
	for row := range slices.Chunk(points, draws.Cols) {
		section.apply(row)
	}
	return linalg.Wrap(len(points)/draws.Cols, draws.Cols, points)
}

// survey climbs by Newton's method from each point to the mode given its hubs, and returns
// the approximations there, or nil. Unlike those at draws, they are smooth in the hubs.
func (t fitter) survey(points linalg.Matrix, rng *rand.Rand) *survey {
	const mostSteps = 4
	n := points.Rows
	at, logp, gains := Sample{points, linalg.New(n, points.Cols)}, make([]float64, n), make([]float64, n)
	for i := range n {
		logp[i] = t.f(at.G.Row(i), points.Row(i))
	}
	near := 0.3 + 0.01*float64(len(t.order)) // to the mode, in nats
	for step := 1; ; step++ {
		s, steps := t.approximate(t.measure(at.X, at.G), at)
		if s == nil {
			return nil
		}
		arrived, quadratic := 0.0, 0.0
		for i, weight := range s.weights {
			if gains[i] = simd.Dot(steps.Row(i), at.G.Row(i)) / 2; weight == 0 || !finite.Is(gains[i]+logp[i]) {
				s.weights[i] = 0
				continue
			}
			before := logp[i]
			logp[i] = t.climb(points.Row(i), at.G.Row(i), steps.Row(i), before)
			// The step was exact if it gained what it promised, and left no gradient.
			left := 0.0
			for _, j := range t.order {
				left += at.G.At(i, j) * at.G.At(i, j) / s.diagonal.At(j, i)
			}
			if left < 1e-8*gains[i] && math.Abs(logp[i]-before-gains[i]) < 0.01*near {
				gains[i] = 0
				quadratic++
			}
			if gains[i] < near {
				arrived++
			}
		}
		if concave := simd.Sum(s.weights); arrived > 0.85*concave || step == mostSteps {
			if arrived < 0.5*float64(n) {
				return nil
			}
			for i, gain := range gains {
				if !(gain < 3*near) {
					s.weights[i] = 0
				}
			}
			if s.exact = quadratic > 0.7*float64(n); !s.exact {
				t.recentre(s, rng)
			}
			if simd.Sum(s.weights) == 0 {
				return nil
			}
			s.weigh(logp)
			return s
		}
	}
}

// climb moves x along a step, as far as the density rises, and returns the log density.
func (t fitter) climb(x, g, step []float64, logp float64) float64 {
	from := slices.Clone(x)
	for _, share := range []float64{1, 0.4, 0.1} {
		simd.AddScaled(x, from, share, step)
		if there := t.f(g, x); there >= logp-1e-6 {
			return there
		}
	}
	copy(x, from)
	return t.f(g, x)
}

// recentre moves a survey from the modes to near the means: to where the gradients at
// one standard deviation on either side cancel. The sides are the same at every point.
func (t fitter) recentre(s *survey, rng *rand.Rand) {
	n, dim := s.means.Rows, s.means.Cols
	sides := linalg.New(dim, n)
	for _, j := range t.order {
		simd.Sqrt(sides.Row(j), s.diagonal.Row(j))
		simd.Inv(sides.Row(j), sides.Row(j))
		simd.Affine(sides.Row(j), sign(rng), sides.Row(j), 0)
	}
	s.inherit(sides)
	sides = sides.Transposed()
	slopes, x, g := linalg.New(n, dim), make([]float64, dim), make([]float64, dim)
	for i := range n {
		for _, by := range []float64{-1, 1} {
			simd.AddScaled(x, s.means.Row(i), by, sides.Row(i))
			if !finite.Is(t.f(g, x)) {
				s.weights[i] = 0
			}
			simd.Axpy(slopes.Row(i), 0.5, g)
		}
	}
	simd.Axpy(s.means.Data, 1, t.newton(s.curvature, slopes).Data)
}

// weigh lowers the weights of the points around which Laplace's approximation finds little
// mass, given the log densities at the modes.
func (s *survey) weigh(logp []float64) {
	mass, logs := slices.Clone(logp), make([]float64, len(logp))
	for _, j := range s.order {
		simd.Log(logs, s.diagonal.Row(j))
		simd.Axpy(mass, -0.5, logs)
	}
	logs = logs[:0]
	for i, weight := range s.weights {
		if weight > 0 {
			logs = append(logs, mass[i])
		}
	}
	slices.Sort(logs)
	for i, weight := range s.weights {
		if weight > 0 {
			s.weights[i] = math.Exp(0.7 * min(mass[i]-logs[len(logs)*3/4], 0))
		}
	}
}
