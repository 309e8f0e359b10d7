package bayes

import (
	"context"
	"fmt"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/memory"
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/stan/compiled"
	"github.com/occam-bayes/occam/mcmc"
	"github.com/occam-bayes/occam/posterior"
)

// PriorDimensions is the most parameters of a program whose prior is sampled.
const PriorDimensions = 30

// ProgramPrior draws from the prior of a fit's Stan program, which the fit does not keep.
func ProgramPrior(ctx context.Context, f *fit.Fit) (*posterior.Draws, error) {
	if f.Draws.Dim > PriorDimensions || f.Draws.Dim == 0 {
		return nil, fmt.Errorf("a program's prior is drawn for 1 to %d parameters", PriorDimensions)
	}
	model, err := rebind(ctx, f, nil)
	if err != nil {
		return nil, err
	}
	parts, err := (*compiled.Model)(model).Anatomy(ctx)
	if err != nil {
		return nil, err
	}
	prior, err := parts.Prior(true)
	if err != nil {
		return nil, err
	}
	points, err := mcmc.Independent(ctx, prior.Target, mcmc.Settings{Draws: 500})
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
