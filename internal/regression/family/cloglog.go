package family

import "math"

// cloglog makes the log of a cumulative hazard linear.
var cloglog = &Link{Name: "cloglog", Stan: "inv_cloglog(%s)", CDF: true,
	Apply: func(p float64) float64 { return math.Log(-math.Log1p(-p)) }}
