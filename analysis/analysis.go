// Package analysis answers questions of finished fits: which of several the data
// support ([Compare]), what they predict together ([Average]), how probable a
// statement is ([Test]), what a model expects on average ([Means]), and what
// difference a column makes ([Effects]).
//
// Package occam makes fits and loads them. Nothing here changes one.
package analysis

import (
	"context"
	"errors"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/bayes"
	"github.com/occam-bayes/occam/posterior"
)

// Prior returns draws from the prior of a fit: those that it holds or, for a Stan
// program, new ones. A program's data must be at hand, as occam.WithStanData
// leaves them.
func Prior(ctx context.Context, f *fit.Fit) (*posterior.Draws, error) {
	switch {
	case f.Prior != nil:
		return f.Prior, nil
	case !f.Traits.Program || f.Source == "" || f.Draws == nil:
		return nil, errors.New("it has no draws from its prior")
	}
	return bayes.ProgramPrior(ctx, f)
}
