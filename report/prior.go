package report

import (
	"github.com/occam-bayes/occam/analysis"
	"github.com/occam-bayes/occam/internal/bayes"
	"github.com/occam-bayes/occam/internal/show/chart"
)

func priorAndPosterior(s *subject) (Plot, error) {
	if s.Traits.Program && s.Source != "" && s.Draws != nil && s.Draws.Dim > 0 && s.Draws.Dim <= bayes.PriorDimensions {
		if err := s.needData(); err != nil {
			return Plot{}, err
		}
	}
	prior, err := analysis.Prior(s.ctx, s.Fit)
	if err != nil {
		return Plot{}, unsuited(err.Error())
	}
	return s.each(false, "What the data taught. A posterior much like its prior has learnt little; one in its prior's tail is being pulled by it. A wide prior runs off the sides.", func(v variable) chart.Panel {
		low, high := bulk(v.draws)
		after := smooth(v.draws, low, high)
		after.Shape, after.Y2, after.Name, after.Colour = chart.Band, make([]float64, len(after.Y)), "posterior", chart.Faded(chart.Main, 0.55)
		p := chart.Panel{X: chart.Axis{Label: v.Name}, Y: densityAxis, Layers: []chart.Layer{after}}
		if draws := prior.Of(v.Name); draws != nil {
			from, to := bulk(draws)
			reach := 1.5 * (high - low)
			before := smooth(draws, max(min(from, low), low-reach), min(max(to, high), high+reach))
			before.Name, before.Colour, before.Size = "prior", chart.Ink, 1.2
			p.Add(before)
		}
		return p
	})
}
