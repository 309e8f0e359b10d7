package report

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/internal/show/chart"
)

func (s *subject) residuals() (rows sample, y, errors []float64, err error) {
	if rows, y, err = s.responses(fit.Regression); err != nil {
		return rows, nil, nil, err
	} else if rows.Value == nil {
		return rows, nil, nil, unsuited("it predicts no numbers")
	}
	return rows, y, floats.SubTo(make([]float64, len(y)), y, rows.Value), nil
}

// quantileResiduals returns those of a formula model, which are normal under any family.
func (s *subject) quantileResiduals() (rows simulated, z []float64, err error) {
	if rows, err = s.simulated(); err != nil {
		return rows, nil, err
	}
	model, ok, err := fitting.Ability[interface {
		Residuals(d *formula.Design, y []float64) []float64
	}](s.Fit)
	if !ok {
		return rows, nil, cmp.Or[error](err, unsuited("it has no single response"))
	}
	return rows, model.Residuals(rows.Design, rows.y), nil
}

func residual(s *subject) (Plot, error) {
	const reading = "What the fit leaves unexplained should be a level, even band. A curve calls for another term, and a fan for another family or a scale formula."
	panel := func(axis chart.Axis, label string, x, y []float64) chart.Panel {
		return chart.Panel{X: axis, Y: chart.Axis{Label: label}, Layers: []chart.Layer{rule(chart.Horizontal, 0), dots(x, y)}}
	}
	if s.Traits.Noise != fit.SimulatedNoise {
		rows, _, errors, err := s.residuals()
		if err != nil {
			return Plot{}, err
		}
		return single(reading+s.some(len(errors)), panel(chart.Axis{Label: "predicted " + s.Data.Response}, "residual", rows.Value, errors))
	}
	rows, z, err := s.quantileResiduals()
	if err != nil {
		return Plot{}, err
	}
	p := Plot{Reading: "A quantile residual is a row's place in its own distribution, on a normal scale. " + reading + s.some(len(z))}
	// A prediction follows its own row's response, through any group effects, so they are left out of it.
	if population, err := s.Predict(s.ctx, rows.table, fit.PredictSettings{Mean: true, Population: true}); err == nil && population.Value != nil {
		p.figure.Panels = append(p.figure.Panels, panel(chart.Axis{Label: "predicted " + s.Data.Response}, "quantile residual", population.Value, z))
	}
	for _, c := range s.numeric(rows.table) {
		if levels, _ := c.Levels(); len(levels) > 2 && len(p.figure.Panels) < 4 {
			p.figure.Panels = append(p.figure.Panels, panel(axisOf(c), "quantile residual", continuous(c), z))
		}
	}
	return p, nil
}

func quantiles(s *subject) (Plot, error) {
	var (
		z   []float64
		err error
	)
	label, reading := "standardised residual", "Normal residuals lie along the line. Ends that bend away from it are heavy tails, skew or outliers."
	switch s.Traits.Noise {
	case fit.UnevenNoise:
		err = unsuited("its residuals are not meant to be normal")
	case fit.SimulatedNoise:
		label, reading = "quantile residual", "Each row's place in its own distribution under one draw, on a normal scale. If the family is right they lie along the line."
		_, z, err = s.quantileResiduals()
	case fit.EvenNoise:
		if _, _, z, err = s.residuals(); err == nil {
			floats.Scale(1/stat.StdDev(finites(z), nil), z)
		}
	}
	if err != nil {
		return Plot{}, err
	}
	z = finites(z)
	slices.Sort(z)
	normal := make([]float64, len(z))
	for i := range z {
		normal[i] = distuv.UnitNormal.Quantile((float64(i) + 0.5) / float64(len(z)))
	}
	return single(reading+s.some(len(z)), chart.Panel{X: chart.Axis{Label: "normal quantile"}, Y: chart.Axis{Label: label}, Layers: []chart.Layer{diagonal(normal), dots(normal, z)}})
}
