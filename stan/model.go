package stan

import (
	"context"
	"errors"
	"math/rand/v2"

	"github.com/occam-bayes/occam/density"
)

var errNotYet = errors.New("stan: programs cannot run yet")

// A Model is a program bound to its data: a log density on the unconstrained
// parameters, with the Jacobian and every constant. It is a [density.Reporter],
// [density.Explainer] and [density.Coster], whose evaluators are
// [density.Gradienter]s. It is safe for concurrent use.
type Model struct{}

// Bind reads and checks the data, runs the transformed data block and prepares
// the log density.
func (p *Program) Bind(ctx context.Context, data Data, s Settings) (*Model, error) {
	return nil, errNotYet
}

// Program returns the program that m was bound from.
func (m *Model) Program() *Program { return nil }

// Dim is the number of unconstrained parameters, which may be 0.
func (m *Model) Dim() int { return 0 }

// NewEvaluator returns a [density.Gradienter] for one goroutine.
func (m *Model) NewEvaluator() density.Evaluator { return nil }

// Cost is roughly the nanoseconds of one gradient.
func (m *Model) Cost() float64 { return 0 }

// Explain names the statement, argument and value that leave x with no finite
// density or gradient, or returns nil.
func (m *Model) Explain(x []float64) error { return nil }

// Notes returns the program's notes, and then remarks on how the model has run
// so far, such as generated quantities that failed. Read them after sampling.
func (m *Model) Notes() []string { return nil }

// Variables lists the scalars of the parameters, transformed parameters and
// generated quantities in CmdStan's order, the first index running fastest.
// They are named as a program would: a[1,2], t.1[3] and, for the parts of a
// complex number, z.real and z.imag.
func (m *Model) Variables() []density.Variable { return nil }

// Prepare readies the generated quantities, and reports any fault in them that
// does not depend on a draw. Without it the first draw recorded does both.
func (m *Model) Prepare(ctx context.Context) error { return nil }

// NewRecorder returns a recorder for one goroutine. Where the generated
// quantities reject a draw it stores NaN for them, and [Model.Notes] says why.
func (m *Model) NewRecorder() density.Recorder { return nil }

// NewGenerator returns a recorder whose x is not an unconstrained point but
// the values of the [density.Parameter] variables, as a saved fit holds them.
// Values that miss their constraint only by rounding are accepted.
func (m *Model) NewGenerator() density.Recorder { return generator{} }

type generator struct{}

func (generator) Record(dst, x []float64, rng *rand.Rand) error { return errNotYet }

// Unconstrain overwrites the coordinates in x of each parameter that values
// holds. The other coordinates stay, so the caller chooses their start.
func (m *Model) Unconstrain(x []float64, values Data) error { return errNotYet }
