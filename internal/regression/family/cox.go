package family

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"gonum.org/v1/gonum/integrate/quad"
)

// The knots are learnt from the times: see [Variant].
var cox = proportionalHazards([3]float64{0, 0.5, 1.5})

// coxBasis takes the first knot, the span to the last, and the share of that up to the middle one.
const coxBasis = `// Five cubic M-splines at a time, or their integrals from the first knot.
row_vector cox_basis(real y, int integrated) {
  real span = %[2]v;
  real c = %[3]v;
  real u = fmin(fmax((y - %[1]v) / span, 0), 1);
  real before = fmax(c - u, 0) / c;
  real after = fmax(u - c, 0) / (1 - c);
  if (integrated) return [1 - before^4, 1 - ((1 - u)^4 - c * before^4) / (1 - c),
    (4 * c * u^3 - (1 + 2 * c) * u^4 + square(1 - c) * after^4) / square(c), (u^4 - (1 - c) * after^4) / c, after^4];
  return 4 / span * [before^3 / c, ((1 - u)^3 - before^3) / (1 - c),
    (3 * c * u^2 - (1 + 2 * c) * u^3 + (1 - c) * after^3) / square(c), (u^3 - after^3) / c, after^3 / (1 - c)];
}
`

// proportionalHazards has the baseline of brms, whose integral between the outer knots
// is 1. Past the last knot, where the data say nothing, it keeps its average.
func proportionalHazards(knots [3]float64) *Family {
	first, last, span := knots[0], knots[2], knots[2]-knots[0]
	f := &Family{
		Names: []string{"cox"}, Title: "Cox", Links: []*Link{Log}, Support: Positive, Tails: true, Simplex: "sbhaz",
		Knotted: true, Typical: func(mean float64) float64 { return span / (mean - first) }, programs: new(cache),
	}
	var names []string
	for k := range 5 {
		p := share(fmt.Sprint("sbhaz", k+1), 5)
		p.Index = k + 1
		f.Parameters, names = append(f.Parameters, p), append(names, p.Name)
	}
	f.Stan = call("cox", f.ownArguments()...)
	weights := fmt.Sprintf("[%s]' / (%s)", strings.Join(names, ", "), strings.Join(names, " + "))
	f.Functions = func(l *Link) string {
		return fmt.Sprintf(coxBasis, literal(first), literal(span), literal((knots[1]-first)/span)) +
			f.defineTails(l, fmt.Sprintf("-MEAN * (cox_basis(y, 1) * %s + fmax(y - %s, 0) / %s)", weights, literal(last), literal(span))) +
			f.define(l, "lpdf", fmt.Sprintf("real baseline = y > %s ? 1 / %s : cox_basis(y, 0) * %s;\n  return mu + log(baseline) + %s;",
				literal(last), literal(span), weights, f.Stan.at("lccdf", "y")))
	}
	// The mean is the integral of the survival. The nodes crowd where a great hazard would end it.
	f.Mean = fmt.Sprintf("%s + %s * exp(-MEAN) / MEAN", literal(first), literal(span))
	x, w := make([]float64, 16), make([]float64, 16)
	quad.Legendre{}.FixedLocations(x, w, 0, 1)
	for piece, from := range knots[:2] {
		for j, x := range x {
			width := knots[piece+1] - from
			f.Mean += fmt.Sprintf(" + %s * exp(%s)", literal(3*x*x*w[j]*width), f.Stan.at("lccdf", literal(from+x*x*x*width)))
		}
	}
	f.draw = func(dst []float64, r *Rows, rng *rand.Rand) {
		f.invert(dst, r.pending(len(dst)), func(int) (float64, float64) { return first, math.Inf(1) }, rng)
	}
	return f
}

// literal is a real of Stan.
func literal(x float64) string {
	text := fmt.Sprint(x)
	if strings.ContainsAny(text, ".e") {
		return text
	}
	return text + ".0"
}
