package report

import (
	"fmt"

	"github.com/occam-bayes/occam/internal/base/memory"
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/show/chart"
	"github.com/occam-bayes/occam/internal/stan/anatomy"
	"github.com/occam-bayes/occam/mcmc"
	"github.com/occam-bayes/occam/posterior"
	"github.com/occam-bayes/occam/stan"
)

// priorDimensions is the most parameters of a program whose prior is sampled.
const priorDimensions = 30

func priorAndPosterior(s *subject) (Plot, error) {
	prior := s.Prior
	if prior == nil && s.Summary.Kind == "stan" && s.Source != "" && s.Draws != nil {
		if s.Draws.Dim > priorDimensions || s.Draws.Dim == 0 {
			return Plot{}, unsuited(fmt.Sprintf("a program's prior is drawn for 1 to %d parameters", priorDimensions))
		}
		err := s.needData()
		if err != nil {
			return Plot{}, err
		}
		if prior, err = s.samplePrior(); err != nil {
			return Plot{}, unsuited(err.Error())
		}
	}
	if prior == nil {
		return Plot{}, unsuited("it has no draws from its prior")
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
			before.Name, before.Colour, before.Size = "prior", chart.Hue(1), 1.8
			p.Add(before)
		}
		return p
	})
}

// samplePrior draws from the prior of a Stan program, which its fit does not keep.
func (s *subject) samplePrior() (*posterior.Draws, error) {
	var data stan.Data
	program, err := stan.Parse("model.stan", s.Source)
	if err == nil && s.StanData != nil {
		data, err = stan.ParseData("the fitted data", s.StanData)
	}
	if err != nil {
		return nil, err
	}
	model, err := program.Bind(s.ctx, data, stan.Settings{Seed: s.Draws.Run.Seed})
	if err != nil {
		return nil, err
	}
	parts, err := anatomy.Of(s.ctx, model)
	if err != nil {
		return nil, err
	}
	prior, err := parts.Prior(true)
	if err != nil {
		return nil, err
	}
	points, err := mcmc.Independent(s.ctx, prior.Target, mcmc.Settings{Draws: 500})
	if err != nil {
		return nil, err
	}
	n, recorder, rng := points.Len(), model.NewRecorder(), seeded.Rand(0, 0)
	d := &posterior.Draws{Chains: 1, PerChain: n, Variables: model.Variables()}
	if err := memory.Afford(float64(n)*float64(len(d.Variables)), "the prior's draws", "generate fewer quantities"); err != nil {
		return nil, err
	}
	d.Values = make([]float64, n*len(d.Variables))
	values := make([]float64, len(d.Variables))
	for i := range n {
		if err := recorder.Record(values, points.Point(i), rng); err != nil {
			return nil, err
		}
		for j, x := range values {
			d.Values[j*n+i] = x
		}
	}
	return d, nil
}
