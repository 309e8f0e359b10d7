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
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/bayes"
	"github.com/occam-bayes/occam/internal/bayes/mend"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/regression/term"
	"github.com/occam-bayes/occam/posterior"
	"github.com/occam-bayes/occam/stan"
	"github.com/occam-bayes/occam/table"
)

func (m *Model) compile(ctx context.Context, rows []int) (*stan.Model, error) {
	source, data := m.Program(rows)
	return stan.Compile(ctx, source, data)
}

// problem returns the work of fitting some rows of a design that was learnt from t.
func (m *Model) problem(ctx context.Context, t *table.Table, rows []int, chains int, seed uint64) (p bayes.Problem, err error) {
	if p.Model, err = m.compile(ctx, rows); err != nil {
		return p, err
	}
	p.Generated = generated{m, t}
	// A start that a bounded link rejects is tried again nearer the response's mean.
	rng, eval := seeded.Rand(seed, 0x1417), p.Model.NewEvaluator()
	for range chains {
		x := make([]float64, p.Model.Dim())
		for share := 1.0; share > 1e-4; share /= 4 {
			for i := range x {
				x[i] = share * (2*rng.Float64() - 1)
			}
			if err := p.Model.Unconstrain(x, m.start(rng, share)); err != nil {
				return p, err
			}
			if logp, _ := eval.LogDensity(x); !math.IsInf(logp, -1) {
				break
			}
		}
		if m.Curve != nil {
			if x, err = m.likelyStart(p.Model, rng); err != nil {
				return p, err
			}
		}
		p.Init = append(p.Init, x)
	}
	return p, nil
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
	p := bayes.Rows{Number: func(row int) int { return g.table.Row(g.design.Rows[row]) }}
	p.Pointwise = evidence.Pointwise{Rows: len(g.design.Rows), LogLik: rows.LogLik, Counts: rows.Counts, Lone: rows.Lone(),
		Screen: func(ctx context.Context, elpd, lpd []float64) error { return rows.Screen(ctx, threads, elpd, lpd) }}
	const small = 5000 // rows
	p.Integrals, p.Rebuild = rows.Integrals(), bayes.CompileCost(model.Dim()+min(p.Rows, small))
	none := sync.OnceValues(func() (*stan.Model, error) { return g.Prior(ctx) })
	p.Without = func(ctx context.Context, row int, variance float64) (density.Target, error) {
		count := 1.0
		if rows.Counts != nil {
			count = rows.Counts[row]
		}
		// Subtracting the row's term spares compiling the others again, but that
		// of a row which rivals them all would leave only rounding.
		if count == 1 && (p.Rows <= small || variance > float64(p.Rows)/4) {
			return g.compile(ctx, slices.Delete(subset.Sequence(p.Rows), row, row+1))
		}
		prior, err := none()
		if err != nil {
			return nil, err
		}
		one, err := g.compile(ctx, []int{row})
		return mend.Sum{{Weight: 1, Target: model}, {Weight: -1 / count, Target: one}, {Weight: 1 / count, Target: prior}}, err
	}
	return p
}
