package cmdstan

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/internal/base/memory"
	"github.com/occam-bayes/occam/internal/infer/sampling"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/optimize"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// An ending is why a search stopped, with CmdStan's code for that.
type ending struct {
	code float64
	text string
}

var (
	smallStep   = ending{10, "Convergence detected: absolute parameter change was below tolerance"}
	smallGain   = ending{20, "Convergence detected: absolute change in objective function was below tolerance"}
	converged   = ending{21, "Convergence detected: relative change in objective function was below tolerance"}
	outOfSteps  = ending{40, "Maximum number of iterations hit, may not be at an optimum"}
	withoutPeak = ending{-1, "Line search failed: the density rises without bound, as that of many hierarchical models does; tighten the priors, or sample"}
)

// optimize runs L-BFGS whatever the algorithm, since all have the same end.
func (r *run) optimize(ctx context.Context) error {
	if err := r.needParameters(); err != nil {
		return err
	}
	starts, err := r.starts(ctx, 1)
	if err != nil {
		return err
	}
	eval, stop := sampling.NewEvaluator(ctx, r.model, r.model)
	defer stop()
	x, given := starts[0], r.method.part("algorithm").chosen()
	before, height := slices.Clone(x), eval.Try(nil, x)
	r.say("Initial log joint probability = %.6g", height)
	r.remarks = append(r.remarks, "occam searched by L-BFGS and Newton steps, with its own tolerances in place of the defaults above")

	var end ending
	err = r.writeSheet(r.paths[0], 0, r.columns("lp__", "converged__"), func(out *sheet) (failure error) {
		const epsilon = 0x1p-52
		search := optimize.LBFGS{
			Memory: int(given.part("history_size").ifGiven()), MaxIterations: r.method.part("iter").int(),
			GradientTolerance: given.part("tol_grad").ifGiven(), ValueTolerance: epsilon * given.part("tol_rel_obj").ifGiven(),
			Observe: func(x []float64, value float64) bool {
				if r.method.part("save_iterations").on() {
					failure = out.point(before, height, 0)
				}
				if -value-height < given.part("tol_obj").ifGiven() {
					end = smallGain
				} else if floats.Distance(x, before, 2) < given.part("tol_param").ifGiven() {
					end = smallStep
				}
				copy(before, x)
				height = -value
				return failure == nil && end == ending{}
			},
		}
		result, err := search.Minimize(ctx, eval.Objective(), x)
		if result.Converged {
			end, err = r.finish(ctx, eval, x)
		}
		if err := cmp.Or(failure, eval.Err(), err); err != nil {
			return err
		}
		end = cmp.Or(end, outOfSteps)
		height = eval.Try(nil, x)
		r.say("After %d iterations the log probability is %.6g", result.Iterations, height)
		return out.point(x, height, end.code)
	})
	if err != nil {
		return err
	}
	if r.sayNotes(); end == withoutPeak {
		// cmdstanr takes "Optimization terminated with error" on standard output for success,
		// and cmdstanpy's require_converged looks for "Line search failed".
		return errors.New(end.text)
	}
	r.say("Optimization terminated normally: \n  %s", end.text)
	return nil
}

// finish polishes the point where a search could gain no more, and judges it.
func (r *run) finish(ctx context.Context, eval *sampling.Evaluator, x []float64) (ending, error) {
	const mostCurved = 500
	if len(x) <= mostCurved {
		basin, err := optimize.Polish(ctx, eval.Objective(), x)
		if err != nil || basin.Strict && basin.Gap < 1e-3 && !stillRises(eval, x) {
			return converged, err
		}
		r.say("Warning: the density has no smooth and strict maximum here, so other points may be as high or higher")
	}
	if stillRises(eval, x) {
		return withoutPeak, nil
	}
	return converged, nil
}

// stillRises tells a search that only rounding has stopped from one at a kink, on a
// flat ridge or on a bound. Its slope goes on for a whole unit, or until numbers overflow.
func stillRises(eval *sampling.Evaluator, x []float64) bool {
	const level, steep, overflows, far = 0.05, 1e12, 300, 1e15
	grad, probe := make([]float64, len(x)), slices.Clone(x)
	height := eval.Try(grad, x)
	for i, slope := range grad {
		if math.Abs(x[i]) > far && slope != 0 || math.Abs(slope) > steep {
			return true
		}
		if math.Abs(slope) < level {
			continue
		}
		probe[i] += math.Copysign(1, slope)
		rise := eval.Try(nil, probe) - height
		if probe[i] = x[i]; rise > math.Abs(slope)/2 || math.IsInf(rise, -1) && x[i] < -overflows {
			return true
		}
	}
	return false
}

// laplace draws from the normal that has the density's curvature at a given mode.
func (r *run) laplace(ctx context.Context) error {
	path, dim := r.method.part("mode").value, r.model.Dim()
	if path == "" {
		return errors.New("laplace needs mode=, the output of optimize or a file of values")
	}
	if err := cmp.Or(r.needParameters(), memory.Afford(2*math.Pow(float64(dim), 2), "the Hessian", "use pathfinder or sample")); err != nil {
		return err
	}
	points, err := r.readPoints(path)
	if err != nil {
		return err
	}
	eval, stop := sampling.NewEvaluator(ctx, r.model, r.model)
	defer stop()
	peak, grad := sampling.Peak{X: points[len(points)-1]}, make([]float64, dim)
	if peak.LogDensity = eval.Try(grad, peak.X); !finite.Is(peak.LogDensity) {
		return eval.NoStart(peak.X, 1)
	}
	r.say("Calculating Hessian")
	if peak.Factor, err = optimize.Hessian(ctx, eval.Objective(), peak.X); err != nil {
		return err
	}
	if path := r.output.part("diagnostic_file").value; path != "" && finite.All(peak.Factor.Data) {
		hessian := make([]float64, dim*dim)
		simd.Affine(hessian, -1, peak.Factor.Data, 0)
		o := object{{"lp_mode", peak.LogDensity}, {"gradient", grad}, {"Hessian", slices.Collect(slices.Chunk(hessian, dim))}}
		if err := r.save(stem(path)+".json", o); err != nil {
			return err
		}
	}
	if !finite.All(peak.Factor.Data) || !linalg.Cholesky(peak.Factor) {
		return errors.New("the density does not curve down in every direction at the given mode, so no normal fits it; check that optimize converged, or sample")
	}
	if linalg.SolveUtVec(peak.Factor, grad); simd.Dot(grad, grad) > 1 {
		r.say("Warning: the given mode is about %.3g standard deviations from the maximum; optimize again, with the same jacobian", math.Sqrt(simd.Dot(grad, grad)))
	}
	r.say("Generating draws")
	defer r.sayNotes()
	return r.writeSheet(r.paths[0], 0, r.columns("log_p__", "log_q__"), func(out *sheet) error {
		x, z, rng := make([]float64, dim), make([]float64, dim), r.stream(drawStream, 0)
		for range r.method.part("draws").int() {
			for i := range z {
				z[i] = rng.NormFloat64()
			}
			peak.Colour(x, z)
			logP := math.NaN()
			if r.method.part("calculate_lp").on() {
				logP = eval.Try(nil, x)
			}
			if err := cmp.Or(eval.Err(), out.point(x, logP, -simd.Dot(z, z)/2)); err != nil {
				return err
			}
		}
		return nil
	})
}
