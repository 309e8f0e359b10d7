package crossval

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/classical/design"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/internal/ml/weighting"
	"github.com/occam-bayes/occam/table"
)

// A Model is a fit with what it learnt of its table.
type Model struct {
	*fit.Fit
	Coding  *formula.Coding
	Classes []string // those that it can predict, if its predictions may not list them
}

// Open returns the model of a fit that predicts the rows of a table.
func Open(f *fit.Fit) (Model, error) {
	if f.Predictor == nil || f.Data == nil || f.State == nil {
		return Model{}, fmt.Errorf("this %s fit does not predict the rows of a table, so it cannot be scored on any", f.Summary.Kind)
	}
	if f.Data.Task == fit.Several {
		return Model{}, errors.New("a saved fit of several responses cannot be scored; use occam cv, or its own elpd")
	}
	var s design.Coder // every kind's state has its coding under the same name
	err := fitting.ReadState(f, &s, &s.Coding)
	return Model{Fit: f, Coding: s.Coding, Classes: s.Classes}, err
}

// A Score is what a fit predicted for some rows. It holds the slices that its
// task has.
type Score struct {
	Title    string
	Rows     int
	Averaged int // rows that were given an average effect
	Problems []string
	Unusable string

	Weights []float64

	Observed, Predicted, Q5, Q95 []float64
	Baseline                     []float64 // the training rows' mean, for each row

	Classes         []string
	Seen            []bool // whether the fit knew each class
	Labels, Guesses []int
	Probabilities   []float64 // row by row
	Decisions       []float64 // which rank rows for the second class, where there are no probabilities
	Rates           []float64 // of each class in the training rows

	LogDensity, Distance []float64
	Errors               map[string][]float64 // as in [fitting.RowScores]
}

// Score fits the rows outside fold i, and predicts those in it.
func (p *Plan) Score(ctx context.Context, i int, seed uint64, fitRows func(*table.Table) (*fit.Fit, error)) (s Score, err error) {
	defer func() {
		if err != nil && ctx.Err() == nil {
			err = fmt.Errorf("fold %d: %w", i+1, err)
		}
	}()
	fold := p.folds[i]
	train := p.table.Part(fold.Train)
	f, err := fitRows(train)
	if err != nil {
		return s, err
	}
	if p.whole {
		return scoreWhole(ctx, f, p.table.Part(fold.Test), fit.PredictSettings{Seed: seed})
	}
	m, err := Open(f)
	if err != nil {
		return s, err
	}
	m.Fit = m.Force() // the conclusion passes its verdict on
	if s, err = m.score(ctx, p.table.Part(fold.Test), p.classes, fit.PredictSettings{Seed: seed, Threads: 1}); err != nil {
		return s, err
	}
	if s.Labels != nil {
		s.setRates(subset.Pick(p.labels, fold.Train), subset.Pick(p.weights, fold.Train))
	} else if s.Observed != nil {
		// The response is as this fold's coding has it, which scale(y) learns.
		d, err := m.Coding.Design(train, withResponse)
		if err != nil {
			return s, err
		}
		s.setBaseline(d.Responses[0].Values, d.Weights)
	}
	return s, nil
}

func newScore(f *fit.Fit, t *table.Table, averaged []int, weights []float64) Score {
	return Score{Title: f.Summary.Title, Rows: t.Len(), Problems: f.Summary.Verdict.Problems, Unusable: f.Summary.Unusable(),
		Averaged: len(slices.Compact(slices.Sorted(slices.Values(averaged)))), Weights: weights}
}

var withResponse = formula.Use{Response: true, AverageUnseen: true}

// score predicts rows that are complete. Any classes come first in the score's.
func (m Model) score(ctx context.Context, t *table.Table, classes []string, settings fit.PredictSettings) (s Score, err error) {
	if scoredWhole(m.Coding.Formula()) {
		return scoreWhole(ctx, m.Fit, t, settings)
	}
	truth, err := m.Coding.Design(t, withResponse)
	if err != nil {
		return s, err
	}
	settings.EveryRow = true
	predicted, err := m.Predict(ctx, t, settings)
	if err != nil {
		return s, err
	}
	s = newScore(m.Fit, t, predicted.Averaged, truth.Weights)
	switch m.Data.Task {
	case fit.Regression:
		if predicted.Value == nil {
			return s, errors.New("the fit predicts no numbers")
		}
		s.Observed, s.Predicted, s.Q5, s.Q95 = truth.Responses[0].Values, predicted.Value, predicted.Q5, predicted.Q95
	case fit.Classification:
		labels, err := m.Coding.Labels(t, truth)
		if err != nil {
			return s, err
		}
		known := predicted.Classes
		if known == nil {
			known = m.Classes
		}
		s.Classes, s.Decisions = slices.Clone(classes), extra(predicted, "decision")
		s.classify(labels, known, predicted, m.Summary.Rows)
	default:
		s.LogDensity, s.Distance = extra(predicted, fit.LogDensity), extra(predicted, fit.Distance)
	}
	return s, nil
}

func extra(p *fit.Prediction, name string) (values []float64) {
	for _, c := range p.Extra {
		if c.Name() == name {
			values, _ = c.Numbers()
		}
	}
	return values
}

// number returns the places of labels among the classes, to which it adds new ones.
func (s *Score) number(labels []string) []int {
	places := make([]int, len(labels))
	for i, label := range labels {
		if places[i] = slices.Index(s.Classes, label); places[i] < 0 {
			places[i], s.Classes = len(s.Classes), append(s.Classes, label)
		}
	}
	return places
}

// classify restates a prediction in the score's classes, of which a fit to so
// many rows knew only some.
func (s *Score) classify(labels, known []string, predicted *fit.Prediction, fitted int) {
	places := s.number(known)
	s.Labels = s.number(labels)
	k := len(s.Classes)
	s.Seen = make([]bool, k)
	for _, c := range places {
		s.Seen[c] = true
	}
	if predicted.Label != nil {
		s.Guesses = s.number(predicted.Label)
	}
	if predicted.Probabilities == nil {
		return
	}
	s.Probabilities = make([]float64, s.Rows*k)
	for i, label := range s.Labels {
		row := s.Probabilities[i*k:][:k]
		for c, column := range predicted.Probabilities {
			row[places[c]] = column[i]
		}
		if predicted.Label == nil {
			s.Guesses = append(s.Guesses, slices.Index(row, slices.Max(row)))
		}
		if !s.Seen[label] {
			row[label] = surprise(fitted)
		}
	}
}

// surprise is the chance, by the rule of succession, of a class that none of so
// many rows had. With a chance of 0, one such row would decide the log loss.
func surprise(rows int) float64 { return 1 / float64(rows+2) }

func (s *Score) setBaseline(y, weights []float64) {
	s.Baseline = slices.Repeat([]float64{stat.Mean(y, weights)}, s.Rows)
}

func (s *Score) setRates(labels []int, weights []float64) {
	s.Rates = make([]float64, len(s.Classes))
	total := weighting.TotalWeight(weights, len(labels))
	for i, label := range labels {
		s.Rates[label] += weighting.Weight(weights, i) / total
	}
	for c, rate := range s.Rates {
		if rate == 0 {
			s.Rates[c] = surprise(len(labels))
		}
	}
}
