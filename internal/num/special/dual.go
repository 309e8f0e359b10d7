package special

import "math"

// A dual is a number with its derivatives for two parameters.
type dual struct{ v, a, b float64 }

func (x dual) add(y dual) dual      { return dual{x.v + y.v, x.a + y.a, x.b + y.b} }
func (x dual) shift(c float64) dual { return dual{x.v + c, x.a, x.b} }
func (x dual) scale(c float64) dual { return dual{c * x.v, c * x.a, c * x.b} }
func (x dual) mul(y dual) dual      { return dual{x.v * y.v, x.a*y.v + x.v*y.a, x.b*y.v + x.v*y.b} }
func (x dual) log() dual            { return dual{log(x.v), x.a / x.v, x.b / x.v} }
func (x dual) log1p() dual          { return dual{math.Log1p(x.v), x.a / (1 + x.v), x.b / (1 + x.v)} }

func (x dual) inv() dual {
	r := 1 / x.v
	return dual{r, -x.a * r * r, -x.b * r * r}
}

// negligible reports whether adding x changes no part of sum, or is hopeless.
func (x dual) negligible(sum dual) bool {
	return !(math.Abs(x.v) > epsilon*math.Abs(sum.v) ||
		math.Abs(x.a) > epsilon*math.Abs(sum.a) ||
		math.Abs(x.b) > epsilon*math.Abs(sum.b))
}

var undefinedDual = dual{math.NaN(), math.NaN(), math.NaN()}

// fraction returns b₀ + a₁/(b₁ + a₂/(b₂ + …)) by Steed's method. Its steps are
// products, so they shrink to nothing in the derivatives too.
func fraction(b0 dual, term func(m float64) (a, b dual)) dual {
	a, b := term(1)
	d := b.inv()
	step := a.mul(d)
	sum := b0.add(step)
	for m := 2.0; m < maxTerms; m++ {
		if step.negligible(sum) {
			return sum
		}
		a, b = term(m)
		ad := a.mul(d)
		d = b.add(ad).inv()
		step = step.mul(ad.mul(d)).scale(-1)
		sum = sum.add(step)
	}
	return undefinedDual
}

// series returns t₁ + t₂ + ….
func series(term func(n float64) dual) dual {
	var sum dual
	for n := 1.0; n < maxTerms; n++ {
		t := term(n)
		if sum = sum.add(t); t.negligible(sum) {
			return sum
		}
	}
	return undefinedDual
}
