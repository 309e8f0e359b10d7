package optimize

import (
	"math"

	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// A line is a point, and a direction in which to look for a lower one.
type line struct {
	f                  Func
	x, grad, direction []float64
	value              float64

	trial, trialGrad, bestGrad []float64
}

func newLine(f Func, x []float64) *line {
	vector := func() []float64 { return make([]float64, len(x)) }
	l := &line{f: f, x: x, grad: vector(), direction: vector(), trial: vector(), trialGrad: vector(), bestGrad: vector()}
	l.value = f(l.grad, x)
	return l
}

// A probe is the function at some multiple of the direction.
type probe struct{ at, value, slope float64 }

// search moves to a point that meets the strong Wolfe conditions, or else to
// the lowest found. It stores the step and the change of the gradient, or
// returns false if no point is lower.
func (l *line) search(step, change []float64) bool {
	const (
		decrease, curvature = 1e-4, 0.9
		tries               = 50
	)
	start := probe{0, l.value, simd.Dot(l.grad, l.direction)}
	if !(start.slope < 0) {
		return false
	}
	// Near a minimum, values differ only by rounding and the slope must decide.
	rounding := 0x1p-50 * math.Abs(start.value)
	low, high, at := start, probe{at: math.Inf(1)}, 1.0
	for range tries {
		simd.AddScaled(l.trial, l.x, at, l.direction)
		p := probe{at, l.f(l.trialGrad, l.trial), simd.Dot(l.trialGrad, l.direction)}
		flat := math.Abs(p.slope) <= -curvature*start.slope
		lower := p.value <= start.value+decrease*at*start.slope && p.value < low.value
		if finite.Is(p.value) && finite.Is(p.slope) && (lower || flat && p.value <= low.value+rounding) {
			if p.slope*(high.at-at) > 0 {
				high = low
			}
			low, l.bestGrad, l.trialGrad = p, l.trialGrad, l.bestGrad
			if flat {
				break
			}
		} else {
			high = p
		}
		if math.IsInf(high.at, 1) {
			at *= 4
		} else if at = between(low, high); math.Abs(high.at-low.at) <= 1e-3*low.at || -at*start.slope < 1e-3*rounding {
			break
		}
	}
	if low.at == 0 {
		return false
	}
	simd.Affine(step, low.at, l.direction, 0)
	simd.Axpy(l.x, low.at, l.direction)
	simd.AddScaled(change, l.bestGrad, -1, l.grad)
	l.value, l.grad, l.bestGrad = low.value, l.bestGrad, l.grad
	return true
}

// between returns the minimum of the cubic through two probes, kept clear of both.
func between(a, b probe) float64 {
	width := b.at - a.at
	d1 := a.slope + b.slope - 3*(b.value-a.value)/width
	d2 := math.Copysign(math.Sqrt(d1*d1-a.slope*b.slope), width)
	share := 1 - (b.slope+d2-d1)/(b.slope-a.slope+2*d2)
	if !finite.Is(share) {
		share = 0.2
	}
	return a.at + width*min(max(share, 0.05), 0.9)
}
