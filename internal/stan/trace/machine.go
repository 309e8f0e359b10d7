// Package trace runs checked Stan programs on a graph.Builder.
//
// With the parameters as inputs, one run records the whole computation: loops
// unroll, functions inline, data folds to constants, and both sides of a branch
// on a parameter are recorded. A program whose course cannot be recorded so is
// run on a tape, once for each point. With constants for the parameters, the
// same code is a plain interpreter.
package trace

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/occam-bayes/occam/internal/base/memory"
	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/stan/check"
	"github.com/occam-bayes/occam/internal/stan/library"
	"github.com/occam-bayes/occam/internal/stan/syntax"
	"github.com/occam-bayes/occam/internal/stan/value"
)

// Limits on one run of a program, far above the needs of real ones. A step is a
// statement, an operation, or eight elements of a container.
const (
	MaxSteps      = 500_000_000
	MaxWhileSteps = 100_000_000 // in one while loop
	MaxTrace      = 1 << 30     // bytes recorded
	MaxWhileTrace = 1 << 28     // bytes recorded in one while loop
	MaxRecursion  = 10_000      // calls in progress
	MaxScalars    = 10_000_000  // in the parameters, transformed parameters and generated quantities

	maxHeight    = 400_000 // of the trees of the calls in progress, to bound Go's stack
	pollInterval = 1 << 12
)

// ErrNeedsValue means that a program must be run on a tape or on constants.
var ErrNeedsValue = errors.New("the course of the program depends on its parameters")

// An Error is a failure while running a program, and the panic that ends the run.
type Error struct {
	At      syntax.Span
	Message string
	// Rejects marks a value as the fault, which rules out one point. Any other
	// fault, such as an index out of range, ends the run.
	Rejects bool

	limit bool  // the fault stands whether or not the code is reached
	cause error // a want of memory
}

func (e *Error) Error() string { return syntax.Errorf(e.At, "%s", e.Message).Error() }

func (e *Error) Unwrap() error { return e.cause }

// Rejects reports whether err only rules out the point at which it arose.
func Rejects(err error) bool {
	var e *Error
	return errors.As(err, &e) && e.Rejects
}

// A slot holds a variable, which owns its memory.
type slot struct {
	value.Value
	path graph.Val // where it was declared
}

// A machine is the state of one run.
type machine struct {
	simulation *simulation // nil unless data are being drawn

	*graph.Builder
	ctx    context.Context
	call   library.Call
	output io.Writer // or nil
	bound  *Bound
	rec    Recording

	profiles Profiles // or nil

	symbolic bool // there is output, but the values to print are not known
	origins  bool // the terms keep their origins
	inSolver bool // the run is one call of a solver's function

	failure   *Error // the last that became a guard
	abandoned bool   // a panic that no branch handles is on its way

	frame  []slot
	spare  []slot // for the frames of calls
	args   []value.Value
	picks  []pick
	at     *syntax.Span
	stmt   *syntax.Span
	calls  []activation
	nested nesting

	result  value.Value // of the function in progress, where it has returned
	returns int         // made so far by that function
	loop    loopState

	steps, nextPoll int
	held            int // scalars in the variables in scope
	largest         int // scalars in one container so far
}

type activation struct {
	function *check.Function
	from     *syntax.Span
	path     graph.Val
}

// A nesting measures the calls in progress, those around a solver included.
type nesting struct{ depth, height int }

func (p *Bound) newMachine(ctx context.Context, b *graph.Builder) *machine {
	return &machine{Builder: b, ctx: ctx, call: library.Call{Builder: b}, bound: p, at: new(syntax.Span)}
}

// protect runs f and returns its failure.
func (m *machine) protect(f func()) (err error) {
	defer m.watch()()
	defer func() {
		switch r := m.locate(recover()).(type) {
		case nil:
		case *Error:
			err = r
		case graph.NeedsValue:
			m.rec.Obstacle, err = *m.at, ErrNeedsValue
		case interruption:
			err = r.error
		default:
			panic(r)
		}
	}()
	f()
	return nil
}

// An interruption is the panic that carries an error which needs no position.
type interruption struct{ error }

// locate turns a recovered failure of the library into an Error.
func (m *machine) locate(recovered any) any {
	if e, ok := recovered.(*library.Error); ok {
		return m.fault(m.at, e.Domain, e.Message)
	}
	return recovered
}

