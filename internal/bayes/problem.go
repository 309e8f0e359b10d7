// Package bayes takes a Stan program and its data to a finished fit: it samples
// or optimises, diagnoses, and adds the evidence and leave-one-out scores.
package bayes

import (
	"cmp"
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
	Direct    *Direct     // nil if Model is the whole program
	Rugged    bool        // a generated program may have several modes
}

// Direct is the density of a generated program by quicker means. The problem's Model,
// and [Generated.Prior], are then only the prior of its first coordinates, on which
// the others' prior rests.
type Direct struct {
	Target, Prior density.Target
	Source        string // of the whole program
}

// TakesDirect reports whether the settings need no more of a problem than [Direct] gives.
func TakesDirect(s Sampling) bool { return cmp.Or(s.Sampler, fallback) == fallback && !s.BIC }

// Target returns the posterior.
func (p Problem) Target() density.Target {
	if p.Direct != nil {
		return p.Direct.Target
	}
	return p.Model
}

func (p Problem) source() string {
	if p.Direct != nil {
		return p.Direct.Source
	}
	return p.Model.Program().Source()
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
