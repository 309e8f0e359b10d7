package fitting

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/posterior"
	"github.com/occam-bayes/occam/table"
)

// An Expecter is a predictor that can add up what it expects of rows, and keep the
// uncertainty of the sum. Means and effects need nothing else of a model.
type Expecter interface {
	Inputs() ([]formula.Input, error)
	Expect(Query) (*Expectation, error)
}

// A Filler is an [Expecter] that imputed some cells.
type Filler interface {
	// Fill returns the fitted rows with a stand-in in each such cell. Each column that
	// has any gains one named by [GapsOf], which is 0 where a cell is to be taken as it is.
	Fill(d *posterior.Draws, fitted *table.Table) (*table.Table, error)
}

// GapsOf returns a name that no table has.
func GapsOf(column string) string { return "\x00" + column }

// Ability returns the predictor that a fit's kind made, if it is a T.
func Ability[T any](f *fit.Fit) (able T, ok bool, err error) {
	p := f.Predictor
	if wrapper, wrapped := p.(interface{ Unwrap() (fit.Predictor, error) }); wrapped {
		p, err = wrapper.Unwrap()
	}
	able, ok = p.(T)
	return able, ok && err == nil, err
}

// Groups says what stands for the effects of a row's groups.
type Groups string

// The meanings of a group's effect.
const (
	FittedGroups  Groups = "fitted"
	ZeroGroups    Groups = "zero"
	AverageGroups Groups = "average"
)

// A Query chooses a quantity: the expected response, unless Link or Survival is set.
type Query struct {
	Groups         Groups
	Link, Survival bool
	Threads        int
	Draws          *posterior.Draws // the fit's, for a [Filler]
}

// An Expectation is a quantity that a model has in every row.
type Expectation struct {
	Quantity    string // in words
	Response    string // the column that is on its scale, or ""
	Probability bool
	Weighted    bool // the fitted rows had weights or trials
	Outcomes    []Outcome
	// DF is 0 if a sum is a vector of draws. Otherwise it is an estimate followed by its
	// slopes along independent standard errors, which have these degrees of freedom.
	DF       float64
	Warnings []string

	// Sum returns the weighted sum over the rows of t, for each outcome or, of
	// survival, for each outcome's times. The rows have every cell that the model needs.
	Sum func(ctx context.Context, t *table.Table, weights, times []float64) ([][]float64, error)
	// SumAlike, if it is set, is Sum for one table and then the next, all of the same weights.
	// It returns nil unless they are so alike that it saves work.
	SumAlike func(ctx context.Context, tables []*table.Table, weights, times []float64) ([][]float64, error)
}

// An Outcome is one of the values that a row has. Its labels are "" where there is no choice.
type Outcome struct{ Response, Class string }

// NewExpectation names a quantity of a coding's response, which has classes or else
// is a number. It returns the way back to the response's column, if that is to be taken.
func NewExpectation(c *formula.Coding, q Query, classes []string, binary bool) (e *Expectation, back *formula.Transform) {
	name := cmp.Or(strings.Join(c.Formula().ResponseNames(), " and "), "the response")
	e = &Expectation{Outcomes: make([]Outcome, 1), Probability: !q.Link && (binary || classes != nil || q.Survival)}
	e.Weighted = c.Formula().Has(formula.Weights | formula.Trials)
	t, ok := c.Transform()
	switch {
	case q.Link:
		e.Quantity = "linear predictor of " + name
	case binary && len(classes) == 2:
		e.Quantity = fmt.Sprintf("probability that %s = %s", name, classes[1])
	case binary:
		e.Quantity = "probability of a success in " + name
	case classes != nil:
		e.Quantity, e.Outcomes = "probability of each class of "+name, ClassOutcomes(classes)
	case !ok:
		if e.Quantity = "expected " + name; len(c.Formula().ResponseNames()) == 1 {
			e.Warnings = []string{name + " cannot be taken back to one column, so the results are on its own scale"}
		}
	default:
		if e.Quantity, e.Response = "expected "+t.Column, t.Column; t.Bend != formula.NoBend || t.Inner != (formula.Affine{Slope: 1}) {
			back = &t
		}
	}
	return e, back
}

// ClassOutcomes returns an outcome for each class.
func ClassOutcomes(classes []string) (outcomes []Outcome) {
	for _, class := range classes {
		outcomes = append(outcomes, Outcome{Class: class})
	}
	return outcomes
}

// KeepScale leaves a transformed response as it is modelled, for want of the plain
// Gaussian noise that the way back needs. It returns that way: none.
func (e *Expectation) KeepScale(c *formula.Coding) *formula.Transform {
	name := c.Formula().ResponseNames()[0]
	e.Warnings = append(e.Warnings, fmt.Sprintf("%s is taken back to %s only under independent Gaussian noise with no se(), trunc() or weights of precision, so the results are on its own scale", name, e.Response))
	e.Quantity, e.Response = "expected "+name, ""
	return nil
}

// TakeBack replaces each mean of a transformed response by that of its column, under
// normal noise of those standard deviations. A straight transform needs none.
func TakeBack(t *formula.Transform, mean, sd []float64) {
	simd.Affine(mean, t.Inner.Slope, mean, t.Inner.Shift)
	square := t.Inner.Slope * t.Inner.Slope
	switch t.Bend {
	case formula.NoBend:
	case formula.ExpBend:
		for i, s := range sd {
			mean[i] += square / 2 * s * s
		}
		simd.Exp(mean, mean)
	case formula.SquareBend:
		for i, s := range sd {
			mean[i] = mean[i]*mean[i] + square*s*s
		}
	case formula.LogisticBend:
		widest := 0.0
		for _, s := range sd {
			widest = max(widest, s*math.Abs(t.Inner.Slope))
		}
		z, weights := NormalRule(min(widest, 30), widest)
		sum, x := make([]float64, len(mean)), make([]float64, len(mean))
		for k, w := range weights {
			simd.AddScaled(x, mean, z[k]*t.Inner.Slope, sd)
			simd.InvLogit(x, x)
			simd.Axpy(sum, w, x)
		}
		copy(mean, sum)
	}
	simd.Affine(mean, t.Outer.Slope, mean, t.Outer.Shift)
}

// NormalRule returns nodes and weights for the mean of f(sd·z) over a standard normal z,
// where f is an inverse link. It is the trapezoid rule, whose error falls as
// exp(−2π²/(step·sd)) for the logistic curve, and whose reach allows for exp(growth·z) to
// move the mass to z = growth. Both leave about 1e-7.
func NormalRule(sd, growth float64) (z, weights []float64) {
	const widest = 30 // past which exp overflows
	if !(growth <= widest && sd >= 0) {
		sd, growth = widest, widest
	}
	step := 1 / math.Hypot(1, sd)
	half := math.Ceil((5.3 + growth) / step)
	for k := -half; k <= half; k++ {
		z, weights = append(z, k*step), append(weights, math.Exp(-k*k*step*step/2))
	}
	simd.Affine(weights, 1/simd.Sum(weights), weights, 0)
	return z, weights
}
