package bayes

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/evidence"
	"github.com/occam-bayes/occam/internal/base/parallel"
	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/infer/psis"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/stan/anatomy"
	"github.com/occam-bayes/occam/posterior"
)

// declared is the variable in which a Stan program may give its pointwise log likelihood.
const declared = "log_lik"

// declaredRows returns the draws of each element of log_lik.
func (a *assessment) declaredRows() [][]float64 { return declaredRows(a.fit.Draws) }

func declaredRows(d *posterior.Draws) (columns [][]float64) {
	for j, v := range d.Variables {
		if spell.Base(v.Name) == declared {
			columns = append(columns, d.Column(j))
		}
	}
	return columns
}

func storedRows(d *posterior.Draws) evidence.Pointwise {
	columns := declaredRows(d)
	return evidence.Pointwise{Rows: len(columns), Chains: d.Chains, PerChain: d.PerChain, LogLik: func(dst [][]float64, rows []int) error {
		for i, row := range rows {
			copy(dst[i], columns[row])
		}
		return nil
	}}
}

// programRows returns the elements of a program's log_lik, or else its own terms.
func (a *assessment) programRows(ctx context.Context) (Rows, error) {
	p := Rows{Number: fromOne}
	p.Pointwise = storedRows(a.fit.Draws)
	stored := p.Rows > 0
	if parts, err := a.anatomy(); stored && err == nil {
		stored = !parts.LacksConstants()
	}
	terms := sync.OnceValues(func() (*anatomy.Rows, error) {
		parts, err := a.anatomy()
		if err != nil {
			return nil, err
		} else if stored {
			return parts.Declared(ctx, declared)
		}
		return parts.Rows()
	})
	if !stored {
		rows, err := terms()
		if err != nil {
			return p, fmt.Errorf("%w; to get it, compute each observation's log likelihood as %s in the generated quantities", err, declared)
		}
		traced := tracedRows{rows, a.fit.Draws, a.run.Threads}
		p.Rows, p.Counts, p.LogLik, p.Screen = rows.Len(), rows.Counts(), traced.logLik, traced.screen
	}
	p.Rebuild = CompileCost(p.Rows) / 2
	p.Without = func(_ context.Context, row int, _ float64) (density.Target, error) {
		rows, err := terms()
		if err != nil {
			return nil, err
		}
		return rows.Without(row), nil
	}
	return p, nil
}

// tracedRows is the terms of a program under its draws.
type tracedRows struct {
	*anatomy.Rows
	draws   *posterior.Draws
	threads int
}

func (t tracedRows) logLik(dst [][]float64, rows []int) error {
	const line = 8 // draws that fill a line of the cache
	evaluate, values := t.Evaluator(rows), make([]float64, line*len(rows))
	for first := 0; first < t.draws.Len(); first += line {
		n := min(line, t.draws.Len()-first)
		for s := range n {
			evaluate(values[s*len(rows):], t.draws.Point(first+s))
		}
		for i := range rows {
			for s := range n {
				dst[i][first+s] = values[s*len(rows)+i]
			}
		}
	}
	return nil
}

// screen totals the ratios of many rows, a draw at a time. Of very many rows it
// takes only 100 draws for each parameter, which keeps the Monte Carlo error of
// the total near 0.15.
func (t tracedRows) screen(ctx context.Context, elpd, lpd []float64) error {
	const (
		affordable = 2e8 // rows × draws
		inCache    = 512 // rows
		fewBlocks  = 12  // where the rows share much work, which each block repeats
	)
	n, within := t.draws.Len(), psis.Even
	if enough := max(100*t.draws.Dim, 250, affordable/t.Len()); enough < n {
		n, within = enough, psis.VeryEven
	}
	blocks := slices.Collect(slices.Chunk(subset.Sequence(t.Len()), max(inCache, min(4*t.Overhead(), t.Len()/fewBlocks+1))))
	return parallel.Each(ctx, len(blocks), t.threads, func(b int) error {
		rows := blocks[b]
		blank := func() []float64 { return make([]float64, len(rows)) }
		evaluate, base, w, ratios, squares, inverses := t.Evaluator(rows), blank(), blank(), blank(), blank(), blank()
		evaluate(base, t.draws.Point(0))
		for s := 0; s < n && ctx.Err() == nil; s++ {
			evaluate(w, t.draws.Point(s*t.draws.Len()/n))
			simd.AddRatios(ratios, squares, inverses, base, w)
		}
		for i, row := range rows {
			if score, even := (psis.Sums{Draws: n, Base: base[i], Ratios: ratios[i], Squares: squares[i], Inverses: inverses[i]}).Score(within); even {
				elpd[row], lpd[row] = score.ELPD, score.LPD
			}
		}
		return nil
	})
}
