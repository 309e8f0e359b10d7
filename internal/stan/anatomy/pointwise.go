package anatomy

import (
	"context"
	"errors"
	"fmt"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/engine"
	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/stan/syntax"
	"github.com/occam-bayes/occam/internal/stan/trace"
)

// Rows is the log likelihood of each observation.
type Rows struct {
	a      *Anatomy
	terms  []graph.Val // of one count each
	counts []float64   // nil if every row counts once
}

// ErrNoData is the reason that a program with no likelihood has no [Rows].
var ErrNoData = errors.New("the program has no likelihood")

// Declared returns as rows the elements of a variable, such as a generated quantity.
func (a *Anatomy) Declared(ctx context.Context, name string) (*Rows, error) {
	rec, err := a.bound.Run(ctx, a.b, trace.Request{Point: a.point, Last: syntax.GeneratedQuantitiesBlock})
	if err != nil {
		return nil, fmt.Errorf("%s cannot be traced: %w", name, err)
	}
	rows := &Rows{a: a}
	for _, v := range a.bound.Variables {
		n := len(v.Names())
		if v.Name == name {
			rows.terms = rec.Draw[:n]
		}
		rec.Draw = rec.Draw[n:]
	}
	return rows, nil
}

// Len is the number of observations.
func (r *Rows) Len() int { return len(r.terms) }

// Counts returns how many identical observations each row stands for, or nil if one.
func (r *Rows) Counts() []float64 { return r.counts }

// Evaluator returns a function that stores the terms of some rows at a point.
func (r *Rows) Evaluator(rows []int) func(dst, x []float64) {
	outputs := make([]graph.Val, len(rows))
	for i, row := range rows {
		outputs[i] = r.terms[row]
	}
	part, outputs := r.a.b.Excerpt(outputs)
	machine := engine.Compile(part, graph.Spec{Outputs: outputs}).NewMachine()
	return func(dst, x []float64) { machine.Forward(dst, x) }
}

// Overhead is roughly what an evaluator costs whatever its rows, in operations.
func (r *Rows) Overhead() int {
	part, _ := r.a.b.Excerpt([]graph.Val{r.terms[0], r.terms[r.Len()/2], r.terms[r.Len()-1]})
	return part.Len() + part.NumInputs()
}

// Without returns the posterior given all rows but one.
func (r *Rows) Without(row int) density.Target {
	return r.a.Compile(r.a.b.Sub(r.a.rec.Density, r.terms[row]), r.a.guards)
}
