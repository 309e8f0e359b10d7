// Package density defines the log densities that occam's samplers, optimisers
// and evidence estimators work on.
//
// A [Target] is all that a method may require. What only some methods need is
// an optional interface beside it, found by a type assertion on the target or
// on its evaluators.
package density

import "math/rand/v2"

// A Target is an unnormalised log density on ℝⁿ. It is immutable and safe for
// concurrent use.
type Target interface {
	Dim() int
	NewEvaluator() Evaluator // one for each goroutine
}

// An Evaluator computes a target's log density. It may hold scratch memory, so
// it serves one goroutine.
type Evaluator interface {
	// LogDensity returns -Inf outside the support; an error ends the run.
	LogDensity(x []float64) (float64, error)
}

// A Gradienter is an Evaluator that can also store its gradient in dst. Where
// the log density is -Inf, dst holds nothing of use.
type Gradienter interface {
	Evaluator
	Gradient(dst, x []float64) (logDensity float64, err error)
}

// A Reporter is a Target whose points map to named variables, such as the
// constrained parameters and generated quantities of a Stan program. The
// variables of any other target are its coordinates, x[1] to x[n].
type Reporter interface {
	Target
	// Variables lists the scalars that a Recorder stores, in order.
	Variables() []Variable
	NewRecorder() Recorder // one for each goroutine
}

// A Variable is one scalar of a posterior draw.
type Variable struct {
	Name string // such as "sigma" or "a[1,2]"
	Role Role
}

// A Role says how a variable arises.
type Role uint8

// The roles follow the blocks of a Stan program.
const (
	Parameter   Role = iota // declared as a parameter, on its own scale
	Transformed             // a function of the parameters
	Generated               // computed after the draw, perhaps at random
)

// A Recorder turns points into variables.
type Recorder interface {
	// Record stores the variables at x in dst, taking any randomness from rng.
	Record(dst, x []float64, rng *rand.Rand) error
}

// An Explainer is a Target that can say why a point has no finite density or
// gradient.
type Explainer interface {
	Target
	// Explain returns the cause, or nil when it finds none.
	Explain(x []float64) error
}

// A Splitter is a Target that can separate its prior from its likelihood.
type Splitter interface {
	Target
	// Split returns two targets on the same space whose log densities sum to
	// the whole. The prior includes any Jacobian. The error says why the prior
	// is not proper, or cannot be told apart.
	Split() (prior, likelihood Target, err error)
}

// A Drawer is a Target that can be sampled exactly, as some priors can.
type Drawer interface {
	Target
	// Draw stores one independent draw in dst.
	Draw(dst []float64, rng *rand.Rand) error
}

// A Coster is a Target that knows the cost of its gradient, so that a sampler
// can weigh its own arithmetic against it without reading a clock.
type Coster interface {
	Target
	// Cost is roughly the nanoseconds that a gradient takes on a current
	// processor, counted from its operations.
	Cost() float64
}
