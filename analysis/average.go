package analysis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/table"
)

// A Weighting says how much each of several models counts.
type Weighting string

// The weightings. The zero value is ByEvidence if every model has a Bayes
// factor, and otherwise ByStacking.
const (
	ByEvidence Weighting = "evidence" // the posterior probabilities of the models
	ByStacking Weighting = "stacking"
)

// Average returns the predictor that mixes those of several fits of the same data.
func Average(by Weighting, candidates ...Candidate) (fit.Predictor, error) {
	c, err := Compare(candidates...)
	if err != nil {
		return nil, err
	}
	if by != "" && by != ByEvidence && by != ByStacking {
		return nil, fmt.Errorf("there is no weighting %q; choose evidence or stacking", by)
	}
	for _, way := range []Weighting{ByEvidence, ByStacking} {
		a := average{fits: make([]*fit.Fit, len(candidates)), weights: make([]float64, len(candidates))}
		var shares []string
		for _, m := range c.Models {
			weight := map[Weighting]fit.Number{ByEvidence: m.Probability, ByStacking: m.Weight}[way]
			a.fits[m.Index], a.weights[m.Index] = candidates[m.Index].Fit, float64(weight)
			shares = append(shares, fmt.Sprintf("%s %.3f", m.Name, weight))
		}
		if cmp.Or(by, way) == way && !slices.ContainsFunc(a.weights, math.IsNaN) {
			a.remark = fmt.Sprintf("the models are averaged by %s: %s", way, strings.Join(shares, ", "))
			return a, nil
		}
	}
	return nil, fmt.Errorf("not every fit has a weight by %s; occam compare says why", cmp.Or(by, "evidence or stacking"))
}

type average struct {
	fits    []*fit.Fit
	weights []float64
	remark  string
}

// Predict mixes means, variances and probabilities exactly. The quantiles come
// from each model's replicates, a block of rows at a time.
func (a average) Predict(ctx context.Context, t *table.Table, s fit.PredictSettings) (*fit.Prediction, error) {
	s.Replicates = 0
	parts, err := a.each(ctx, t, s)
	if err != nil {
		return nil, err
	}
	first := parts[0]
	out := &fit.Prediction{Classes: first.Classes, Warnings: []string{a.remark}}
	mix := func(of func(*fit.Prediction) []float64) []float64 {
		sum := make([]float64, t.Len())
		for k, p := range parts {
			if of(p) == nil {
				return nil
			}
			simd.Axpy(sum, a.weights[k], of(p))
		}
		return sum
	}
	for _, p := range parts {
		if !slices.Equal(p.Classes, first.Classes) {
			return nil, errors.New("the fits predict different classes, so they cannot be averaged")
		}
		for _, w := range p.Warnings {
			if !slices.Contains(out.Warnings, w) {
				out.Warnings = append(out.Warnings, w)
			}
		}
	}
	for c := range first.Probabilities {
		out.Probabilities = append(out.Probabilities, mix(func(p *fit.Prediction) []float64 { return p.Probabilities[c] }))
	}
	if out.Value = mix(func(p *fit.Prediction) []float64 { return p.Value }); out.Value == nil {
		out.Label = fitting.Likeliest(out.Classes, out.Probabilities)
		return out, nil
	}
	if mix(func(p *fit.Prediction) []float64 { return p.SD }) == nil {
		return out, nil
	}
	out.SD = make([]float64, t.Len())
	for i := range out.SD {
		for k, p := range parts {
			out.SD[i] = math.Hypot(out.SD[i], math.Sqrt(a.weights[k])*math.Hypot(p.SD[i], p.Value[i]-out.Value[i]))
		}
	}
	s.Replicates = 4000
	for rows := range slices.Chunk(subset.Sequence(t.Len()), 256) {
		if parts, err = a.each(ctx, t.Subset(rows), s); err != nil {
			return nil, err
		}
		for i := range rows {
			low, median, high := a.quantiles(parts, i, s.Interval)
			out.Q5, out.Q50, out.Q95 = append(out.Q5, low), append(out.Q50, median), append(out.Q95, high)
		}
	}
	return out, nil
}

func (a average) each(ctx context.Context, t *table.Table, s fit.PredictSettings) (parts []*fit.Prediction, err error) {
	for _, f := range a.fits {
		p, err := f.Predict(ctx, t, s)
		if err != nil {
			return nil, err
		}
		parts = append(parts, p)
	}
	return parts, nil
}

func (a average) quantiles(parts []*fit.Prediction, row int, interval fit.Interval) (low, median, high float64) {
	var x, weights []float64
	for k, p := range parts {
		for _, replicate := range p.Replicates {
			x, weights = append(x, replicate[row]), append(weights, a.weights[k]/float64(len(p.Replicates)))
		}
	}
	if len(x) == 0 || slices.ContainsFunc(x, math.IsNaN) {
		return math.NaN(), math.NaN(), math.NaN()
	}
	stat.SortWeighted(x, weights)
	at := func(p float64) float64 { return stat.Quantile(p, stat.Empirical, x, weights) }
	low, high = interval.OfQuantiles(at)
	return low, at(0.5), high
}
