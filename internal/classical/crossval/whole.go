package crossval

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/internal/ml/weighting"
	"github.com/occam-bayes/occam/table"
)

// scoredWhole reports whether a formula's rows have no one value to set beside a prediction.
func scoredWhole(f *formula.Formula) bool {
	return f.Several() || f.Has(formula.SeveralResponses|formula.Censoring)
}

// scoreWhole scores complete rows by their density.
func scoreWhole(ctx context.Context, f *fit.Fit, t *table.Table, settings fit.PredictSettings) (Score, error) {
	scorer, ok, err := fitting.Ability[fitting.RowScorer](f)
	if !ok {
		return Score{}, cmp.Or(err, errors.New("a score needs one response that is not censored, or a Bayesian regression"))
	}
	rows, err := scorer.ScoreRows(ctx, t, settings)
	if err != nil {
		return Score{}, err
	}
	s := newScore(f, t, rows.Averaged, rows.Weights)
	s.LogDensity, s.Errors = rows.LogDensity, rows.Errors
	return s, nil
}

// measureErrors adds the root mean square of each response's errors, where they are known.
func measureErrors(m map[string]float64, parts []Score) {
	for name := range parts[0].Errors {
		var squares, total float64
		for _, s := range parts {
			for i, x := range s.Errors[name] {
				if w := weighting.Weight(s.Weights, i); !math.IsNaN(x) {
					squares, total = squares+w*x*x, total+w
				}
			}
		}
		m["rmse_"+name] = math.Sqrt(squares / total)
	}
}
