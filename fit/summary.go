package fit

import (
	"slices"
	"strings"
)

// A Summary is all that a fit has to say. The terminal, JSON and the report only
// render it. A section that does not apply is empty.
type Summary struct {
	Kind    string `json:"kind"`
	Title   string `json:"title,omitempty"` // the model in a few words, such as "Poisson regression, log link"
	Formula string `json:"formula,omitempty"`
	Rows    int    `json:"rows,omitempty"` // of the table that were fitted

	Priors     []Prior     `json:"priors,omitempty"`
	Parameters []Parameter `json:"parameters,omitempty"`
	// Derived holds functions of the parameters, on request.
	Derived []Parameter `json:"derived,omitempty"`
	// Shares holds the posteriors of those Metrics that are shares of the variance: r2 and icc.
	Shares []Parameter `json:"shares,omitempty"`
	// Interval is that of each [Parameter.Bounded], if one was asked for.
	Interval Interval `json:"interval,omitzero"`

	Sampler   *Sampler   `json:"sampler,omitempty"`
	Evidence  *Evidence  `json:"evidence,omitempty"`
	LOO       *LOO       `json:"loo,omitempty"`
	Selection *Selection `json:"selection,omitempty"`
	// Metrics holds the kind's scalars, under names such as r2 and log_likelihood.
	Metrics map[string]Number `json:"metrics,omitempty"`
	Tables  []Table           `json:"tables,omitempty"`
	Rules   []string          `json:"rules,omitempty"` // a tree, line by line
	Tests   []Test            `json:"tests,omitempty"`

	Calibration []RankTest `json:"calibration,omitempty"`

	Verdict Verdict `json:"verdict"`
	// Checks judge the model. They add no warnings, and leave the verdict as it is.
	Checks []Check `json:"checks,omitempty"`
	// Warnings are reasons for care. They include the verdict's problems.
	Warnings []string `json:"warnings"`
	// Notes are what was decided on the user's behalf, and gives no cause for doubt.
	Notes []string `json:"notes,omitempty"`
}

// The kinds of summary that judge a model, and hold none.
const (
	CrossValidation = "cv"
	Calibration     = "calibration"
)

// Parameter returns the parameter of that name.
func (s *Summary) Parameter(name string) (p Parameter, ok bool) {
	if i := slices.IndexFunc(s.Parameters, func(p Parameter) bool { return p.Name == name }); i >= 0 {
		return s.Parameters[i], true
	}
	return Parameter{}, false
}

// Reword replaces some text in the warnings, problems and notes.
func (s *Summary) Reword(old, replacement string) {
	for _, messages := range [][]string{s.Warnings, s.Verdict.Problems, s.Notes} {
		for i, message := range messages {
			messages[i] = strings.ReplaceAll(message, old, replacement)
		}
	}
}

// A Prior is the prior distribution of a parameter or a class of them.
type Prior struct {
	Of           string `json:"of"`
	Distribution string `json:"distribution"`      // such as "normal(0, 2.5)"
	Default      bool   `json:"default,omitempty"` // chosen by occam
	Note         string `json:"note,omitempty"`    // such as "at the predictors' means"
}

// A Selection is a choice of one setting among candidates.
type Selection struct {
	Over      string   `json:"over"`            // the setting, such as "components"
	Score     string   `json:"score,omitempty"` // such as "log evidence"
	Minimised bool     `json:"minimised,omitempty"`
	Values    []Number `json:"values"`
	Scores    []Number `json:"scores"`
	Best      Number   `json:"best"` // one of Values
}

// A Table is a labelled grid of numbers, such as loadings or a confusion matrix.
type Table struct {
	Name    string     `json:"name"` // one lower-case word; see [Confusion]
	Title   string     `json:"title"`
	Rows    []string   `json:"rows"`
	Columns []string   `json:"columns"`
	Cells   [][]Number `json:"cells"` // row by row
}

// Confusion names the [Table] that counts each true class (row) by its
// predicted class (column).
const Confusion = "confusion"

// A Test is the posterior probability of a statement about the parameters.
type Test struct {
	Expression  string `json:"expression"`
	Probability Number `json:"probability"`
	MCSE        Number `json:"mcse"`
}

// A RankTest is the simulation-based calibration of one parameter.
type RankTest struct {
	Name     string      `json:"name"`
	MeanRank Number      `json:"mean_rank"`
	Coverage Number      `json:"coverage_90"` // the share of 90% intervals that held the truth
	P        Number      `json:"p"`           // of ranks so uneven, were they uniform
	Verdict  RankVerdict `json:"verdict"`
	Ranks    []Number    `json:"ranks"` // of the truth in each simulation, from 0 to 1
}

// A RankVerdict says how a posterior errs.
type RankVerdict string

// The verdicts of a [RankTest].
const (
	Calibrated RankVerdict = "calibrated"
	TooLow     RankVerdict = "too low"
	TooHigh    RankVerdict = "too high"
	TooNarrow  RankVerdict = "too narrow"
	TooWide    RankVerdict = "too wide"
	Misshapen  RankVerdict = "misshapen"
)
