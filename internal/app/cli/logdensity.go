package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/memory"
	"github.com/occam-bayes/occam/stan"
)

type densityAt struct {
	LogDensity fit.Number   `json:"log_density"`
	Gradient   []fit.Number `json:"gradient"`
	Rejected   string       `json:"rejected,omitempty"` // why the density is zero
}

func (a *app) logDensityCommand() *cobra.Command {
	var (
		at       string
		timed    bool
		includes []string
	)
	c := &cobra.Command{
		Use:   "log-density MODEL.stan [DATA.json] --at POINTS.json",
		Short: "Print a Stan program's log density and gradient at given points",
		Long: `Print, as JSON, a Stan program's log density and gradient at unconstrained points,
in CmdStan's order and transforms. The density has the Jacobian and every constant.`,
		Example: "  occam log-density model.stan data.json --at points.json --time",
		Args:    between(1, 2, "a Stan program and, optionally, its data"),
	}
	c.Flags().StringVar(&at, "at", "", "a JSON `file` of points, such as [[0.1, 2], [0.3, -1]]")
	c.Flags().BoolVar(&timed, "time", false, "also give the least time of a value and gradient, on one thread")
	includeFlag(c, &includes)
	a.jsonFlag(c)
	_ = c.MarkFlagRequired("at")

	c.RunE = func(c *cobra.Command, args []string) error {
		if timed {
			_ = limitThreads(1)
		}
		program, err := stan.ParseFile(args[0], includes...)
		if err != nil {
			return err
		}
		model, err := a.bind(c.Context(), program, optional(args, 1))
		if err != nil {
			return err
		}
		points, err := readPoints(at, model.Dim())
		if err != nil {
			return err
		}
		result := struct {
			Dimension int         `json:"dimension"`
			Points    []densityAt `json:"points"`
			Time      float64     `json:"ns_per_gradient,omitempty"`
		}{Dimension: model.Dim(), Points: make([]densityAt, len(points))}
		evaluator, gradient := model.NewEvaluator().(density.Gradienter), make([]float64, model.Dim())
		var finite [][]float64
		for i, x := range points {
			value, err := evaluator.Gradient(gradient, x)
			if err != nil {
				return fmt.Errorf("at point %d: %w", i+1, err)
			}
			result.Points[i].LogDensity = fit.Number(value)
			if value > math.Inf(-1) {
				result.Points[i].Gradient, finite = fit.Numbers(gradient), append(finite, x)
			} else if cause := model.Explain(x); cause != nil {
				result.Points[i].Rejected = cause.Error()
			}
		}
		if timed {
			if result.Time, err = timeGradient(c.Context(), evaluator, finite); err != nil {
				return err
			}
		}
		a.warn(model.Notes()...)
		return a.printJSON(result)
	}
	return c
}

func readPoints(path string, dim int) ([][]float64, error) {
	text, err := memory.ReadFile(path)
	if err == nil {
		text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	}
	if err != nil {
		return nil, err
	}
	var rows [][]fit.Number
	if err := json.Unmarshal(text, &rows); err != nil {
		return nil, fmt.Errorf("%s must hold an array of points, each an array of %d numbers: %w", path, dim, err)
	}
	points := make([][]float64, len(rows))
	for i, row := range rows {
		if len(row) != dim {
			return nil, fmt.Errorf("%s: point %d has %d coordinates, but the program has %d unconstrained parameters", path, i+1, len(row), dim)
		}
		for j, x := range row {
			if math.IsNaN(float64(x)) {
				return nil, fmt.Errorf("%s: coordinate %d of point %d is null; give a number", path, j+1, i+1)
			}
			points[i] = append(points[i], float64(x))
		}
	}
	return points, nil
}

// timeGradient returns the least nanoseconds per call over batches that visit
// the points in turn. A batch is short, so that some run undisturbed.
func timeGradient(ctx context.Context, e density.Gradienter, points [][]float64) (float64, error) {
	const (
		batch      = time.Millisecond
		budget     = 300 * time.Millisecond
		minBatches = 5
	)
	if len(points) == 0 {
		return 0, errors.New("--time needs a point at which the density is finite")
	}
	gradient := make([]float64, len(points[0]))
	least, rounds, batches := math.Inf(1), 1, 0
	for begun := time.Now(); (batches < minBatches || time.Since(begun) < budget) && ctx.Err() == nil; {
		start := time.Now()
		for range rounds {
			for _, x := range points {
				if _, err := e.Gradient(gradient, x); err != nil {
					return 0, err
				}
			}
		}
		if took := time.Since(start); took < batch {
			rounds *= 2
		} else {
			least, batches = min(least, float64(took)/float64(rounds*len(points))), batches+1
		}
	}
	return least, ctx.Err()
}
