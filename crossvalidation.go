package occam

import (
	"context"
	"errors"
	"fmt"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/classical/crossval"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/table"
)

// Folds says how rows are divided for cross-validation. The zero value is five
// random folds, stratified if the response is a class.
type Folds struct {
	Count    int    `json:"folds,omitzero" help:"the number of folds (default 5)"`
	Stratify *bool  `json:"stratify,omitzero" help:"spread each class, or each range of a number, evenly over the folds (default: on for classes)"`
	Group    string `json:"group,omitzero" help:"keep the rows that share this ‹column›'s value in one fold"`
	Time     string `json:"time,omitzero" help:"score each period of this ‹column› by a fit to the earlier ones"`
	Ordered  bool   `json:"ordered,omitzero" help:"as --time, for rows that are in time order (default for rnn)"`
}

// A multivariate model takes cbind() as several responses, not as successes and failures.
type multivariate interface{ severalResponses() }

// CrossValidation returns the batch that scores each fold of t by a fit to the
// other rows. Each fit learns its own coding, scaling and choice of settings.
func CrossValidation(t *table.Table, spec Spec, folds Folds) (*Batch, error) {
	each, err := spec.forPart()
	if err != nil {
		return nil, err
	}
	kind := each.Model.Kind()
	switch {
	case kind.Input == NoTable:
		return nil, errors.New("a Stan program has no table to divide; occam fit gives its leave-one-out score, and --refit repairs that")
	case t == nil:
		return nil, fmt.Errorf("a %s model needs a formula and a table", kind.Name)
	case kind.Traits.Series && (folds.Group != "" || folds.Time != "" || folds.Stratify != nil):
		return nil, fitting.Conflict("--group, --time or --stratify", "to "+kind.Name+", whose folds follow the order of the rows")
	}
	folds.Ordered = folds.Ordered || kind.Traits.Series
	f, err := spec.Parsed(t)
	if m, ok := each.Model.(Regression); ok {
		f, _, err = m.request().Parse(t, spec.Formula)
	} else if _, several := each.Model.(multivariate); err == nil && f.Has(formula.SeveralResponses) && !several {
		f, err = f.Binomial(t)
	}
	if err != nil {
		return nil, err
	}
	plan, err := crossval.New(t, f, crossval.Settings(folds), spec.Seed)
	if err != nil {
		return nil, err
	}
	return newBatch("folds", plan.Len(), spec, func(ctx context.Context, i int) (crossval.Score, error) {
		return plan.Score(ctx, i, spec.Seed, func(train *table.Table) (*fit.Fit, error) { return Fit(ctx, train, each) })
	}, plan.Conclude), nil
}

// Score returns the scores of [CrossValidation] for a fit on rows that it has not
// seen, as a fit that has only a summary. Of the settings it heeds Population,
// Seed and Threads.
func Score(ctx context.Context, f *fit.Fit, t *table.Table, s fit.PredictSettings) (*fit.Fit, error) {
	scores, err := crossval.HeldOut(ctx, f, t, fit.PredictSettings{Population: s.Population, Seed: s.Seed, Threads: s.Threads})
	if err != nil {
		return nil, err
	}
	scores.Origin, scores.Summary.Formula = fit.Origin{Version: Version(), Kernels: Kernels()}, f.Summary.Formula
	return scores, nil
}
