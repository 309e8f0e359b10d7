package family

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// A Variant is what a formula adds to a family. A saved fit holds it as JSON.
type Variant struct {
	SE    bool `json:"se,omitempty"`    // each row has a known error,
	Sigma bool `json:"sigma,omitempty"` // beside the family's own
	Rate  bool `json:"rate,omitempty"`  // the mean is per unit of exposure
	Lower bool `json:"lower,omitempty"` // the response is truncated
	Upper bool `json:"upper,omitempty"`
	Disc  bool `json:"disc,omitempty"` // an ordinal response has a discrimination
	// Equidistant makes the steps between its thresholds equal.
	Equidistant bool `json:"equidistant,omitempty"`
	// Links has those of the parameters that do not have their usual one.
	Links map[string]string `json:"links,omitempty"`
	// Knots are the first, middle and last of a baseline hazard.
	Knots [3]float64 `json:"knots,omitzero"`
}

// With returns the family in a variant, or says why it has none such.
func (f *Family) With(v Variant) (*Family, error) {
	for _, need := range []struct {
		asked bool
		call  string
		takes func(*Family) bool
	}{
		{v.SE, "se", func(f *Family) bool { return f.takesSE }},
		{v.Rate, "rate", func(f *Family) bool { return f.takesRate }},
		{v.Lower || v.Upper, "trunc", func(f *Family) bool { return f.excess != "" }},
	} {
		if need.asked && !need.takes(f) {
			return nil, fmt.Errorf("the %s family takes no %s(); that is for %s", f.Name(), need.call, strings.Join(namesOf(need.takes), ", "))
		}
	}
	switch {
	case f.Knotted && !(0 <= v.Knots[0] && v.Knots[0] < v.Knots[1] && v.Knots[1] < v.Knots[2]):
		return nil, fmt.Errorf("the %s family needs times that differ, and over half of them above 0", f.Name())
	case f.Knotted:
		f = proportionalHazards(v.Knots)
	case v.SE && v.Sigma:
		f = f.rewritten("@sigma", "sqrt(square(@sigma) + square(@se))")
	case v.SE:
		f = f.rewritten("@sigma", "@se")
		f.Parameters = f.Parameters[1:]
		f.draw = f.drawMeasured
	case v.Disc && f.Outcome == Ordered:
		f = f.rewritten("@mu", "@disc * @mu", "@cuts", "@disc * (@cuts)")
		f.Parameters = append(slices.Clone(f.Parameters), positive("disc", 1, 0, 1))
	case v.Rate:
		// As in brms, the count is a sum over units of exposure, so a shape grows with it too.
		f = f.rewritten("MEAN", "(MEAN .* @exposure)", "@mu", "@mu + log(@exposure)", "@shape", "(@shape .* @exposure)", unitShape, "@exposure")
	}
	if v.Lower || v.Upper {
		f = f.truncated(v.Lower, v.Upper)
	}
	return f.relinked(v.Links)
}

// drawMeasured gives the mean itself to rows that are predicted without their errors.
func (f *Family) drawMeasured(dst []float64, r *Rows, rng *rand.Rand) {
	if slices.Max(r.SE) == 0 {
		f.Means(dst, r)
	} else {
		f.drawCall(dst, r, rng)
	}
}

// derived returns a copy to change. Its residual is not the family's own.
func (f *Family) derived() *Family {
	g := *f
	g.Normal, g.blurred, g.programs = false, true, new(cache)
	return &g
}

// rewritten returns a copy with replacements in its Stan.
func (f *Family) rewritten(pairs ...string) *Family {
	g, replace := f.derived(), strings.NewReplacer(pairs...).Replace
	rewrite := func(c Call) Call {
		c.Args = slices.Clone(c.Args)
		for j, arg := range c.Args {
			c.Args[j] = replace(arg)
		}
		return c
	}
	g.Stan, g.Mean, g.excess, g.Native = rewrite(f.Stan), replace(f.mean()), replace(f.excess), map[*Link]Call{}
	for l, c := range f.Native {
		g.Native[l] = rewrite(c)
	}
	return g
}
