package fit

import "encoding/json"

// LOOCounts names the array of how many observations each row scored stands
// for. A fit whose rows are single observations has none.
const LOOCounts = "loo_counts"

// LOO is the result of leave-one-out cross-validation.
type LOO struct {
	ELPD       Number `json:"elpd"` // the expected log predictive density, summed over rows
	SE         Number `json:"se"`
	P          Number `json:"p"`            // the effective number of parameters
	MaxParetoK Number `json:"max_pareto_k"` // after mending
	// Reliable means that every row's score is. No other elpd ranks or weighs a model.
	Reliable bool `json:"reliable"`

	Rows int `json:"rows"`
	// Subsample is the number of rows that a fit of format 1 scored, if not all.
	Subsample int `json:"subsample,omitempty"`
	// These number the rows whose scores are still unreliable, and those that were
	// scored with their group's effects integrated out, by moment matching, and
	// by a fit without them.
	Unreliable []int `json:"unreliable_rows,omitempty"`
	Integrated []int `json:"integrated_rows,omitempty"`
	Matched    []int `json:"matched_rows,omitempty"`
	Refitted   []int `json:"refitted_rows,omitempty"`
}

// UnmarshalJSON derives Reliable, which format 1 lacks.
func (l *LOO) UnmarshalJSON(text []byte) error {
	type fields LOO
	err := json.Unmarshal(text, (*fields)(l))
	l.Reliable = len(l.Unreliable) == 0 && l.Subsample == 0
	return err
}
