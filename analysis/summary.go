package analysis

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/expr"
	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/internal/num/finite"
)

// Extras says what [Summarize] adds to a summary.
type Extras struct {
	// Derive has quantities such as "ratio = exp(b[dose])". Each may name those before it.
	Derive []string
	// Exp asks for the coefficients as odds, rate, time or hazard ratios.
	Exp      bool
	Interval fit.Interval
}

// Summarize returns a fit's summary with derived quantities, and with intervals if one is asked for.
func Summarize(ctx context.Context, f *fit.Fit, e Extras) (_ *fit.Summary, err error) {
	defer f.Guard(&err)
	if err := e.Interval.Check(); err != nil {
		return nil, err
	}
	s := f.Summary
	q := &quantities{ctx: ctx, fit: f, interval: e.Interval, known: map[string]uncertain{}}
	if f.Draws == nil {
		if err := q.linearise(); err != nil {
			return nil, err
		}
	}
	s.Derived, s.Notes = nil, slices.Clip(s.Notes)
	for _, text := range e.Derive {
		p, err := q.derive(text)
		if err != nil {
			return nil, fmt.Errorf("--derive %q: %w", text, err)
		}
		s.Derived = append(s.Derived, p)
	}
	if e.Exp {
		if err := q.addRatios(&s); err != nil {
			return nil, fmt.Errorf("--exp: %w", err)
		}
	}
	if e.Interval.Asked() {
		err = q.bound(&s)
	}
	return &s, err
}

// quantities computes functions of a fit's parameters.
type quantities struct {
	calculus
	ctx      context.Context //nolint:containedctx // it lasts for one call
	fit      *fit.Fit
	interval fit.Interval
	known    map[string]uncertain // those derived so far, and point estimates whose joint errors are known
}

func (q *quantities) linearise() error {
	q.df = math.Inf(1)
	model, ok, err := fitting.Ability[fitting.Linearised](q.fit)
	if !ok {
		return err
	}
	slopes, df := model.Errors()
	q.df = df
	at := 1
	for _, p := range q.fit.Summary.Parameters {
		if p.Name == "intercept" && slopes != nil {
			q.known[p.Name] = append(uncertain{p.Estimate}, slopes[0]...)
		} else if spell.Base(p.Name) == "b" && at < len(slopes) {
			q.known[p.Name] = append(uncertain{p.Estimate}, slopes[at]...)
			at++
		}
	}
	return nil
}

// lookUp returns some quantities in a form that can be combined.
func (q *quantities) lookUp(names ...string) (values []uncertain, _ error) {
	for _, name := range names {
		x := q.known[name]
		if x == nil && q.fit.Draws != nil {
			x = q.fit.Draws.Of(name)
		}
		p, ok := q.fit.Summary.Parameter(name)
		switch {
		case x != nil:
		case !ok:
			return nil, noSuchParameter(q.fit, name)
		case p.Basis != fit.Point || q.fit.Draws != nil:
			return nil, fmt.Errorf("the fit has no draws of %s", name)
		default:
			x = uncertain{p.Estimate, p.SE}
			if len(names) > 1 {
				x[1] = math.NaN() // its covariance with the others is unknown
			}
		}
		values = append(values, x)
	}
	if slices.ContainsFunc(values, func(x uncertain) bool { return len(x) != len(values[0]) }) {
		for k, x := range values {
			values[k] = uncertain{x[0], math.NaN()}
		}
	}
	return values, nil
}

func (q *quantities) derive(text string) (p fit.Parameter, _ error) {
	name, node, err := definition(text)
	if err != nil {
		return p, err
	}
	names := namesIn(node)
	if _, taken := q.fit.Summary.Parameter(name); taken || q.known[name] != nil {
		return p, fmt.Errorf("the name %s is taken; write another, as in 'NAME = …'", name)
	} else if names == nil {
		return p, errors.New("it names no parameter")
	}
	args, err := q.lookUp(names...)
	if err != nil {
		return p, err
	}
	f, err := function(node, names)
	if err != nil {
		return p, err
	}
	x := q.apply(f, args...)
	if q.known[name] = x; q.fit.Draws == nil && len(names) == 1 && q.known[names[0]] == nil {
		q.known[name] = uncertain{x[0], math.NaN()} // its error is along an axis of its own
	}
	return q.summarise(name, x, false)
}

func (q *quantities) summarise(name string, x uncertain, isRatio bool) (fit.Parameter, error) {
	if q.fit.Draws == nil {
		if !finite.Is(x[0]) {
			return fit.Parameter{}, fmt.Errorf("%s is undefined or infinite", name)
		}
		return q.estimate(name, x, q.interval, isRatio), nil
	}
	if i := slices.IndexFunc(x, finite.Not); i >= 0 {
		return fit.Parameter{}, fmt.Errorf("%s is undefined or infinite in draw %d", name, i+1)
	}
	described, err := describe(q.ctx, q.fit.Draws, []string{name}, [][]float64{x}, q.interval, 1)
	if err != nil {
		return fit.Parameter{}, err
	}
	return described[0], nil
}

