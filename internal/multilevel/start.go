package multilevel

import (
	"cmp"
	"math"
	"math/rand/v2"

	"github.com/occam-bayes/occam/internal/simd"
	"github.com/occam-bayes/occam/stan"
)

// Start returns values of the parameters other than the effects, each within a
// share, up to 1, of its reach.
func (m *Model) Start(rng *rand.Rand, share float64) stan.Values {
	jitter := func() float64 { return share * (2*rng.Float64() - 1) }
	pick := func(slots ...*slot) (x []float64) {
		for _, s := range slots {
			x = append(x, s.pick(jitter()))
		}
		return x
	}
	values := stan.Values{}
	for part := range m.terms {
		t, suffix := &m.terms[part], m.suffix(part)
		var coefficients []float64
		for range t.whitened {
			coefficients = append(coefficients, jitter()*t.unit/float64(2*len(t.b)))
		}
		coefficients = append(coefficients, pick(t.ownSlots()...)...)
		values["white"+suffix], values[t.ownName()+suffix] = stan.Reals(coefficients[:t.whitened]), stan.Reals(coefficients[t.whitened:])
		if t.level != nil {
			if x := t.level.start + t.level.reach*jitter(); t.centred() {
				values["centre"+suffix] = stan.Real(x)
			} else {
				values["intercept"+suffix] = stan.Real(t.level.within(x - simd.Dot(t.means, coefficients)))
			}
		}
		for n, sd := range t.sd {
			values[m.sampled("sd", part, n)] = stan.Reals(pick(sd...))
		}
		for n, sd := range t.sds {
			values["sds"+m.numbered(part, n)] = stan.Real(pick(sd)[0])
		}
	}
	for _, s := range m.auxPrior {
		if s != nil {
			values[s.name] = stan.Real(pick(s)[0])
		}
	}
	if m.cutPrior != nil {
		values["cuts"] = stan.Reals(m.marginalCuts())
	}
	return values
}

// pick returns a value that lies u, from −1 to 1, of the reach from the start. A
// parameter with no reach is a scale, which moves by a factor.
func (s *slot) pick(u float64) float64 {
	if s.reach == 0 {
		return s.within(s.start * math.Exp(u))
	}
	return s.within(s.start + u*s.reach)
}

// within moves x strictly inside the bounds.
func (s *slot) within(x float64) float64 {
	margin := min(cmp.Or(s.reach, s.start), s.upper-s.lower) / 10
	switch {
	case x <= s.lower:
		return s.lower + max(margin, 1e-6*math.Abs(s.lower))
	case x >= s.upper:
		return s.upper - max(margin, 1e-6*math.Abs(s.upper))
	}
	return x
}
