package regression

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/evidence"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/bayes"
	"github.com/occam-bayes/occam/internal/bayes/mend"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/regression/prior"
	"github.com/occam-bayes/occam/internal/regression/term"
	"github.com/occam-bayes/occam/posterior"
	"github.com/occam-bayes/occam/stan"
	"github.com/occam-bayes/occam/table"
)

// An author is a [Model] or a [joint].
type author interface {
	Title() string
	Program(rows []int) (source string, data stan.Values)
	Present(*posterior.Draws) (*posterior.Draws, error)
	slots() []*prior.Slot
	start(rng *rand.Rand, share float64) stan.Values
	curved() bool // some mean is non-linear
	mixed() bool  // the family is a mixture
	// problem returns the work of fitting some rows of a design that was learnt from t.
	problem(ctx context.Context, t *table.Table, rows []int, chains int, seed uint64) (bayes.Problem, error)
	checkSimulable() error
	// simulated returns the same with the responses that one of some presented draws gives.
	simulated(values []float64, draw int, rng *rand.Rand) (author, error)
}

func compile(ctx context.Context, a author, rows []int) (*stan.Model, error) {
	source, data := a.Program(rows)
	return stan.Compile(ctx, source, data)
}

func (m *Model) compile(ctx context.Context, rows []int) (*stan.Model, error) {
	return compile(ctx, m, rows)
}

func (m *Model) problem(ctx context.Context, t *table.Table, rows []int, chains int, seed uint64) (bayes.Problem, error) {
	return pose(ctx, m, generated{m, t}, rows, chains, seed)
}

func pose(ctx context.Context, m author, g bayes.Generated, rows []int, chains int, seed uint64) (p bayes.Problem, err error) {
	if p.Model, err = compile(ctx, m, rows); err != nil {
		return p, err
	}
	p.Generated, p.Rugged = g, m.curved() || m.mixed()
	p.Init, err = starts(m, p.Model, p.Model, chains, seed)
	return p, err
}

// starts returns a point for each chain, in the coordinates that a program and a target share.
func starts(m author, program *stan.Model, target density.Target, chains int, seed uint64) (all [][]float64, err error) {
	// A start that a bounded link rejects is tried again nearer the response's mean.
	rng, eval := seeded.Rand(seed, 0x1417), target.NewEvaluator()
	for range chains {
		x := make([]float64, program.Dim())
		for share := 1.0; share > 1e-4; share /= 4 {
			for i := range x {
				x[i] = share * (2*rng.Float64() - 1)
			}
			if err := program.Unconstrain(x, m.start(rng, share)); err != nil {
				return nil, err
			}
			if logp, _ := eval.LogDensity(x); !math.IsInf(logp, -1) {
				break
			}
		}
		if m.curved() {
			if x, err = likelyStart(m, program, eval, rng); err != nil {
				return nil, err
			}
		}
		all = append(all, x)
	}
	return all, nil
}

// start returns values of the parameters other than the effects, each within a
// share, up to 1, of its reach.
func (m *Model) start(rng *rand.Rand, share float64) stan.Values {
	start := term.Start{Values: stan.Values{}, Share: share, Rand: rng}
	for part := range m.sums {
		m.sums[part].Start(start)
	}
	if m.cutPrior != nil {
		cuts := m.pilotCuts()
		simd.Affine(cuts, 1, cuts, -m.sums[0].RoughLevel())
		start.Values["cuts"] = stan.Reals(cuts)
	}
	m.startCurve(start)
	m.startSimplex(start)
	m.startInOrder(start)
	for name, s := range m.freeParameters {
		start.Values[name] = stan.Real(s.Pick(start.Jitter()))
	}
	return start.Values
}

// generated implements [bayes.Generated].
type generated struct {
	*Model
	table *table.Table
}

func (g generated) Prior(ctx context.Context) (*stan.Model, error) { return g.compile(ctx, []int{}) }

func (m *Model) checkIntegrable() (err error) {
	for _, s := range m.termSums() {
		err = cmp.Or(err, s.CheckIntegrable())
	}
	return err
}

var shownAs = map[string]string{"L": "cor", "white": "b", "centre": "intercept", "cuts": "threshold"}

func (generated) ShownAs(parameter string) string {
	base, _, _ := strings.Cut(parameter, "_") // the rest says whose it is
	return cmp.Or(shownAs[base], base)
}

func (g generated) Rows(ctx context.Context, model density.Target, d *posterior.Draws, threads int) bayes.Rows {
	rows := g.Model.Rows(g.Posterior(d.Values))
	p := leaveOut(ctx, g.Model, model, g.table, g.design, evidence.Pointwise{LogLik: rows.LogLik, Counts: rows.Counts, Lone: rows.Lone(),
		Screen: func(ctx context.Context, elpd, lpd []float64) error { return rows.Screen(ctx, threads, elpd, lpd) }})
	p.Integrals = rows.Integrals()
	return p
}

// leaveOut returns the rows of a design, with the means to fit a model again without one.
func leaveOut(ctx context.Context, a author, model density.Target, t *table.Table, d *formula.Design, rows evidence.Pointwise) bayes.Rows {
	const small = 5000 // rows
	p := bayes.Rows{Number: func(row int) int { return t.Row(d.Rows[row]) }}
	p.Pointwise = rows
	p.Rows, p.Rebuild = len(d.Rows), bayes.CompileCost(model.Dim()+min(len(d.Rows), small))
	none := sync.OnceValues(func() (*stan.Model, error) { return compile(ctx, a, []int{}) })
	p.Without = func(ctx context.Context, row int, variance float64) (density.Target, error) {
		count := 1.0
		if rows.Counts != nil {
			count = rows.Counts[row]
		}
		// Subtracting the row's term spares compiling the others again, but that
		// of a row which rivals them all would leave only rounding.
		if count == 1 && (p.Rows <= small || variance > float64(p.Rows)/4) {
			return compile(ctx, a, slices.Delete(subset.Sequence(p.Rows), row, row+1))
		}
		prior, err := none()
		if err != nil {
			return nil, err
		}
		one, err := compile(ctx, a, []int{row})
		return mend.Sum{{Weight: 1, Target: model}, {Weight: -1 / count, Target: one}, {Weight: 1 / count, Target: prior}}, err
	}
	return p
}
