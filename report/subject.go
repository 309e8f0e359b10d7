package report

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/internal/show/chart"
	"github.com/occam-bayes/occam/table"
)

// A subject is a fit, with what several of its plots share.
type subject struct {
	*fit.Fit
	report *Report
	ctx    context.Context
	only   []fit.Parameter // nil unless the user chose
	most   int             // parameters in the plot at hand
	whole  *fit.Fit        // with every row and column that is at hand, after [subject.needData]

	rows      func() (sample, error)
	simulated func() (simulated, error)
	apart     func() ([]*subject, error)
}

func newSubject(ctx context.Context, r *Report) *subject {
	s := &subject{Fit: r.fits[0].Fit, report: r, ctx: ctx}
	s.rows, s.simulated, s.apart = sync.OnceValues(s.predictSample), sync.OnceValues(s.simulate), sync.OnceValues(s.splitResponses)
	return s
}

// mass is that of the plots' intervals, as in 90%.
func (s *subject) mass() string { return fit.Percent(s.report.interval.Mass()) }

// parameters returns those to show, of the ones that keep accepts.
func (s *subject) parameters(keep func(fit.Parameter) bool) []fit.Parameter {
	unwanted := func(p fit.Parameter) bool { return !keep(p) }
	if s.only != nil {
		return slices.DeleteFunc(slices.Clone(s.only), unwanted)
	}
	return fitting.Leading(slices.DeleteFunc(slices.Clone(s.Summary.Parameters), unwanted), s.most)
}

// A variable is the draws of one parameter.
type variable struct {
	fit.Parameter
	draws []float64
}

// variables returns the parameters to show that have varying, finite draws. If
// chains is set, they must come from a sampler.
func (s *subject) variables(chains bool) ([]variable, error) {
	if s.Draws == nil || chains && s.Summary.Sampler == nil {
		return nil, unsuited("it was not fitted by a sampler")
	}
	var chosen []variable
	for _, p := range s.parameters(func(p fit.Parameter) bool { return !p.Constant && drawable(p.Q5) && drawable(p.Q95) }) {
		if draws := s.Draws.Of(p.Name); len(draws) > 1 && !slices.ContainsFunc(draws, func(x float64) bool { return !drawable(x) }) {
			chosen = append(chosen, variable{p, draws})
		}
	}
	if chosen == nil {
		return nil, errors.New("the parameters' draws are constant or not finite")
	}
	return chosen, nil
}

// each returns a plot with a panel for each variable.
func (s *subject) each(chains bool, reading string, panel func(variable) chart.Panel) (Plot, error) {
	variables, err := s.variables(chains)
	p := Plot{Reading: reading}
	for _, v := range variables {
		one := panel(v)
		if one.Height = 160; len(p.figure.Panels) > 0 { // the first legend serves all
			for i := range one.Layers {
				one.Layers[i].Name = ""
			}
		}
		p.figure.Panels = append(p.figure.Panels, one)
	}
	return p, err
}

func single(reading string, panel chart.Panel) (Plot, error) {
	return Plot{Reading: reading, figure: chart.Figure{Panels: []chart.Panel{panel}}}, nil
}

// A sample is some of the fitted rows, and their predictions.
type sample struct {
	*fit.Prediction
	table    *table.Table
	observed *table.Column // nil if there is no response
}

const (
	sampleRows = 600
	replicates = 200
)

// usable says why the fit cannot predict rows for a plot, if it is not of one of the tasks.
func (s *subject) usable(tasks ...fit.Task) error {
	switch {
	case s.Data == nil || s.Predictor == nil || !slices.Contains(tasks, s.Data.Task):
		return unsuited("its kind makes no such predictions")
	case s.Traits.Series:
		return unsuited("its predictions depend on the order of the rows; see the series plot")
	}
	return s.needData()
}

// affordable is how many predictions take well under a second. Most kinds'
// predictions do not grow with the fitted rows.
func (s *subject) affordable() int {
	rows := float64(s.Data.Rows)
	cost := rows * float64(len(s.Data.Inputs)+4)
	switch s.Traits.Cost {
	case fit.QuadraticCost:
		if rows <= 20_000 { // a larger one has inducing points
			return int(3e8 / (cost + rows*rows/20))
		}
	case fit.LinearCost:
		return int(3e8 / cost)
	}
	return math.MaxInt
}

func (s *subject) predictSample() (rows sample, err error) {
	if err := s.usable(fit.Regression, fit.Classification, fit.Clustering, fit.Projection); err != nil {
		return rows, err
	}
	chosen := evenly(s.Data.Sample.Len(), min(sampleRows, max(20, s.affordable())))
	if rows.table = s.Data.Sample.Subset(chosen); s.Data.Observed != nil {
		alone, err := table.New(s.Data.Observed)
		if err != nil {
			return rows, err
		}
		rows.observed = alone.Subset(chosen).Columns()[0]
	}
	rows.Prediction, err = s.Predict(s.ctx, rows.table, fit.PredictSettings{Replicates: replicates})
	return rows, err
}

// responses returns the sample with its response as numbers; a class is its index.
func (s *subject) responses(tasks ...fit.Task) (rows sample, y []float64, err error) {
	if err := s.usable(tasks...); err != nil {
		return rows, nil, err
	}
	if s.Data.Censored {
		return rows, nil, unsuited("a censored response is only a bound, so it is not drawn against predictions; see the survival plot")
	}
	if rows, err = s.rows(); err != nil {
		return rows, nil, err
	}
	if rows.observed == nil {
		return rows, nil, unsuited("it has no response")
	}
	if rows.Classes == nil {
		if y, err = rows.observed.Numbers(); err != nil {
			return rows, nil, unsuited("it predicts labels alone")
		}
		return rows, y, nil
	}
	for i := range rows.observed.Len() {
		y = append(y, float64(slices.Index(rows.Classes, rows.observed.Label(i))))
	}
	return rows, y, nil
}

// some says that a plot shows only part of the rows, if so.
func (s *subject) some(shown int) string {
	if shown < s.Data.Rows {
		return " Shown: " + spell.Count(shown, "row") + " of the " + spell.Count(s.Data.Rows, "row") + " fitted."
	}
	return ""
}
