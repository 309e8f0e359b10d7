package cmdstan

import (
	"context"
	"fmt"
	"slices"

	"github.com/occam-bayes/occam/evidence"
	"github.com/occam-bayes/occam/internal/bayes/peaks"
	"github.com/occam-bayes/occam/internal/infer/hamilton"
	"github.com/occam-bayes/occam/internal/infer/sampling"
)

const scoutWarmup = 150

// scout returns a start for a chain that runs alone, as under cmdstanr, and so has no
// others to take it from a mode of no mass. It is the end of the first of a few short
// chains that is not far below the others, so that chains still find separate modes that matter.
func (s *chainRun) scout(ctx context.Context) ([][]float64, error) {
	const depth = 7
	plan := sampling.Plan{Chains: 4, Draws: 1, Warmup: scoutWarmup, Thin: 1, Threads: s.threads, Seed: s.stream(startStream, 0).Uint64()}
	d, err := sampling.Run(ctx, "nuts", s.model, plan, func(j *sampling.Job) error {
		return hamilton.Sample(j, hamilton.Settings{TargetAccept: 0.8, MaxDepth: depth})
	})
	if err != nil {
		return nil, err
	}
	s.remarks = append(s.remarks, "occam started this chain where a short run of four ended, in place of the default init")
	low := slices.Max(d.LogDensity) - 20 - float64(d.Dim)/2
	return [][]float64{d.Point(slices.IndexFunc(d.LogDensity, func(lp float64) bool { return lp >= low }))}, nil
}

// drawWhereTheMassIs calls draw, and once more if the draws missed nearly all of the
// mass. Chains that warm-up has moved together agree even in a lesser mode, so the
// clients' R-hat would not show that.
func (s *chainRun) drawWhereTheMassIs(ctx context.Context, starts [][]float64, draw func(starts [][]float64) error) error {
	err := draw(starts)
	if err != nil || !s.draws.Run.Pooled || s.draws.Run.Improper {
		return err
	}
	search := peaks.Search{Settings: evidence.Settings{Seed: s.seed, Threads: s.threads}}
	var found peaks.Finding
	seen, err := evidence.Bridge(ctx, s.model, s.draws, search.Settings)
	if err == nil {
		found, err = search.Run(ctx, s.model, s.draws, seen)
	}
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
