package warp

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// A profile is a log density along a line, in rising order of one coordinate.
type profile []node

type node struct{ x, logp, slope float64 }

// newProfile follows coordinate j out into both its tails, and the others by their regression
// on it in some draws, the columns of x. That gives a normal density's marginal. The log
// density is the mean of those at ±sides from the line. It returns nil if a tail does not end.
func newProfile(f Func, x linalg.Matrix, j int, sides []float64) profile {
	const (
		telling      = 0.35  // correlation
		depth, least = 16, 6 // nats that a tail is followed for, if it can be, and must be
		mostNodes    = 60
	)
	dim := x.Rows
	centre, along := make([]float64, dim), make([]float64, dim)
	sd := stat.StdDev(x.Row(j), nil)
	for i := range dim {
		mean, other := stat.MeanStdDev(x.Row(i), nil)
		if r := stat.Correlation(x.Row(i), x.Row(j), nil); math.Abs(r) > telling {
			along[i] = r * other / sd
		}
		if centre[i] = mean; sides[i] != 0 && along[i] == 0 {
			centre[i] = 0 // which is its mean, without the noise of the draws
		}
	}
	along[j] = 1
	signs := []float64{-1, 1}
	if simd.Dot(sides, sides) == 0 {
		signs = signs[:1]
	}
	point, g := make([]float64, dim), make([]float64, dim)
	measure := func(at float64) node {
		n := node{x: at}
		for _, sign := range signs {
			simd.AddScaled(point, centre, at-centre[j], along)
			simd.Axpy(point, sign, sides)
			point[j] = at
			n.logp += f(g, point) / float64(len(signs))
			n.slope += simd.Dot(g, along) / float64(len(signs))
		}
		return n
	}
	p := profile{measure(centre[j])}
	peak := p[0].logp
	for _, way := range []float64{-1, 1} {
		slices.Reverse(p)
		last := p[len(p)-1]
		for range mostNodes {
			next := measure(last.x + way*min(sd/4+math.Abs(last.x-centre[j])/8, (0.6+(peak-last.logp)/10)/math.Abs(last.slope)))
			if !finite.Is(next.logp + next.slope) {
				break
			}
			if p, last, peak = append(p, next), next, max(peak, next.logp); peak-last.logp > depth {
				break
			}
		}
		if !(peak-last.logp > least && way*last.slope < 0) {
			return nil
		}
	}
	return p
}

// scores returns the normal score of each node: Φ⁻¹ of the share of the mass below it.
func (p profile) scores() []float64 {
	peak := math.Inf(-1)
	for _, n := range p {
		peak = max(peak, n.logp)
	}
	density := func(logp float64) float64 { return math.Exp(logp - peak) }
	first, last := p[0], p[len(p)-1]
	below := []float64{density(first.logp) / first.slope}
	for i, b := range p[1:] { // by Simpson's rule, with Hermite's cubic for the middle
		a := p[i]
		middle := (a.logp+b.logp)/2 + (b.x-a.x)*(a.slope-b.slope)/8
		below = append(below, below[i]+(b.x-a.x)*(density(a.logp)+4*density(middle)+density(b.logp))/6)
	}
	total := below[len(p)-1] - density(last.logp)/last.slope
	for i, mass := range below {
		below[i] = math.NaN()
		if share := mass / total; share >= 0 && share <= 1 {
			below[i] = mathext.NormalQuantile(share)
		}
	}
	return below
}