func (m *machine) fault(at syntax.Node, rejects bool, message string) *Error {
	if len(m.calls) > 0 {
		outer := m.calls[0]
		message += fmt.Sprintf(" (in %s", m.calls[len(m.calls)-1].function.Name.Name)
		if outer.from.File != nil {
			message += fmt.Sprintf(", reached from line %d", outer.from.Line())
		}
		message += ")"
	}
	return &Error{At: at.Where(), Message: message, Rejects: rejects}
}

// fail ends the run.
func (m *machine) fail(at syntax.Node, format string, args ...any) {
	panic(m.fault(at, false, fmt.Sprintf(format, args...)))
}

// refuse ends the run at a limit.
func (m *machine) refuse(at syntax.Node, format string, args ...any) {
	f := m.fault(at, false, fmt.Sprintf(format, args...))
	f.limit = true
	panic(f)
}

// spend counts steps, and now and then checks the limits and the context.
func (m *machine) spend(steps int) {
	if m.steps += steps; m.steps >= m.nextPoll {
		m.poll()
	}
}

func (m *machine) poll() {
	m.nextPoll = m.steps + pollInterval
	if err := m.ctx.Err(); err != nil {
		panic(interruption{err})
	}
	if m.steps > MaxSteps {
		m.tooLong(m.at)
	}
	m.Growing()
}

func (m *machine) tooLong(at syntax.Node) {
	m.refuse(at, "the program would take more than the limit of %d steps here; look for a loop or a recursion that runs too long", MaxSteps)
}

const (
	// Compiling a recording peaks at so many bytes for each of its own, and for each
	// node. These fit a regression, an outer product and a recurrence.
	perByte, perNode = 4, 64
	// temporaries is how many containers an expression holds at once: two operands and a result.
	temporaries = 3
)

// watch makes m the watcher of its builder, until undo is called.
func (m *machine) watch() (undo func()) {
	before := m.Watcher
	if before != (Unwatched{}) {
		m.Watcher = m
	}
	return func() { m.Watcher = before }
}

func (m *machine) recorded() int { return m.Size() + 8*(len(m.rec.target)+len(m.rec.jacobian)) }

// Unwatched is the Watcher of a builder that repeats a run, which must not be refused.
type Unwatched struct{}

// Growing implements [graph.Watcher].
func (Unwatched) Growing() {}

// Allocating implements [graph.Watcher].
func (Unwatched) Allocating(int) {}

// Growing implements [graph.Watcher].
func (m *machine) Growing() {
	if m.recorded() > MaxTrace {
		m.refuse(m.at, "%s takes %s, over the limit of %s; %s", m.work(), memory.Size(float64(m.recorded())), memory.Size(MaxTrace), smaller)
	}
	values := float64((perByte*m.recorded()+perNode*m.Len())/8 + m.held + m.passing())
	if memory.Afford(values, "", "") == nil { // spare the words
		return
	}
	if err := memory.Afford(values, m.work(), smaller); err != nil {
		f := m.fault(m.at, false, err.Error())
		f.limit, f.cause = true, err
		panic(f)
	}
}

// passing is the most scalars that the expression in progress may hold beside the variables.
func (m *machine) passing() int {
	if m.largest == 0 {
		return 0
	}
	n := m.largest
	for _, arg := range m.args {
		if !m.bound.isData(arg) {
			n += len(arg.Data)
		}
	}
	return max(n, temporaries*m.largest)
}

// Allocating implements [graph.Watcher].
func (m *machine) Allocating(vals int) {
	m.largest = max(m.largest, vals)
	m.Growing()
}

const smaller = "use fewer rows or a smaller model"

func (m *machine) work() string {
	if m.largest == 0 {
		return "the computation so far"
	}
	return fmt.Sprintf("the computation so far, with a value of %d numbers,", m.largest)
}

// size is the number of scalars in v.
func size(v value.Value) int {
	if v.Kind != value.Tuple {
		return v.Len()
	}
	n := 0
	for _, field := range v.Fields {
		n += size(field)
	}
	return n
}

// known returns a number that cannot be left as a node.
func (m *machine) known(e check.Expr) float64 {
	x := m.eval(e).X
	if x.IsConst() {
		return x.Float()
	}
	m.at = &e.Info().Span
	return m.Force(x)
}

func (m *machine) integer(e check.Expr) int { return int(m.known(e)) }
