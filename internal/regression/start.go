package regression

import (
	"cmp"
	"math"
	"math/rand/v2"

	"github.com/occam-bayes/occam/internal/num/simd"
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
		rough := make([]float64, 1+t.x.Cols)
		if rough[0] = t.centre; !m.unguided {
			copy(rough, t.rough)
		}
		coefficients := rough[1:]
		for c := range t.whitened {
			coefficients[c] += jitter() * t.unit / float64(2*len(t.b))
		}
		for j, s := range t.ownSlots() {
			coefficients[t.whitened+j] = s.within(coefficients[t.whitened+j] + jitter()*s.reach)
		}
		if part == 0 && m.cutPrior != nil {
			cuts := m.pilotCuts()
			simd.Affine(cuts, 1, cuts, -rough[0])
			values["cuts"] = stan.Reals(cuts)
		}
		values["white"+suffix], values[t.ownName()+suffix] = stan.Reals(coefficients[:t.whitened]), stan.Reals(coefficients[t.whitened:])
		if t.level != nil {
			if x := rough[0] + t.level.reach*jitter(); t.centred() {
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
	return values
}

// pick returns a value of a scale that lies a factor of exp(u) from its start.
func (s *slot) pick(u float64) float64 { return s.within(s.start * math.Exp(u)) }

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
