package fit

// LOO is the result of leave-one-out cross-validation.
type LOO struct {
	ELPD       Number `json:"elpd"` // the expected log predictive density, summed over rows
	SE         Number `json:"se"`
	P          Number `json:"p"` // the effective number of parameters
	MaxParetoK Number `json:"max_pareto_k"`

	Rows      int `json:"rows"`
	Subsample int `json:"subsample,omitempty"` // the rows scored, if not all
	// Unreliable numbers the rows whose Pareto k is too high, and Refitted those
	// that were scored by a fit without them.
	Unreliable []int `json:"unreliable_rows,omitempty"`
	Refitted   []int `json:"refitted_rows,omitempty"`
}
