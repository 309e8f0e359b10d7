package fit

// Evidence is the probability of the data under the model.
type Evidence struct {
	Log      Number         `json:"log"`
	Error    Number         `json:"error"` // the standard error of Log
	Method   EvidenceMethod `json:"method"`
	Reliable bool           `json:"reliable"`

	// Log is the sum of Fit, the posterior mean of the log likelihood, and
	// OccamFactor, the log of the share of the prior that the data leave. Each of
	// these four is nil if it is not known.
	Fit         *Number `json:"fit,omitempty"`
	OccamFactor *Number `json:"occam_factor,omitempty"`
	// Wider and Narrower are how far Log moves if the priors' fixed scales are
	// doubled and halved.
	Wider    *Number `json:"wider_priors,omitempty"`
	Narrower *Number `json:"narrower_priors,omitempty"`
	// Unwidened names the parameters whose priors those two leave as they are,
	// because they have no scale to double, as a uniform prior has not.
	Unwidened []string `json:"unwidened,omitempty"`
}

// An EvidenceMethod says how an evidence was found.
type EvidenceMethod string

// The methods of finding an evidence.
const (
	EvidenceExact     EvidenceMethod = "exact"
	EvidenceMaximised EvidenceMethod = "maximised" // exact at the best hyperparameters
	EvidenceBridge    EvidenceMethod = "bridge"
	EvidenceLaplace   EvidenceMethod = "laplace"
	EvidenceSMC       EvidenceMethod = "smc"
)
