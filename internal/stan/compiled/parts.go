package compiled

import (
	"context"
	"errors"
	"fmt"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/engine"
	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/stan/anatomy"
	"github.com/occam-bayes/occam/internal/stan/syntax"
	"github.com/occam-bayes/occam/internal/stan/trace"
)

// Anatomy traces the program again, this time with the origin of each term.
func (m *Model) Anatomy(ctx context.Context) (*anatomy.Anatomy, error) {
	b := graph.NewBuilder()
	point := b.Inputs(m.Dim())
	rec, err := m.bound.Run(ctx, b, trace.Request{Point: point, Last: syntax.ModelBlock, Origins: true})
	if errors.Is(err, trace.ErrNeedsValue) {
		return nil, fmt.Errorf("the course of the program depends on a parameter at %s, so its terms cannot be told apart", rec.Obstacle)
	} else if err != nil {
		return nil, err
	}
	a := anatomy.New(b, m.bound, anatomy.NewSources(m.bound.Program()), point, rec)
	a.Compile = func(output graph.Val, guards []graph.Guard) density.Target {
		program := engine.Compile(b, graph.Spec{Outputs: []graph.Val{output}, Guards: guards, Gradient: true})
		return &target{model: m, program: program, cost: program.Cost(), fragile: rec.Fragile}
	}
	return a, nil
}

// Select implements [density.Selector]. A term is prior if its variate is a
// parameter. Any other that is no Jacobian counts as likelihood.
func (m *Model) Select(parts density.Parts) (density.Target, error) {
	if m.slow != "" {
		sources := anatomy.NewSources(m.bound.Program())
		return m.taped(context.Background(), func(b *graph.Builder, rec *trace.Recording) (graph.Val, error) {
			return anatomy.New(b, m.bound, sources, nil, rec).Sum(parts), nil
		}), nil
	}
	a, err := m.Anatomy(context.Background())
	if err != nil {
		return nil, err
	}
	return selection{a.Select(parts).(*target), parts}, nil
}

// A selection is some parts of a model, which can be taken in batches.
type selection struct {
	*target
	parts density.Parts
}

func (s selection) Batches(n int) ([]density.Target, error) {
	a, err := s.model.Anatomy(context.Background())
	if err != nil {
		return nil, err
	}
	return a.Batches(s.parts, n), nil
}

// Split implements [density.Splitter], with the terms sorted as by [Model.Select].
func (m *Model) Split() (prior, likelihood density.Target, err error) {
	a, err := m.Anatomy(context.Background())
	if err != nil {
		return nil, nil, err
	}
	p, err := a.Prior(false)
	if err != nil {
		return nil, nil, err
	}
	return p.Target, a.Rest(), nil
}
