package compiled

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"sync"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/stan/syntax"
	"github.com/occam-bayes/occam/internal/stan/trace"
)

// A Model is a program bound to its data. It is safe for concurrent use.
type Model struct {
	program *Program
	bound   *trace.Bound
	prints  bool // there is somewhere to print to
	density *target
	slow    string // why the density is not compiled, or ""

	variables func() []density.Variable
	recording [2]recording // from unconstrained points, and from parameters
	failures  failures
}

// Settings are those of stan.Settings, which describes them.
type Settings struct {
	Seed       uint64
	Output     io.Writer
	NoJacobian bool
}

// Bind reads and checks the data, runs the transformed data block and prepares
// the log density.
func (p *Program) Bind(ctx context.Context, data trace.Source, s Settings) (*Model, error) {
	settings := trace.Settings{Rand: rand.New(rand.NewPCG(s.Seed, transformedDataStream)), NoJacobian: s.NoJacobian}
	if s.Output != nil {
		settings.Output = &lockedWriter{w: s.Output}
	}
	bound, err := trace.Bind(ctx, p.checked, data, settings)
	if err != nil {
		return nil, err
	}
	m := &Model{program: p, bound: bound, prints: s.Output != nil}
	m.variables = sync.OnceValue(m.listVariables)

	b := graph.NewBuilder()
	rec, err := bound.Run(ctx, b, trace.Request{Point: b.Inputs(bound.Dim), Last: syntax.ModelBlock})
	switch {
	case errors.Is(err, trace.ErrNeedsValue):
		m.slow = fmt.Sprintf("%s: the course of the program depends here on a parameter, so it is traced anew for every gradient, which is slow", rec.Obstacle)
		m.density = m.taped(ctx, nil)
	case err != nil:
		return nil, err
	default:
		m.density = m.compile(b, rec, rec.Density)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return m, nil
}

// transformedDataStream keeps the random numbers of the transformed data apart
// from those that others draw from the same seed.
const transformedDataStream = 0x7464617461

type lockedWriter struct {
	mu sync.Mutex
	w  io.Writer
}

func (l *lockedWriter) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.w.Write(line)
}

// Program returns the program that m was bound from.
func (m *Model) Program() *Program { return m.program }

// Bound returns the program with its data read, ready to be traced.
func (m *Model) Bound() *trace.Bound { return m.bound }

// Dim is the number of unconstrained parameters, which may be 0.
func (m *Model) Dim() int { return m.bound.Dim }

// NewEvaluator returns a [density.Gradienter] for one goroutine.
func (m *Model) NewEvaluator() density.Evaluator { return m.density.NewEvaluator() }

// Cost is roughly the nanoseconds of one gradient.
func (m *Model) Cost() float64 { return m.density.Cost() }

// Notes returns the program's notes, and then remarks on how the model has run
// so far, such as generated quantities that failed. Read them after sampling.
func (m *Model) Notes() []string {
	notes := m.program.Notes()
	for _, note := range []string{m.slow, m.failures.note()} {
		if note != "" {
			notes = append(notes, note)
		}
	}
	return notes
}

// Variables lists the scalars of a draw in CmdStan's order.
func (m *Model) Variables() []density.Variable { return m.variables() }

// NumVariables is the length of [Model.Variables], without the cost of their names.
func (m *Model) NumVariables() int { return m.bound.Len(syntax.GeneratedQuantitiesBlock) }

func (m *Model) listVariables() []density.Variable {
	roles := [syntax.BlockCount]density.Role{
		syntax.TransformedParametersBlock: density.Transformed, syntax.GeneratedQuantitiesBlock: density.Generated,
	}
	all := make([]density.Variable, 0, m.NumVariables())
	for _, v := range m.bound.Variables {
		for _, name := range v.Names() {
			all = append(all, density.Variable{Name: name, Role: roles[v.Block]})
		}
	}
	return all
}

// Unconstrain overwrites the coordinates in x of each parameter that values
// holds. The other coordinates stay, so the caller chooses their start.
func (m *Model) Unconstrain(x []float64, values trace.Source) error {
	if err := checkLen("point", x, m.Dim()); err != nil {
		return err
	}
	return m.bound.Unconstrain(x, values)
}

func checkLen(what string, x []float64, want int) error {
	if len(x) != want {
		return fmt.Errorf("stan: the %s has %d values, but the model's has %d", what, len(x), want)
	}
	return nil
}

// replay runs the program on plain values.
func (m *Model) replay(x []float64, r trace.Request, rng *rand.Rand) (*trace.Recording, error) {
	b := graph.NewBuilder()
	b.Rand, r.Point = rng, graph.Consts(x)
	return m.bound.Run(context.Background(), b, r)
}
