package occam

import (
	"cmp"
	"context"
	"fmt"

	"github.com/occam-bayes/occam/internal/bayes"
	"github.com/occam-bayes/occam/internal/bayes/sbc"
	"github.com/occam-bayes/occam/table"
)

// Calibration returns the batch that checks the inference of a [Regression] or a
// [Stan] program, for which t is nil. It draws parameters from the prior,
// simulates data, fits them, and tests that the true values' ranks are uniform.
// Zero simulations means 200. docs/scale.md says how a program's data are simulated.
func Calibration(ctx context.Context, t *table.Table, spec Spec, simulations int) (*Batch, error) {
	const least, most = 20, 1_000_000
	if simulations = cmp.Or(simulations, 200); simulations < least || simulations > most {
		return nil, fmt.Errorf("--simulations %d: give from %d to %d", simulations, least, most)
	}
	each, err := spec.forPart()
	if err != nil {
		return nil, err
	}
	m, ok := each.Model.(bayesian)
	if !ok {
		return nil, fmt.Errorf("calibration needs a prior, so it is for formulas and Stan programs; score %s with occam cv", each.Model.Kind().Name)
	}
	s, err := m.simulate(ctx, t, each.run(), simulations)
	if err != nil {
		return nil, err
	}
	if method, _ := bayes.Choose(m.sampling()); !method.Draws() {
		return nil, fmt.Errorf("calibration needs draws, and --sampler %s gives a point", method.Name)
	}
	return newBatch("simulations", simulations, spec, func(ctx context.Context, i int) (sbc.Trial, error) {
		return s.Trial(ctx, i, m.sampling(), each.run())
	}, s.Conclude), nil
}
