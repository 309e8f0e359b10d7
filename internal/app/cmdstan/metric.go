package cmdstan

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/infer/hamilton"
	"github.com/occam-bayes/occam/internal/infer/sampling"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/stan/data"
	"github.com/occam-bayes/occam/internal/stan/value"
	"github.com/occam-bayes/occam/posterior"
)

// readReals returns the numbers of an array in a file, the last index running fastest.
func readReals(set *data.Set, name string, shape ...int) ([]float64, error) {
	v, err := set.Read(name, data.Decl{Kind: value.Real, Shape: shape})
	if err != nil {
		return nil, err
	}
	numbers := make([]float64, len(v.Data))
	for i, x := range v.Data {
		numbers[i] = x.Float()
	}
	return numbers, nil
}

// readMetrics returns each chain's metric_file, or nil.
func (s *chainRun) readMetrics() (metrics []posterior.Metric, err error) {
	given, form, dim := s.hmc.part("metric_file").value, s.hmc.part("metric").value, s.model.Dim()
	if given == "" || dim == 0 {
		return nil, nil
	}
	if form == "unit_e" {
		return nil, errors.New("metric=unit_e takes no metric_file")
	}
	sets, err := s.readEach(given, len(s.paths))
	if err != nil {
		return nil, err
	}
	shape := []int{dim}
	if form == "dense_e" {
		shape = append(shape, dim)
	}
	for _, set := range sets {
		numbers, err := readReals(set, "inv_metric", shape...)
		if err != nil {
			return nil, fmt.Errorf("metric_file, for metric=%s: %w", form, err)
		}
		m, ok := hamilton.MetricOf(numbers, dim)
		if !ok {
			return nil, fmt.Errorf("inv_metric in %s must be finite, symmetric and positive definite", given)
		}
		metrics = append(metrics, m)
	}
	return metrics, nil
}

// metricFile names a chain's saved metric. An id that was added to the output's name comes last.
func (s *chainRun) metricFile(c int) string {
	if given := s.output.part("file").value; len(s.paths) > 1 && !strings.Contains(given, ",") {
		return fmt.Sprintf("%s_metric_%d.json", stem(given), s.id+c)
	}
	return stem(s.paths[c]) + "_metric.json"
}

// An adaptation is a step size and an inverse metric, in the form that was asked for.
type adaptation struct {
	form string
	step float64
	rows [][]float64
}

func (s *chainRun) tuned(ctx context.Context, c int) (a adaptation, err error) {
	a = adaptation{form: s.hmc.part("metric").value, step: s.kept(c * s.draws.PerChain).StepSize, rows: [][]float64{nil}}
	if s.draws.Dim == 0 {
		return a, nil
	}
	m := s.draws.Run.Metrics[c]
	if a.form == "dense_e" {
		a.rows = hamilton.Dense(m)
	} else if a.rows[0] = m.Diagonal(); s.ownMetric {
		s.takeVariances(a.rows[0], c)
		m, _ = hamilton.MetricOf(a.rows[0], s.draws.Dim) // they are positive
	}
	if s.ownMetric {
		a.step, err = s.stepFor(ctx, m, c)
	}
	return a, err
}

// takeVariances stores those of a chain's draws, where there are enough to tell.
func (s *chainRun) takeVariances(dst []float64, c int) {
	const enough, most = 100, 500
	d := s.draws
	if d.PerChain < enough {
		return
	}
	xs := make([]float64, min(d.PerChain, most))
	for j := range dst {
		for i := range xs {
			xs[i] = d.Point(c*d.PerChain + i*d.PerChain/len(xs))[j]
		}
		if v := stat.Variance(xs, nil); v > 0 && finite.Is(v) {
			dst[j] = v
		}
	}
}

// stepFor tunes a step size to a metric, from a few of a chain's draws. Users give the two
// back in place of a warm-up, but the chain's own step may be for other coordinates.
func (s *chainRun) stepFor(ctx context.Context, m posterior.Metric, c int) (float64, error) {
	const starts, iterations, depth = 4, 25, 2
	d := s.draws
	plan := sampling.Plan{Chains: starts, Draws: 1, Warmup: iterations, Thin: 1, Threads: 1, Seed: s.stream(drawStream, c).Uint64()}
	for i := range starts {
		plan.Init = append(plan.Init, d.Point(c*d.PerChain+i*d.PerChain/starts))
	}
	h := hamilton.Settings{TargetAccept: max(d.Run.TargetAccept, 0.85), MaxDepth: depth, Shape: hamilton.KeptMetric, Metrics: slices.Repeat([]posterior.Metric{m}, starts)}
	bare := struct{ density.Target }{s.model} // which runs no generated quantities
	trial, err := sampling.Run(ctx, "nuts", bare, plan, func(j *sampling.Job) error { return hamilton.Sample(j, h) })
	if err != nil {
		return 0, err
	}
	return posterior.Quantiles(trial.Stats.StepSize, 0.3)[0], nil // too long is worse than too short
}

func (a adaptation) write(out *sheet) {
	out.comment("Adaptation terminated", "Step size = "+out.numbers(a.step))
	switch a.form {
	case "unit_e":
		out.comment("No free parameters for unit metric")
		return
	case "dense_e":
		out.comment("Elements of inverse mass matrix:")
	default:
		out.comment("Diagonal elements of inverse mass matrix:")
	}
	for _, row := range a.rows {
		out.comment(out.numbers(row...))
	}
}

func (a adaptation) json() object {
	o := object{{"stepsize", a.step}, {"metric_type", a.form}, {"inv_metric", a.rows[0]}}
	if math.IsNaN(a.step) {
		o[0].value = "NaN"
	}
	if a.form == "dense_e" {
		o[2].value = a.rows
	}
	return o
}
