package bayes

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/occam-bayes/occam/evidence"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/internal/bayes/mend"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/posterior"
)

// Rows is the rows of a fit, with the means to mend their scores.
type Rows struct {
	mend.Problem
	Number func(row int) int // as users count
}

func fromOne(row int) int { return row + 1 }

// CompileCost is roughly the nanoseconds that compiling a program with that many rows takes.
func CompileCost(rows int) float64 { return 3e6 + 4000*float64(rows) }

func (a *assessment) crossValidate(ctx context.Context) (err error) {
	var p Rows
	if a.Generated != nil {
		p = a.Generated.Rows(ctx, a.Target(), a.fit.Draws, a.run.Threads)
	} else if p, err = a.programRows(ctx); err != nil {
		return err
	}
	if p.Rows < 2 && !slices.ContainsFunc(p.Counts, func(n float64) bool { return n > 1 }) {
		return nil // one observation has no others to be predicted from
	}
	d := a.fit.Draws
	p.Chains, p.PerChain, p.Draws, p.Target = d.Chains, d.PerChain, d, a.Target()
	l, err := evidence.LeaveOneOut(ctx, p.Pointwise, evidence.Settings{Threads: a.run.Threads})
	if err != nil {
		return err
	}
	p.Setup, p.Unlimited, p.Seed, p.Threads, p.Refitting = CompileCost(p.Rows), a.Refit, a.run.Seed, a.run.Threads, a.refitting
	cure := "add --refit to fit again without each, which takes longer"
	if a.Refit {
		cure = "fits without them did not settle either, so score the model with occam cv"
	} else if a.fit.Summary.Verdict.Unusable != "" {
		p.Without, cure = nil, "mend the sampling first"
	}
	mended, err := mend.Rows(ctx, p.Problem, l)
	if err != nil {
		cure = "they cannot be mended: " + err.Error()
	}
	recordLOO(a.fit, l, mended, p.Number, cure)
	return nil
}

// refitting shows the progress of refits, and states the cost of those that have no budget.
func (a *assessment) refitting(done, total int, cost float64) {
	if done == 0 && a.Refit && a.run.Output != nil {
		fmt.Fprintf(a.run.Output, "refitting without each of %s in turn: as many more fits, roughly %.1g CPU s\n", spell.Count(total, "row"), cost/1e9)
	}
	if progress := a.run.Stage("refitting"); progress != nil {
		progress(done, total)
	}
}

func recordLOO(f *fit.Fit, l *evidence.LOO, mended mend.Mended, number func(row int) int, cure string) {
	numbered := func(rows []int) (numbers []int) {
		for _, row := range rows {
			numbers = append(numbers, number(row))
		}
		return numbers
	}
	elpd, se, p := l.Total()
	s := &fit.LOO{
		ELPD: fit.Number(elpd), SE: fit.Number(se), P: fit.Number(p), MaxParetoK: fit.Number(slices.Max(l.ParetoK)), Rows: len(l.ELPD),
		Unreliable: numbered(mended.Unreliable), Integrated: numbered(mended.Integrated), Matched: numbered(mended.Matched), Refitted: numbered(mended.Refitted),
	}
	s.Reliable, f.Summary.LOO = s.Unreliable == nil, s
	numbers := make([]float64, s.Rows)
	for row := range numbers {
		numbers[row] = float64(number(row))
	}
	f.SetVector(fit.ELPD, l.ELPD)
	f.SetVector(fit.ParetoK, l.ParetoK)
	f.SetVector(fit.LOORows, numbers)
	if l.Counts != nil {
		f.SetVector(fit.LOOCounts, l.Counts)
	}
	const heavy = 2 // parameters' worth
	moved := slices.Sorted(slices.Values(slices.Concat(mended.Matched, mended.Refitted)))
	if moved = slices.DeleteFunc(moved, func(row int) bool { return l.LPD[row]-l.ELPD[row] < heavy }); len(moved) > 0 {
		fitting.Note(f, "the fit leans hard on %s, which may be worth checking", nameRows(numbered(moved)))
	}
	if !s.Reliable {
		fitting.Warn(f, "the elpd is unreliable, and ranks no model: the fit leans too hard on %s (%s), with a Pareto k of up to %.2f; %s",
			spell.Count(len(s.Unreliable), "row"), nameRows(s.Unreliable), s.MaxParetoK, cure)
	}
}

func nameRows(numbers []int) string {
	const most = 10
	var names []string
	for _, n := range numbers[:min(most, len(numbers))] {
		names = append(names, "row "+strconv.Itoa(n))
	}
	if len(numbers) > most {
		names = append(names, "…")
	}
	return strings.Join(names, ", ")
}

// FromDraws summarises draws that were made elsewhere, and cross-validates any log_lik.
func FromDraws(ctx context.Context, d *posterior.Draws) (*fit.Fit, error) {
	f, err := fit.FromDraws(ctx, d, 0)
	if err != nil {
		return nil, err
	}
	if p := storedRows(d); p.Rows > 1 {
		if l, err := evidence.LeaveOneOut(ctx, p, evidence.Settings{}); err != nil {
			fitting.Warn(f, "there is no leave-one-out cross-validation: %v", err)
		} else {
			recordLOO(f, l, mend.Mended{Unreliable: l.Unreliable()}, fromOne, "occam fit, given the program and its data, mends such rows")
		}
	}
	return f, ctx.Err()
}
