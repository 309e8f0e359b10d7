// Package bayes takes a Stan program and its data to a finished fit: it samples
// or optimises, diagnoses, and adds the evidence and leave-one-out scores.
package bayes

import (
	"context"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/posterior"
	"github.com/occam-bayes/occam/stan"
)

// A Problem is a Stan program bound to its data, whether a user wrote it or a
// formula did.
type Problem struct {
	Model     *stan.Model
	Init      [][]float64 // as in mcmc.Settings
	Data      *fit.Data   // nil if there is no table
	Generated Generated   // nil if a user wrote it
}

// Generated is what the writer of a program knows of it, which spares an analysis
// of its terms.
type Generated interface {
	// Prior returns the program without its likelihood. It is normalised.
	Prior(ctx context.Context) (*stan.Model, error)
	// Present returns the draws with the variables that users should see, in place
	// of the program's own.
	Present(*posterior.Draws) (*posterior.Draws, error)
	// ShownAs returns the name by which users know a parameter of the program.
	ShownAs(parameter string) string
	// Fold marks the parameters that a summary leaves out by default.
	Fold([]fit.Parameter)
	// Rows returns the observations under presented draws of the model.
	Rows(ctx context.Context, model density.Target, d *posterior.Draws, threads int) Rows
	// HasEffects reports whether there are group effects or smooths.
	HasEffects() bool
	// Marginal returns the density, with or without priors, with those effects
	// integrated out. Its origin is the start.
	Marginal(ctx context.Context, priors bool, start []float64) (density.Target, error)
}