func (q *quantities) addRatios(s *fit.Summary) error {
	model, ok, err := fitting.Ability[fitting.Ratioer](q.fit)
	if err != nil {
		return err
	} else if !ok {
		return fmt.Errorf("occam cannot tell which parameters of this %s fit are logarithms of ratios; use --derive 'NAME = exp(PARAMETER)'", s.Kind)
	}
	all, err := model.Ratios()
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(s.Parameters, func(p fit.Parameter) bool {
		return strings.HasPrefix(p.Name, "intercept") || strings.HasPrefix(p.Name, "threshold")
	}) {
		return fitting.ErrNoIntercept
	}
	before := len(s.Derived)
	for _, r := range all {
		for _, b := range s.Parameters {
			if spell.Base(b.Name) != r.Class || slices.ContainsFunc(r.Skip, func(start string) bool { return strings.HasPrefix(b.Name, start) }) {
				continue
			}
			p, err := q.ratio(r, b.Name)
			if err != nil {
				return err
			}
			s.Derived = append(s.Derived, p)
		}
	}
	if len(s.Derived) == before {
		return errors.New("the model has no coefficient that is a ratio")
	}
	s.Notes = append(s.Notes, "each ratio holds the model's other terms fixed, group effects included, and that of an interaction is a ratio of ratios; occam effects gives ratios of averages")
	return nil
}

func (q *quantities) ratio(r fitting.Ratios, b string) (p fit.Parameter, _ error) {
	names := []string{b}
	if r.Times != "" {
		names = append(names, r.Times)
	}
	args, err := q.lookUp(names...)
	if err != nil {
		return p, err
	}
	factor := map[float64]string{1: "", -1: "-"}[r.Factor]
	if math.Abs(r.Factor) != 1 {
		factor = fmt.Sprintf("%.4g * ", r.Factor)
	}
	exponent := q.apply(func(x []float64) float64 { return r.Factor * floats.Prod(x) }, args...)
	x := q.apply(func(x []float64) float64 { return math.Exp(x[0]) }, exponent)
	if q.df > 0 { // exactly, since a separated coefficient's error dwarfs any step
		floats.ScaleTo(x[1:], x[0], exponent[1:])
	}
	p, err = q.summarise("exp("+factor+strings.Join(names, " * ")+")", x, true)
	p.Meaning = r.Meaning
	return p, err
}

// bound gives each parameter the interval.
func (q *quantities) bound(s *fit.Summary) error {
	wanted := fit.Interval{Probability: q.interval.Mass(), HDI: q.interval.HDI}
	if s.Interval == wanted {
		return nil
	}
	s.Interval, s.Parameters, s.Shares = wanted, slices.Clone(s.Parameters), slices.Clone(s.Shares)
	for k := range s.Shares {
		s.Shares[k].Bound(wanted.Of(q.fit.ShareDraws(k)))
	}
	draws := map[string][]float64{}
	for j := 0; q.fit.Draws != nil && j < len(q.fit.Draws.Variables); j++ {
		draws[q.fit.Draws.Variables[j].Name] = q.fit.Draws.Column(j)
	}
	some, simulated := false, false
	for i, p := range s.Parameters {
		switch reach := distuv.UnitNormal.Quantile(0.95) * p.SD; {
		case p.Basis == fit.Point:
			reach = wanted.Reach(max(q.df, 1)) * p.SE
			p.Bound(p.Estimate-reach, p.Estimate+reach)
		case p.Basis == fit.Exact && math.Abs(p.Q95-p.Mean-reach)+math.Abs(p.Mean-p.Q5-reach) <= 1e-9*reach: // it is normal
			reach = wanted.Reach(math.Inf(1)) * p.SD
			p.Bound(p.Mean-reach, p.Mean+reach)
		default:
			p.Bound(wanted.Of(draws[p.Name]))
			simulated = simulated || p.Basis == fit.Exact
		}
		s.Parameters[i], some = p, some || !math.IsNaN(p.Lower)
	}
	if simulated {
		s.Notes = append(s.Notes, "these intervals are from the saved draws; give --prob to occam conjugate for exact ones")
	}
	if !some {
		return fmt.Errorf("--prob and --hdi do not apply: this %s fit has no intervals", s.Kind)
	}
	return q.ctx.Err()
}

// namesIn returns the distinct names of an expression.
func namesIn(node *expr.Node) (names []string) {
	node.Walk(func(n *expr.Node) {
		if n.Kind == expr.Name && !slices.Contains(names, n.Text) {
			names = append(names, n.Text)
		}
	})
	return names
}

// function returns an expression as a function of the values of its names.
func function(node *expr.Node, names []string) (func(x []float64) float64, error) {
	evaluate := func(x []float64) (float64, error) {
		return node.Evaluate(func(name string) (float64, error) { return x[slices.Index(names, name)], nil })
	}
	_, err := evaluate(make([]float64, len(names)))
	return func(x []float64) float64 {
		value, _ := evaluate(x) // only its form can fail
		return value
	}, err
}
