package mcmc

import (
	"context"
	"errors"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/posterior"
)

// NUTS is the multinomial no-U-turn sampler.
type NUTS struct {
	TargetAccept float64 // the mean acceptance that warm-up aims at; 0 means 0.8
	MaxDepth     int     // a trajectory has under 2^MaxDepth steps; 0 means 10
}

// Sample implements [Sampler].
func (n NUTS) Sample(context.Context, density.Target, Settings) (*posterior.Draws, error) {
	return nil, errors.ErrUnsupported
}
