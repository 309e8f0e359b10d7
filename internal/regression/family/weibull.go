package family

// The predictor of a Weibull gives its mean, as in brms, and not its scale.
var weibull = &Family{
	Names: []string{"weibull"}, Title: "Weibull",
	Links: positiveLinks, Support: Positive,
	// At 1 the hazard is constant. Shapes from 1/20 to 20 are within two sd.
	Parameters: []Parameter{positive("shape", 1, 0, 1.5)},
	Stan:       call("weibull", "@shape", "MEAN ./ exp(lgamma(1 + inv(@shape)))"), Tails: true,
	excess: "MEAN * (gamma_q(1 + inv(@shape), " + weibullHazard + ") - exp(-" + weibullHazard + "))",
}

// weibullHazard is the cumulative one.
const weibullHazard = "pow(@y * tgamma(1 + inv(@shape)) / MEAN, @shape)"
