package crossval

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/learn"
	"github.com/occam-bayes/occam/table"
)

// A Score is what a fit predicted for the rows of one fold. It holds the slices
// that its task has.
type Score struct {
	Title    string
	Rows     int
	Skipped  int // rows that the fit could not code
	Problems []string

	Observed, Predicted, Q5, Q95 []float64
	Baseline                     []float64 // the training rows' mean, for each row

	Labels, Guesses []int
	Probabilities   []float64 // row by row, for the plan's classes
	Decisions       []float64 // which rank rows for the second class, where there are no probabilities
	Rates           []float64 // of each class in the training rows

	LogDensity, Distance []float64
}

// Score fits the rows outside fold i, and predicts those in it.
func (p *Plan) Score(ctx context.Context, i int, seed uint64, fitRows func(*table.Table) (*fit.Fit, error)) (s Score, err error) {
	defer func() {
		if err != nil && ctx.Err() == nil {
			err = fmt.Errorf("fold %d: %w", i+1, err)
		}
	}()
	fold := p.folds[i]
	train := p.table.Subset(fold.Train)
	f, err := fitRows(train)
	if err != nil {
		return s, err
	}
	coding, design, err := p.formula.Learn(train)
	if err != nil {
		return s, err
	}
	use := formula.Use{Response: f.Data.Task == fit.Regression}
	rows, cause := p.codable(coding, use, fold.Test)
	if len(rows) == 0 {
		return s, fmt.Errorf("none of its rows can be predicted: %w", cause)
	}
	test := p.table.Subset(rows)
	predicted, err := f.Predict(ctx, test, fit.PredictSettings{Seed: seed, Threads: 1})
	if err != nil {
		return s, err
	}
	s = Score{Title: f.Summary.Title, Rows: len(rows), Skipped: len(fold.Test) - len(rows), Problems: f.Summary.Verdict.Problems}
	switch f.Data.Task {
	case fit.Regression:
		// The response is as this fold's coding has it, which scale(y) learns.
		truth, err := coding.Design(test, use)
		if err != nil {
			return s, err
		}
		s.Observed, s.Predicted, s.Q5, s.Q95 = truth.Responses[0].Values, predicted.Value, predicted.Q5, predicted.Q95
		s.Baseline = slices.Repeat([]float64{stat.Mean(design.Responses[0].Values, nil)}, len(rows))
	case fit.Classification:
		s.Labels, s.Decisions = learn.Pick(p.labels, rows), extra(predicted, "decision")
		p.classify(&s, predicted, fold.Train)
	default:
		s.LogDensity, s.Distance = extra(predicted, fit.LogDensity), extra(predicted, fit.Distance)
	}
	return s, nil
}

// codable returns the rows that a coding can take, and why it refuses one that
// it cannot: a fold may hold every row of a rare level.
func (p *Plan) codable(coding *formula.Coding, use formula.Use, rows []int) (kept []int, cause error) {
	d, err := coding.Design(p.table.Subset(rows), use)
	if err == nil {
		return learn.Pick(rows, d.Rows), nil
	} else if len(rows) == 1 {
		return nil, err
	}
	first, _ := p.codable(coding, use, rows[:len(rows)/2])
	second, _ := p.codable(coding, use, rows[len(rows)/2:])
	return append(first, second...), err
}

func extra(p *fit.Prediction, name string) (values []float64) {
	for _, c := range p.Extra {
		if c.Name() == name {
			values, _ = c.Numbers()
		}
	}
	return values
}

// classify restates a prediction in the plan's classes, of which the fit may
// have seen only some.
func (p *Plan) classify(s *Score, predicted *fit.Prediction, train []int) {
	k := len(p.classes)
	s.Rates = make([]float64, k)
	for _, i := range train {
		s.Rates[p.labels[i]] += 1 / float64(len(train))
	}
	if predicted.Probabilities != nil {
		s.Probabilities = make([]float64, s.Rows*k)
	}
	for c, column := range predicted.Probabilities {
		own := slices.Index(p.classes, predicted.Classes[c])
		for i := 0; own >= 0 && i < s.Rows; i++ {
			s.Probabilities[i*k+own] = column[i]
		}
	}
	for i := range s.Rows {
		guess := -1
		if predicted.Label != nil {
			guess = slices.Index(p.classes, predicted.Label[i])
		}
		if guess < 0 {
			row := s.Probabilities[i*k:][:k]
			guess = slices.Index(row, slices.Max(row))
		}
		s.Guesses = append(s.Guesses, guess)
	}
}
