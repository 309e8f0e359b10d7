package family

import "math"

// Gaussian is the default for numbers.
var Gaussian = &Family{
	Names: []string{"gaussian", "normal"}, Title: "Gaussian",
	Links: []*Link{Identity, Log}, Parameters: []Parameter{sigma},
	Stan: call("normal", "MEAN", "@sigma"), Tails: true, Normal: true,
}

var student = &Family{
	Names: []string{"student", "student_t"}, Title: "Student-t",
	Links: []*Link{Identity, Log},
	Parameters: []Parameter{sigma,
		{Name: "nu", Link: Log, Lower: 1, Upper: math.Inf(1), Start: 5, Prior: Prior{"gamma", []float64{2, 0.1}}}},
	Stan: call("student_t", "@nu", "MEAN", "@sigma"), Tails: true, HeavyTails: true,
	released: drawStudent,
}

// Lognormal is the default for survival times.
var Lognormal = &Family{
	Names: []string{"lognormal", "log_normal"}, Title: "Lognormal",
	Links: []*Link{Identity}, Parameters: []Parameter{sigma}, Outcome: Logged, Support: Positive,
	Stan: call("lognormal", "MEAN", "@sigma"), Tails: true, Normal: true,
	Mean: "exp(MEAN + square(@sigma) / 2)",
}

var gamma = &Family{
	Names: []string{"gamma"}, Title: "Gamma",
	Links: []*Link{Log, Identity}, Parameters: []Parameter{shape}, Support: Positive,
	Stan: call("gamma", "@shape", "@shape ./ MEAN"), Tails: true,
	released: drawGamma,
}

var beta = &Family{
	Names: []string{"beta"}, Title: "Beta",
	Links: []*Link{Logit}, AnyCDF: true, Parameters: []Parameter{positive("phi", 4, 2, 3)},
	Support: Support{"strictly between 0 and 1", func(y float64) bool { return y > 0 && y < 1 }},
	Stan:    call("beta_proportion", "MEAN", "@phi"), Tails: true,
	released: drawBeta,
}
