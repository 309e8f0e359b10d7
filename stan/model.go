package stan

import (
	"context"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/stan/compiled"
)

// A Model is a program bound to its data: a log density on the unconstrained
// parameters, with the Jacobian and every constant. It is a [density.Reporter],
// [density.Explainer], [density.Coster], [density.Selector] and
// [density.Splitter], whose evaluators are [density.Gradienter]s. It is safe for
// concurrent use.
type Model compiled.Model

func (m *Model) inner() *compiled.Model { return (*compiled.Model)(m) }

// Bind reads and checks the data, runs the transformed data block and prepares
// the log density.
func (p *Program) Bind(ctx context.Context, data Data, s Settings) (*Model, error) {
	m, err := p.inner().Bind(ctx, sourceOf(data), compiled.Settings(s))
	return (*Model)(m), err
}

// Program returns the program that m was bound from.
func (m *Model) Program() *Program { return (*Program)(m.inner().Program()) }

// Dim is the number of unconstrained parameters, which may be 0.
func (m *Model) Dim() int { return m.inner().Dim() }

// NewEvaluator returns a [density.Gradienter] for one goroutine.
func (m *Model) NewEvaluator() density.Evaluator { return m.inner().NewEvaluator() }

// Cost is roughly the nanoseconds of one gradient.
func (m *Model) Cost() float64 { return m.inner().Cost() }

// Notes returns the program's notes, and then remarks on how the model has run
// so far, such as generated quantities that failed. Read them after sampling.
func (m *Model) Notes() []string { return m.inner().Notes() }

// Variables lists the scalars of the parameters, transformed parameters and
// generated quantities in CmdStan's order, the first index running fastest.
// They are named as a program would: a[1,2], t.1[3] and, for the parts of a
// complex number, z.real and z.imag.
func (m *Model) Variables() []density.Variable { return m.inner().Variables() }

// NumVariables is the length of [Model.Variables], without the cost of their names.
func (m *Model) NumVariables() int { return m.inner().NumVariables() }

// NewRecorder returns a recorder for one goroutine. Where the generated
// quantities reject a draw it stores NaN for them, and [Model.Notes] says why.
func (m *Model) NewRecorder() density.Recorder { return m.inner().NewRecorder() }

// Unconstrain overwrites the coordinates in x of each parameter that values
// holds. The other coordinates stay, so the caller chooses their start.
func (m *Model) Unconstrain(x []float64, values Data) error {
	return m.inner().Unconstrain(x, sourceOf(values))
}

// Explain names the statement, argument and value that leave x with no finite
// density or gradient, or returns nil.
func (m *Model) Explain(x []float64) error { return m.inner().Explain(x) }

// Select implements [density.Selector]. A term is prior if its variate is a
// parameter. Any other that is no Jacobian counts as likelihood.
func (m *Model) Select(parts density.Parts) (density.Target, error) { return m.inner().Select(parts) }

// Split implements [density.Splitter], with the terms sorted as by [Model.Select].
func (m *Model) Split() (prior, likelihood density.Target, err error) { return m.inner().Split() }
