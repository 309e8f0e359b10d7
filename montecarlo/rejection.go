package montecarlo

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/infer/sampling"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/optimize"
	"github.com/occam-bayes/occam/mcmc"
	"github.com/occam-bayes/occam/posterior"
)

// Rejection is rejection sampling, whose draws are exact and independent.
type Rejection struct {
	// Envelope draws the proposals. Its LogDensity is not normalised but raised
	// to lie over the target's everywhere: where it does not, sampling fails. The
	// zero value is a t distribution, for up to 10 dimensions.
	Envelope Proposal
}

// The work of rejection is refused below this rate of acceptance.
const leastAcceptance = 2e-5

// Sample implements [mcmc.Sampler].
func (r Rejection) Sample(ctx context.Context, target density.Target, s mcmc.Settings) (*posterior.Draws, error) {
	given, most := r.Envelope.Draw != nil, 10
	if given != (r.Envelope.LogDensity != nil) {
		return nil, errors.New("an envelope needs both its Draw and its LogDensity")
	} else if given {
		most = math.MaxInt
	}
	return run(ctx, "rejection", target, s, most, func(j *sampling.Job) error {
		newSource, height, cure := func() source { return sourceOf(r.Envelope, target) }, 0.0, "raise the envelope"
		if !given {
			shape, points, err := survey(j.Context(), target, s)
			if err != nil {
				return err
			}
			newSource, cure = func() source { return student(shape, 1) }, "its tails are too heavy for rejection, so use nuts or importance"
			height = highest(j, newSource(), points) + 0.1
		}
		j.Out.Stats.Accept = make([]float64, j.Out.Len())
		return j.Each(func(c *sampling.Chain) error {
			envelope, u, tries := newSource(), make([]float64, j.Dim), 0.0
			for kept := 0; kept < j.Draws; {
				envelope.draw(u, c.Rand)
				logp, logRatio := envelope.weigh(c.Eval, u)
				switch tries++; {
				case logRatio > height+1e-9 || logRatio != logRatio:
					return fmt.Errorf("the target is %.3g times its envelope at %s, which would bias the draws; %s", math.Exp(logRatio-height), sampling.Describe(target, u), cure)
				case tries*leastAcceptance > float64(kept+20):
					return fmt.Errorf("only %d of %.0f proposals were accepted; use a tighter envelope, or nuts", kept, tries)
				case -c.Rand.ExpFloat64() < logRatio-height:
					c.Keep(u, logp)
					kept++
					_ = c.Tick()
				}
				if err := j.Err(); err != nil {
					return err
				}
			}
			for i := range j.Draws {
				j.Out.Stats.Accept[c.Index*j.Draws+i] = float64(j.Draws) / tries
			}
			return nil
		})
	})
}

// highest returns the greatest log ratio of the target to a source, by climbing
// from the highest of the pilot's points and of the source's own.
func highest(j *sampling.Job, s source, points linalg.Matrix) float64 {
	const probes, climbs = 20_000, 8
	eval, rng := j.Chain[0].Eval, j.SharedRand()
	depth := func(u []float64) float64 {
		_, logRatio := s.weigh(eval, u)
		return -logRatio
	}
	best := math.Inf(1)
	for climb := range climbs {
		u, start, lowest := make([]float64, j.Dim), []float64(nil), math.Inf(1)
		for i := climb; i < points.Rows+probes; i += climbs {
			if i < points.Rows {
				copy(u, points.Row(i))
			} else {
				s.draw(u, rng)
			}
			if d := depth(u); d < lowest {
				start, lowest = slices.Clone(u), d
			}
		}
		if start != nil {
			// A failed search leaves the start, and an envelope that is too low shows in sampling.
			_, _ = optimize.LBFGS{MaxIterations: 100}.Minimize(j.Context(), optimize.Differenced(depth), start)
			best = min(best, lowest, depth(start))
		}
	}
	return -best
}
