package bayes

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/memory"
	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/internal/infer/sampling"
	"github.com/occam-bayes/occam/internal/stan/compiled"
	"github.com/occam-bayes/occam/posterior"
	"github.com/occam-bayes/occam/stan"
)

// Generate reruns the generated quantities of a fit for each of its draws. Nil data
// means those that were fitted.
func Generate(ctx context.Context, f *fit.Fit, data stan.Data, seed uint64) (_ *fit.Fit, err error) {
	defer f.Guard(&err)
	if f.Source == "" || f.Draws == nil || f.Summary.Sampler == nil {
		return nil, errors.New("generated quantities need a Stan program and draws from its posterior; refit with a sampler such as nuts")
	}
	if err := f.Usable(); err != nil {
		return nil, err
	}
	model, err := rebind(ctx, f, data)
	if err != nil {
		return nil, err
	}
	n := model.NumVariables()
	if err := memory.Afford(float64(n)*float64(f.Draws.Len()+sampling.VariableCost),
		fmt.Sprintf("storing %d draws of %d variables", f.Draws.Len(), n), "predict fewer rows at a time"); err != nil {
		return nil, err
	}
	if err := (*compiled.Model)(model).Prepare(ctx); err != nil {
		return nil, err
	}
	draws, err := generate(ctx, model, f.Draws, rand.New(rand.NewPCG(seed, 0x6e9)))
	if err != nil {
		return nil, err
	}
	generated, err := fit.FromDraws(ctx, draws, 0)
	if err != nil {
		return nil, err
	}
	generated.Source = f.Source
	generated.Summary.Warnings = append(generated.Summary.Warnings, model.Notes()...)
	if reason := f.Summary.Unusable(); reason != "" {
		generated.Summary.Verdict.Unusable = reason
		generated.Summary.Fail("these quantities are from unusable draws: " + reason)
	}
	return generated, nil
}

func generate(ctx context.Context, model *stan.Model, from *posterior.Draws, rng *rand.Rand) (*posterior.Draws, error) {
	variables, n := model.Variables(), from.Len()
	parameters, err := parameterDraws(variables, from)
	if err != nil {
		return nil, err
	}
	d := &posterior.Draws{Chains: from.Chains, PerChain: from.PerChain, Stats: from.Stats, Run: from.Run}
	d.Run.Metrics = nil // they belong to the parameters
	var places []int
	for j, v := range variables {
		if v.Role == density.Generated {
			d.Variables, places = append(d.Variables, v), append(places, j)
		}
	}
	if len(places) == 0 {
		return nil, errors.New("the program has no generated quantities; add that block, and give the new program before the fit")
	}
	d.Values = make([]float64, len(places)*n)
	generator, x, values := (*compiled.Model)(model).NewGenerator(), make([]float64, len(parameters)), make([]float64, len(variables))
	for i := range n {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for j, column := range parameters {
			x[j] = column[i]
		}
		if err := generator.Record(values, x, rng); err != nil {
			return nil, fmt.Errorf("chain %d, draw %d: %w", i/d.PerChain+1, i%d.PerChain+1, err)
		}
		for k, j := range places {
			d.Values[k*n+i] = values[j]
		}
	}
	return d, nil
}

// parameterDraws returns the draws of each parameter among variables. The draws
// must have no more elements of a parameter, and no fewer.
func parameterDraws(variables []density.Variable, from *posterior.Draws) ([][]float64, error) {
	const cure = "the program and data must give the parameters the sizes that were fitted"
	unused := make(map[string]int, len(from.Variables))
	for j, v := range from.Variables {
		unused[v.Name] = j
	}
	var columns [][]float64
	declared := map[string]bool{}
	for _, v := range variables {
		if v.Role != density.Parameter {
			continue
		}
		j, ok := unused[v.Name]
		if !ok {
			return nil, fmt.Errorf("the draws have no %s; %s", v.Name, cure)
		}
		delete(unused, v.Name)
		columns, declared[spell.Base(v.Name)] = append(columns, from.Column(j)), true
	}
	for _, v := range from.Variables {
		if _, ok := unused[v.Name]; ok && declared[spell.Base(v.Name)] {
			return nil, fmt.Errorf("the draws have %s, but the program does not; %s", v.Name, cure)
		}
	}
	return columns, nil
}
