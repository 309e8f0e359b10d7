package family

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

var (
	zeroInflatedPoisson      = released(zeroInflated(poisson), drawPoisson)
	zeroInflatedNegBinomial  = released(zeroInflated(negBinomial, "zero_inflated_negative_binomial"), drawNegBinomial)
	zeroInflatedBinomial     = zeroInflated(Binomial)
	zeroInflatedBetaBinomial = zeroInflated(betaBinomial)
	zeroInflatedBeta         = zeroInflated(beta)

	hurdlePoisson     = hurdle(poisson)
	hurdleNegBinomial = hurdle(negBinomial)
	hurdleGamma       = hurdle(gamma)
	hurdleLognormal   = hurdle(Lognormal)
)

// zeroInflated mixes a family with extra zeros, of probability zi.
func zeroInflated(base *Family, aliases ...string) *Family {
	f := gated(base, "zero_inflated_", "Zero-inflated ", "zi", false)
	f.Names = append(append(f.Names, "zi_"+base.Name()), aliases...)
	return f
}

// hurdle gives 0 the probability hu, and the rest to what a family has above 0.
func hurdle(base *Family) *Family {
	return gated(base, "hurdle_", "Hurdle ", "hu", base.Outcome.IsDiscrete())
}

// gated returns a family that is 0 with the probability of a new parameter, and else
// is the base or, if cut is set, the base without its own zeros.
func gated(base *Family, prefix, title, gate string, cut bool) *Family {
	name, whole := prefix+base.Name(), base.Outcome.IsDiscrete()
	f := &Family{
		Names: []string{name}, Title: title + base.noun(), Links: base.Links, AnyCDF: base.AnyCDF,
		Parameters: append(slices.Clone(base.Parameters), probability(gate, 0.2)), Outcome: base.Outcome, Support: base.Support,
		Tails: true, Mean: fmt.Sprintf("(1 - @%s) * %s", gate, base.mean()),
	}
	f.Stan = call(name, f.ownArguments()...)
	if !whole || cut {
		f.Apart = func(y float64) bool { return y == 0 }
	}
	if !whole {
		f.Support = Support{"0, or " + base.Support.Rule, func(y float64) bool { return y == 0 || base.Support.Allows(y) }}
	}
	rest, less := base, ""
	if cut {
		rest, less = base.truncated(true, false), " - log1m_exp("+base.Stan.at("lpmf", "0")+")"
		f.Mean += " / -expm1(" + base.Stan.at("lpmf", "0") + ")"
	}
	f.Functions = func(l *Link) string {
		passed := fmt.Sprintf("log1m(%s) + %s%s", gate, base.template(LogLik, l), less)
		body := fmt.Sprintf("if (y == 0) return log(%s);\n  return %s;", gate, passed)
		if f.Apart == nil {
			body = fmt.Sprintf("real counted = %s;\n  return y == 0 ? log_sum_exp(log(%s), counted) : counted;", passed, gate)
		}
		return f.define(l, f.density(), body) + f.defineTails(l, fmt.Sprintf("log1m(%s) + %s%s", gate, base.template(LogAbove, l), less))
	}
	f.draw = func(dst []float64, r *Rows, rng *rand.Rand) {
		inner, last := *r, len(base.Parameters)
		inner.Parameters, inner.Lower = r.Parameters[:last], []float64{1}
		rest.Draw(dst, &inner, rng)
		for k, row := range r.pending(len(dst)).Pick {
			if rng.Float64() < at(r.Parameters[last], row) {
				dst[k] = 0
			} else if !whole && dst[k] == 0 { // rounding is no zero
				dst[k] = 1e-300
			}
		}
	}
	return f
}

var zeroOneInflatedBeta = func() *Family {
	f := &Family{
		Names: []string{"zero_one_inflated_beta"}, Title: "Zero-one-inflated beta", Links: beta.Links, AnyCDF: true,
		Parameters: []Parameter{phi, probability("zoi", 0.2), probability("coi", 0.5)},
		Support:    Support{"from 0 to 1", func(y float64) bool { return y >= 0 && y <= 1 }},
		Apart:      func(y float64) bool { return y == 0 || y == 1 },
		Tails:      true, Mean: "@zoi * @coi + (1 - @zoi) * MEAN",
	}
	f.Stan = call(f.Name(), f.ownArguments()...)
	f.Functions = func(l *Link) string {
		return f.define(l, "lpdf", `if (y == 0) return log(zoi) + log1m(coi);
  if (y == 1) return log(zoi) + log(coi);
  return log1m(zoi) + beta_proportion_lpdf(y | MEAN, phi);`) +
			f.define(l, "rng", "return bernoulli_rng(zoi) ? bernoulli_rng(coi) : fmin(fmax(beta_proportion_rng(MEAN, phi), 1e-300), 1 - 1e-16);") +
			f.defineTails(l, "y < 1 ? log_sum_exp(log(zoi * coi), log1m(zoi) + beta_proportion_lccdf(y | MEAN, phi)) : negative_infinity()")
	}
	return f
}()

// noun is the family's title inside a sentence.
func (f *Family) noun() string {
	if f == poisson {
		return f.Title
	}
	return strings.ToLower(f.Title)
}
