package warp

import (
	"math"
	"sort"

	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/internal/num/finite"
)

// A bend's knots are spacing apart, and reach so many on each side of 0.
const knots, spacing = 10, 0.5

// A bend writes one coordinate as a rising function h of a standard normal one. It is
// a cubic B-spline, which goes on straight beyond its ends.
type bend struct {
	at     int
	points [2*knots + 3]float64 // the first three are in line, as are the last three
}

// apply returns h(v), h′ and h″/h′.
func (b *bend) apply(v float64) (h, slope, bending float64) {
	at := v/spacing + knots
	inside := min(max(at, 0), 2*knots)
	if math.IsNaN(at) {
		inside = 0
	}
	i := min(int(inside), 2*knots-1)
	t, p := inside-float64(i), b.points[i:i+4]
	first, second, third := (p[2]-p[0])/2, p[0]-2*p[1]+p[2], p[3]-p[0]+3*(p[1]-p[2])
	slope = first + t*(second+t*third/2)
	h = p[1] + second/6 + t*(first+t*(second/2+t*third/6)) + (at-inside)*slope
	return h, slope / spacing, (second + t*third) / (slope * spacing)
}

func (b *bend) invert(h float64) float64 {
	// The nearest knot is a start from which Newton's method is safe.
	v := float64(min(max(sort.SearchFloat64s(b.points[:], h)-1, 0), 2*knots)-knots) * spacing
	for range 50 {
		there, slope, _ := b.apply(v)
		step := (h - there) / slope
		if v += step; !(math.Abs(step) > 1e-9) {
			break
		}
	}
	return v
}

// newBend returns the bend that makes a coordinate normal, if its marginal density is
// the profile, or nil if it is nearly normal as it is.
func newBend(at int, p profile) *bend {
	// A profile may fall faster than the marginal, so a bend never shrinks its steps much.
	const flattest = 0.25
	scores := p.scores()
	quantile := func(k int) float64 {
		v := float64(k-1-knots) * spacing
		i := min(max(sort.SearchFloat64s(scores, v), 1), len(scores)-1)
		return p[i-1].x + (p[i].x-p[i-1].x)*(v-scores[i-1])/(scores[i]-scores[i-1])
	}
	b := &bend{at: at}
	const middle = knots + 1
	b.points[middle] = quantile(middle)
	least := flattest * (quantile(middle+1) - quantile(middle-1)) / 2
	for k := 1; k <= knots; k++ {
		b.points[middle+k] = max(quantile(middle+k), b.points[middle+k-1]+least)
		b.points[middle-k] = min(quantile(middle-k), b.points[middle-k+1]-least)
	}
	last := len(b.points) - 1
	b.points[0], b.points[last] = 2*b.points[1]-b.points[2], 2*b.points[last-1]-b.points[last-2]
	if !(least > 0) || !finite.All(b.points[:]) {
		return nil
	}
	_, low, _ := b.apply(-3)
	_, centre, _ := b.apply(0)
	_, high, _ := b.apply(3)
	if math.Abs(math.Log(low/centre))+math.Abs(math.Log(high/centre)) < 0.3 {
		return nil
	}
	return b
}

// suits reports whether the gradients of some draws are about as close to a line, or closer, once bent.
func (b *bend) suits(x, g []float64) bool {
	v, slopes := make([]float64, len(x)), make([]float64, len(x))
	for s := range x {
		v[s] = b.invert(x[s])
		_, slope, bending := b.apply(v[s])
		slopes[s] = g[s]*slope + bending
	}
	before, after := stat.Correlation(x, g, nil), stat.Correlation(v, slopes, nil)
	return after*after > before*before-0.03
}
