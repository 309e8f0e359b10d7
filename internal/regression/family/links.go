package family

import "math"

var (
	cauchit = &Link{Name: "cauchit", Stan: "(0.5 + atan(%s) / pi())", CDF: true,
		Apply: func(p float64) float64 { return math.Tan(math.Pi * (p - 0.5)) }}
	inverse = &Link{Name: "inverse", Stan: "inv(%s)", Reciprocal: true,
		Apply: func(mean float64) float64 { return 1 / mean },
		Slope: func(mean float64) float64 { return 1 / (mean * mean) }}
	inverseSquare = &Link{Name: "1/mu^2", Stan: "inv_sqrt(%s)", Reciprocal: true,
		Apply: func(mean float64) float64 { return 1 / (mean * mean) },
		Slope: func(mean float64) float64 { return 2 / (mean * mean * mean) }}
	// A root is not negative. Were its sign free, the posterior would have a mirror image.
	squareRoot = &Link{Name: "sqrt", Stan: "square(fmax(%s, 1e-12))", Apply: math.Sqrt,
		Slope: func(mean float64) float64 { return 0.5 / math.Sqrt(mean) }}
	softplus = &Link{Name: "softplus", Stan: "log1p_exp(%s)",
		Inverse: func(eta float64) float64 { return max(eta, 0) + math.Log1p(math.Exp(-math.Abs(eta))) },
		Apply:   func(mean float64) float64 { return mean + math.Log(-math.Expm1(-mean)) },
		Slope:   func(mean float64) float64 { return -1 / math.Expm1(-mean) }}
)

// The links of a mean that is any number, is positive, or is of counts.
var (
	realLinks     = []*Link{Identity, Log, inverse, softplus}
	positiveLinks = []*Link{Log, Identity, inverse, softplus}
	countLinks    = []*Link{Log, Identity, squareRoot, softplus}
)
