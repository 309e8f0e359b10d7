package fit

import "github.com/occam-bayes/occam/table"

// Data describes the rows that a model was fitted to.
type Data struct {
	Task     Task     `json:"task"`
	Rows     int      `json:"rows"`
	Omitted  []int    `json:"omitted,omitempty"`  // the table's other rows, from 0
	Response string   `json:"response,omitempty"` // as modelled, such as "log(y)"
	Inputs   []string `json:"inputs,omitempty"`   // the table's columns that predict it
	Groups   []string `json:"groups,omitempty"`   // those of Inputs that only label groups
	Outcome  []string `json:"outcome,omitempty"`  // the columns that only the likelihood reads

	// RowsHash identifies which rows were fitted and ResponseHash the response
	// in them, so that fits of different data are never compared.
	RowsHash     string `json:"rows_hash,omitempty"`
	ResponseHash string `json:"response_hash,omitempty"`
	// QualifiersHash does so for any trials, weights and censoring.
	QualifiersHash string `json:"qualifiers_hash,omitempty"`
	// MeasureHash identifies how the response counts: its weights, and which values
	// are not exact. A Stan program has it too.
	MeasureHash string `json:"measure_hash,omitempty"`
	// AuxiliaryHash identifies any other data that the evidence is a density of,
	// such as predictors that are measured with error.
	AuxiliaryHash string `json:"auxiliary_hash,omitempty"`
	// Censored means that some responses may be only bounds.
	Censored bool `json:"censored,omitempty"`
	// Discrete means that the likelihood is a probability, not a density.
	Discrete bool `json:"discrete,omitempty"`

	// Sample holds some of the rows, in their order, for plots, and Observed
	// the response as modelled in them. Under [KeepRows] they are all the rows.
	// Otherwise neither is saved, and occam.WithTable brings them back.
	Sample   *table.Table  `json:"-"`
	Observed *table.Column `json:"-"`
}

// A Task is what a model's predictions are.
type Task string

// The tasks of a model.
const (
	Regression     Task = "regression"     // [Prediction.Value]
	Classification Task = "classification" // [Prediction.Label], or a probability as the Value
	Clustering     Task = "clustering"     // [Prediction.Label]
	Projection     Task = "projection"     // scores, in [Prediction.Extra]
	Several        Task = "several"        // those of each response, in [Prediction.Extra]
)
