package crossval

import (
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/internal/classical/design"
	"github.com/occam-bayes/occam/internal/ml/weighting"
	"github.com/occam-bayes/occam/table"
)

// HeldOut returns the scores of a fit on the rows of t.
func HeldOut(ctx context.Context, fitted *fit.Fit, t *table.Table, settings fit.PredictSettings) (*fit.Fit, error) {
	m, err := Open(fitted)
	if err != nil {
		return nil, err
	}

	d, err := m.Coding.Design(t, withResponse)
	if err != nil {
		return nil, err
	}
	rows := design.Counting(d)
	if len(rows) == 0 {
		return nil, errors.New("no row has a response, every predictor and some weight, so there is nothing to score")
	}
	s, err := m.score(ctx, t.Part(rows), nil, settings)
	if err != nil {
		return nil, err
	}
	if s.Labels != nil {
		s.setRates(s.Labels, s.Weights)
	} else if s.Observed != nil {
		s.setBaseline(s.Observed, s.Weights)
	}
	f := summarise([]Score{s}, d.Notes, "these")
	f.Summary.Title = fmt.Sprintf("%s, scored on %s", s.Title, spell.Count(s.Rows, "row"))
	for _, problem := range s.Problems {
		f.Summary.Fail("the fit failed its checks: " + problem)
	}
	name, se := s.standardError()
	f.Summary.Metrics[name+"_se"] = fit.Number(se)
	return f, nil
}

// standardError returns that of the leading score, for independent rows.
func (s *Score) standardError() (name string, se float64) {
	terms := make([]float64, s.Rows)
	for i := range terms {
		switch {
		case s.Observed != nil:
			name, terms[i] = "rmse", (s.Observed[i]-s.Predicted[i])*(s.Observed[i]-s.Predicted[i])
		case s.Labels != nil:
			if name = "accuracy"; s.Labels[i] == s.Guesses[i] {
				terms[i] = 1
			}
		case s.LogDensity != nil:
			name, terms[i] = "log_density", s.LogDensity[i]
		default:
			name, terms[i] = "rms_distance", s.Distance[i]*s.Distance[i]
		}
	}
	mean := stat.Mean(terms, s.Weights)
	for i, x := range terms {
		se = math.Hypot(se, weighting.Weight(s.Weights, i)*(x-mean))
	}
	n := float64(s.Rows)
	if se *= math.Sqrt(n/(n-1)) / weighting.TotalWeight(s.Weights, s.Rows); name == "rmse" || name == "rms_distance" {
		se /= 2 * math.Sqrt(mean)
	}
	return name, se
}
