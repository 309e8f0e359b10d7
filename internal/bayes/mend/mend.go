// Package mend rescores the rows that move a posterior too much for plain
// leave-one-out: by integrating out their group's effects, by moving the draws
// to the posterior without the row, or by sampling that posterior.
//
// Costs are rough nanoseconds, counted from operations.
package mend

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/evidence"
	"github.com/occam-bayes/occam/internal/infer/sampling"
	"github.com/occam-bayes/occam/posterior"
)

// A Problem is a fit whose rows may need mending.
type Problem struct {
	evidence.Pointwise
	Target density.Target
	Draws  *posterior.Draws // of Target

	// Integrals, if set, lists the ways to integrate for a row, the best first.
	Integrals func(row int) []Integral
	// Without, if set, returns Target less what is left out of a row. It is told
	// the variance of that over the draws.
	Without func(ctx context.Context, row int, variance float64) (density.Target, error)
	// Setup is the cost of compiling Target, and Rebuild that of a call of Without.
	Setup, Rebuild float64

	// Unlimited lifts the budget of the refits, and has the doubtful rows refitted too.
	Unlimited bool
	Seed      uint64
	Threads   int
	// Refitting, if set, is told of each refit before it starts, and of the cost of all.
	Refitting func(done, total int, cost float64)
}

// An Integral is a row's log likelihood with some parameters integrated out of
// their posterior without the row.
type Integral struct {
	LogLik func() []float64 // under evenly spaced draws, or all; not finite if it fails
	Cost   float64
}

// Mended lists the rows that each method rescored, and those that still need it.
type Mended struct{ Integrated, Matched, Refitted, Unreliable []int }

// Integrals may cost costRatio times what the fit did, and so may the rows that
// they leave unreliable. Those that are only doubtful get spareRatio. A fit is
// taken to cost at least smallFit.
const (
	costRatio, spareRatio = 3, 0.5
	smallFit              = 2e8
)

// Rows mends the scores in l, as far as its budget goes. What it mended before an
// error stands. Threads change no result.
func Rows(ctx context.Context, p Problem, l *evidence.LOO) (Mended, error) {
	run := p.Draws.Run
	own := max(smallFit, p.Setup+stepCost(p.Target)*(float64(run.Gradients)+float64(run.Evaluations)/2))
	m := &mender{Problem: p, scores: l, sway: floats.SubTo(make([]float64, p.Rows), l.LPD, l.ELPD), method: map[int]method{}, grouped: map[int]bool{}}
	for row := range p.Lone {
		m.sway[row] = max(m.sway[row], 1)
	}
	var err error
	failed := len(l.Unreliable())
	if p.Integrals != nil {
		err = m.integrate(ctx, costRatio*own)
	}
	// In a hard model a doubtful score, or one from a fair match, is too high by about 0.2. That adds up.
	const crowd = 8
	m.crowded = failed >= crowd && len(m.worstFirst(func(row int) bool { return m.fails(row) || m.doubtful(row) && !m.grouped[row] })) >= crowd
	if err == nil && p.Without != nil {
		err = m.rescue(ctx, costRatio*own)
	}
	if err == nil && p.Without != nil && len(m.worstFirst(m.fails)) == 0 {
		err = m.confirm(ctx, spareRatio*own)
	}
	var by [methods][]int
	for _, row := range slices.Sorted(maps.Keys(m.method)) {
		by[m.method[row]] = append(by[m.method[row]], row)
	}
	return Mended{by[integrated], by[matched], by[refitted], slices.Sorted(slices.Values(m.worstFirst(m.fails)))}, err
}

// stepCost is that of one step of a sampler.
func stepCost(target density.Target) float64 {
	return sampling.Cost(target) + 200 + 10*float64(target.Dim())
}

type method uint8

const (
	integrated method = iota
	matched
	refitted
	methods
)

type mender struct {
	Problem
	scores *evidence.LOO
	// sway is about the variance of the log likelihood that each score rests on.
	sway   []float64
	method map[int]method
	// grouped marks the rows that were integrated. What that leaves is their
	// pull on the scales, which no affine map follows closely.
	grouped map[int]bool
	// crowded means that so many rows failed that the doubtful ones passed by luck.
	crowded bool
	budget  float64 // that is left for matching and refitting

	frame *frame              // made by the first match
	whole *posterior.Evidence // the log integral of Target, once needed
}

// worstFirst returns the rows that are chosen: the unreliable ones, then the others, each by their sway.
func (m *mender) worstFirst(chosen func(row int) bool) (rows []int) {
	for row := range m.Rows {
		if chosen(row) {
			rows = append(rows, row)
		}
	}
	slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(m.sway[b], m.sway[a]) })
	return slices.Concat(slices.DeleteFunc(slices.Clone(rows), m.passes), slices.DeleteFunc(rows, m.fails))
}

func (m *mender) passes(row int) bool { return !m.fails(row) }

func (m *mender) fails(row int) bool {
	return m.scores.ParetoK[row] > m.scores.Threshold || (m.crowded || m.Unlimited) && m.doubtful(row)
}

// heavy reports whether a row has enough sway that its passing proves little: a
// score is too high just when the draws miss the tail that would have raised its k.
func (m *mender) heavy(row int) bool {
	return m.scores.ParetoK[row] > m.scores.Threshold || m.sway[row] > 0.25
}

// doubtful is the higher bar for the dearer methods.
func (m *mender) doubtful(row int) bool {
	return m.heavy(row) && (m.sway[row] > 0.5 || m.scores.ParetoK[row] > min(0.5, m.scores.Threshold))
}
