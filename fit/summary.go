package fit

import (
	"context"
	"encoding/json"
	"math"
	"slices"

	"github.com/occam-bayes/occam/posterior"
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
	Sampler    *Sampler    `json:"sampler,omitempty"`
	Evidence   *Evidence   `json:"evidence,omitempty"`
	LOO        *LOO        `json:"loo,omitempty"`
	Selection  *Selection  `json:"selection,omitempty"`
	// Metrics holds the kind's scalars, under names such as r2 and log_likelihood.
	Metrics map[string]Number `json:"metrics,omitempty"`
	Tables  []Table           `json:"tables,omitempty"`
	Rules   []string          `json:"rules,omitempty"` // a tree, line by line
	Tests   []Test            `json:"tests,omitempty"`

	Calibration []RankTest `json:"calibration,omitempty"`

	Verdict Verdict `json:"verdict"`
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

// A Verdict says whether a fit passed its own checks.
type Verdict struct {
	// Problems lists the checks that failed. With --strict, any is an error.
	Problems []string `json:"problems,omitempty"`
}

// OK reports whether no check failed.
func (v Verdict) OK() bool { return len(v.Problems) == 0 }

// MarshalJSON adds the field ok.
func (v Verdict) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		OK       bool     `json:"ok"`
		Problems []string `json:"problems,omitempty"`
	}{v.OK(), v.Problems})
}

// Fail records a failed check, such as a solver that did not converge. The
// message names the cause and the cure.
func (s *Summary) Fail(message string) {
	s.Verdict.Problems = append(s.Verdict.Problems, message)
	s.Warnings = append(s.Warnings, message)
}

// Parameter returns the parameter of that name.
func (s *Summary) Parameter(name string) (p Parameter, ok bool) {
	if i := slices.IndexFunc(s.Parameters, func(p Parameter) bool { return p.Name == name }); i >= 0 {
		return s.Parameters[i], true
	}
	return Parameter{}, false
}

// A Prior is the prior distribution of a parameter or a class of them.
type Prior struct {
	Of           string `json:"of"`
	Distribution string `json:"distribution"`      // such as "normal(0, 2.5)"
	Default      bool   `json:"default,omitempty"` // chosen by occam
	Note         string `json:"note,omitempty"`    // such as "at the predictors' means"
}

// Sampler describes how the draws were made.
type Sampler struct {
	Name         string   `json:"name,omitempty"`
	Chains       int      `json:"chains"`
	Draws        int      `json:"draws"` // of each chain
	Warmup       int      `json:"warmup"`
	Seed         uint64   `json:"seed"`
	Divergences  int      `json:"divergences"`
	MaxDepthHits int      `json:"max_depth_hits"`
	Gradients    int64    `json:"gradients"`   // over all chains, warm-up included
	Evaluations  int64    `json:"evaluations"` // likewise, of the density alone
	Acceptance   Number   `json:"acceptance"`
	EBFMI        []Number `json:"ebfmi,omitempty"` // of each chain

	Weights *posterior.Weights `json:"weights,omitempty"` // if the draws were resampled
}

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

// FromDraws summarises and judges draws, on as many threads as given (0 means
// GOMAXPROCS), and returns a fit that holds them.
func FromDraws(ctx context.Context, d *posterior.Draws, threads int) (*Fit, error) {
	summaries, err := d.Summarize(ctx, threads)
	if err != nil {
		return nil, err
	}
	verdict := d.Diagnose(summaries)
	s := Summary{
		Parameters: make([]Parameter, len(summaries)),
		Warnings:   []string{},
		Sampler: &Sampler{
			Name: d.Run.Sampler, Chains: d.Chains, Draws: d.PerChain, Warmup: d.Run.Warmup, Seed: d.Run.Seed,
			Divergences: verdict.Divergences, MaxDepthHits: verdict.MaxDepthHits,
			Gradients: d.Run.Gradients, Evaluations: d.Run.Evaluations,
			Acceptance: Number(d.Acceptance()), Weights: d.Run.Weights,
		},
	}
	if len(verdict.EBFMI) > 0 {
		s.Sampler.EBFMI = Numbers(verdict.EBFMI)
	}
	for i, v := range summaries {
		s.Parameters[i] = Parameter{
			Name: v.Name, Role: v.Role, Basis: Sampled, Constant: v.Constant,
			Mean: v.Mean, SD: v.SD, Q5: v.Q5, Q50: v.Q50, Q95: v.Q95,
			MCSEMean: v.MCSEMean, ESSBulk: v.ESSBulk, ESSTail: v.ESSTail, Rhat: v.Rhat,
			Estimate: math.NaN(), SE: math.NaN(),
		}
	}
	for _, p := range verdict.Problems {
		if p.Minor {
			s.Warnings = append(s.Warnings, p.Message)
		} else {
			s.Fail(p.Message)
		}
	}
	return &Fit{Summary: s, Draws: d}, nil
}
