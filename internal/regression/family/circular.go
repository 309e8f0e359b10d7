package family

import "math"

// tanHalf maps the circle, but for the angle π, to the line.
var tanHalf = &Link{Name: "tan_half", Stan: "(2 * atan(%s))", Apply: func(angle float64) float64 { return math.Tan(angle / 2) }}

var vonMises = func() *Family {
	f := &Family{
		Names: []string{"von_mises"}, Title: "Von Mises", Links: []*Link{tanHalf}, Circular: true,
		// Angles that are stored to few digits may round past π.
		Support:    Support{"radians from -pi to pi", func(y float64) bool { return math.Abs(y) <= 3.142 }},
		Parameters: []Parameter{positive("kappa", 2, 1, 3)},
		Stan:       call("wrapped_von_mises", "@mu", "@kappa"),
	}
	f.Functions = func(l *Link) string {
		return f.define(l, "lpdf", "return von_mises_lpdf(y | MEAN, kappa);") +
			f.define(l, "rng", "real angle = von_mises_rng(MEAN, kappa);\n  return atan2(sin(angle), cos(angle));")
	}
	return f
}()
