package occam

import (
	"github.com/occam-bayes/occam/analysis"
	"github.com/occam-bayes/occam/fit"
)

// A Candidate is a fit to be compared with others of the same data.
type Candidate = analysis.Candidate

// Compare is [analysis.Compare].
func Compare(candidates ...Candidate) (*fit.Comparison, error) {
	return analysis.Compare(candidates...)
}

// A Weighting says how much each of several models counts.
type Weighting = analysis.Weighting

// The weightings.
const (
	ByEvidence = analysis.ByEvidence
	ByStacking = analysis.ByStacking
)

// Average is [analysis.Average].
func Average(by Weighting, candidates ...Candidate) (fit.Predictor, error) {
	return analysis.Average(by, candidates...)
}

// Unwrap gives package analysis the kind's own predictor.
func (p predictor) Unwrap() (fit.Predictor, error) { return p.get() }
