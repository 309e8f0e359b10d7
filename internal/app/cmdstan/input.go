package cmdstan

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/occam-bayes/occam/internal/base/memory"
	"github.com/occam-bayes/occam/internal/base/stancsv"
	"github.com/occam-bayes/occam/internal/infer/sampling"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/stan/data"
	"github.com/occam-bayes/occam/internal/stan/syntax"
)

// readValues reads a file of JSON or an R dump. With no path there are no values.
func (r *run) readValues(path string) (*data.Set, error) {
	if path == "" {
		return nil, nil
	}
	r.inputs = append(r.inputs, path)
	text, err := memory.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return data.Parse(path, text)
}

// readEach reads the values of n chains, from a file for each or else from one for all.
func (r *run) readEach(given string, n int) ([]*data.Set, error) {
	paths, err := r.names(given, "", n)
	if err != nil {
		return nil, err
	}
	missing := func(path string) bool { _, err := os.Stat(path); return err != nil }
	if given == "" || slices.ContainsFunc(paths, missing) && !missing(given) {
		set, err := r.readValues(given)
		return slices.Repeat([]*data.Set{set}, n), err
	}
	sets := make([]*data.Set, n)
	for i, path := range paths {
		if sets[i], err = r.readValues(path); err != nil {
			return nil, err
		}
	}
	return sets, nil
}

const usualRadius = 2

func (r *run) usualInit() bool { return r.root.part("init").real() == usualRadius }

// chosenStarts is like starts, but returns nil where the method may find its own.
func (r *run) chosenStarts(ctx context.Context, n int) ([][]float64, error) {
	if r.usualInit() {
		return nil, nil
	}
	return r.starts(ctx, n)
}

// starts returns n points with a finite density and gradient.
func (r *run) starts(ctx context.Context, n int) ([][]float64, error) {
	points, failures, err := r.tryStarts(ctx, n)
	return points, cmp.Or(err, cmp.Or(failures...))
}

// tryStarts gives each of n chains a start or a failure. The argument init is the
// radius of random points, or names files with some of the parameters.
func (r *run) tryStarts(ctx context.Context, n int) (points [][]float64, failures []error, err error) {
	given := r.root.part("init").value
	radius, err := strconv.ParseFloat(given, 64)
	if err != nil {
		radius = usualRadius
	} else if given = ""; !(radius >= 0 && radius < math.Inf(1)) {
		return nil, nil, fmt.Errorf("init must be a file, or a radius that is not negative, not %g", radius)
	}
	sets, err := r.readEach(given, n)
	if err != nil {
		return nil, nil, err
	}
	eval, stop := sampling.NewEvaluator(ctx, r.model, r.model)
	defer stop()
	points, failures = make([][]float64, n), make([]error, n)
	for c, set := range sets {
		points[c] = make([]float64, r.model.Dim())
		failures[c] = r.start(points[c], set, radius, eval, r.stream(startStream, c))
	}
	return points, failures, eval.Err()
}

func (r *run) start(x []float64, set *data.Set, radius float64, eval *sampling.Evaluator, rng *rand.Rand) error {
	grad := make([]float64, len(x))
	if set == nil && radius == usualRadius && len(x) > 0 {
		_, err := eval.RandomStart(x, grad, rng)
		return err
	}
	for tries, before := 1, []float64(nil); ; tries, before = tries+1, slices.Clone(x) {
		for i := range x {
			x[i] = radius * (2*rng.Float64() - 1)
		}
		if err := r.model.Unconstrain(x, set); err != nil || finite.Is(eval.Try(grad, x)) {
			return err
		}
		if slices.Equal(x, before) { // nothing is left to chance
			return eval.NoStart(x, 1)
		} else if tries == 100 {
			return eval.NoStart(x, tries)
		}
	}
}

// readParameters returns the parameters in every row of a CSV file, warm-up included.
func (r *run) readParameters(path string) ([][]float64, error) {
	r.inputs = append(r.inputs, path)
	t, err := stancsv.Read(path)
	if err != nil {
		return nil, err
	}
	place := make(map[string]int, len(t.Header))
	for j, column := range t.Header {
		place[column] = j
	}
	var wanted []int
	for _, column := range r.columns()[:r.model.Bound().Len(syntax.ParametersBlock)] {
		j, ok := place[column]
		if !ok {
			return nil, fmt.Errorf("mismatch between the model and %s, which has no column %s; give the output of a model with the same parameters", path, column)
		}
		wanted = append(wanted, j)
	}
	for i, row := range t.Rows {
		t.Rows[i] = make([]float64, len(wanted))
		for k, j := range wanted {
			t.Rows[i][k] = row[j]
		}
	}
	return t.Rows, nil
}

// readPoints unconstrains the rows of a CSV file, or the one point of a file of values.
func (r *run) readPoints(path string) (points [][]float64, err error) {
	if filepath.Ext(path) == ".csv" {
		if points, err = r.readParameters(path); err != nil {
			return nil, err
		}
		for i, draw := range points {
			if points[i], err = r.model.Bound().UnconstrainDraw(draw); err != nil {
				return nil, fmt.Errorf("row %d of %s: %w", i+1, path, err)
			}
		}
		return points, nil
	}
	set, err := r.readValues(path)
	if err != nil {
		return nil, err
	}
	for _, v := range r.model.Bound().Variables {
		if v.End > v.First && !set.Has(v.Name) {
			return nil, fmt.Errorf("%s has no value for the parameter %s; give them all", path, v.Name)
		}
	}
	x := make([]float64, r.model.Dim())
	return [][]float64{x}, r.model.Unconstrain(x, set)
}
