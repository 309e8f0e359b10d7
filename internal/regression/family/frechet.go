package family

import "math"

// The predictor of a Fréchet gives its mean, as in brms, which needs a shape nu above 1.
var frechet = &Family{
	Names: []string{"frechet"}, Title: "Frechet",
	Links: positiveLinks, Support: Positive,
	Parameters: []Parameter{{Name: "nu", Link: aboveOne, Lower: 1, Upper: math.Inf(1), Start: 2, Prior: Prior{"gamma", []float64{2, 0.1}}}},
	Stan:       call("frechet", "@nu", "MEAN ./ exp(lgamma(1 - inv(@nu)))"), Tails: true,
}

var aboveOne = &Link{Name: "logm1", Stan: "(1 + exp(%s))",
	Apply: func(x float64) float64 { return math.Log(x - 1) }, Inverse: func(eta float64) float64 { return 1 + math.Exp(eta) }}
