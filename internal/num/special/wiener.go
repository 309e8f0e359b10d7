package special

import (
	"math"

	"github.com/occam-bayes/occam/internal/num/finite"
)

// A Wiener is a diffusion between the boundaries 0 and Boundary, and the time at
// which it first reaches the upper one (Ratcliff's model).
type Wiener struct {
	Boundary float64
	Start    float64 // as a share of Boundary
	Drift    float64

	// From trial to trial the drift is normal, the start uniform about Start, and
	// the diffusion is delayed by a uniform time.
	DriftSD, StartWidth, DelayWidth float64
}

// A Passage is which measure of the first passage time to take.
type Passage uint8

// The two tails add up to the probability of reaching the upper boundary at all.
const (
	PassageAt     Passage = iota // the density
	PassageBefore                // the lower tail
	PassageAfter                 // the upper tail
)

// The positions of a Wiener's derivatives.
const (
	byTime = iota
	byBoundary
	byStart
	byDrift
	byDriftSD
	byStartWidth
	byDelayWidth
)

// Log returns the log of a measure at time t > 0, and its derivatives for t and
// then for each field of w.
func (w Wiener) Log(measure Passage, t float64) (float64, Partials) {
	if !(t > 0 && w.Boundary > 0 && w.DriftSD >= 0 && w.StartWidth >= 0 && w.DelayWidth >= 0 &&
		min(w.Start, 1-w.Start) > w.StartWidth/2 && finite.Is(t+w.Boundary+math.Abs(w.Drift)+w.DriftSD+w.DelayWidth)) {
		return math.NaN(), Partials{}
	}
	if w.StartWidth == 0 {
		return w.delayed(measure, t)
	}
	var s massSum
	for _, half := range [...]float64{-0.5, 0} {
		for _, n := range panelRule() {
			offset, fixed := half+n.x/2, w
			fixed.Start += offset * w.StartWidth
			logP, score := fixed.delayed(measure, t)
			score[byStartWidth] = offset * score[byStart]
			s.add(logP+log(n.weight/2), score)
		}
	}
	return s.log(false)
}

// delayed integrates the density over time, for a fixed start.
func (w Wiener) delayed(measure Passage, t float64) (logP float64, gradient Partials) {
	var s massSum
	whole := func(_ float64, _ *Partials) float64 { return 1 }
	width := w.DelayWidth
	switch {
	case measure == PassageAfter:
		w.integrate(&s, t, math.Inf(1), whole)
	case measure == PassageBefore && t > width:
		w.integrate(&s, 0, t-width, whole)
	}
	if t-width < t {
		w.integrate(&s, max(0, t-width), t, func(at float64, score *Partials) float64 {
			share := (t - at) / width // of the delays that are shorter
			switch measure {
			case PassageBefore:
				score[byDelayWidth] = -1 / width
				return share
			case PassageAfter:
				score[byDelayWidth] = share / (1 - share) / width
				return 1 - share
			}
			score[byDelayWidth] = -share * score[byTime]
			return 1 / width
		})
		return s.log(false)
	}
	at, score := w.density(t)
	if logP, gradient = s.log(false); measure == PassageAt {
		logP, gradient = at, score
	} else if measure == PassageBefore && score[byTime] < 0 { // past the mode, the scores for time cancel
		gradient[byTime] = exp(at - logP)
	}
	gradient[byDelayWidth] = -gradient[byTime] / 2
	return logP, gradient
}

// integrate adds the density times a weight between two times. It works in log
// time, outwards from near the mode, in panels as wide as the density allows.
func (w Wiener) integrate(s *massSum, from, to float64, weight func(t float64, score *Partials) float64) {
	distance := w.Boundary * (1 - w.Start)
	origin := min(max(distance*distance/(1+distance*math.Abs(w.Drift)), from), to)
	for _, end := range [...]float64{from, to} {
		length := math.Abs(math.Log1p((end - origin) / origin))
		direction := math.Copysign(1, end-origin)
		for done, panels := 0.0, 0; done < length; panels++ {
			t := origin * exp(direction*done)
			_, score := w.density(t)
			curvature := distance*distance/t + t*(w.Drift*w.Drift/(1+w.DriftSD*w.DriftSD*t)+10/(w.Boundary*w.Boundary))
			step := min(1, length-done, 16/(math.Abs(t*score[byTime]+1)+3*math.Sqrt(curvature)))
			if panels > 10_000 || !(step > 0) {
				s.sum = math.NaN()
				return
			}
			share := 0.0
			for _, n := range panelRule() {
				t := origin * exp(direction*(done+n.x*step))
				logDensity, score := w.density(t)
				if factor := weight(t, &score) * t * n.weight * step; factor > 0 {
					share += s.add(logDensity+log(factor), score)
				}
			}
			if done += step; share < epsilon {
				break
			}
		}
	}
}

// density is the log density for a fixed start and no delay, in which the drift's
// variation integrates in closed form (Blurton, Kesselmeier and Gondan, 2017).
func (w Wiener) density(t float64) (logDensity float64, score Partials) {
	a, v, variance := w.Boundary, w.Drift, w.DriftSD*w.DriftSD
	distance, u, q := a*(1-w.Start), t/(a*a), 1+variance*t
	pull := (variance*distance*distance + 2*distance*v - v*v*t) / q
	perDistance := (variance*distance + v) / q
	g, du, dw := driftlessPassage(u, 1-w.Start)
	score[byTime] = du/(a*a) - (variance*(1+pull)+v*v)/(2*q)
	score[byBoundary] = (1-w.Start)*perDistance - 2*(1+u*du)/a
	score[byStart] = -a*perDistance - dw
	score[byDrift] = (distance - v*t) / q
	score[byDriftSD] = w.DriftSD * (distance*distance - t*(1+pull)) / q
	return g + (pull-log(q))/2 - 2*log(a), score
}

// driftlessPassage is the log density at time u of leaving [0, 1] at the end that
// is w from the start, with its derivatives. The two series are in Navarro and
// Fuss (2009); these terms of them reach full precision.
func driftlessPassage(u, w float64) (logDensity, du, dw float64) {
	sum := 0.0
	if u < 0.5 {
		for k := -3.0; k <= 3; k++ {
			x := w + 2*k
			e := exp(-2 * k * (w + k) / u)
			sum, du, dw = sum+x*e, du+x*x*x*e, dw+(1-x*x/u)*e
		}
		return log(sum) - w*w/(2*u) - 1.5*log(u) - LogSqrt2Pi, (du/(2*u*sum) - 1.5) / u, dw / sum
	}
	const rate = math.Pi * math.Pi / 2
	for k := 1.0; k <= 4; k++ {
		sin, cos := math.Sincos(k * math.Pi * w)
		e := k * exp((1-k*k)*rate*u)
		sum, du, dw = sum+e*sin, du-k*k*rate*e*sin, dw+k*math.Pi*e*cos
	}
	return log(math.Pi*sum) - rate*u, du / sum, dw / sum
}
