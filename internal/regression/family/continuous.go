package family

import "math"

// Gaussian is the default for numbers.
var Gaussian = &Family{
	Names: []string{"gaussian", "normal"}, Title: "Gaussian",
	Links: realLinks, Parameters: []Parameter{sigma},
	Stan: call("normal", "MEAN", "@sigma"), Tails: true, Normal: true, takesSE: true,
	excess: "square(@sigma) * exp(normal_lpdf(@y | MEAN, @sigma))",
}

var student = &Family{
	Names: []string{"student", "student_t"}, Title: "Student-t",
	Links: realLinks,
	Parameters: []Parameter{sigma,
		{Name: "nu", Link: Log, Lower: 1, Upper: math.Inf(1), Start: 5, Prior: Prior{"gamma", []float64{2, 0.1}}}},
	Stan: call("student_t", "@nu", "MEAN", "@sigma"), Tails: true, HeavyTails: true, takesSE: true,
	excess:   "(@nu * square(@sigma) + square(@y - MEAN)) / (@nu - 1) * exp(student_t_lpdf(@y | @nu, MEAN, @sigma))",
	released: drawStudent,
}

// Lognormal is the default for survival times.
var Lognormal = &Family{
	Names: []string{"lognormal", "log_normal"}, Title: "Lognormal",
	Links: []*Link{Identity}, Parameters: []Parameter{sigma}, Outcome: Logged, Support: Positive,
	Stan: call("lognormal", "MEAN", "@sigma"), Tails: true, Normal: true,
	Mean:   "exp(MEAN + square(@sigma) / 2)",
	excess: "exp(MEAN + square(@sigma) / 2 + log_diff_exp(lognormal_lcdf(@y | MEAN, @sigma), lognormal_lcdf(@y | MEAN + square(@sigma), @sigma)))",
}

var gamma = &Family{
	Names: []string{"gamma"}, Title: "Gamma",
	Links: positiveLinks, Parameters: []Parameter{shape}, Support: Positive,
	Stan: call("gamma", "@shape", "@shape ./ MEAN"), Tails: true,
	excess:   "square(MEAN) / @shape * exp(gamma_lpdf(@y | @shape + 1, @shape / MEAN))",
	released: drawGamma,
}

var beta = &Family{
	Names: []string{"beta"}, Title: "Beta",
	Links: []*Link{Logit}, AnyCDF: true, Parameters: []Parameter{phi},
	Support: Support{"strictly between 0 and 1", func(y float64) bool { return y > 0 && y < 1 }},
	Stan:    call("beta_proportion", "MEAN", "@phi"), Tails: true,
	excess:   "MEAN * (1 - MEAN) / (@phi + 1) * exp(beta_lpdf(@y | MEAN * @phi + 1, (1 - MEAN) * @phi + 1))",
	released: drawBeta,
}
