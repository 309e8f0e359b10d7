package cmdstan

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/evidence"
	"github.com/occam-bayes/occam/internal/bayes/peaks"
	"github.com/occam-bayes/occam/internal/infer/sampling"
	"github.com/occam-bayes/occam/variational"
)

// scout returns a start for a chain that runs alone, and so has no others to take it
// from a mode of no mass. It is a draw from the first of some paths of Pathfinder whose
// bound is not far below the best, so that chains still find separate modes that matter.
func (s *chainRun) scout(ctx context.Context) ([][]float64, error) {
	const paths, draws, steps = 8, 10, 200
	a, err := variational.Pathfinder{Paths: paths, Draws: draws, MaxIterations: steps, History: 6, NoResample: true}.
		Approximate(ctx, s.model, variational.Settings{Seed: s.stream(startStream, 0).Uint64(), Threads: s.threads})
	if err != nil {
		return nil, ctx.Err() // the sampler may yet find a start, or else will say why not
	}
	s.remarks = append(s.remarks, "occam started this chain at a draw of Pathfinder, in place of the default init")
	ratios := floats.SubTo(make([]float64, len(a.Points)), a.LogDensity, a.LogApprox)
	low := slices.Max(ratios) - 10 - float64(s.model.Dim())/2
	return [][]float64{a.Points[slices.IndexFunc(ratios, func(ratio float64) bool { return ratio >= low })]}, nil
}

// drawWhereTheMassIs calls draw, and once more if the draws missed nearly all of the
// mass. Chains that warm-up has moved together agree even in a lesser mode, so the
// clients' R-hat would not show that.
func (s *chainRun) drawWhereTheMassIs(ctx context.Context, starts [][]float64, draw func(starts [][]float64) error) error {
	err := draw(starts)
	if err != nil || !s.draws.Run.Pooled || s.draws.Run.Improper {
		return err
	}
	found, _, err := peaks.Survey(ctx, s.model, s.draws, evidence.Settings{Seed: s.seed, Threads: s.threads})
	switch {
	case err != nil:
		s.say("Warning: warm-up moved some chains to the others, so their agreement does not rule out another mode")
	case found.Missed == nil:
	case found.Dominant && starts == nil:
		s.say("Note: the chains settled in a mode with next to no mass, so occam drew again from a greater one")
		return draw([][]float64{found.Missed})
	default:
		s.alarm(fmt.Sprintf("the draws lack about %.0f%% of the posterior, which lies near %s; give other inits, or priors that choose one mode",
			100*found.Share, sampling.Describe(s.model, found.Missed)))
	}
	return ctx.Err()
}

// alarm tells of draws that must not be used, in a line that cmdstanpy passes on.
func (s *chainRun) alarm(problem string) { s.say("Error: %s", problem) }
