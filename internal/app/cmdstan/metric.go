package cmdstan

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/occam-bayes/occam/internal/infer/hamilton"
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

func (s *chainRun) tuned(c int) adaptation {
	a := adaptation{form: s.hmc.part("metric").value, step: s.kept(c * s.draws.PerChain).StepSize}
	var m posterior.Metric
	if s.draws.Dim > 0 {
		m = s.draws.Run.Metrics[c]
	}
	if a.form == "dense_e" && s.draws.Dim > 0 {
		a.rows = hamilton.Dense(m)
	} else {
		a.rows, a.step = [][]float64{m.Diagonal()}, a.step*hamilton.DiagonalStep(m)
	}
	return a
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
