package occam

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/evidence"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/render"
	"github.com/occam-bayes/occam/internal/sampling"
	"github.com/occam-bayes/occam/internal/stan/anatomy"
	"github.com/occam-bayes/occam/mcmc"
	"github.com/occam-bayes/occam/posterior"
)

// A pointwise is the rows of a fit.
type pointwise struct {
	evidence.Pointwise
	number func(row int) int // as users count
	// refit returns a row's log likelihood under draws from a fit without it.
	refit func(ctx context.Context, row int) ([]float64, error)
}

// declared is the variable in which a Stan program may give its pointwise log likelihood.
const declared = "log_lik"

// declaredRows returns the draws of each element of log_lik.
func (a *assessment) declaredRows() [][]float64 { return declaredRows(a.fit.Draws) }

func declaredRows(d *posterior.Draws) (columns [][]float64) {
	for j, v := range d.Variables {
		if render.Base(v.Name) == declared {
			columns = append(columns, d.Column(j))
		}
	}
	return columns
}

func storedRows(d *posterior.Draws, columns [][]float64) pointwise {
	return pointwise{number: func(row int) int { return row + 1 }, Pointwise: evidence.Pointwise{
		Rows: len(columns), Chains: d.Chains, PerChain: d.PerChain,
		LogLik: func(dst [][]float64, rows []int) error {
			for i, row := range rows {
				for s := range dst[i] {
					dst[i][s] = columns[row][s*d.Len()/len(dst[i])]
				}
			}
			return nil
		},
	}}
}

func logLikOf(terms *anatomy.Rows, d *posterior.Draws) func(dst [][]float64, rows []int) error {
	return func(dst [][]float64, rows []int) error {
		evaluate, values := terms.Evaluator(rows), make([]float64, len(rows))
		for s := range dst[0] {
			evaluate(values, d.Point(s*d.Len()/len(dst[0])))
			for i, v := range values {
				dst[i][s] = v
			}
		}
		return nil
	}
}

func (a *assessment) rows(ctx context.Context) (pointwise, error) {
	d, columns := a.fit.Draws, a.declaredRows()
	if a.generated != nil {
		return a.generated.pointwise(d, a.Sampling, a.spec), nil
	}
	p, terms := storedRows(d, columns), (*anatomy.Rows)(nil)
	if columns == nil || a.Refit {
		parts, err := a.anatomy()
		if err == nil && columns != nil {
			terms, err = parts.Declared(ctx, declared)
		} else if err == nil {
			terms, err = parts.Rows()
		}
		if err != nil {
			return p, fmt.Errorf("%w; to get it, compute each observation's log likelihood as %s in the generated quantities", err, declared)
		}
	}
	if columns == nil {
		p.Rows, p.LogLik = terms.Len(), logLikOf(terms, d)
	}
	p.refit = func(ctx context.Context, row int) ([]float64, error) {
		without, err := a.resample(ctx, terms.Without(row), d, a.spec)
		if err != nil {
			return nil, err
		}
		logLik := [][]float64{make([]float64, without.Len())}
		return logLik[0], logLikOf(terms, without)(logLik, []int{row})
	}
	return p, nil
}

// resample draws by NUTS from a target much like the one that gave d.
func (s Sampling) resample(ctx context.Context, target density.Target, d *posterior.Draws, spec Spec) (*posterior.Draws, error) {
	return mcmc.Sample(ctx, target, mcmc.Settings{
		Sampler: mcmc.NUTS{TargetAccept: d.Run.TargetAccept, MaxDepth: s.MaxDepth}, Chains: d.Chains, Draws: d.PerChain,
		Init: spreadPoints(d, d.Chains), Seed: spec.Seed, Threads: spec.Threads,
	})
}

func (a *assessment) crossValidate(ctx context.Context) error {
	p, err := a.rows(ctx)
	if err != nil || p.Rows < 2 { // one row has no others to be predicted from
		return err
	}
	l, err := evidence.LeaveOneOut(ctx, p.Pointwise, evidence.Settings{Threads: a.spec.Threads})
	if err != nil {
		return err
	}
	var refitted []int
	if doubtful := l.Unreliable(); a.Refit && len(doubtful) > 0 {
		if a.spec.Output != nil {
			seconds := float64(len(doubtful)) * float64(a.fit.Draws.Run.Gradients) * (sampling.Cost(a.model) + 200) / 1e9
			fmt.Fprintf(a.spec.Output, "refitting without each of %s in turn: as many more fits, roughly %.1g CPU s\n", render.Count(len(doubtful), "row"), seconds)
		}
		for done, at := range doubtful {
			if progress := a.spec.progress("refitting"); progress != nil {
				progress(done, len(doubtful))
			}
			logLik, err := p.refit(ctx, l.Scored[at])
			if err != nil {
				return fmt.Errorf("the fit without row %d failed: %w", p.number(l.Scored[at]), err)
			}
			l.Repair(at, logLik)
			refitted = append(refitted, p.number(l.Scored[at]))
		}
	}
	recordLOO(a.fit, l, p.number, "add --refit to fit again without each")
	a.fit.Summary.LOO.Refitted = refitted
	return nil
}

func recordLOO(f *fit.Fit, l *evidence.LOO, number func(row int) int, cure string) {
	elpd, se, p := l.Total()
	s := &fit.LOO{ELPD: fit.Number(elpd), SE: fit.Number(se), P: fit.Number(p), MaxParetoK: fit.Number(slices.Max(l.ParetoK)), Rows: l.Rows}
	numbers := make([]float64, len(l.Scored))
	for i, row := range l.Scored {
		numbers[i] = float64(number(row))
	}
	f.Summary.LOO = s
	f.SetVector(fit.ELPD, l.ELPD)
	f.SetVector(fit.ParetoK, l.ParetoK)
	f.SetVector(fit.LOORows, numbers)
	if len(l.Scored) < l.Rows {
		s.Subsample = len(l.Scored)
		note(f, "the elpd is estimated from a sample of %d of the %d rows", len(l.Scored), l.Rows)
	}
	var named []string
	for _, at := range l.Unreliable() {
		s.Unreliable, named = append(s.Unreliable, int(numbers[at])), append(named, "row "+strconv.Itoa(int(numbers[at])))
	}
	if named != nil {
		warn(f, "the elpd is unreliable in %s that the fit leans on, with Pareto k above %.2g (%s); %s",
			render.Count(len(named), "row"), l.Threshold, strings.Join(append(named[:min(len(named), 10)], "…")[:min(len(named), 11)], ", "), cure)
	}
}

// FromDraws returns a fit of draws that were made elsewhere, such as by package
// mcmc or CmdStan. If they have a variable log_lik, it is cross-validated.
func FromDraws(ctx context.Context, d *posterior.Draws) (*fit.Fit, error) {
	f, err := fit.FromDraws(ctx, d, 0)
	if err != nil {
		return nil, err
	}
	f.Summary.Kind = Stan{}.Kind().Name
	if p := storedRows(d, declaredRows(d)); p.Rows > 1 {
		if l, err := evidence.LeaveOneOut(ctx, p.Pointwise, evidence.Settings{}); err != nil {
			warn(f, "there is no leave-one-out cross-validation: %v", err)
		} else {
			recordLOO(f, l, p.number, "fit the program with occam fit --refit")
		}
	}
	return f, ctx.Err()
}
