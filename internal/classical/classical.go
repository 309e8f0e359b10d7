// Package classical adapts the models of model/… to tables and fits, in one file
// for each kind. An adapter asks package design for its rows, fits its model,
// writes the summary, and has package stash store the model, from which it later
// predicts.
package classical

import (
	"cmp"
	"context"
	"fmt"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/base/parallel"
	"github.com/occam-bayes/occam/internal/classical/design"
	"github.com/occam-bayes/occam/internal/fitting/across"
	"github.com/occam-bayes/occam/table"
)

// An Adapter is the settings of one kind, with its way from a table to a fit.
type Adapter interface {
	// Fit gives the summary, and stores what Predictor needs.
	Fit(ctx context.Context, job Job) (*fit.Fit, error)
	// Predictor rebuilds the model of a fit, which may come from a damaged file.
	Predictor(f *fit.Fit) (fit.Predictor, error)
}

// A Linear adapter has coefficients, whose names must mean the same in each group of a table.
type Linear interface {
	Adapter
	Needs() across.Needs
}

// A Job is what an adapter is fitted to.
type Job struct {
	Kind    string // its name, for messages
	Table   *table.Table
	Formula *formula.Formula
	Shared  *across.Coding // nil unless the table is one group of several
	Seed    uint64
	Threads int
}

// Fit is the adapter's, but returns as soon as ctx is done. A factorisation cannot be
// interrupted, and is then left to end by itself.
func Fit(ctx context.Context, a Adapter, job Job) (*fit.Fit, error) {
	return parallel.Await(ctx, func() (*fit.Fit, error) { return a.Fit(ctx, job) })
}

// A Choice is a number that is fixed, left to the data, or if neither the kind's default.
type Choice[T int | float64] struct {
	Value       T
	Fixed, Auto bool
}

// positive returns the number, or 0 to leave it open.
func (c Choice[T]) positive(flag string) (T, error) {
	if c.Fixed && !(float64(c.Value) > 0) {
		return 0, fmt.Errorf("--%s %v: give a number above 0, or auto", flag, c.Value)
	}
	return c.Value, nil
}

// units returns what is to be done to the columns, given the kind's default.
func units(standardize *bool, byDefault bool) design.Units {
	if *cmp.Or(standardize, &byDefault) {
		return design.Standardised
	}
	return design.Raw
}
