package compiled

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"sync"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/engine"
	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/stan/syntax"
	"github.com/occam-bayes/occam/internal/stan/trace"
)

// A recording is the lazily compiled computation of a draw's variables.
type recording struct {
	mu      sync.Mutex
	ready   bool
	program *engine.Program // or nil, to run on plain values
	fragile bool
	err     error
}

// Prepare readies the generated quantities, and reports any fault in them that
// does not depend on a draw. Without it the first draw recorded does both.
func (m *Model) Prepare(ctx context.Context) error {
	_, err := m.prepare(ctx, false)
	return err
}

func (m *Model) prepare(ctx context.Context, constrained bool) (*recording, error) {
	r, inputs := &m.recording[0], m.Dim()
	if constrained {
		r, inputs = &m.recording[1], m.bound.Len(syntax.ParametersBlock)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ready {
		return r, r.err
	}
	b := graph.NewBuilder()
	rec, err := m.bound.Run(ctx, b, trace.Request{Point: b.Inputs(inputs), Constrained: constrained, Last: syntax.GeneratedQuantitiesBlock})
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, trace.ErrNeedsValue):
	case err != nil:
		r.err = err
	case !m.prints || rec.Prints.Is(0):
		r.program, r.fragile = engine.Compile(b, graph.Spec{Outputs: rec.Draw, Guards: b.Guards()}), rec.Fragile
	}
	r.ready = true
	return r, r.err
}

// NewRecorder returns a recorder for one goroutine. Where the generated
// quantities reject a draw it stores NaN for them, and [Model.Notes] says why.
func (m *Model) NewRecorder() density.Recorder {
	return &recorder{model: m, inputs: m.Dim(), outputs: m.bound.Len(syntax.GeneratedQuantitiesBlock)}
}

// NewGenerator returns a recorder whose x is not an unconstrained point but
// the values of the [density.Parameter] variables, as a saved fit holds them.
// Values that miss their constraint only by rounding are accepted.
func (m *Model) NewGenerator() density.Recorder {
	n := m.bound.Len(syntax.ParametersBlock)
	return &recorder{model: m, inputs: n, outputs: m.bound.Len(syntax.GeneratedQuantitiesBlock), mended: make([]float64, n)}
}

type recorder struct {
	model           *Model
	inputs, outputs int
	mended          []float64 // nil when the points are unconstrained
	recording       *recording
	machine         *engine.Machine
}

func (r *recorder) Record(dst, x []float64, rng *rand.Rand) (err error) {
	if len(x) != r.inputs || len(dst) != r.outputs {
		return errors.Join(checkLen("point", x, r.inputs), checkLen("draw", dst, r.outputs))
	}
	if rng == nil {
		return errors.New("stan: recording a draw needs a source of random numbers")
	}
	if r.recording == nil {
		prepared, err := r.model.prepare(context.Background(), r.mended != nil)
		if err != nil {
			return err
		}
		if r.recording = prepared; prepared.program != nil {
			r.machine = prepared.program.NewMachine()
		}
	}
	if r.mended != nil {
		if err := r.model.bound.Mend(r.mended, x); err != nil {
			return err
		}
		x = r.mended
	}
	if r.machine != nil {
		if r.machine.Rand = rng; r.machine.Forward(dst, x) {
			return nil
		}
	}
	return r.plainly(dst, x, rng)
}

// plainly records a draw on plain values, or finds why the compiled program failed on it.
func (r *recorder) plainly(dst, x []float64, rng *rand.Rand) error {
	request := trace.Request{Constrained: r.mended != nil, Last: syntax.GeneratedQuantitiesBlock, Print: r.machine == nil}
	rec, err := r.model.replay(x, request, rng)
	kept := r.model.bound.Len(syntax.TransformedParametersBlock)
	if err != nil && (!trace.Rejects(err) || len(rec.Draw) < kept) {
		return err
	}
	// Keeping a second try that happens to succeed would bias the draws.
	if err != nil || r.machine != nil {
		rec.Draw = rec.Draw[:kept]
		r.model.failures.add(err)
	}
	for i := range dst {
		if dst[i] = math.NaN(); i < len(rec.Draw) {
			dst[i] = rec.Draw[i].Float()
		}
	}
	return nil
}

// failures counts the draws whose generated quantities were rejected.
type failures struct {
	mu    sync.Mutex
	count int
	cause string
}

func (f *failures) add(err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.count++
	// The least in order is kept, so that the note does not depend on which chain ran first.
	if e := (*trace.Error)(nil); errors.As(err, &e) {
		if cause := fmt.Sprintf(", as at %s: %s", e.At, e.Message); f.cause == "" || cause < f.cause {
			f.cause = cause
		}
	}
}

func (f *failures) note() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.count == 0 {
		return ""
	}
	return fmt.Sprintf("the generated quantities are NaN in %d of the draws, where they failed%s", f.count, f.cause)
}
