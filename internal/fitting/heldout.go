package fitting

import (
	"context"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/table"
)

// A RowScorer scores rows that no one prediction can be set beside: those that
// have several responses, or one that is censored.
type RowScorer interface {
	// ScoreRows takes rows that were not fitted, and that have every cell but those which the model imputes.
	ScoreRows(ctx context.Context, t *table.Table, s fit.PredictSettings) (*RowScores, error)
}

// RowScores has an element for each row in each of its slices.
type RowScores struct {
	LogDensity []float64 // of all that was observed in the row
	Weights    []float64 // or nil
	// Errors has each response of numbers less its expected value, or NaN where it is not known exactly.
	Errors   map[string][]float64
	Averaged []int // the rows that were given an average effect
}
