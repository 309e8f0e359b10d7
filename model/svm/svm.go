// Package svm fits support vector machines, which classify or regress by a
// function Σ βᵢ·k(xᵢ, x) + bias in which most βᵢ are 0.
//
// Time grows as the rows times the support vectors, and memory only as the rows.
// No function scales the columns, which should be standardised.
package svm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/base/memory"
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/ml/covar"
	"github.com/occam-bayes/occam/internal/ml/partition"
	"github.com/occam-bayes/occam/internal/ml/standard"
	"github.com/occam-bayes/occam/internal/ml/vet"
	"github.com/occam-bayes/occam/internal/ml/weighting"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/kernel"
)

// ErrNotSeparable is wrapped by the error for classes that a hard margin cannot
// separate.
var ErrNotSeparable = errors.New("a hard margin cannot separate the classes")

// Settings tunes [Classify] and [Regress]. The zero value is ready to use.
type Settings struct {
	// Kernel is rbf if zero. A gamma that it leaves out is 1 over the sum of the
	// columns' variances, a length is the equivalent, and other parameters are 1.
	Kernel kernel.Kernel
	// C is the cost of each unit by which a row violates the margin, and +Inf is a
	// hard margin. 0 means that C, and any gamma or length left out, are chosen by
	// cross-validation on at most 1,000 rows.
	C float64
	// Weights multiplies C for each row; nil means 1.
	Weights []float64
	// Epsilon is the error that Regress ignores; nil means a tenth of the response's
	// standard deviation.
	Epsilon *float64
	// Probabilities makes Classify calibrate its decisions, at five times the cost.
	Probabilities bool
	Seed          uint64
}

// A Machine is what classifiers and regressions share.
type Machine struct {
	Kernel kernel.Kernel `json:"kernel"` // with a value for every parameter
	C      float64       `json:"c"`
	// Vectors holds the support vectors, which are the rows numbered in Support,
	// from 0. It is nil if there are none.
	Vectors *mat.Dense `json:"vectors"`
	Support []int      `json:"support"`
	AtBound int        `json:"at_bound"` // how many of them have |β| = C × their weight

	DualObjective float64 `json:"dual_objective"` // summed over pairs of classes
	Converged     bool    `json:"converged"`
	// If C was chosen, Losses has the cross-validated error rate, or mean squared
	// error, at each of Cs.
	Cs       []float64 `json:"-"`
	Losses   []float64 `json:"-"`
	Warnings []string  `json:"-"`
}

// tolerance bounds how far a row may be on the wrong side of its optimality
// condition, in units of the margin. Small problems can afford a finer one.
func tolerance(rows int) float64 {
	if rows <= blockSize {
		return 1e-5
	}
	return coarse
}

const coarse = 1e-3

// A trial fits p to the training rows and returns its total loss on the others.
type trial func(p problem, fold partition.Fold) (float64, error)

// tuning is what the choice of C and the kernel's width needs.
type tuning struct {
	x      *mat.Dense
	labels []int   // to stratify by
	unit   float64 // of the response
	trial  trial
}

// setUp returns the problem to solve, and records its settings in m.
func (m *Machine) setUp(ctx context.Context, s Settings, p problem, t tuning) (problem, error) {
	if !(s.C >= 0) {
		return p, fmt.Errorf("c is %g; give a positive number, or leave it to be chosen", s.C)
	}
	if err := vet.Weights(s.Weights, len(t.labels)); err != nil {
		return p, err
	}
	// The design, a pair's rows, their tiles, and the support vectors.
	n, columns := t.x.Dims()
	if err := memory.Afford(4*float64(n)*float64(columns), fmt.Sprintf("a machine on %d rows × %d columns", n, columns), "use fewer columns, or a sample of the rows"); err != nil {
		return p, err
	}
	sd := standard.NewWeightedScaler(t.x, s.Weights).SD
	if !finite.All(sd) {
		return p, covar.ErrOverflow
	}
	e, err := covar.Prepare(cmp.Or(s.Kernel.String(), "rbf"), sd)
	if err != nil {
		return p, err
	}
	if p.kernel, p.c = e.Evaluator(), s.C; s.C == 0 {
		if p.c, err = m.tune(ctx, p, t, s); err != nil {
			return p, err
		}
	}
	m.C, m.Converged = p.c, true
	m.Kernel, err = kernel.Parse(e.Settled(-1))
	return p, err
}

const tuningRows = 1000

// tune returns the C of least cross-validated loss, and leaves the kernel at its
// best width. Of equals it takes the typical width and the least C.
func (m *Machine) tune(ctx context.Context, p problem, t tuning, s Settings) (float64, error) {
	rng := seeded.Rand(s.Seed, 0)
	rows := subset.Sequence(len(t.labels))
	if len(rows) > tuningRows {
		rows = rng.Perm(len(rows))[:tuningRows]
	}
	folds := partition.StratifiedFolds(subset.Pick(t.labels, rows), partition.InnerFolds, rng)
	widths, typical := []float64{1}, map[*covar.Param]float64{}
	for _, param := range p.kernel.Learnt() {
		if param.Role == covar.Length || param.Role == covar.Gamma {
			widths, typical[param] = []float64{1, 2, 0.5, 0.25}, param.Value
		}
	}
	widen := func(factor float64) {
		for param, v := range typical {
			if param.Value = v * factor; param.Role == covar.Gamma {
				param.Value = v / (factor * factor)
			}
		}
	}
	total := weighting.TotalWeight(subset.Pick(s.Weights, rows), len(rows))
	for _, c := range []float64{0.01, 0.1, 1, 10, 100, 1000} {
		m.Cs = append(m.Cs, c*t.unit*(float64(len(rows))/total))
	}
	bestC, bestWidth, least := 0.0, 1.0, math.Inf(1)
	for _, width := range widths {
		widen(width)
		losses := make([]float64, len(m.Cs))
		for i, c := range m.Cs {
			p.c = c
			for _, f := range folds {
				loss, err := t.trial(p, partition.Fold{Train: subset.Pick(rows, f.Train), Test: subset.Pick(rows, f.Test)})
				if err = cmp.Or(err, ctx.Err()); err != nil {
					return 0, err
				}
				losses[i] += loss
			}
			if losses[i] /= total; losses[i] < least*(1-1e-12) {
				bestC, bestWidth, least, m.Losses = c, width, losses[i], losses
			}
		}
	}
	if widen(bestWidth); m.Losses == nil {
		return 0, errors.New("the squared errors overflow; rescale the response")
	}
	return bestC, nil
}

// add counts one solution into m.
func (m *Machine) add(s solution) {
	m.DualObjective += s.objective
	if !s.converged && m.Converged {
		m.Converged = false
		m.Warnings = append(m.Warnings, "the solver did not converge; standardise the columns, or lower c")
	}
}
