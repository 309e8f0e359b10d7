package fit

// A Comparison weighs fits of the same data against each other.
type Comparison struct {
	Models     []Standing `json:"models"` // the best first: by evidence, or else by elpd
	Conclusion string     `json:"conclusion"`
	Warnings   []string   `json:"warnings"`
}

// A Standing is one fit's place in a [Comparison]. What it does not have is NaN.
type Standing struct {
	Name  string `json:"name"`
	Index int    `json:"-"` // among the fits as they were given

	LogEvidence      Number `json:"log_evidence"`
	Error            Number `json:"log_evidence_error"`
	LogBayesFactor   Number `json:"log_bayes_factor"` // against the best, so at most 0
	BayesFactorError Number `json:"log_bayes_factor_error"`
	Probability      Number `json:"probability"` // among the fits that have a Bayes factor

	ELPD     Number `json:"elpd"`
	ELPDDiff Number `json:"elpd_diff"` // from the best elpd, so at most 0
	SEDiff   Number `json:"se_diff"`
	Weight   Number `json:"weight"` // by stacking
}
