// Package estimate finds the single best point of a [density.Target]: its
// posterior mode or its maximum likelihood estimate. A point is not a posterior;
// packages mcmc and montecarlo give those.
package estimate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/infer/sampling"
	"github.com/occam-bayes/occam/internal/num/optimize"
)

// Settings tunes [MAP] and [MLE]. The zero value is ready to use.
type Settings struct {
	Optimizer Optimizer // nil means LBFGS{}
	Seed      uint64    // 0 is an ordinary seed
	// Init is the first starting point, in the target's unconstrained
	// coordinates. Nil means a random one.
	Init []float64
}

// MAP returns the mode of the posterior on the parameters' own scale, so without
// the Jacobian of their constraints. A target that is no [density.Selector] is
// maximised as it is.
func MAP(ctx context.Context, target density.Target, s Settings) (*Point, error) {
	if selector, ok := target.(density.Selector); ok {
		return maximisePart(ctx, selector, density.Prior|density.Likelihood, s)
	}
	if target == nil {
		return nil, errors.New("there is no target to maximise")
	}
	return maximise(ctx, target, target, s)
}

// MLE returns the maximum of the likelihood, which the target must be able to
// tell from its prior.
func MLE(ctx context.Context, target density.Target, s Settings) (*Point, error) {
	selector, ok := target.(density.Selector)
	if !ok {
		return nil, errors.New("maximum likelihood needs a target that tells its prior from its likelihood; write it as a density.Model, or use MAP")
	}
	return maximisePart(ctx, selector, density.Likelihood, s)
}

func maximisePart(ctx context.Context, whole density.Selector, parts density.Parts, s Settings) (*Point, error) {
	objective, err := whole.Select(parts)
	if err != nil {
		return nil, err
	}
	return maximise(ctx, objective, whole, s)
}

// maxCurved is the most dimensions in which the Hessian is taken.
const maxCurved = 1500

func maximise(ctx context.Context, objective, whole density.Target, s Settings) (*Point, error) {
	dim := whole.Dim()
	switch {
	case dim == 0:
		return nil, errors.New("the model has no parameters to estimate")
	case s.Init != nil && len(s.Init) != dim:
		return nil, fmt.Errorf("the starting point has %d coordinates, and the target has %d", len(s.Init), dim)
	case s.Optimizer == nil:
		s.Optimizer = LBFGS{}
	}
	eval, stop := sampling.NewEvaluator(ctx, objective, whole)
	defer stop()
	search := &search{objective: objective, whole: whole, eval: eval, rng: sampling.Stream(s.Seed, 0), x: make([]float64, dim)}
	if err := search.start(s.Init); err != nil {
		return nil, err
	}
	if err := s.Optimizer.climb(ctx, search); err != nil {
		return nil, cmp.Or(eval.Err(), err)
	}
	p := &Point{Coordinates: search.x, Objective: eval.Try(nil, search.x), Notes: search.notes}
	// The curvature is that of the summit, which SGD only comes near.
	summit, basin := slices.Clone(search.x), optimize.Basin{Value: -p.Objective}
	result, err := optimize.LBFGS{}.Minimize(ctx, eval.Objective(), summit)
	if err == nil && dim <= maxCurved {
		basin, err = optimize.Polish(ctx, eval.Objective(), summit)
	}
	if errors.Is(err, optimize.ErrStart) { // on an edge, where there is no slope to take
		err = nil
	}
	if err := cmp.Or(eval.Err(), err); err != nil {
		return nil, err
	}
	if top := eval.Try(nil, summit); !search.rough && top >= p.Objective {
		p.Coordinates, p.Objective = summit, top
	} else if top-p.Objective > 0.5 {
		p.fail("the search stopped %.3g short of the greatest log density nearby; run more epochs, change the rate, or use --sampler map", top-p.Objective)
	}
	if dim > maxCurved {
		p.Notes = append(p.Notes, fmt.Sprintf("standard errors are not computed for more than %d parameters", maxCurved))
		if !result.Converged {
			p.fail("the search did not converge; the density may have no maximum, as in many hierarchical models, so use --sampler nuts")
		}
	} else if !p.judge(eval, summit, basin) {
		basin.Strict = false
	}
	return p, cmp.Or(p.record(ctx, whole, basin), eval.Err())
}

// judge reports whether the density falls away from x as its curvature says.
func (p *Point) judge(eval *sampling.Evaluator, x []float64, basin optimize.Basin) bool {
	const cure = "tighten the priors, or use --sampler nuts, which needs no maximum"
	if !basin.Strict || basin.Gap > 1e-3 {
		p.fail("the density has no strict maximum here, so there are no standard errors: it is unbounded, or flat because the data do not identify a parameter, or highest on a bound; %s", cure)
		return false
	}
	// Towards a bound, or under separation, it levels off instead of falling.
	top, probe := eval.Try(nil, x), make([]float64, len(x))
	for axis := range axes(basin) {
		for _, side := range []float64{-1, 1} {
			for i := range x {
				probe[i] = x[i] + side*axis[i]
			}
			if fall := top - eval.Try(nil, probe); fall < 1e-3 || math.IsInf(fall, 1) && slices.ContainsFunc(axis, func(v float64) bool { return math.Abs(v) > 100 }) {
				p.fail("the density levels off or is highest on a bound, so this estimate is arbitrary or extreme and has no standard errors; %s", cure)
				return false
			}
		}
	}
	return true
}
