package compiled

import (
	"context"
	"errors"
	"slices"

	"github.com/occam-bayes/occam/internal/engine"
	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/stan/syntax"
	"github.com/occam-bayes/occam/internal/stan/trace"
)

// Bare returns the program of the log density, which need not keep the model or
// its data in memory. It takes every fault for a rejection.
func (m *Model) Bare() (*engine.Program, error) {
	if m.density.program == nil {
		return nil, errors.New(m.slow)
	}
	return m.density.program, nil
}

// BareWith is like [Model.Bare], but after the log density its outputs are the scalars
// of some parameters and transformed parameters, in the order of their declarations
// and of memory.
func (m *Model) BareWith(ctx context.Context, variables []string) (*engine.Program, error) {
	b := graph.NewBuilder()
	rec, err := m.bound.Run(ctx, b, trace.Request{Point: b.Inputs(m.Dim()), Last: syntax.ModelBlock, Origins: true})
	if err != nil {
		return nil, err
	}
	outputs := []graph.Val{rec.Density}
	for i, v := range rec.Values {
		if slices.Contains(variables, m.bound.Variables[i].Name) {
			outputs = append(outputs, v.Vals()...)
		}
	}
	return engine.Compile(b, graph.Spec{Outputs: outputs, Guards: b.Guards(), Gradient: true}), nil
}
