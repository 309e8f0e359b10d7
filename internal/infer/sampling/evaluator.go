package sampling

import (
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/num/finite"
)

// An Evaluator computes a log density that is finite or -Inf. After a failure
// or cancellation it is -Inf everywhere, so a sampler need only check for an
// error once an iteration.
type Evaluator struct {
	// Lenient makes NaN and +Inf count as -Inf instead of as failures. It suits
	// searches that overshoot to where any formula overflows.
	Lenient bool

	ctx        context.Context
	fail       context.CancelCauseFunc
	whole      density.Target // names the points
	values     density.Evaluator
	gradienter density.Gradienter

	nanAt                  []float64 // the first point at which leniency was needed
	nan                    float64
	gradients, evaluations int64
	_                      [64]byte // keeps the counts of two threads off one cache line
}

// NewEvaluator returns an evaluator for work outside a [Job]. Its target is
// whole, or a part of it. Call stop when done.
func NewEvaluator(ctx context.Context, target, whole density.Target) (e *Evaluator, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	return newEvaluator(ctx, cancel, target, whole), func() { cancel(nil) }
}

func newEvaluator(ctx context.Context, fail context.CancelCauseFunc, target, whole density.Target) *Evaluator {
	e := &Evaluator{ctx: ctx, fail: fail, whole: whole, values: target.NewEvaluator()}
	e.gradienter, _ = e.values.(density.Gradienter)
	return e
}

// HasGradient reports whether Gradient may be called.
func (e *Evaluator) HasGradient() bool { return e.gradienter != nil }

// NeedGradient returns an error if the target has no gradient.
func (e *Evaluator) NeedGradient(method, alternatives string) error {
	if e.HasGradient() {
		return nil
	}
	return fmt.Errorf("%s needs a gradient, which this target does not have; give it one, or use %s", method, alternatives)
}

// Counts returns the numbers of calls with and without a gradient.
func (e *Evaluator) Counts() (gradients, evaluations int64) { return e.gradients, e.evaluations }

// Err returns why evaluation has stopped, or nil.
func (e *Evaluator) Err() error {
	if e.ctx.Err() == nil {
		return nil
	}
	return context.Cause(e.ctx)
}

// LogDensity returns the log density at x.
func (e *Evaluator) LogDensity(x []float64) float64 {
	if e.ctx.Err() != nil {
		return math.Inf(-1)
	}
	e.evaluations++
	logp, err := e.values.LogDensity(x)
	if err == nil && logp <= math.MaxFloat64 {
		return logp
	}
	return e.reject(x, logp, err)
}

// Gradient returns the log density at x and stores its gradient, which the
// caller must still check, in dst.
func (e *Evaluator) Gradient(dst, x []float64) float64 {
	if e.ctx.Err() != nil {
		return math.Inf(-1)
	}
	e.gradients++
	logp, err := e.gradienter.Gradient(dst, x)
	if err == nil && logp <= math.MaxFloat64 {
		return logp
	}
	return e.reject(x, logp, err)
}

// Try evaluates leniently, with the gradient unless grad is nil. It returns -Inf
// if the point or the gradient is not finite.
func (e *Evaluator) Try(grad, x []float64) float64 {
	defer func(was bool) { e.Lenient = was }(e.Lenient)
	e.Lenient = true
	if !finite.All(x) {
		return math.Inf(-1)
	}
	if grad == nil {
		return e.LogDensity(x)
	}
	if logp := e.Gradient(grad, x); finite.All(grad) {
		return logp
	}
	return math.Inf(-1)
}

// Probe is like Try with a gradient, for points that no chain may ever reach. So neither
// a NaN nor an error there is reported.
func (e *Evaluator) Probe(grad, x []float64) float64 {
	if e.ctx.Err() == nil && finite.All(x) {
		e.gradients++
		if logp, err := e.gradienter.Gradient(grad, x); err == nil && finite.Is(logp) && finite.All(grad) {
			return logp
		}
	}
	return math.Inf(-1)
}

func (e *Evaluator) reject(x []float64, logp float64, err error) float64 {
	switch {
	case err != nil:
		e.fail(err)
	case !finite.All(x):
	case !e.Lenient:
		e.fail(e.notANumber(x, logp))
	case len(e.nanAt) == 0:
		e.nanAt, e.nan = append(e.nanAt, x...), logp
	}
	return math.Inf(-1)
}

func (e *Evaluator) notANumber(x []float64, logp float64) error {
	if math.IsNaN(logp) {
		return fmt.Errorf("the log density is NaN at %s; it must be -Inf outside its support, or the parameters bounded", Describe(e.whole, x))
	}
	return fmt.Errorf("the log density is +Inf at %s; bound the parameters away from that point, or give them a prior that does", Describe(e.whole, x))
}

// ForgetNaN forgets the values that leniency has passed over so far.
func (e *Evaluator) ForgetNaN() { e.nanAt = e.nanAt[:0] }

// ReportNaN names the first NaN or +Inf that a chain's lenient evaluator has
// passed over. It is an error, except for a target that can explain itself:
// in a Stan program NaN rejects the point, so there it is a warning.
func (j *Job) ReportNaN() error {
	for _, c := range j.Chain {
		if len(c.Eval.nanAt) == 0 {
			continue
		}
		err := c.Eval.notANumber(c.Eval.nanAt, c.Eval.nan)
		if _, ok := j.Target.(density.Explainer); !ok {
			return err
		}
		j.Warn("%v", err)
		break
	}
	return nil
}

// NoStart explains why x, the first of some tries, is no starting point.
func (e *Evaluator) NoStart(x []float64, tries int) error {
	if err := e.Err(); err != nil {
		return err
	}
	problem := fmt.Sprintf("none of %d random starting points has a finite density; at %s", tries, Describe(e.whole, x))
	if tries == 1 {
		problem = "sampling cannot start at " + Describe(e.whole, x)
	}
	if explainer, ok := e.whole.(density.Explainer); ok && finite.All(x) {
		if cause := explainer.Explain(x); cause != nil {
			return fmt.Errorf("%s:\n%w", problem, cause)
		}
	}
	const cure = "give a starting point inside the support, or declare the parameters' bounds"
	if logp, _ := e.values.LogDensity(x); !finite.Is(logp) {
		return fmt.Errorf("%s: the log density is %g; %s", problem, logp, cure)
	}
	return fmt.Errorf("%s: the gradient is not finite; %s", problem, cure)
}

// Describe names a point by its first few parameters.
func Describe(target density.Target, x []float64) string {
	const shown = 8
	variables := Variables(target)
	values := make([]float64, len(variables))
	if err := NewRecorder(target).Record(values, x, Stream(0, sharedStream)); err != nil {
		variables, values = density.Func{Args: density.Vector("coordinate", len(x))}.Variables(), x
	}
	var parts []string
	for i, v := range variables {
		if v.Role != density.Parameter {
			continue
		}
		if len(parts) == shown {
			parts = append(parts, "…")
			break
		}
		parts = append(parts, fmt.Sprintf("%s = %.6g", v.Name, values[i]))
	}
	if len(parts) == 0 {
		return "the only point of a model with no parameters"
	}
	return strings.Join(parts, ", ")
}

// Cost returns the nanoseconds that a gradient of the target is taken to cost.
func Cost(target density.Target) float64 {
	if coster, ok := target.(density.Coster); ok && coster.Cost() > 0 {
		return coster.Cost()
	}
	// Plain Go, with a few transcendental functions for each parameter.
	return 200 + 30*float64(target.Dim())
}
