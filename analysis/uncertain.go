package analysis

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/posterior"
)

// An uncertain is a number as a fit knows it: its draws or, without any, its estimate
// followed by its slopes along independent standard errors. Sums treat both alike.
type uncertain = []float64

// A calculus says which form the numbers have.
type calculus struct {
	df          float64 // of the standard errors, or 0 for draws
	probability bool    // the numbers are between 0 and 1
}

// apply returns a function of several numbers: in each draw, or by the delta method.
func (c calculus) apply(f func(x []float64) float64, args ...uncertain) uncertain {
	out, x := make(uncertain, len(args[0])), make([]float64, len(args))
	for i := range out {
		for k, arg := range args {
			x[k] = arg[i]
		}
		if out[i] = f(x); c.df > 0 {
			break
		}
	}
	for k := 0; k < len(args) && c.df > 0; k++ {
		arg := args[k]
		h := 1e-5 * floats.Norm(arg[1:], 2)
		if size := math.Abs(arg[0]); size > 0 { // a ratio bends on that scale, and rounding is on it
			h = max(min(h, max(1e-5*size, 1e-3*h)), 1e-9*size)
		}
		if c.probability && arg[0] > 0 && arg[0] < 1 {
			h = min(h, 1e-5*arg[0], 1e-5*(1-arg[0]))
		}
		if h == 0 {
			continue
		}
		above, below := slices.Clone(x), slices.Clone(x)
		above[k], below[k] = x[k]+h, x[k]-h
		simd.Axpy(out[1:], (f(above)-f(below))/(above[k]-below[k]), arg[1:])
	}
	return out
}

// summarise gives lines their numbers.
func (s *study) summarise(a *Answer, lines []line) ([]Line, error) {
	if len(lines) == 0 {
		return nil, errors.New("every response is set or changed, so none is left to average")
	}
	out := make([]Line, len(lines))
	names, draws := make([]string, len(lines)), make([][]float64, len(lines))
	for i, l := range lines {
		out[i], names[i], draws[i] = l.Line, l.name(a.Quantity), l.value
		out[i].Positive = math.NaN()
		if s.fit.Draws == nil && !finite.Is(l.value[0]) || s.fit.Draws != nil && !finite.All(l.value) {
			return nil, fmt.Errorf("%s is undefined or infinite under the fit; ask nearer the fitted rows, or use --scale link", names[i])
		}
	}
	if s.fit.Draws == nil {
		for i, l := range lines {
			out[i].Parameter = calculus{s.DF, s.Probability && a.As == ""}.estimate(names[i], l.value, s.Interval, a.As.isRatio())
		}
		if math.IsNaN(out[0].SE) {
			a.Warnings = append(a.Warnings, "the fit holds no covariance of its estimates, so there are no standard errors")
		}
		return out, nil
	}
	parameters, err := describe(s.ctx, s.fit.Draws, names, draws, a.Interval, s.Threads)
	if err != nil {
		return nil, err
	}
	null := 0.0
	if a.As.isRatio() {
		null = 1
	}
	for i, x := range draws {
		if p := parameters[i]; !a.ByMedian() && fit.Skewed(p.Mean, p.Q5, p.Q95) {
			a.skewed = true
			a.Warnings = append(a.Warnings, fmt.Sprintf("the posterior of %s is so skewed that its mean is outside its 90%% interval, so go by the medians", p.Name))
		}
		if out[i].Parameter, out[i].Draws = parameters[i], x; a.As != "" {
			out[i].Positive = float64(floats.Count(func(x float64) bool { return x > null }, x)) / float64(len(x))
		}
	}
	return out, nil
}

// estimate returns a point estimate with its interval. That is symmetric in the
// logarithm of a ratio, and in the logit of a probability.
func (c calculus) estimate(name string, x uncertain, interval fit.Interval, isRatio bool) fit.Parameter {
	p, at := fit.PointParameter(name, x[0], math.NaN()), x[0]
	if c.df > 0 {
		p.SE = floats.Norm(x[1:], 2)
	}
	switch reach := interval.Reach(max(c.df, 1)) * p.SE; {
	case isRatio:
		p.Bound(at*math.Exp(-reach/at), at*math.Exp(reach/at))
	case c.probability && at > 0 && at < 1:
		odds := math.Exp(reach / (at * (1 - at)))
		p.Bound(at/(at+(1-at)*odds), at/(at+(1-at)/odds))
	default:
		p.Bound(at-reach, at+reach)
	}
	return p
}

// describe summarises new quantities that have a value in each of some draws. They get
// an interval if one is asked for.
func describe(ctx context.Context, like *posterior.Draws, names []string, values [][]float64, interval fit.Interval, threads int) ([]fit.Parameter, error) {
	d := &posterior.Draws{Chains: like.Chains, PerChain: like.PerChain, Values: slices.Concat(values...)}
	for i := range names {
		d.Variables = append(d.Variables, density.Variable{Name: fmt.Sprint(i)})
	}
	f, err := fit.FromDraws(ctx, d, threads)
	if err != nil {
		return nil, err
	}
	for i, name := range names {
		if f.Summary.Parameters[i].Name = name; interval.Asked() {
			f.Summary.Parameters[i].Bound(interval.Of(values[i]))
		}
	}
	return f.Summary.Parameters, nil
}
