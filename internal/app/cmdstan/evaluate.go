package cmdstan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/occam-bayes/occam/internal/base/parallel"
	"github.com/occam-bayes/occam/internal/infer/sampling"
	"github.com/occam-bayes/occam/internal/stan/syntax"
)

// generate runs the generated quantities on each row of earlier output.
func (r *run) generate(ctx context.Context) error {
	given, first := r.method.part("fitted_params").value, r.model.Bound().Len(syntax.TransformedParametersBlock)
	if given == "" {
		return errors.New("generate_quantities needs fitted_params=, the output of an earlier run")
	}
	if first == r.model.NumVariables() {
		return errors.New("the model doesn't generate any quantities of interest; give it a generated quantities block")
	}
	paths, err := r.names(given, ".csv", len(r.paths))
	if err != nil {
		return err
	}
	draws := make([][][]float64, len(paths))
	for c, path := range paths {
		if draws[c], err = r.readParameters(path); err != nil {
			return err
		}
	}
	defer r.sayNotes()
	return parallel.Each(ctx, len(paths), r.threads, func(c int) error {
		return r.writeSheet(r.paths[c], c, r.columns()[first:], func(out *sheet) error {
			generator, began := r.model.NewGenerator(), time.Now()
			for i, draw := range draws[c] {
				if err := cmp.Or(ctx.Err(), generator.Record(out.values, draw, out.rng)); err != nil {
					return fmt.Errorf("row %d of %s: %w", i+1, paths[c], err)
				}
				out.visited = visit{draw, true}
				out.row(out.values[first:])
			}
			out.comment("", fmt.Sprintf(" Elapsed Time: %.3f seconds (Generated Quantities)", time.Since(began).Seconds()), "")
			return nil
		})
	})
}

// logProb writes the log density and its gradient at given points.
func (r *run) logProb(ctx context.Context) (err error) {
	var points [][]float64
	switch free, constrained := r.method.part("unconstrained_params").value, r.method.part("constrained_params").value; {
	case (free == "") == (constrained == ""):
		return errors.New("log_prob needs either unconstrained_params= or constrained_params=")
	case free == "":
		points, err = r.readPoints(constrained)
	default:
		points, err = r.readUnconstrained(free)
	}
	if err != nil {
		return err
	}
	eval, stop := sampling.NewEvaluator(ctx, r.model, r.model)
	defer stop()
	return r.writeSheet(r.paths[0], 0, append([]string{"lp__"}, r.coordinates("g_")...), func(out *sheet) error {
		grad := make([]float64, r.model.Dim())
		for i, x := range points {
			lp := eval.Gradient(grad, x)
			if math.IsInf(lp, -1) {
				return fmt.Errorf("at point %d: %w", i+1, cmp.Or(eval.Err(), r.model.Explain(x), errors.New("the density is zero")))
			}
			out.visited.point = x
			out.row([]float64{lp}, grad)
		}
		return nil
	})
}

// readUnconstrained reads params_r, which is one point or an array of them.
func (r *run) readUnconstrained(path string) ([][]float64, error) {
	set, err := r.readValues(path)
	if err := cmp.Or(err, r.needParameters()); err != nil {
		return nil, err
	}
	shape := []int{r.model.Dim()}
	if found := set.Shape("params_r"); len(found) == 2 {
		shape = []int{found[0], r.model.Dim()}
	}
	numbers, err := readReals(set, "params_r", shape...)
	return slices.Collect(slices.Chunk(numbers, r.model.Dim())), err
}

// testGradient holds the gradient at the start to central differences.
func (r *run) testGradient(ctx context.Context) error {
	starts, err := r.starts(ctx, 1)
	if err != nil {
		return err
	}
	eval, stop := sampling.NewEvaluator(ctx, r.model, r.model)
	defer stop()
	test := r.method.part("test").chosen()
	x, grad, step := starts[0], make([]float64, r.model.Dim()), test.part("epsilon").real()
	lines := []string{
		"", fmt.Sprintf(" Log probability=%.6g", eval.Try(grad, x)), "",
		fmt.Sprintf("%10s%16s%16s%16s%16s", "param idx", "value", "model", "finite diff", "error"),
	}
	failed := 0
	for i, at := range x {
		x[i] = at + step
		above := eval.Try(nil, x)
		x[i] = at - step
		slope := (above - eval.Try(nil, x)) / (2 * step)
		if x[i] = at; !(math.Abs(grad[i]-slope) <= test.part("error").real()) {
			failed++
		}
		lines = append(lines, fmt.Sprintf("%10d%16.6g%16.6g%16.6g%16.6g", i, at, grad[i], slope, grad[i]-slope))
	}
	r.say("TEST GRADIENT MODE")
	for _, line := range lines {
		r.say("%s", line)
	}
	err = r.writeSheet(r.paths[0], 0, nil, func(out *sheet) error {
		out.comment(lines...)
		return eval.Err()
	})
	if err == nil && failed > 0 {
		return exitStatus(1)
	}
	return err
}
